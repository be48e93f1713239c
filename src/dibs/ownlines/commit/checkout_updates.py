"""How the checkout's files and index follow a commit, around everyone else's lines."""

from collections.abc import Mapping
from dataclasses import dataclass

from dibs import limits
from dibs.git import blobs, conversion, index
from dibs.git.blobs import Blob, Blobs, Difference
from dibs.git.repo import Repo
from dibs.ownlines import selection
from dibs.ownlines.work import Work
from dibs.textdiff import three_way
from dibs.textdiff.content import Content
from dibs.worklog import writer
from dibs.worklog.storage.revisions import Cause
from dibs.worklog.writer import Copy, FileUpdate
from dibs.workspace import Workspace


@dataclass(frozen=True)
class HookEdits:
    """Changes that hooks have made to some version of these files, to be made in other versions too."""

    repo: Repo
    differences: Mapping[str, Difference]

    def sides(self, path: str) -> tuple[Content | None, Content | None]:
        edit = self.differences.get(path, Difference(Blob(), Blob()))
        old, new = (conversion.content_of(self.repo, path, blob) for blob in (edit.old, edit.new))
        return old, new

    def applied_to(self, path: str, content: Content | None) -> Content | None:
        return three_way.carry_over(path, *self.sides(path), content) if path in self.differences else content


def file_updates(workspace: Workspace, work: Work, edits: HookEdits, cause: Cause) -> dict[str, FileUpdate]:
    moved = {blame.renamed_from: blame.path for blame in work.everyones if blame.renamed_from}
    updates = {}
    for path, edit in edits.differences.items():
        if edit.old.is_submodule or edit.new.is_submodule:
            continue
        place = moved.get(path, path)
        found = writer.look(workspace, place)
        if found.size <= limits.HISTORY_FILE_BYTES:
            current = writer.read(workspace, place)
            if (edited := edits.applied_to(path, current)) != current:
                updates[place] = FileUpdate(current, edited, cause)
        elif conversion.blob_ids_of_files(workspace.repo, [place]).get(place) == edit.old.id:
            updates[place] = FileUpdate(found, edit.new, cause, kept_by_git=True)
    blocked = writer.obstacles(workspace, updates)
    return {path: update for path, update in updates.items() if path not in blocked}


def copies(workspace: Workspace, files: Mapping[str, str]) -> dict[str, FileUpdate]:
    return {
        path: FileUpdate(writer.look(workspace, path), Copy(file), Cause.TOOL) for path, file in files.items()
    }


def index_updates(repo: Repo, work: Work, committed: Blobs, edits: HookEdits) -> dict[str, Difference]:
    """The index gets what the commit changed, so that the next plain commit takes nothing back.

    What others have staged stays. In a file that has nothing else uncommitted, the index gets the commit's.
    """
    base = index.tree_of(repo, work.head)
    parts = {path: part for part in work.parts for path in part.paths}
    outdated = _own_outdated_entries(work)
    paths = {*committed, *parts, *outdated}
    staged, in_head = writer.staged(repo, paths), blobs.in_tree(repo, base, paths)
    wanted = in_head | dict(committed)
    restaged: dict[str, Content | None] = {}
    for path in paths.difference(outdated):
        part, is_removed = parts.get(path), path in committed and not committed[path]
        is_plain = staged[path] in (in_head[path], wanted[path]) or wanted[path].is_submodule
        if is_plain or is_removed or (path in work.blames_by_path and not work.others_in(path)):
            continue
        content = conversion.content_of(repo, path, staged[path])
        if content and part:
            content = selection.changed(content, part.blame, part.__or__)
        restaged[path] = content and edits.applied_to(part.committed_path if part else path, content)
    wanted |= conversion.store(repo, base, restaged)
    return {path: Difference(staged[path], wanted[path]) for path in paths}


def unstaged_again(repo: Repo, work: Work, committed: Blobs) -> dict[str, Difference]:
    """What was staged from habit, and has now gone to another branch, must not wait in HEAD's index.

    A staged version that may have others' lines stays.
    """
    paths = {each.path for each in work.status.entries if each.staged and each.path in committed}
    if not paths:
        return {}
    staged, in_head = writer.staged(repo, paths), blobs.in_tree(repo, index.tree_of(repo, work.head), paths)
    own = (path for path in paths if staged[path] == committed[path] or not work.others_in(path))
    return {path: Difference(staged[path], in_head[path]) for path in own}


def _own_outdated_entries(work: Work) -> list[str]:
    """The paths at which an own version is staged, though the working file is again as HEAD has it."""
    found = []
    for entry in work.status.entries:
        log = work.checkout.logs.get(entry.path)
        if log and entry.index and entry.path not in work.blames_by_path and work.covers(entry.path):
            versions = [each for each in log.revisions if each.content == entry.index.id]
            authors = [author for each in versions for author in log.authors_of(each)]
            if authors and all(map(work.is_own, authors)):
                found.append(entry.path)
    return found
