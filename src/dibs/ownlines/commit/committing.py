"""``dibs commit``: own lines, as a commit on the caller's branch.

Git makes the commit apart from the checkout (``staging``, ``git_commit``). It is then checked (``hook_changes``),
and one job of the writer moves the branch, the index and the files that the hooks have changed (``checkout_updates``).
"""

import errno
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace

from dibs import limits
from dibs.agents.identity import Actor, distinct
from dibs.applied.record import Branch
from dibs.branches import makers
from dibs.branches.commits import short
from dibs.errors import DibsError
from dibs.git import conversion, index, operations
from dibs.git.index import Index
from dibs.git.repo import Repo
from dibs.ownlines import earlier_sessions, owners, unsure
from dibs.ownlines.branch import destination, switching
from dibs.ownlines.branch.destination import Destination
from dibs.ownlines.branch.landing import Landing
from dibs.ownlines.commit import amending, git_commit, index_entries, staging
from dibs.ownlines.commit.announcement import Announcement
from dibs.ownlines.commit.attempt import Attempt
from dibs.ownlines.commit.git_commit import CommitFlags, CommitOptions, PendingCommit
from dibs.ownlines.commit.staging import TreeToCommit
from dibs.ownlines.commit.user_hooks import UserHooks
from dibs.ownlines.completion import Completion
from dibs.ownlines.work import Scope, Work, gather
from dibs.store.records import Json
from dibs.system import locking
from dibs.text import count, listing, printable
from dibs.worklog.storage.revisions import PERSON
from dibs.worklog.writer import Stale
from dibs.workspace import Workspace

_ATTEMPTS = 5
_NO_FLAGS = CommitFlags()
_REFUSED = "Nothing was committed"
_PATIENCE = 10 * limits.MINUTE  # for the commit ahead, whose hooks may run the tests


@dataclass(frozen=True)
class Commit:
    id: str
    branch: str  # "HEAD" if that is detached
    paths: Sequence[str]
    authors: Sequence[str]  # of the lines
    output: str = ""  # what the hooks printed
    warnings: Sequence[str] = ()
    amends: str = ""  # the commit that it replaces

    def to_json(self) -> Json:
        return {"commit": self.id, **{key: value for key, value in vars(self).items() if key != "id"}}

    def describe(self) -> str:
        whose = f"the lines of {listing(self.authors)}" if self.authors else "changes"
        replacing = f" in place of {short(self.amends)}" if self.amends else ""
        files = (
            f"{whose} in {count(len(self.paths), 'file')}: {listing(self.paths)}"
            if self.paths
            else "no new lines"
        )
        return f"Committed {short(self.id)} to {printable(self.branch)}{replacing}, with {files}."


def commit(
    workspace: Workspace,
    caller: Actor,
    message: str | None,
    scope: Scope,
    branch: str = "",
    flags: CommitFlags = _NO_FLAGS,
) -> Commit:
    """Raises ``Refused`` for entangled lines, needs or claimed files, and ``NotCommitted`` for a hook's veto.

    An amended commit keeps its message if ``message`` is None.
    """
    repo = workspace.repo
    if not (message or "").strip() and not (flags.amend and message is None):
        raise DibsError('a commit needs a message, as in `dibs commit -m "Fix the login"`')
    if "\0" in "".join([message or "", *flags.trailers]):
        raise DibsError("a commit's message cannot hold a NUL byte; if it is from a file, save that as UTF-8")
    hooks = UserHooks.of(repo)
    with _turn_to_commit(repo):
        for _ in range(_ATTEMPTS):
            with suppress(Stale):
                done, candidate = _try_to_commit(workspace, hooks, caller, message, scope, branch, flags)
                break
        else:
            raise DibsError("other commits or edits kept landing first, and nothing was committed; try again")
    if done.branch != repo.branch():
        return done
    # The lock is free by now, since this hook may push or commit again.
    git_commit.tidy_up(hooks)
    shared = Index(repo.root, {"GIT_INDEX_FILE": os.path.join(repo.git_dir, "index")})
    return _after_hooks(done, hooks, shared, candidate)


@contextmanager
def _turn_to_commit(repo: Repo) -> Iterator[None]:
    with ExitStack() as held:
        try:
            held.enter_context(locking.locked(os.path.join(repo.git_dir, staging.FOLDER, "lock"), _PATIENCE))
        except OSError as error:
            if error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM):
                raise
            raise DibsError(
                f"nothing was committed, since {repo.git_dir} is read-only here, as in a sandbox. "
                "Use the MCP tool dibs_commit, which runs outside it"
            ) from None
        yield


