"""``dibs show``: all that one agent did, committed or not, as one patch."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from graphlib import TopologicalSorter

from dibs import limits
from dibs.agents import actors
from dibs.agents.identity import Actor, distinct, is_parent
from dibs.applied import state
from dibs.applied.versions import FileMerger, Version
from dibs.branches import commits, credits
from dibs.branches.commits import GitCommit
from dibs.branches.credits import Credit, CreditedCommit
from dibs.errors import DibsError
from dibs.fleet import work
from dibs.git import blobs, index
from dibs.git.blobs import Blob
from dibs.git.repo import Repo
from dibs.names import explicit_name
from dibs.ownlines import owners, patches
from dibs.ownlines.owners import Roll
from dibs.ownlines.patches import Patch
from dibs.ownlines.work import Scope, gather
from dibs.store import records
from dibs.store.records import Json
from dibs.text import count, listing, printable, quoted, shell_word
from dibs.textdiff import three_way
from dibs.times import format_time, local_time
from dibs.worklog.storage.revisions import PERSON, shown
from dibs.workspace import Workspace


@dataclass(frozen=True)
class ShownCommit:
    commit: GitCommit  # as it is now, which may be a copy or a squash
    credits: Sequence[Credit]  # the agent's
    sources: Sequence[GitCommit]  # whose changes are shown for it
    others: Sequence[Actor]  # who have lines in those too

    def to_json(self) -> Json:
        return {
            "commit": self.commit.id,
            "subject": self.commit.subject,
            "branch": self.credits[0].branch,
            "at": format_time(self.credits[0].at),
            "task": self.credits[0].task,
            "uncertain": any(each.uncertain for each in self.credits),
            "with": list(map(owners.name_of, self.others)),
        }

    def describe(self) -> str:
        first = self.credits[0]
        remarks = [f"made on {printable(first.branch)}"] if first.branch else []
        if self.commit not in self.sources:
            remarks.append(f"squashed from {count(len(self.sources), 'commit')}")
        if self.others:
            remarks.append(f"with lines of {listing(map(shown, self.others))}")
        if first.uncertain:
            remarks.append("unsure who made it")
        return f"{local_time(first.at, '%b %d %H:%M')}  {self.commit.shown}  {', '.join(remarks)}".rstrip()


@dataclass(frozen=True)
class AgentWork:
    agents: Sequence[Actor]  # several may go by one name, or work for one branch
    tasks: Sequence[str]
    commits: Sequence[ShownCommit]  # the oldest first
    uncommitted: Sequence[str]  # the paths
    patch: Patch

    def to_json(self) -> Json:
        return {
            "v": records.VERSION,
            "agents": list(map(owners.name_of, self.agents)),
            "tasks": list(self.tasks),
            "commits": [each.to_json() for each in self.commits],
            "uncommitted": list(self.uncommitted),
            "files": self.patch.to_json()["files"],
            "patch": self.patch.text,
        }

    def heading(self) -> list[str]:
        """What stands above the patch. ``git apply`` passes over it."""
        lines = [f"Agent:       {listing(map(shown, self.agents))}"]
        lines += [f"Task:        {quoted(task, limits.TASK_LENGTH)}" for task in self.tasks]
        lines += [f"Commit:      {each.describe()}" for each in self.commits]
        if self.uncommitted:
            lines.append(f"Uncommitted: {listing(self.uncommitted, 10)}")
        return lines if self.commits or self.uncommitted else [*lines, "No commit and no uncommitted line."]


def show(workspace: Workspace, viewer: Actor, name: str, since: float = 0.0) -> AgentWork:
    """``name`` is an agent's, or a branch's. The work of its ended subagents is included."""
    view, credited = workspace.local.snapshot(), credits.load(workspace).reachable
    in_hand = work.survey(workspace).lines
    agents = _named(workspace, name, credited, [each.owner for each in in_hand])

    def is_own(author: Actor) -> bool:
        is_helper = any(is_parent(each, author) for each in agents) and not actors.if_live(view, author)
        return is_helper or any(each.key == owners.as_author(author).key for each in agents)

    made = _commits_of(workspace.repo, credited, lambda each: is_own(each.maker) and each.at >= int(since))
    series = _Series(workspace.repo)
    for commit in (source for each in made for source in each.sources if len(source.parents) < 2):
        parent = index.tree_of(workspace.repo, "".join(commit.parents))
        for path, change in blobs.between(workspace.repo, parent, commit.id).items():
            series.add(path, change.old, change.new)
    places = [(workspace, PERSON)] if PERSON in agents else []
    places += [
        (workspace.at_root(each.worktree) or workspace, each.owner) for each in in_hand if is_own(each.owner)
    ]
    uncommitted, notes = [], list[str]()
    for there, owner in places:
        uncommitted += _add_own_lines(
            series, there, viewer, Scope(by=owners.name_of(owner), since=since), notes
        )
    lives = filter(None, (actors.life_of(view, each) for each in agents))
    tasks = [*(credit.task for each in made for credit in each.credits), *(life.task for life in lives)]
    patch = replace(series.patch(), notes=notes)
    return AgentWork(agents, [*filter(None, dict.fromkeys(tasks))], made, sorted({*uncommitted}), patch)


def _named(
    workspace: Workspace, name: str, credited: Sequence[CreditedCommit], authors: Sequence[Actor]
) -> list[Actor]:
    """The agents of this name. A branch's name stands for all who have worked for it, even after it is deleted."""
    name, every = explicit_name(name), [credit for each in credited for credit in each.credits]
    makers = [each.maker for each in every if not owners.is_person(each.maker)]
    roll = Roll(workspace.local.snapshot(), distinct([*authors, *makers]), state.load(workspace))
    branch = roll.applied.named(name)
    workers = [*(each.maker for each in every if each.branch == name), *(branch.owners if branch else ())]
    if found := roll.called(name) or [owners.as_author(each) for each in workers if name]:
        return list(distinct(found))
    known = listing(map(roll.introduced, roll.authors), 10) or "nobody"
    raise DibsError(f"no agent or branch here is called {name!r}; there is work by {known}")


