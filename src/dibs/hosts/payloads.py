"""What the payloads of several hosts have in common."""

import json
import re
import sys
import urllib.parse
from dataclasses import replace

from dibs.events import Dialect, Event, TextReplacement, ToolCall, Write, WriteKind, mcp_ticket
from dibs.hosts import Request, unknown_tools
from dibs.shell import patch
from dibs.store.records import Json
from dibs.system import paths


def as_object(value: object) -> Json:
    """The value as an object, or an empty one. Hosts send arguments and results as objects or as JSON text."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except ValueError:
            return {}
    return value if isinstance(value, dict) else {}


def with_parallel_commands(event: Event) -> Event:
    """Put all shell commands in one batch, for a host that runs commands side by side and each edit alone."""
    return replace(event, batch="commands") if any(call.command for call in event.calls) else event


def in_users_shell(event: Event, shell: str) -> Event:
    """The event of a host that runs commands in ``shell`` if that is Bash or zsh, and otherwise in the system's."""
    name = shell.rpartition("/")[2]
    if not ("zsh" in name or (sys.platform == "darwin" and "bash" not in name)):
        return event
    calls = (
        replace(each, dialect=Dialect.ZSH) if each.dialect == Dialect.BASH else each for each in event.calls
    )
    return replace(event, calls=tuple(calls))


def host_pid(request: Request) -> int:
    """The host's process id, from the flag that ``setups.hook_command`` or a plugin adds; 0 if there is none."""
    found = (re.fullmatch(r"--pid=([0-9]{1,9})", flag) for flag in request.flags)
    return next((int(match[1]) for match in found if match), 0)


def writing(call_id: str, path: str, content: object) -> ToolCall:
    """A file tool that puts a whole content in the file."""
    write = Write(path, WriteKind.REPLACE, content if isinstance(content, str) else None)
    return ToolCall(call_id, writes=(write,) if path else ())


def editing(call_id: str, path: str, replacements: tuple[TextReplacement, ...] = ()) -> ToolCall:
    """A file tool that changes a part of the file."""
    return ToolCall(call_id, writes=(Write(path, WriteKind.EDIT, replacements=replacements),) if path else ())


def replacing(call_id: str, path: str, arguments: Json, old: str, new: str, everywhere: str) -> ToolCall:
    """A tool that replaces a text in the file, or with no text to look for writes the whole file."""
    if arguments.get(old) == "":
        return writing(call_id, path, arguments.get(new))
    return editing(call_id, path, replacements_in(arguments, old, new, everywhere))


def replacements_in(arguments: Json, old: str, new: str, everywhere: str = "") -> tuple[TextReplacement, ...]:
    """An edit tool's one replacement, or its list of ``edits``. The strings are the host's names for the fields.

    There are none unless every one can be read, since a part of the list would describe another edit.
    """
    listed = arguments.get("edits")
    edits = [as_object(edit) for edit in listed] if isinstance(listed, list) else [arguments]
    if not all(isinstance(edit.get(key), str) for edit in edits for key in (old, new)):
        return ()
    return tuple(TextReplacement(edit[old], edit[new], edit.get(everywhere) is True) for edit in edits)


def patching(call_id: str, text: str) -> ToolCall:
    return ToolCall(call_id, writes=patch.parse(text))


def calling(call_id: str, tool: str, prefix: str, arguments: object) -> ToolCall:
    """A call of any other tool. It gets a ticket if its name starts with ``prefix``, the host's mark for our tools."""
    if tool.startswith(prefix):
        return ToolCall(call_id, mcp=mcp_ticket(tool.removeprefix(prefix), arguments))
    return unknown(call_id, tool, arguments)


def unknown(call_id: str, tool: str, arguments: object) -> ToolCall:
    return ToolCall(call_id, unknown_tools.writes_of(tool, as_object(arguments) or arguments))


def reading_numbered(call_id: str, path: str, listing: str, separator: str) -> ToolCall:
    """A read whose output has a number before each line. ``separator`` matches what follows the number."""
    lines = re.findall(rf"(?m)^ *([0-9]{{1,9}}){separator}(.*)$", listing)
    shown = "\n".join(text for _, text in lines)
    return ToolCall(call_id, read=path, output=shown, first_line=int(lines[0][0]) if lines else 0)


def reading_from(call_id: str, path: str, shown: str, notice: re.Pattern[str]) -> ToolCall:
    """A read that puts a notice before a part of a file. The notice's group is the number of the first line."""
    if part := notice.match(shown):
        return ToolCall(call_id, read=path, output=shown[part.end() :], first_line=int(part[1]))
    return ToolCall(call_id, read=path, output=shown, first_line=1 if shown else 0)


def path_of_url(url: str) -> str:
    return paths.native(urllib.parse.unquote(url.removeprefix("file://")))


def line_number(value: object) -> int:
    """The value if it is a line number, and otherwise 0, which means unknown."""
    return value if type(value) is int and value > 0 else 0


def can_be_continued(payload: Json) -> bool:
    """Whether a hook may keep the agent going at the end of its turn: only if no hook has just done so."""
    return payload.get("stop_hook_active") not in (True, "true")
