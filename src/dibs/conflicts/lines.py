"""From git's conflict markers to line numbers in each side's own file. Nothing here runs git."""

import io
import re
from difflib import SequenceMatcher

from dibs.conflicts.history import Pair
from dibs.conflicts.model import Span


def conflicting(merged: bytes, ours: bytes, theirs: bytes, labels: Pair) -> list[tuple[Span, ...]]:
    """The conflicting line spans in our file and in theirs. ``labels`` tell git's markers from the file's text."""
    our_label, their_label = (label.encode() for label in labels)
    block = rb"(?ms)^(<+) %b[^\n]*\n(.*?)^>+ %b[^\n]*\n" % (our_label, their_label)
    pieces = re.split(block, merged)
    agreed = pieces[::3]
    halves = [
        _halves(text, len(marker), theirs) for marker, text in zip(pieces[1::3], pieces[2::3], strict=True)
    ]
    return [_spans(agreed, [half[at] for half in halves], own) for at, own in enumerate((ours, theirs))]


def _halves(block: bytes, width: int, theirs: bytes) -> tuple[bytes, bytes]:
    """Split a conflict block into our text and theirs. A heading's underline can look like the divider."""
    dividers = re.finditer(rb"(?m)^={%d}\r?\n" % width, block)
    splits = [(block[: divider.start()], block[divider.end() :]) for divider in dividers] or [(block, b"")]
    return next((split for split in splits if split[1].rstrip(b"\r\n") in theirs), splits[0])


def _spans(agreed: list[bytes], disputed: list[bytes], own: bytes) -> tuple[Span, ...]:
    """Where each conflict block lies in one side's own file, as spans of line numbers."""
    resolved = _lines(agreed[0])
    places = []
    for block, after in zip(map(_lines, disputed), agreed[1:], strict=True):
        places.append((len(resolved), len(block)))
        resolved += block + _lines(after)
    actual = _lines(own)
    shifts = _shifts(resolved, actual)
    spans = []
    for start, length in places:
        shift = next(shift for since, shift in reversed(shifts) if since <= start)
        # For deleted lines, this is the line that took their place.
        first = max(1, min(start + shift + 1, len(actual)))
        spans.append((first, first + max(length - 1, 0)))
    return tuple(spans)


def _shifts(resolved: list[bytes], actual: list[bytes]) -> list[tuple[int, int]]:
    """Pairs of a line in ``resolved`` and the offset that gives its number in ``actual``, from there on."""
    if resolved == actual:
        return [(0, 0)]
    blocks = SequenceMatcher(None, resolved, actual).get_matching_blocks()
    return [(0, 0), *((block.a, block.b - block.a) for block in blocks)]


def _lines(text: bytes) -> list[bytes]:
    return [line.rstrip(b"\r\n") for line in io.BytesIO(text)]
