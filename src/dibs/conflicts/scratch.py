"""A place where git can write without touching the repository: its own objects, its own indexes."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from dibs.conflicts.work import WorktreeState
from dibs.git.repo import Repo
from dibs.git.run import git
from dibs.system import environment, files, temporary

_SETTINGS = {
    "core.hooksPath": os.devnull,  # writing an index would run post-index-change
    "core.splitIndex": "false",  # the shared half would land in the real git folder
    "core.fsmonitor": "false",
    "core.fsync": "none",
    "core.looseCompression": "0",
    "core.safecrlf": "false",
    "merge.conflictStyle": "merge",
}


class Scratch:
    def __init__(self, repo: Repo, folder: str) -> None:
        self.root = repo.root
        self._folder = folder
        objects = os.path.join(folder, "objects")
        borrowed = os.fsencode(os.path.join(repo.common_dir, "objects"))
        files.write_atomic(os.path.join(objects, "info", "alternates"), borrowed + b"\n")
        self.env = {"GIT_OBJECT_DIRECTORY": objects, **_identity(), **_settings()}

    def tip(self, work: WorktreeState) -> str:
        """The worktree's HEAD. During a merge, a copy of HEAD that also has the merged commits as parents."""
        if not work.merging:
            return work.head
        return self.commit(f"{work.head}^{{tree}}", [work.head, *work.merging])

    def snapshot(self, work: WorktreeState, tip: str, paths: Sequence[str]) -> str:
        """A commit on ``tip`` of what is staged, with these paths as they are on disk."""
        root = work.repo.root
        index = os.path.join(self._folder, f"index-{os.urandom(6).hex()}")
        with suppress(FileNotFoundError):
            # With its time, by which git knows the entries that it must not trust.
            shutil.copy2(os.path.join(work.repo.git_dir, "index"), index)
        env = {**self.env, "GIT_INDEX_FILE": index}
        gone = [path for path in paths if path in work.missing]
        present = [path for path in paths if path not in work.missing]
        for flags, batch in ((["--force-remove"], gone), (["--add", "--remove", "--replace"], present)):
            if batch:
                names = b"".join(os.fsencode(path) + b"\0" for path in batch)
                git(root, "update-index", *flags, "-z", "--stdin", stdin=names, env=env)
        return self.commit(git(root, "write-tree", "--missing-ok", env=env).decode().strip(), [tip])

    def commit(self, tree: str, parents: list[str]) -> str:
        """A commit that lasts only as long as this scratch folder."""
        flags = [word for parent in parents for word in ("-p", parent)]
        return git(self.root, "commit-tree", "--no-gpg-sign", *flags, tree, env=self.env).decode().strip()


@contextmanager
def scratch_for(repo: Repo) -> Iterator[Scratch]:
    with temporary.folder() as folder:
        yield Scratch(repo, folder)


def _identity() -> dict[str, str]:
    return {f"GIT_{role}_{part}": "dibs" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


def _settings() -> dict[str, str]:
    """Our git settings as variables, numbered after those already set, such as a container's ``safe.directory``."""
    given = int(environment.variables().get("GIT_CONFIG_COUNT") or 0)
    env = {"GIT_CONFIG_COUNT": str(given + len(_SETTINGS))}
    for number, (key, value) in enumerate(_SETTINGS.items(), given):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env
