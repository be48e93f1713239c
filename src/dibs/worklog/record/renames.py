"""Telling a file that was moved from one that was deleted, so that its lines keep their authors."""

import os
from collections.abc import Mapping, Sequence

from dibs.textdiff import diff
from dibs.worklog.blame.contents import Contents
from dibs.worklog.record.scan import ScannedFile
from dibs.worklog.storage.revisions import ABSENT
from dibs.workspace import Workspace

_COMPARED = 400  # pairs of files, beyond those whose content is the same


def among(
    found: Sequence[ScannedFile], announced: Mapping[str, str], workspace: Workspace
) -> dict[str, ScannedFile]:
    """For the path of each file that was moved there, the scan of its old path.

    ``announced`` has the moves that a call said it would make, from the new path to the old.
    """
    gone = {each.place.path: each for each in found if each.content == ABSENT and _earlier(each) != ABSENT}
    changed = [each for each in found if each.content not in (ABSENT, _earlier(each))]
    paths = (each.place.path for each in changed)
    moved = {path: gone.pop(announced[path]) for path in paths if announced.get(path) in gone}
    by_content: dict[str, list[ScannedFile]] = {}
    for each in gone.values():
        by_content.setdefault(_earlier(each), []).append(each)
    for each in changed:
        if each.place.path not in moved and (sources := by_content.get(each.content)):
            moved[each.place.path] = source = max(sources[:50], key=lambda source: _same_name(source, each))
            sources.remove(source)
    left = [source for sources in by_content.values() for source in sources]
    new = [each for each in changed if _earlier(each) == ABSENT and each.place.path not in moved]
    return moved | _edited_on_the_way(left, new, Contents(workspace))


def _edited_on_the_way(
    gone: Sequence[ScannedFile], new: Sequence[ScannedFile], contents: Contents
) -> dict[str, ScannedFile]:
    """The files that were both moved and edited, by new path. As in git, half of their lines must be the same."""
    by_name = {os.path.basename(each.place.path): each for each in gone}
    pairs = [(by_name[name], each) for each in new if (name := os.path.basename(each.place.path)) in by_name]
    if len(gone) * len(new) <= _COMPARED:
        pairs += [(source, each) for source in gone for each in new]
    contents.prefetch((_earlier(source), source.place.path) for source, _ in pairs[:_COMPARED])
    scored = []
    for source, each in pairs[:_COMPARED]:
        old = contents.lines_or_whole(_earlier(source), source.place.path)
        now = contents.lines_or_whole(each.content, each.place.path)
        scored.append((len(diff.matches(old, now)) / max(len(old), len(now), 1), source, each))
    moved: dict[str, ScannedFile] = {}
    taken = set()
    for share, source, each in sorted(scored, key=lambda item: -item[0]):
        if share >= 0.5 and each.place.path not in moved and source.place.path not in taken:
            moved[each.place.path] = source
            taken.add(source.place.path)
    return moved


def _earlier(scanned: ScannedFile) -> str:
    if scanned.log:
        return scanned.log.content
    return scanned.base.id if scanned.base else ABSENT


def _same_name(first: ScannedFile, second: ScannedFile) -> bool:
    return os.path.basename(first.place.path) == os.path.basename(second.place.path)
