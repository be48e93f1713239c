"""The imports that go along with some changes, because those use them and someone else typed them first. No I/O."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dibs.ownlines.needs.parted_file import PartedFile
from dibs.ownlines.selection import Part
from dibs.textdiff.syntax import trees
from dibs.textdiff.syntax.names import DottedName, FileNames, ImportedName, NameUse
from dibs.worklog.blame import passages
from dibs.worklog.blame.line_authors import Line


def with_needed(part: Part) -> Part:
    """The part with each import that it needs, but for those that cannot go alone. Its blame may have more words."""
    file, tried = PartedFile(part), set()
    while wanted := next((each for _, each in unmet(file) if each not in tried), None):
        tried.add(wanted)
        file = PartedFile(with_import(file, wanted))
    return file.part


def with_import(file: PartedFile, wanted: ImportedName) -> Part:
    """The part with one of the working file's imports; without it if it cannot go alone."""
    return next((each for each in _attempts(file, wanted) if _gains_only(file, each, wanted)), file).part


def unmet(file: PartedFile) -> Iterator[tuple[NameUse, ImportedName]]:
    """The part's uses of names that only an import among the missing changes gives."""
    if not file.has_names or file.part_words.isdisjoint(file.missing_words):
        return
    if not (whole := file.whole_names) or not (parted := file.part_names):
        return
    unbound = _unbound(parted)
    # A name that the base uses with no import is a builtin, or comes from the same package.
    built_in = {name[0] for name in _unbound(file.base_names)} if file.base_names else set()
    for use in whole.uses:
        if use.name in unbound and use.name[0] not in built_in and file.is_written(use.line):
            yield from ((use, each) for each in use.imports if any(map(file.is_missing, each.statement)))


def _unbound(names: FileNames) -> set[DottedName]:
    defined = {each.name[0] for each in names.definitions}
    return {
        use.name for use in names.uses if not use.imports and not use.owner and use.name[0] not in defined
    }


def _attempts(file: PartedFile, wanted: ImportedName) -> Iterator[PartedFile]:
    """Ways to take one import: by whole lines, and then by words. Neither takes the others of its statement."""
    if not file.whole_names or not file.part_names:
        return
    had = _counted(file.part_names)
    siblings = [each for each in file.whole_names.imports if each.statement == wanted.statement]
    unwanted = [each for each in siblings if each != wanted and (each.name, each.target) not in had]
    around = file.openings(wanted.statement.start)
    if not file.part_names.imports and not around:
        around += file.blank_lines(wanted.statement.stop, 1)
    skipped = {file.rows[each.line] for each in unwanted}
    rows = file.rows_of(wanted.statement)
    yield PartedFile(file.part | file.missing_in(around) | file.missing_at(set(rows) - skipped))
    blame = file.part.blame
    whole_lines = [row for row in rows if file.missing.has(blame.lines[row])]
    in_words = replace(
        blame, lines=passages.in_words(blame.history, blame.lines, blame.log.by_number(), whole_lines)
    )
    file = PartedFile(replace(file.part, blame=in_words))
    words = frozenset(each.index for each in _words_without(file, rows, unwanted))
    yield PartedFile(file.part | file.missing_in(around) | Part(in_words, words))


def _words_without(file: PartedFile, rows: range, unwanted: Sequence[ImportedName]) -> Iterator[Line]:
    """The words that a statement has gained, but for those of some of its names."""
    blame, offset = file.part.blame, 0
    indexes = {blame.lines[row].index for row in rows}
    for piece in (each for each in blame.pieces if each.present):
        if (
            piece.changed
            and piece.line_index in indexes
            and not any(offset in each.item for each in unwanted)
        ):
            yield piece
        offset += len(trees.encode(piece.text))


def _gains_only(before: PartedFile, after: PartedFile, wanted: ImportedName) -> bool:
    old, new = before.part_names, after.part_names
    if not old or not new or not trees.parses(after.path, after.part_text):
        return False
    has_same_definitions = [each.name for each in old.definitions] == [each.name for each in new.definitions]
    return has_same_definitions and _counted(new) == _counted(old) + Counter([(wanted.name, wanted.target)])


def _counted(names: FileNames) -> Counter[tuple[DottedName, DottedName]]:
    return Counter((each.name, each.target) for each in names.imports)
