"""Who made each commit. This is kept in dibs's state, so messages and authors stay as the user has them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from dibs import journal
from dibs.agents import actors, ownership, presence
from dibs.agents.identity import Actor, owns
from dibs.agents.presence import Presence
from dibs.branches import commits
from dibs.branches.commits import GitCommit
from dibs.errors import StoreUnavailable
from dibs.git.repo import Repo
from dibs.store import Snapshot, Transaction, records
from dibs.store.records import Json
from dibs.workspace import COMMITS, Workspace

_JOURNALED = 50  # of the commits that one command makes


@dataclass(frozen=True)
class MadeCommit:
    commit: GitCommit = GitCommit()
    makers: tuple[Actor, ...] = ()
    uncertain: bool = False  # it is by one of them, or by the person
    branch: str = ""
    worktree: str = ""
    tasks: tuple[str, ...] = ()  # each maker's at the time
    is_for_others: bool = False  # the first maker only committed the lines of the rest
    merged_as: str = ""  # the commit that upstream made of it, so that dropping this one loses nothing


class Makers:
    """The recorded commits, to be looked up by id or by a copy."""

    def __init__(self, made: Iterable[MadeCommit]) -> None:
        self.by_id = {each.commit.id: each for each in made}
        self.everyone = {maker.key: maker for each in self.by_id.values() for maker in each.makers}
        self._by_time: dict[int, list[MadeCommit]] = defaultdict(list)
        for each in self.by_id.values():
            self._by_time[each.commit.authored_at].append(each)

    def of(self, commit: GitCommit) -> MadeCommit | None:
        originals = (
            each for each in self._by_time.get(commit.authored_at, ()) if commit.is_copy_of(each.commit)
        )
        return self.by_id.get(commit.id) or next(originals, None)

    def leads_back(self, tip: str, ancestor: str) -> bool:
        """Whether recorded commits alone show that ``tip`` descends from ``ancestor``."""
        while made := self.by_id.get(tip):
            if ancestor in made.commit.parents:
                return True
            tip = next(iter(made.commit.parents), "")
        return False


def load(view: Snapshot) -> Makers:
    stored = view.all(COMMITS)
    return stored.derived("makers", lambda: Makers(records.load_all(MadeCommit, stored.values())))


def record(
    workspace: Workspace, commit_id: str, makers: Sequence[Actor], branch: str, *, for_others: bool = False
) -> None:
    """Note a commit that dibs itself has made. The actor that asked for it comes first among its ``makers``."""
    [commit] = commits.named(workspace.repo, [commit_id])
    made = MadeCommit(
        commit,
        tuple({each.key: each for each in makers}.values()),
        False,
        branch,
        workspace.repo.root,
        is_for_others=for_others,
    )
    with suppress(StoreUnavailable):  # an agent in a shell has no prompt, but may have given a claim's reason
        shared, local = workspace.store.snapshot(), workspace.local.snapshot()
        reasons = ((each, (presence.of(shared, each) or Presence()).last_reason) for each in made.makers)
        made = replace(made, tasks=tuple(_task(local, each) or reason for each, reason in reasons))
    with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
        save(transaction, [made])
    add_to_journal(workspace, [made])


def note_merged(workspace: Workspace, merged: Iterable[GitCommit], into: str) -> None:
    with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
        known = filter(None, map(load(transaction).of, merged))
        save(transaction, [replace(each, merged_as=into) for each in known])


def save(transaction: Transaction, made: Sequence[MadeCommit]) -> None:
    for each in made:
        tasks = each.tasks or tuple(_task(transaction, maker) for maker in each.makers)
        transaction.put(COMMITS, each.commit.id, records.dump(replace(each, tasks=tasks)))


def _task(view: Snapshot, actor: Actor) -> str:
    life = actors.life_of(view, actor)
    return life.task if life else ""


def add_to_journal(workspace: Workspace, made: Sequence[MadeCommit]) -> None:
    """Journal these commits without their messages, which were typed in commands and so may hold secrets."""
    with suppress(StoreUnavailable), workspace.store.transaction() as transaction:
        for each in made[-_JOURNALED:]:
            others = {"or_by" if each.uncertain else "with": [actor.name for actor in each.makers[1:]]}
            details = {"commit": each.commit.id, "branch": each.branch, "paths": list(each.commit.paths)}
            journal.add(transaction, "commit", each.makers[0], **details, **others)


def with_subjects(repo: Repo, events: Sequence[Json]) -> list[Json]:
    """The journal's events, with each commit's subject as its ``message`` if this repository has the commit."""

    def commit_in(event: Json) -> str:
        match event:
            case {"event": "commit", "details": {"commit": str(commit)}} if re.fullmatch(
                "[0-9a-f]{40,64}", commit
            ):
                return commit
        return ""

    subjects = {each.id: each.subject for each in commits.named(repo, filter(None, map(commit_in, events)))}
    return [
        event | {"details": event["details"] | {"message": subjects[commit_in(event)]}}
        if commit_in(event) in subjects
        else event
        for event in events
    ]


def concerned(view: Snapshot, made: MadeCommit, callers: Sequence[Actor]) -> list[Actor]:
    """The live actors, other than the callers, whose work this commit is."""
    may_be_own = made.uncertain and any(is_same(caller, maker) for caller in callers for maker in made.makers)
    return [] if may_be_own else others_among(view, made.makers, callers)


def others_among(view: Snapshot, authors: Iterable[Actor], callers: Sequence[Actor]) -> list[Actor]:
    """The live actors that answer for these authors' work, without the callers."""
    live = filter(
        None, (ownership.live_owner(view, author) for author in {each.key: each for each in authors}.values())
    )
    return list(
        dict.fromkeys(owner for owner in live if not any(is_same(caller, owner) for caller in callers))
    )


def any_of_others(view: Snapshot, callers: Sequence[Actor]) -> bool:
    """Whether any recorded commit is another live actor's. If none is, git need not be asked anything."""
    return bool(others_among(view, load(view).everyone.values(), callers))


def is_own(view: Snapshot, caller: Actor, maker: Actor) -> bool:
    return is_same(caller, ownership.live_owner(view, maker) or maker)


def is_same(caller: Actor, other: Actor) -> bool:
    return caller.key == other.key or (not caller.session and owns(caller, other))
