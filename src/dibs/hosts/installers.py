"""Everything that can be installed, and which of it this repository needs."""

from dibs import hosts
from dibs.errors import DibsError
from dibs.install import Site
from dibs.install.agents_md import AGENTS_MD
from dibs.install.commit import COMMIT_HOOK
from dibs.install.installer import Installer

HOOKS = (*hosts.NAMES, COMMIT_HOOK.name)


def hook(name: str) -> Installer:
    if name not in HOOKS:
        raise DibsError(f"there is no hook for {name[:80]!r}; choose from {', '.join(HOOKS)}")
    return COMMIT_HOOK if name == COMMIT_HOOK.name else hosts.installer(name)


def every_host() -> list[Installer]:
    return [hook(name) for name in hosts.NAMES]


def every_hook() -> list[Installer]:
    return [hook(name) for name in HOOKS]


def everything() -> list[Installer]:
    return [*every_hook(), AGENTS_MD]


def hosts_in_use(site: Site) -> list[Installer]:
    return [each for each in every_host() if each.is_in_use(site)]
