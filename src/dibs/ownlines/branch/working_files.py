"""What the working files become when their applied versions change. Everyone's own lines stay in them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from dibs.agents.identity import Actor
from dibs.applied import versions
from dibs.applied.record import Applied
from dibs.git import conversion
from dibs.git.blobs import Difference
from dibs.git.repo import Repo
from dibs.ownlines import missing_lines
from dibs.ownlines.selection import Part
from dibs.text import printable
from dibs.textdiff.three_way import Clash
from dibs.worklog import uncommitted, writer
from dibs.worklog.applied_status import against_applied
from dibs.worklog.record import tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.uncommitted import FileBlame
from dibs.worklog.writer import FileUpdate
from dibs.workspace import Workspace


@dataclass
class FileChanges:
    """If there are clashes, the rest is of no use."""

    updates: dict[str, FileUpdate] = field(default_factory=dict)
    clashes: dict[str, Sequence[Clash]] = field(default_factory=dict)  # the file is "ours"
    blames: Mapping[str, FileBlame] = field(
        default_factory=dict
    )  # of the files that have someone's own lines


def plan(
    workspace: Workspace,
    caller: Actor,
    before: Applied,
    after: Applied,
    restored: Collection[str] = (),
    strict: Collection[str] = (),
) -> FileChanges:
    """For the files that a branch changes, before or after. Each also gets back what git has taken out of it.

    Those that are ``restored`` are looked at even if their versions stay. For ``strict``, see ``versions.recombined``.
    """
    repo, paths = workspace.repo, {*before.files, *after.files}
    old, new = (versions.of_paths(repo, each, paths) for each in (before, after))
    if not (wanted := sorted(path for path in paths if old[path] != new[path] or path in restored)):
        return FileChanges()
    # Before git is asked, so that the writer notices a save which git's answer does not cover.
    found = {path: writer.look(workspace, path) for path in wanted}
    checkout = against_applied(tracking.track_checkout(Recorder(workspace, caller)), before)
    every = uncommitted.blame_checkout(checkout)
    blames = {each.path: each for each in every}
    blames |= {each.renamed_from: each for each in every if each.renamed_from and new.get(each.renamed_from)}
    changes = FileChanges(blames=blames)
    for path in (path for path in wanted if not (old[path].is_submodule or new[path].is_submodule)):
        blame = blames.get(path)
        own = missing_lines.find(checkout, before, blame).rest() if blame else None
        is_ignored_file = found[path] and not old[path] and not blame
        if own or is_ignored_file:
            _merge(workspace, changes, path, Difference(old[path], new[path]), own, joins=path not in strict)
        elif (blame or old[path] != new[path]) and (found[path] or new[path]):
            changes.updates[path] = FileUpdate(found[path], new[path] or None, kept_by_git=True)
    changes.clashes |= dict.fromkeys(writer.obstacles(workspace, changes.updates), (Clash(),))
    return changes


def unstaged(repo: Repo, before: Applied, paths: Collection[str]) -> dict[str, Difference]:
    """Where a file was staged with just the branches' lines, a plain commit must not bring those back."""
    known = [each for each in before.versions if each.path in paths and each.old != each.new]
    staged = writer.staged(repo, (each.path for each in known))
    return {each.path: Difference(each.new, each.old) for each in known if staged[each.path] == each.new}


def _merge(
    workspace: Workspace,
    changes: FileChanges,
    path: str,
    change: Difference,
    own: Part | None,
    *,
    joins: bool,
) -> None:
    """``own`` is all that anyone has changed in the file, which may have moved it too."""
    place = own.blame.path if own else path
    on_disk = current = writer.read(workspace, place)
    if own and not own.blame.is_whole:
        if (on_disk and on_disk.data) != (own.blame.current and own.blame.current.data):
            raise writer.Stale(printable(place))
        current = own.content() if own.rest() else own.blame.current
    before, after = (conversion.content_of(workspace.repo, path, each) for each in (change.old, change.new))
    merged = versions.merge_contents(path, before, after, current, joins=joins and bool(before))
    if merged.clashes:
        changes.clashes[place] = merged.clashes
    elif merged.content != (own.blame.current if own else on_disk):
        changes.updates[place] = FileUpdate(on_disk, merged.content)
