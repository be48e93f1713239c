"""The cmdlets and .NET methods that write files, and those that work out which files."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePath

from dibs.events import WriteKind
from dibs.shell.powershell import values
from dibs.shell.powershell.values import NOTHING, Argument, Value
from dibs.shell.programs import builtins, files
from dibs.shell.scope import UNKNOWN, ShellScope, known
from dibs.system import environment


@dataclass(frozen=True)
class _Call:
    given: dict[str, Value]
    piped: Value
    scope: ShellScope

    def value(self, name: str) -> Value:
        """A parameter that comes down the pipeline unless it is given."""
        return self.given.get(name, self.piped)

    def path(self, name: str, default: str = "") -> str:
        return _spelled(self.given[name].text) if name in self.given else default

    def listed(self) -> list[str]:
        """The absolute paths that ``-Path`` or ``-LiteralPath`` stand for, or that come down the pipeline."""
        if literal := self.given.get("literalpath", None if "path" in self.given else self.piped):
            return [self.scope.path(_spelled(word)) or UNKNOWN for word in literal.items]
        words = self.given["path"].items
        return [
            path
            for word in words
            for path in expand(_spelled(word), self.scope, hidden="force" in self.given)
        ]

    def selected(self) -> list[str]:
        return list(filter(self.selects, self.listed()))

    def selects(self, path: str) -> bool:
        """Whether ``-Filter``, ``-Include`` and ``-Exclude`` let a path through."""
        matches = {
            name: any(_matches(os.path.basename(path), pattern) for pattern in self.given[name].items)
            for name in ("filter", "include", "exclude")
            if name in self.given
        }
        excluded = matches.pop("exclude", False) or not known(self.given.get("exclude", NOTHING).text)
        return not excluded and all(matches.values())

    def below(self, folder: str) -> list[str]:
        """The files and folders in a folder, at any depth with ``-Recurse``."""
        found = []
        for name in _names_in(folder, self.scope, hidden="force" in self.given):
            found.append(path := os.path.join(folder, name))
            if "recurse" in self.given and os.path.isdir(path) and not os.path.islink(path):
                found += self.below(path)
        return found


def run(name: str, arguments: Sequence[Argument], piped: Value, scope: ShellScope) -> Value:
    """Record what a cmdlet will do, and return what it outputs. ``name`` is its full name in lower case."""
    inputs = [piped, *(argument.value for argument in arguments if argument.value)]
    for word in (item for value in inputs[1:] for item in value.items):
        scope.name(_spelled(word))
    scope.forecast.only_reads &= bool(_READERS.fullmatch(name))
    if name not in _CMDLETS and not _READERS.fullmatch(name):
        scope.forecast.give_up_on_writes()
    scope.forecast.delayed |= (name not in _CMDLETS and not _READERS.fullmatch(name)) or name == "start-sleep"
    scope.forecast.detaches |= name in ("start-process", "start-job", "start-threadjob") and not any(
        argument.name.lower() == "wait" for argument in arguments
    )
    if name == "write-output":
        return values.joined(inputs)
    if name in _CMDLETS:
        act, description = _CMDLETS[name]
        given = values.bind(arguments, description)
        if given is not None and not {"whatif", "confirm", "stream"} & given.keys():
            return act(_Call(given, piped, scope)) or values.made_from()
    return NOTHING if name in ("out-null", "write-host") else values.made_from(inputs)


def redirect(target: Value, content: Value, scope: ShellScope, *, appends: bool) -> None:
    """Record the write of ``>`` or ``>>``, which act as ``Out-File``. ``> $null`` writes nothing."""
    if target.items and target.text.lower() not in ("nul", "/dev/null"):
        flags = [Argument("append", None)] if appends else []
        run("out-file", [Argument("", target), *flags], content, scope)


def call_static(owner: str, method: str, arguments: Sequence[Value], scope: ShellScope) -> Value:
    """Record a call such as ``[IO.File]::Delete(a)``. .NET ignores ``Set-Location``, and so must ``scope``."""
    first, second, third = [*arguments, NOTHING, NOTHING, NOTHING][:3]
    scope.name(first.text)
    match owner.removeprefix("system."), method:
        case "io.file", "readalltext" | "readalllines" | "readallbytes" | "readlines":
            return Value((UNKNOWN,), frozenset({scope.path(first.text)}))
        case "io.file", "writealltext":
            _put(first.text, second, scope, second.text)
        case "io.file", "writealllines" | "writeallbytes":
            _put(first.text, second, scope, None)
        case "io.file", "appendalltext" | "appendalllines":
            scope.write(first.text, WriteKind.MODIFY)
        case "io.file" | "io.directory", "delete":
            files.remove(first.text, scope, recursive=bool(second.truth))
        case "io.file", "copy":
            files.cp(["-f" if third.truth else "-n", "--", first.text, second.text], scope)
        case "io.file" | "io.directory", "move":
            files.mv(["-f" if third.truth else "-n", "-T", "--", first.text, second.text], scope)
        case "io.path", "combine" if arguments:
            return values.of(os.path.join(*(argument.text for argument in arguments)))
    scope.forecast.give_up_on_writes()
    return values.made_from(arguments)


def expand(word: str, scope: ShellScope, *, hidden: bool = False) -> list[str]:
    """The absolute paths that a word with wildcards matches. Without any, the word's own path."""
    if not (path := scope.path(word)):
        return [UNKNOWN]
    if not _WILDCARD.search(word):
        return [path]
    found = [scope.cwd]
    for segment in PurePath(word).parts:
        if _WILDCARD.search(segment):
            names = ((folder, name) for folder in found for name in _names_in(folder, scope, hidden=hidden))
            found = [os.path.join(folder, name) for folder, name in names if _matches(name, segment)]
        else:
            found = [os.path.join(folder, segment) for folder in found]
    return list(filter(scope.forecast.exists, map(os.path.normpath, found)))


