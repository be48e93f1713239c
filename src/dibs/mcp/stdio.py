"""Standard input and output for the MCP SDK, with two of its habits mended.

The SDK drops the requests that are open when input ends, and turns away a client that changes protocol while we start.
"""

import json
import sys
import threading
from contextlib import suppress
from io import BufferedReader
from typing import cast

from dibs.system import files

_LAST_ANSWERS = 1.0  # seconds for the requests that are still open at the end of input


class Wire:
    """A text file of one JSON-RPC message a line. Its methods block, and are called from many threads."""

    def __init__(self) -> None:
        self._writing = threading.Condition()
        self._unanswered: set[str | int] = set()
        self._has_begun = False

    def readline(self) -> str:
        if not self._has_begun:
            self._has_begun = True
            _skip_abandoned_discovery(cast(BufferedReader, sys.stdin.buffer))
        if line := sys.stdin.buffer.readline():
            match files.decode_record(line):
                case {"method": str(), "id": str() | int() as request}:
                    self._unanswered.add(request)
                case {"method": "notifications/cancelled", "params": {"requestId": str() | int() as request}}:
                    self._unanswered.discard(request)
            return line.decode(errors="replace")
        with self._writing:  # the SDK drops them at once, although a claim may have been granted
            self._writing.wait_for(lambda: not self._unanswered, _LAST_ANSWERS)
        return ""

    def write(self, line: str) -> None:
        with self._writing:
            with suppress(OSError):  # if the client has gone, the end of input follows
                sys.stdout.buffer.write(line.encode())
                sys.stdout.buffer.flush()
            self._unanswered.discard(json.loads(line).get("id"))
            self._writing.notify()

    def flush(self) -> None:
        """Do nothing, since each line is flushed as it is written."""


def _skip_abandoned_discovery(stdin: BufferedReader) -> None:
    """While we were starting, a client may have given up on the new protocol and sent the old handshake.

    The SDK keeps to the protocol of the first request that it sees, and would turn that client away.
    """
    methods = [message.get("method") for message in files.decode_lines(stdin.peek())]
    if methods[:1] == ["server/discover"] and "initialize" in methods:
        stdin.readline()
