"""Following an added line through later edits to the rest of it, such as a rename or another argument."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import takewhile

from dibs.worklog import diff
from dibs.worklog.content import Content, words_of
from dibs.worklog.facts import Fact

_NEARBY = 5  # lines by which an edited line may have shifted within its hunk
_WRAPPED = 100  # lines over which a formatter may have spread one


def followed(facts: Mapping[int, Fact], after: Content, current: Content) -> dict[int, Fact]:
    """The facts of a change that left ``after``, with each line that has since been edited in its new form."""
    lost = {fact.key: bit for bit, fact in facts.items() if fact.words and not current.has(fact.key)}
    result = dict(facts)
    for key, candidates in _edited(after, current) if lost else ():
        if (bit := lost.get(key)) is not None:
            fact = facts[bit]
            result[bit] = (
                _on_one_line(fact, current, candidates) or _wrapped(fact, current, candidates) or fact
            )
    return result


def _edited(after: Content, current: Content) -> Iterator[tuple[str, range]]:
    """Each line that was replaced, with where its successor may be."""
    for hunk in diff.hunks(after.keys, current.keys):
        for offset, at in enumerate(hunk.old):
            if nearby := hunk.new[max(0, offset - _NEARBY) : offset + _NEARBY + 1]:
                yield after.keys[at], nearby


def _on_one_line(fact: Fact, current: Content, candidates: range) -> Fact | None:
    whole = words_of(fact.key)
    at = max(candidates, key=lambda each: len(whole & words_of(current.keys[each])))
    line, words = current.lines[at], words_of(current.keys[at])
    if 2 * len(whole & words) <= len(whole) or 2 * len(fact.words & words) < len(fact.words):
        return None
    return replace(
        fact, shown=(f"+{line}",), witnesses=(line,), words=fact.words & words, heir=current.keys[at]
    )


def _wrapped(fact: Fact, current: Content, candidates: range) -> Fact | None:
    """The successor is a run of lines that have its words and no others."""
    whole = words_of(fact.key)
    for start in candidates:
        keys = list(takewhile(lambda key: words_of(key) <= whole, current.keys[start : start + _WRAPPED]))
        if words_of(heir := "".join(keys)) == whole:
            lines = tuple(filter(None, current.lines[start : start + len(keys)]))
            return replace(
                fact, kind="wrapped", shown=tuple(f"+{line}" for line in lines), witnesses=lines, heir=heir
            )
    return None
