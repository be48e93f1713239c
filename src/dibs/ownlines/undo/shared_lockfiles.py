"""What an undo leaves of a lockfile, where others' packages may need some of the lines that would go."""

from collections.abc import Sequence

from dibs.ownlines import selection
from dibs.ownlines.derived import lockfiles
from dibs.ownlines.derived.relocking import CannotRelock
from dibs.ownlines.selection import Contents
from dibs.ownlines.tree_version import TreeVersion
from dibs.ownlines.undo.files import FileUndo
from dibs.ownlines.work import Work
from dibs.textdiff.content import Content
from dibs.worklog.storage import disk
from dibs.worklog.writer import FileUpdate
from dibs.workspace import Place


def matching(work: Work, files: Sequence[FileUndo], left_out: dict[str, str]) -> list[FileUndo]:
    """The undos, with each such lockfile made to match the manifests that stay. If it cannot be, it is ``left_out``."""
    workspace, by_path = work.checkout.workspace, {each.own.blame.path: each for each in files}
    for lockfile in (
        each for each in lockfiles.shared(work) if each.path in by_path or each.path in left_out
    ):
        try:
            made = lockfile.relocked(TreeVersion(workspace.repo, work.head, _after(work, files)))
        except CannotRelock as reason:
            by_path.pop(lockfile.path, None)
            left_out[lockfile.path] = (
                f"others may need its packages, and {reason}. Run `{lockfile.manager.by_hand}`"
            )
            continue
        left_out.pop(lockfile.path, None)
        for path, content in made.items():
            planned = by_path.get(path)
            if (blame := work.blames_by_path.get(path)) and not (
                planned and planned.updates[path].new == content
            ):
                update = FileUpdate(blame.current, content)
                by_path[path] = FileUndo(selection.own(blame, work.is_own), {path: update})
    return [each for each in by_path.values() if any(one.old != one.new for one in each.updates.values())]


def _after(work: Work, files: Sequence[FileUndo]) -> Contents:
    """The files by which the checkout will differ from HEAD."""
    found: Contents = {}
    for path in (*work.applied.files, *work.blames_by_path):
        place = Place(work.checkout.workspace, path)
        data = disk.read(place, on_disk := disk.look(place.file))
        found[path] = None if data is None else Content(data, on_disk.mode)
    updates = (item for each in files for item in each.updates.items())
    return found | {path: each.new for path, each in updates if isinstance(each.new, Content | None)}
