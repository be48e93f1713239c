"""The first half of ``dibs sync``: fetch, and work out the new HEAD as ``git pull`` would."""

import os
from dataclasses import dataclass
from enum import StrEnum

from dibs import limits
from dibs.branches import refs
from dibs.errors import DibsError
from dibs.git.config import Config
from dibs.git.repo import Repo
from dibs.git.run import complaint, git, run_git, try_git
from dibs.git.status import commit_of
from dibs.sync import merge_tree
from dibs.text import clip


class Method(StrEnum):
    NONE = "up-to-date"
    FAST_FORWARD = "fast-forward"
    MERGE = "merge"
    REBASE = "rebase"


@dataclass(frozen=True)
class Upstream:
    name: str  # such as ``origin/main``
    commit: str


def fetch(repo: Repo, config: Config, named: str) -> Upstream:
    """Bring the named ref up to date if it is a remote's. With no name, that is the branch's upstream."""
    branch = repo.branch()
    if named:
        short = refs.short_name(named) if refs.is_remote(named) else named
        remote = max(
            (each for each in config.remotes() if f"{short}/".startswith(f"{each}/")), key=len, default=""
        )
    elif branch == refs.DETACHED:
        raise DibsError("HEAD is detached, so it has no upstream; name a ref, as in `dibs sync origin/main`")
    elif not (remote := config.get(f"branch.{branch}.remote")) or not config.get(f"branch.{branch}.merge"):
        raise DibsError(
            f"the branch {clip(branch, 100)} has no upstream; name a ref, as in `dibs sync origin/main`, "
            "or set one with `git branch --set-upstream-to`"
        )
    if remote not in ("", "."):
        _fetch(repo, remote)
    revision = f"{named}/{branch}" if named and named == remote else named or "@{upstream}"
    if not (commit := commit_of(repo.root, revision)):
        raise DibsError(
            f"{clip(named or f'the upstream of {branch}', 200)} names no commit; see `git branch -a`"
        )
    shown = revision if named else os.fsdecode(git(repo.root, "rev-parse", "--abbrev-ref", revision)).strip()
    return Upstream(shown, commit)


def _fetch(repo: Repo, remote: str) -> None:
    done = run_git(repo.root, "fetch", "--quiet", "--", remote, timeout=limits.HOUR)
    if done.returncode:
        raise DibsError(
            f"fetching {clip(remote, 100)} failed, and nothing was changed: {clip(complaint(done), 300)}"
        )


def method_for(repo: Repo, config: Config, head: str, upstream: Upstream, rebase: bool | None) -> Method:
    """What the user's settings for ``git pull`` ask for, unless ``rebase`` says. If all are silent, a merge."""
    base = (try_git(repo.root, "merge-base", head, upstream.commit) or b"").decode().strip()
    if not base:
        raise DibsError(
            f"HEAD and {clip(upstream.name, 200)} have no commit in common, so nothing was changed"
        )
    rebase_keys, fast_forward = (f"branch.{repo.branch()}.rebase", "pull.rebase"), ("pull.ff", "merge.ff")
    rebases = config.is_on(*rebase_keys) if rebase is None else rebase
    only_forward = config.get("pull.ff") == "only" or (config.get(*fast_forward) == "only" and not rebases)
    always_merges = bool(config.get(*fast_forward)) and not config.is_on(*fast_forward) and not rebases
    if base == upstream.commit:
        return Method.NONE
    if base == head and not always_merges:
        return Method.FAST_FORWARD
    if only_forward and rebase is None:
        raise DibsError(
            f"HEAD and {clip(upstream.name, 200)} have diverged, and git is set to fast-forward only; "
            "choose with `dibs sync --merge` or `dibs sync --rebase`"
        )
    keeps_merges = rebase is None and config.get(*rebase_keys) in ("merges", "m")
    if keeps_merges and git(repo.root, "rev-list", "--merges", "-1", f"{upstream.commit}..{head}"):
        raise DibsError(
            "`dibs sync` cannot rebase merge commits, as pull.rebase asks; "
            "choose `dibs sync --merge`, or `--rebase` to flatten them"
        )
    return Method.REBASE if rebases else Method.MERGE


def new_head(repo: Repo, config: Config, head: str, upstream: Upstream, method: Method) -> str:
    """The commit that HEAD is to move to. Raises ``three_way.Conflicted``."""
    signed = config.is_on("commit.gpgsign")
    must_be_signed = method != Method.REBASE and config.is_on("merge.verifysignatures")
    if must_be_signed and try_git(repo.root, "verify-commit", upstream.commit) is None:
        raise DibsError(
            f"{clip(upstream.name, 200)} has no good signature, which merge.verifySignatures asks for"
        )
    if method == Method.FAST_FORWARD:
        return upstream.commit
    if method == Method.MERGE:
        message = f"Merge {upstream.name} into {repo.branch()}"
        return merge_tree.merge(repo, head, upstream.commit, message, signed=signed)
    # Commits that upstream once had and has rewritten are not ours to bring back.
    fork_point = try_git(repo.root, "merge-base", "--fork-point", upstream.name, head) or b""
    return merge_tree.rebase(
        repo, head, upstream.commit, fork_point.decode().strip() or upstream.commit, signed=signed
    )
