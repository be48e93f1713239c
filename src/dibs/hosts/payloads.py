"""What the payloads of several hosts have in common."""

import json
import re

from dibs.events import ToolCall, Write, WriteKind, mcp_ticket
from dibs.hosts import Request
from dibs.store.records import Json


def as_object(value: object) -> Json:
    """Arguments and results arrive as an object, or as its JSON text."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except ValueError:
            return {}
    return value if isinstance(value, dict) else {}


def host_pid(request: Request) -> int:
    """From the flag that ``placement.hook_command`` or a plugin adds."""
    found = (re.fullmatch(r"--pid=([0-9]{1,9})", flag) for flag in request.flags)
    return next((int(match[1]) for match in found if match), 0)


def editing(call_id: str, path: str, content: object = None) -> ToolCall:
    """A file tool: it replaces the file if it brings a whole ``content``, and otherwise edits it."""
    write = (
        Write(path, WriteKind.REPLACE, content) if isinstance(content, str) else Write(path, WriteKind.EDIT)
    )
    return ToolCall(call_id, writes=(write,) if path else ())


def patching(call_id: str, text: str) -> ToolCall:
    from dibs.shell import patch

    return ToolCall(call_id, writes=patch.parse(text))


def calling(call_id: str, tool: str, prefix: str, arguments: object) -> ToolCall:
    """Any other tool, which is one of ours if the host has put this ``prefix`` before its name."""
    ours = tool.startswith(prefix)
    return ToolCall(call_id, mcp=mcp_ticket(tool.removeprefix(prefix), arguments) if ours else "")


def unnumbered(text: str, separator: str) -> str:
    """The file's own lines in a listing that numbers them."""
    return "\n".join(re.findall(rf"(?m)^ *[0-9]+{re.escape(separator)} ?(.*)$", text))
