"""What a command can do to other people's work."""

from dataclasses import dataclass, replace
from typing import Literal

from dibs.events import Write

# reset_hard    resets the index and every tracked file to ``revision``
# abort         the same, to leave a rebase or one of its steps
# restore       puts ``pathspecs`` back from ``revision``, or from the index
# force_switch  changes to the branch ``revision``, dropping changes to tracked files
# clean         deletes untracked files
# stash         moves changes into a stash; options: include-untracked, all, staged, keep-index
# unstash       ends the stash ``revision``; options: one of pop, drop, clear, branch
# add           stages files; options: all, update, force, no-all
# unstage       takes ``pathspecs`` out of the next commit; none means everything
# remove_worktree  deletes the worktree at ``cwd``, with all that is uncommitted in it
# commit        options: all, include, only, no-verify, amend
# run_hooks     runs lint-staged or the pre-commit framework, which put unstaged edits aside
GitKind = Literal[
    "reset_hard",
    "abort",
    "restore",
    "force_switch",
    "clean",
    "stash",
    "unstash",
    "add",
    "unstage",
    "commit",
    "run_hooks",
    "remove_worktree",
]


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
            return GitAction(self.cwd, "restore", (self.ambiguous, *others), "", self.options)
        if others:
            return GitAction(self.cwd, "restore", others, self.ambiguous, self.options)
        return replace(self, ambiguous="") if self.kind == "force_switch" else None


Effect = Write | GitAction
