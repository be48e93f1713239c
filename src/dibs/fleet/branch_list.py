"""``dibs branch``: how far each agent's branch has come. Nothing is fetched, and nothing is changed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from dibs.agents import actors
from dibs.agents.identity import Actor
from dibs.applied import state
from dibs.applied.record import Applied, Branch
from dibs.branches import commits, makers, merged_branches, published, refs
from dibs.conflicts import merge_tree
from dibs.conflicts.scratch import scratch_for
from dibs.errors import DibsError
from dibs.fleet import cache
from dibs.git.ancestry import commit_of, merge_base
from dibs.git.config import Config
from dibs.git.repo import Repo
from dibs.git.run import git, split_z
from dibs.names import fingerprint
from dibs.ownlines import owners
from dibs.ownlines.branch import pull_request
from dibs.store import records
from dibs.store.records import Json
from dibs.text import count, listing, printable, quoted, table
from dibs.worklog.storage.revisions import shown
from dibs.workspace import Workspace


@dataclass(frozen=True)
class CommitCounts:
    """Some commits, and the lines that they change together."""

    commits: int = 0
    added: int = 0
    deleted: int = 0


@dataclass(frozen=True)
class BranchSummary:
    """One branch, as it stands to its base, its remote and upstream."""

    name: str = ""
    tip: str = ""
    base: str = ""  # the commit above which its own begin
    parent: str = ""  # the branch that it is stacked on
    remote: str = ""  # where it is pushed, or would be; empty if the repository has no remote
    pushed: CommitCounts = CommitCounts()
    unpushed: CommitCounts = CommitCounts()
    incoming: int = 0  # commits that only the remote's copy has ever had, such as a reviewer's
    behind: int = 0  # commits of upstream's that it lacks
    is_published: bool = False  # the remote has a copy of it
    has_diverged: bool = False  # that copy has commits that the branch lacks
    merged: bool = False
    applied: bool = False
    worktree: str = ""
    owners: tuple[Actor, ...] = ()  # the latest last
    task: str = ""
    conflicts: tuple[str, ...] = ()  # the paths in which git could not merge it with upstream

    @property
    def commits(self) -> int:
        return self.pushed.commits + self.unpushed.commits

    @property
    def lines(self) -> str:
        """As in ``+4 -1 committed, +30 -0 pushed``."""
        if self.merged:
            return "merged"
        stages = (("committed", self.unpushed), ("pushed", self.pushed))
        return ", ".join(f"+{each.added} -{each.deleted} {word}" for word, each in stages if each.commits)

    def to_json(self) -> Json:
        plain = "name tip base parent worktree task applied merged behind incoming"
        return {
            "v": records.VERSION,
            **{key: getattr(self, key) for key in plain.split()},
            "owners": [owners.name_of(owners.as_author(each)) for each in self.owners],
            "remote": self.remote if self.is_published else "",
            "pushed": vars(self.pushed),
            "unpushed": vars(self.unpushed),
            "conflicts": list(self.conflicts),
        }


@dataclass(frozen=True)
class BranchList:
    branches: Sequence[BranchSummary]
    current: str  # the caller's
    upstream: str  # its name
    problems: Sequence[str] = ()

    def to_json(self) -> Json:
        listed = [each.to_json() for each in self.branches]
        return {**vars(self), "branches": listed, "problems": list(self.problems)}

    def lines(self) -> list[str]:
        if not self.branches:
            return ["No agent has a branch here. `dibs switch -c NAME` starts one."]
        lines = table([self._row(each) for each in self.branches])
        if any(each.merged for each in self.branches if each.worktree):
            lines.append("`dibs sync` clears merged branches away.")
        return lines + [f"Incomplete: {printable(problem)}" for problem in self.problems]

    def _row(self, branch: BranchSummary) -> tuple[str, ...]:
        base = printable(branch.parent) or commits.short(branch.base)
        return (
            f"{'*' if branch.name == self.current else ' '} {printable(branch.name)}",
            listing((shown(owners.as_author(each)) for each in reversed(branch.owners)), 2),
            "applied" if branch.applied else "shelved" if branch.worktree else "not applied",
            "" if branch.merged else f"{count(branch.commits, 'commit')} on {base}",
            ", ".join(self._standing(branch)),
            quoted(branch.task, 60) if branch.task else "",
        )

    def _standing(self, branch: BranchSummary) -> Iterator[str]:
        if branch.merged:
            yield "merged"
            return
        if branch.has_diverged and not branch.incoming:
            yield "rewritten since its push"
        elif branch.is_published:
            yield f"{branch.unpushed.commits} to push" if branch.unpushed.commits else "pushed"
        elif branch.commits:
            yield "not pushed"
        if branch.incoming:
            yield f"{branch.incoming} new on {printable(branch.remote)}"
        if branch.behind:
            yield f"{branch.behind} behind {printable(self.upstream)}"
        if branch.conflicts:
            yield f"conflicts in {listing(branch.conflicts, 3)}"


def overview(workspace: Workspace, caller: Actor) -> BranchList:
    """This checkout's branches, and any other whose last commit is an agent's, as in a worktree."""
    repo, applied, view = workspace.repo, state.load(workspace), workspace.local.snapshot()
    made = makers.load(view).by_id
    others = [
        Branch(name, tip, has_commits=True, owners=made[tip].makers[:1])
        for name, tip in state.branch_tips(repo).items()
        if tip in made and not applied.named(name) and name not in ("main", "master")
    ]

    def with_task(branch: BranchSummary) -> BranchSummary:
        life = actors.life_of(view, branch.owners[-1]) if branch.owners else None
        tasks = (*made.get(branch.tip, makers.MadeCommit()).tasks[:1], life.task if life else "")
        worktree = branch.worktree if applied.named(branch.name) else ""
        return replace(branch, task=next(filter(None, tasks), ""), worktree=worktree)

    found = list(map(with_task, summaries(workspace, applied.with_branches(others))))
    upstream, problems = _upstream(repo), []
    try:
        conflicts = _conflicts(repo, found, commit_of(repo.root, upstream))
        found = [replace(each, conflicts=conflicts.get(each.name, ())) for each in found]
    except DibsError as error:
        problems.append(str(error))
    return BranchList(found, state.branch_of(workspace, applied, caller), upstream, problems)


def summaries(workspace: Workspace, applied: Applied) -> list[BranchSummary]:
    """The branches in order of name, without tasks and conflicts. Each is cached until one of its refs moves."""
    repo = workspace.repo
    branches = [each for each in applied.branches if each.tip and each.name != repo.branch()]
    if not branches:
        return []
    tips, config, upstream = refs.read(repo).tips, Config(repo), commit_of(repo.root, _upstream(repo))

    def summary(branch: Branch) -> BranchSummary:
        remote = published.counterpart(repo, config, branch.name, branch.parent)
        theirs, beneath = tips.get(remote.ref, "") if remote else "", tips.get(refs.HEADS + branch.parent)
        [counted] = cache.remembered(
            workspace,
            f"branch-{fingerprint(f'{repo.name} {branch.name}')}",
            (branch.tip, branch.base, beneath, applied.head, upstream, theirs),
            BranchSummary,
            lambda: [_counted(repo, applied, branch, upstream, remote.ref if remote and theirs else "")],
        )
        counted = replace(counted, remote=remote.name if remote else "", worktree=repo.root)
        return replace(counted, parent=branch.parent, applied=branch.is_applied, owners=branch.owners)

    found = [summary(each) for each in sorted(branches, key=lambda each: each.name)]
    inputs = (applied.head, upstream, found)
    search = partial(_merged, repo, applied, upstream, found)
    merged = cache.remembered(workspace, f"merged-{fingerprint(repo.name)}", inputs, Branch, search)
    return [replace(each, merged=Branch(each.name) in merged) for each in found]


def _upstream(repo: Repo) -> str:
    """The name of what branches are merged into: HEAD's upstream, or else its own branch."""
    tracking = git(repo.root, "for-each-ref", "--format=%(upstream:short)", refs.HEADS + repo.branch())
    name = tracking.decode("utf-8", "surrogateescape").strip()
    return name if name and commit_of(repo.root, name) else repo.branch()


