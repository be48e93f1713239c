"""The Python API."""

import os
import subprocess
import warnings
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, Self

from dibs import hosts, journal
from dibs.agents import callers
from dibs.agents.identity import Actor
from dibs.claims import claiming, leases, releases, waiting, wording
from dibs.claims.lease import Conflict, Lease
from dibs.errors import DibsError
from dibs.fleet import account, agent_work, branch_list, forcing, naming, status, whole_blame
from dibs.fleet.agent_work import AgentWork
from dibs.fleet.branch_list import BranchList
from dibs.fleet.status import Status
from dibs.fleet.whole_blame import BlamedLine
from dibs.inbox import notes
from dibs.inbox.notes import Note
from dibs.names import explicit_name
from dibs.ownlines import adopting, merging, patches, undo
from dibs.ownlines.branch import shelving, switching
from dibs.ownlines.branch.shelving import Shelved
from dibs.ownlines.branch.switching import Switched
from dibs.ownlines.commit import committing
from dibs.ownlines.commit.committing import Commit
from dibs.ownlines.commit.git_commit import CommitFlags, NotCommitted
from dibs.ownlines.patches import Patch
from dibs.ownlines.private_tree import trying
from dibs.ownlines.refusals import Refused
from dibs.ownlines.undo import Undone
from dibs.ownlines.work import Scope
from dibs.store.records import Json
from dibs.sync import syncing
from dibs.sync.conflict_report import SyncConflict
from dibs.sync.outcome import Synced
from dibs.sync.pull import SyncRequest
from dibs.times import parse_duration, parse_instant
from dibs.worklog import writer
from dibs.workspace import Workspace, patterns

__all__ = [
    "AgentWork",
    "BlamedLine",
    "BranchList",
    "Claim",
    "Commit",
    "Conflict",
    "Denied",
    "Dibs",
    "DibsError",
    "Lease",
    "NotCommitted",
    "Note",
    "Patch",
    "Refused",
    "Shelved",
    "Status",
    "Switched",
    "SyncConflict",
    "Synced",
    "Undone",
]

PathLike = str | os.PathLike[str]
Duration = str | float | timedelta  # "1h30m", or seconds


class Denied(DibsError):
    """Someone else holds what was asked for, the wait timed out, or it would have been a deadlock."""

    def __init__(self, outcome: claiming.Outcome) -> None:
        super().__init__("\n".join(wording.of_claim(outcome)))
        self.conflicts = list(outcome.conflicts)
        self.deadlock = list(outcome.deadlock)
        self.timed_out = outcome.timed_out
        self._outcome = outcome

    def __reduce__(self) -> tuple[type[Self], tuple[claiming.Outcome]]:
        return type(self), (self._outcome,)  # so that it can cross from a worker process


class Claim:
    """A granted claim. As a context manager, it is released on the way out."""

    def __init__(self, dibs: "Dibs", lease: Lease) -> None:
        self.lease = lease
        self._dibs = dibs
        self._was_held_before = lease.renewals > 0

    def renew(self, ttl: Duration | None = None) -> None:
        renewed = claiming.renew(self._dibs._workspace(), self.lease.owner, _spelled(ttl), only=self.lease.id)
        if not renewed:
            raise DibsError(f"claim {self.lease.id} has ended; claim it again")
        self.lease = renewed[0]

    def release(self) -> None:
        """Release the claim. Does nothing if it has already ended or been handed on."""
        releases.release_lease(self._dibs._workspace(), self.lease)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._was_held_before:  # a nested block must not end the outer one's claim
            self.release()


