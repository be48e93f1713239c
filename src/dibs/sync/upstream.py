"""Fetching, and choosing between a fast-forward, a merge and a rebase as ``git pull`` would."""

import os
import re
import shlex
from dataclasses import dataclass
from enum import StrEnum

from dibs import limits
from dibs.branches import refs
from dibs.branches.published import RemoteBranch
from dibs.errors import DibsError
from dibs.git.ancestry import commit_of, merge_base
from dibs.git.config import Config
from dibs.git.repo import Repo
from dibs.git.run import LAZY_FETCH, complaint, git, run_git, try_git
from dibs.system import files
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
    fetched: bytes = b""  # its line of FETCH_HEAD, from which git words a merge's message


@dataclass(frozen=True)
class PullSettings:
    """What git's configuration says about pulling into the current branch, and what a flag overrides."""

    config: Config
    branch: str
    rebase_flag: bool | None = None

    @property
    def rebases(self) -> bool:
        """If nothing says, a merge is made, where git would ask."""
        return self.config.is_on(*self._rebase_keys) if self.rebase_flag is None else self.rebase_flag

    @property
    def keeps_merges(self) -> bool:
        return self.rebase_flag is None and self.config.get(*self._rebase_keys) in ("merges", "m")

    @property
    def merge_options(self) -> list[str]:
        return shlex.split(self.config.get(f"branch.{self.branch}.mergeoptions"))

    @property
    def fast_forward(self) -> str:
        """One of git's options ``--ff``, ``--no-ff`` and ``--ff-only``."""
        if self.config.get("pull.ff"):
            return self._as_option("pull.ff")
        if self.rebases:
            return "--ff"
        options = [each for each in self.merge_options if each in ("--ff", "--no-ff", "--ff-only")]
        return options[-1] if options else self._as_option("merge.ff")

    @property
    def _rebase_keys(self) -> tuple[str, str]:
        return f"branch.{self.branch}.rebase", "pull.rebase"

    def _as_option(self, key: str) -> str:
        if self.config.get(key) == "only":
            return "--ff-only"
        return "--no-ff" if self.config.get(key) and not self.config.is_on(key) else "--ff"


def fetch(repo: Repo, config: Config, named: str) -> Upstream:
    """Bring the named ref up to date if it is a remote's. With no name, that is the branch's upstream."""
    if not named:
        return _fetch_configured(repo, config)
    short = refs.short_name(named) if refs.is_remote(named) else named
    remotes = (each for each in config.remotes() if f"{short}/".startswith(f"{each}/"))
    remote = max(remotes, key=len, default="")
    name = f"{named}/{repo.branch()}" if named == remote else named
    branch = repo.branch() if named == remote else short.removeprefix(f"{remote}/")
    if remote and (fetched := _line_for(branch, _fetch(repo, remote))):
        return _upstream(repo, name, fetched)
    if remote and not commit_of(repo.root, name):  # a clone of a single branch fetches others only by name
        return _upstream(repo, name, _line_for(branch, _fetch(repo, remote, branch)))
    return _upstream(repo, name, b"")


def fetch_branch(repo: Repo, config: Config, wanted: RemoteBranch, fetched: Upstream) -> None:
    """Bring the remote's copy of a branch up to date, if it has one, unless fetching upstream has done so."""
    if not any(
        "*" in each for each in config.all(f"remote.{wanted.remote}.fetch")
    ):  # a clone of a single branch
        refspec = f"+{refs.HEADS}{wanted.branch}:{wanted.ref}"
        run_git(
            repo.root, "fetch", "--quiet", "--", wanted.remote, refspec, env=LAZY_FETCH, timeout=limits.HOUR
        )
    elif not (fetched.fetched and fetched.name.startswith(f"{wanted.remote}/")):
        _fetch(repo, wanted.remote)


def _fetch_configured(repo: Repo, config: Config) -> Upstream:
    if (branch := repo.branch()) == refs.DETACHED:
        raise DibsError("HEAD is detached, so it has no upstream; name a ref, as in `dibs sync origin/main`")
    remote, merged = config.get(f"branch.{branch}.remote"), config.all(f"branch.{branch}.merge")
    if not remote or not merged:
        raise DibsError(
            f"the branch {clip(branch, 100)} has no upstream; name a ref, as in `dibs sync origin/main`, "
            "or set one with `git branch --set-upstream-to`"
        )
    if len(merged) > 1:
        raise DibsError(f"the branch {clip(branch, 100)} has several upstreams; `dibs sync REF` each in turn")
    wanted = merged[0].removeprefix(refs.HEADS)
    fetched = _line_for(wanted, _fetch(repo, remote))
    tracking = os.fsdecode(try_git(repo.root, "rev-parse", "--abbrev-ref", "@{upstream}") or b"").strip()
    return _upstream(repo, tracking or f"{_without_password(remote)}/{wanted}", fetched)


