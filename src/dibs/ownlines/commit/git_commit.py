"""Having ``git commit`` make a commit, with the user's hooks, identity and signature, and move no branch.

A reference-transaction hook of dibs's stops git at its last step, and tells which commit it had made. So the
commit can be checked first, the writer moves the branch along with the index, and a kill changes nothing.
"""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dibs import limits
from dibs.branches.commits import GitCommit
from dibs.errors import DibsError
from dibs.git.ancestry import commit_of
from dibs.git.repo import Repo
from dibs.git.run import git, messages, run_git, try_git
from dibs.ownlines.commit import announcement, user_hooks
from dibs.ownlines.commit.announcement import Announcement
from dibs.ownlines.commit.staging import Staging
from dibs.ownlines.commit.user_hooks import ON_THE_MESSAGE, PRE_COMMIT, UserHooks
from dibs.ownlines.refusals import Refused
from dibs.system import environment, files
from dibs.worklog.writer import Stale

_STOP = """\
while read -r old new ref; do
  case $ref in HEAD | refs/heads/*) echo "dibs stopped git at $new" >&2; exit 1 ;; esac
done"""
_STOPPED = re.compile(r"(.*)dibs stopped git at ([0-9a-f]{40,64})\n", re.DOTALL)
_SETTINGS = ("core.splitIndex=false", "maintenance.auto=false", "hook.reference-transaction.enabled=true")


class NotCommitted(DibsError):
    """Git or a hook said no. ``output`` is what they printed."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


@dataclass(frozen=True)
class CommitFlags:
    """The flags that ``dibs commit`` shares with git's."""

    amend: bool = False
    signoff: bool = False
    trailers: Sequence[str] = ()


@dataclass(frozen=True)
class CommitOptions:
    """What ``git commit`` is told, apart from the files."""

    message: str | None  # None keeps that of the amended commit
    announcement: Announcement
    flags: CommitFlags = CommitFlags()
    amended: GitCommit | None = None

    @property
    def arguments(self) -> list[str]:
        words = ["--untracked-files=no", "--no-edit" if self.message is None else "--file=-"]
        if self.amended:
            words.append("--amend")
        if self.flags.signoff:
            words.append("--signoff")
        return words + [f"--trailer={each}" for each in self.flags.trailers]


@dataclass(frozen=True)
class PendingCommit:
    """A commit that no branch has yet."""

    id: str
    output: str  # what the hooks printed
    reflog_message: str
    author: Mapping[str, str]  # the variables by which git tells hooks of the author
    has_landed: bool  # on a disk that runs no scripts, nothing stops git


def make(staging: Staging, options: CommitOptions, *, with_pre_commit: bool = True) -> PendingCommit:
    """Raises ``Refused`` for a claim, ``NotCommitted`` for another veto, and ``Stale`` if the branch has moved."""
    repo, snapshot, root = staging.hooks.repo, staging.snapshot, staging.index.folder
    ref = f"refs/heads/{snapshot.branch}" if snapshot.branch else "HEAD"
    scripts = os.path.join(staging.scratch, "hooks")
    shutil.rmtree(scripts, ignore_errors=True)
    user_hooks.write_script(scripts, "reference-transaction", _STOP)
    settings = [*_SETTINGS, "core.fsmonitor=false"] if staging.tree else _SETTINGS
    done = run_git(
        root,
        *staging.hooks.redirect(
            PRE_COMMIT + ON_THE_MESSAGE if with_pre_commit else ON_THE_MESSAGE, scripts, root
        ),
        *(word for setting in settings for word in ("-c", setting)),
        *("commit", *options.arguments),
        stdin=(options.message or "").encode("utf-8", "surrogateescape"),
        env={**options.announcement.save(staging.scratch), **staging.index.env},
        timeout=limits.HOUR,
        keep_open=[staging.tree.lock] if staging.tree else [],
    )
    output = messages(done)
    if stopped := _STOPPED.match(output):
        output = stopped[1].partition("dibs stopped git at")[0].strip()
        return _candidate(repo, stopped[2], snapshot.parent, options, output, has_landed=False)
    if done.returncode == 0:
        return _candidate(repo, commit_of(repo.root, ref), snapshot.parent, options, output, has_landed=True)
    if refusal := announcement.refusal_in(staging.scratch):
        raise Refused(refusal.text, {"held": list(refusal.held)})
    if commit_of(repo.root, ref) != snapshot.parent:
        raise Stale(ref)
    if done.stdout and options.amended:
        raise NotCommitted("amending would leave that commit empty, so make a new one without --amend")
    if done.stdout:  # git's status, which it prints in place of an empty commit
        raise NotCommitted("nothing to commit: after the hooks and filters, no change is left", output)
    raise NotCommitted("git or a hook refused the commit", output)


def tidy_up(hooks: UserHooks) -> None:
    """What git does in the checkout's git folder once HEAD has moved."""
    repo = hooks.repo
    for name in ("MERGE_MSG", "MERGE_MODE", "SQUASH_MSG"):  # they would start the next commit's message
        files.remove(os.path.join(repo.git_dir, name))
    if os.path.exists(os.path.join(repo.git_dir, "MERGE_RR")):
        try_git(repo.root, "rerere")
    if hooks.config.is_on("maintenance.auto") or not hooks.config.all("maintenance.auto"):
        run_git(repo.root, "gc", "--auto", "--quiet", timeout=limits.HOUR)


def _candidate(
    repo: Repo, commit: str, tip: str, options: CommitOptions, output: str, *, has_landed: bool
) -> PendingCommit:
    header, _, message = os.fsdecode(git(repo.root, "cat-file", "commit", commit)).partition("\n\n")
    parents = options.amended.parents if options.amended else tuple(filter(None, [tip]))
    if tuple(re.findall(r"^parent (\w+)$", header, re.MULTILINE)) != parents:
        raise Stale("HEAD")  # it moved before git read it, so this commit would take another back
    [(name, email, date)] = re.findall(r"^author (.*) <(.*)> (.*)$", header, re.MULTILINE)
    author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": f"@{date}"}
    kind = "commit (amend)" if options.amended else "commit" if tip else "commit (initial)"
    action = environment.variables().get("GIT_REFLOG_ACTION") or kind
    subject = message.partition("\n")[0]
    return PendingCommit(commit, output, f"{action}: {subject}", author, has_landed)