class Dibs:
    """One agent in the repository that contains ``path``. Patterns are read as if typed in that folder."""

    def __init__(self, path: PathLike = ".", *, agent: str | None = None) -> None:
        self._path = os.path.abspath(path)
        if not os.path.exists(self._path):
            raise DibsError(f"{self._path} does not exist; name a folder inside a git repository")
        self._agent = explicit_name(agent)
        self._workspace()

    @property
    def name(self) -> str:
        return self._caller(strict=False)[1].name

    def claim(
        self,
        *patterns: PathLike,
        resources: Sequence[str] = (),
        reason: str = "",
        ttl: Duration | None = None,
        wait: bool = False,
        timeout: Duration | None = None,
    ) -> Claim:
        """Claim all the patterns and resources, or raise ``Denied`` and claim none. A ``timeout`` implies ``wait``."""
        workspace, actor = self._caller()
        wanted = claiming.request(
            workspace, actor, _words(patterns), resources=_names(resources), reason=reason, ttl=_spelled(ttl)
        )
        if timeout is not None:
            outcome = waiting.wait(workspace, wanted, _seconds(timeout))
        else:
            outcome = (waiting.wait if wait else claiming.claim)(workspace, wanted)
        if outcome.lease is None:
            raise Denied(outcome)
        return Claim(self, outcome.lease)

    def release(self, *patterns: PathLike, resources: Sequence[str] = (), force: bool = False) -> list[Lease]:
        """Release claims by pattern or lease id, or with none all of this agent's. ``force`` takes anyone's."""
        workspace, actor = self._caller()
        if force:
            return forcing.release(workspace, actor, _words(patterns), _names(resources))[0]
        selection = releases.select(workspace, _words(patterns), _names(resources))
        return releases.release(workspace, actor, selection)

    def renew(self, ttl: Duration | None = None) -> list[Lease]:
        return claiming.renew(*self._caller(), _spelled(ttl))

    def handoff(
        self, *patterns: PathLike, to: str, resources: Sequence[str] = (), note: str = ""
    ) -> list[Lease]:
        workspace, actor = self._caller()
        selection = releases.select(workspace, _words(patterns), _names(resources))
        return adopting.handoff(workspace, actor, selection, naming.label_for(workspace, to), note)

    def check(self, *paths: PathLike, resources: Sequence[str] = ()) -> list[Conflict]:
        """The claims that keep this agent out. Empty means free."""
        return list(claiming.check(*self._caller(strict=False), _words(paths), _names(resources)).conflicts)

    def status(self) -> Status:
        return status.visit(*self._caller(strict=False))

    def log(
        self, count: int | None = 20, *, by: str = "", path: PathLike | None = None, since: str = ""
    ) -> list[Json]:
        """The last events of the journal, oldest first. With ``since``, such as "2h", edits are among them."""
        workspace = self._workspace()
        leases.sweep_if_possible(workspace)
        touching = patterns.resolve(workspace, _words([path] if path else []))
        wanted = journal.Filter(naming.as_recorded(workspace, by), tuple(touching), account.start_at(since))
        return account.recent(workspace, count and max(count, 0), wanted)[0]

    def sync(
        self,
        ref: str = "",
        *,
        rebase: bool | None = None,
        branch: str = "",
        onto: str = "",
        resolve: bool = False,
    ) -> Synced:
        """Bring in upstream, or ``ref``, under everyone's uncommitted work. Raises ``SyncConflict``."""
        return syncing.sync(*self._caller(strict=False), SyncRequest(ref, rebase, branch, onto, resolve))

    def continue_sync(self, branch: str = "") -> Synced:
        """Finish a sync whose conflict has been resolved in ``SyncConflict.tree``."""
        return syncing.resume(*self._caller(strict=False), branch)

    def abort_sync(self, branch: str = "") -> None:
        syncing.abort(*self._caller(strict=False), branch)

    def note(self, message: str, *, to: str = "") -> Note:
        workspace, actor = self._caller()
        return notes.send(workspace, actor, message, naming.label_for(workspace, to))

    def notes(self) -> list[Note]:
        """Return the unread notes, and mark them as read."""
        return notes.read(*self._caller())[0]

    def diff(
        self,
        *paths: PathLike,
        by: str = "",
        together_with: Sequence[str] = (),
        with_needed: bool = False,
        branch: str = "",
    ) -> Patch:
        """This agent's own uncommitted lines, or another's. With ``branch``, all that is committed on that."""
        scope = Scope(_words(paths), by, _names(together_with), with_needed=with_needed)
        return patches.diff(*self._caller(strict=not (by or branch)), scope, branch)

    def switch(self, branch: str, *, create: bool = False, base: str = "") -> Switched:
        """Work for this branch from now on. Raises ``Refused`` if it conflicts with what the files hold."""
        return switching.switch(*self._caller(), branch, create=create, base=base)

    def shelve(self, branch: str = "") -> Shelved:
        """Take a branch's changes out of the files; with no name, this agent's. The branch keeps them."""
        return shelving.shelve(*self._caller(), branch)

    def branches(self) -> BranchList:
        """The agents' branches, and how far each has come. Nothing is fetched."""
        return branch_list.overview(*self._caller(strict=False))

    def show(self, name: str, *, since: Duration | datetime | None = None) -> AgentWork:
        """All that an agent did, committed or not. ``name`` may be its branch's."""
        return agent_work.show(*self._caller(strict=False), name, _instant(since))

    def blame(self, path: PathLike) -> list[BlamedLine]:
        """The agent and the task behind each line of a file, committed or not."""
        return whole_blame.blame(patterns.own_place(self._workspace(), *_words([path])))

    def commit(
        self,
        message: str | None,
        *paths: PathLike,
        by: str = "",
        together_with: Sequence[str] = (),
        with_needed: bool = False,
        branch: str = "",
        amend: bool = False,
        signoff: bool = False,
        trailers: Sequence[str] = (),
    ) -> Commit:
        """Commit own lines. Raises ``Refused`` if others are in the way, ``NotCommitted`` for a veto."""
        scope = Scope(_words(paths), by, _names(together_with), with_needed=with_needed)
        flags = CommitFlags(amend, signoff, _names(trailers))
        return committing.commit(*self._caller(), message, scope, branch, flags)

    def undo(
        self,
        *paths: PathLike,
        by: str = "",
        together_with: Sequence[str] = (),
        since: Duration | datetime | None = None,
    ) -> Undone:
        """Take out own uncommitted lines, or another's. ``since`` is a time, or how long ago that was."""
        workspace, actor = self._caller()
        scope = Scope(_words(paths), by, _names(together_with), _instant(since))
        return undo.undo(workspace, actor, undo.plan(workspace, actor, scope))

    def merge(self, path: PathLike) -> None:
        """Land this agent's last refused write to the file. Raises ``Refused`` for a conflict."""
        merging.merge(*self._caller(), *_words([path]))

    def try_run(
        self,
        command: Sequence[str],
        *,
        by: str = "",
        together_with: Sequence[str] = (),
        branch: str = "",
        base: bool = False,
        with_needed: bool = False,
        keep: bool = False,
        **options: Any,
    ) -> subprocess.CompletedProcess[Any]:
        """Run a command on this agent's branch plus its own lines, outside the checkout.

        The named options are as for ``dibs try``, and the others are ``subprocess.run``'s.
        """
        with trying.prepared(
            *self._caller(strict=not (by or branch)),
            Scope((), by, _names(together_with), with_needed=with_needed),
            command,
            branch=branch,
            base=base,
            keep=keep,
        ) as stage:
            for warning in stage.warnings:
                warnings.warn(warning, stacklevel=2)
            done = subprocess.run(stage.command, **{"cwd": stage.cwd, "env": stage.env, **options})
            stage.finish(done.returncode)
            return done

    def adopt(self, name: str, *paths: PathLike) -> list[str]:
        """Make an ended actor's lines this agent's own. Returns the files that have them."""
        return list(adopting.adopt(*self._caller(), name, _words(paths)).paths)

    def adopt_unsure(self, *places: PathLike, to: str = "") -> list[str]:
        """Say that this agent made the unsure changes at each ``PATH[:LINE[-LINE]]``. Returns the files."""
        return list(adopting.adopt_unsure(*self._caller(), _words(places), to).paths)

    def _workspace(self) -> Workspace:
        workspace = Workspace.open(self._path)
        writer.finish_interrupted(workspace)
        return workspace

    def _caller(self, *, strict: bool = True) -> tuple[Workspace, Actor]:
        workspace, sessions = self._workspace(), hosts.sessions_in(os.environ)
        return workspace, callers.of_command(workspace, self._agent, sessions, (), strict=strict)


def _words(paths: Sequence[PathLike]) -> list[str]:
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise DibsError('patterns are text or paths, one to an argument, as in claim("src", "docs")')
    return [os.fspath(path) for path in paths]


def _names(resources: Sequence[str]) -> Sequence[str]:
    return [resources] if isinstance(resources, str) else resources


def _seconds(duration: Duration) -> float:
    if isinstance(duration, str):
        return parse_duration(duration)
    return duration.total_seconds() if isinstance(duration, timedelta) else duration


def _instant(since: Duration | datetime | None) -> float:
    if isinstance(since, datetime):
        return since.timestamp()
    return 0.0 if since is None else parse_instant(_spelled(since) or "now")


def _spelled(duration: Duration | None) -> str | None:
    return duration if duration is None or isinstance(duration, str) else f"{_seconds(duration):.9f}s"
