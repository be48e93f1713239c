"""What is uncommitted, and what git has in its place."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from dibs import limits
from dibs.git.repo import Repo
from dibs.git.run import git, split_z, try_git

INDEX = ":0"


@dataclass(frozen=True)
class Entry:
    """One line of ``git status``."""

    path: str
    code: str

    @property
    def untracked(self) -> bool:
        return self.code == "??"

    @property
    def staged(self) -> bool:
        return self.code[0] not in " ?"

    @property
    def unstaged(self) -> bool:
        return self.code[1] != " "

    @property
    def unmerged(self) -> bool:
        return "U" in self.code or self.code in ("AA", "DD")


@dataclass(frozen=True)
class Stash:
    commit: str
    made_at: int


def uncommitted(folder: str, pathspecs: Sequence[str] = ()) -> list[Entry]:
    """Paths are relative to the root, whatever ``folder`` the pathspecs start in."""
    flags = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all")
    lines = split_z(git(folder, "status", *flags, "--", *pathspecs))
    return [Entry(line[3:], line[:2]) for line in lines if not line.endswith("/")]


def files_under(repo: Repo, folder: str) -> list[str]:
    """Tracked or not, but not ignored."""
    listed = git(repo.root, "ls-files", "-z", "-co", "--exclude-standard", "--", f":(literal){folder or '.'}")
    return [path for path in dict.fromkeys(split_z(listed)) if os.path.lexists(repo.file(path))]


def unmerged(repo: Repo) -> set[str]:
    listed = try_git(repo.root, "ls-files", "--unmerged", "-z") or b""
    return {line.partition("\t")[2] for line in split_z(listed)}


def contents(repo: Repo, revision: str, paths: Sequence[str]) -> Mapping[str, bytes | None]:
    """Each path in a revision or the ``INDEX``: None if it is not there, empty if it is too large to keep."""
    names = [f"{revision}:{path}" for path in paths]
    if not names:
        return {}
    ids = {path: _blob(repo, name) for path, name in zip(paths, names, strict=True) if "\n" in name}
    plain = [(path, name) for path, name in zip(paths, names, strict=True) if path not in ids]
    listed = _cat_file(repo, "--batch-check", (os.fsencode(name) for _, name in plain))
    ids |= {path: line.split() for (path, _), line in zip(plain, listed.split(b"\n"), strict=False)}
    found: dict[str, bytes | None] = dict.fromkeys(paths)
    wanted = {}
    for path, fields in ids.items():
        if len(fields) == 3 and fields[1] == b"blob" and fields[2].isdigit():
            found[path] = b""
            if int(fields[2]) <= limits.HISTORY_FILE_BYTES:
                wanted[path] = fields
    output = _cat_file(repo, "--batch", (blob for blob, *_ in wanted.values()))
    end = 0
    for path, fields in wanted.items():
        start = output.index(b"\n", end) + 1
        end = start + int(fields[2]) + 1
        found[path] = output[start : end - 1]
    return found


def _cat_file(repo: Repo, mode: str, names: Iterable[bytes]) -> bytes:
    return git(repo.root, "cat-file", mode, stdin=b"".join(name + b"\n" for name in names))


def _blob(repo: Repo, name: str) -> list[bytes]:
    """The batch protocol of older gits cannot carry a name with a line break."""
    found = try_git(repo.root, "rev-parse", "--verify", "-q", name)
    return git(repo.root, "cat-file", "--batch-check", stdin=found).split() if found else []


def lasting_commits(repo: Repo) -> list[str]:
    """Where work that has left the checkout may be safe: the latest branches, and where HEAD came from."""
    latest = ("--count=10", "--sort=-committerdate", "--format=%(objectname)", "refs/heads")
    listed = git(repo.root, "for-each-ref", *latest)
    earlier = filter(None, (commit_of(repo.root, name) for name in ("HEAD@{1}", "ORIG_HEAD")))
    reachable = [commit for commit in earlier if _is_reachable(repo, commit)]
    return list(dict.fromkeys([*reachable, *listed.decode().split()]))


def committed_since(repo: Repo, tip: str, instant: float) -> dict[str, int]:
    """The paths that commits leading to ``tip`` have changed since then, each with the second of the last."""
    flags = (
        f"--max-age={int(instant)}",
        "--format=/%ct",
        "--name-only",
        "--no-renames",
        "--no-show-signature",
        "-z",
    )
    found: dict[str, int] = {}
    second = 0
    for field in split_z(try_git(repo.root, "log", *flags, tip, "--") or b""):
        if field.startswith("/"):
            second = int(field[1:])
        else:
            found.setdefault(field.removeprefix("\n"), second)
    return found


def _is_reachable(repo: Repo, commit: str) -> bool:
    refs = ("refs/heads", "refs/remotes", "refs/tags")
    return bool(try_git(repo.root, "for-each-ref", "--count=1", "--contains", commit, *refs))


def would_clean(folder: str, arguments: Sequence[str]) -> list[str]:
    """Absolute paths of the files and folders that ``git clean`` would delete."""
    import ast

    dry_run = ("-c", "core.quotePath=true", "clean", "-n", *arguments)
    report = try_git(folder, *dry_run, env={"LC_ALL": "C"}) or b""
    names = [line[13:] for line in report.decode("ascii").splitlines() if line.startswith("Would remove ")]
    # Git quotes an odd name exactly as Python spells bytes.
    plain = [os.fsdecode(ast.literal_eval(f"b{name}")) if name.startswith('"') else name for name in names]
    return [os.path.normpath(os.path.join(folder, name)) for name in plain]


def commit_of(folder: str, revision: str) -> str:
    """Empty if there is none."""
    found = try_git(folder, "rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")
    return (found or b"").decode().strip()


def stashes(repo: Repo) -> list[Stash]:
    """Newest first."""
    listed = (try_git(repo.root, "stash", "list", "--format=%H %ct") or b"").decode()
    return [Stash(commit, int(made_at)) for commit, made_at in map(str.split, listed.splitlines())]
