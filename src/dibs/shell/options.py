"""Reads a program's arguments as getopt does, but passes over options that it was not told about."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class Arguments:
    given: list[tuple[str, str]]  # each option by its last name in the description, with its value
    operands: list[str]
    before_dashes: int | None  # how many operands precede ``--``, if it is there

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.given)

    def values(self, wanted: str) -> list[str]:
        return [value for name, value in self.given if name == wanted]

    def value(self, wanted: str) -> str:
        return ["", *self.values(wanted)][-1]

    def names(self) -> frozenset[str]:
        return frozenset(name for name, _ in self.given)

    def asks_for_help(self) -> bool:
        return self.has("help", "version")


def parse(arguments: Sequence[str], description: str, *, mixed: bool = True) -> Arguments:
    """Sort arguments into options and operands, by a ``description`` like ``"f|force t|target= i|in-place?"``.

    An option with ``=`` needs a value; one with ``?`` takes a value only if it is attached. Unless ``mixed``, options
    end at the first operand.
    """
    table = _table(description)
    found = Arguments([], [], None)
    rest = deque(arguments)
    while rest:
        word = rest.popleft()
        if word == "--":
            return Arguments(found.given, [*found.operands, *rest], len(found.operands))
        if word.startswith("--"):
            _long(word[2:], rest, table, found.given)
        elif word.startswith("-") and word != "-":
            _cluster(word[1:], rest, table, found.given)
        elif mixed:
            found.operands.append(word)
        else:
            return Arguments(found.given, [word, *rest], None)
    return found


_Table = dict[str, tuple[str, str]]  # spelling: the option's name, and its ``=`` or ``?``


@cache
def _table(description: str) -> _Table:
    table = {}
    for entry in description.split():
        spellings = entry.rstrip("=?").split("|")
        table.update(dict.fromkeys(spellings, (spellings[-1], entry[-1] if entry[-1] in "=?" else "")))
    return table


def _long(word: str, rest: deque[str], table: _Table, given: list[tuple[str, str]]) -> None:
    spelling, attached, value = word.partition("=")
    meanings = {meaning for full, meaning in table.items() if len(spelling) > 1 and full.startswith(spelling)}
    name, takes = table.get(spelling) or (meanings.pop() if len(meanings) == 1 else (spelling, ""))
    if takes == "=" and not attached and rest:
        value = rest.popleft()
    opposite = name[3:] if name.startswith("no-") else f"no-{name}"
    given[:] = [*(option for option in given if option[0] != opposite), (name, value)]


def _cluster(letters: str, rest: deque[str], table: _Table, given: list[tuple[str, str]]) -> None:
    for at, letter in enumerate(letters[:100], 1):
        name, takes = table.get(letter, (letter, ""))
        if takes:
            given.append((name, letters[at:] or (rest.popleft() if takes == "=" and rest else "")))
            return
        given.append((name, ""))
