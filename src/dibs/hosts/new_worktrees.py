"""Giving a worktree that was added after ``dibs init`` its hooks, and telling the agent where that cannot be done.

This is the one place where a hook writes into a worktree: our own files, which git ignores.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress

from dibs import hosts, install
from dibs.errors import DibsError
from dibs.events import Event, Moment
from dibs.git.repo import Repo, added_at
from dibs.install import user_state, worktrees
from dibs.system import files
from dibs.text import clip
from dibs.workspace import Workspace


def cover(workspace: Workspace, event: Event) -> list[str]:
    """Look for new worktrees when a session starts or a command ends. Returns what the agent should be told."""
    commands = "\n".join(call.command for call in event.calls).strip()
    is_due = event.moment == Moment.START or (event.moment == Moment.AFTER and bool(commands))
    if not (is_due and event.hears and workspace.repo.has_linked_worktrees()):
        return []
    record = os.path.join(workspace.state, "worktrees.json")
    known = files.read_record(record) or {}
    present = _linked_worktrees(workspace.repo)
    if present == known and "worktree add" not in commands:
        return []
    # Another agent's hook may have come first, but the one that added a worktree must hear of it too.
    new = [
        worktree
        for worktree in workspace.repo.other_checkouts()
        if (name := os.path.basename(worktree.git_dir)) in present
        and (known.get(name) != present[name] or ("worktree add" in commands and name in commands))
    ]
    with suppress(OSError):  # then they are looked at again
        files.write_record(record, present)
    site = install.Site(
        workspace.repo, workspace.state, only=(workspace.repo.root, workspace.repo.main_root())
    )
    return [gap for name in hosts.NAMES for gap in _cover(hosts.installer(name), site, new)] if new else []


def _linked_worktrees(repo: Repo) -> dict[str, float]:
    """When each was added, by its name in git. One that git is still checking out is left for later."""
    folder = os.path.join(repo.common_dir, "worktrees")
    git_dirs = {name: os.path.join(folder, name) for name in os.listdir(folder)}
    return {name: added_at(path) for name, path in git_dirs.items() if not _is_being_added(path)}


def _is_being_added(git_dir: str) -> bool:
    """Whether git is still checking the worktree out. It is then locked, and has no index yet."""
    return os.path.exists(f"{git_dir}/locked") and not os.path.exists(f"{git_dir}/index")


def _cover(installer: install.Installer, site: install.Site, new: list[Repo]) -> Iterator[str]:
    try:
        if user_state.has_hooks(installer.name) or not installer.is_installed(site):
            return
    except (DibsError, OSError):  # a broken settings file, which `dibs doctor` reports
        return
    for worktree in new:
        if step := _step_left(installer, site, worktree):
            yield (
                f"{installer.name} would run without dibs's checks in the worktree {clip(worktree.root, 200)}. "
                f"Before an agent starts there, {step}."
            )


def _step_left(installer: install.Installer, site: install.Site, worktree: Repo) -> str:
    try:
        if not worktrees.has_hooks(installer, site, worktree):
            worktrees.add_hooks(installer, site, worktree)
        if not worktrees.has_hooks(installer, site, worktree):
            return worktrees.step_for(installer, site)
        setup = installer.declare(site)
        is_untrusted = setup.trusts and setup.trust_per_worktree and setup.trusts(worktree.root) is False
    except (DibsError, OSError):
        return "run `dibs doctor` there"
    return f"your user must trust that folder in {installer.name}" if is_untrusted else ""
