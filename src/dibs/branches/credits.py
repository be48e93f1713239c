"""Who made each commit and for which task, for as long as git has the commit or what became of it.

``makers`` has the last week's commits, which is what hooks read. Here they are kept for good, and followed through
rebases and squashes.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from dibs import limits
from dibs.agents.identity import Actor
from dibs.branches import commits, makers, squashed_commits
from dibs.branches.commits import GitCommit
from dibs.branches.makers import MadeCommit
from dibs.git.repo import Repo
from dibs.git.run import git
from dibs.store import records
from dibs.system import files
from dibs.workspace import COMMITS, Workspace

_LONGEST_REVIEW = 90 * limits.DAY  # a squash is compared with no commit older than this

History = Mapping[str, Sequence[str]]  # each commit's parents, children first


@dataclass(frozen=True)
class Credit:
    """One actor's part in a commit."""

    maker: Actor = Actor()
    task: str = ""
    branch: str = ""
    original: str = ""  # the commit as it was first made
    at: float = 0.0  # when that was
    uncertain: bool = False
    is_squashed: bool = False  # then it is only for ``lines``, and otherwise for all the rest
    lines: tuple[int, ...] = ()  # see ``squashed_commits.key_of``


@dataclass(frozen=True)
class CreditedCommit:
    """A commit, and whose work is in it."""

    commit: GitCommit = GitCommit()
    credits: tuple[Credit, ...] = ()

    def behind(self, line: bytes) -> list[Credit]:
        """Whose a line is that this commit adds."""
        key = squashed_commits.key_of(line)
        squashed = [each for each in self.credits if key in each.lines]
        return squashed or [each for each in self.credits if not each.is_squashed]


@dataclass(frozen=True)
class _Ledger:
    """What is stored."""

    commits: tuple[CreditedCommit, ...] = ()
    examined: tuple[
        str, ...
    ] = ()  # these commits and their ancestors have been searched for copies and squashes


@dataclass(frozen=True)
class Credits:
    by_id: Mapping[str, CreditedCommit]
    reachable: Sequence[CreditedCommit] = ()  # children first


def load(workspace: Workspace) -> Credits:
    """Brings the record up to date, and saves it if the state can be written."""
    repo, view = workspace.repo, workspace.local.snapshot()
    recent = makers.load(view).by_id  # before the ledger, since a neighbour may be moving some there
    stored = records.load(_Ledger, records.read(_file(workspace))) or _Ledger()
    known = {each.commit.id: each for each in stored.commits}
    fresh = [made for made in recent.values() if made.commit.id not in known]
    if not known and not fresh:
        return Credits({})
    known |= _as_credited(fresh, known)
    since = f"--max-age={max(0, int(min(each.commit.committed_at for each in known.values()) - limits.DAY))}"
    history = _history(repo, since)
    tips = history.keys() - {parent for parents in history.values() for parent in parents}
    new = commits.listed(repo, tips, stored.examined, [since])
    merges = commits.named(repo, {made.merged_as for made in recent.values()} - {"", *known})
    unexamined = {each.id: each for each in (*(made.commit for made in fresh), *new, *merges)}
    ordered = [unexamined[each] for each in reversed(list(history)) if each in unexamined]
    present = _present(repo, known)
    known |= _copies(ordered, known)
    _credit_squashes(repo, ordered, known, history, present, recent)
    kept = {key: each for key, each in known.items() if key in history or key in present}
    with suppress(OSError):
        if (ledger := _Ledger(tuple(kept.values()), tuple(sorted(tips)))) != stored:
            files.write_record(_file(workspace), records.dump(ledger))
        files.remove_stale(workspace.local.path(COMMITS), view.now, limits.RECORD_AGE)
    return Credits(kept, [kept[each] for each in history if each in kept])


def update_daily(workspace: Workspace) -> None:
    """A squash must be noticed while git still has the commits that went into it."""
    mark = workspace.local.path("credits-updated")
    is_first = not os.path.exists(mark)
    if is_first or abs(workspace.local.snapshot().now - os.path.getmtime(mark)) > limits.DAY:
        files.write_atomic(mark, b"")
        if not is_first:
            load(workspace)


def _file(workspace: Workspace) -> str:
    return workspace.local.file("credits", "commits")


def _as_credited(
    fresh: Sequence[MadeCommit], known: Mapping[str, CreditedCommit]
) -> dict[str, CreditedCommit]:
    """A copy of a known commit has that one's credits."""
    by_time, found = _by_time(known.values()), {}
    for made in sorted(fresh, key=lambda each: each.commit.committed_at):
        commit, keys = made.commit, {each.key for each in made.makers}
        originals = (
            each.credits
            for each in by_time[commit.authored_at]
            if commit.is_copy_of(each.commit) and keys & {credit.maker.key for credit in each.credits}
        )
        own = tuple(
            Credit(
                replace(maker, process=""),
                task,
                made.branch,
                commit.id,
                float(commit.committed_at),
                made.uncertain,
            )
            for maker, task in zip(made.makers, (*made.tasks, *[""] * len(made.makers)), strict=False)
        )
        if made.is_for_others:
            own = own[1:] or own
        found[commit.id] = CreditedCommit(commit, next(originals, own))
        by_time[commit.authored_at].append(found[commit.id])
    return found


