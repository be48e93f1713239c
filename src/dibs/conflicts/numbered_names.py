"""What the names in a numbered folder say, and when two of them take one number. Nothing here runs git."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

# As in 0003_coupons.sql, ADR-012-queues.md and V2_1__coupons.sql.
_NAME = re.compile(
    r"(V(?=\d)|[A-Za-z]+[-_]?(?=0\d)|)((?<=V)\d+(?:[._]\d+)*|\d+(?:\.\d+)*)(?=[-_. ]|$)([^.]*)"
)
_DATE = re.compile(r"(19|20)\d\d($|\.|[01]\d)|1\d{9}")  # or seconds since 1970
_DIRECTION = re.compile(r"[-_](up|down|undo|rollback)$")
_HABIT = 4  # a folder that repeats more than one number in this many does not mean them to be unique
_RIVALS = 5  # that are named for one entry

_Number = tuple[str, tuple[int, ...]]  # a prefix such as V, and the number's parts


@dataclass(frozen=True)
class _Entry:
    """What a name says. The files of one migration, such as its up and its down, are one entry."""

    number: _Number
    title: str
    width: int  # of a number with leading zeros; otherwise 0


def entries_in(path: str) -> list[str]:
    """Of a file and its folder, those whose names start with a number."""
    return [each for each in (path, path.rpartition("/")[0]) if _entry(each.rpartition("/")[2])]


def namesakes(names: Iterable[str], others: Iterable[str]) -> list[tuple[str, str]]:
    """Each of the names with each other entry that has its number."""
    theirs = _by_number(others)
    return [
        (name, other)
        for number, ours in _by_number(names).items()
        for title, name in ours.items()
        for other_title, other in islice(theirs.get(number, {}).items(), _RIVALS)
        if other_title != title
    ]


def clashes(
    names: Iterable[str], others: Collection[str], established: Collection[str]
) -> list[tuple[str, str]]:
    """The ``namesakes`` that are a mistake. ``established`` are the folder's earlier names, which show its rules."""
    before = _by_number(established)
    # Among new entries, a number or two that repeat are the very mistake.
    if _repeats_by_habit(before, at_least=1) or _repeats_by_habit(_by_number(others), at_least=3):
        return []
    highest = dict(sorted(before))  # by prefix

    def is_mistake(ours: _Entry | None, other: str) -> bool:
        if not ours or len(earlier := before.get(ours.number, {})) > 1 or ours.title in earlier:
            return False
        prefix, (*head, last) = ours.number
        is_sequence = bool(ours.width or prefix) or (prefix, (*head, last - 1)) in before
        return is_sequence and (other not in established or highest[prefix] == ours.number[1])

    return [(name, other) for name, other in namesakes(names, others) if is_mistake(_entry(name), other)]


def next_free(name: str, names: Iterable[str]) -> str:
    """The number after the highest among ``names``, spelled like that of ``name``."""
    ours = _entry(name)
    prefix, width = (ours.number[0], ours.width) if ours else ("", 0)
    numbers = (each.number[1][0] for each in filter(None, map(_entry, names)) if each.number[0] == prefix)
    return f"{prefix}{max(numbers, default=0) + 1:0{width}}"


def _by_number(names: Iterable[str]) -> dict[_Number, dict[str, str]]:
    """For each number and title, the first name."""
    found: dict[_Number, dict[str, str]] = {}
    for name in sorted(names):
        if entry := _entry(name):
            found.setdefault(entry.number, {}).setdefault(entry.title, name)
    return found


def _repeats_by_habit(entries: dict[_Number, dict[str, str]], at_least: int) -> bool:
    repeated = sum(len(titles) > 1 for titles in entries.values())
    return repeated >= at_least and _HABIT * repeated > len(entries)


@lru_cache(maxsize=4096)
def _entry(name: str) -> _Entry | None:
    match = _NAME.match(name)
    if not match or _DATE.match(match[2]):
        return None
    number = tuple(map(int, re.split("[._]", match[2])))
    padded = re.match(r"0\d+", match[2])
    return _Entry((match[1], number), _DIRECTION.sub("", match[3]), len(padded[0]) if padded else 0)
