"""Taking, checking and renewing claims."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from dibs import journal, limits
from dibs.agents import presence
from dibs.agents.identity import RUN, Actor
from dibs.claims import leases, nested, queue, shared_files
from dibs.claims.lease import Conflict, Lease, by_owner, held_by, stem
from dibs.errors import DibsError, StoreUnavailable
from dibs.globs import glob
from dibs.inbox import alerts
from dibs.names import explicit_name
from dibs.store import WAITERS, Transaction
from dibs.text import listing
from dibs.times import parse_duration
from dibs.workspace import Place, Workspace, patterns


@dataclass(frozen=True)
class Outcome:
    now: float
    lease: Lease | None = None  # set when granted
    conflicts: Sequence[Conflict] = ()
    deadlock: Sequence[str] = ()  # see ``queue.Standing``
    timed_out: bool = False
    own_resources: Sequence[str] = ()  # those of a check that the caller itself holds


def request(
    workspace: Workspace,
    actor: Actor,
    words: Sequence[str],
    *,
    resources: Sequence[str] = (),
    reason: str = "",
    ttl: str | None = None,
) -> Lease:
    """Validate the patterns, resources and options of a claim, and return them as a lease not yet granted."""
    if not words and not resources:
        raise DibsError("nothing to claim; name a path, a glob or a resource, as in `dibs claim src/auth`")
    if len(reason) > limits.REASON_LENGTH:
        raise DibsError(f"a reason has at most {limits.REASON_LENGTH} characters; put the rest in a note")
    wanted = Lease(
        id=os.urandom(6).hex(),
        patterns=tuple(patterns.resolve(workspace, list(words))),
        resources=resource_names(resources),
        reason=reason.strip(),
        ttl_ms=_milliseconds(ttl or workspace.settings.ttl),
    )
    return leases.made_in(wanted.given_to(actor), workspace.repo)


def resource_names(names: Sequence[str]) -> tuple[str, ...]:
    checked = tuple(dict.fromkeys(map(explicit_name, names)))
    if "" in checked or len(checked) > limits.PATTERNS_PER_CLAIM:
        raise DibsError(f"give 1 to {limits.PATTERNS_PER_CLAIM} resources a name each, such as test-db")
    return checked


def claim(workspace: Workspace, wanted: Lease) -> Outcome:
    """Grant the whole of ``wanted`` or none of it, without waiting. A denial is journaled."""
    with workspace.store.transaction() as transaction:
        outcome = attempt(workspace, transaction, wanted)
        if outcome.lease is None:
            record_denial(transaction, wanted, outcome)
        return outcome


def attempt(workspace: Workspace, transaction: Transaction, wanted: Lease) -> Outcome:
    """Grant the lease if no claim or earlier waiter is in its way. A waiter keeps its place in the queue."""
    held = leases.sweep(workspace, transaction)
    waiting = leases.sweep(workspace, transaction, WAITERS)
    place = next((at for at, waiter in enumerate(waiting) if waiter.id == wanted.id), len(waiting))
    standing = queue.standings([*waiting[:place], wanted], held, leases.conflict_finder(workspace))[-1]
    transaction.tidy()
    if behind := standing.behind or nested.conflicts(workspace, wanted):
        presence.touch(workspace, transaction, wanted.owner)
        return Outcome(transaction.now, None, behind, standing.deadlock)
    now = transaction.now
    if earlier := next((lease for lease in held if _repeats(wanted, lease)), None):
        earlier = earlier._replace(patterns=wanted.patterns, reason=wanted.reason or earlier.reason)
        # It moves to where it is renewed from, or a session's hooks would not know it for their own.
        if not earlier.session and (wanted.session or earlier.named):
            earlier = leases.made_in(earlier.given_to(wanted.owner), workspace.repo)
        lease = _renewed(earlier, now, wanted.ttl_ms)
    else:
        lease = wanted._replace(created_at=now, expires_at=now + wanted.ttl)
    leases.save(transaction, lease)
    leases.log(transaction, "claim", wanted.owner, lease, reason=lease.reason, renewed=bool(earlier))
    news = {"last_reason": lease.reason} if lease.reason else {}
    presence.touch(workspace, transaction, wanted.owner, **news)
    return Outcome(now, lease)


def record_denial(transaction: Transaction, wanted: Lease, outcome: Outcome) -> None:
    why = "deadlock" if outcome.deadlock else "timeout" if outcome.timed_out else ""
    holder = outcome.conflicts[0].holder.agent
    asked = {"patterns": list(wanted.patterns), "resources": list(wanted.resources)}
    journal.add(transaction, "deny", wanted.owner, held_by=holder, **asked, why=why)
    tell_holders(transaction, wanted.owner, outcome.conflicts, "was denied")


def tell_holders(transaction: Transaction, blocked: Actor, conflicts: Sequence[Conflict], what: str) -> None:
    """Alert each holder that its claims have stopped the ``blocked`` actor, once for that actor."""
    asked = {conflict.holder: conflict.pattern for conflict in conflicts if not conflict.waiting}
    messages = []
    for owner, own in by_owner(asked).items():
        text = (
            f"{blocked.shown} {what} {listing([asked[own[0]]])}, which your claim on "
            f"{listing(held_by(own))} covers. Release it as soon as you are done."
        )
        ids = tuple(lease.id for lease in own)
        messages.append(alerts.Message(owner, text, " ".join([*ids, blocked.key]), while_held=ids))
    alerts.send_all(transaction, messages)


def renew(workspace: Workspace, actor: Actor, ttl: str | None = None, only: str = "") -> list[Lease]:
    """Extend the actor's own claims, or ``only`` the one with that id. With no ``ttl``, none gets shorter."""
    asked = _milliseconds(ttl or workspace.settings.ttl)
    with workspace.store.transaction() as transaction:
        renewed = [
            _renewed(lease, transaction.now, asked if ttl else max(asked, lease.ttl_ms))
            for lease in leases.sweep(workspace, transaction)
            if lease.owned_by(actor) and only in ("", lease.id)
        ]
        for lease in renewed:
            leases.save(transaction, lease)
        presence.touch(workspace, transaction, actor)
        return renewed


