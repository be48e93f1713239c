"""Programs that copy, move and remove files."""

import os
import re
from dataclasses import replace

from dibs.events import Write, WriteKind
from dibs.shell import options
from dibs.shell.options import Arguments
from dibs.shell.scope import ShellScope
from dibs.system import paths

_PLACING = "t|target-directory= T|no-target-directory S|suffix= f|force i|interactive "


def rm(arguments: list[str], scope: ShellScope) -> None:
    given = options.parse(arguments, "r|R|recursive")
    for word in given.operands:
        if os.path.basename(word.rstrip("/")) not in (".", ".."):  # rm refuses these
            remove(word, scope, recursive=given.has("recursive"))


def trash(arguments: list[str], scope: ShellScope) -> None:
    """What is in the bin is gone from the checkout. With these options, one such program only lists or empties it."""
    given = options.parse(arguments, "")
    if not given.has("l", "e", "h"):
        rm(["-r", "--", *given.operands], scope)


def ditto(arguments: list[str], scope: ShellScope) -> None:
    """Unlike ``cp``, it copies a folder's contents, and makes the folders that it needs."""
    given = options.parse(arguments, "arch= bom= zlibCompressionLevel=")
    if len(given.operands) < 2 or given.has("h"):
        return
    *sources, target = given.operands
    if given.has("x", "bom"):  # only it knows which files it writes
        scope.forecast.give_up_on_writes()
    elif given.has("c"):
        scope.write(target, WriteKind.REPLACE)
    else:
        for source in sources:
            is_folder = scope.forecast.is_folder(scope.path(source))
            into = not is_folder and (len(sources) > 1 or scope.forecast.is_folder(scope.path(target)))
            _place(source, f"{target}/{os.path.basename(source)}" if into else target, scope, overwrites=True)


def remove(word: str, scope: ShellScope, *, recursive: bool) -> None:
    path = scope.path(word)
    if not path:
        scope.forecast.give_up_on_writes()
    if not path or is_unmatched_glob(word, scope):
        return
    if not _is_real_folder(path, scope):
        if os.path.islink(path):
            scope.forecast.record(path, WriteKind.REMOVE)
        else:
            scope.write(word, WriteKind.REMOVE)
    elif recursive:
        scope.forecast.record(path, WriteKind.REMOVE)


def is_unmatched_glob(word: str, scope: ShellScope) -> bool:
    return bool(re.search(r"[*?]", word)) and not scope.forecast.exists(scope.path(word))


def mkdir(arguments: list[str], scope: ShellScope) -> None:
    for path in filter(None, map(scope.path, options.parse(arguments, "m|mode=").operands)):
        scope.forecast.folders.update(paths.ancestors(path))


def cp(arguments: list[str], scope: ShellScope) -> None:
    given = options.parse(arguments, _PLACING + "n|no-clobber r|R|a|archive|recursive parents")
    for source, destination in _placements(given, scope):
        if given.has("recursive") or not scope.forecast.is_folder(scope.path(source)):
            _place(source, destination, scope, overwrites=_overwrites(given))


def mv(arguments: list[str], scope: ShellScope) -> None:
    given = options.parse(arguments, _PLACING + "n|no-clobber")
    move(given, scope, overwrites=_overwrites(given))


def move(given: Arguments, scope: ShellScope, *, overwrites: bool) -> None:
    for source, destination in _placements(given, scope):
        is_free = not scope.forecast.exists(scope.path(destination))
        if overwrites or is_free or _is_new_spelling(scope.path(source), scope.path(destination)):
            _place(source, destination, scope, overwrites=overwrites)
            effects, done = scope.forecast.effects, len(scope.forecast.effects)
            remove(source, scope, recursive=True)
            moved_to = scope.path(destination)
            effects[done:] = [
                replace(each, moved_to=moved_to) for each in effects[done:] if isinstance(each, Write)
            ]


