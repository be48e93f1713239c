"""Where an agent was when it called one of our MCP tools.

Claude Code keeps one server for a session, even when the agent moves to another repository. The hook leaves the call's
ticket in that other repository, so it also tells the server where to look, by a file in the folder of servers.
"""

import os
from contextlib import suppress

from dibs.client import sockets
from dibs.events import Event, Moment
from dibs.names import fingerprint
from dibs.system import files


def record(event: Event) -> None:
    """Before a call that is made away from the session's first folder, write its file. After any call, remove it."""
    for call in (call for call in event.calls if call.mcp and call.id):
        with suppress(OSError):  # then the server looks in its own repository
            if event.moment != Moment.BEFORE:
                os.remove(_file(call.id))
            elif event.cwd != event.home:
                os.makedirs(sockets.folder(), 0o700, exist_ok=True)
                files.write_atomic(_file(call.id), os.fsencode(event.cwd))


def find(call_id: str) -> str:
    """The folder in which the call was made, or "" if no hook has recorded one."""
    try:
        return os.fsdecode(files.read_bytes(_file(call_id)) or b"")
    except OSError:
        return ""


def _file(call_id: str) -> str:
    if not sockets.is_private(sockets.folder()):
        raise PermissionError(f"{sockets.folder()} is open to other users")
    return os.path.join(sockets.folder(), f"call.{fingerprint(call_id)}")
