"""What the names in a numbered folder say, and when two of them take one number. Nothing here runs git."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

# As in 0003_coupons.sql, ADR-012-queues.md and V2_1__coupons.sql.
_NAME = re.compile(
    r"(V(?=\d)|[A-Za-z]+[-_]?(?=0\d)|)((?<=V)\d+(?:[._]\d+)*|\d+(?:\.\d+)*)(?=[-_. ]|$)([^.]*)"
)
_DATE = re.compile(r"(19|20)\d\d($|\.|[01]\d)|1\d{9}")  # or seconds since 1970
_DIRECTION = re.compile(r"[-_](up|down|undo|rollback)$")
_HABIT = 4  # a folder that repeats more than one number in this many does not mean them to be unique


@dataclass(frozen=True)
class _Entry:
    """What a name says. The files of one migration, such as its up and its down, are one entry."""

    number: tuple[str, tuple[int, ...]]  # with the prefix
    title: str
    width: int  # of a number with leading zeros; otherwise 0


def entries_in(path: str) -> list[str]:
    """Of a file and its folder, those whose names start with a number."""
    return [each for each in (path, path.rpartition("/")[0]) if _entry(each.rpartition("/")[2])]


def rivals(name: str, others: Iterable[str], established: Collection[str]) -> list[str]:
    """The names among ``others`` whose number a new entry has taken too.

    ``established`` are the names that the folder had before, which show how it is numbered.
    """
    ours, titles = _entry(name), defaultdict(set)
    for each in filter(None, map(_entry, established)):
        titles[each.number].add(each.title)
    if not ours or ours.title in titles.get(ours.number, ()):
        return []
    prefix, (*head, last) = ours.number
    repeated = [number for number, some in titles.items() if len(some) > 1]
    is_sequence = ours.width or prefix or (prefix, (*head, last - 1)) in titles
    if not is_sequence or ours.number in repeated or _HABIT * len(repeated) > len(titles):
        return []
    is_latest = all(number <= ours.number for number in titles if number[0] == prefix)
    return [each for each in namesakes(name, others) if is_latest or each not in established]


def namesakes(name: str, others: Iterable[str]) -> list[str]:
    """One name for each other entry with this one's number."""
    ours, found = _entry(name), {}
    for other in sorted(others, reverse=True):
        if ours and (theirs := _entry(other)) and theirs.number == ours.number and theirs.title != ours.title:
            found[theirs.title] = other
    return sorted(found.values())


def next_free(name: str, names: Iterable[str]) -> str:
    """The number after the highest among ``names``, spelled like that of ``name``."""
    ours = _entry(name)
    prefix, width = (ours.number[0], ours.width) if ours else ("", 0)
    numbers = (each.number[1][0] for each in filter(None, map(_entry, names)) if each.number[0] == prefix)
    return f"{prefix}{max(numbers, default=0) + 1:0{width}}"


@lru_cache(maxsize=4096)
def _entry(name: str) -> _Entry | None:
    match = _NAME.match(name)
    if not match or _DATE.match(match[2]):
        return None
    number = tuple(map(int, re.split("[._]", match[2])))
    padded = re.match(r"0\d+", match[2])
    return _Entry((match[1], number), _DIRECTION.sub("", match[3]), len(padded[0]) if padded else 0)
