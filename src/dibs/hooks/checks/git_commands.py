"""The git actions of one shell command in one checkout, judged in order before any of them has run."""

import os
from collections.abc import Callable, Collection, Sequence

from dibs.agents import ownership
from dibs.agents.actors import Life
from dibs.agents.identity import Actor
from dibs.applied import state
from dibs.branches import checkouts, refs
from dibs.git import ancestry, operations
from dibs.git.blobs import INDEX
from dibs.git.status_forecast import WORKTREE, StatusForecast
from dibs.guards import shared_history, uncommitted_work
from dibs.guards import stashes as stash_guard
from dibs.guards.objection import Objection
from dibs.guards.uncommitted_work import Ruling
from dibs.hooks.checks import git_advice, git_conflicts, git_scope
from dibs.inbox.alerts import Message
from dibs.shell.effects import GitAction, GitKind
from dibs.text import clip, listing
from dibs.worklog.overwrite.protection import Author, Roster, may_commit, may_discard
from dibs.worklog.record import stashes
from dibs.worklog.record.tracking import TrackedCheckout
from dibs.worklog.storage import logs
from dibs.worklog.storage.generated import is_lockfile
from dibs.worklog.work_at_stake import Authors, Authorship
from dibs.workspace import Place, Workspace

_DISCARDS = {
    GitKind.RESET_HARD,
    GitKind.RESTORE,
    GitKind.FORCE_SWITCH,
    GitKind.CLEAN,
    GitKind.REMOVE_WORKTREE,
}


