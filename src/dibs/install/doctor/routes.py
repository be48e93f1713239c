"""How a host's hook that can refuse reaches dibs: as it is installed, and as it could be."""

from enum import StrEnum, auto

from dibs.install import invocation
from dibs.install.formats.text_blocks import OwnFile
from dibs.install.installer import Installer
from dibs.install.parts import SetupPart
from dibs.install.plan import InstallPlan
from dibs.install.site import Site


class Route(StrEnum):
    """The fastest comes first. Each runs the hook in a new process when no server answers."""

    SOCKET = auto()  # a JavaScript plugin talks to the server itself
    CLIENT = auto()  # the C client forwards to the server
    PYTHON = auto()  # Python starts, and forwards to the server


def installed(installer: Installer, site: Site) -> Route | None:
    return _route(installer, InstallPlan(site))


def better(installer: Installer, site: Site) -> Route | None:
    """The route that ``dibs init`` would install, if that is better than the present one."""
    present = installed(installer, site)
    offered = _route(installer, installer.install(installer.as_installed(site), dry_run=True))
    order = list(Route)
    return offered if present and offered and order.index(offered) < order.index(present) else None


def _route(installer: Installer, plan: InstallPlan) -> Route | None:
    """The slowest route in any worktree, once the plan has been carried out."""
    routes = (_route_of(part.unwrapped, plan) for part in installer.every_part(plan.site, mcp=False))
    return max(filter(None, routes), key=list(Route).index, default=None)


def _route_of(part: SetupPart, plan: InstallPlan) -> Route | None:
    if not part.present(plan):
        return None
    if isinstance(part, OwnFile) and '"node:net"' in part.text(plan):
        return Route.SOCKET
    hooks = [argv for argv in part.commands(plan) if not invocation.is_our_server(argv)]
    if not hooks:
        return None
    return Route.CLIENT if all(map(invocation.starts_compiled_client, hooks)) else Route.PYTHON
