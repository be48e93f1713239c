"""Git commands that take uncommitted work out of the files: resets, restores, cleans, aborts and stashes."""

from collections.abc import Collection, Sequence

from dibs.agents.actors import Life
from dibs.branches import checkouts, refs
from dibs.git import ancestry, operations
from dibs.git.blobs import INDEX
from dibs.git.status_forecast import WORKTREE
from dibs.guards import stashes as stash_guard
from dibs.guards import uncommitted_work
from dibs.guards.objection import Objection
from dibs.guards.uncommitted_work import Ruling
from dibs.hooks.checks import git_advice, git_scope
from dibs.hooks.checks.git_authors import CheckoutWork, actors_in
from dibs.shell.effects import GitAction, GitKind
from dibs.text import listing
from dibs.worklog.overwrite.protection import Roster, may_discard
from dibs.worklog.record import stashes
from dibs.worklog.storage import logs
from dibs.worklog.storage.generated import is_lockfile
from dibs.worklog.work_at_stake import Authors
from dibs.workspace import Place, Workspace

_DISCARDS = {
    GitKind.RESET_HARD,
    GitKind.RESTORE,
    GitKind.FORCE_SWITCH,
    GitKind.CLEAN,
    GitKind.REMOVE_WORKTREE,
}


class DiscardReview:
    def __init__(self, work: CheckoutWork) -> None:
        self._work, self._workspace, self._writer = work, work.workspace, work.writer
        self.dropped: list[str] = []  # the files whose changes the actions drop
        self._pushed: list[Authors] = []  # the work in each stash that the command has made by now
        self._lockfiles: Authors = {}  # the work in those that the action under review drops

    def check(self, action: GitAction, written: Collection[str]) -> list[Objection | None]:
        self._lockfiles = {}
        return [self._check_files(action, written), self._check_lockfiles(action)]

    def _check_files(self, action: GitAction, written: Collection[str]) -> Objection | None:
        match action.kind:
            case GitKind.UNSTASH:
                return self._end_stash(action)
            case GitKind.STASH:
                return self._make_stash(action, written)
            case GitKind.ABORT if not operations.is_rebasing(self._workspace.repo):
                return None
        found = self._dropped_by(action)
        if action.kind == GitKind.ABORT and "abort" in action.options:
            found = self._without_starters(found)
        return self._discard(action, uncommitted_work.check_discard(self._writer, found), found)

    def _check_lockfiles(self, action: GitAction) -> Objection | None:
        """The objection to dropping others' changes in lockfiles. It is raised once, as they can be remade."""
        theirs = uncommitted_work.check_discard(self._writer, self._lockfiles).refused
        if not theirs or action.kind not in _DISCARDS:
            return None
        text = git_advice.refusal_for_lockfiles(theirs)
        return Objection("git", text, list(theirs), topics=[_topic(action, theirs)])

    def _without_starters(self, found: Authors) -> Authors:
        """The authors, without whoever started the stopped merge or rebase.

        ``ref_commands`` guards that actor's work.
        """
        operation = checkouts.operation(
            self._workspace.local.snapshot(), refs.checkout_of(self._workspace.repo)
        )
        keys = {actor.key for actor in operation.started_by} if operation else set()
        return {path: [each for each in some if each.actor.key not in keys] for path, some in found.items()}

    def _make_stash(self, action: GitAction, written: Collection[str]) -> Objection | None:
        dropped_before = len(self.dropped)
        found = self._dropped_by(action)
        entries = self._work.checkout.status.by_path
        # The stash would not hold the changes that git has been told not to see, and yet they would go.
        lost = {path: some for path, some in found.items() if path in entries and entries[path].flag}
        rulings = (
            uncommitted_work.check_stash(self._writer, found),
            uncommitted_work.check_discard(self._writer, lost),
        )
        if objection := next(filter(None, (self._discard(action, each, found) for each in rulings)), None):
            return objection
        if len(self.dropped) == dropped_before and not git_scope.would_stash(
            self._workspace.repo, action, written
        ):
            return None
        self._pushed.append(found)
        rival = stashes.rival_that_will_pop(self._workspace, self._writer.actor)
        return stash_guard.would_be_popped_by(rival) if rival else None

    def _end_stash(self, action: GitAction) -> Objection | None:
        if self._pushed and stashes.ends_the_newest(action) and "clear" not in action.options:
            found, as_reset = self._pushed.pop(), GitAction(action.cwd, GitKind.RESET_HARD)
            ruling = uncommitted_work.check_discard(self._writer, found)
            return self._discard(as_reset, ruling, found) if "drop" in action.options else None
        chosen = ancestry.commit_of(action.cwd, action.revision or "stash@{0}")
        return stash_guard.check_ending(self._writer, action, stashes.listed(self._workspace), chosen)

    def _dropped_by(self, action: GitAction) -> Authors:
        """Who has work that the action takes out of the tree, and that no commit has."""
        unlisted = [
            path
            for path, log in self._work.checkout.logs.items()
            if log.content and path not in self._work.checkout.status.by_path
        ]
        paths = git_scope.discarded(self._workspace.repo, self._work.forecast, action, unlisted)
        self.dropped += paths
        version = INDEX if action.kind == GitKind.STASH and "staged" in action.options else WORKTREE
        if not action.revision and (action.kind == GitKind.RESTORE or "keep-index" in action.options):
            found = self._work.unstaged_authors(paths)
        else:
            found = self._work.authorship.of(paths, version, ["HEAD", action.revision or "HEAD"])
        lockfiles = {path: some for path, some in found.items() if is_lockfile(Place(self._workspace, path))}
        self._lockfiles = self._work.authorship.unless_committed(lockfiles, version)
        return self._work.at_stake(found, version)

    def _discard(self, action: GitAction, ruling: Ruling, found: Authors) -> Objection | None:
        if not ruling.refused and not ruling.refused_once:
            return None
        own = self._work.own_files(
            found,
            lambda authors: all(may_discard(self._writer, each) and not each.is_person for each in authors),
        )
        shared = [
            path for path, some in found.items() if path not in own and self._work.has_changed(path, some, ())
        ]
        if ruling.refused:
            return Objection(
                "git",
                git_advice.refusal(self._workspace.repo, action, ruling.refused, own, shared),
                list(ruling.refused),
                waits_for=actors_in(ruling.refused),
            )
        text = git_advice.refusal_for_the_person(
            self._workspace.repo, action, ruling.refused_once, own, shared
        )
        return Objection("git", text, list(ruling.refused_once), topics=[_topic(action, ruling.refused_once)])


