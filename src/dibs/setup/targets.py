"""Everything that can be installed, and which of it this repository needs."""

import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from dibs import hosts
from dibs.errors import DibsError
from dibs.install import Setup, Site
from dibs.install.commit import COMMIT_HOOK
from dibs.install.guidance import AGENTS_MD
from dibs.install.installer import Installer
from dibs.install.plan import Plan
from dibs.setup import plugin

HOOKS = (*hosts.NAMES, COMMIT_HOOK.name)


@dataclass(frozen=True)
class Outcome:
    name: str
    plan: Plan | None = None
    error: str = ""  # why there is no plan


def hook(name: str) -> Installer:
    if name not in HOOKS:
        raise DibsError(f"there is no hook for {name[:80]!r}; choose from {', '.join(HOOKS)}")
    return COMMIT_HOOK if name == COMMIT_HOOK.name else Installer(name, partial(_declare, name))


def _declare(name: str, site: Site) -> Setup:
    setup = hosts.load(name).setup(site)
    if name != plugin.HOST or not plugin.enabled(site):
        return setup
    return plugin.in_place_of(setup, site)


def everything() -> list[Installer]:
    return [*map(hook, HOOKS), AGENTS_MD]


def in_use(installer: Installer, setup: Setup, site: Site) -> bool:
    markers = [os.path.join(root, name) for root in (site.worktree, site.main) for name in setup.markers]
    at_hand = any(map(shutil.which, setup.programs)) or any(map(os.path.lexists, markers))
    return at_hand or installer.was_installed(site)


def hosts_in_use(site: Site) -> list[Installer]:
    return [each for each in map(hook, hosts.NAMES) if in_use(each, each.declare(site), site)]


def carry_out(
    installers: Iterable[Installer], site: Site, *, remove: bool = False, dry_run: bool = False
) -> Iterator[Outcome]:
    """Each succeeds or fails whole, so that one tool's broken file does not hold up the others."""
    for installer in installers:
        run = installer.uninstall if remove else installer.install
        try:
            yield Outcome(installer.name, run(site, dry_run=dry_run))
        except (DibsError, OSError) as error:
            yield Outcome(installer.name, error=str(error))
