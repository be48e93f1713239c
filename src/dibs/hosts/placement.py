"""What the set-ups of several hosts have in common."""

import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from dibs.install import MARK, Absent, File, OwnFile, Part, Site, invocation
from dibs.store.records import Json
from dibs.system import commands, files
from dibs.system.commands import Shell

_STRING_OR_COMMENT = re.compile(rb'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


def in_worktrees(site: Site, name: str, part: Callable[[File], Part], also: Sequence[str] = ()) -> list[Part]:
    """A part for each worktree, as these hosts read only the one that they are started in.

    A file that is for committing goes into this worktree and those in ``also``. Git takes it to the rest.
    """
    own = {root: site.file(name, root) for root in (site.worktree, *also)}
    committed = any(file.portable for file in own.values())
    local = replace(site, shared=False)
    others = (local.file(name, root) for root in site.worktrees if root not in own)
    untracked = [part(file) for file in others if not file.portable]
    return [*map(part, own.values()), *(map(Absent, untracked) if committed else untracked)]


def worktree_step(site: Site, host: str) -> str:
    if site.shared:
        return "Commit these files, so that every worktree and clone has them."
    return f"After adding a worktree, run `dibs hook install {host}` again; or use --shared and commit."


def setting(nearest_first: Sequence[str], *keys: str) -> tuple[object, str]:
    """A value in a host's layered settings, and the file that has the last word on it."""
    for path in nearest_first:
        text = (files.read_bytes(path) or b"") if os.path.isfile(path) else b""
        value: object = files.decode_record(_STRING_OR_COMMENT.sub(rb"\1", text))
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            return value, path
    return None, ""


def hook_command(file: File, host: str, *flags: str, shell: Shell) -> str:
    """The shell's parent is the host, and knowing it frees a killed agent's claims at once."""
    return commands.naming_the_parent(file.hook_argv(host, *flags), shell)


def server_entry(file: File) -> Json:
    program, *args = file.mcp_argv()
    return {"command": program, "args": args}


def plugin(file: File, host: str, *flags: str) -> OwnFile:
    """A JavaScript plugin, which is its own client. ``HOOK`` is what it runs when no server answers."""
    argv = invocation.hook_argv(host, *flags, portable=file.portable)
    sources = [_plugin_source(name) for name in ("ask.js", f"{host}.js")]
    return OwnFile(file, "\n".join([f"// {MARK}\nconst HOOK = {json.dumps(argv)}\n", *sources]))


def _plugin_source(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "plugins", name), encoding="utf-8") as source:
        return source.read()
