"""Braces and globs. In a pattern, a backslash marks each character that was quoted."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from dibs import limits
from dibs.git import artifacts
from dibs.shell.scope import UNKNOWN, ZSH, ShellScope

QUALIFIERS = "\ufdd2"  # a noncharacter, which parts a glob of zsh from what was in the brackets after it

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
    """The paths that match or, as in Bash, the word itself if none does."""
    pattern, _, qualifiers = pattern.partition(QUALIFIERS)
    word = unquote(pattern)
    if not (_is_glob(pattern) or qualifiers) or "noglob" in scope.options or not scope.path(word):
        return [word]
    with_hidden = "dotglob" in scope.options or "D" in qualifiers
    found, segments = [""], pattern.split("/")
    for number, segment in enumerate(segments, 1):
        is_last = number == len(segments)
        if (
            segment in ("**", "***")
            and "globstar" in scope.options
            and not (is_last and ZSH in scope.options)
        ):
            found = sorted(inner for folder in found for inner in _folders_from(folder, scope, with_hidden))
            if not is_last:
                continue
        if _is_glob(segment):
            found = [
                f"{folder}{name}/"
                for folder in found
                for name in _matching(segment, folder, scope, with_hidden)
            ]
        else:
            found = [f"{folder}{unquote(segment)}/" for folder in found]
    there = os.path.isdir if word.endswith("/") else scope.forecast.exists
    matches = [match[:-1] for match in found if there(scope.path(match[:-1]))]
    matches = [match for match in matches if _qualifies(scope.path(match), qualifiers)]
    return matches if matches or "N" in qualifiers else [word]


def _folders_from(top: str, scope: ShellScope, with_hidden: bool) -> Iterator[str]:
    """What ``**/`` stands for: this folder and those below it. Packages come last, in case the bounds run out."""
    sources, replaceable = [top], list[str]()
    while pending := sources or replaceable:
        yield (folder := pending.pop())
        for name in _matching("*", folder, scope, with_hidden):
            path = scope.path(folder + name)
            if os.path.isdir(path) and not os.path.islink(path):
                (replaceable if artifacts.is_replaceable_folder(name) else pending).append(f"{folder}{name}/")


def _qualifies(path: str, qualifiers: str) -> bool:
    kinds = set(qualifiers) & set("./@")
    return not kinds or kinds == {"@" if os.path.islink(path) else "/" if os.path.isdir(path) else "."}


def _is_glob(pattern: str) -> bool:
    return bool(re.search(r"[*?\[]", re.sub(r"(?s)\\.", "", pattern)))


def _matching(segment: str, folder: str, scope: ShellScope, with_hidden: bool) -> list[str]:
    wildcard = re.sub(r"(?s)\\(.)", lambda quoted: f"[{c}]" if (c := quoted[1]) in "*?[" else c, segment)
    wildcard = wildcard.replace("[^", "[!")
    names = scope.forecast.names_in(scope.path(folder or "."))
    with_hidden |= segment[0] == "."
    return [name for name in names if fnmatchcase(name, wildcard) and (name[0] != "." or with_hidden)]
