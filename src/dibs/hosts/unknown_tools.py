"""What a tool writes that dibs has never heard of, such as a host's new one or another MCP server's.

Only its arguments can tell: a path with new text, a list of those, or a patch.
"""

import re

from dibs.events import TextReplacement, Write, WriteKind
from dibs.shell import patch
from dibs.store.records import Json
from dibs.system import environment

# Names of arguments, in lower case and without underscores.
_PATHS = (
    *("filepath", "path", "targetfile", "notebookpath", "targetnotebook"),
    *("absolutepath", "relativepath", "filename", "file", "targetpath", "pathinproject"),
)
_WHOLE = ("content", "contents", "filetext", "filecontent", "codecontent", "text")
_PAIRS = (("oldstring", "newstring"), ("oldstr", "newstr"), ("oldtext", "newtext"), ("search", "replace"))
_PARTS = (
    *("newsource", "newcontent", "newcontents", "newcode", "newlines", "inserttext", "codeedit"),
    *("replacement", "replacements", "repl", "body", "patch", "diff", "edits"),
)
_NEW_TEXT = (*_WHOLE, *_PARTS, *(new for _, new in _PAIRS))
_VAGUE = (
    "data",
    "code",
    "source",
    "lines",
    "changes",
)  # new text only if the tool's name says that it writes
_PATCHES = ("patch", "patchtext", "input", "diff", "command")
# With one of these, the path is on some server, as in a commit or a review comment made through a forge's API.
_ELSEWHERE = ("owner", "repo", "repository", "projectid", "url", "bucket", "host", "container", "sandboxid")
# A tool with such a word in its name looks for the text, or says something about the file.
_ONLY_LOOKS = re.compile(
    r"search|find|grep|query|lint|check|validate|diagnos|preview|comment|review", re.IGNORECASE
)
_CHANGES = re.compile(r"replace|edit|write|fix|apply", re.IGNORECASE)
_WRITES = re.compile(
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:write|save|edit|replace|insert|append)(?![a-z])"
)
_DIFF_HEADER = re.compile(r"(?m)^--- (?:a/)?([^\t\r\n]+).*\n\+\+\+ (?:b/)?([^\t\r\n]+).*\n@@")
_MAKES_A_FILE = re.compile(r"write|create|save", re.IGNORECASE)


def writes_of(tool: str, arguments: object) -> tuple[Write, ...]:
    given = {"patch": arguments} if isinstance(arguments, str) else _by_plain_name(arguments)
    action = tool.rpartition("__")[2]  # without the name of its server
    if given.get("dryrun") is True or any(name in given for name in _ELSEWHERE):
        return ()
    if _ONLY_LOOKS.search(action) and not _CHANGES.search(action):
        return ()
    patches = [given[name] for name in _PATCHES if _is_text(given.get(name))]
    if text := next(filter(_is_patch, patches), None):
        return patch.parse(text)
    if _path_in(given):
        return _writes_to_path(action, given)
    if not _CHANGES.search(action) and not _MAKES_A_FILE.search(action):
        return ()
    headers = (header for text in patches for header in _DIFF_HEADER.findall(text))
    in_diffs = dict.fromkeys(path for header in headers for path in header if path != "/dev/null")
    items = (_by_plain_name(item) for value in given.values() if isinstance(value, list) for item in value)
    return (
        *(Write(path, WriteKind.MODIFY) for path in in_diffs),
        *(write for item in items for write in _writes_to_path(action, item)),
    )


def _path_in(given: Json) -> str:
    return next((given[name] for name in _PATHS if _is_text(given.get(name))), "")


def _writes_to_path(tool: str, given: Json) -> tuple[Write, ...]:
    path, names = _path_in(given), (*_NEW_TEXT, *(_VAGUE if _WRITES.search(tool) else ()))
    if not path or "://" in path or not any(isinstance(given.get(name), str | list) for name in names):
        return ()
    return (_write(tool, environment.expand_home(path), given),)


def _write(tool: str, path: str, given: Json) -> Write:
    edits = list(map(_by_plain_name, given["edits"])) if isinstance(given.get("edits"), list) else [given]
    replacements = tuple(filter(None, map(_replacement, edits)))
    if replacements and len(replacements) == len(edits):
        return Write(path, WriteKind.EDIT, replacements=replacements)
    content = next((given[name] for name in _WHOLE if isinstance(given.get(name), str)), None)
    # The same arguments may append or insert, and to take that for an overwrite would refuse a harmless call.
    is_partial = "append" in f"{tool} {given.get('mode')}".lower() or given.get("append") is True
    if content is not None and _MAKES_A_FILE.search(tool) and not is_partial:
        return Write(path, WriteKind.REPLACE, content)
    return Write(path, WriteKind.MODIFY)


def _replacement(edit: Json) -> TextReplacement | None:
    for old, new in _PAIRS:
        if _is_text(edit.get(old)) and isinstance(edit.get(new), str):
            return TextReplacement(edit[old], edit[new], edit.get("replaceall") is True)
    return None


def _by_plain_name(arguments: object) -> Json:
    fields = arguments if isinstance(arguments, dict) else {}
    return {name.replace("_", "").lower(): value for name, value in fields.items()}


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value)


def _is_patch(value: object) -> bool:
    return isinstance(value, str) and value.lstrip().startswith("*** Begin Patch")
