"""What each agent has in hand or has left behind, in all the worktrees of this clone."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from dibs.agents import actors, ownership, presence
from dibs.agents.identity import Actor, is_parent
from dibs.applied import record, state
from dibs.applied.record import Applied
from dibs.conflicts.work import for_each
from dibs.errors import DibsError
from dibs.fleet import branch_list, line_counts, unmerged
from dibs.fleet.branch_list import BranchSummary
from dibs.fleet.line_counts import LineCount
from dibs.fleet.unmerged import UnmergedBranch
from dibs.git import operations
from dibs.git.repo import Repo
from dibs.store import Snapshot
from dibs.text import count
from dibs.worklog.record import stashes
from dibs.worklog.storage import logs
from dibs.worklog.storage.revisions import FileLog
from dibs.workspace import Workspace


@dataclass(frozen=True)
class Lines:
    """One agent's uncommitted lines in one worktree, with those of its ended subagents."""

    owner: Actor = Actor()
    worktree: str = ""
    branch: str = ""  # the one that it works for
    paths: tuple[str, ...] = ()
    added: int = 0
    deleted: int = 0
    at: float = 0.0  # of the latest change
    entangled_with: tuple[Actor, ...] = ()  # whose lines must be committed or undone along with these
    helpers: tuple[str, ...] = ()  # the labels of those subagents


@dataclass(frozen=True)
class AgentStash:
    """A stash that an agent has pushed."""

    owner: Actor
    name: str  # as in ``stash@{0}``
    commit: str
    worktree: str  # the agent's, or the main checkout if that is gone
    branch: str
    at: float


@dataclass(frozen=True)
class UnsureFile:
    """A file with uncommitted changes of which it is unsure who made them."""

    worktree: str
    tally: LineCount


@dataclass(frozen=True)
class Survey:
    """What agents have in hand in this clone."""

    lines: Sequence[Lines] = ()
    unmerged: Sequence[UnmergedBranch] = ()
    problems: Sequence[str] = ()  # why some worktree or branch is missing
    stashes: Sequence[AgentStash] = ()
    unsure: Sequence[UnsureFile] = ()
    branches: Sequence[BranchSummary] = ()  # those that agents have switched to
    applied: Mapping[str, Applied] = field(default_factory=dict)  # by worktree

    def branch_named(self, name: str) -> BranchSummary | None:
        return next((each for each in self.branches if each.name == name), None)

    def branch_of(self, actor: Actor) -> BranchSummary | None:
        """The branch that the actor works for, unless that is HEAD's."""
        return self.branch_named(self.applied.get(actor.worktree, Applied()).branch_of(actor))

    def lines_of(self, label: str) -> list[Lines]:
        """Those that this agent owns. For an ended subagent, those of its parent."""
        return [each for each in self.lines if label in (each.owner.label, *each.helpers)]


NOT_SURVEYED = Survey()


def summary(several: Sequence[Lines], *, briefly: bool = False) -> str:
    """As in ``+12 -3 in 2 files``, or briefly ``+12 -3``; empty for none."""
    added, deleted = sum(each.added for each in several), sum(each.deleted for each in several)
    files = count(sum(len(each.paths) for each in several), "file")
    if not (added or deleted):
        return files if several else ""
    return f"+{added} -{deleted}" if briefly else f"+{added} -{deleted} in {files}"


