"""Tool calls in flight.

One record serves three ends: it is the edit lock on the call's targets, the ticket by which a shell
command or an MCP request finds out who made it, and the suspect when a file changes unannounced.
"""

import os
from dataclasses import dataclass, replace

from dibs import limits
from dibs.agents.identity import Actor
from dibs.events import ToolCall
from dibs.names import fingerprint
from dibs.store import Snapshot, Transaction, records
from dibs.system import files, process
from dibs.workspace import CALLS, Place


@dataclass(frozen=True)
class Target:
    key: str = ""  # see ``file_key``
    worktree: str = ""
    path: str = ""
    how: str = ""  # an ``events.How``, or "restore"


@dataclass(frozen=True)
class OpenCall:
    key: str = ""
    actor: Actor = Actor()
    started_at: float = 0.0
    cwd: str = ""
    targets: tuple[Target, ...] = ()
    checkout: str = ""  # a worktree that it locks whole
    reflog: str = ""  # with its length at the start: where the commit will show that ends that lock
    reflog_size: int = 0
    command: str = ""
    visits: tuple[str, ...] = ()  # other worktrees that the command names
    reverts: tuple[str, ...] = ()  # keys of the files whose changes its git commands drop
    may_write: bool = False  # a command that can change files other than its targets
    unparsed: bool = False  # a command whose targets were not looked for
    background: bool = False  # its command outlasts it
    lingering: bool = False  # it has ended, and is kept only as the ticket of such a command
    mcp: str = ""
    anonymous: bool = False  # see ``events.Session``
    unreported: bool = False  # its host may never say that it has ended

    @property
    def worktrees(self) -> tuple[str, ...]:
        return (self.actor.worktree, *self.visits)

    def hows(self) -> dict[str, str]:
        """How it writes each file, by its key: in the last way, unless it replaces the file at some point."""
        return {each.key: each.how for each in sorted(self.targets, key=lambda each: each.how == "replace")}

    def locks_checkout(self, worktree: str) -> bool:
        """Not once its commit has landed, whatever the command goes on to do."""
        if not worktree or worktree != self.checkout:
            return False
        since = (files.read_bytes(self.reflog) or b"")[self.reflog_size :] if self.reflog else b""
        return b"\tcommit" not in since

    def is_abandoned(self, now: float) -> bool:
        """Whether it is over, although nobody has said so."""
        if abs(now - self.started_at) > limits.SILENCE or process.is_gone(self.actor.process):
            return True
        return self.unreported and any(self._has_written(target) for target in self.targets)

    def holds_locks(self, now: float) -> bool:
        return abs(now - self.started_at) <= limits.EDIT_LOCK_TTL and not self.is_abandoned(now)

    def _has_written(self, target: Target) -> bool:
        file = os.path.join(target.worktree, target.path)
        return os.path.exists(file) and files.changed_at(os.stat(file)) > self.started_at


def file_key(place: Place) -> str:
    return fingerprint(place.workspace.fold(place.file))


def target_at(place: Place, how: str) -> Target:
    return Target(file_key(place), place.workspace.repo.root, place.path, how)


def key_of(actor: Actor, call: ToolCall) -> str:
    """Where the host gives no id, a call is known again by its input."""
    identity = call.id or repr(([write.path for write in call.writes], call.command, call.mcp))
    return actor.key + id_suffix(identity)


def id_suffix(call_id: str) -> str:
    return f"-{fingerprint(call_id)}"


def in_flight(view: Snapshot, of: Actor | None = None) -> list[OpenCall]:
    """Everyone's calls, or those of one actor. Oldest first."""
    start = f"{of.key}-" if of else ""
    keys = (key for key in view.keys(CALLS) if key.startswith(start))
    loaded = ((key, records.load(OpenCall, view.get(CALLS, key))) for key in keys)
    return sorted((replace(call, key=key) for key, call in loaded if call), key=lambda call: call.started_at)


def save(transaction: Transaction, call: OpenCall) -> None:
    transaction.put(CALLS, call.key, records.dump(call))


def locked_by_others(actor: Actor, others: list[OpenCall], now: float) -> set[str]:
    """The keys of the files that other actors' calls have locked one by one."""
    holding = (
        call for call in others if call.targets and call.actor.key != actor.key and call.holds_locks(now)
    )
    return {target.key for call in holding for target in call.targets}


def committing(worktree: str, actor: Actor, view: Snapshot) -> OpenCall | None:
    """Another actor's call that has locked this whole checkout."""
    return in_the_way(OpenCall(actor=actor, targets=(Target(worktree=worktree),)), in_flight(view), view.now)


def in_the_way(wanted: OpenCall, others: list[OpenCall], now: float) -> OpenCall | None:
    """The first call of another actor that holds a lock which this one needs."""
    for other in (other for other in others if other.actor.key != wanted.actor.key):
        keys = {target.key for target in other.targets}
        meets = any(each.key in keys or other.locks_checkout(each.worktree) for each in wanted.targets)
        if wanted.checkout:  # which waits for edits, but not for commands: those may run for long
            edited = {each.worktree for each in other.targets if not other.command}
            meets = meets or wanted.checkout in edited or other.locks_checkout(wanted.checkout)
        if meets and other.holds_locks(now):
            return other
    return None
