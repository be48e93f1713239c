"""Everything that can be installed, and which of it this repository needs."""

from functools import partial

from dibs import hosts
from dibs.errors import DibsError
from dibs.hosts import claude_plugin
from dibs.install import Setup, Site
from dibs.install.commit import COMMIT_HOOK
from dibs.install.guidance import AGENTS_MD
from dibs.install.installer import Installer

HOOKS = (*hosts.NAMES, COMMIT_HOOK.name)


def hook(name: str) -> Installer:
    if name not in HOOKS:
        raise DibsError(f"there is no hook for {name[:80]!r}; choose from {', '.join(HOOKS)}")
    return COMMIT_HOOK if name == COMMIT_HOOK.name else Installer(name, partial(_declare, name))


def _declare(name: str, site: Site) -> Setup:
    setup = hosts.load(name).setup(site)
    if name != claude_plugin.HOST or not claude_plugin.enabled(site):
        return setup
    return claude_plugin.in_place_of(setup, site)


def every_hook() -> list[Installer]:
    return [hook(name) for name in HOOKS]


def everything() -> list[Installer]:
    return [*every_hook(), AGENTS_MD]


def hosts_in_use(site: Site) -> list[Installer]:
    return [each for each in map(hook, hosts.NAMES) if each.is_in_use(site)]