def _is_new_spelling(source: str, destination: str) -> bool:
    """Whether the destination exists only because the disk ignores case, and takes it for the source."""
    if source == destination or source.lower() != destination.lower():
        return False
    return paths.real(source) == paths.real(destination) and not any(
        map(os.path.islink, (source, destination))
    )


def install(arguments: list[str], scope: ShellScope) -> None:
    given = options.parse(arguments, _PLACING + "d|directory m|mode= o|owner= g|group= strip")
    if given.has("directory"):
        mkdir(["--", *given.operands], scope)
        return
    for _, destination in _placements(given, scope):
        scope.write(destination, WriteKind.REPLACE)


def ln(arguments: list[str], scope: ShellScope) -> None:
    given = options.parse(arguments, _PLACING + "n|h|no-dereference")
    if len(given.operands) == 1 and not given.has("target-directory"):
        given.operands.append(".")
    if given.has("no-dereference") and given.operands and os.path.islink(scope.path(given.operands[-1])):
        given.given.append(("no-target-directory", ""))
    for _, destination in _placements(given, scope):
        if given.has("force") and os.path.islink(scope.path(destination)):  # its old target is left alone
            remove(destination, scope, recursive=False)
            scope.forecast.files.add(scope.path(destination))
        else:
            _put(destination, scope, overwrites=given.has("force"))


def rsync(arguments: list[str], scope: ShellScope) -> None:
    """Record the writes of a plain local copy. With filters, only rsync knows which files it writes."""
    given = options.parse(arguments, "r|a|archive|recursive")
    plain = {"recursive", "v", "z", "h", "q", "P", "t", "p", "c", "I", "progress", "verbose", "delete"}
    if len(given.operands) < 2 or given.names() - plain or any(":" in word for word in given.operands):
        return
    *sources, target = given.operands
    if target.endswith("/") or any(scope.forecast.is_folder(scope.path(source)) for source in sources):
        mkdir(["--", target], scope)
    contents = [f"{source}." if source.endswith("/") else source for source in sources]
    cp(["-r" if given.has("recursive") else "-f", "--", *contents, target], scope)


def _overwrites(given: Arguments) -> bool:
    """Whether ``cp`` or ``mv`` replaces a file that exists. An agent has no terminal, so ``-i`` means no."""
    last = ["force", *(name for name, _ in given.given if name in ("force", "interactive"))][-1]
    return last == "force" and not given.has("no-clobber") and not given.value("update").startswith("none")


def _placements(given: Arguments, scope: ShellScope) -> list[tuple[str, str]]:
    """Each source, with the path that it will have."""
    if given.has("target-directory"):
        sources, target = given.operands, given.value("target-directory")
    elif given.operands:
        *sources, target = given.operands
    else:
        return []
    into = given.has("target-directory") or len(sources) > 1 or scope.forecast.is_folder(scope.path(target))
    pairs = []
    for source in sources:
        name = source.lstrip("/") if given.has("parents") else os.path.basename(source.rstrip("/"))
        inside = into or (target.endswith("/") and not scope.forecast.is_folder(scope.path(source)))
        destination = f"{target}/{name}" if inside and not given.has("no-target-directory") else target
        same = scope.path(source) and scope.path(source) == scope.path(destination)
        if target and not same and not is_unmatched_glob(source, scope):
            pairs.append((source, destination))
    return pairs


def _place(source: str, destination: str, scope: ShellScope, *, overwrites: bool) -> None:
    path = scope.path(source)
    if not _is_real_folder(path, scope):
        _put(destination, scope, overwrites=overwrites)
    elif scope.path(destination):
        mkdir(["--", destination], scope)
        for name in scope.forecast.below(path):
            _put(os.path.join(destination, name), scope, overwrites=overwrites)


def _put(destination: str, scope: ShellScope, *, overwrites: bool) -> None:
    if overwrites:
        scope.write(destination, WriteKind.REPLACE)
    elif not scope.forecast.exists(scope.path(destination)):
        scope.write(destination, WriteKind.MODIFY)


def _is_real_folder(path: str, scope: ShellScope) -> bool:
    return scope.forecast.is_folder(path) and not os.path.islink(path)
