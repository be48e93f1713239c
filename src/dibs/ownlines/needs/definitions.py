"""The definitions that some changes use, and that only the changes left out of them make. In doubt, there is none."""

import builtins
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from dibs.agents.identity import Actor
from dibs.ownlines.needs import imports
from dibs.ownlines.needs.parted_file import PartedFile
from dibs.ownlines.selection import Part
from dibs.textdiff.syntax import references
from dibs.textdiff.syntax.names import Definition, DefinitionKind, DottedName, FileNames
from dibs.textdiff.syntax.references import ReadFile

_ABOVE_A_DEFINITION = ("@", "#", "//", "/*", "*")
_OVERRIDES = re.compile(r"\bsuper\b|\b[Oo]verride\b")


@dataclass(frozen=True)
class Need:
    """A line's use of a name that is defined among the changes left out."""

    user: PartedFile
    line: int  # all lines count from 0
    name: DottedName
    kind: DefinitionKind
    definer: PartedFile
    defined_at: int
    changes: Part  # those of the definer that make the definition

    @property
    def authors(self) -> list[Actor]:
        named = self.definer.missing_in([self.defined_at])
        return (named or self.changes).authors

    @property
    def users(self) -> list[Actor]:
        return self.user.authors_of(self.line)


def find(parts: Mapping[str, Part], read: ReadFile) -> list[Need]:
    """``parts`` has each changed file by its path, with those of its changes that are there. One need for each name."""
    files = [file for file in map(PartedFile, parts.values()) if file.has_names]
    definers = [file for file in files if file.missing]
    found: dict[tuple[str, DottedName], Need] = {}
    for user in (file for file in files if definers and file.part.lines):
        likely = [definer for definer in definers if _may_define(definer, user)]
        for need in (*_imports_in_blocks(user), *_of_user(user, likely, definers, read)):
            found.setdefault((need.definer.path, need.name), need)
    # The class says it all.
    return [need for (path, name), need in found.items() if (path, name[:-1]) not in found]


def _may_define(definer: PartedFile, user: PartedFile) -> bool:
    """Judged by words, so that most files are never parsed."""
    return definer.missing.path_change or not definer.missing_words.isdisjoint({*user.part_words, "default"})


def _imports_in_blocks(file: PartedFile) -> Iterator[Need]:
    """Those that could not go along alone, such as one between ``try`` and ``except``."""
    for use, wanted in imports.unmet(file):
        block = file.missing_at(file.rows_of(file.outermost_block(wanted.statement.start)))
        yield Need(file, use.line, wanted.name, "import", file, wanted.line, block)


def _of_user(
    user: PartedFile, likely: list[PartedFile], definers: list[PartedFile], read: ReadFile
) -> Iterator[Need]:
    if not likely or not (whole := user.whole_names) or not (parted := user.part_names):
        return
    for definer in likely:
        if not (defined := definer.whole_names):
            continue
        used = [each for each in references.find(whole, defined, read) if user.is_written(each.line)]
        unmet = _names_used(replace(parted, path=user.path), defined, read) if used else set()
        if unmet := unmet - _known_otherwise(user, definer, read):
            # A definition may have moved between the files of a package.
            unmet.difference_update(*(_names_used(parted, each.part_names, read) for each in definers))
        for each in used:
            if each.definition.name in unmet and (need := _need(user, each.line, definer, each.definition)):
                yield need


def _names_used(user: FileNames | None, definer: FileNames | None, read: ReadFile) -> set[DottedName]:
    return (
        {each.definition.name for each in references.find(user, definer, read)} if user and definer else set()
    )


def _known_otherwise(user: PartedFile, definer: PartedFile, read: ReadFile) -> set[DottedName]:
    """The definer's names that may have another source, so that the user can do without these definitions."""
    whole, parted = definer.whole_names, definer.part_names
    if not whole or (not parted and definer.part.content()):
        return {each.name for each in whole.definitions} if whole else set()
    found = _names_used(user.base_names and replace(user.base_names, path=user.path), whole, read)
    if parted and parted.path == whole.path:
        found |= {each.name for each in parted.imports}
        is_open = user is not definer and any(not each.name for each in parted.imports)
        if (is_open and definer.path.endswith((".py", "js", ".ts"))) or ("__getattr__",) in _defined(parted):
            return found | _defined(whole)
    if user is definer and user.path.endswith(".py"):
        found |= {(name,) for name in vars(builtins)}
    return found


def _defined(names: FileNames) -> set[DottedName]:
    return {each.name for each in names.definitions}


def _need(user: PartedFile, line: int, definer: PartedFile, definition: Definition) -> Need | None:
    is_moved = definer.missing.path_change
    text = "".join(definer.line(number).text for number in definition.lines)
    if not (is_moved or definer.is_missing(definition.line)):
        return None
    if len(definition.name) > 1 and _OVERRIDES.search(text):
        return None
    changes = replace(_making(definer, definition), path_change=is_moved)
    return Need(user, line, definition.name, definition.kind, definer, definition.line, changes)


def _making(file: PartedFile, definition: Definition) -> Part:
    """A definition's changes, with its decorators and comments, its blocks, and the blank lines on one side."""
    start = definition.lines.start
    while file.is_missing(start - 1) and file.line(start - 1).text.lstrip().startswith(_ABOVE_A_DEFINITION):
        start -= 1
    numbers = range(start, definition.lines.stop)
    blank = file.blank_lines(start - 1, -1) or file.blank_lines(numbers.stop, 1)
    # If it has old lines, it has been renamed, and its old first line must go.
    is_new = all(map(file.is_missing, definition.lines))
    rows = range(file.rows[start], file.rows[numbers[-1]] + 1) if is_new else file.rows_of(numbers)
    return file.missing_at(rows) | file.missing_in([*blank, *file.openings(start), *_package_line(file)])


def _package_line(file: PartedFile) -> list[int]:
    """Without it, a part of a new file in Go or Java belongs nowhere."""
    found = (at for at in range(len(file.rows)) if re.match(r"package \w", file.line(at).text))
    return [number for at in list(found)[:1] for number in (at, *file.blank_lines(at + 1, 1))]
