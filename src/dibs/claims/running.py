"""A claim that lasts as long as a command: the part of ``dibs run`` that is not about processes."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress

from dibs.agents import identity
from dibs.agents.identity import Actor
from dibs.claims import claiming, leases, releases
from dibs.claims.lease import Lease
from dibs.claims.releases import Selection
from dibs.errors import DibsError, StoreUnavailable
from dibs.store import AGENTS
from dibs.system import process
from dibs.text import listing
from dibs.workspace import Workspace

_LOOK_EVERY = 2.0


def actor_for(starter: Actor) -> Actor:
    """The actor of a ``dibs run``. It is bound to this process, so even a SIGKILL frees its claim."""
    return identity.run_by(starter, os.urandom(8).hex(), process.identify(os.getpid()))


def leave(workspace: Workspace, actor: Actor) -> None:
    """Remove a finished run's presence, and the claims made under its generated name, which nobody will reuse."""
    with suppress(StoreUnavailable), workspace.store.transaction() as transaction:
        transaction.delete(AGENTS, actor.key)
        if actor.name == actor.label:
            for lease in leases.sweep(workspace, transaction):
                if lease.agent == actor.name:
                    leases.end(transaction, actor, lease, "its run ended")
            transaction.delete(AGENTS, identity.outside_host(actor.name, actor.worktree).key)


class Holding:
    """A context manager that releases one lease on exit, and calls ``warn`` if the lease is lost before that."""

    def __init__(self, workspace: Workspace, lease: Lease, warn: Callable[[str], object]) -> None:
        self._workspace, self._lease, self._warn = workspace, lease, warn
        self._held = lease.held
        self._over = threading.Event()
        self._keeper = threading.Thread(target=self._keep, daemon=True)

    def __enter__(self) -> "Holding":
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        if self._keeper.is_alive():
            self._keeper.join()
        try:
            self._note(self._release())
        except StoreUnavailable as error:
            self._warn(f"the claim was not released, and will lapse: {error}")

    def keep(self) -> None:
        """Start renewing the lease in the background."""
        self._keeper.start()

    def _keep(self) -> None:
        reachable = True
        while self._held and not self._over.wait(min(self._lease.ttl / 4, _LOOK_EVERY)):
            try:
                self._note(self._renew_if_due())
                reachable = True
            except StoreUnavailable as error:
                if reachable:
                    self._warn(f"the claim cannot be renewed just now: {error}")
                reachable = False

    def _renew_if_due(self) -> list[Lease]:
        ours, view = self._lease, self._workspace.store.snapshot()
        live = leases.live(self._workspace, view)
        found = [lease for lease in live if lease.id == ours.id and lease.owned_by(ours.owner)]
        # Renewing is also the run's sign of life, which must come well within ``limits.SILENCE``.
        if found and found[0].expires_at - view.now > ours.ttl - min(ours.ttl / 5, 300):
            return found
        return claiming.renew(self._workspace, ours.owner, f"{ours.ttl_ms}ms", only=ours.id)

    def _release(self) -> list[Lease]:
        try:
            return releases.release(self._workspace, self._lease.owner, Selection((self._lease.id,)))
        except StoreUnavailable:
            raise
        except DibsError:  # it was handed on, and stays with its heir
            return []

    def _note(self, found: list[Lease]) -> None:
        still = [item for lease in found for item in lease.held]
        if lost := [item for item in self._held if item not in still]:
            self._warn(
                f"the claim on {listing(lost)} was lost while the command ran, "
                "so others may work there too; `dibs log` says why"
            )
        self._held = still
