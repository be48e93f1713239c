"""Where in a file an editing tool's replacements fall. Among equal lines, a diff could only guess."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dibs.events import TextReplacement
from dibs.textdiff import line_ends

_MOST = 200


@dataclass(frozen=True)
class Span:
    """An editing tool turns ``old_lines`` lines, from ``line`` on, into ``new_lines``. Lines count from 0."""

    line: int = 0
    old_lines: int = 0
    new_lines: int = 0


def of_replacements(text: str, replacements: Sequence[TextReplacement]) -> tuple[Span, ...]:
    """In order, and apart from each other. None at all unless each replacement is found in ``text``."""
    found = [list(_places(text, each)) for each in replacements]
    if not all(found) or sum(map(len, found)) > _MOST:
        return ()
    spans: list[Span] = []
    for span in sorted((span for some in found for span in some), key=lambda span: span.line):
        if spans and span.line < spans[-1].line + spans[-1].old_lines:
            last = spans.pop()
            old_lines = max(last.old_lines, span.line + span.old_lines - last.line)
            growth = last.new_lines - last.old_lines + span.new_lines - span.old_lines
            span = Span(last.line, old_lines, old_lines + growth)
        spans.append(span)
    return tuple(spans)


def replaced(text: str, replacements: Sequence[TextReplacement]) -> str | None:
    """The text after these replacements, made in turn. None unless each has just the places that it asks for."""
    for each in replacements:
        old, new = each.old, each.new
        if old not in text:  # tools let a model write LF for a file's CRLF
            old, new = (line_ends.converted(side, line_ends.CRLF) for side in (old, new))
        if not old or old not in text or (not each.everywhere and text.count(old) > 1):
            return None
        text = text.replace(old, new)
    return text


def _places(text: str, replacement: TextReplacement) -> Iterator[Span]:
    old, new = replacement.old, replacement.new
    if old not in text:  # tools let a model write LF for a file's CRLF
        old = line_ends.converted(old, line_ends.CRLF)
    line, counted = 0, 0
    start = text.find(old) if old else -1
    while start >= 0:
        line, counted = line + text.count("\n", counted, start), start
        is_whole_lines = old.endswith("\n") and (
            new.endswith("\n") or (not new and text[start - 1 : start] in "\n")
        )
        rest = not is_whole_lines  # of the last line that it touches
        yield Span(line, old.count("\n") + rest, new.count("\n") + rest)
        start = text.find(old, start + len(old)) if replacement.everywhere else -1
