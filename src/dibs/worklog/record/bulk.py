"""Untracked files that come by the thousand, such as an unignored ``node_modules``.

They get no log and their content is not kept. Each is attributed whole, by the commands that were running
when it last changed, so that bulk costs little and still has an author.
"""

import os
from collections import defaultdict
from collections.abc import Collection

from dibs import limits
from dibs.git import artifacts

_DRAFTS = 200


def folders_among(untracked: Collection[str]) -> dict[str, list[str]]:
    """The deepest folders that hold too many of these paths, each with its paths."""
    if len(untracked) <= limits.UNTRACKED_FILES:
        return {}
    by_depth: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path in untracked:
        by_depth[path.count("/")][path.rpartition("/")[0]].append(path)
    found = {}
    for depth in range(max(by_depth), -1, -1):
        for folder, paths in by_depth[depth].items():
            if len(paths) > limits.UNTRACKED_FILES:
                drafts = _drafts(folder, paths)
                found[folder or "."] = [path for path in paths if path not in drafts]
            elif depth:
                by_depth[depth - 1][folder.rpartition("/")[0]] += paths
    return found


def _drafts(folder: str, paths: Collection[str]) -> set[str]:
    """The few paths in a crowded folder that lie apart from the many, in another subfolder or with another ending."""
    groups = defaultdict(list)
    for path in paths:
        first, is_subfolder, _ = path[len(folder) :].lstrip("/").partition("/")
        if not artifacts.is_replaceable_file(path):
            groups[first if is_subfolder else "", os.path.splitext(path)[1]].append(path)
    for largest in (_DRAFTS, 20, 5, 1):
        drafts = {path for some in groups.values() if len(some) <= largest for path in some}
        if len(drafts) <= _DRAFTS:
            return drafts
    return set()
