"""One worktree with its settings and stores: what every service starts from."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from dibs import limits
from dibs.errors import DibsError
from dibs.git import repo as repos
from dibs.git.repo import Repo
from dibs.names import fingerprint
from dibs.store import ALERTS, Store, postgres
from dibs.store.files import FileStore
from dibs.store.local import LocalStore
from dibs.system import environment, files, paths, process
from dibs.workspace import project, settings
from dibs.workspace.settings import Settings

# Kinds of record in the local store
ACTORS = "actors"
CALLS = "calls"
COMMITS = "commits"  # dropped by ``branches.credits``, once it has copied them
LOGS = "logs"  # never dropped for their age alone, as the rest are
MARKS = "marks"
READS = "reads"
VERDICTS = "verdicts"


class Workspace:
    """One worktree with its settings and stores. Each request makes its own, so changed settings apply at once."""

    def __init__(self, repo: Repo, state: str, cwd: str, hook_began: float | None = None) -> None:
        self.repo = repo
        self.state = state
        self.cwd = cwd
        self.hook_began = hook_began  # by the monotonic clock; None if the request is not a hook's
        # Physical files are this machine's business, even when claims are shared with a team.
        self.local = LocalStore(state, (ACTORS, CALLS, MARKS, READS, ALERTS))

    @classmethod
    def open(cls, cwd: str, *, lenient: bool = False, for_hook: bool = False) -> Workspace:
        """The workspace around a folder. Broken settings are an error, or with ``lenient`` take their defaults.

        A hook waits only briefly for a team's database, and not at all during an outage.
        """
        cwd = paths.real(cwd)
        repo = repos.discover_real(cwd)
        moved = environment.variables().get("DIBS_STATE_DIR")
        state = _state_at(moved, repo) if moved else os.path.join(repo.common_dir, "dibs")
        workspace = cls(repo, state, cwd, time.monotonic() if for_hook else None)
        if not lenient and workspace.settings_problems:
            raise DibsError(workspace.settings_problems[0])
        return workspace

    def at(self, repo: Repo) -> Workspace:
        """The workspace of another worktree, or of another repository."""
        if repo == self.repo:
            return self
        same = repo.common_dir == self.repo.common_dir
        state = self.state if same else os.path.join(repo.common_dir, "dibs")
        return Workspace(repo, state, repo.root, self.hook_began)

    def at_root(self, root: str) -> Workspace | None:
        """The workspace of the worktree at ``root``. None if that is gone, or has lost its git folder."""
        try:
            repo = self.repo if root == self.repo.root else next(repos.enclosing(root), None)
        except (DibsError, ValueError):
            return None
        return self.at(repo) if repo and repo.root == root else None

    def places(self, real_path: str) -> Iterator[Place]:
        """Where a path lies: in its own worktree first, then in each repository that has that as a submodule."""
        seen = set()
        for repo in repos.enclosing(real_path):
            relative = paths.relative(real_path, repo.root) or ""
            if repo.common_dir not in seen and relative.partition("/")[0] != ".git":
                seen.add(repo.common_dir)
                yield Place(self.at(repo), relative)

    def time_left(self) -> float:
        """The seconds that a hook may still spend on exact answers. Any other request has no such limit."""
        if self.hook_began is None:
            return float("inf")
        return limits.HOOK_SECONDS - (time.monotonic() - self.hook_began)

    def is_in_use(self) -> bool:
        return bool(self.team_url) or os.path.isdir(self.state)

    def with_superprojects(self) -> list[Workspace]:
        """This workspace, and those of the repositories that have it as a submodule, innermost first."""
        chain = [self]
        for around in repos.enclosing(self.repo.root):
            folder = paths.relative(chain[-1].repo.root, around.root)
            if folder and folder in around.submodules():
                chain.append(self.at(around))
        return chain

    def relaxed_by(self, now: float) -> Workspace | None:
        """This workspace or a superproject's, if its pause or ``mode`` turns refusals here into warnings."""
        return next((each for each in self.with_superprojects() if each.settings.only_warns(now)), None)

    def submodules(self) -> list[Workspace]:
        inner = (self.at_root(os.path.normpath(self.repo.file(path))) for path in self.repo.submodules())
        return list(filter(None, inner))

    @cached_property
    def nested(self) -> list[Workspace]:
        """This workspace, those of the repositories that it lies in, and those of its submodules."""
        return [*(place.workspace for place in self.places(self.repo.root)), *self.submodules()]

    @cached_property
    def _settings(self) -> tuple[Settings, list[str]]:
        return settings.load(self.repo.root, self.state)

    @property
    def settings(self) -> Settings:
        return self._settings[0]

    @property
    def settings_problems(self) -> list[str]:
        return self._settings[1]

    @cached_property
    def fold(self) -> paths.Fold:
        return paths.folding(self.repo.root)

    @property
    def team_url(self) -> str:
        return environment.variables().get("DIBS_STORE") or self.settings.store

    @cached_property
    def store(self) -> Store:
        """Where claims, notes, presence and the journal are kept: in files, or in the team's database."""
        return self.team_store() if self.team_url else FileStore(self.state)

    def team_store(self) -> postgres.PostgresStore:
        url = self.team_url.strip()  # a CI secret often ends in a line break
        return postgres.PostgresStore(url, self.team_project(), self.state, self.hook_began)

    def team_project(self) -> str:
        """The name under which the team's database files this repository."""
        return project.name_of(self.repo, self.state, self.settings.project)

    @cached_property
    def machine(self) -> str:
        """The name that tells this clone from the rest of a team; empty without a team."""
        return self.clone_name() if self.team_url else ""

    def clone_name(self) -> str:
        """The host's name with a random suffix for this clone, since sandboxes often share names and paths."""
        marker = os.path.join(self.state, "clone.json")
        if not files.read_record(marker):
            with suppress(DibsError, OSError), self.local.transaction():
                if not files.read_record(marker):
                    files.write_record(marker, {"v": 1, "id": os.urandom(8).hex()})
        host, known = process.host_name(), files.read_record(marker)
        seed = f"{known.get('id')} {os.stat(marker).st_ino}" if known else ""  # a copy has another inode
        return f"{host}-{fingerprint(host + seed)[:6]}"


def _state_at(spelled: str, repo: Repo) -> str:
    """The folder that DIBS_STATE_DIR names. A relative one starts at the main checkout, so all folders share it."""
    path = environment.expand_home(spelled)
    return os.path.abspath(path if os.path.isabs(path) else os.path.join(repo.main_root(), path))


@dataclass(frozen=True)
class Place:
    """A file or folder in one worktree."""

    workspace: Workspace
    path: str  # relative to its root; empty for the root itself

    @property
    def file(self) -> str:
        return self.workspace.repo.file(self.path)

    def contains(self, path: str) -> bool:
        """Whether a path of the same worktree is this one, or lies under it."""
        fold = self.workspace.fold
        return not self.path or f"{fold(path)}/".startswith(f"{fold(self.path)}/")

    def seen_from(self, root: str) -> str:
        """The path as someone in the worktree at ``root`` would write it: relative if inside, else absolute."""
        return paths.relative(os.path.normpath(self.file), root) or self.file


def by_worktree(places: Iterable[Place]) -> list[tuple[Workspace, list[str]]]:
    grouped: dict[Repo, tuple[Workspace, list[str]]] = {}
    for place in places:
        grouped.setdefault(place.workspace.repo, (place.workspace, []))[1].append(place.path)
    return list(grouped.values())
