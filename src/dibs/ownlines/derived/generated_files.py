"""Whose uncommitted lines a generated file was made from, as far as the words in it show. No I/O."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from dibs.ownlines import selection
from dibs.ownlines.derived import package_managers
from dibs.ownlines.selection import Part
from dibs.ownlines.work import Work
from dibs.textdiff import lines
from dibs.textdiff.content import Content
from dibs.worklog.blame.line_authors import Line
from dibs.worklog.record.authorship import texts
from dibs.worklog.storage import generated
from dibs.worklog.storage.revisions import Cause, Evidence
from dibs.worklog.uncommitted import FileBlame
from dibs.workspace import Place

_GENERATED_PATH = re.compile(
    r"[._](gen|generated|pb|pb2|pb2_grpc|g)\.\w+$|\.(snap|ambr|golden)$|(^|/)(_*generated_*|migrations)/"
)
_WORD = re.compile(r"[^\W\d]\w{2,}")
_WORD_PART = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*")


@dataclass(frozen=True)
class Derivation:
    """Changes that a program made in a generated file, and the uncommitted changes that show in them."""

    made: Part
    sources: Sequence[Part]

    @property
    def path(self) -> str:
        return self.made.blame.path


def is_generated(work: Work, blame: FileBlame) -> bool:
    is_listed = generated.is_generated(Place(work.checkout.workspace, blame.path))
    return (
        is_listed
        or bool(_GENERATED_PATH.search(blame.path))
        or texts.is_marked_generated(_text(blame.current))
    )


def from_others_lines(work: Work) -> list[Derivation]:
    """The own changes that were generated from someone else's."""
    outputs, own, others = _divided(work)
    made = (part for part in work.parts if part.blame.path in outputs)
    return list(_derivations(made, others, own)) if others else []


def from_own_lines(work: Work) -> list[Derivation]:
    """The changes that someone else's program, such as a watcher, has generated from the own lines."""
    outputs, _, others = _divided(work)
    made = filter(None, map(work.others_in, outputs))
    return list(_derivations(made, [part for part in work.parts if part.blame.path not in outputs], others))


def was_written_by_a_program(line: Line) -> bool:
    """Whether no agent typed the line. ``dibs try --keep`` counts as typing, since it saw only its caller's lines."""
    return all(each.cause != Cause.TOOL and each.evidence != Evidence.SPELLED_OUT for each in line.revisions)


def _divided(work: Work) -> tuple[list[str], list[Part], list[Part]]:
    """The paths of the generated files, and the own and the others' changes in the files that are not."""
    outputs, own, others = [], [], []
    for blame in (each for each in work.everyones if not each.is_whole):
        if package_managers.of_lockfile(blame.path, blame.current.data if blame.current else b""):
            continue
        if is_generated(work, blame):
            outputs.append(blame.path)
        else:
            own.append(selection.own(blame, work.is_own))
            others.append(own[-1].rest())
    return outputs, list(filter(None, own)), list(filter(None, others))


def _derivations(
    made: Iterable[Part], sources: Sequence[Part], rivals: Sequence[Part]
) -> Iterator[Derivation]:
    for part in made:
        if found := [each for present in (True, False) for each in _shown_in(part, sources, rivals, present)]:
            yield Derivation(part, list({each.blame.path: each for each in found}.values()))


def _shown_in(made: Part, sources: Sequence[Part], rivals: Sequence[Part], present: bool) -> Iterator[Part]:
    """The sources that have added a word which is new in the generated file, or else removed one that has left it.

    A line that has a rival's word too proves nothing.
    """
    blame = made.blame
    known = _words(_text(blame.base if present else blame.current))
    theirs = {word for each in rivals for word in _changed_words(each, present)} - known
    changed = (line for line in blame.lines if line.present == present and made.touches(line))
    by_line = (_words(line.text) for line in changed if was_written_by_a_program(line))
    new = {word for words in by_line if words.isdisjoint(theirs) for word in words} - known
    return (
        each for each in sources if new and not new.isdisjoint(_changed_words(each, present, parts=False))
    )


def _changed_words(part: Part, present: bool, *, parts: bool = True) -> set[str]:
    """The words that these changes bring into their file, with its path if that is new, or else take out of it."""
    blame = part.blame
    changed = [each.text for each in blame.pieces if each.present == present and part.has(each)]
    if part.path_change and bool(blame.current) == present:
        changed.append(re.sub(r"\.\w+$", "", blame.path.rpartition("/")[2]))
    other_side = _text(blame.base if present else blame.current)
    return _words(" ".join(changed), parts=parts) - _words(other_side, parts=parts)


def _words(text: str, *, parts: bool = True) -> set[str]:
    """The words in lower case, and each run of their parts: a generator makes ``getUserName`` of ``user_name``."""
    found = set()
    for word in set(_WORD.findall(text)):
        found.add(word.replace("_", "").lower())
        split = [each.lower() for each in _WORD_PART.findall(word)][:8] if parts else []
        found |= {"".join(split[start:stop]) for stop in range(len(split) + 1) for start in range(stop)}
    return found


def _text(content: Content | None) -> str:
    return (lines.decode(content.data) or "") if content else ""
