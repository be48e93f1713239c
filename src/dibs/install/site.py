"""Where dibs is being installed, and with which options."""

import os
from dataclasses import dataclass

from dibs.errors import DibsError
from dibs.git.repo import Repo, enclosing
from dibs.git.run import try_git
from dibs.install import invocation, user_state
from dibs.system import commands, environment, paths
from dibs.system.commands import Shell


@dataclass(frozen=True)
class File:
    """A configuration file, and the form of our commands that suits it."""

    root: str
    name: str  # below ``root``, with forward slashes
    portable: bool = False  # other machines read it too
    in_worktree: bool = True
    for_user: bool = False  # part of a user-level install

    @property
    def path(self) -> str:
        return os.path.normpath(os.path.join(self.root, self.name))

    @property
    def native_shell(self) -> Shell:
        """The shell of a host that uses the platform's own. A portable file must suit sh and PowerShell alike."""
        return "either" if self.portable else commands.native_shell()

    def hook_command(self, host: str, *flags: str, shell: Shell = "posix", otherwise: str = "") -> str:
        """A hook's line for a shell. It exits 0 even when dibs or its Python is gone, and then prints ``otherwise``."""
        return commands.never_failing(self.hook_argv(host, *flags), shell, otherwise=otherwise)

    def hook_argv(self, host: str, *flags: str) -> list[str]:
        return invocation.client_argv(host, *flags, *self.hook_flags, portable=self.portable)

    @property
    def hook_flags(self) -> list[str]:
        return [invocation.USER_FLAG] if self.for_user else []

    def mcp_argv(self) -> list[str]:
        return invocation.mcp_argv(portable=self.portable)

    def target(self) -> str:
        """The file's real path. Anyone may have committed a link, so one that leaves the worktree is an error."""
        real = os.path.realpath(self.path)
        if self.in_worktree:
            inside = paths.relative(real, os.path.realpath(self.root))
            if inside is None or ".git" in inside.lower().split("/"):
                raise DibsError(
                    f"{self.path} leads out of the working tree, to {real}, so dibs leaves it alone; "
                    "replace the link with a real file or folder"
                )
        return real


@dataclass(frozen=True)
class Site:
    """One repository, or with no ``checkout`` the user's own settings, which cover every repository."""

    checkout: Repo | None
    state: str
    shared: bool = False  # write portable commands, to be committed
    mcp: bool = True  # false with --no-mcp, and after a ``Registration`` has failed
    only: tuple[str, ...] = ()  # the worktrees to set up, if not all

    @classmethod
    def of_user(cls, *, shared: bool = False, mcp: bool = True) -> "Site":
        return cls(None, user_state.folder(), shared, mcp)

    @property
    def for_user(self) -> bool:
        return self.checkout is None

    @property
    def repo(self) -> Repo:
        if self.checkout is None:
            raise ValueError("a user-level install has no repository")
        return self.checkout

    @property
    def worktree(self) -> str:
        """For a user-level install this is the home folder, and so is ``main``."""
        return self.home if self.for_user else self.repo.root

    @property
    def worktrees(self) -> list[str]:
        """The roots of the worktrees to set up. The main checkout comes first."""
        return list(self.only) or [repo.root for repo in self.repo.worktrees()] or [self.worktree]

    @property
    def main(self) -> str:
        return self.home if self.for_user else self.repo.main_root()

    @property
    def home(self) -> str:
        return environment.home()

    def file(self, name: str, root: str | None = None) -> File:
        """A file in ``root``, by default the main checkout. It is portable if shared or tracked by git."""
        root = root or self.main
        return File(root, name, portable=self.shared or is_tracked(root, name))

    def committed_file(self, name: str) -> File:
        """A file in this worktree that is meant to be committed, so always portable."""
        return File(self.worktree, name, portable=True)

    def home_file(self, name: str) -> File:
        """One of the user's own files. ``name`` starts at the home folder, or is absolute."""
        return File(self.home, name, self.for_user and self.shared, in_worktree=False, for_user=self.for_user)

    def git_file(self, name: str) -> File:
        return File(self.repo.common_dir, name, in_worktree=False)

    def mcp_argv(self) -> list[str]:
        """The server's command for a ``Registration``, which stays on this machine."""
        return invocation.mcp_argv(portable=False)


def is_tracked(root: str, name: str) -> bool:
    """Whether git tracks the file. This follows links and submodules, and ignores case as some file systems do."""
    real = os.path.realpath(os.path.join(root, name))
    if paths.relative(real, root) is None:
        return False
    owner = next((repo.root for repo in enclosing(real)), root)
    return bool(try_git(owner, "ls-files", "--", f":(literal,icase){paths.relative(real, owner)}"))
