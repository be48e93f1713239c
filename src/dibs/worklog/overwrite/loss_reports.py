"""After the fact: telling both sides when work was undone or a claim was crossed.

These notices reach other agents and the journal, so they name files and never quote a command or a line.
"""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from dibs import journal
from dibs.agents import ownership
from dibs.agents.identity import RUN, Actor, is_parent, started
from dibs.claims import leases
from dibs.claims.lease import Lease
from dibs.errors import StoreUnavailable
from dibs.git import operations
from dibs.inbox import alerts
from dibs.inbox.alerts import Back, Message
from dibs.store import Snapshot
from dibs.text import clip, listing
from dibs.worklog import loss_notices
from dibs.worklog.loss_notices import Culprit, Loss, Means
from dibs.worklog.overwrite import losses, stale_scripts, watched_files, work_in_progress
from dibs.worklog.overwrite.losses import UndoneWork
from dibs.worklog.storage import history
from dibs.worklog.storage.recorded import Recorded
from dibs.worklog.storage.revisions import ABSENT, PERSON, Cause, FileLog, Revision, shown
from dibs.workspace import Place, Workspace


def _culprit_of(recorded: Recorded) -> Culprit:
    explanation = recorded.explanation
    found = tuple(actor for actor in explanation.authors if actor != PERSON)
    deliberate = bool(explanation.target and found and recorded.before.refusal_of(found[0].key))
    means = Means.FILE_TOOL if explanation.cause == Cause.TOOL else Means.COMMAND
    return Culprit(found, means, deliberate, or_person=bool(found) and PERSON in explanation.authors)


def _details(culprit: Culprit) -> dict[str, object]:
    suspects = [actor.name for actor in culprit.actors] if len(culprit.actors) > 1 else []
    return {"suspects": suspects, "deliberate": culprit.deliberate}


def report(workspace: Workspace, recorded: Sequence[Recorded]) -> None:
    """Tell both sides of any work that these new revisions undid, and of any claim that they crossed."""
    found = losses.find(workspace, recorded)
    watched_files.add(workspace, recorded)
    if contested := list(filter(_is_contested, recorded)):
        by_victim = {(id(each.recorded), each.victim.key, each.parked_in): each for each in found}
        for each in work_in_progress.taken_out(workspace, contested):
            if each.as_a_fix or (id(each.recorded), each.victim.key, "") not in by_victim:
                by_victim[id(each.recorded), each.victim.key, ""] = each
        found = list(by_victim.values())
    with suppress(StoreUnavailable):
        tell(workspace, found)
        _report_stale_scripts(workspace, recorded)
    # Bringing a file back in line with git crosses a claim only where uncommitted work was in it.
    wiped = {loss.recorded.place.path for loss in found}
    by_scripts = [
        each
        for each in recorded
        if not each.explanation.target and each.explanation.authors != (PERSON,)
        if each.explanation.cause != Cause.GIT or each.place.path in wiped
    ]
    if by_scripts and not operations.in_progress(workspace.repo):
        with suppress(StoreUnavailable):
            _report_crossings(workspace, by_scripts)


def report_restore(place: Place, restorer: Actor, before: FileLog) -> None:
    """Tell the live authors whose uncommitted lines a ``dibs restore`` has taken out of the file."""
    workspace, who = place.workspace, restorer.shown if restorer.session else "The person"
    text = f"{who} restored an earlier version of {clip(place.path, 200)}, which lacks uncommitted changes of yours."
    if history.restorable(workspace.state, [before.version]):
        text += f" `dibs history show {before.version}` has them, to write again where they still belong."
    messages = [
        Message(author, text, unless=(Back(before.key, before.content),))
        for author in work_in_progress.missing_since(place, before, restorer)
    ]
    with suppress(StoreUnavailable):
        alerts.send_locally(workspace, messages)


