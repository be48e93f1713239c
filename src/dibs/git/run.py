"""Running git, in the caller's environment and without taking the index lock."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from dibs.errors import DibsError
from dibs.system import environment
from dibs.text import without_colours

# Git exports these to its hooks. Inherited, they would point every call at that one worktree.
LOCATORS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")
# For a command that is asked to fetch. Otherwise a partial clone contacts no server for a missing object.
LAZY_FETCH = {"GIT_NO_LAZY_FETCH": "0"}

Finished: TypeAlias = (
    "subprocess.CompletedProcess[bytes]"  # as text, since an edit's hook needs no subprocess
)


class GitError(DibsError):
    pass


class GitTimeout(GitError):
    pass


def run_git(
    folder: str,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    timeout: float = 60,
    keep_open: Sequence[int] = (),
) -> Finished:
    """Run git in a folder and return the finished process, whatever its exit code.

    Git inherits the descriptors in ``keep_open``, so that a lock lasts for as long as it runs.
    """
    inherited = {name: value for name, value in environment.variables().items() if name not in LOCATORS}
    try:
        return subprocess.run(
            ["git", "-C", folder, *args],
            input=stdin,
            env={**inherited, "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", **(env or {})},
            capture_output=True,
            timeout=timeout,
            pass_fds=() if os.name == "nt" else keep_open,
            check=False,
        )
    except FileNotFoundError:
        raise GitError("git is not on the PATH; install it") from None
    except subprocess.TimeoutExpired:
        raise GitTimeout(f"git {args[0]} did not finish in {timeout:g}s; try again") from None


def git(
    folder: str, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, timeout: float = 60
) -> bytes:
    """Run git in a folder and return its output. Raises GitError if it fails."""
    done = run_git(folder, *args, stdin=stdin, env=env, timeout=timeout)
    if done.returncode:
        raise GitError(f"git {args[0]} failed in {folder}: {complaint(done)}")
    return done.stdout


def messages(done: Finished) -> str:
    """All that git, and any hook that it ran, wrote to stderr, as plain text."""
    return without_colours(done.stderr.decode(errors="replace")).strip()


def complaint(done: Finished) -> str:
    """The first line of git's messages, which says why it failed."""
    return messages(done).partition("\n")[0]


def try_git(
    folder: str, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> bytes | None:
    """Run git in a folder and return its output, or None if it fails."""
    done = run_git(folder, *args, stdin=stdin, env=env)
    return None if done.returncode else done.stdout


def split_z(output: bytes) -> list[str]:
    """The fields of ``-z`` output, in which any file name survives."""
    return [os.fsdecode(field) for field in output.split(b"\0")[:-1]]
