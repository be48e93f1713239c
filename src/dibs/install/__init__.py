"""Putting dibs into other tools' configuration, and taking it out again. Nothing here knows a host.

A host only declares what it needs::

    def setup(site: Site) -> Setup:
        file = site.file(".acme/settings.json")
        handler = {"type": "command", "command": file.hook_command("acme")}
        program, *args = file.mcp_argv()
        return Setup(
            parts=[JsonHooks(file, "acme", {"BeforeTool": [{"matcher": "write", "hooks": [handler]}]})],
            mcp=[JsonServer(file, "mcpServers", {"command": program, "args": args})],
            programs=["acme"],
            markers=[".acme"],
            steps=["Start acme here and trust this folder."],
        )

``Site.file`` decides between the fast command, which names this machine's interpreter, and the portable
one. A file that gets the fast one is listed in ``.git/info/exclude`` without being declared.

For a user-level install, ``site.for_user`` is true, and the host declares files from ``Site.home_file``.

=================  ==========================================================================
``JsonHooks``      our hooks in a JSON file's lists, beside the user's
``JsonServer``     the entry ``dibs`` in a JSON file's table of MCP servers
``TomlServer``     the same in a TOML file
``OwnFile``        a whole file of ours, such as a plugin or a script
``Block``          a marked block in a text file
``Registration``   an MCP server that the host's own command registers
``Absent``         any of these, to be taken away if it is there
=================  ==========================================================================

Uninstalling removes the parts of both the shared and the local declaration, so it takes no options.
"""

from dibs.install.formats.json_entries import JsonHooks, JsonServer, committed_hooks
from dibs.install.formats.json_syntax import JsonExtras
from dibs.install.formats.text_blocks import MARK, Block, OwnFile
from dibs.install.formats.toml_tables import TomlServer
from dibs.install.installer import Installer
from dibs.install.parts import Absent, Setup, SetupPart
from dibs.install.registration import Registration
from dibs.install.site import File, Site

__all__ = [
    "MARK",
    "Absent",
    "Block",
    "File",
    "Installer",
    "JsonExtras",
    "JsonHooks",
    "JsonServer",
    "OwnFile",
    "Registration",
    "Setup",
    "SetupPart",
    "Site",
    "TomlServer",
    "committed_hooks",
]