def _try_to_commit(
    workspace: Workspace,
    hooks: UserHooks,
    caller: Actor,
    message: str | None,
    scope: Scope,
    branch: str,
    flags: CommitFlags,
) -> tuple[Commit, PendingCommit]:
    """Raises ``Stale`` if someone's commit or edit came between, and nothing was changed."""
    completion = _committable(workspace, caller, scope)
    repo, work = workspace.repo, completion.work
    target = _destination(workspace, caller, work, branch, amends=flags.amend)
    amended = amending.replaced(workspace, caller, work, target) if flags.amend else None
    extra = index_entries.find(workspace, caller, scope, work)
    completion.place(target, _REFUSED, extra.entries)
    completion.ask_once(caller)
    completion.match_lockfiles(target.tip, _REFUSED)
    contents = completion.contents
    notes = [*extra.left_out, *unsure.warnings(work, scope), *completion.warnings()]
    if not contents and not extra.entries and not amended:
        reason = (
            "your changes to a lockfile follow from others' to its manifest"
            if work.parts
            else work.why_empty()
        )
        raise DibsError("; ".join([f"nothing to commit: {reason}", *notes]))
    contents = {path: content for path, content in contents.items() if path not in extra.entries}
    entries = {**conversion.store(repo, index.tree_of(repo, target.tip), contents), **extra.entries}
    # The person's new files may be a hook's settings. Other agents' are unfinished work.
    snapshot = TreeToCommit(target.tip, contents, entries, target.name, work.persons_new_files)
    authors = distinct([*work.authors, *completion.taken_from])
    options = CommitOptions(
        message, Announcement(repo.root, (caller, *authors), tuple(entries)), flags, amended
    )
    is_a_switch = bool(branch) and not scope.by and not owners.is_person(caller)
    with destination.created_if_new(repo, target), staging.prepared(hooks, snapshot) as staged:
        attempt = Attempt(
            workspace, caller, work, staged, Landing(work, target, caller if is_a_switch else None)
        )
        candidate = attempt.commit(options, lambda: gather(workspace, caller, scope))
        names = [owners.name_of(author) for author in authors]
        warnings = [*attempt.warnings, *notes, *filter(None, [target.note])]
        done = Commit(
            candidate.id,
            target.name or repo.branch(),
            attempt.paths,
            names,
            attempt.output,
            warnings,
            amended.id if amended else "",
        )
        _tell(workspace, caller, work, done, amending.makers_of(workspace, amended))
        completion.tell_authors(caller, done.id)
        if target.name:
            done = _after_hooks(done, hooks, staged.index, candidate)
    return done, candidate


def _destination(
    workspace: Workspace, caller: Actor, work: Work, branch: str, *, amends: bool
) -> Destination:
    """The branch to commit to. If the files lack some of its commits, those are brought in and ``Stale`` is raised."""
    if branch:
        target = destination.named(workspace, work.applied, work.owner, branch)
    else:
        target = destination.of_actor(workspace, work.applied, work.owner)
    if target.name:
        destination.require_not_checked_out(workspace.repo, target.name)
        is_held = (work.applied.named(target.name) or Branch()).held == target.tip
        if (work.parts or amends) and not is_held and not target.is_new:
            switching.bring_in(workspace, caller, work.applied, target.name)
            raise Stale(target.name)
    return target


def _committable(workspace: Workspace, caller: Actor, scope: Scope) -> Completion:
    # Like `git commit -a`, a commit with no paths leaves out the files that git has been told to overlook.
    work = gather(workspace, caller, scope, with_hidden=bool(scope.paths))
    untracked = index_entries.no_longer_tracked(workspace.repo, work)
    work = replace(work, parts=[part for part in work.parts if part.blame.path not in untracked])
    if operations.operation(workspace.repo) or any(entry.unmerged for entry in work.status.entries):
        operations.require_none_in_progress(workspace.repo, "commit your own lines")
    if scope.by and not owners.is_person(caller):
        own = work.roll.own_of([caller])
        if any(not own(author) for author in work.authors):
            name = shlex.quote(scope.by)
            raise DibsError(
                f"--by is for people; add `--with {name}`, or `dibs adopt {name}` if it has ended"
            )
    if not scope.by:
        earlier_sessions.ask_once(workspace, caller, work, _REFUSED)
    unsure.ask_once(workspace, caller, scope, work, _REFUSED)
    completion = Completion(work, scope)
    completion.leave_out_generated_files()
    completion.require_parted(_REFUSED)
    return completion


def _after_hooks(done: Commit, hooks: UserHooks, staged: Index, candidate: PendingCommit) -> Commit:
    """Run the hooks that follow a commit, and add what they print to its output."""
    printed = [done.output, hooks.run("post-commit", staged, candidate.author)]
    if done.amends:
        printed.append(amending.finish(hooks, staged, done.amends, done.id))
    return replace(done, output="\n".join(filter(None, printed)))


def _tell(
    workspace: Workspace, caller: Actor, work: Work, done: Commit, earlier_makers: Sequence[Actor]
) -> None:
    agents = (author for author in work.authors if author.key != PERSON.key)
    for_others = not any(map(work.roll.own_of([caller]), [*work.authors, *earlier_makers]))
    makers.record(workspace, done.id, [caller, *agents, *earlier_makers], done.branch, for_others=for_others)
    work.tell_authors(
        workspace, caller, lambda paths: f"committed your lines in {listing(paths)}, as {short(done.id)}."
    )