def _report_stale_scripts(workspace: Workspace, recorded: Sequence[Recorded]) -> None:
    """Tell an agent whose command has taken back what git had brought, which has no author to tell."""
    by_culprit: dict[Culprit, list[Recorded]] = defaultdict(list)
    for each in recorded:
        culprit = _culprit_of(each)
        if len(culprit.actors) == 1 and not culprit.deliberate and stale_scripts.reverts_git(each):
            by_culprit[culprit].append(each)
    for culprit, lost in by_culprit.items():
        paths = [each.place.path for each in lost]
        # A file that was clean until now has no kept version, since git has it.
        way_back = (
            _way_back(lost) if len(_versions(lost)) == len(lost) else " `git diff` shows what has gone."
        )
        text = (
            f"undid what git or a dibs command had changed in {listing(paths)} since you read it.{way_back}"
        )
        details = {
            "paths": paths[:100],
            "author": "git",
            "versions": _versions(lost)[:100],
            **_details(culprit),
        }
        loss_notices.report(workspace, Loss("overwrite", details, culprit, {}, {culprit.actor: text}))


def _is_contested(recorded: Recorded) -> bool:
    """Whether one agent wrote in a file where another had, and was not just repeating a refused write."""
    culprit = _culprit_of(recorded)
    if len(culprit.actors) != 1 or culprit.deliberate or recorded.by_git or recorded.moved_away:
        return False
    return any(each.key not in (culprit.actor.key, PERSON.key) for each in recorded.before.actors)


def tell(workspace: Workspace, found: Sequence[UndoneWork], removed_worktree: str = "") -> None:
    grouped: dict[tuple[Actor, Culprit, str, bool, bool], list[Recorded]] = defaultdict(list)
    for loss in sorted(found, key=lambda loss: loss.recorded.place.path):
        grouped[
            loss.victim, _culprit_of(loss.recorded), loss.parked_in, loss.in_progress, loss.as_a_fix
        ].append(loss.recorded)
    for (victim, culprit, stash, is_in_progress, as_a_fix), lost in grouped.items():
        paths, versions = [each.before.path for each in lost[:100]], _versions(lost)[:100]
        details = {"paths": paths, "author": victim.name, "versions": versions, **_details(culprit)}
        if is_in_progress:
            alerts.send_locally(workspace, _about_work_in_progress(victim, culprit.actor, lost, as_a_fix))
            journal.record(workspace, "overwrite", culprit.actor, **details)
        else:
            texts = _texts(workspace.local.snapshot(), victim, culprit, lost, stash, removed_worktree)
            unless = () if removed_worktree else _back_again(lost)
            loss_notices.report(
                workspace, Loss("" if stash else "overwrite", details, culprit, *texts, unless)
            )


def _texts(
    view: Snapshot, victim: Actor, culprit: Culprit, lost: list[Recorded], stash: str, removed_worktree: str
) -> tuple[dict[Actor, str], dict[Actor, str]]:
    """What the owner of the lost work is told, and what each culprit is told."""

    def account(whose: str, reader: Actor) -> str:
        if removed_worktree:
            where = f"the worktree {clip(removed_worktree, 300)}"
            return f"removed {where}, with {whose} to {listing(each.before.path for each in lost)}.{_way_back(lost)}"
        files = listing(each.place.seen_from(reader.worktree) for each in lost)
        if stash == losses.AUTOSTASH:
            return (
                f"parked {whose} to {files} in the autostash of a rebase or merge, which has stopped halfway. "
                "Nothing is lost: it comes back when that is finished or aborted. Do not write it again."
            )
        if stash:
            return f"put {whose} to {files} aside in {stash}. Nothing is lost: it comes back when that is popped."
        return f"undid {whose} to {files}.{_way_back(lost)}"

    heir, keys = ownership.heir(view, victim), {actor.key for actor in culprit.actors}
    to_owner, to_culprits = {}, {}
    if victim != PERSON and not (heir and keys == {heir.key}):
        whose = f"the change by your subagent {victim.shown}" if heir else "your change"
        to_owner[heir or victim] = account(whose, victim)
    if not stash and (not culprit.deliberate or victim == PERSON):
        theirs = "the person's change" if victim == PERSON else f"the change by {shown(victim)}"
        to_culprits = {actor: account(theirs, actor) for actor in culprit.actors if actor.key != victim.key}
    return to_owner, to_culprits


def _back_again(lost: Sequence[Recorded]) -> tuple[Back, ...]:
    return tuple(Back(each.before.key, each.before.content) for each in lost)


