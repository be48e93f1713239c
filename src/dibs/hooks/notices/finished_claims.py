"""Reminding an agent, as its turn ends, of claims whose work it has committed, to HEAD or to its own branch."""

from contextlib import suppress

from dibs.agents import actors
from dibs.agents.identity import is_parent
from dibs.branches import makers
from dibs.claims import leases, shared_files
from dibs.claims.lease import Lease, held_by
from dibs.errors import DibsError
from dibs.hooks.context import Hook
from dibs.inbox import notified
from dibs.text import listing
from dibs.worklog import changes, uncommitted
from dibs.worklog.applied_status import against_applied
from dibs.worklog.record import tracking
from dibs.worklog.record.recording import Recorder


def reminder(hook: Hook) -> list[str]:
    """A reminder to release each finished claim, given once. Git runs only if the actor has committed under a claim."""
    with suppress(DibsError):
        finished = {f"release {lease.id}": lease for lease in _finished(hook)}
        if due := [finished[topic] for topic in notified.untold(hook.workspace, hook.actor, finished)]:
            return [
                f"You have committed your work on {listing(held_by(due))}, and your claim keeps others out while "
                f"you are idle. Unless you have more to do there: `dibs release {' '.join(each.id for each in due)}`"
            ]
    return []


def _finished(hook: Hook) -> list[Lease]:
    workspace, actor, view = hook.workspace, hook.actor, hook.workspace.local.snapshot()
    held = leases.live(workspace, hook.shared) if hook.shared else []
    own = [
        shared_files.without(workspace, lease)
        for lease in held
        if lease.session == actor.session and lease.owned_by(actor)
    ]
    if not own or any(is_parent(actor, each.actor) for each in actors.live(view)):
        return []
    made = [
        each.commit
        for each in makers.load(view).by_id.values()
        if any(maker.session == actor.session for maker in each.makers)
    ]

    def holds(lease: Lease, path: str) -> bool:
        return lease.covers(path, workspace.fold) and not shared_files.is_shared(workspace, path)

    def has_commit(lease: Lease) -> bool:
        since = int(lease.created_at)  # git keeps whole seconds
        return any(holds(lease, path) for each in made if each.committed_at >= since for path in each.paths)

    if not (committed := list(filter(has_commit, own))):
        return []
    checkout = against_applied(tracking.track_checkout(Recorder(workspace, actor)))
    claimed = [path for path in checkout.status.by_path if any(holds(lease, path) for lease in committed)]
    blames = uncommitted.blame_checkout(checkout, claimed) if claimed else []
    own_authors = {each.path: [share.author for share in changes.shares_of(each)] for each in blames}
    unfinished = [
        path
        for path, authors in own_authors.items()
        if any(each.session == actor.session for each in authors)
    ]
    return [lease for lease in committed if not any(holds(lease, path) for path in unfinished)]