def _copies(new: Sequence[GitCommit], known: Mapping[str, CreditedCommit]) -> dict[str, CreditedCommit]:
    by_time = _by_time(known.values())
    return {
        commit.id: CreditedCommit(commit, original.credits)
        for commit in new
        for original in by_time[commit.authored_at]
        if commit.id not in known and commit.is_copy_of(original.commit)
    }


def _credit_squashes(
    repo: Repo,
    new: Sequence[GitCommit],
    known: dict[str, CreditedCommit],
    history: History,
    present: Collection[str],
    recent: Mapping[str, MadeCommit],
) -> None:
    """Adds to ``known``. The ``new`` commits come oldest first, so that a squash of a squash is followed."""
    start = min((each.committed_at for each in new), default=float("inf")) - _LONGEST_REVIEW
    pool = [each.commit for key, each in known.items() if key in present and each.commit.committed_at > start]
    pool += [each for each in new if each.id not in present]
    ancestors = _Ancestors(history, [each.id for each in pool])
    candidates = {
        commit: [each for each in pool if _may_be_in(each, commit) and not ancestors.has(commit.id, each.id)]
        for commit in new
    }
    candidates = {
        commit: some for commit, some in candidates.items() if any(each.id in known for each in some)
    }
    keys = squashed_commits.line_keys(
        repo, {each.id for commit, some in candidates.items() for each in (commit, *some)}
    )
    for commit, some in candidates.items():
        own = known[commit.id].credits if commit.id in known else ()
        merged = {each.id for each in some if recent.get(each.id, MadeCommit()).merged_as == commit.id}
        parts = [
            each
            for each in squashed_commits.taken_in(
                commit, [each for each in some if each.id in known], keys, merged
            )
            # Another agent may write the same line on a branch of its own.
            if not own
            or each.id not in history
            or (each.authored_at, each.subject) == (commit.authored_at, commit.subject)
            or len(keys[each.id].worded) >= squashed_commits.FEWEST_LINES
        ]
        if credits := _with_parts(own, [known[each.id] for each in parts], keys, commit):
            known[commit.id] = CreditedCommit(commit, credits)


def _with_parts(
    own: tuple[Credit, ...],
    parts: Sequence[CreditedCommit],
    keys: Mapping[str, squashed_commits.LineKeys],
    commit: GitCommit,
) -> tuple[Credit, ...]:
    """Whoever made a squash keeps a credit only if it has lines that none of its parts has."""
    made, squashed = keys[commit.id], {}
    for part in parts:
        for credit in part.credits:
            lines = set(credit.lines) if credit.is_squashed else keys[part.commit.id].every
            added = tuple(sorted(key for key in lines & made.every if key > 0))
            squashed[credit.original, credit.maker.key] = replace(credit, is_squashed=True, lines=added)
    if squashed.keys() <= {(each.original, each.maker.key) for each in own}:  # it is a plain copy
        return own
    rest = made.worded.difference(*(keys[part.commit.id].worded for part in parts))
    return (*(each for each in own if rest or each.is_squashed), *squashed.values())


def _may_be_in(earlier: GitCommit, commit: GitCommit) -> bool:
    is_before = 0 <= commit.committed_at - earlier.committed_at < _LONGEST_REVIEW
    return is_before and earlier.may_share_paths_with(commit)


class _Ancestors:
    """Which of some commits each commit contains, as the bits of a number, so that no pair costs a call of git."""

    def __init__(self, history: History, wanted: Sequence[str]) -> None:
        self._bits = {commit: 1 << number for number, commit in enumerate(wanted)}
        self._masks: dict[str, int] = defaultdict(int)
        for commit in reversed(list(history)):
            self._masks[commit] = self._bits.get(commit, 0)
            for parent in history[commit]:
                self._masks[commit] |= self._masks[parent]

    def has(self, commit: str, ancestor: str) -> bool:
        return bool(self._masks[commit] & self._bits.get(ancestor, 0))


def _history(repo: Repo, since: str) -> History:
    flags = ("--parents", "--date-order", since)
    listed = git(repo.root, "rev-list", *flags, "--exclude=refs/stash", "--all").decode().splitlines()
    return {commit: parents for commit, *parents in map(str.split, listed)}


def _present(repo: Repo, commit_ids: Iterable[str]) -> set[str]:
    request = "".join(f"{each}\n" for each in commit_ids).encode()
    listed = git(repo.root, "cat-file", "--batch-check=%(objectname)", stdin=request).decode().splitlines()
    return {each for each in listed if " " not in each}


def _by_time(known: Iterable[CreditedCommit]) -> dict[int, list[CreditedCommit]]:
    found = defaultdict(list)
    for each in known:
        found[each.commit.authored_at].append(each)
    return found
