"""``dibs mcp``."""

import os

from dibs import cli
from dibs.cli.command import OK, Call, Command, Group
from dibs.names import explicit_name
from dibs.server.eligibility import InstalledCode
from dibs.server.listening import answering_hooks


def _serve(call: Call) -> int:
    name = explicit_name(call.options.agent) or None
    with answering_hooks(os.getcwd(), InstalledCode(), cli.main):
        from dibs.mcp import server  # the MCP SDK takes a second to load, and hooks are answered meanwhile

        server.serve(name)
    return OK


COMMANDS = [
    Command(
        "mcp",
        "Serve the dibs tools to an agent over MCP, on stdin and stdout.",
        "dibs mcp",
        _serve,
        group=Group.SETUP,
    )
]
