"""``dibs mcp``."""

import os

from dibs import cli, quick_start
from dibs.cli.command import OK, Call, Command, Group
from dibs.names import explicit_name
from dibs.server.eligibility import InstalledCode
from dibs.server.listening import answering_hooks
from dibs.system import heap

# Their packages would also load the SDK's client, cryptography and thirty other languages, which take 15 MB.
_LIBRARY_MODULES = ("mcp.types", "mcp.server.lowlevel", "mcp.server.stdio", "snowballstemmer.english_stemmer")
_LIBRARY_PACKAGES = ("mcp", "mcp.server", "snowballstemmer")


def _serve(call: Call) -> int:
    name = explicit_name(call.options.agent) or None
    heap.share_between_threads()
    with answering_hooks(os.getcwd(), InstalledCode(), cli.main):
        quick_start.import_alone(_LIBRARY_MODULES, _LIBRARY_PACKAGES)  # hooks are answered meanwhile
        from dibs.mcp import server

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
