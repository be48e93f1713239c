"""Questions about commits: which one a name stands for, how two are related, and what has led to one."""

from dibs.git.repo import Repo
from dibs.git.run import git, split_z, try_git


def commit_of(folder: str, revision: str) -> str:
    """The id of the commit that a revision names; empty if there is none."""
    found = try_git(folder, "rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")
    return (found or b"").decode().strip()


def merge_base(repo: Repo, *arguments: str) -> str:
    """The latest commit that the first has in common with any of the others; empty if there is none."""
    return (try_git(repo.root, "merge-base", *arguments) or b"").decode().strip()


def is_ancestor(repo: Repo, commit: str, of: str) -> bool:
    return commit == of or try_git(repo.root, "merge-base", "--is-ancestor", commit, of) is not None


def lasting_commits(repo: Repo) -> list[str]:
    """Where work that has left the checkout may be safe: the latest branches, and where HEAD came from."""
    latest = ("--count=10", "--sort=-committerdate", "--format=%(objectname)", "refs/heads")
    listed = git(repo.root, "for-each-ref", *latest)
    earlier = filter(None, (commit_of(repo.root, name) for name in ("HEAD@{1}", "ORIG_HEAD")))
    reachable = [commit for commit in earlier if _is_reachable(repo, commit)]
    return list(dict.fromkeys([*reachable, *listed.decode().split()]))


def committed_since(repo: Repo, tip: str, instant: float) -> dict[str, int]:
    """The paths that commits leading to ``tip`` have changed since then, each with the second of the last."""
    flags = ("--format=/%ct", "--name-only", "--no-renames", "--no-show-signature", "-z")
    found: dict[str, int] = {}
    second = 0
    for field in split_z(try_git(repo.root, "log", f"--max-age={int(instant)}", *flags, tip, "--") or b""):
        if field.startswith("/"):
            second = int(field[1:])
        else:
            found.setdefault(field.removeprefix("\n"), second)
    return found


def last_committed_at(repo: Repo, path: str) -> int:
    """When a commit leading to HEAD last changed a file; 0 if none has."""
    question = ("log", "-1", "--format=%ct", "--no-show-signature", "HEAD", "--", f":(literal){path}")
    return int(try_git(repo.root, *question) or 0)


def _is_reachable(repo: Repo, commit: str) -> bool:
    refs = ("refs/heads", "refs/remotes", "refs/tags")
    return bool(try_git(repo.root, "for-each-ref", "--count=1", "--contains", commit, *refs))
