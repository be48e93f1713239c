"""Some changes, together with those of the others that they cannot do without. No I/O."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from dibs.ownlines import selection, soundness
from dibs.ownlines.needs import definitions, imports
from dibs.ownlines.needs.definitions import Need
from dibs.ownlines.needs.parted_file import PartedFile
from dibs.ownlines.needs.sources import words_in
from dibs.ownlines.selection import Part, Reason, Tangle
from dibs.textdiff.syntax.references import ReadFile
from dibs.worklog.blame.line_authors import Carrier, Line

Parts = dict[str, Part]  # each changed file by its path, with those of its changes that are taken

_IMPORT = re.compile(r"\s*(from|import|use|pub use|export)\b|.*\brequire\(")


def with_imports(parts: Mapping[str, Part], read: ReadFile) -> tuple[Parts, list[Need]]:
    """The parts with the imports that they need, also of modules that pass a name on, and what they still need."""
    grown, tried = dict(parts), set()
    while True:
        grown = {path: imports.with_needed(part) if part.lines else part for path, part in grown.items()}
        needs = definitions.find(grown, read)
        passed_on = (each for each in needs if each.kind == "import" and each.user is not each.definer)
        if not (need := next((each for each in passed_on if _key(each) not in tried), None)):
            return grown, needs
        tried.add(_key(need))
        names = need.definer.whole_names
        for wanted in [each for each in (names.imports if names else ()) if each.name == need.name][:1]:
            grown[need.definer.path] = imports.with_import(need.definer, wanted)


def with_all_needed(
    parts: Mapping[str, Part], tangles: Sequence[Tangle], read: ReadFile, remade: Collection[str]
) -> Parts:
    """The parts with what they are entangled with and what they need, and in turn with what that needs.

    The files that will be ``remade`` by a tool need not be sound.
    """
    grown = dict(parts)
    more = [part for tangle in tangles for part in _untangling(tangle, grown)]
    while True:
        for part in more:
            grown[part.blame.path] |= part
        grown, needs = with_imports(grown, read)
        found = [
            *(need.changes for need in needs),
            *_for_soundness(part for path, part in grown.items() if path not in remade),
            *_for_lost_names(parts, grown),
        ]
        if not (more := [part for part in found if part - grown[part.blame.path]]):
            return grown


def _key(need: Need) -> object:
    return need.definer.path, need.name


def _untangling(tangle: Tangle, parts: Parts) -> Iterator[Part]:
    blame = parts[tangle.path].blame
    if not tangle.line:
        yield selection.everything(blame)
    elif tangle.reason in (Reason.RENAMED, Reason.MOVED):
        for carrier in {each.carried_by for each in blame.pieces if each.index in tangle.pieces}:
            yield from _carrying(carrier, parts[tangle.path], parts) if carrier else ()
    else:
        yield Part(blame, tangle.pieces | tangle.needs)


def _carrying(carrier: Carrier, carried: Part, parts: Parts) -> Iterator[Part]:
    """The changes of a rename, or of a move from another file."""
    if carrier.old_name:
        yield from _replacing({carrier.old_name}, parts)
        return
    moved = [each for each in carried.blame.pieces if carrier.revision in each.revisions]
    yield Part(carried.blame, frozenset(each.index for each in moved), carried.rest().path_change)
    if source := parts.get(carrier.old_path):
        texts = {each.text.strip() for each in moved}
        gone = [each.index for each in source.blame.lines if not each.present and each.text.strip() in texts]
        yield selection.of_lines(source.blame, gone)


def _for_soundness(parts: Iterable[Part]) -> Iterator[Part]:
    for part in parts:
        yield from (Part(part.blame, tangle.needs) for tangle in soundness.tangles(part))
        if selection.is_out_of_order(part):
            yield replace(part.rest(), path_change=False, mode_change=False)


def _for_lost_names(before: Mapping[str, Part], after: Parts) -> Iterator[Part]:
    """If what was taken renames or moves a definition, its old uses must follow."""
    lost = set()
    for path in (path for path in after if after[path].lines != before[path].lines):
        old, new = (PartedFile(each[path]).part_names for each in (before, after))
        if old and new:
            kept = {each.name for each in new.definitions}
            lost |= {each.name[-1] for each in old.definitions if each.name not in kept}
    return _replacing(lost, after) if lost else iter(())


def _replacing(names: set[str], parts: Parts) -> Iterator[Part]:
    """The changes that replace a line which has one of these names, or that import one."""

    def has_name(line: Line) -> bool:
        return not names.isdisjoint(words_in(line.text))

    for blame in (part.blame for part in parts.values() if not part.blame.is_whole):
        for run in (
            list(run) for is_changed, run in groupby(blame.lines, lambda line: line.changed) if is_changed
        ):
            gone = [line for line in run if not line.present and has_name(line)]
            behind = {each.number for line in gone for each in line.revisions}
            replaced = [line for line in run if any(each.number in behind for each in line.revisions)]
            imported = [line for line in run if has_name(line) and _IMPORT.match(line.text)]
            yield selection.of_lines(blame, {line.index for line in (*replaced, *imported)})
