"""``dibs mcp``."""

from dibs.agents.identity import explicit_name
from dibs.cli.command import OK, Call, Command


def _serve(call: Call) -> int:
    from dibs.mcp import server

    server.serve(explicit_name(call.options.agent) or None)
    return OK


COMMANDS = [
    Command("mcp", "Serve the dibs tools to an agent over MCP, on stdin and stdout.", "dibs mcp", _serve)
]
