"""One exchange with a server that speaks JSON lines on stdio."""

import subprocess
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress

from dibs.system import files
from dibs.system.files import Json

_PATIENCE = 30.0


def ask(argv: Sequence[str], cwd: str, messages: Sequence[Json]) -> tuple[Json, bytes]:
    """The reply to the last message, empty if none came in time, and what the server wrote to stderr."""
    pipe = subprocess.PIPE
    with tempfile.TemporaryFile() as errors:
        with subprocess.Popen(argv, cwd=cwd, stdin=pipe, stdout=pipe, stderr=errors, bufsize=0) as server:
            assert server.stdin
            assert server.stdout
            watchdog = threading.Timer(_PATIENCE, server.terminate)
            watchdog.start()
            try:
                # A server may leave at the end of its input, answered or not, so that stays open.
                with suppress(BrokenPipeError):
                    server.stdin.write(files.encode_lines(list(messages)))
                replies = (files.decode_record(line) or {} for line in server.stdout)
                reply = next((each for each in replies if each.get("id") == messages[-1]["id"]), {})
            finally:
                watchdog.cancel()
                server.terminate()
        errors.seek(0)
        return reply, errors.read()