def _about_work_in_progress(
    author: Actor, fixer: Actor, lost: Sequence[Recorded], as_a_fix: bool
) -> list[Message]:
    """Alerts for the author, and for whoever changed its lines ``as_a_fix`` of a failed command.

    Those of a fix recur only after the author writes there again.
    """
    files, versions = listing(each.place.path for each in lost), _versions(lost)

    def is_theirs(log: FileLog, revision: Revision) -> bool:
        return any(each.key == author.key or is_parent(author, each) for each in log.authors_of(revision))

    latest = [
        (each.before.key, max(one.number for one in each.before.revisions if is_theirs(each.before, one)))
        for each in lost
    ]
    to_fixer = (
        f"You have removed or rewritten uncommitted lines of {author.shown} in {files}. They are work in progress, "
        f"and their author is told. Unless you two have agreed on this, put them back.{_way_back(lost)} "
        "That takes back the whole edit, so make any other part of it again. "
        "`dibs try -- COMMAND` tests your own lines without theirs."
    )
    kept = (
        f" `dibs history show {versions[0]}` has the file as it was."
        if len(versions) == 1
        else _way_back(lost)
    )
    if not as_a_fix:
        text = f"{fixer.shown} deleted uncommitted lines or words of yours in {files}."
        return [
            Message(author, f"{text} Read the file again before you go on.{kept}", unless=_back_again(lost))
        ]
    to_author = (
        f"{fixer.shown} removed or rewrote your uncommitted lines in {files}, after a command had failed for it. "
        f"Read the file again before you go on.{kept}"
    )
    topic, unless = f"{fixer.key} fixes {latest}", _back_again(lost)
    return [Message(author, to_author, topic, unless), Message(fixer, to_fixer, topic, unless)]


def _versions(lost: Sequence[Recorded]) -> list[str]:
    restorable = history.restorable(lost[0].place.workspace.state, (each.before.version for each in lost))
    return [each.before.version for each in lost if each.before.version in restorable]


def _way_back(lost: Sequence[Recorded]) -> str:
    versions = {each.before.path: each.before.version for each in lost if each.before.content != ABSENT}
    return loss_notices.way_back(lost[0].place.workspace.state, versions)


def _report_crossings(workspace: Workspace, recorded: list[Recorded]) -> None:
    crossed = defaultdict(list)
    by_path = {each.place.path: each for each in recorded}
    for lease, covered in leases.covering(workspace, workspace.store.snapshot(), list(by_path)):
        held_here = (lease.worktree, lease.machine) == (workspace.repo.root, workspace.machine)
        for path in covered:
            culprit = _culprit_of(by_path[path])
            # The command of a run is there to change what the run holds.
            is_let_in = all(map(lease.admits, culprit.actors)) or any(
                started(each, lease.owner) for each in culprit.actors
            )
            if not is_let_in and (held_here or by_path[path].explanation.cause != Cause.GIT):
                crossed[lease, culprit, held_here and lease.host in ("", RUN)].append(path)
    for (lease, culprit, unwatched), paths in crossed.items():
        _report_crossing(workspace, lease, culprit, paths, unwatched=unwatched)


def _report_crossing(
    workspace: Workspace, lease: Lease, culprit: Culprit, paths: list[str], *, unwatched: bool
) -> None:
    """Tell both sides of a crossed claim. An ``unwatched`` holder works here without hooks, so may be the writer."""
    topic = f"crossed {lease.id} {culprit.actor.key} {paths}"
    with workspace.store.transaction() as shared:
        unless = " (unless that was you, while it ran)" if unwatched else ""
        text = f"{culprit.to_others()} changed {listing(paths)}, which you have claimed{unless}. See `dibs history`."
        alerts.send_all(shared, [Message(lease.owner, text, topic, while_held=(lease.id,))])
        journal.add(
            shared, "cross", culprit.actor, paths=paths[:100], held_by=lease.agent, **_details(culprit)
        )
    unless = " (unless they did that themselves while it ran)" if unwatched else ""
    text = (
        f"{culprit.to_itself()} changed {listing(paths)}, claimed by {lease.describe(shared.now)}{unless}. "
        f"Tell them why with `dibs note --to {shlex.quote(lease.label or lease.agent)} MESSAGE`; "
        "`dibs history` has what was uncommitted there."
    )
    alerts.send_locally(
        workspace, [Message(each, text, topic) for each in culprit.actors if not lease.admits(each)]
    )
