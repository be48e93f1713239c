"""Taking one side of a conflict whole, which also drops the other side's lines that had merged cleanly."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from dibs.agents.identity import Actor
from dibs.branches import commits, makers
from dibs.branches.commits import GitCommit
from dibs.git import blobs, operations
from dibs.git.repo import Repo
from dibs.git.run import git, run_git, split_z, try_git
from dibs.system import environment, files, temporary
from dibs.worklog.storage.generated import is_generated
from dibs.workspace import Place, Workspace

_COMMITS_COMPARED = 200
_PATCH = ("-U0", "--no-color", "--no-ext-diff", "--no-textconv")


@dataclass(frozen=True)
class Stages:
    """The blobs of a conflict. Each is empty where that side has no such file."""

    base: str = ""
    ours: str = ""
    theirs: str = ""


@dataclass(frozen=True)
class DroppedSide:
    """What resolving one file takes back of others' commits."""

    path: str
    stages: Stages
    commits: Mapping[GitCommit, tuple[Actor, ...]]  # each with its makers, where they are known


def conflicts(repo: Repo, env: environment.Env | None = None) -> dict[str, Stages]:
    """The conflicts of the operation in progress, resolved or not, in which both sides have changed a file."""
    if not operations.in_progress(repo):
        return {}
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for kind in ("--resolve-undo", "--unmerged"):
        for line in split_z(git(repo.root, "ls-files", "-z", kind, env=env)):
            entry, _, path = line.partition("\t")
            _, blob, stage = entry.split()
            found[path][stage] = blob
    return {path: Stages(*map(each.__getitem__, "123")) for path, each in found.items() if len(each) == 3}


def dropped(
    workspace: Workspace, caller: Actor, conflicted: Mapping[str, Stages], resolved: Mapping[str, str]
) -> Iterator[DroppedSide]:
    """``resolved`` has the blob that each file is resolved to. The caller's own commits are its to drop."""
    view, repo = workspace.local.snapshot(), workspace.repo
    for path, blob in resolved.items():
        stages = conflicted[path]
        if blob not in (stages.ours, stages.theirs) or is_generated(Place(workspace, path)):
            continue
        if lost := _cleanly_merged(repo, stages, keeps_ours=blob == stages.ours):
            known, theirs = makers.load(view), {}
            for commit in commits.named(
                repo, _commits_with(repo, path, lost, keeps_ours=blob == stages.ours)
            ):
                made_by = made.makers if (made := known.of(commit)) else ()
                if not made_by or not all(makers.is_own(view, caller, maker) for maker in made_by):
                    theirs[commit] = tuple(made_by)
            if theirs:
                yield DroppedSide(path, stages, theirs)


def _cleanly_merged(repo: Repo, stages: Stages, *, keeps_ours: bool) -> set[bytes]:
    """The other side's changes outside the conflicts, as the lines of a patch. A binary file has none."""
    kept, other = (stages.ours, stages.theirs) if keeps_ours else (stages.theirs, stages.ours)
    data = blobs.read(repo, [kept, stages.base, other])
    if not data.keys() >= {kept, stages.base, other}:
        return set()
    with temporary.folder() as folder:
        for name, blob in (("kept", kept), ("merged", kept), ("base", stages.base), ("other", other)):
            files.write_atomic(os.path.join(folder, name), data[blob], files.PRIVATE)
        try_git(folder, "merge-file", "--ours", "merged", "base", "other")
        return _changed_lines(run_git(folder, "diff", "--no-index", *_PATCH, "kept", "merged").stdout)


def _commits_with(repo: Repo, path: str, lines: set[bytes], *, keeps_ours: bool) -> list[str]:
    """The dropped side's commits that made any of these changes."""
    ranges = [f"{base}..{tip}" if keeps_ours else f"{tip}..HEAD" for base, tip in operations.incoming(repo)]
    flags = (
        "--format=%x00%H",
        "--no-show-signature",
        "--follow",
        f"--max-count={_COMMITS_COMPARED}",
        *_PATCH,
    )
    log = try_git(repo.root, "--literal-pathspecs", "log", *flags, *ranges, "--", path) if ranges else None
    patches = (each.partition(b"\n") for each in (log or b"").split(b"\0")[1:])
    return [commit.decode() for commit, _, patch in patches if lines & _changed_lines(patch)]


def _changed_lines(patch: bytes) -> set[bytes]:
    """A patch's added and removed lines, with their signs. Blank ones could be anybody's."""
    body = patch.partition(b"\n@@")[2].splitlines()
    return {line for line in body if line.startswith((b"+", b"-")) and line[1:].strip()}
