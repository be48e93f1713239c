"""``dibs try``: the caller's branch plus own lines, as a folder in which to run a command."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from dibs.agents.identity import Actor
from dibs.applied import state
from dibs.errors import DibsError
from dibs.git import index
from dibs.git.repo import Repo
from dibs.ownlines.branch import destination, pull_request
from dibs.ownlines.completion import Completion
from dibs.ownlines.private_tree import launch, trees
from dibs.ownlines.private_tree.kept_changes import TreeWatch
from dibs.ownlines.selection import Contents
from dibs.ownlines.tree_version import TreeVersion
from dibs.ownlines.work import Scope, Work, gather
from dibs.processes import ports
from dibs.system import files
from dibs.text import listing
from dibs.workspace import Workspace

_REFUSED = "Nothing was run"


@dataclass(frozen=True)
class Stage:
    """Where and how to start the command."""

    root: str
    commit: str  # what the tree holds beneath own lines; empty on an unborn branch
    cwd: str  # the caller's folder, in the tree
    command: Sequence[str]
    env: Mapping[str, str]
    warnings: Sequence[str]
    lock: int  # a command that inherits this descriptor keeps the tree to itself, even if dibs is killed
    # Takes the command's exit code, and returns what to say about the changes that were kept.
    finish: Callable[[int], Sequence[str]]


@dataclass(frozen=True)
class _TriedVersion:
    """What a command runs on."""

    commit: str  # empty on an unborn branch
    own_lines: Completion | None = None  # None if they were not asked for


@contextmanager
def prepared(
    workspace: Workspace,
    caller: Actor,
    scope: Scope,
    command: Sequence[str],
    *,
    branch: str = "",
    base: bool = False,
    keep: bool = False,
) -> Iterator[Stage]:
    """A ``branch`` is taken as it is committed. ``base`` is what that branch, or else the caller's, started from.

    With ``keep``, what the command changes lands in the checkout, as the caller's.
    """
    if keep and (branch or base or scope.by):
        raise DibsError("--keep works on your own lines, so leave out --by, --branch and --base")
    repo, version = workspace.repo, _version(workspace, caller, scope, branch, base)
    own = version.own_lines
    if own:
        own.match_lockfiles(version.commit, _REFUSED, must_match=not keep)

    def in_submodule(submodule: Repo) -> Contents:
        return _own_lines_in(workspace.at(submodule), caller, scope) if own else {}

    with trees.reserved(repo) as tree:
        # The tree's HEAD is detached, so that a command which commits there moves no branch.
        too_large = tree.fill(
            version.commit or trees.UNBORN,
            index.tree_of(repo, version.commit),
            own.contents if own else {},
            submodule_overlay=in_submodule,
            relocate_links=True,
        ).too_large
        cwd = tree.relocation.of_path(workspace.cwd) or tree.root
        files.make_folder(cwd)
        words, env = launch.in_tree(tree, workspace.cwd, command)
        warnings = [_left_out(too_large)] if too_large else []
        if own and (oversized := own.work.oversized_paths):
            warnings.append(f"the command runs without your changes to {listing(oversized)}: too large")
        warnings += own.lacking() if own else []
        finish: Callable[[int], Sequence[str]] = _keep_nothing
        if keep and own:
            watch = TreeWatch(tree, TreeVersion(repo, version.commit, own.contents), own.unmatched)
            finish = partial(watch.finish, own.work, caller, command)
        yield Stage(
            tree.root,
            version.commit,
            cwd,
            words,
            env | {"PWD": cwd} | ports.variables(workspace, caller),
            warnings,
            tree.lock,
            finish,
        )


def _keep_nothing(_: int) -> Sequence[str]:
    return ()


def _version(workspace: Workspace, caller: Actor, scope: Scope, branch: str, base: bool) -> _TriedVersion:
    if (branch and scope.by) or ((branch or base) and (scope.together_with or scope.with_needed)):
        raise DibsError("--branch and --base take no uncommitted lines, so leave out --by and --with")
    if branch:
        request = pull_request.of_branch(workspace.repo, state.load(workspace), branch)
        return _TriedVersion(request.base if base else request.tip)
    work = gather(workspace, caller, scope, with_unsure=True)
    target = destination.of_actor(workspace, work.applied, work.owner)
    if base:
        return _TriedVersion(
            pull_request.of_branch(workspace.repo, work.applied, target.name).base
            if target.name
            else target.tip
        )
    completion = _parted(work, scope)
    completion.place(target, _REFUSED)
    return _TriedVersion(target.tip, completion)


def _parted(work: Work, scope: Scope) -> Completion:
    completion = Completion(work, scope)
    completion.require_parted(_REFUSED, may_leave_out=False)
    return completion


def _own_lines_in(submodule: Workspace, caller: Actor, scope: Scope) -> Contents:
    """Own lines in a submodule. The scope's names are used only if the submodule's own work log knows them."""
    work = gather(submodule, caller, Scope(), with_unsure=True)
    names = [name for name in (scope.by, *scope.together_with) if name and _has_lines(work, name)]
    if names:
        by, *others = names if scope.by else ["", *names]
        work = gather(submodule, caller, Scope((), by, others), with_unsure=True)
    return {} if scope.by and not names else _parted(work, scope).work.contents()


def _has_lines(work: Work, name: str) -> bool:
    try:
        return any(map(work.roll.has_lines, work.roll.named(name)))
    except DibsError:
        return False


def _left_out(too_large: Sequence[str]) -> str:
    return (
        f"the command runs without {listing(too_large)}: too large to copy. "
        "If it needs that, pass that absolute path as an argument, and it gets the checkout's own"
    )
