"""Changing working files on request: under the edit locks, and only once what they hold has been kept."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from dibs import limits
from dibs.agents import calls
from dibs.agents.calls import Locks, OpenCall
from dibs.agents.identity import Actor
from dibs.errors import DibsError, StoreUnavailable
from dibs.text import clip, listing
from dibs.textdiff.content import Content
from dibs.worklog.record import edit_locks, tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.storage import disk, objects
from dibs.worklog.storage.recorded import Explanation
from dibs.worklog.storage.revisions import PERSON, Cause, FileLog
from dibs.workspace import Place, Workspace


class Rewriter:
    """Use through ``rewriting``."""

    def __init__(self, workspace: Workspace, actor: Actor, logs: Mapping[str, FileLog]) -> None:
        self._workspace, self._actor = workspace, actor
        self.logs = logs  # by path, as the files were found; a file that is not there may have none

    def replaced(self, path: str) -> str:
        """The id of the version that keeps what the file held; empty if there was no file."""
        return self.logs[path].version if path in self.logs else ""

    def read(self, path: str) -> Content | None:
        place = Place(self._workspace, path)
        on_disk = disk.look(place.file)
        return None if (data := disk.read(place, on_disk)) is None else Content(data, on_disk.mode)

    def write(self, path: str, content: Content | None, cause: Cause) -> None:
        """Replace or remove a file. With ``Cause.GIT``, every line keeps its earlier author."""
        self.write_all({path: content}, cause)

    def write_all(self, contents: Mapping[str, Content | None], cause: Cause) -> None:
        """All or none. They are recorded together, so that a file which moves keeps its lines' authors."""
        earlier = {path: self.read(path) for path in contents}
        try:
            self._put(contents)
        except BaseException:
            self._put({path: content for path, content in earlier.items() if content != self.read(path)})
            raise
        self.record(list(contents), cause)

    def record(self, paths: Sequence[str], cause: Cause) -> None:
        """Record files that the caller has changed in some other way, such as through git."""
        note_written(self._workspace, self._actor, paths, cause)  # each that existed has a log by now

    def _put(self, contents: Mapping[str, Content | None]) -> None:
        for path, content in contents.items():
            disk.write(Place(self._workspace, path), content)
        for path in (path for path, content in contents.items() if content is None and "/" in path):
            with suppress(OSError):  # as git does with the folders that a file leaves empty
                os.removedirs(os.path.dirname(self._workspace.repo.file(path)))


@contextmanager
def rewriting(
    workspace: Workspace, actor: Actor, paths: Sequence[str], *, kept_by_git: bool = False
) -> Iterator[Rewriter]:
    """Hold the edit locks on these files. Raises DibsError if they are held, or if a file cannot be kept first.

    With ``kept_by_git``, the caller has put what the files hold into git's object store, whatever their size.
    """
    places = [Place(workspace, path) for path in paths]
    for place in places:
        if disk.is_behind_a_link(place) or (os.path.isdir(place.file) and not os.path.islink(place.file)):
            raise DibsError(
                f"{clip(place.path, 200)} is now a folder or lies behind a link; move that away first"
            )
    locks = Locks(tuple(map(calls.target_at, places)))
    call = OpenCall(actor.key + calls.id_suffix(os.urandom(8).hex()), actor, locks=locks)
    if holder := edit_locks.open_call(workspace, call, limits.EDIT_LOCK_WAIT):
        raise DibsError(f"{holder.actor.shown} is writing {listing(paths)} right now; try again shortly")
    try:
        logs = tracking.track_files(Recorder(workspace, actor, opening=call.key), paths).logs
        unkept = [place.path for place in places if not _is_kept(place, logs.get(place.path))]
        if unkept and not kept_by_git:
            raise DibsError(
                f"{listing(unkept)} cannot be kept first (it is too large, or the disk is full); "
                "move it away and try again"
            )
        yield Rewriter(workspace, actor, logs)
    finally:
        with suppress(StoreUnavailable):
            edit_locks.release(workspace, call)


def note_written(
    workspace: Workspace,
    actor: Actor,
    paths: Sequence[str],
    cause: Cause = Cause.TOOL,
    *,
    existed: bool = False,
) -> None:
    """Record files that dibs itself has just written for an actor. Outside a host, that is the person."""
    target = calls.Target(existed=existed)
    known = Explanation(cause, (actor if actor.session else PERSON,), target)
    tracking.track_files(Recorder(workspace, actor, known=known), paths)


def _is_kept(place: Place, log: FileLog | None) -> bool:
    return not disk.look(place.file).exists or bool(log and objects.has(place.workspace.state, log.content))
