"""Git commands that move HEAD or a branch, make commits or push them. See ``ref_steps`` for the result."""

import os
from collections.abc import Callable, Iterator

from dibs.git.repo import enclosing
from dibs.shell import options
from dibs.shell import ref_steps as steps
from dibs.shell.options import Arguments
from dibs.shell.ref_steps import RefChange, RefStep
from dibs.shell.scope import UNKNOWN, ShellScope, known
from dibs.system import paths

Changes = Iterator[RefChange]


def record_git(subcommand: str, arguments: list[str], scope: ShellScope) -> None:
    if subcommand in _COMMANDS:
        read, description = _COMMANDS[subcommand]
        given = options.parse(arguments, description + " h|help q|quiet")
        if not given.has("help", "dry-run"):
            _record(read(given, scope), scope)


def record_other_program(name: str, arguments: list[str], scope: ShellScope) -> None:
    """Record what ``dibs`` and ``gh`` do with branches."""
    match [name, *arguments]:
        case ["dibs", "commit" | "switch" as subcommand, *rest]:
            given, scope = options.parse(rest, _DIBS_OPTIONS), scope.subshell()
            for folder in given.values("folder")[-1:]:
                scope.enter(folder)
            if not given.has("help"):
                _record(_dibs(subcommand, given), scope)
        case ["gh", "pr", "checkout", *rest] if not {"-h", "--help"} & {*rest}:
            _record(iter([steps.Switch(UNKNOWN)]), scope)
        case ["gh", "pr", "create" | "new", *rest]:
            given = options.parse(rest, _PULL_REQUEST_OPTIONS)
            names_a_branch = given.has("head") and not _is_heads_name(given.value("head"), scope)
            if not names_a_branch and not given.has("help"):
                _record(iter([steps.OpenPullRequest(given.value("base"))]), scope)


def worktree_named(word: str, scope: ShellScope) -> str:
    """The root of the worktree that ``word`` names. Git accepts the end of a path, if it fits one worktree."""
    repo = next(enclosing(os.path.realpath(scope.cwd)), None) if known(scope.cwd) else None
    roots = [each.root for each in repo.worktrees() if each.root.endswith(os.sep + word)] if repo else []
    return roots[0] if len(roots) == 1 else word


def revision_named(word: str) -> str:
    return "@{-1}" if word == "-" else word


def _record(changes: Changes, scope: ShellScope) -> None:
    forecast = scope.forecast
    if known(scope.cwd) and forecast.repositories.isdisjoint(paths.ancestors(scope.cwd)):
        forecast.ref_steps += [RefStep(scope.cwd, change, forecast.delayed) for change in changes]


def _branch_ref(name: str) -> str:
    return name if name.startswith("refs/") else f"refs/heads/{name}"


def _is_heads_name(word: str, scope: ShellScope) -> bool:
    """Whether the shell computes the word, and has just asked git for the name of the current branch."""
    return word == UNKNOWN and any(each in _NAMING_HEAD for each in scope.forecast.programs[-2:])


def _dibs(subcommand: str, given: Arguments) -> Changes:
    if subcommand == "switch":
        yield from map(steps.ChooseBranch, given.operands[:1])
    elif not given.has("branch"):
        yield steps.MakeCommit(uses_index=False)
    elif not given.has("by"):
        yield steps.ChooseBranch(given.value("branch"))


def _checkout(given: Arguments, scope: ShellScope) -> Changes:
    words, cut = given.operands, given.before_dashes
    pathspecs = words[1 if cut is None else cut :]
    if pathspecs or given.has("patch", "pathspec-from-file"):
        yield steps.ChangeIndex(tuple(pathspecs))
    elif not known(*words) and cut is None and not given.has("create", "force-create", "orphan", "detach"):
        yield steps.ChangeIndex()  # it is as likely to be a path as a branch
    else:  # if its one word turns out to be no revision, it is a path
        yield from _switch(given, scope)


