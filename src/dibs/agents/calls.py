"""Tool calls in flight.

A call has up to three parts: the edit locks that it holds, the ticket by which a shell command or an MCP
request finds out who made it, and what is known of a running command that may change files unannounced.
"""

import os
from dataclasses import dataclass, replace

from dibs import limits
from dibs.agents.identity import Actor
from dibs.events import Dialect, ToolCall, WriteKind
from dibs.git import reflog
from dibs.names import fingerprint
from dibs.shell.reach import UNBOUNDED, Reach
from dibs.store import Snapshot, Transaction, records
from dibs.system import files, process
from dibs.textdiff.spans import Span
from dibs.workspace import CALLS, Place

_FORMAT = 2


@dataclass(frozen=True)
class Target:
    """A file that a call has said it will write."""

    key: str = ""  # see ``file_key``
    worktree: str = ""
    path: str = ""
    how: WriteKind = WriteKind.MODIFY
    existed: bool = True
    spans: tuple[Span, ...] = ()
    moved_to: str = ""  # a path in the same worktree
    worktree_name: str = ""  # see ``Repo.name``
    expected: str = ""  # the content id that the file will have, if the call spells out its text
    delayed: bool = False  # a command writes it during or after a long program


@dataclass(frozen=True)
class Locks:
    """The edit locks of one call: on some files, or on a whole checkout."""

    targets: tuple[Target, ...] = ()
    checkout: str = ""  # a worktree that is locked whole
    until_commit_after: str = ""  # where HEAD was at the start, if the next commit ends that lock

    def on_checkout(self, worktree: str) -> bool:
        """Whether the whole worktree is locked. It is free once the commit has landed."""
        if not worktree or worktree != self.checkout:
            return False
        return not (self.until_commit_after and reflog.has_commit_after(worktree, self.until_commit_after))

    def conflict_with(self, held: "Locks", *, by_command: bool) -> bool:
        """Whether these locks must wait for ``held``.

        A checkout's lock waits for edits, not for commands, which may run long.
        """
        keys = {target.key for target in held.targets}
        if any(target.key in keys or held.on_checkout(target.worktree) for target in self.targets):
            return True
        is_edited = not by_command and any(target.worktree == self.checkout for target in held.targets)
        return bool(self.checkout) and (is_edited or held.on_checkout(self.checkout))


@dataclass(frozen=True)
class Ticket:
    """What a shell command or an MCP request is matched against, to find the call that made it."""

    cwd: str = ""
    command: str = ""
    dialect: Dialect = Dialect.BASH
    mcp: str = ""  # see ``events.mcp_ticket``
    anonymous: bool = False  # see ``events.Session``


@dataclass(frozen=True)
class Running:
    """A shell command that may change files other than its targets."""

    visits: tuple[str, ...] = ()  # other worktrees that it names
    reverts: tuple[str, ...] = ()  # keys of the files whose changes its git commands drop
    head: str = ""  # the commit that was checked out when it started
    reach: Reach = UNBOUNDED
    background: bool = False  # it goes on after its call has ended
    lingering: bool = False  # that call has ended, and nobody will say when the command does
    processes: tuple[str, ...] = ()  # the tokens of those that it had by then; see ``system.process``
    worktree_name: str = ""  # of the one that it starts in; see ``Repo.name``


