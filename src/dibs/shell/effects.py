"""The effects that a shell command can have on other people's work: writes to files, and git actions."""

from dataclasses import dataclass, replace
from enum import StrEnum

from dibs.events import Write


class GitKind(StrEnum):
    RESET_HARD = "reset_hard"  # resets the index and every tracked file to ``revision``
    ABORT = "abort"  # the same, to leave a rebase or one of its steps
    RESTORE = "restore"  # puts ``pathspecs`` back from ``revision``, or from the index
    FORCE_SWITCH = "force_switch"  # changes to the branch ``revision``, dropping changes to tracked files
    CLEAN = "clean"  # deletes untracked files
    STASH = "stash"  # moves changes into a stash; options: include-untracked, all, staged, keep-index
    UNSTASH = "unstash"  # ends the stash ``revision``; options: one of pop, drop, clear, branch
    ADD = "add"  # stages files; options: all, update, force, no-all
    UNSTAGE = "unstage"  # takes ``pathspecs`` out of the next commit; none means everything
    COMMIT = "commit"  # options: all, include, only, no-verify, amend
    RUN_HOOKS = "run_hooks"  # runs lint-staged or the pre-commit framework, which put unstaged edits aside
    REMOVE_WORKTREE = "remove_worktree"  # deletes the worktree at ``cwd``, with all that is uncommitted in it


@dataclass(frozen=True)
class GitAction:
    """A git command that may drop or take work."""

    cwd: str
    kind: GitKind
    pathspecs: tuple[str, ...] = ()  # as git gets them; none means the command's default scope
    revision: str = ""  # empty if there is none, or if only the running shell will know it
    options: frozenset[str] = frozenset()  # long names, without dashes
    arguments: tuple[str, ...] = ()  # for "clean": what follows ``git clean -n`` in a dry run of it
    ambiguous: str = ""  # the word after ``git checkout`` that may be a revision or a path
    delayed: bool = False  # it comes after a program that may run for long

    def settled(self, is_revision: bool) -> "GitAction | None":
        """The action, once git has said what ``ambiguous`` is. None for an ordinary change of branch."""
        if not self.ambiguous:
            return self
        others = self.pathspecs[1:]
        if not is_revision:
            return GitAction(self.cwd, GitKind.RESTORE, (self.ambiguous, *others), "", self.options)
        if others:
            return GitAction(self.cwd, GitKind.RESTORE, others, self.ambiguous, self.options)
        return replace(self, ambiguous="") if self.kind == GitKind.FORCE_SWITCH else None


Effect = Write | GitAction
