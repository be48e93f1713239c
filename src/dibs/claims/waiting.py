"""Waiting one's turn for a claim."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from dibs.agents import actors
from dibs.claims import claiming, leases
from dibs.claims.claiming import Outcome
from dibs.claims.lease import Lease, load_lease
from dibs.errors import DibsError, StoreUnavailable
from dibs.store import WAITERS, Transaction
from dibs.system import process
from dibs.workspace import Workspace

# A waiter whose death cannot be proved, as on another machine, leaves the queue when its place lapses.
_PLACE_TTL = 15.0
# Expiry and the death of a holder announce themselves to nobody.
_RECHECK = 1.0


def wait(
    workspace: Workspace,
    wanted: Lease,
    timeout: float = float("inf"),
    on_progress: Callable[[Outcome], object] | None = None,
) -> Outcome:
    """Queue for the claim and take it when its turn comes. ``on_progress`` may raise, to give up."""
    deadline = time.monotonic() + timeout
    queued = False
    try:
        while True:
            try:
                with workspace.store.transaction() as transaction:
                    _require_not_ended(workspace, wanted)  # it may have ended while we waited for the store
                    outcome, over = _turn(workspace, transaction, wanted, late=time.monotonic() >= deadline)
                    revision = transaction.revision
            except StoreUnavailable:
                _require_not_ended(workspace, wanted)
                if not queued or time.monotonic() >= deadline:
                    raise
                time.sleep(_RECHECK)  # a database that restarts has kept the queue
                continue
            queued = not over
            if over:
                return outcome
            if on_progress:
                on_progress(outcome)
            soonest = min(conflict.holder.expires_at for conflict in outcome.conflicts) - outcome.now
            with suppress(StoreUnavailable):
                workspace.store.wait(revision, min(_RECHECK, soonest, deadline - time.monotonic()))
    finally:
        if queued:
            with suppress(StoreUnavailable), workspace.store.transaction() as transaction:
                transaction.delete(WAITERS, wanted.id)


def _require_not_ended(workspace: Workspace, wanted: Lease) -> None:
    life = actors.life_of(workspace.local.snapshot(), wanted.owner)
    if (life and life.ended) or process.is_gone(wanted.process):
        raise DibsError("the agent that was waiting has ended, so nothing was claimed")


def _turn(
    workspace: Workspace, transaction: Transaction, wanted: Lease, *, late: bool
) -> tuple[Outcome, bool]:
    outcome = claiming.attempt(workspace, transaction, wanted)
    if outcome.lease or outcome.deadlock or late:
        transaction.delete(WAITERS, wanted.id)
        if outcome.lease is None:
            outcome = replace(outcome, timed_out=not outcome.deadlock)
            claiming.record_denial(transaction, wanted, outcome)
        return outcome, True
    _keep_place(transaction, wanted, outcome)
    return outcome, False


def _keep_place(transaction: Transaction, wanted: Lease, outcome: Outcome) -> None:
    now = transaction.now
    place = load_lease(wanted.id, transaction.get(WAITERS, wanted.id) or {})
    if place is None:
        others = filter(None, (load_lease(*each) for each in transaction.all(WAITERS).items()))
        last = max((other.created_at for other in others), default=0.0)  # the clock may have stepped back
        place = wanted._replace(created_at=max(now, last + 0.001), process=process.identify(os.getpid()))
        leases.log(transaction, "wait", wanted.owner, wanted, held_by=outcome.conflicts[0].holder.agent)
        claiming.tell_holders(transaction, wanted.owner, outcome.conflicts, "is waiting for")
    if place.expires_at - now < _PLACE_TTL * 2 / 3:
        leases.save(transaction, place._replace(expires_at=now + _PLACE_TTL), WAITERS)