def _counted(repo: Repo, applied: Applied, branch: Branch, upstream: str, remote: str) -> BranchSummary:
    base, tip = pull_request.of_branch(repo, applied, branch.name).base, branch.tip
    shared = merge_base(repo, tip, base, remote) if remote else base
    had = published.past_tips(repo, branch.ref) if remote else []
    return BranchSummary(
        branch.name,
        tip,
        base,
        pushed=_progress(repo, base, shared),
        unpushed=_progress(repo, shared, tip),
        incoming=_commits(repo, remote, *had, upstream),
        behind=_commits(repo, upstream, tip),
        is_published=bool(remote),
        has_diverged=bool(_commits(repo, remote, tip)),
    )


def _merged(repo: Repo, applied: Applied, upstream: str, found: Sequence[BranchSummary]) -> list[Branch]:
    """The branches that were merged into upstream or into HEAD.

    A commit cannot have merged a branch that is still based directly on it, so such a branch is not searched for.
    """
    names: set[str] = set()
    for target in dict.fromkeys((upstream, applied.head)):
        settled = {each.name for each in found if each.base == target and each.commits} | names
        unsearched = (replace(each, has_commits=False) for each in applied.branches if each.name in settled)
        merged = merged_branches.find(repo, applied.with_branches(unsearched), target)
        names |= {name for name, merge in merged.items() if merge.is_whole}
    return [Branch(name) for name in sorted(names)]


def _conflicts(repo: Repo, found: Sequence[BranchSummary], upstream: str) -> Mapping[str, tuple[str, ...]]:
    """The conflicting paths of each branch, by git's merge. That is stricter than dibs's, but a forge uses it."""
    behind = [each for each in found if each.behind and each.commits and not each.merged]
    if not behind:
        return {}
    with scratch_for(repo) as scratch:
        pairs = [(upstream, each.tip) for each in behind]
        failures = merge_tree.merge(scratch, pairs, merge_tree.version(repo.root))
    paths = (tuple(dict.fromkeys(each.path for each in some)) for some in failures)
    return {each.name: some for each, some in zip(behind, paths, strict=True)}


def _commits(repo: Repo, tip: str, *without: str) -> int:
    beneath = (f"^{each}" for each in without if each)
    return int(git(repo.root, "rev-list", "--count", tip, *beneath, "--")) if tip else 0


def _progress(repo: Repo, base: str, tip: str) -> CommitCounts:
    if base == tip:
        return CommitCounts()
    fields = split_z(git(repo.root, "diff-tree", "-r", "-M", "--numstat", "-z", base, tip))
    counts = [each.split("\t") for each in fields if each[:1].isdigit() and each.count("\t") >= 2]
    added, deleted = (sum(int(each[column]) for each in counts) for column in (0, 1))
    return CommitCounts(_commits(repo, tip, base), added, deleted)