def keep_alive(workspace: Workspace, in_use: Sequence[Lease], now: float) -> None:
    """Extend the claims whose files are being edited. To spare a write, not in the first tenth of their time."""
    due = {lease.id for lease in in_use if lease.expires_at - now < 0.9 * lease.ttl}
    if not due:
        return
    with suppress(StoreUnavailable), workspace.store.transaction() as transaction:
        for lease in leases.live_with_ids(workspace, transaction, due):
            leases.save(transaction, lease._replace(expires_at=transaction.now + lease.ttl))


def check(workspace: Workspace, actor: Actor, words: Sequence[str], resources: Sequence[str] = ()) -> Outcome:
    """The claims that would keep the actor out of these paths and resources. A word may name either."""
    by_repository: dict[str, list[Place]] = {workspace.state: []}
    for word in words:
        for place in patterns.locate(workspace, word):
            by_repository.setdefault(place.workspace.state, []).append(place)
    conflicts: dict[tuple[str, str], Conflict] = {}
    for state, places in by_repository.items():
        there = workspace if state == workspace.state else places[0].workspace
        leases.sweep_if_possible(there)
        view = there.store.snapshot()
        held = leases.live(there, view)
        others = [lease for lease in held if not leases.lets_in(there, lease, actor)]
        found = [conflict for place in places for conflict in _holding(place, actor, others)]
        if there is workspace:
            now = view.now
            names = dict.fromkeys([*resource_names(resources), *(word.strip() for word in words)])
            found += [Conflict(name, lease) for lease in others for name in names if name in lease.resources]
            own = [name for lease in held if lease not in others for name in names if name in lease.resources]
        conflicts |= {(conflict.pattern, conflict.holder.id): conflict for conflict in found}
    return Outcome(now, conflicts=list(conflicts.values()), own_resources=own)


def _holding(place: Place, actor: Actor, others: list[Lease]) -> list[Conflict]:
    fold = place.workspace.fold
    if os.path.isdir(place.file):
        subtree = Lease(patterns=(f"{glob.escape(place.path)}/**".lstrip("/"),), ttl_ms=1).given_to(actor)
        found = leases.conflict_finder(place.workspace)(subtree, others)
        return [conflict._replace(pattern=place.path or ".") for conflict in found]
    if shared_files.is_shared(place.workspace, place.path):
        return []
    inside = fold(glob.escape(place.path) + "/")
    return [
        Conflict(place.path, lease)
        for lease in others
        if lease.covers(place.path, fold) or any(fold(each).startswith(inside) for each in lease.patterns)
    ]


def _repeats(wanted: Lease, lease: Lease) -> bool:
    """Whether ``wanted`` has the same patterns, resources and owner as a lease that is held.

    A session does not renew a claim that it merely shares, which would not keep its namesakes out.
    A run's claim ends with its command, so it is never merged with another.
    """
    ours, theirs = (({*map(stem, each.patterns)}, {*each.resources}) for each in (wanted, lease))
    if ours != theirs or RUN in (wanted.host, lease.host):
        return False
    same_actor = not wanted.session or lease.session == wanted.session or (lease.named and not lease.session)
    same_name = lease.agent == wanted.agent or not lease.ttl_ms
    return same_actor and same_name and lease.owned_by(wanted.owner)


def _renewed(lease: Lease, now: float, ttl_ms: int) -> Lease:
    return lease._replace(
        expires_at=now + ttl_ms / 1000, renewals=lease.renewals + 1, ttl_ms=ttl_ms if lease.ttl_ms else 0
    )


def _milliseconds(ttl: str) -> int:
    seconds = parse_duration(ttl) or limits.DEFAULT_TTL  # the Go tool reads 0 as "the default"
    return max(1, round(min(seconds, limits.MAX_TTL) * 1000))
