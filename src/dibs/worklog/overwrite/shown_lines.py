"""Which places in a file some output has shown. In doubt, a place has not been shown."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, takewhile

from dibs.textdiff import line_ends
from dibs.worklog.blame.line_history import LineHistory

_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@")
_NUMBERED = re.compile(r" *(\d{1,9})[\t:→-](.*)", re.DOTALL)
_SEARCHED = 200_000  # characters; a host shows its model fewer
_LONG = 500  # characters
_CONVINCING = 3  # lines in a row, from which on it is no coincidence that the file has them too


@dataclass(frozen=True)
class _Printed:
    """A line of output, with what its prefix says."""

    text: str
    number: int | None = None  # in the file, from 0
    labelled: bool = False  # the output says that it is from this file


def is_whole(text: str, output: str) -> bool:
    """Whether the output is the file's whole text and nothing else."""
    if output == text or 2 * len(output) < len(text) - 100:
        return output == text
    return _comparable(output, text).strip() == _comparable(text, text).strip()


def paths_in(output: str) -> list[str]:
    """The paths by which a diff or a search says which file its lines are from."""
    found = re.findall(r"(?m)^(?:\+\+\+ \w/([^\t\n]{1,300})|([^\s:]{1,300}):)", output[:_SEARCHED])
    return list(dict.fromkeys(in_diff or in_search for in_diff, in_search in found))


def from_line(text: str, output: str, first: int) -> list[range]:
    """The places shown by a read that began at a known line, counted from 0. See ``revisions.Read``."""
    theirs = output.removesuffix("\n").split("\n")
    *lines, rest = text.split("\n", first + len(theirs))
    is_last = len(lines) < first + len(theirs)
    ours = [*lines, rest][first:] if is_last and rest else lines[first:]
    if ours == theirs:
        same = [True] * len(ours)
    else:
        sides = (_split("\n".join([*side, ""]), text) for side in (ours, theirs))
        # Hosts cut long lines short. Past any other difference, the read is of another revision.
        pairs = takewhile(lambda pair: pair[0] == pair[1] or len(pair[0]) > _LONG, zip(*sides, strict=False))
        same = [mine == printed for mine, printed in pairs]
    length = first + len(ours) if is_last or not rest else -1  # of the file, if the read has reached its end
    places, start = [], first
    for is_same, group in groupby(same):
        run = range(start, start := start + len(list(group)))
        places += [_with_ends(run, length, True, True)] if is_same else []
    return places


def anywhere(history: LineHistory, path: str, output: str) -> list[range]:
    """The places shown by a command or a search, found by their numbers or by lines that occur only once."""
    text = "".join(history.lines)
    ours = _split(text, text)
    ever = Counter(_comparable(line, text).rstrip() for line in history.texts)
    deleted = ever.keys() - set(ours)
    unique = {line: at for at, line in enumerate(ours) if ever[line] == 1 and any(map(str.isalnum, line))}
    plain = [_Printed(line) for line in _split(output, text)]
    places = []
    for printed in (_placed_if_whole(ours, plain), list(_without_prefixes(plain, path))):
        is_all_ours = all(not each.text or each.text in ever for each in printed)
        for run, start in _runs(ours, printed, unique):
            if printed[start].labelled or is_all_ours or len(run) >= _CONVINCING:
                # An older version shows that an end of the file is gone no more than it shows the rest.
                above, below = (_text_at(printed, at) not in deleted for at in (start - 1, start + len(run)))
                places.append(_with_ends(run, len(ours), above, below))
    return places


def _runs(
    ours: Sequence[str], printed: Sequence[_Printed], unique: dict[str, int]
) -> Iterator[tuple[range, int]]:
    """Each stretch of the file that was printed line for line, with where in the output it starts."""

    def matches(at: int, line: int) -> bool:
        in_range = 0 <= line < len(ours) and done <= at < len(printed)
        # Hosts trim the start of a command's output.
        return (
            in_range
            and printed[at].number in (None, line)
            and printed[at].text in (ours[line], ours[line].lstrip() if not at else ours[line])
        )

    done = 0
    for at, each in enumerate(printed):
        line = unique.get(each.text) if each.number is None else each.number
        if line is not None and matches(at, line):
            up, down = 0, 1
            while matches(at - up - 1, line - up - 1):
                up += 1
            while matches(at + down, line + down):
                down += 1
            yield range(line - up, line + down), at - up
            done = at + down


def _placed_if_whole(ours: Sequence[str], printed: list[_Printed]) -> list[_Printed]:
    """The printed lines, with the file's first line marked if they contain the whole file.

    Otherwise a file with no unique line could not be found in the output.
    """
    joined = "\n".join(["", *(each.text for each in printed), ""])
    found = joined.find("\n".join(["", *ours, ""])) if ours else -1
    if found < 0:
        return printed
    start = joined.count("\n", 0, found)
    return [*printed[:start], _Printed(ours[0], 0, True), *printed[start + 1 :]]


def _without_prefixes(plain: Sequence[_Printed], path: str) -> Iterator[_Printed]:
    """The lines of a diff, a search or a numbered listing that may be this file's, as the file has them."""
    name = re.escape(path.rpartition("/")[2])
    labelled = re.compile(rf"((?:[^:\s]*/)?{name})[:-](?:(\d{{1,9}})[:-])?(.*)", re.DOTALL)
    in_diff, next_line, left = False, 0, 0
    for line in (each.text for each in plain):
        if left and line[:1] in ("", " ", "+", "-", "\\"):
            if line[:1] not in ("-", "\\"):
                yield _Printed(line[1:], next_line, True) if in_diff else _Printed("\0")
                next_line, left = next_line + 1, left - 1
        elif line.startswith("+++ "):
            in_diff = (
                _may_name(line[4:].partition("\t")[0].strip('"').partition("/")[2], path)
                or not path.isascii()
            )
        elif hunk := _HUNK.match(line):
            next_line, left = int(hunk[1]) - 1, int(hunk[2] or 1)
        elif (found := labelled.fullmatch(line)) and _may_name(found[1], path):
            yield _Printed(found[3], int(found[2]) - 1 if found[2] else None, True)
        elif found := _NUMBERED.fullmatch(line) or re.fullmatch(r" *(\d{1,9})()", line):
            yield _Printed(found[2], int(found[1]) - 1, True)
        else:
            yield _Printed("\0")  # it stands between the others, and is no line of the file


def _may_name(printed: str, path: str) -> bool:
    printed = re.sub(r"^(\.\.?/)+", "", printed.replace("\\", "/"))
    return f"/{printed}".endswith(f"/{path}") or f"/{path}".endswith(f"/{printed}")


def _with_ends(run: range, length: int, above: bool, below: bool) -> range:
    return range(run.start - (above and not run.start), run.stop + (below and run.stop == length))


def _text_at(printed: Sequence[_Printed], at: int) -> str | None:
    return printed[at].text if 0 <= at < len(printed) else None


def _split(text: str, file_text: str) -> list[str]:
    return (
        [line.rstrip() for line in _comparable(text, file_text).removesuffix("\n").split("\n")]
        if text
        else []
    )


def _comparable(text: str, file_text: str) -> str:
    """Text with LF and no byte order mark.

    If the file is not valid UTF-8, only ASCII stays, as hosts show the rest variously.
    """
    text = line_ends.converted(text.removeprefix("\ufeff"), line_ends.LF)
    return text.encode("ascii", "ignore").decode() if _has_raw_bytes(file_text) else text


@lru_cache(maxsize=1)
def _has_raw_bytes(text: str) -> bool:
    return not text.isascii() and re.search("[\udc80-\udcff]", text) is not None
