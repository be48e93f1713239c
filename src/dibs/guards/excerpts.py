"""A change as a refusal shows it: its lines, and of a long line the part that differs."""

from collections.abc import Sequence
from dataclasses import dataclass

from dibs.text import clip
from dibs.textdiff import line_ends, lines

_WIDTH = 200
_LEAD = 40  # characters shown before the first difference


@dataclass(frozen=True)
class Excerpt:
    lines: Sequence[str]
    complete: bool  # whoever reads it has seen all of the change


def of_change(removed: Sequence[str], added: Sequence[str], room: int) -> Excerpt:
    if any(map(lines.whole_content_id, (*removed, *added))):
        return Excerpt(["  (a binary or large file)"][:room], complete=False)
    old, new = ([line_ends.stripped(line).expandtabs(4) for line in side] for side in (removed, added))
    shown = [
        _line(sign, line, _counterpart(at, side, other))
        for sign, side, other in (("-", old, new), ("+", new, old))
        for at, line in enumerate(side[:room])
    ]
    if len(old) + len(new) <= room:
        return Excerpt([text for text, _ in shown], all(complete for _, complete in shown))
    deleted = min(len(old), room // 4 if new else room)  # what is there now matters more than what was
    kept = [*shown[:deleted], *shown[min(len(old), room) :]][:room]
    return Excerpt([*(text for text, _ in kept), "  (and more)"] if room else [], complete=False)


def _counterpart(at: int, side: Sequence[str], other: Sequence[str]) -> str:
    return other[at] if len(side) == len(other) else "\n".join(other[:1])


def _line(sign: str, line: str, counterpart: str) -> tuple[str, bool]:
    """The line as it is shown, and whether that has all in which it differs from its counterpart."""
    if len(line) <= _WIDTH:
        return f"  {sign}{clip(line, _WIDTH)}", True
    start = max(0, _common_length(line, counterpart) - _LEAD)
    end = len(line) - _common_length(line[::-1], counterpart[::-1])
    return f"  {sign}{'…' if start else ''}{clip(line[start:], _WIDTH)}", end < start + _WIDTH


def _common_length(first: str, second: str) -> int:
    return next(
        (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b),
        min(len(first), len(second)),
    )