def _fetch(repo: Repo, remote: str, *branch: str) -> list[bytes]:
    """The lines of FETCH_HEAD."""
    done = run_git(repo.root, "fetch", "--quiet", "--", remote, *branch, env=LAZY_FETCH, timeout=limits.HOUR)
    if done.returncode:
        raise DibsError(
            f"fetching {clip(_without_password(remote), 100)} failed, and nothing was changed: "
            f"{clip(complaint(done), 300)}"
        )
    return (files.read_bytes(os.path.join(repo.git_dir, "FETCH_HEAD")) or b"").splitlines()


def _line_for(branch: str, fetch_head: list[bytes]) -> bytes:
    """It is found by name, since a neighbour's fetch may have rewritten the file meanwhile."""
    pattern = rb"(\w+)\t[\w-]*\t((?:branch )?'%b'(?: of .*)?)" % re.escape(os.fsencode(branch))
    found = next(filter(None, (re.fullmatch(pattern, line) for line in fetch_head)), None)
    return b"%b\t\t%b\n" % found.groups() if found else b""


def _upstream(repo: Repo, name: str, fetched: bytes) -> Upstream:
    if commit := commit_of(repo.root, fetched.partition(b"\t")[0].decode() or name):
        return Upstream(name, commit, fetched)
    raise DibsError(f"{clip(name, 200)} names no commit; see `git branch -a`")


def _without_password(remote: str) -> str:
    """A branch may give a URL in place of a remote's name."""
    return re.sub(r"://[^/]*@", "://", remote)


def method_for(repo: Repo, settings: PullSettings, head: str, upstream: Upstream) -> Method:
    name = clip(upstream.name, 200)
    base = merge_base(repo, head, upstream.commit) if head else ""
    if head and not base:
        raise DibsError(f"HEAD and {name} have no commit in common, so nothing was changed")
    only_forward = settings.fast_forward == "--ff-only"
    if base == upstream.commit:
        rebases = settings.rebases and not only_forward
        return Method.REBASE if rebases and _needs_rebase(repo, head, upstream) else Method.NONE
    if not settings.rebases and (options := {"--squash", "--no-commit"} & {*settings.merge_options}):
        raise DibsError(
            f"this branch's mergeOptions say {min(options)}, but `dibs sync` commits; use `git pull`"
        )
    if base == head and (not head or settings.rebases or settings.fast_forward != "--no-ff"):
        _require_signature(repo, settings, upstream)
        return Method.FAST_FORWARD
    if only_forward and settings.rebase_flag is None:
        raise DibsError(
            f"HEAD and {name} have diverged, and git is set to fast-forward only; "
            "choose with `dibs sync --merge` or `dibs sync --rebase`"
        )
    return Method.REBASE if settings.rebases else Method.MERGE


def rebase_limit(repo: Repo, head: str, upstream: Upstream) -> str:
    """The commit above which HEAD's own begin. Those that upstream once had, and has rewritten, are not among them."""
    fork_point = merge_base(repo, "--fork-point", upstream.name, head)
    was_rewritten = fork_point and merge_base(repo, fork_point, upstream.commit) != fork_point
    return fork_point if was_rewritten else upstream.commit


def _needs_rebase(repo: Repo, head: str, upstream: Upstream) -> bool:
    """Though HEAD has all of upstream, git rebases it if it has merges, or commits that upstream has dropped."""
    has_merges = git(repo.root, "rev-list", "--merges", "-1", f"{upstream.commit}..{head}")
    return bool(has_merges) or rebase_limit(repo, head, upstream) != upstream.commit


def _require_signature(repo: Repo, settings: PullSettings, upstream: Upstream) -> None:
    """In a true merge, git sees to this itself."""
    is_wanted = (
        settings.config.is_on("merge.verifysignatures") or "--verify-signatures" in settings.merge_options
    )
    trust = ("-c", f"gpg.minTrustLevel={settings.config.get('gpg.mintrustlevel') or 'marginal'}")
    if is_wanted and try_git(repo.root, *trust, "verify-commit", upstream.commit) is None:
        raise DibsError(
            f"{clip(upstream.name, 200)} has no good signature, which merge.verifySignatures asks for"
        )