def _names_in(folder: str, scope: ShellScope, *, hidden: bool) -> list[str]:
    """The visible names in a folder. Windows hides ``.git``, and other systems every name that starts with a dot."""
    hides = re.compile(r"\.git\Z" if os.name == "nt" else r"\.")
    return [name for name in scope.forecast.names_in(folder) if hidden or not hides.match(name)]


def _matches(name: str, pattern: str) -> bool:
    return fnmatchcase(name.lower(), re.sub(r"`(.)", r"[\1]", pattern.lower()))


def _spelled(word: str) -> str:
    """The path with forward slashes. A drive such as ``Env:`` or ``HKCU:`` holds no files."""
    return UNKNOWN if re.match(r"\w\w+:", word) else environment.expand_home(word.replace("\\", "/"))


def _put(path: str, value: Value, scope: ShellScope, content: str | None) -> None:
    """Record a write. If its content was read from the same file, it is an edit in place, like ``sed -i``."""
    if scope.path(path) in value.read_from:
        scope.write(path, WriteKind.MODIFY)
    else:
        scope.write(path, WriteKind.REPLACE, content)


def _write_lines(call: _Call) -> Value:
    value = call.given.get("value") or call.value("inputobject")
    ending = "" if "nonewline" in call.given else os.linesep
    for path in call.selected() if "path" in call.given else ():
        if "append" in call.given:
            call.scope.write(path, WriteKind.MODIFY)
        elif "noclobber" not in call.given or not call.scope.forecast.exists(path):
            _put(path, value, call.scope, "".join(item + ending for item in value.items))
    return value


def _add_content(call: _Call) -> None:
    for path in call.selected() if "path" in call.given else ():
        call.scope.write(path, WriteKind.MODIFY)


def _export(call: _Call) -> None:
    _write_lines(_Call(call.given | {"value": values.made_from([call.piped])}, NOTHING, call.scope))


def _clear_content(call: _Call) -> None:
    for path in filter(call.scope.forecast.exists, call.selected()):
        call.scope.write(path, WriteKind.REPLACE, "")


def _download(call: _Call) -> None:
    call.scope.write(call.path("outfile"), WriteKind.REPLACE)


def _new_item(call: _Call) -> None:
    kind, value = call.given.get("itemtype", values.of("file")).text.lower(), call.value("value")
    for word in call.given.get("path", values.of(".")).items:
        path = call.scope.path(os.path.join(_spelled(word), call.path("name")))
        if "directory".startswith(kind):
            files.mkdir(["--", path], call.scope)
        elif "force" in call.given or not call.scope.forecast.exists(path):
            _put(path, value, call.scope, value.text if "file".startswith(kind) else None)


def _make_folder(call: _Call) -> None:
    _new_item(_Call(call.given | {"itemtype": values.of("directory")}, NOTHING, call.scope))


def _remove_item(call: _Call) -> None:
    targets = call.listed()
    if "recurse" in call.given and {"filter", "include", "exclude"} & call.given.keys():
        found = (inner for path in targets for inner in (path, *call.below(path)))
        targets = [path for path in found if "exclude" not in call.given or not os.path.isdir(path)]
    for path in filter(call.selects, targets):
        files.remove(path, call.scope, recursive="recurse" in call.given)


def _copy_item(call: _Call) -> None:
    whole = "recurse" in call.given and not {"filter", "include", "exclude"} & call.given.keys()
    for path in call.selected():
        files.cp(["-r" if whole else "-f", "--", path, call.path("destination", ".")], call.scope)


def _move_item(call: _Call) -> None:
    for path in call.selected():
        files.mv(
            ["-f" if "force" in call.given else "-n", "--", path, call.path("destination", ".")], call.scope
        )


def _rename_item(call: _Call) -> None:
    name = os.path.basename(call.path("newname"))
    for path in call.listed() if name else ():
        files.mv(["-nT", "--", path, os.path.join(os.path.dirname(path), name)], call.scope)


