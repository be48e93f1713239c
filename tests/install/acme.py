"""A made-up host that uses every kind of file part."""

import os
import stat

from dibs.install import MARK, JsonHooks, JsonServer, OwnFile, Setup, TomlServer
from dibs.install.installer import Installer

SETTINGS, CONFIG, PLUGIN = ".acme/settings.json", ".acme/config.toml", ".acme/plugins/dibs.sh"


def setup(site):
    settings, config, plugin = (site.file(name) for name in (SETTINGS, CONFIG, PLUGIN))
    handler = {"type": "command", "command": settings.hook_command("acme")}
    program, *args = settings.mcp_argv()
    return Setup(
        parts=[
            JsonHooks(
                settings,
                "acme",
                {"Pre": [{"matcher": "w", "hooks": [handler]}], "End": [handler]},
                {"version": 1},
            ),
            OwnFile(plugin, f"#!/bin/sh\n# {MARK}\n{plugin.hook_command('acme')}\n", executable=True),
        ],
        mcp=[
            JsonServer(settings, "servers", {"command": program, "args": args}),
            TomlServer(config, "servers", {"command": program, "args": args}),
        ],
    )


ACME = Installer("acme", setup)


def snapshot(root):
    """Every folder, file and link below ``root``, with content and mode, but for git's and dibs's records."""
    found = {}
    for folder, folders, names in os.walk(root):
        if folder.endswith(".git"):
            folders[:], names = [name for name in folders if name in ("hooks", "info")], ["config"]
        for path in (os.path.join(folder, name) for name in (*folders, *names)):
            mode = os.lstat(path).st_mode
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    found[path] = (mode, file.read())
            else:
                found[path] = (mode, os.readlink(path) if stat.S_ISLNK(mode) else None)
    return found
