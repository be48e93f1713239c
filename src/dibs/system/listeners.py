"""A quick way to learn that the machine's listening TCP sockets are the same as before, where the kernel can tell.

Listing sockets through ``/proc`` walks the table of all connections, which takes longer than the rest of a status.
"""

import socket
import struct
import sys
from collections.abc import Iterator

# From linux/netlink.h, sock_diag.h and inet_diag.h
_SOCK_DIAG, _BY_FAMILY, _DONE, _DUMP_REQUEST, _LISTEN = 4, 20, 3, 0x301, 1 << 10
_REQUEST = struct.Struct("=IHH8xBB2xI48x")
_HEADER = struct.Struct("=IH10xi")  # with the first word of the body, which after a dump is its error
_INODE = struct.Struct("=84xI")


def inodes() -> frozenset[int] | None:
    """One number for each listening socket. None on other systems, or where the kernel will not say."""
    try:
        return frozenset([*_inodes(socket.AF_INET), *_inodes(socket.AF_INET6)])
    except (OSError, struct.error):
        return None


def _inodes(family: int) -> Iterator[int]:
    if sys.platform == "linux":
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _SOCK_DIAG) as kernel:
            kernel.settimeout(1)
            kernel.send(
                _REQUEST.pack(_REQUEST.size, _BY_FAMILY, _DUMP_REQUEST, family, socket.IPPROTO_TCP, _LISTEN)
            )
            messages = b""
            while True:
                messages = messages or kernel.recv(1 << 16)
                length, kind, error = _HEADER.unpack_from(messages)
                if kind == _DONE and not error:
                    return
                if kind != _BY_FAMILY:
                    break
                yield _INODE.unpack_from(messages)[0]
                messages = messages[length:]
    raise OSError("the kernel does not list its listening sockets")
