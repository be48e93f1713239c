"""Starts a program with no network but its own loopback, where it finds the scripted model.

A socket stays in the namespace where it was made, whoever holds it. So this file, run as a script in
the new namespace, opens the model's port, hands the socket back and becomes the host.
"""

import fcntl
import functools
import os
import shutil
import socket
import struct
import subprocess
import sys

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


@functools.cache
def isolation() -> list[str]:
    """The words that put a command in a new network namespace; none where that is not allowed."""
    if unshare := shutil.which("unshare"):
        for flags in ("-n", "-rn"):
            probe = [unshare, flags, sys.executable, "-IS", __file__]
            if subprocess.run(probe, capture_output=True, check=False).returncode == 0:
                return [unshare, flags]
    return []


def start(argv, listener, **options) -> tuple[subprocess.Popen, socket.socket]:
    """Start ``argv``. Returns it with the socket that it reaches at ``listener``'s address."""
    if not isolation():
        return subprocess.Popen(argv, **options), listener.dup()
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            handover = [str(theirs.fileno()), str(listener.getsockname()[1])]
            command = [*isolation(), sys.executable, "-IS", __file__, *handover, *argv]
            process = subprocess.Popen(command, pass_fds=[theirs.fileno()], **options)
        [inner] = socket.recv_fds(ours, 1, 1)[1]
    return process, socket.socket(fileno=inner)


def _raise_loopback():
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def _become(channel, port, *argv):
    with (
        socket.socket(fileno=int(channel)) as parent,
        socket.create_server(("127.0.0.1", int(port))) as inner,
    ):
        socket.send_fds(parent, [b"."], [inner.fileno()])
    os.execv(argv[0], argv)


if __name__ == "__main__":
    _raise_loopback()
    if sys.argv[1:]:
        _become(*sys.argv[1:])
