"""The commits that ``git pull`` would make. Git makes them itself, in a private tree, and no branch moves."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from dibs.branches import commits, refs
from dibs.branches.commits import GitCommit
from dibs.conflicts.model import ConflictingFile
from dibs.errors import DibsError
from dibs.git import blobs
from dibs.git.ancestry import commit_of
from dibs.git.repo import Repo
from dibs.git.run import Finished, messages
from dibs.ownlines.commit.user_hooks import UserHooks
from dibs.sync import git_hooks
from dibs.sync.carry.tree_merge import merge_file
from dibs.sync.private_git import PrivateGit, private_git
from dibs.sync.upstream import PullSettings, Upstream, rebase_limit
from dibs.system import files
from dibs.text import clip
from dibs.textdiff.content import Content
from dibs.worklog.writer import RefUpdate

# The rebase stops after its last step, before it would move other branches or call the post-rewrite hook.
_STOP_AT_THE_END = {"GIT_SEQUENCE_EDITOR": "echo break >>"}
_LIKE_A_PLAIN_REBASE = ("--interactive", "--empty=drop", "--no-autosquash")


@dataclass(frozen=True)
class NewHead:
    commit: str
    output: str = ""  # what the hooks printed
    rewritten: bytes = b""  # after a rebase, a line "OLD NEW" for each commit
    branches: Sequence[RefUpdate] = ()  # the others that move along, with ``rebase.updateRefs``


class Conflicted(Exception):
    """Commits do not merge. ``commit`` is the local one that could not be rebased, if it was a rebase."""

    def __init__(self, found: Sequence[ConflictingFile], commit: GitCommit | None = None) -> None:
        self.clashes, self.commit = found, commit


def merge(repo: Repo, settings: PullSettings, head: str, upstream: Upstream) -> NewHead:
    """Settings and hooks go by the branch, so HEAD is on it. ``git merge`` must then stop short of the commit."""
    branch = "" if settings.branch == refs.DETACHED else settings.branch
    with private_git(repo, settings.config, head, branch) as git:
        files.write_atomic(git.file("FETCH_HEAD"), upstream.fetched)
        name = "FETCH_HEAD" if upstream.fetched else upstream.name
        if (
            commit_of(git.root, name) != upstream.commit
        ):  # such as ORIG_HEAD, which each worktree has to itself
            name = upstream.commit
        done = git.run("merge", "--no-commit", "--no-ff", "--no-autostash", "--end-of-options", name)
        if done.returncode and (found := _clashes(repo, git, local_stage="2")):
            raise Conflicted(found)
        _checked(done, "git merge")
        tree = _checked(git.run("write-tree"), "git write-tree").stdout.decode().strip()
        output = _run_merge_hooks(git, settings.merge_options)
        strips_comments = settings.config.get("commit.cleanup") == "strip"
        tidying = ["stripspace", "--strip-comments"] if strips_comments else ["stripspace"]
        if not (message := git.run(*tidying, stdin=git.read("MERGE_MSG")).stdout):
            raise DibsError("nothing was changed, since a hook left the merge's message empty")
        parents = ("-p", head, "-p", upstream.commit)
        made = git.run("commit-tree", _signing(settings), *parents, tree, stdin=message)
        return NewHead(_checked(made, "committing the merge").stdout.decode().strip(), output)


def _run_merge_hooks(git: PrivateGit, options: list[str]) -> str:
    message, said = git.file("MERGE_MSG"), []
    text = git.read("MERGE_MSG").removesuffix(b"\n")  # as git hands it to the hooks
    if "--signoff" in options:
        identity = git.run("var", "GIT_COMMITTER_IDENT").stdout.rsplit(b" ", 2)[0]
        text += b"\n\nSigned-off-by: %b\n" % identity
    files.write_atomic(message, text)
    for name, *arguments in (
        ["pre-merge-commit"],
        ["prepare-commit-msg", message, "merge"],
        ["commit-msg", message],
    ):
        if name == "prepare-commit-msg" or "--no-verify" not in options:
            command = ("hook", "run", "--ignore-missing", name, "--", *arguments)
            done = git.run(*command, env={"GIT_INDEX_FILE": git.file("index")})
            said.append(messages(_checked(done, f"the {name} hook")))
    return "\n".join(filter(None, said))


def _signing(settings: PullSettings) -> str:
    asked = [
        each for each in settings.merge_options if each.startswith(("-S", "--gpg-sign", "--no-gpg-sign"))
    ]
    if asked:
        return asked[-1]
    return "--gpg-sign" if settings.config.is_on("commit.gpgsign") else "--no-gpg-sign"


def rebase(repo: Repo, settings: PullSettings, head: str, upstream: Upstream) -> NewHead:
    limit = rebase_limit(repo, head, upstream)
    output = messages(_checked(git_hooks.run(UserHooks.of(repo), "pre-rebase", limit), "the pre-rebase hook"))
    options = [*_LIKE_A_PLAIN_REBASE, "--no-autostash", "--no-verify", "--quiet"]
    if settings.keeps_merges:
        options.append("--rebase-merges")
    with private_git(repo, settings.config, head) as git:
        done = git.run("rebase", *options, "--onto", upstream.commit, limit, env=_STOP_AT_THE_END)
        if done.returncode and (found := _clashes(repo, git, local_stage="3")):
            raise Conflicted(found, *commits.named(repo, [commit_of(git.root, "REBASE_HEAD")]))
        _checked(done, "git rebase")
        fields = os.fsdecode(git.read("rebase-merge/update-refs")).split()
        branches = [RefUpdate(*fields[at : at + 3]) for at in range(0, len(fields), 3)]
        return NewHead(commit_of(git.root, "HEAD"), output, git.read("rebase-merge/rewritten-list"), branches)


def _clashes(repo: Repo, git: PrivateGit, local_stage: str) -> list[ConflictingFile]:
    """The files that git has left unmerged, each with the lines of the local version that are the cause."""
    sides = {"1": "base", local_stage: "local"}
    unmerged = {
        path: {sides.get(stage, "other"): blob.id for stage, blob in stages.items()}
        for path, stages in git.unmerged().items()
    }
    data = blobs.read(repo, (blob for stages in unmerged.values() for blob in stages.values()))
    found = []
    for path, stages in unmerged.items():
        versions = {side: Content(data[blob]) for side, blob in stages.items() if blob in data}
        clash = merge_file(path, *map(versions.get, ("base", "local", "other")))
        lines = clash.our_lines if isinstance(clash, ConflictingFile) else ()
        kind = "content" if len(stages) == 3 else "modify/delete" if "base" in stages else "add/add"
        found.append(ConflictingFile(path, kind, lines))
    return found


def _checked(done: Finished, what: str) -> Finished:
    if done.returncode:
        said = "\n".join(clip(line, 300) for line in messages(done).splitlines()[-20:])
        raise DibsError(f"nothing was changed, since {what} failed:\n{said}".rstrip(":\n"))
    return done