@dataclass(frozen=True)
class OpenCall:
    """A tool call that has been let through, and whose end has not been reported."""

    key: str = ""
    actor: Actor = Actor()
    started_at: float = 0.0
    unreported: bool = False  # its host may never say that it has ended
    batch: str = ""  # see ``events.Event``
    locks: Locks = Locks()
    ticket: Ticket = Ticket()
    running: Running | None = None
    is_job: bool = False  # it is the writer's, which records these files and ends the call, even after a kill
    ended_at: float = 0.0  # only in the copy that ``in_flight.remember_ended`` keeps

    @property
    def worktrees(self) -> tuple[str, ...]:
        """The worktrees in which its command may change files."""
        return (self.actor.worktree, *self.running.visits) if self.running else ()

    @property
    def reach(self) -> Reach:
        return self.running.reach if self.running else Reach()

    def path_of(self, file: Target) -> str:
        """The real path of a file, as its command knows it."""
        is_here = self.starts_in(file.worktree, file.worktree_name)
        return os.path.join(self.actor.worktree if is_here else file.worktree, file.path)

    def starts_in(self, root: str, name: str) -> bool:
        """Whether its command starts in this worktree, which a container may know by another path."""
        return self.running is not None and (
            self.actor.worktree == root or self.running.worktree_name == name
        )

    def may_change(self, file: Target) -> bool:
        return file.worktree in self.worktrees or self.starts_in(file.worktree, file.worktree_name)

    @property
    def is_lingering(self) -> bool:
        return bool(self.running and self.running.lingering)

    @property
    def processes(self) -> tuple[str, ...]:
        return self.running.processes if self.running else ()

    def is_abandoned(self, now: float) -> bool:
        """Whether it is over, although nobody has said so."""
        if process.is_gone(self.actor.process):
            return True
        if abs(now - self.started_at) > limits.SILENCE:
            return not self.processes or all(map(process.is_gone, self.processes))
        return self.unreported and any(self._has_written(target) for target in self.locks.targets)

    def holds_locks(self, now: float) -> bool:
        return abs(now - self.started_at) <= limits.EDIT_LOCK_TTL and not self.is_abandoned(now)

    def _has_written(self, target: Target) -> bool:
        file = os.path.join(target.worktree, target.path)
        return os.path.exists(file) and files.changed_at(os.stat(file)) > self.started_at


def file_key(place: Place) -> str:
    """What a file is locked by. It is the same in a container that has the repository at another path."""
    return fingerprint(f"{place.workspace.repo.name}/{place.workspace.fold(place.path)}")


def target_at(place: Place, how: WriteKind = WriteKind.MODIFY) -> Target:
    repo = place.workspace.repo
    return Target(file_key(place), repo.root, place.path, how, worktree_name=repo.name)


def key_of(actor: Actor, call: ToolCall) -> str:
    """Where the host gives no id, a call is known again by its input."""
    identity = call.id or repr(([write.path for write in call.writes], call.command, call.mcp))
    return actor.key + id_suffix(identity + call.variant)


def id_suffix(call_id: str) -> str:
    return f"-{fingerprint(call_id)}"


def in_flight(view: Snapshot, of: Actor | None = None, *, besides: str = "") -> list[OpenCall]:
    """Everyone's calls, or those of one actor, oldest first. ``besides`` is the key of one to leave out."""
    start = f"{of.key}-" if of else ""
    keys = (key for key in view.keys(CALLS) if key.startswith(start) and key != besides)
    return sorted(filter(None, (load(view, key) for key in keys)), key=lambda call: call.started_at)


def load(view: Snapshot, key: str) -> OpenCall | None:
    stored = view.get(CALLS, key)
    call = records.load(OpenCall, stored) if stored and stored.get("v") == _FORMAT else None
    return replace(call, key=key) if call and call.key != key else call


def save(transaction: Transaction, call: OpenCall) -> None:
    transaction.put(CALLS, call.key, records.dump(call) | {"v": _FORMAT})


def committing(worktree: str, actor: Actor, view: Snapshot) -> OpenCall | None:
    """Another actor's call that has locked this whole checkout."""
    return in_the_way(actor, Locks((Target(worktree=worktree),)), in_flight(view), view.now)


def in_the_way(actor: Actor, wanted: Locks, others: list[OpenCall], now: float) -> OpenCall | None:
    """The first call of another actor that holds one of the wanted locks."""
    for other in (other for other in others if other.actor.key != actor.key):
        if wanted.conflict_with(other.locks, by_command=bool(other.ticket.command)) and other.holds_locks(
            now
        ):
            return other
    return None
