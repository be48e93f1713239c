"""What is known of a PowerShell value, and which parameter of a cmdlet gets it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from dibs.shell.scope import UNKNOWN


@dataclass(frozen=True)
class Value:
    items: tuple[str, ...] = ()  # each object as text; a file or folder as its path
    read_from: frozenset[str] = frozenset()  # the files from whose content it is made
    truth: bool | None = None  # as a condition, where that is certain

    @property
    def text(self) -> str:
        return " ".join(self.items)

    def each(self) -> list["Value"]:
        return [Value((item,), self.read_from) for item in self.items]


NOTHING = Value()


def of(text: str) -> Value:
    return Value((text,))


def joined(values: Sequence[Value]) -> Value:
    """One array of all their items."""
    if len(values) == 1:
        return values[0]
    return Value(tuple(item for value in values for item in value.items), _sources(values))


def made_from(values: Iterable[Value] = (), text: str = UNKNOWN) -> Value:
    """A result that was computed from these values."""
    return Value((text,), _sources(values))


def _sources(values: Iterable[Value]) -> frozenset[str]:
    return frozenset(path for value in values for path in value.read_from)


@dataclass(frozen=True)
class Argument:
    name: str  # of a parameter, without its dash; empty for a value by itself
    value: Value | None


_COMMON = (
    "ea|erroraction= wa|warningaction= infa|informationaction= proga|progressaction= ev|errorvariable= "
    "ov|outvariable= vb|verbose db|debug wi|whatif cf|confirm"
)


def bind(arguments: Sequence[Argument], description: str) -> dict[str, Value] | None:
    """The value of each parameter that is given. None if PowerShell would reject the call.

    ``description`` is like ``"path# lp|literalpath= force"``. A name with ``=`` takes a value. One with ``#``
    does too, and otherwise gets the next value that stands by itself. A switch that is off is left out.
    """
    bound: dict[str, Value] = {}
    loose: list[Value] = []
    rest = iter(arguments)
    for argument in rest:
        if not argument.name:
            loose.append(argument.value or NOTHING)
            continue
        meant = _meanings(argument.name.lower(), description) or _meanings(argument.name.lower(), _COMMON)
        if len(meant) != 1:
            return None
        name, mark = meant.pop()
        value = argument.value or (next(rest, argument).value if mark else NOTHING)
        if value is None:
            return None
        if mark or value.truth is not False:
            bound[name] = value
    if "literalpath" in bound:
        bound.setdefault("path", NOTHING)
    free = [
        name for name, mark in dict(_table(description).values()).items() if mark == "#" and name not in bound
    ]
    return bound | dict(zip(free, loose, strict=False)) if len(loose) <= len(free) else None


def _meanings(spelling: str, description: str) -> set[tuple[str, str]]:
    """The parameters that a name may stand for. PowerShell accepts any start of a name."""
    table = _table(description)
    if spelling in table:
        return {table[spelling]}
    return {meaning for full, meaning in table.items() if full.startswith(spelling)}


@cache
def _table(description: str) -> dict[str, tuple[str, str]]:
    entries = re.findall(r"([\w|]+)([=#]?)", description)
    return {name: (names.split("|")[-1], mark) for names, mark in entries for name in names.split("|")}