def _commits_of(
    repo: Repo, credited: Sequence[CreditedCommit], is_wanted: Callable[[Credit], bool]
) -> list[ShownCommit]:
    """The commits that have wanted credits. Work that is both on its branch and in a squash is listed only once."""
    found, seen = [], set[str]()
    for each in sorted(credited, key=lambda each: (-each.commit.committed_at, -len(each.credits))):
        own = [credit for credit in each.credits if is_wanted(credit) and credit.original not in seen]
        if not own:
            continue
        seen.update(credit.original for credit in own)
        originals = {credit.original for credit in own}
        sources = commits.named(repo, originals) if all(credit.is_squashed for credit in own) else []
        is_whole = len(sources) < len(originals)
        beside = (credit for credit in each.credits if is_whole or credit.original in originals)
        others = {credit.maker.key: owners.as_author(credit.maker) for credit in beside}
        for credit in own:
            others.pop(credit.maker.key, None)
        sources = [each.commit] if is_whole else _oldest_first(sources)
        found.append(ShownCommit(each.commit, own, sources, list(others.values())))
    position = {each.commit.id: number for number, each in enumerate(credited)}
    return sorted(found, key=lambda each: -position[each.commit.id])


def _oldest_first(some: Sequence[GitCommit]) -> list[GitCommit]:
    by_id = {each.id: each for each in sorted(some, key=lambda each: each.committed_at)}
    order = TopologicalSorter({key: by_id.keys() & each.parents for key, each in by_id.items()})
    return [by_id[key] for key in order.static_order()]


def _add_own_lines(
    series: "_Series", workspace: Workspace, viewer: Actor, scope: Scope, notes: list[str]
) -> list[str]:
    """Add the scope's uncommitted lines to the series. Returns the paths of their files."""
    own = gather(workspace, viewer, scope)
    contents = own.contents()
    for path, blob in own.applied_blobs(contents).items():
        series.add(path, blob, contents[path] or Blob())
    if own.oversized:
        notes.append(f"the uncommitted changes to {listing(own.oversized_paths)} are too large to show")
    if entangled := sorted({each.path for each in own.tangles}):
        notes.append(
            f"some uncommitted changes in {listing(entangled)} cannot be parted from others'; "
            f"`dibs diff --by {shell_word(scope.by)}` names them"
        )
    return [*contents, *own.oversized_paths, *entangled]


@dataclass
class _Series:
    """Changes to files, summed up without what others did in between.

    A change that needs those others' lines starts a new step, so its file appears in the patch once more.
    """

    repo: Repo
    steps: dict[str, list[tuple[Version, Version]]] = field(default_factory=dict)

    def add(self, path: str, old: Version, new: Version) -> None:
        steps = self.steps.setdefault(path, [])
        summed = self._moved(path, old, new, steps[-1][1]) if steps else None
        steps.append((old, new) if summed is None else (steps.pop()[0], summed))

    def patch(self) -> Patch:
        parts = list(self._rounds())
        stats = [each for part in parts for each in part.files]
        return Patch(b"".join(each.data for each in parts), stats, "".join(each.stat for each in parts))

    def _rounds(self) -> Iterator[Patch]:
        head = commits.named(self.repo, ["HEAD"])
        for number in range(max(map(len, self.steps.values()), default=0)):
            due = {path: steps[number] for path, steps in self.steps.items() if number < len(steps)}
            before, after = ({path: step[side] for path, step in due.items()} for side in (0, 1))
            yield patches.against(self.repo, head[0].id if head else "", after, before)

    def _moved(self, path: str, old: Version, new: Version, onto: Version) -> Version | None:
        if old == onto:
            return new
        merger = FileMerger(self.repo, path, None, joins=False)
        moved = merger.merge(old, new, onto)
        # A merge by words could show a line that nobody wrote, so each line must arrive as it is.
        was, now, target, result = (
            Counter(three_way.text_lines(merger.content(each))) for each in (old, new, onto, moved)
        )
        return moved if was and not merger.clashes and result + was == now + target else None