def _get_content(call: _Call) -> Value:
    return Value((UNKNOWN,), frozenset(call.selected()))


def _get_item(call: _Call) -> Value:
    return Value(tuple(call.selected()))


def _get_child_item(call: _Call) -> Value:
    found = []
    for word in (call.given.get("literalpath") or call.given.get("path") or values.of(".")).items:
        folder, pattern = os.path.split(_spelled(word))
        if not call.scope.path(word) or call.piped.items:
            return values.made_from()
        if "literalpath" in call.given or not _WILDCARD.search(pattern):
            start = call.scope.path(_spelled(word))
            found += call.below(start) if os.path.isdir(start) else [start]
        else:
            inside = (path for start in expand(folder or ".", call.scope) for path in call.below(start))
            found += [path for path in inside if _matches(os.path.basename(path), pattern)]
    unwanted = {"file": os.path.isdir, "directory": os.path.isfile}
    kept = (
        path
        for path in found
        if not any(is_one(path) for name, is_one in unwanted.items() if name in call.given)
    )
    return Value(tuple(filter(call.selects, kept)))


def _test_path(call: _Call) -> Value:
    """The result of ``Test-Path``. It is unknown for a missing file, which the command may yet make."""
    kind = call.given.get("pathtype", NOTHING).text.lower()
    test = {"leaf": "-f", "container": "-d"}.get(kind, "-e")
    return Value(
        (UNKNOWN,), truth=any(builtins.test([test, path], call.scope) for path in call.listed()) or None
    )


def _join_path(call: _Call) -> Value:
    parts = [call.value("path").text, *(call.path(name) for name in ("childpath", "additionalchildpath"))]
    return values.of("/".join(filter(None, parts)))


def _moving(builtin: str) -> Callable[[_Call], Value]:
    def move(call: _Call) -> Value:
        folder = call.path("literalpath") or call.path("path")
        builtins.apply(builtin, [folder] if folder else [], call.scope)
        return NOTHING

    return move


_WILDCARD = re.compile(r"[*?]|\[.+\]")
_READERS = re.compile(
    r"(get|select|where|sort|group|measure|compare|format|convertto|convertfrom|test|resolve|split|join|write)-\w+"
    r"|out-(null|string|host)|(set|push|pop)-location|foreach-object|start-sleep"
)
_PATHS = "path# lp|pspath|literalpath= "
_ITEMS = _PATHS + "filter= include= exclude= force credential= "
_CONTENT = _ITEMS + "value# passthru nonewline encoding= asbytestream stream="
_OUTPUT = "file|filepath|path# lp|pspath|literalpath= inputobject= append force nooverwrite|noclobber "
_WEB = (
    "uri# outfile= usebasicparsing method= headers= body= contenttype= useragent= timeoutsec= passthru "
    "skipcertificatecheck maximumredirection= credential= proxy="
)
_CMDLETS: dict[str, tuple[Callable[[_Call], Value | None], str]] = {
    "add-content": (_add_content, _CONTENT),
    "clear-content": (_clear_content, _ITEMS + "stream="),
    "copy-item": (_copy_item, _ITEMS + "destination# recurse container passthru"),
    "export-clixml": (_export, _OUTPUT + "encoding= depth="),
    "export-csv": (_export, _OUTPUT + "delimiter# encoding= nti|notypeinformation noheader usequotes="),
    "get-childitem": (
        _get_child_item,
        _PATHS + "filter# include= exclude= force s|r|recurse af|file ad|directory",
    ),
    "get-content": (_get_content, _ITEMS + "raw encoding= asbytestream readcount="),
    "get-item": (_get_item, _ITEMS),
    "get-location": (lambda call: values.of(call.scope.cwd), ""),
    "invoke-restmethod": (_download, _WEB),
    "invoke-webrequest": (_download, _WEB),
    "join-path": (_join_path, "path# childpath# additionalchildpath# resolve"),
    "mkdir": (_make_folder, "path# name= force"),
    "move-item": (_move_item, _ITEMS + "destination# passthru"),
    "new-item": (_new_item, "path# name= type|itemtype= target|value= force"),
    "out-file": (_write_lines, _OUTPUT + "encoding# width= nonewline"),
    "pop-location": (_moving("popd"), "passthru"),
    "push-location": (_moving("pushd"), _PATHS + "passthru"),
    "remove-item": (_remove_item, _ITEMS + "recurse stream="),
    "rename-item": (_rename_item, _PATHS + "newname# force passthru"),
    "resolve-path": (_get_item, _PATHS),
    "set-content": (_write_lines, _CONTENT),
    "set-location": (_moving("cd"), _PATHS + "passthru"),
    "tee-object": (_write_lines, _OUTPUT + "encoding= variable="),
    "test-path": (_test_path, _PATHS + "type|pathtype="),
}
