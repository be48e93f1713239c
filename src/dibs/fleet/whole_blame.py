"""``dibs blame --all``: the agent and the task behind each line of a file, committed or not."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dibs.agents import actors
from dibs.agents.identity import distinct
from dibs.applied import state
from dibs.branches import commits, credits
from dibs.errors import DibsError
from dibs.git.repo import Repo
from dibs.git.run import try_git
from dibs.ownlines import owners
from dibs.store import records
from dibs.store.records import Json
from dibs.system import files
from dibs.text import clip, printable, quoted, table
from dibs.textdiff import diff, line_ends, lines
from dibs.worklog import changes, uncommitted
from dibs.worklog.changes import ChangedLine
from dibs.worklog.storage.revisions import PERSON
from dibs.worklog.uncommitted import FileBlame
from dibs.workspace import Place


@dataclass(frozen=True)
class BlamedLine:
    line: ChangedLine  # a committed line has no authors if no agent made its commit here
    tasks: Sequence[str] = ()
    commit: str = ""  # empty while it is uncommitted
    git_author: str = ""

    def to_json(self) -> Json:
        line = self.line
        unknown = {
            "line": line.number,
            "text": line.text,
            "authors": [],
            "labels": [],
            "kind": "git",
            "words": [],
        }
        known = line.to_json() if line.authors else {"v": records.VERSION, **unknown}
        change = {"change": "committed"} if self.commit else {}
        return {
            **known,
            **change,
            "tasks": list(self.tasks),
            "commit": self.commit,
            "git_author": self.git_author,
        }


@dataclass(frozen=True)
class _GitLine:
    """A line as ``git blame`` has it."""

    commit: str
    author: str
    data: bytes


def blame(place: Place) -> list[BlamedLine]:
    """Every line of the working file, and those that are deleted but not committed."""
    workspace, view = place.workspace, place.workspace.local.snapshot()
    file = next(iter(uncommitted.blame_files(workspace, PERSON, [place.path], save=False)), None)
    changed = changes.lines_of(file) if file else iter(())

    def next_changed() -> BlamedLine:
        line = next(changed)
        lives = filter(None, (actors.life_of(view, each) for each in line.authors))
        return BlamedLine(line, [life.task for life in lives if life.task])

    if file and file.is_whole:
        return [next_changed() for each in file.lines if each.changed]
    base = _base_lines(place, file)
    origins = _origins(place, (file and file.renamed_from) or place.path, base)
    credited, found, in_base, number = credits.load(workspace).by_id, [], 0, 0
    steps = [(each.in_base, each.present) for each in file.lines] if file else [(True, True)] * len(base)
    for was_there, is_there in steps:
        in_base, number = in_base + was_there, number + is_there
        if was_there != is_there:
            found.append(next_changed())
        elif is_there:
            sources = origins[in_base - 1] or [_GitLine("0" * 40, "", b"")]
            behind = [
                one
                for each in sources
                if each.commit in credited
                for one in credited[each.commit].behind(each.data)
            ]
            authors = distinct(owners.as_author(each.maker) for each in behind)
            is_unsure = any(each.uncertain for each in behind)
            line = ChangedLine(number, False, base[in_base - 1], tuple(authors), is_unsure)
            tasks = list(dict.fromkeys(each.task for each in behind if each.task))
            found.append(BlamedLine(line, tasks, sources[0].commit, sources[0].author))
    return found


def rows(found: Sequence[BlamedLine]) -> list[str]:
    """A line of a commit that no agent made here has git's author, in brackets."""

    def cells(each: BlamedLine) -> tuple[str, ...]:
        line, text = each.line, printable(each.line.text.expandtabs(4))
        return (
            commits.short(each.commit),
            line.who or f"({clip(each.git_author, 30)})",
            quoted("; ".join(each.tasks), 40) if each.tasks else "",
            f"{line.number:>5} {' ' if each.commit else line.sign} {text}",
        )

    return table(list(map(cells, found)))


def _base_lines(place: Place, file: FileBlame | None) -> list[str]:
    """The lines of the file's applied version, which is the working file itself if nothing is uncommitted."""
    if file:
        return [line_ends.stripped(each.text) for each in file.lines if each.in_base]
    if not os.path.lexists(place.file):
        raise DibsError(f"there is no file {clip(place.path, 200)}")
    data = (
        os.fsencode(os.readlink(place.file)) if os.path.islink(place.file) else files.read_bytes(place.file)
    )
    if (text := lines.of(data or b"")) is None:
        raise DibsError(f"{clip(place.path, 200)} is binary or too large for lines; see `git log -- PATH`")
    return list(map(line_ends.stripped, text))


def _origins(place: Place, path: str, base: Sequence[str]) -> dict[int, list[_GitLine]]:
    """Git's blame for each line of the applied version, by index. A line merged from several branches has several."""
    repo, applied = place.workspace.repo, state.load(place.workspace)
    exact: dict[int, list[_GitLine]] = defaultdict(list)
    merged: dict[int, list[_GitLine]] = defaultdict(list)
    for revision in (applied.head, *(f"{each.base}..{each.held}" for each in applied.changing(path))):
        own = list(_git_blame(repo, revision.removeprefix(".."), path)) if revision else []
        texts = [line_ends.stripped(lines.decode(each.data) or "") for each in own]
        hunks = diff.hunks(texts, base)
        for old, new in diff.matches_between(hunks, len(texts), len(base)).items():
            if own[old].commit:
                exact[new].insert(0, own[old])
        for hunk in hunks if revision != applied.head else ():
            for new in hunk.new:
                merged[new] += [
                    own[old] for old in hunk.old if own[old].commit and _is_in(texts[old], base[new])
                ]
    return defaultdict(list, {number: exact[number][:1] or merged[number] for number in range(len(base))})


def _is_in(part: str, whole: str) -> bool:
    """Whether a line has most of another's words."""
    words = set(re.findall(r"\w+", part))
    return 2 * len(words & {*re.findall(r"\w+", whole)}) > len(words)


def _git_blame(repo: Repo, revision: str, path: str) -> Iterator[_GitLine]:
    """The lines of ``git blame``. If the revision is a range, lines that are older than it have no commit."""
    output = try_git(repo.root, "blame", "--line-porcelain", "--no-textconv", "--root", revision, "--", path)
    pattern = rb"(?m)^([0-9a-f]{40,64}) .*\nauthor (.*)\n((?:[^\t].*\n)*)\t(.*)"
    for commit, author, headers, data in re.findall(pattern, output or b""):
        is_beneath = b"boundary" in headers.split(b"\n")
        yield _GitLine("" if is_beneath else commit.decode(), author.decode("utf-8", "replace"), data)