def _switch(given: Arguments, scope: ShellScope) -> Changes:
    target = revision_named(given.operands[0]) if given.operands else "HEAD"
    new = given.value("create") or given.value("force-create") or given.value("orphan")
    if not new and given.has("track"):
        new = target.removeprefix("refs/").removeprefix("remotes/").partition("/")[2]
    if given.operands or new or given.has("detach"):
        yield steps.Switch(target, new, given.has("force-create"), given.has("orphan"), given.has("detach"))


def _symbolic_ref(given: Arguments, scope: ShellScope) -> Changes:
    if len(given.operands) == 2 and given.operands[0] == "HEAD":
        yield steps.Switch(given.operands[1].removeprefix("refs/heads/"))


def _bisect(given: Arguments, scope: ShellScope) -> Changes:
    verb, *revisions = given.operands[: given.before_dashes] or [""]
    starts_at_once = verb == "start" and len(revisions) > 1 and not given.has("no-checkout")
    if starts_at_once or verb in ("good", "old"):
        yield steps.Switch(UNKNOWN, detaches=True)


def _stash(given: Arguments, scope: ShellScope) -> Changes:
    if given.operands[:1] == ["branch"] and given.operands[1:]:
        yield steps.Switch(f"{[*given.operands, 'stash'][2]}^", given.operands[1])
    elif given.operands[:1] not in (["list"], ["show"]):
        yield steps.ChangeIndex()


def _add(given: Arguments, scope: ShellScope) -> Changes:
    if given.has("patch") or not known(*given.operands):
        yield steps.ChangeIndex()
    elif given.operands or given.has("all", "update"):
        yield steps.StageFiles(tuple(given.operands))


def _change_paths(given: Arguments, scope: ShellScope) -> Changes:
    yield steps.ChangeIndex(tuple(given.operands) if known(*given.operands) else ())


def _change_index(given: Arguments, scope: ShellScope) -> Changes:
    yield steps.ChangeIndex()


def _commit(given: Arguments, scope: ShellScope) -> Changes:
    only_named = given.has("only") or (bool(given.operands) and not given.has("include"))
    stages = steps.StageFiles(tuple(given.operands)) if given.operands or given.has("all") else None
    index_file = scope.value("GIT_INDEX_FILE") if "GIT_INDEX_FILE" in scope.exported else ""
    yield steps.MakeCommit(given.has("amend"), stages, not only_named, index_file, is_git_commit=True)


def _reset(given: Arguments, scope: ShellScope) -> Changes:
    words, cut = given.operands, given.before_dashes
    if words[1 if cut is None else cut :] or given.has("patch", "pathspec-from-file"):
        yield steps.ChangeIndex(tuple(words))  # a word that is a revision matches no path
    else:
        modes = (name for name, _ in reversed(given.given) if name in ("soft", "hard", "merge", "keep"))
        yield steps.Reset(words[0] if words else "HEAD", next(modes, "mixed"))


def _sequencer(
    operation: str, begin: Callable[[Arguments], Changes]
) -> Callable[[Arguments, ShellScope], Changes]:
    """Make the reader of a command that can stop halfway and then be continued or aborted, such as a merge."""

    def read(given: Arguments, scope: ShellScope) -> Changes:
        if given.has("abort"):
            yield steps.Abort(operation)
        elif given.has("skip") and operation == "rebase":
            yield steps.SkipCommit()
        elif given.has("continue", "skip", "quit", "edit-todo", "show-current-patch"):
            yield steps.ChangeIndex()
        else:
            if operation in ("cherry-pick", "revert", "am"):
                kept = [_PICKING_KEPT[name] + value for name, value in given.given if name in _PICKING_KEPT]
                yield steps.ApplyCommits(operation, (*kept, *given.operands))
            yield from begin(given)

    return read


def _merge(given: Arguments) -> Changes:
    yield steps.Merge(tuple(map(revision_named, given.operands))) if given.operands else steps.Merge()


def _cherry_pick(given: Arguments) -> Changes:
    yield steps.CherryPick(tuple(map(revision_named, given.operands)))


