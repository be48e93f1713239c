"""A Windows named pipe, with the few methods of a socket that the hook protocol uses."""

import os
import sys

if sys.platform == "win32":
    from multiprocessing.connection import Client, Connection, PipeConnection

    def pipe_name(path: str) -> str:
        """The pipe that an entry in the folder of servers stands for."""
        return rf"\\.\pipe\dibs-{os.path.basename(path)}"

    class Pipe:
        def __init__(self, pipe: "Connection[bytes, bytes] | PipeConnection[bytes, bytes]") -> None:
            self._pipe = pipe
            self._timeout: float | None = None
            self._unread = memoryview(b"")

        @classmethod
        def connect(cls, path: str, timeout: float) -> "Pipe":
            pipe = cls(Client(pipe_name(path)))
            pipe.settimeout(timeout)
            return pipe

        def settimeout(self, seconds: float) -> None:
            self._timeout = seconds

        def sendall(self, data: bytes) -> None:
            self._pipe.send_bytes(data)

        def recv(self, most: int) -> bytes:
            try:
                if not self._unread:
                    if not self._pipe.poll(self._timeout):
                        raise TimeoutError
                    self._unread = memoryview(self._pipe.recv_bytes())
            except (EOFError, BrokenPipeError):
                return b""
            chunk, self._unread = self._unread[:most], self._unread[most:]
            return bytes(chunk)

        def is_readable(self) -> bool:
            try:
                return self._pipe.poll()
            except OSError:  # the other end is closed
                return True

        def close(self) -> None:
            self._pipe.close()
