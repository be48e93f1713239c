"""From git's account of a failed merge to the files and lines that clash."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence

from dibs.conflicts import lines
from dibs.conflicts.history import Pair
from dibs.conflicts.merge_tree import OURS, THEIRS, Failure
from dibs.conflicts.model import ConflictingFile
from dibs.git.run import git


def describe(
    root: str, env: Mapping[str, str], merges: Sequence[tuple[Pair, Sequence[Failure]]]
) -> list[tuple[ConflictingFile, ...]]:
    """For each merge of a pair of commits, its clashes in the order of their paths."""
    names = {name for _, failures in merges for failure in failures for name in _versions(failure)}
    contents = _read_blobs(root, env, names)

    def clash(pair: Pair, failure: Failure) -> ConflictingFile:
        if not failure.marked_up:
            return ConflictingFile(failure.path, failure.kind)
        merged, ours, theirs = (contents[name] for name in _versions(failure))
        our_lines, their_lines = lines.conflicting(merged, ours, theirs, pair)
        return ConflictingFile(failure.path, failure.kind, our_lines, their_lines)

    by_path = ({each.path: clash(pair, each) for each in failures} for pair, failures in merges)
    return [tuple(found[path] for path in sorted(found)) for found in by_path]


def _versions(failure: Failure) -> list[str]:
    return [failure.marked_up, failure.blobs[OURS], failure.blobs[THEIRS]] if failure.marked_up else []


def _read_blobs(root: str, env: Mapping[str, str], names: Iterable[str]) -> dict[str, bytes]:
    asked = {name: os.fsencode(name) for name in names}
    if not asked:
        return {}
    request = b"".join(name + b"\0" for name in asked.values())
    output = git(root, "cat-file", "--batch=%(objectsize)", "-z", stdin=request, env=env)
    stream = io.BytesIO(output)
    contents = {}
    for name, spelled in asked.items():
        missing = spelled + b" missing\n"
        if output.startswith(missing, stream.tell()):
            stream.read(len(missing))
            contents[name] = b""
        else:
            contents[name] = stream.read(int(stream.readline()) + 1)[:-1]
    return contents