def _new_commit(given: Arguments) -> Changes:
    yield steps.ChangeIndex()
    if not given.has("no-commit"):
        yield steps.MakeCommit(uses_index=False)


def _rebase(given: Arguments) -> Changes:
    words = ["", *given.operands] if given.has("root") else given.operands or ["@{upstream}"]
    if words[1:]:
        yield steps.Switch(words[1])
    yield steps.Rebase(revision_named(words[0]), given.value("onto"), given.has("autosquash"))


def _pull(given: Arguments, scope: ShellScope) -> Changes:
    remote, *branches = given.operands or [""]
    revisions = tuple(name if remote == "." else f"{remote}/{name}" for name in branches)
    yield steps.Merge(revisions) if revisions else steps.Merge()


def _fetch(given: Arguments, scope: ShellScope) -> Changes:
    """The refs that a fetch overwrites. Only a refspec that forces a local branch can drop commits."""
    remote, *refspecs = given.operands or [""]
    for refspec in refspecs:
        source, _, destination = refspec.removeprefix("+").partition(":")
        if destination and (refspec.startswith("+") or given.has("force")):
            target = source if remote == "." else f"{remote}/{source.removeprefix('refs/heads/')}"
            yield steps.SetRef(_branch_ref(destination), target, overwrites=True)


def _branch(given: Arguments, scope: ShellScope) -> Changes:
    words, forced = given.operands, given.has("force", "D", "M", "C")
    if not words or given.has("list", "remotes", "set-upstream-to", "unset-upstream", "edit-description"):
        return
    if given.has("delete", "D"):
        # Without force, git itself keeps a branch that is not merged.
        yield from (steps.DeleteRef(_branch_ref(word)) for word in words if forced)
    elif given.has("move", "M"):
        yield steps.RenameBranch(words[0] if words[1:] else "", words[-1], forced)
    elif given.has("copy", "C"):
        yield steps.SetRef(_branch_ref(words[-1]), words[0] if words[1:] else "HEAD", forced)
    else:
        yield steps.SetRef(_branch_ref(words[0]), [*words, "HEAD"][1], forced)


def _tag(given: Arguments, scope: ShellScope) -> Changes:
    if given.operands and not given.has("list", "delete", "verify"):
        yield steps.SetRef(f"refs/tags/{given.operands[0]}", [*given.operands, "HEAD"][1], given.has("force"))


def _update_ref(given: Arguments, scope: ShellScope) -> Changes:
    ref, target, *_ = [*given.operands, "", ""]
    if ref and (given.has("d") or set(target) == {"0"}):
        yield steps.DeleteRef(ref)
    elif target:
        yield steps.SetRef(ref, target, overwrites=True)


def _push(given: Arguments, scope: ShellScope) -> Changes:
    remote, *refspecs = given.operands or [given.value("repo")]
    refspecs = ["HEAD" if _is_heads_name(each, scope) else each for each in refspecs]
    leases = [value.partition(":")[0] for value in given.values("force-with-lease")]
    names = given.names() | ({"force"} if "" in leases else set())
    yield steps.Push(remote, tuple(refspecs), names, tuple(filter(None, leases)))


def _worktree(given: Arguments, scope: ShellScope) -> Changes:
    verb, *words = given.operands or [""]
    if verb == "remove" and words and (root := scope.path(worktree_named(words[0], scope))):
        yield steps.RemoveWorktree(os.path.realpath(root))
    elif verb == "add" and words and (branch := given.value("b") or given.value("B")):
        yield steps.SetRef(_branch_ref(branch), [*words, "HEAD"][1], given.has("B"))


