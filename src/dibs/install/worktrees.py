"""Most hosts read their hooks only from the worktree that they are started in, so each worktree needs its own."""

from dataclasses import replace

from dibs.git.repo import Repo
from dibs.git.run import try_git
from dibs.install.installer import Installer
from dibs.install.parts import SetupPart, TextPart
from dibs.install.plan import InstallPlan
from dibs.install.site import Site


def has_hooks(installer: Installer, site: Site, worktree: Repo) -> bool:
    """Whether the host finds our hooks when it is started in this worktree."""
    there = _at(site, worktree)
    setup, plan = installer.declare(there), InstallPlan(there)
    read = (part for part in setup.parts if not setup.hooks_per_worktree or _root_of(part) == worktree.root)
    return any(part.present(plan) for part in read)


def add_hooks(installer: Installer, site: Site, worktree: Repo) -> None:
    """Give a worktree the hooks that the site's have. Only files that git ignores there are written."""
    there = replace(_at(site, worktree), mcp=installer.as_installed(site).mcp)
    setup, plan = installer.declare(there), InstallPlan(there)
    for part in (*setup.parts, *(setup.mcp if there.mcp else ())):
        if isinstance(part, TextPart) and part.file.root == worktree.root and _is_ignored(part):
            part.add(plan)
    plan.apply()


def step_for(installer: Installer, site: Site) -> str:
    """What to do about a worktree that has no hooks."""
    install = f"run `dibs hook install {installer.name}` there"
    shared = installer.as_installed(site).shared
    return f"commit the shared hooks and merge them into its branch, or {install}" if shared else install


def _at(site: Site, worktree: Repo) -> Site:
    return replace(site, checkout=worktree, only=(worktree.root,))


def _root_of(part: SetupPart) -> str:
    part = part.unwrapped
    return part.file.root if isinstance(part, TextPart) else ""


def _is_ignored(part: TextPart) -> bool:
    return not part.file.portable and bool(try_git(part.file.root, "check-ignore", "--", part.file.name))
