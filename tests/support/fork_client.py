"""The ``dibs`` on the tests' PATH: ``python -I -S fork_client.py SOCKET REAL_DIBS WORD...``.

It has ``fork_server`` run the command with this process's streams, folder and environment. Where a fork
would differ from a new process, it starts the real ``dibs``. Every command pays for each import here.
"""

import _signal
import _socket
import marshal
import posix
import resource
import sys

STREAMS = (0, 1, 2)
_SPAWN = b"SPAWN_DIBS"  # set this variable to get a real process
_READ_AT_START = (b"PYTHON", b"LANG", b"LC_", b"TZ", b"LD_", b"DYLD_", _SPAWN)
_LONG_LIVED = {"mcp", "serve", "watch", "run", "--wait"}  # their pids and signals matter


def circumstances():
    """What a process inherits or settles as it starts, and a fork cannot take over."""
    variables = sorted(item for item in posix.environ.items() if item[0].startswith(_READ_AT_START))
    limits = [resource.getrlimit(value) for name, value in vars(resource).items() if "RLIMIT_" in name]
    spaces = ("pid", "mnt", "net", "user", "uts") if sys.platform == "linux" else ()
    namespaces = [posix.readlink(f"/proc/self/ns/{name}") for name in spaces]
    return [posix.geteuid(), posix.getegid(), posix.getpgrp(), variables, limits, namespaces]


def _connect(address, words):
    """A connection to the fork that runs the command, or None."""
    if _LONG_LIVED.intersection(words) or any(map(posix.isatty, STREAMS)):
        return None
    try:
        for stream in STREAMS:
            posix.fstat(stream)  # a closed one cannot be sent
        request = marshal.dumps((circumstances(), words, posix.environ, umask := posix.umask(0)))
        posix.umask(umask)
        descriptors = b"".join(fd.to_bytes(4, sys.byteorder) for fd in (*STREAMS, posix.open(".", 0)))
        connection = _socket.socket(_socket.AF_UNIX)
        connection.connect(address)
        connection.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptors)])
        connection.sendall(request)
        return connection if connection.recv(1) else None
    except OSError:  # as for another user
        return None


if __name__ == "__main__":
    address, real, *words = sys.argv[1:]
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    if not (fork := _connect(address, words)):
        posix.execv(real, [real, *words])
    if (code := int(fork.recv(8))) < 0:  # a signal ended the command
        posix.kill(posix.getpid(), -code)
    posix._exit(code % 256)