# Options that only show what would happen are all called "dry-run", and those that ask first "patch".
ADD_OPTIONS = (
    "A|no-ignore-removal|all ignore-removal|no-all u|update f|force n|dry-run p|i|interactive|patch "
    "N|intent-to-add e|edit chmod="
)
COMMIT_OPTIONS = (
    "a|all i|include o|only n|no-verify verify amend short|porcelain|long|dry-run p|interactive|patch "
    "m|message= F|file= C|reuse-message= c|reedit-message= t|template= author= date= cleanup= fixup= squash= "
    "trailer= S|gpg-sign? u|untracked-files? s|signoff e|edit no-edit v|verbose allow-empty"
)
_NAMING_HEAD = (
    ("git", "branch", "--show-current"),
    ("git", "rev-parse", "--abbrev-ref", "HEAD"),
    ("git", "symbolic-ref", "--short", "HEAD"),
)
_DIBS_OPTIONS = "m|message= F|file= trailer= with= by= branch= base= agent= C|folder= h|help"
_PULL_REQUEST_OPTIONS = (
    "H|head= B|base= t|title= b|body= F|body-file= a|assignee= l|label= m|milestone= p|project= r|reviewer= "
    "T|template= R|repo= h|help"
)
_SWITCHING = "orphan= d|detach t|track? p|patch conflict= pathspec-from-file="
_STOPPABLE = "abort continue skip quit X|strategy-option= S|gpg-sign? cleanup="
_PICKING = f"{_STOPPABLE} strategy= m|mainline= n|no-commit s|signoff"
_PICKING_KEPT = {"mainline": "-m", "strategy-option": "-X", "x": "-x", "signoff": "-s"}
_MERGING = f"{_STOPPABLE} s|strategy= m|message= F|file= into-name="
_FETCHING = "f|force dry-run depth= deepen= j|jobs= upload-pack= shallow-since= o|server-option="
_BRANCH = (
    "d|delete D m|move M c|copy C f|force r|remotes t|track? u|set-upstream-to= unset-upstream edit-description "
    "l|a|all|contains|no-contains|merged|no-merged|points-at|list sort= format="
)
_PUSH = (
    "f|force force-with-lease? force-if-includes d|delete mirror branches|all prune tags n|dry-run repo= "
    "o|push-option= receive-pack|exec= recurse-submodules="
)
_COMMANDS: dict[str, tuple[Callable[[Arguments, ShellScope], Changes], str]] = {
    "add": (_add, ADD_OPTIONS),
    "am": (_sequencer("am", _new_commit), _STOPPABLE),
    "apply": (_change_index, ""),
    "bisect": (_bisect, ""),
    "branch": (_branch, _BRANCH),
    "checkout": (_checkout, f"b|create= B|force-create= {_SWITCHING}"),
    "cherry-pick": (_sequencer("cherry-pick", _cherry_pick), _PICKING),
    "commit": (_commit, COMMIT_OPTIONS),
    "fetch": (_fetch, _FETCHING),
    "merge": (_sequencer("merge", _merge), _MERGING),
    "mv": (_change_paths, "n|dry-run"),
    "pull": (_pull, f"{_FETCHING} s|strategy= X|strategy-option= S|gpg-sign? r|rebase?"),
    "push": (_push, _PUSH),
    "read-tree": (_change_index, "n|dry-run"),
    "rebase": (_sequencer("rebase", _rebase), f"{_STOPPABLE} s|strategy= onto= x|exec= root autosquash"),
    "reset": (_reset, "soft mixed hard merge keep p|patch pathspec-from-file="),
    "restore": (_change_paths, "s|source="),
    "revert": (_sequencer("revert", _new_commit), _PICKING),
    "rm": (_change_paths, "n|dry-run"),
    "stage": (_add, ADD_OPTIONS),
    "stash": (_stash, "m|message="),
    "switch": (_switch, f"c|create= C|force-create= f|discard-changes|force {_SWITCHING}"),
    "symbolic-ref": (_symbolic_ref, "m="),
    "tag": (_tag, "f|force d|delete v|verify l|n|contains|merged|points-at|list m|message= F|file= u="),
    "update-index": (_change_paths, ""),
    "update-ref": (_update_ref, "m="),
    "worktree": (_worktree, "b= B= reason="),
}
