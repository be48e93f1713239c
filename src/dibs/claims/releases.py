"""Giving claims up, handing them on, and freeing other people's."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dibs.agents import presence
from dibs.agents.identity import RUN, Actor, outside_host
from dibs.claims import claiming, leases
from dibs.claims.lease import Lease, by_owner, held_by, stem
from dibs.errors import DibsError
from dibs.globs import glob
from dibs.globs.overlap import Comparer
from dibs.inbox import alerts, notes
from dibs.names import explicit_name
from dibs.store import Snapshot, Transaction
from dibs.text import listing
from dibs.workspace import Workspace, patterns


@dataclass(frozen=True)
class Selection:
    """The claims that a command named. Each word is a pattern, a lease id, or with force a holder's name."""

    words: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    resources: tuple[str, ...] = ()

    @property
    def everything(self) -> bool:
        return not self.words and not self.resources

    def split(self, lease: Lease, *, force: bool = False) -> tuple[Lease, Lease]:
        """Split a lease into the selected part and the rest. With ``force``, every overlapping pattern is selected."""
        whole = self.everything or lease.id in self.words
        whole = whole or (force and any(map(lease.owner.answers_to, self.words)))
        stems = {*map(stem, self.patterns), *self.words}
        comparer = Comparer()

        def named(pattern: str) -> bool:
            if whole or pattern in stems or stem(pattern) in stems or glob.escape_brackets(pattern) in stems:
                return True
            readings = lease._replace(patterns=(pattern,)).globs() if force else ()
            return any(comparer.overlap(theirs, ours) for theirs in readings for ours in self.patterns)

        taken = lease._replace(
            patterns=tuple(filter(named, lease.patterns)),
            resources=tuple(name for name in lease.resources if whole or name in self.resources),
        )
        return taken, lease._replace(
            patterns=tuple(each for each in lease.patterns if each not in taken.patterns),
            resources=tuple(each for each in lease.resources if each not in taken.resources),
        )


def select(workspace: Workspace, words: Sequence[str] = (), resources: Sequence[str] = ()) -> Selection:
    resolved = patterns.resolve(workspace, list(words))
    # A file that was claimed by its bare name in this folder may since have been deleted or renamed.
    resolved += patterns.resolve(workspace, patterns.missing_here(workspace, words))
    return Selection(tuple(words), tuple(resolved), claiming.resource_names(resources))


def release(workspace: Workspace, actor: Actor, selection: Selection, *, force: bool = False) -> list[Lease]:
    """Release the selected parts of the actor's claims, or with ``force`` anyone's, and return those parts."""
    released = []
    with workspace.store.transaction() as transaction:
        for lease in leases.sweep(workspace, transaction):
            own = lease.owned_by(actor)
            if not own and not force:
                if lease.id in selection.words:
                    raise DibsError(f"claim {lease.id} is {lease.owner.shown}'s; ask them to release it")
                continue
            if selection.everything and not force and lease.host == RUN and lease.session != actor.session:
                continue  # the command of a run is done with its own claims, not with the run's
            taken, rest = selection.split(lease, force=force)
            if not taken.held:
                continue
            leases.save(transaction, rest)
            how = {} if own else {"forced": True, "held_by": lease.agent}
            leases.log(transaction, "release", actor, taken, **how)
            released.append(taken)
        _tell_of_force(transaction, actor, [lease for lease in released if not lease.owned_by(actor)])
        presence.touch(workspace, transaction, actor)
    return released


def _tell_of_force(transaction: Transaction, actor: Actor, taken: list[Lease]) -> None:
    messages = [
        alerts.Message(owner, f"{actor.shown} released your claim on {listing(held_by(own))} by force.")
        for owner, own in by_owner(taken).items()
    ]
    alerts.send_all(transaction, messages)


def release_lease(workspace: Workspace, lease: Lease) -> None:
    """End one lease, if its owner still has it."""
    with workspace.store.transaction() as transaction:
        for held in leases.sweep(workspace, transaction):
            if held.id == lease.id and held.owned_by(lease.owner):
                leases.end(transaction, held.owner, held)


def handoff(workspace: Workspace, actor: Actor, selection: Selection, to: str, note: str = "") -> list[Lease]:
    """Give the selected claims a new owner in one transaction, so that no waiter gets in between."""
    with workspace.store.transaction() as transaction:
        heir = _heir(workspace, transaction, presence.addressee(transaction, explicit_name(to)))
        held = leases.sweep(workspace, transaction)
        staying = [lease for lease in held if not lease.owned_by(actor)]
        given = []
        for lease in (lease for lease in held if lease.owned_by(actor)):
            taken, rest = selection.split(lease)
            staying.append(rest)
            if taken.held:
                leases.save(transaction, rest)
                given.append(_passed_on(workspace, taken, heir, transaction.now, split=bool(rest.held)))
        _require_all_held(workspace, selection, given)
        for lease in given:
            if clash := leases.conflict_finder(workspace)(lease, staying):
                raise DibsError(f"{clash[0].describe(transaction.now)}; release that or hand it on too")
            leases.save(transaction, lease)
            leases.log(transaction, "handoff", actor, lease, to=heir.name)
        alerts.send(transaction, heir, f"{actor.shown} handed you the claim on {listing(held_by(given))}.")
        if note:
            addressee = heir.label if heir.session and not heir.named else heir.name
            notes.add(transaction, actor, note, to=addressee)
        presence.touch(workspace, transaction, actor)
        return given


def _heir(workspace: Workspace, view: Snapshot, name: str) -> Actor:
    """Who gets a handoff: the actor or worktree with this label, or else the name, even if it is not yet known."""
    if not name:
        raise DibsError("name the agent that gets the claim; `dibs status` lists the agents")
    for known in presence.everyone(view):
        if known.label == name and (known.session or not known.named):
            if known.session and not known.is_live(view.now):
                raise DibsError(f"{name} is no longer running; `dibs status` lists the agents that are")
            return known.actor
        if name in known.aliases and known.is_live(view.now):
            return replace(known.actor, name=name, named=True)
    terminals = (outside_host("", repo.root, workspace.machine) for repo in workspace.repo.worktrees())
    return next((each for each in terminals if each.name == name), outside_host(name, ""))


def _passed_on(workspace: Workspace, lease: Lease, heir: Actor, now: float, *, split: bool) -> Lease:
    there = workspace.at_root(heir.worktree) if heir.worktree and heir.machine == workspace.machine else None
    return leases.made_in(lease.given_to(heir), there.repo if there else None)._replace(
        id=os.urandom(6).hex() if split else lease.id,
        expires_at=max(lease.expires_at, now + lease.ttl),
        ttl_ms=round(lease.ttl * 1000),
        patterns=tuple(lease.globs()),
    )


def _require_all_held(workspace: Workspace, selection: Selection, given: list[Lease]) -> None:
    parts = [select(workspace, [word]) for word in selection.words]
    parts += [Selection(resources=(name,)) for name in selection.resources]
    for part in parts or [selection]:
        if not any(part.split(lease)[0].held for lease in given):
            what = listing([*part.words, *part.resources]) or "anything"
            raise DibsError(f"you hold no claim on {what}; name it as `dibs status` shows it")
