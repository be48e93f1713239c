"""Which of one file's definitions another file, or the same one, refers to. In doubt, none."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

from dibs.textdiff.syntax import languages
from dibs.textdiff.syntax.names import Definition, DottedName, FileNames

ReadFile = Callable[[str], str | None]  # a text by its path in the repository; None if there is no such file
_Modules = Callable[[FileNames, FileNames, str, ReadFile], Iterator[DottedName]]


@dataclass(frozen=True)
class Reference:
    line: int  # of a use or an import, from 0
    definition: Definition


def find(user: FileNames, definer: FileNames, read: ReadFile) -> list[Reference]:
    """A use of a name that is defined twice, as an overloaded method is, refers to both.

    ``read`` is asked only about files that say how modules are named: ``__init__.py`` and ``go.mod``.
    """
    by_name = defaultdict(list)
    for definition in (*definer.definitions, *_passed_on(user, definer)):
        by_name[definition.name].append(definition)
    found = (
        Reference(line, definition)
        for line, owner, name in _names_meant(user, definer, cache(read))
        for length in range(1, len(name) + 1)
        for definition in by_name.get(owner + name[:length], ())
    )
    return sorted(dict.fromkeys(found), key=lambda each: each.line)


def _passed_on(user: FileNames, definer: FileNames) -> Iterator[Definition]:
    """What a module imports can be imported from it, but not in the languages that have packages."""
    if user.path != definer.path and not definer.package:
        for each in definer.imports:
            if each.name and not each.scope.start:
                yield Definition(each.name, "import", each.line, range(each.line, each.line + 1))


def _names_meant(
    user: FileNames, definer: FileNames, read: ReadFile
) -> Iterator[tuple[int, DottedName, DottedName]]:
    """The user's lines, each with a class of the definer's, if any, and a name that it would find there."""
    modules, is_same_file = _modules_of(user.path), user.path == definer.path
    if modules is not _modules_of(definer.path):
        return
    shares_names = is_same_file or _is_same_package(user, definer)
    defined = {each.name for each in user.definitions}
    wildcards = [each for each in user.imports if not each.name]
    targets = [(each.line, each.target) for each in user.imports]
    for use in user.uses:
        if use.owner:
            if is_same_file:
                yield use.line, use.owner, use.name
        elif use.imports:
            targets += [(use.line, each.target + use.name[len(each.name) :]) for each in use.imports]
        elif is_same_file or use.name[:1] not in defined:
            targets += [(use.line, each.target + use.name) for each in wildcards if use.line in each.scope]
            if modules is _rust:  # a path needs no import
                targets.append((use.line, use.name))
            if shares_names:
                yield use.line, (), use.name
    prefixes = cache(lambda first: list(modules(user, definer, first, read)))
    for line, target in targets:
        yield from (
            (line, (), target[len(each) :]) for each in prefixes(target[0]) if target[: len(each)] == each
        )


def _is_same_package(user: FileNames, definer: FileNames) -> bool:
    """Java keeps a package's tests in a second folder of the same module."""
    folders = {posixpath.dirname(each.path).replace("src/test/", "src/main/") for each in (user, definer)}
    return bool(user.package) and user.package == definer.package and len(folders) == 1


# Each of these gives the names by which the user's imports could mean the definer's module,
# given the first part of such a name.


def _python(user: FileNames, definer: FileNames, first: str, read: ReadFile) -> Iterator[DottedName]:
    module = PurePosixPath(definer.path).with_suffix("").parts
    module = module[:-1] if module[-1] == "__init__" else module
    folder = PurePosixPath(user.path).parent.parts
    if first.startswith("."):
        depth = len(folder) - len(first) + 1
        if depth >= 0 and module[:depth] == folder[:depth]:
            yield first, *module[depth:]
        return

    def is_package(parts: DottedName) -> bool:
        return read("/".join([*parts, "__init__.py"])) is not None

    for depth in (at for at, part in enumerate(module) if part == first):
        root = module[:depth]
        is_on_path = root == folder[:depth] or root[-1] == "src" or is_package(module[: depth + 1])
        if is_on_path and not (root and is_package(root)):
            yield module[depth:]


def _javascript(user: FileNames, definer: FileNames, first: str, _: ReadFile) -> Iterator[DottedName]:
    """TypeScript imports ``a.ts`` as ``./a.js``."""
    named, stem = _beside(user, first), posixpath.splitext(definer.path)[0]
    stems = re.sub(r"\.[cm]?[jt]sx?$", "", named), posixpath.normpath(f"{named}/index")
    if first.startswith(".") and stem in stems:
        yield (first,)


def _go(_: FileNames, definer: FileNames, first: str, read: ReadFile) -> Iterator[DottedName]:
    folder = PurePosixPath(definer.path).parent
    for root in (folder, *folder.parents):
        if module := re.search(r'^module\s+"?([^\s"]+)', read(str(root / "go.mod")) or "", re.MULTILINE):
            yield (str(module[1] / folder.relative_to(root)),)
            return


def _rust(user: FileNames, definer: FileNames, first: str, _: ReadFile) -> Iterator[DottedName]:
    (crate, here), (other_crate, module) = _crate_and_module(user.path), _crate_and_module(definer.path)
    if crate == other_crate:
        yield "crate", *module
        for up in range(len(here) + 1):
            depth = len(here) - up
            if module[:depth] == here[:depth]:
                yield *("super",) * up, *module[depth:]
        if module[: len(here)] == here:
            yield "self", *module[len(here) :]


def _crate_and_module(path: str) -> tuple[str, DottedName]:
    """Outside ``src``, a file is taken for a crate of its own."""
    crate, found, rest = f"/{path}".removesuffix(".rs").rpartition("/src/")
    if not found or rest.startswith("bin/"):
        return path, ()
    return crate, () if rest in ("lib", "main") else tuple(rest.removesuffix("/mod").split("/"))


def _java(_: FileNames, definer: FileNames, first: str, read: ReadFile) -> Iterator[DottedName]:
    if definer.package:
        yield definer.package


def _included(user: FileNames, definer: FileNames, first: str, _: ReadFile) -> Iterator[DottedName]:
    """For C and Ruby. A header stands for the source file beside it too."""
    named, stem = posixpath.splitext(first)[0], posixpath.splitext(definer.path)[0]
    on_path = (f"{folder}{named}" for folder in ("", "include/", "lib/", "src/"))
    if stem == _beside(user, named) or stem in on_path:
        yield (first,)


def _beside(user: FileNames, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(user.path), relative))


_MODULES: dict[languages.Language | None, _Modules] = {
    languages.PYTHON: _python,
    languages.JAVASCRIPT: _javascript,
    languages.TYPESCRIPT: _javascript,
    languages.TSX: _javascript,
    languages.GO: _go,
    languages.RUST: _rust,
    languages.JAVA: _java,
    languages.C: _included,
    languages.RUBY: _included,
}


def _modules_of(path: str) -> _Modules:
    return _MODULES[languages.language_of(path)]
