"""What a sync has done, and who hears of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dibs import journal
from dibs.agents.identity import Actor
from dibs.applied.record import Applied
from dibs.branches import checkouts, commits
from dibs.inbox.alerts import Message
from dibs.ownlines.branch import changing, shelving
from dibs.store.records import Json
from dibs.sync.branch_moves import BranchChange
from dibs.sync.upstream import Method
from dibs.text import count, listing, printable
from dibs.workspace import Workspace

_DONE = {Method.FAST_FORWARD: "Fast-forwarded to", Method.MERGE: "Merged", Method.REBASE: "Rebased onto"}


@dataclass(frozen=True)
class Synced:
    upstream: str
    method: Method
    before: str  # the commits that HEAD was at and is at
    after: str
    paths: Sequence[str] = ()  # the working files that changed
    output: str = ""  # what git's hooks printed
    branches: Sequence[BranchChange] = ()
    back_on: str = ""  # HEAD's branch, if the caller now works for that because its own has gone

    def to_json(self) -> Json:
        branches = [each.to_json() for each in self.branches]
        return {**vars(self), "paths": list(self.paths), "branches": branches, "conflicts": []}

    def describe(self) -> str:
        name, changed = printable(self.upstream), f"{count(len(self.paths), 'file')} changed"
        if self.paths:
            changed += f": {listing(self.paths)}"
        if self.method != Method.NONE:
            first = f"{_DONE[self.method]} {name}; HEAD is now {commits.short(self.after)}. {changed}."
        elif self.paths or self.branches:
            first = f"HEAD stays where it is. {changed}."
        else:
            first = f"Already up to date with {name}."
        last = [_back_on(self.back_on)] if self.back_on else []
        return "\n".join([first, *(each.describe() for each in self.branches), *last])


def tell(workspace: Workspace, caller: Actor, synced: Synced, before: Applied) -> None:
    details = {"upstream": synced.upstream, "method": str(synced.method), "commit": synced.after}
    branches = (
        {"branches": [f"{each.name} {each.change}" for each in synced.branches]} if synced.branches else {}
    )
    journal.record(workspace, "sync", caller, paths=list(synced.paths[:100]), **details, **branches)
    changing.tell(
        workspace,
        [each for each in _messages(workspace, caller, synced, before) if each.to.key != caller.key],
    )


def _messages(workspace: Workspace, caller: Actor, synced: Synced, before: Applied) -> Iterator[Message]:
    for actor, paths in checkouts.users_of(workspace, synced.paths).items():
        text = (
            f"{changing.who(caller)} brought in {printable(synced.upstream)}, which changed {listing(paths)}. "
            "Every uncommitted line is still there. Read those files again before you edit them."
        )
        yield Message(actor, text, can_wait=True)
    for change in synced.branches:
        then = f" {_back_on(workspace.repo.branch())}" if change.change == "merged" else ""
        for worker in shelving.workers_of(workspace, before, change.name):
            text = f"{changing.who(caller)} ran `dibs sync`. {change.describe()}{then}"
            yield Message(worker, text, can_wait=True)


def _back_on(head: str) -> str:
    return f"You now work for {printable(head)}; start your next branch with `dibs switch -c NAME`."