def _topic(action: GitAction, found: Authors) -> str:
    changes = sorted((path, max(each.changed_at for each in some)) for path, some in found.items())
    return repr((action.cwd, action.kind, action.pathspecs, action.revision, changes))


def check_without_status(
    workspace: Workspace, writer: Life, actions: Sequence[GitAction]
) -> Objection | None:
    """When ``git status`` fails or is too slow, a discard is judged by who has changed whole files."""
    if not (discards := [action for action in actions if action.kind in _DISCARDS]):
        return None
    view = workspace.local.snapshot()
    roster = Roster(view)
    found = {
        path: [
            author
            for revision in log.revisions
            if revision.authors
            for author in roster.authors(log, revision)
        ]
        for path, log in logs.in_checkout(view, workspace.repo).items()
    }
    theirs = uncommitted_work.check_discard(writer, found).refused
    whose = (
        f"Others have changed {listing(theirs)} here."
        if theirs
        else "The person may have uncommitted work here."
    )
    text = (
        f"`git status` failed or took too long, so dibs cannot tell whose uncommitted work this would discard. {whose} "
        "If `dibs changes` shows nothing of theirs at stake, repeat the command. If that fails too, ask your user."
    )
    return Objection(
        "git",
        text,
        list(theirs),
        topics=[f"unchecked {action.kind} {action.cwd} {action.pathspecs}" for action in discards],
    )