def survey(workspace: Workspace) -> Survey:
    view = workspace.local.snapshot()
    owner_of = cache(lambda author: ownership.owner(view, author))
    worked_in: dict[str, list[FileLog]] = defaultdict(list)
    for log in logs.everywhere(view):
        if any(map(line_counts.is_agent, log.actors)):
            worked_in[log.checkout].append(log)

    problems: list[str] = []

    def branches_in(repo: Repo) -> tuple[str, Applied, list[BranchSummary]]:
        applied = state.load(workspace.at(repo))
        return repo.root, applied, branch_list.summaries(workspace.at(repo), applied)

    switched = [repo for repo in workspace.repo.worktrees() if record.read(workspace.at(repo))]
    listed = list(filter(None, for_each(branches_in, switched, problems.append)))
    applied = {root: each for root, each, _ in listed}

    def lines_in(repo: Repo) -> tuple[list[Lines], list[UnsureFile]]:
        found = line_counts.in_worktree(workspace.at(repo), worked_in[logs.checkout_of(repo)])
        owned = _by_owner(repo, [each for each in found if not each.unsure], owner_of)
        chosen = applied.get(repo.root, Applied()).branch_of
        owned = (replace(each, branch=chosen(each.owner) or each.branch) for each in owned)
        return list(owned), [UnsureFile(repo.root, each) for each in found if each.unsure]

    worktrees = [repo for repo in workspace.repo.worktrees() if logs.checkout_of(repo) in worked_in]
    surveyed = list(filter(None, for_each(lines_in, worktrees, problems.append)))
    lines = [each for some, _ in surveyed for each in some]
    unsure = [each for _, some in surveyed for each in some]
    found = Survey(lines, (), problems, (), unsure, [each for _, _, some in listed for each in some], applied)
    try:
        branches = unmerged.find(
            workspace, view, cache(lambda maker: not actors.if_live(view, owner_of(maker)))
        )
        stashed = list(_stashes(workspace, owner_of)) if stashes.any_noted(view) else []
    except DibsError as error:
        return replace(found, problems=[*problems, f"unmerged branches and stashes were left out: {error}"])
    merged = {each.name for each in found.branches if each.merged}
    left = [replace(each, maker=owner_of(each.maker)) for each in branches if each.name not in merged]
    return replace(found, unmerged=left, stashes=stashed)


def has_ended(local: Snapshot, shared: Snapshot, owner: Actor) -> bool:
    """A name outside a host, which may have adopted lines, is known only by its presence."""
    if owner.session:
        return not actors.if_live(local, owner)
    return not ((known := presence.of(shared, owner)) and known.is_live(shared.now))


def _stashes(workspace: Workspace, owner_of: Callable[[Actor], Actor]) -> Iterator[AgentStash]:
    for number, each in enumerate(stashes.listed(workspace)):
        if line_counts.is_agent(pusher := each.owner.actor):
            there = workspace.at_root(pusher.worktree) or workspace.at_root(workspace.repo.main_root())
            repo, name = (there or workspace).repo, f"stash@{{{number}}}"
            yield AgentStash(
                owner_of(pusher), name, each.commit, repo.root, repo.branch(), each.owner.changed_at
            )


def _by_owner(repo: Repo, found: Sequence[LineCount], owner_of: Callable[[Actor], Actor]) -> Iterator[Lines]:
    owners = {owner_of(author).key: owner_of(author) for tally in found for author in tally.authors}
    keyed = [({owner_of(author).key for author in tally.authors}, tally) for tally in found]
    shared = [keys for keys, _ in keyed if len(keys) > 1]
    for key, owner in owners.items():
        if line_counts.is_agent(owner):
            own = [tally for keys, tally in keyed if key in keys]
            yield Lines(
                owner,
                repo.root,
                operations.working_branch(repo),
                tuple(dict.fromkeys(tally.path for tally in own)),
                sum(tally.added for tally in own),
                sum(tally.deleted for tally in own),
                max(tally.at for tally in own),
                tuple(owners[other] for other in sorted(_connected(key, shared) - {key})),
                tuple(
                    {
                        each.label
                        for tally in own
                        for each in tally.authors
                        if is_parent(owner, each) and owner_of(each).key == key
                    }
                ),
            )


def _connected(key: str, groups: Sequence[set[str]]) -> set[str]:
    """All who share a line with this owner, or with one who does."""
    found = {key}
    while more := {other for group in groups if group & found for other in group} - found:
        found |= more
    return found
