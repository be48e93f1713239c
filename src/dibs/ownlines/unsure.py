"""Uncommitted changes whose author is unsure, and the one question that a suspect is asked about them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from dibs.agents.identity import Actor, distinct
from dibs.inbox import notified
from dibs.ownlines import owners, selection
from dibs.ownlines.refusals import Refused
from dibs.ownlines.work import Scope, Work
from dibs.store.records import Json
from dibs.text import clip, count, listing, printable, shell_word
from dibs.textdiff import line_ends
from dibs.worklog.blame import line_authors
from dibs.worklog.storage.revisions import PERSON, Revision, shown
from dibs.worklog.uncommitted import FileBlame
from dibs.workspace import Workspace

_FILES_SHOWN, _LINES_SHOWN, _PATHS_ADVISED = 20, 6, 5


@dataclass(frozen=True)
class UnsureChange:
    """A line that an unsure revision added or deleted, or what it did to the file as a whole."""

    path: str
    revision: Revision
    suspects: tuple[Actor, ...]
    text: str  # the line, or else what happened to the file
    line: int = 0  # in the working file, from 1; a deleted line has the next one's; 0 for the whole file
    deleted: bool = False
    index: int = -1  # in the line history

    def to_json(self) -> Json:
        suspects = [owners.name_of(each) for each in self.suspects]
        return {
            "path": self.path,
            "line": self.line,
            "text": self.text,
            "deleted": self.deleted,
            "suspects": suspects,
        }


def changes_in(blame: FileBlame) -> list[UnsureChange]:
    if not any(revision.is_unsure for revision in blame.log.revisions):
        return []
    found = list(_of_lines(blame))
    whole, revisions = selection.everything(blame), blame.log.revisions
    creator = (line_authors.creator(revisions) or blame.log.last) if whole.path_change else None
    shows_in_lines = not blame.renamed_from and any(each.revision == creator for each in found)
    if creator and creator.is_unsure and not shows_in_lines:
        what = "created" if blame.current else "deleted"
        if blame.renamed_from:
            what = f"renamed from {blame.renamed_from}"
        found.append(UnsureChange(blame.path, creator, blame.log.authors_of(creator), what))
    if whole.mode_change and (changer := line_authors.mode_changer(revisions)) and changer.is_unsure:
        found.append(UnsureChange(blame.path, changer, blame.log.authors_of(changer), "its mode changed"))
    return found


def ask_once(workspace: Workspace, caller: Actor, scope: Scope, work: Work, outcome: str) -> None:
    """Raises ``Refused`` if the scope has unsure changes that may be own, and the caller has not been asked of them."""
    by_topic = {
        f"unsure {each.revision.content} {each.revision.at} {each.path}": each
        for each in left_out(work, scope)
    }
    if notified.untold(workspace, caller, by_topic):
        found = left_out(work, scope)
        raise Refused(_question(found, outcome, scope.by), {"unsure": [each.to_json() for each in found]})


def left_out(work: Work, scope: Scope) -> list[UnsureChange]:
    """The unsure changes that may be own. Naming the person with ``--with`` makes nobody else's command one's own."""

    def may_be_own(change: UnsureChange) -> bool:
        own = [each for each in change.suspects if work.is_own(each)]
        return 0 < len(own) < len(change.suspects) and not (own == [PERSON] and scope.together_with)

    found = (each for blame in work.blames for each in changes_in(blame))
    return [each for each in found if may_be_own(each) and each.revision.at >= scope.since]


def left_out_warning(work: Work, scope: Scope) -> list[str]:
    if not (paths := list(dict.fromkeys(each.path for each in left_out(work, scope)))):
        return []
    return [f"unsure changes in {listing(paths)} were left out; `dibs adopt --unsure PATH` makes them yours"]


def warnings(work: Work, scope: Scope) -> list[str]:
    """For a commit, a line on each kind of change that it leaves out although its maker may have caused it."""
    found = left_out_warning(work, scope)
    own = {author.key for author in work.authors} - {PERSON.key}
    during_tests = [
        blame.path
        for blame in work.blames
        if not work.is_own(PERSON) and any(own.intersection(each.bystanders) for each in blame.log.revisions)
        if any(own.intersection(each.bystanders) for each in blame.revisions())
    ]
    if during_tests:
        found.append(
            f"{listing(during_tests)} changed during your tests, and that was left out as the person's. "
            "If the tests wrote it: dibs commit --with person -m MESSAGE PATH"
        )
    return found


def described(changes: Sequence[UnsureChange], most_lines: int = _LINES_SHOWN) -> list[str]:
    """Each file with its suspects, and its first lines."""
    by_file = [(path, list(some)) for path, some in groupby(changes, lambda each: each.path)]
    rows = []
    for path, some in by_file[:_FILES_SHOWN]:
        suspects = distinct(actor for each in some for actor in each.suspects)
        rows.append(f"  {printable(path)}, by {' or '.join(map(shown, suspects))}:")
        rows += dict.fromkeys(map(_row, some[:most_lines]))
        if more := some[most_lines:]:
            rows.append(
                f"    and {count(len(more), 'more line')}, which `dibs blame {shell_word(path)}` shows"
            )
    if more_files := by_file[_FILES_SHOWN:]:
        rows.append(f"  and {count(len(more_files), 'more file')}, which `dibs changes` lists")
    return rows


def _of_lines(blame: FileBlame) -> Iterator[UnsureChange]:
    number = 1
    for line in blame.lines:
        for revision in (each for each in line.revisions if line.changed and each.is_unsure):
            change = UnsureChange(blame.path, revision, blame.log.authors_of(revision), "")
            if blame.is_whole or blame.current is None:
                yield replace(change, text="changed" if blame.current else "deleted")
            else:
                text = line_ends.stripped(line.text)
                yield replace(change, text=text, line=number, deleted=not line.present, index=line.index)
        number += line.present


def _row(change: UnsureChange) -> str:
    if not change.line:
        return f"    ({printable(change.text)})"
    return f"    {change.line:>4} {'-' if change.deleted else '+'} {clip(change.text.expandtabs(4), 120)}"


def _question(changes: Sequence[UnsureChange], outcome: str, by: str) -> str:
    paths = list(dict.fromkeys(each.path for each in changes))
    places = " ".join(map(shell_word, paths)) if len(paths) <= _PATHS_ADVISED else "PATH..."
    to = f" --to {shell_word(by)}" if by else ""
    return "\n".join(
        [
            f"{outcome}: it is unsure who made these changes, which came while a command was running.",
            *described(changes),
            f"Adopt only those that {'that agent' if by else 'you or your commands'} made, as PATH or PATH:LINE-LINE "
            f"(MCP: dibs_adopt). For all of them: dibs adopt --unsure{to} {places}",
            "Then repeat this. Whatever was not adopted is left as it is.",
        ]
    )
