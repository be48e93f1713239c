"""Some of the words of two versions as one text, with the commas and the spacing that it needs.

Commas and spacing belong to no item. Where two words come together that neither version has side by side, what
goes between them is worked out from what each has beside it in its own version.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from dibs.textdiff import line_ends, words
from dibs.textdiff.words import CLOSERS, OPENERS

Gap = tuple[str, ...]  # the separators between two words


class Candidate(NamedTuple):
    """A word of the base, of the working file or of both, and whether the text is to have it."""

    text: str
    in_base: bool = True
    present: bool = True
    chosen: bool = True


class _Neighbour(NamedTuple):
    at: int
    gap: Gap


def joined(candidates: Sequence[Candidate]) -> str:
    return _Joining([Candidate(""), *candidates, Candidate("")]).text()


def is_import_bracket(texts: Sequence[str], at: int) -> bool:
    """Such a bracket only lets a list take several lines."""
    return texts[at] == "(" and list(texts[max(at - 2, 0) : at]) == ["import", " "]


class _Version:
    """For each word of one version that is no separator, the one before it and the one after it."""

    def __init__(self, texts: Sequence[str], has: Iterable[bool]) -> None:
        self.before: dict[int, _Neighbour] = {}
        self.after: dict[int, _Neighbour] = {}
        last, gap = 0, []
        for at, is_there in enumerate(has):
            if is_there and words.is_separator(texts[at]):
                gap.append(texts[at])
            elif is_there and at:
                self.before[at], self.after[last] = _Neighbour(last, tuple(gap)), _Neighbour(at, tuple(gap))
                last, gap = at, []


class _Joining:
    def __init__(self, candidates: Sequence[Candidate]) -> None:
        self._texts = texts = [each.text for each in candidates]
        self._base = _Version(texts, (each.in_base for each in candidates))
        self._current = _Version(texts, (each.present for each in candidates))
        now = [each.text for each in candidates if each.present and each.text]
        self._part = _Version(texts, self._with_import_brackets(candidates))
        self._opener = self._brackets(self._part)[0]
        self._seams = {
            at
            for at, before in self._part.before.items()
            if before not in (self._base.before.get(at), self._current.before.get(at))
        }
        with_seams = {self._opener[at] for at in self._seams}
        # An item that was written into a line with others needs no line of its own.
        with_new_lines = {
            self._opener[at]
            for at, before in self._part.before.items()
            if any(_is_new_line_end(each) for each in candidates[before.at : at])
        }
        spread = {self._opener[at] for at in self._part.before if self._spreads_its_list(at)}
        self._spread = with_seams & with_new_lines & spread
        is_tight = any(
            first == "," and not words.is_space(second) and second not in CLOSERS
            for first, second in pairwise(now)
        )
        self._has_lines_of_a_list = any(
            line_ends.stripped(each).endswith(",") for each in "".join(texts).split("\n")
        )
        self._comma = (",",) if is_tight else (",", " ")

    def text(self) -> str:
        return "".join("".join(self._gap(at)) + self._texts[at] for at in self._part.before)

    def _gap(self, at: int) -> Gap:
        left, gap = self._part.before[at]
        if at in self._seams:
            gap = self._mended(left, at, gap)
        now = self._current.before.get(at)
        if now and self._opener[at] in self._spread and _breaks(now.gap):
            has_comma = "," in (now.gap if self._texts[at] in CLOSERS else gap)
            return _with_comma(now.gap, has_comma)
        return gap

    def _mended(self, left: int, right: int, gap: Gap) -> Gap:
        after = self._base.after.get(left) or self._current.after.get(left) or _Neighbour(right, gap)
        before = self._base.before.get(right) or self._current.before.get(right) or _Neighbour(left, gap)
        has_comma = self._needs_comma(left, right, gap, after, before)
        is_fused = not gap and bool(after.gap and before.gap)
        has_lost_break = _breaks(after.gap) and _breaks(before.gap) and not _breaks(gap)
        is_closer = self._texts[right] in CLOSERS
        is_misspaced = gap == (",", " ") and " " not in before.gap if is_closer else gap == (",",)
        if gap.count(",") == has_comma and _is_tidy(gap) and not (is_fused or has_lost_break or is_misspaced):
            return gap
        if _breaks(after.gap) and _breaks(before.gap):
            return _with_comma(before.gap, has_comma)
        if has_comma and not is_closer:
            return _with_comma(before.gap, has_comma) if _breaks(before.gap) and _breaks(gap) else self._comma
        is_first = self._texts[left] in OPENERS or (_breaks(after.gap) and "," in before.gap)
        return _with_comma(after.gap if is_first and not is_closer else before.gap, has_comma)

    def _needs_comma(self, left: int, right: int, gap: Gap, after: _Neighbour, before: _Neighbour) -> bool:
        if self._texts[left] in OPENERS:
            return False
        if self._texts[right] in CLOSERS:
            now = self._current.before.get(right, before)
            is_trailing = "," in before.gap or "," in now.gap
            return (is_trailing and ("," in gap or (_breaks(gap) and "," in before.gap))) or self._is_tuple(
                right
            )
        now_after, now_before = self._current.after.get(left, after), self._current.before.get(right, before)
        if after.at == right:  # they are neighbours in one version, where someone has only changed the gap
            if right not in self._current.before:
                return "," in after.gap
            return "," in (*after.gap, *now_after.gap) and ("," in gap or right not in self._base.before)
        # Where an item has lost its first or last words, only the file shows that it starts or ends here.
        ends_item = any("," in each.gap or self._texts[each.at] in CLOSERS for each in (after, now_after))
        starts_item = any("," in each.gap or self._texts[each.at] in OPENERS for each in (before, now_before))
        if "," in gap:
            return (ends_item or _breaks(after.gap) or self._texts[left] in CLOSERS) and starts_item
        is_list = "," in after.gap or "," in before.gap or self._texts[after.at] in (")", "]")
        return (
            ends_item and starts_item and (is_list or self._texts[right] == '"' or self._has_lines_of_a_list)
        )

    def _is_tuple(self, closer: int) -> bool:
        """Whether round brackets that had a list in both versions are left with one item, and call nothing."""
        opener = self._opener[closer]
        outside = self._part.before.get(opener)
        if not outside or self._texts[opener] != "(":
            return False
        callee = self._texts[outside.at]
        if callee == "import" or (not outside.gap and (words.is_name(callee) or callee in CLOSERS)):
            return False
        inside = [
            at for at in range(opener + 1, closer) if at in self._part.before and self._opener[at] == opener
        ]
        was_list = any(
            "," in self._base.before[at].gap
            for at in range(opener + 1, closer + 1)
            if at in self._base.before
        )
        return was_list and not any("," in self._part.before[at].gap for at in inside[1:])

    def _spreads_its_list(self, at: int) -> bool:
        """Whether this new item brings a line break into a list that a neighbour has spread over several lines."""
        opener, now = self._opener[at], self._current.before.get(at)
        if not opener or not now or at in self._base.before or not _breaks(now.gap):
            return False
        if opener not in self._base.after:
            return is_import_bracket(self._texts, opener)
        is_item = "," in now.gap or (self._texts[opener] != "{" and now.at == opener)
        return is_item and not _breaks(self._base.after[opener].gap)

    def _with_import_brackets(self, candidates: Sequence[Candidate]) -> list[bool]:
        """A new name that brings a line break into an import takes along the brackets that a neighbour has added."""
        chosen = [each.chosen for each in candidates]
        for opener, closer in self._brackets(self._current)[1].items():
            inside = candidates[opener:closer] if is_import_bracket(self._texts, opener) else []
            has_name = any(each.chosen and not each.in_base and words.is_name(each.text) for each in inside)
            if has_name and any(map(_is_new_line_end, inside)):
                chosen[opener] = chosen[closer] = True
        return chosen

    def _brackets(self, version: _Version) -> tuple[dict[int, int], dict[int, int]]:
        """For each word the bracket that the gap before it lies in, or 0; and for each such bracket its closer."""
        opener, closer, pending = {}, {}, [0]
        for at in version.before:
            opener[at] = pending[-1]
            if self._texts[at] in OPENERS:
                pending.append(at)
            elif self._texts[at] in CLOSERS and pending[-1]:
                closer[pending.pop()] = at
        return opener, closer


def _is_new_line_end(word: Candidate) -> bool:
    return word.chosen and not word.in_base and word.text.endswith("\n")


def _breaks(gap: Gap) -> bool:
    return any(each.endswith("\n") for each in gap)


def _is_tidy(gap: Gap) -> bool:
    """Whether a comma comes first, and no spaces come before more spacing."""
    return "," not in gap[1:] and all(first == "," or first.endswith("\n") for first, _ in pairwise(gap))


def _with_comma(gap: Gap, has_comma: bool) -> Gap:
    spacing = tuple(each for each in gap if each != ",")
    return (",", *spacing) if has_comma else spacing
