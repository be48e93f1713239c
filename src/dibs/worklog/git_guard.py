"""Git commands in a shared checkout: refused only when they would drop or take another actor's work."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from dibs.git import landing, status
from dibs.git.outlook import WORKTREE, Outlook
from dibs.git.status import INDEX
from dibs.inbox.alerts import Message
from dibs.shell.effects import GitAction
from dibs.worklog import changes, git_advice, git_notices, git_reach, stashes, tracking
from dibs.worklog.authorship import Author, Life, may_commit, may_discard
from dibs.workspace import Place, Workspace

Authors = dict[str, list[Author]]  # by path


@dataclass(frozen=True)
class Finding:
    """What a git command would do to other actors' work."""

    refusal: str = ""
    paths: Sequence[str] = ()  # their files, for which it is refused
    notices: Sequence[Message] = ()  # for those whose work it touches all the same, if it runs
    dropped: Sequence[str] = ()  # all the files whose changes it drops


class Review:
    """The git commands of one shell command in one worktree, judged in order, before any of them has run."""

    def __init__(self, workspace: Workspace, writer: Life) -> None:
        self._workspace, self._writer = workspace, writer
        self._outlook = Outlook()
        self._pushed = 0

    def judge(self, action: GitAction, written: Collection[str]) -> Finding:
        """``written`` are the real paths that the shell command has written by then."""
        settled = action.settled(bool(action.ambiguous and status.commit_of(action.cwd, action.ambiguous)))
        if settled is None or settled.kind == "run_hooks":
            return Finding()
        match settled.kind:
            case "unstage":
                entries = self._outlook.uncommitted(settled.cwd, settled.pathspecs)
                self._outlook.unstage([entry.path for entry in entries])
                return Finding()
            case "abort" if not landing.is_rebasing(self._workspace.repo):
                return Finding()
            case "unstash":
                return self._unstash(settled)
            case "stash":
                return self._stash(settled, written)
            case "add" | "commit":
                return self._sweep(settled, written)
            case _:
                return self._discard(settled)

    def _stash(self, action: GitAction, written: Collection[str]) -> Finding:
        finding = self._discard(action)
        if finding.refusal or not (
            finding.dropped or git_reach.would_stash(self._workspace, action, written)
        ):
            return finding
        self._pushed += 1
        return replace(finding, refusal=stashes.judge_push(self._workspace, self._writer))

    def _unstash(self, action: GitAction) -> Finding:
        if self._pushed and stashes.ends_the_newest(action) and "clear" not in action.options:
            self._pushed -= 1
            return Finding()
        return Finding(stashes.judge(self._workspace, self._writer, action))

    def _discard(self, action: GitAction) -> Finding:
        paths = git_reach.discarded(self._workspace.repo, self._outlook, action)
        source = INDEX if action.kind == "stash" and "staged" in action.options else WORKTREE
        if not action.revision and (action.kind == "restore" or "keep-index" in action.options):
            found = self._unstaged_authors(paths)
        else:
            kept_in = ["HEAD", action.revision or "HEAD"]
            found = changes.authors(self._workspace, paths, of=source, missing_from=kept_in)
        theirs = self._unless_committed(self._protected(found, may_discard), source)
        foreign = self._of_other_sessions(found)
        own = [path for path in found if not theirs[path] and path not in foreign]
        notices = []
        if action.kind == "remove_worktree":
            lost = self._unless_committed(found, WORKTREE)
            notices = git_notices.losing_a_worktree(self._workspace, self._writer.actor, lost)
        return replace(_refusal(self._workspace, action, theirs, own), notices=notices, dropped=paths)

    def _sweep(self, action: GitAction, written: Collection[str]) -> Finding:
        taken = git_reach.swept(self._outlook, action)
        landing_work = landing.in_progress(self._workspace.repo)
        if action.kind == "add" or landing_work:
            found = self._unstaged_authors(taken)
        else:
            found = changes.authors(self._workspace, taken)
        named = {os.path.normpath(os.path.join(action.cwd, spec)) for spec in action.pathspecs}
        by_name = {path for path in found if self._file(path) in named}
        self._outlook.stage(taken)
        if action.kind == "commit":
            staged = git_reach.from_the_index(self._outlook, action)
            self._outlook.commit([*taken, *(entry.path for entry in staged if not entry.unstaged)])
            earlier = [entry.path for entry in staged if self._outlook.staged_version(entry.path) == INDEX]
            in_index = {} if landing_work else changes.authors(self._workspace, earlier, of=INDEX)
            found |= in_index
            # Whoever staged a file with its own work in it has been through this check.
            by_name.update(in_index)
        joint = {path for path in by_name if self._has_changed(path, found, written)}
        protected = self._protected(found, may_commit)
        foreign = {
            path for path in self._of_other_sessions(found) if not self._has_changed(path, found, written)
        }
        own = [path for path in found if protected[path] != found[path] and path not in foreign]
        own += [path for path in taken if path not in found and self._has_changed(path, {path: []}, written)]
        others = self._unless_committed(protected, WORKTREE, self._writer.reset_from)
        theirs = {path: others[path] for path in found if path not in joint}
        notices = [
            git_notices.taking_along(self._writer.actor, author.actor, path)
            for path in sorted(joint)
            for author in others[path]
        ]
        return replace(_refusal(self._workspace, action, theirs, own), notices=notices)

    def _of_other_sessions(self, found: Authors) -> set[str]:
        """What their finished subagents left is not defended, but is not to be advised as the writer's own."""
        inherited = git_notices.by_heir(self._workspace, found).items()
        return {
            path for heir, paths in inherited if heir.session != self._writer.actor.session for path in paths
        }

    def _unstaged_authors(self, paths: Sequence[str]) -> Authors:
        """Who has work in these files that will be neither committed nor in the index."""
        found: Authors = {}
        for version in (INDEX, "HEAD"):
            some = [path for path in paths if self._outlook.staged_version(path) == version]
            found |= changes.authors(self._workspace, some, missing_from=["HEAD", version])
        return found

    def _protected(self, found: Authors, may: Callable[[Life, Author], bool]) -> Authors:
        return {path: [each for each in found[path] if not may(self._writer, each)] for path in found}

    def _unless_committed(self, found: Authors, version: str, *commits: str) -> Authors:
        """A file that was brought over from another branch, or is being squashed, holds no uncommitted work."""
        at_stake = [path for path, authors in found.items() if authors]
        if not at_stake:
            return found
        lasting = [*filter(None, commits), *status.lasting_commits(self._workspace.repo)]
        safe = changes.safe_in(self._workspace, at_stake, lasting, of=version)
        return {path: [] if path in safe else authors for path, authors in found.items()}

    def _has_changed(self, path: str, authors: Authors, written: Collection[str]) -> bool:
        tracked = tracking.load(self._workspace.local.snapshot(), Place(self._workspace, path))
        keys = [*(each.actor.key for each in authors[path]), *(tracked.touched if tracked else ())]
        return self._writer.actor.key in keys or self._file(path) in written

    def _file(self, path: str) -> str:
        return os.path.normpath(self._workspace.repo.file(path))


def _refusal(workspace: Workspace, action: GitAction, theirs: Authors, own: list[str]) -> Finding:
    paths = [path for path, authors in theirs.items() if authors]
    return Finding(git_advice.refusal(workspace.repo, action, theirs, own), paths) if paths else Finding()
