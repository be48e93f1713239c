"""The server's end of a local socket, or of a named pipe on Windows."""

import os
import sys
from contextlib import suppress

from dibs.client import sockets
from dibs.client.sockets import Connection
from dibs.system import process

_BACKLOG = 128

if sys.platform == "win32":
    from multiprocessing import connection as multiprocessing

    from dibs.client.pipes import Pipe, pipe_name

    class Listener:
        """By default, Windows lets only a pipe's owner and administrators write to it."""

        def __init__(self, path: str) -> None:
            self.path = path
            self._pipe = multiprocessing.Listener(pipe_name(path), backlog=_BACKLOG)
            open(path, "xb").close()

        def accept(self) -> Connection:
            return Pipe(self._pipe.accept())

        def close(self) -> None:
            self._pipe.close()

    def has_left(client: Connection) -> bool:
        return client.is_readable()

else:
    import select
    import socket

    class Listener:
        def __init__(self, path: str) -> None:
            self.path = path
            self._socket = socket.socket(socket.AF_UNIX)
            self._socket.settimeout(5)  # so that the thread of a listener that was replaced can end
            self._socket.bind(path)
            self._socket.listen(_BACKLOG)
            os.chmod(path, 0o600)

        def accept(self) -> Connection:
            return self._socket.accept()[0]

        def close(self) -> None:
            self._socket.close()

    def has_left(client: Connection) -> bool:
        """A client sends nothing after its request, so all there can be to read is the end."""
        poll = select.poll()
        poll.register(client, select.POLLIN)
        return bool(poll.poll(0))


def listen(prefix: str) -> Listener:
    """Raises OSError where the folder of sockets cannot be made, or is not this user's alone."""
    folder = sockets.folder()
    os.makedirs(folder, 0o700, exist_ok=True)
    if not sockets.is_private(folder):
        raise PermissionError(f"{folder} is open to other users; remove it")
    return Listener(os.path.join(folder, f"{prefix}{os.getpid()}-{os.urandom(4).hex()}"))


def remove_stale_sockets() -> None:
    """A server that is killed leaves its socket, and no client may ever come to that repository again."""
    for name in os.listdir(sockets.folder()):
        with suppress(ValueError, IndexError, OverflowError):
            if not process.identify(int(name.split("-")[1])):
                sockets.unlist(os.path.join(sockets.folder(), name))
