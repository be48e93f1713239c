"""How a host's hook that can refuse reaches dibs: as it is installed, and as it could be."""

from enum import StrEnum, auto

from dibs.install import invocation
from dibs.install.formats.json_entries import JsonHooks
from dibs.install.formats.text_blocks import OwnFile
from dibs.install.installer import Installer
from dibs.install.parts import Absent, Part
from dibs.install.plan import Plan
from dibs.install.site import Site


class Route(StrEnum):
    """The best first. Each but the last runs the hook in a new process when no server answers."""

    SOCKET = auto()  # a JavaScript plugin talks to the server itself
    CLIENT = auto()  # the C client forwards to the server
    PYTHON = auto()  # Python starts, and forwards to the server
    MCP = auto()  # the host calls the server's hidden tool, and skips the check while the server is down


def installed(installer: Installer, site: Site) -> Route | None:
    return _route(installer, Plan(site))


def better(installer: Installer, site: Site) -> Route | None:
    """The route that ``dibs init`` would install, if that is better than the present one."""
    present = installed(installer, site)
    offered = _route(installer, installer.install(installer.as_installed(site), dry_run=True))
    order = list(Route)
    return offered if present and offered and order.index(offered) < order.index(present) else None


def _route(installer: Installer, plan: Plan) -> Route | None:
    """The worst of all worktrees, in the files as the plan would leave them."""
    routes = (_route_of(part, plan) for part in installer.every_part(plan.site, mcp=False))
    return max(filter(None, routes), key=list(Route).index, default=None)


def _route_of(part: Part, plan: Plan) -> Route | None:
    if isinstance(part, Absent):
        return _route_of(part.part, plan)
    if not part.present(plan):
        return None
    if isinstance(part, JsonHooks) and part.checks_only_by_mcp(plan):
        return Route.MCP
    if isinstance(part, OwnFile) and '"node:net"' in part.text(plan):
        return Route.SOCKET
    hooks = [argv for argv in part.commands(plan) if not invocation.is_our_server(argv)]
    if not hooks:
        return None
    return Route.CLIENT if all(map(invocation.starts_compiled_client, hooks)) else Route.PYTHON
