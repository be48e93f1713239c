"""What the set-ups of several hosts have in common."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from dibs import install
from dibs.events import Verdict
from dibs.hosts import claude_format
from dibs.install import invocation
from dibs.install.formats import json_syntax
from dibs.install.site import is_tracked
from dibs.store.records import Json
from dibs.system import commands, environment, files
from dibs.system.commands import Shell

# What a hook's line prints in place of an answer. It has no character that a shell would read.
CANNOT_RUN = Verdict(
    context="dibs: its hook cannot run, so nothing that you do in this session is checked against other agents. "
    "Tell your user, who can run dibs doctor or take the hook out."
)


def placed(
    site: install.Site,
    name: str,
    users: str,
    part: Callable[[install.File], install.SetupPart],
    also: Sequence[str] = (),
) -> list[install.SetupPart]:
    """A part in the file ``users`` for a user-level install, and otherwise in the file ``name`` of each worktree.

    These hosts read only the worktree that they are started in. A file that is for committing goes into this
    worktree and those in ``also``. Until git tracks it, no other worktree can have a local one, since git would
    then ignore them all.
    """
    if site.for_user:
        return [part(site.home_file(users))]
    own = {root: site.file(name, root) for root in (site.worktree, *also)}
    awaits_commit = site.shared and not all(is_tracked(root, name) for root in own)
    local = replace(site, shared=False)
    others = (local.file(name, root) for root in site.worktrees if root not in own)
    untracked = [part(file) for file in others if not file.portable]
    return [*map(part, own.values()), *(map(install.Absent, untracked) if awaits_commit else untracked)]


def user_folder(variable: str, default: str) -> str:
    """A host's folder for the user's settings. ``default`` starts at the home folder."""
    chosen = environment.variables().get(variable) or os.path.join(environment.home(), default)
    return os.path.abspath(environment.expand_home(chosen))


def restart(site: install.Site, title: str) -> str:
    return f"Restart any {title} session that is open{'' if site.for_user else ' here'}."


def setting(nearest_first: Sequence[str], *keys: str) -> tuple[object, str]:
    """A value in a host's layered settings, and the file that has the last word on it."""
    for path in nearest_first:
        data = (files.read_bytes(path) or b"") if os.path.isfile(path) else b""
        value: object = files.decode_record(json_syntax.plain(data.decode(errors="replace")).encode())
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            return value, path
    return None, ""


def switch(nearest_first: Sequence[str], *keys: str, off: bool = True) -> str:
    """What the user must change if this setting has the value ``off``, which turns hooks off; otherwise empty."""
    value, file = setting(nearest_first, *keys)
    return f"remove {'.'.join(keys)} in {file}" if value is off else ""


def hook_command(file: install.File, host: str, *flags: str, shell: Shell, otherwise: str = "") -> str:
    """A hook's line that also passes the host's process id, so that a killed agent's claims are freed at once."""
    return commands.naming_the_parent(file.hook_argv(host, *flags), shell, otherwise)


def warns_at(file: install.File, start: str, tool_event: str) -> tuple[str, ...]:
    """The events whose lines print ``CANNOT_RUN``. A teammate who has no dibs hears it only at the start."""
    return (start,) if file.portable else (start, tool_event)


def envelope_command(file: install.File, host: str, event: str, *, heard_at: str) -> str:
    """The line for one event in Claude Code's format. ``heard_at`` is a tool's event that reaches the model."""
    warns = event in warns_at(file, "SessionStart", heard_at)
    warning = claude_format.output(event, CANNOT_RUN) if warns else ""
    return hook_command(file, host, shell=file.native_shell, otherwise=warning)


def all_tools_but(names: str) -> str:
    """A matcher for every other tool. One that dibs has never heard of may write a file too."""
    return f"^(?!({names})$).*"


def hook_groups(
    events: Iterable[str], matchers: Mapping[str, str], handler: Callable[[str], Json]
) -> dict[str, list[Json]]:
    """A table with one group for each event, which holds that event's handler."""
    conditions = {event: {"matcher": matcher} for event, matcher in matchers.items()}
    return {event: [{**conditions.get(event, {}), "hooks": [handler(event)]}] for event in events}


def server_entry(file: install.File) -> Json:
    program, *args = file.mcp_argv()
    return {"command": program, "args": args}


def mcp_server(file: install.File, extras: install.JsonExtras = install.JsonExtras.NONE) -> install.SetupPart:
    """The usual entry for our server, under ``mcpServers`` in a JSON file."""
    return install.JsonServer(file, "mcpServers", server_entry(file), extras=extras)


def plugin(file: install.File, host: str, *flags: str, source: str = "") -> install.OwnFile:
    """A JavaScript plugin, which is its own client. ``HOOK`` is what it runs when no server answers."""
    argv = invocation.hook_argv(host, *flags, *file.hook_flags, portable=file.portable)
    constants = {"HOOK": argv, "HOST": host, "CANNOT_RUN": CANNOT_RUN.context}
    head = "".join(f"const {name} = {json.dumps(value)}\n" for name, value in constants.items())
    sources = [_plugin_source(name) for name in ("ask.js", f"{source or host}.js")]
    return install.OwnFile(file, "\n".join([f"// {install.MARK}\n{head}", *sources]))


def _plugin_source(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "plugins", name), encoding="utf-8") as source:
        return source.read()
