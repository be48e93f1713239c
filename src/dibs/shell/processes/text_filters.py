"""What ``grep``, ``awk`` and the like leave of a list of processes, in the forms that people use to get at the ids."""

import re
from collections.abc import Callable, Sequence

from dibs.shell.escapes import unescape
from dibs.shell.processes import regexes
from dibs.shell.processes.finders import numbers, understood
from dibs.shell.processes.regexes import Unforeseeable

_AWK_PROGRAM = re.compile(r"\s*(.*?)\s*\{\s*print\s*\$(\d+|NF)\s*;?\s*\}\s*")
_AWK_CONDITION = re.compile(
    r"NR\s*(?:>|!=)\s*1|NR\s*==\s*(?P<row>\d+)|(?:\$(?P<field>\d+)\s*)?(?P<negated>!?)~?\s*/(?P<pattern>(?:\\.|[^/])*)/"
)
_LIKE_GREP = {"egrep": "-E", "fgrep": "-F", "rg": "-E"}
_SED_EXTRACTS = re.compile(r"s/\^?\.\*(.+)\.\*\$?/\\1/(p?)")


def apply(argv: Sequence[str], lines: list[str]) -> list[str]:
    name, *arguments = argv
    if name in _LIKE_GREP:
        name, arguments = "grep", [_LIKE_GREP[name], *arguments]
    return _FILTERS[name](arguments, lines)


def _grep(arguments: list[str], lines: list[str]) -> list[str]:
    given = understood(arguments, "v i w E F P o e= color?")
    patterns = given.values("e") or given.operands[:1]
    if not patterns or len(given.operands) > (0 if given.has("e") else 1):
        raise Unforeseeable
    if given.has("F"):
        expression = "|".join(map(re.escape, patterns))
    elif given.has("P"):  # ``\K`` drops what has matched so far
        before, _, kept = patterns[0].rpartition(r"\K")
        expression = regexes.checked(f"{before}(?P<kept>{kept})")
    else:
        expression = "|".join(regexes.from_posix(each, basic=not given.has("E")) for each in patterns)
    expression = rf"(?<!\w)(?:{expression})(?!\w)" if given.has("w") else expression
    wanted = re.compile(expression, re.IGNORECASE if given.has("i") else 0)
    if given.has("o"):
        return [each["kept" if given.has("P") else 0] for line in lines for each in wanted.finditer(line)]
    return [line for line in lines if bool(wanted.search(line)) != given.has("v")]


def _awk(arguments: list[str], lines: list[str]) -> list[str]:
    given = understood(arguments, "F=")
    program = _AWK_PROGRAM.fullmatch(" ".join(given.operands))
    if not program or len(given.value("F")) > 1:
        raise Unforeseeable

    def field(line: str, number: str) -> str:
        fields = [line, *line.split(given.value("F").strip() or None)]
        return fields[-1] if number == "NF" else "".join(fields[int(number) : int(number) + 1])

    rows = list(enumerate(lines, 1))
    for text in filter(None, map(str.strip, program[1].split("&&"))):
        if not (condition := _AWK_CONDITION.fullmatch(text)):
            raise Unforeseeable
        if condition["pattern"] is not None:
            wanted, place = re.compile(regexes.from_posix(condition["pattern"])), condition["field"] or "0"
            rows = [
                row for row in rows if bool(wanted.search(field(row[1], place))) != bool(condition["negated"])
            ]
        elif condition["row"]:
            rows = [row for row in rows if row[0] == int(condition["row"])]
        else:
            rows = [row for row in rows if row[0] > 1]
    return [field(line, program[2]) for _, line in rows]


def _sed(arguments: list[str], lines: list[str]) -> list[str]:
    given = understood(arguments, "n r|E")
    script = " ".join(given.operands)
    if row := re.fullmatch(r"([0-9]{1,9})p" if given.has("n") else r"([0-9]{1,9})d", script):
        return [line for at, line in enumerate(lines, 1) if (at == int(row[1])) == given.has("n")]
    if not (found := _SED_EXTRACTS.fullmatch(script)) or bool(found[2]) != given.has("n"):
        raise Unforeseeable
    wanted = re.compile(".*" + regexes.from_posix(found[1], basic=not given.has("E")))
    if not wanted.groups:
        raise Unforeseeable
    matches = zip(lines, map(wanted.match, lines), strict=True)
    return [each[1] or "" if each else line for line, each in matches if each or not given.has("n")]


def _cut(arguments: list[str], lines: list[str]) -> list[str]:
    given = understood(arguments, "d= f=")
    delimiter, places = given.value("d") or "\t", numbers([given.value("f")])
    split = (line.split(delimiter) for line in lines)
    return [delimiter.join(part for at, part in enumerate(parts, 1) if at in places) for parts in split]


def _count(arguments: list[str]) -> str:
    if not (count := re.fullmatch(r"(?:-n ?|-)(\+?[0-9]{1,9})", " ".join(arguments) or "-10")):
        raise Unforeseeable
    return count[1]


def _tail(arguments: list[str], lines: list[str]) -> list[str]:
    count = _count(arguments)
    return lines[max(int(count) - 1 if count.startswith("+") else len(lines) - int(count), 0) :]


def _sort(arguments: list[str], lines: list[str]) -> list[str]:
    given = understood(arguments, "u n r")
    ordered = sorted(set(lines) if given.has("u") else lines, reverse=given.has("r"))
    return sorted(ordered, key=len, reverse=given.has("r")) if given.has("n") else ordered


def _uniq(arguments: list[str], lines: list[str]) -> list[str]:
    understood(arguments, "")
    return list(dict.fromkeys(lines))


def _tr(arguments: list[str], lines: list[str]) -> list[str]:
    match list(map(unescape, arguments)):
        case ["-s", " "]:  # the rows have single spaces already
            return lines
        case ["-d", " " | "\r" as dropped]:
            return [line.replace(dropped, "") for line in lines]
        case ["\n", " "]:
            return [" ".join(lines)]
    raise Unforeseeable


_FILTERS: dict[str, Callable[[list[str], list[str]], list[str]]] = {
    "awk": _awk,
    "cut": _cut,
    "grep": _grep,
    "head": lambda arguments, lines: lines[: int(_count(arguments))],
    "sed": _sed,
    "sort": _sort,
    "tail": _tail,
    "tr": _tr,
    "uniq": _uniq,
}
