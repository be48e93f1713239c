"""Braces and globs. In a pattern, a backslash marks each character that was quoted."""

import os
import re
from fnmatch import fnmatchcase

from dibs import limits
from dibs.shell.scope import UNKNOWN, ShellScope

_RANGE = re.compile(r"(-?\d{1,9})\.\.(-?\d{1,9})")


def quote(text: str) -> str:
    return re.sub(r"[\\*?\[\]{},~]", r"\\\g<0>", text)


def unquote(pattern: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", pattern)


def expand_braces(pattern: str) -> list[str]:
    done: list[str] = []
    pending = [pattern]
    for _ in range(2 * limits.BRACE_EXPANSIONS):
        current = pending.pop()
        if choices := _first_choices(current):
            pending += reversed(choices)
        else:
            done.append(current)
        if not pending:
            return done
        if len(pending) + len(done) > limits.BRACE_EXPANSIONS:
            break
    return [UNKNOWN]


def _first_choices(pattern: str) -> list[str]:
    opened: list[list[int]] = []  # for each open brace, where it and its commas are
    for mark in re.finditer(r"(?s)\\.|[{,}]", pattern):
        if mark[0] == "{":
            opened.append([mark.start()])
        elif mark[0] == "," and opened:
            opened[-1].append(mark.start())
        elif mark[0] == "}" and opened:
            cuts = [*opened.pop(), mark.start()]
            parts = [pattern[cuts[n] + 1 : cuts[n + 1]] for n in range(len(cuts) - 1)]
            if choices := parts if len(parts) > 1 else _sequence(parts[0]):
                return [pattern[: cuts[0]] + choice + pattern[mark.end() :] for choice in choices]
    return []


def _sequence(inside: str) -> list[str]:
    ends = _RANGE.fullmatch(inside)
    if not ends:
        return [UNKNOWN] if re.fullmatch(r"\w+\.\.\w+(\.\.\w+)?", inside) else []
    first, last = int(ends[1]), int(ends[2])
    if abs(last - first) >= limits.BRACE_EXPANSIONS:
        return [UNKNOWN]
    width = max(len(end) if end.startswith("0") else 0 for end in ends.groups())
    step = 1 if first <= last else -1
    return [str(number).zfill(width) for number in range(first, last + step, step)]


def expand_glob(pattern: str, scope: ShellScope) -> list[str]:
    """The paths that match or, as in the shell, the word itself if none does."""
    word = unquote(pattern)
    if not _is_glob(pattern) or not scope.path(word):
        return [word]
    found = [""]
    for segment in pattern.split("/"):
        if _is_glob(segment):
            found = [f"{folder}{name}/" for folder in found for name in _matching(segment, folder, scope)]
        else:
            found = [f"{folder}{unquote(segment)}/" for folder in found]
    there = os.path.isdir if word.endswith("/") else scope.forecast.exists
    return [match[:-1] for match in found if there(scope.path(match[:-1]))] or [word]


def _is_glob(pattern: str) -> bool:
    return bool(re.search(r"[*?\[]", re.sub(r"(?s)\\.", "", pattern)))


def _matching(segment: str, folder: str, scope: ShellScope) -> list[str]:
    wildcard = re.sub(r"(?s)\\(.)", lambda quoted: f"[{c}]" if (c := quoted[1]) in "*?[" else c, segment)
    wildcard = wildcard.replace("[^", "[!")
    names = scope.forecast.names_in(scope.path(folder or "."))
    return [name for name in names if fnmatchcase(name, wildcard) and (name[0] != "." or segment[0] == ".")]