class GitReview:
    def __init__(self, checkout: TrackedCheckout, writer: Life, actions: Sequence[GitAction]) -> None:
        self.workspace, self.authorship = checkout.workspace, Authorship(checkout)
        self.dropped: list[str] = []  # the files whose changes the actions drop
        self.notices: list[Message] = []  # for those whose work they touch, if they run
        self._checkout, self._writer, self._actions = checkout, writer, actions
        self._forecast = StatusForecast(checkout.workspace.repo.root, checkout.status)
        self._pushed: list[Authors] = []  # the work in each stash that the command has made by now
        self._lockfiles: Authors = {}  # the work in those that the action under review drops

    def check(self, action: GitAction, written: Collection[str]) -> list[Objection | None]:
        """``written`` are the real paths that the shell command has written by then."""
        settled = action.settled(bool(action.ambiguous and ancestry.commit_of(action.cwd, action.ambiguous)))
        if settled is None or settled.kind == GitKind.RUN_HOOKS:
            return []
        sides = git_conflicts.dropped_by(self.workspace, self._writer.actor, self._forecast, settled)
        self.notices += git_conflicts.notices(self.workspace, self._writer.actor, sides)
        self._lockfiles = {}
        uncommitted = self._check_uncommitted(settled, written)
        return [uncommitted, self._check_lockfiles(settled), shared_history.check_sides(sides)]

    def _check_lockfiles(self, action: GitAction) -> Objection | None:
        """A lockfile is attributed whole, and may be easy to make again, so dropping it is refused only once."""
        theirs = uncommitted_work.check_discard(self._writer, self._lockfiles).refused
        if not theirs or action.kind not in _DISCARDS:
            return None
        text = git_advice.refusal_for_lockfiles(theirs)
        return Objection("git", text, list(theirs), topics=[self._topic(action, theirs)])

    def _check_uncommitted(self, settled: GitAction, written: Collection[str]) -> Objection | None:
        match settled.kind:
            case GitKind.UNSTAGE:
                self._forecast.unstage(
                    [each.path for each in self._forecast.uncommitted(settled.cwd, settled.pathspecs)]
                )
                return None
            case GitKind.ABORT if not operations.is_rebasing(self.workspace.repo):
                return None
            case GitKind.ABORT if "abort" in settled.options:
                found = self._without_starters(self._dropped_by(settled))
                return self._discard(settled, uncommitted_work.check_discard(self._writer, found), found)
            case GitKind.UNSTASH:
                return self._end_stash(settled)
            case GitKind.STASH:
                return self._make_stash(settled, written)
            case GitKind.ADD | GitKind.COMMIT:
                return self._sweep(settled, written)
            case _:
                found = self._dropped_by(settled)
                return self._discard(settled, uncommitted_work.check_discard(self._writer, found), found)

    def _without_starters(self, found: Authors) -> Authors:
        """The authors, without whoever started the stopped merge or rebase.

        ``ref_commands`` guards that actor's work.
        """
        operation = checkouts.operation(
            self.workspace.local.snapshot(), refs.checkout_of(self.workspace.repo)
        )
        keys = {actor.key for actor in operation.started_by} if operation else set()
        return {path: [each for each in some if each.actor.key not in keys] for path, some in found.items()}

    def _make_stash(self, action: GitAction, written: Collection[str]) -> Objection | None:
        dropped_before = len(self.dropped)
        found = self._dropped_by(action)
        entries = self._checkout.status.by_path
        # The stash would not hold the changes that git has been told not to see, and yet they would go.
        lost = {path: some for path, some in found.items() if path in entries and entries[path].flag}
        rulings = (
            uncommitted_work.check_stash(self._writer, found),
            uncommitted_work.check_discard(self._writer, lost),
        )
        if objection := next(filter(None, (self._discard(action, each, found) for each in rulings)), None):
            return objection
        if len(self.dropped) == dropped_before and not git_scope.would_stash(
            self.workspace.repo, action, written
        ):
            return None
        self._pushed.append(found)
        rival = stashes.rival_that_will_pop(self.workspace, self._writer.actor)
        return stash_guard.would_be_popped_by(rival) if rival else None

    def _end_stash(self, action: GitAction) -> Objection | None:
        if self._pushed and stashes.ends_the_newest(action) and "clear" not in action.options:
            found, as_reset = self._pushed.pop(), GitAction(action.cwd, GitKind.RESET_HARD)
            ruling = uncommitted_work.check_discard(self._writer, found)
            return self._discard(as_reset, ruling, found) if "drop" in action.options else None
        chosen = ancestry.commit_of(action.cwd, action.revision or "stash@{0}")
        return stash_guard.check_ending(self._writer, action, stashes.listed(self.workspace), chosen)

    def _dropped_by(self, action: GitAction) -> Authors:
        """Who has work that the action takes out of the tree, and that no commit has."""
        unlisted = [
            path
            for path, log in self._checkout.logs.items()
            if log.content and path not in self._checkout.status.by_path
        ]
        paths = git_scope.discarded(self.workspace.repo, self._forecast, action, unlisted)
        self.dropped += paths
        version = INDEX if action.kind == GitKind.STASH and "staged" in action.options else WORKTREE
        if not action.revision and (action.kind == GitKind.RESTORE or "keep-index" in action.options):
            found = self._unstaged_authors(paths)
        else:
            found = self.authorship.of(paths, version, ["HEAD", action.revision or "HEAD"])
        lockfiles = {path: some for path, some in found.items() if is_lockfile(Place(self.workspace, path))}
        self._lockfiles = self.authorship.unless_committed(lockfiles, version)
        return self._at_stake(found, version)

    def _discard(self, action: GitAction, ruling: Ruling, found: Authors) -> Objection | None:
        if not ruling.refused and not ruling.refused_once:
            return None
        own = self._own(
            found,
            lambda authors: all(may_discard(self._writer, each) and not each.is_person for each in authors),
        )
        shared = [
            path for path, some in found.items() if path not in own and self._has_changed(path, some, ())
        ]
        if ruling.refused:
            return Objection(
                "git",
                git_advice.refusal(self.workspace.repo, action, ruling.refused, own, shared),
                list(ruling.refused),
                waits_for=_actors(ruling.refused),
            )
        text = git_advice.refusal_for_the_person(
            self.workspace.repo, action, ruling.refused_once, own, shared
        )
        return Objection(
            "git", text, list(ruling.refused_once), topics=[self._topic(action, ruling.refused_once)]
        )

    def _sweep(self, action: GitAction, written: Collection[str]) -> Objection | None:
        taken = git_scope.swept(self._forecast, action)
        is_landing = operations.in_progress(self.workspace.repo)
        found = (
            self._unstaged_authors(taken)
            if action.kind == GitKind.ADD or is_landing
            else self.authorship.of(taken)
        )
        named = {os.path.normpath(os.path.join(action.cwd, spec)) for spec in action.pathspecs}
        self._forecast.stage(taken)
        staged = (
            self._committed_from_the_index(action, taken, is_landing) if action.kind == GitKind.COMMIT else {}
        )
        found = self._at_stake(found | staged, WORKTREE, self._writer.reset_from)
        changed = {path for path in {*found, *taken} if self._has_changed(path, found.get(path, []), written)}
        shared = {path for path in changed if path in staged or self._file(path) in named}
        ruling = uncommitted_work.check_sweep(self._writer, found, shared)
        if ruling.refused:
            others = {*ruling.refused, *ruling.refused_once}
            own = self._own(
                found,
                lambda authors: any(
                    may_commit(self._writer, each) and not each.is_person for each in authors
                ),
            )
            own = [
                path
                for path in dict.fromkeys([*own, *sorted(changed), *self._named_elsewhere(action, found)])
                if path not in ruling.refused or path in changed
            ]
            # Git would commit to HEAD's branch, so an agent with its own is advised to use dibs for every file.
            by_lines = state.has_own_branch(self.workspace, self._writer.actor)
            return Objection(
                "git",
                git_advice.refusal(
                    self.workspace.repo,
                    action,
                    ruling.refused,
                    own,
                    sorted(changed if by_lines else changed & others),
                ),
                list(ruling.refused),
                waits_for=_actors(ruling.refused),
            )
        self.notices += [
            self._taking_along(each, path) for path, some in ruling.refused_once.items() for each in some
        ]
        # Whoever staged a file with its own work in it has been through this check.
        if not (new := {path: some for path, some in ruling.refused_once.items() if path not in staged}):
            return None
        text = git_advice.refusal_for_shared_files(
            self.workspace.repo, action, new, [*taken, *self._named_elsewhere(action, {})]
        )
        topics = [uncommitted_work.sweep_topic(self._file(path), each) for path in new for each in new[path]]
        return Objection("git", text, list(new), topics=topics)

    def _named_elsewhere(self, action: GitAction, known: Collection[str]) -> list[str]:
        """The caller's files that the command's other steps would stage or commit. Advice must keep them."""
        start = StatusForecast(self.workspace.repo.root, self._checkout.status)
        steps = [each for each in self._actions if each.kind in (GitKind.ADD, GitKind.COMMIT)]
        paths = [path for each in steps if each is not action for path in git_scope.swept(start, each)]
        paths += [
            entry.path
            for each in steps
            if each.kind == GitKind.COMMIT
            for entry in git_scope.from_the_index(start, each)
        ]
        found = self.authorship.of(path for path in paths if path not in known)
        return [path for path, some in found.items() if self._has_changed(path, some, ())]

    def _committed_from_the_index(self, commit: GitAction, taken: Sequence[str], is_landing: bool) -> Authors:
        staged = git_scope.from_the_index(self._forecast, commit)
        self._forecast.commit([*taken, *(entry.path for entry in staged if not entry.unstaged)])
        earlier = [entry.path for entry in staged if self._forecast.staged_version(entry.path) == INDEX]
        return {} if is_landing else self.authorship.of(earlier, INDEX)

    def _at_stake(self, found: Authors, version: str, *commits: str) -> Authors:
        """The authors by file, without others' work in files that are generated or committed elsewhere."""
        actor = self._writer.actor
        others = {path: some for path, some in found.items() if not all(each.may_be(actor) for each in some)}
        at_stake = self.authorship.unless_committed(
            self.authorship.without_generated(others), version, *commits
        )
        return {path: some for path, some in found.items() if path not in others or path in at_stake}

    def _own(self, found: Authors, is_own: Callable[[list[Author]], bool]) -> list[str]:
        """The files to name in advice. What another session's finished subagent left is not defended, nor advised."""
        view, session = self.workspace.local.snapshot(), self._writer.actor.session
        authors = {each.actor.key: each.actor for some in found.values() for each in some}
        foreign = {
            key
            for key, actor in authors.items()
            if (heir := ownership.heir(view, actor)) and heir.session != session
        }
        return [
            path
            for path, some in found.items()
            if is_own(some) and not any(each.actor.key in foreign for each in some)
        ]

    def _unstaged_authors(self, paths: Sequence[str]) -> Authors:
        """Who has work in these files that will be neither committed nor in the index."""
        found: Authors = {}
        for version in (INDEX, "HEAD"):
            some = [path for path in paths if self._forecast.staged_version(path) == version]
            found |= self.authorship.of(some, WORKTREE, [version, "HEAD"])
        return found

    def _has_changed(self, path: str, authors: Sequence[Author], written: Collection[str]) -> bool:
        return any(each.may_be(self._writer.actor) for each in authors) or (
            bool(written) and self._file(path) in written
        )

    def _topic(self, action: GitAction, found: Authors) -> str:
        changes = sorted((path, max(each.changed_at for each in some)) for path, some in found.items())
        return repr((action.cwd, action.kind, action.pathspecs, action.revision, changes))

    def _taking_along(self, author: Author, path: str) -> Message:
        writer = self._writer.actor
        text = f"{writer.shown} ran git to stage or commit {clip(path, 200)}, with your change in it."
        return Message(author.actor, text, f"{writer.key} stages {path}")

    def _file(self, path: str) -> str:
        return os.path.normpath(self.workspace.repo.file(path))


def _actors(found: Authors) -> list[Actor]:
    return [author.actor for authors in found.values() for author in authors]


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
