"""Pi. Its hooks are JavaScript, so ``plugins/pi.js`` passes its events on to us. It has no subagents."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from dibs import install
from dibs.events import ANY_BATCH, Dialect, Event, Session, ToolCall
from dibs.hosts import Env, Request, claude_format, opencode, setups, text_at
from dibs.hosts.payloads import (
    as_object,
    calling,
    editing,
    host_pid,
    line_number,
    path_of_url,
    replacements_in,
    writing,
)
from dibs.store.records import Json
from dibs.system import environment, files, paths

_SHELLS = {"bash": Dialect.BASH, "powershell": Dialect.POWERSHELL}
_MORE_TO_READ = re.compile(r"\n\n\[[^\n]* Use offset=[0-9]+ to continue\.\]\Z")

answer = opencode.answer  # both plugins are ours, and read the same answer


def parse(request: Request) -> Event | None:
    session = Session("pi", text_at(request.payload, "session_id"), pid=host_pid(request))
    event = claude_format.event(request, session, _call)
    return event and replace(event, batch=ANY_BATCH)


def session_in(env: Env, meta: Json) -> Session | None:
    session = env.get("PI_SESSION_ID", "")
    return Session("pi", session) if session or env.get("PI_CODING_AGENT") else None


def setup(site: install.Site) -> install.Setup:
    def server(file: install.File) -> install.SetupPart:
        # By default Pi lets the model reach a server's tools only from a script.
        return install.JsonServer(file, "mcpServers", {**setups.server_entry(file), "exposure": "direct"})

    def extension(file: install.File) -> install.SetupPart:
        return setups.plugin(file, "pi")

    user = setups.user_folder("PI_CODING_AGENT_DIR", ".pi/agent")
    trust = (
        "Start Pi at the top of the worktree and save your trust with /trust. "
        "Until then `pi -p` skips this extension without a word."
    )
    return install.Setup(
        parts=setups.placed(site, ".pi/extensions/dibs.js", f"{user}/extensions/dibs.js", extension),
        mcp=setups.placed(site, ".pi/mcp.json", f"{user}/mcp.json", server),
        programs=["pi"],
        markers=[".pi"],
        steps=[setups.restart(site, "Pi") if site.for_user else trust],
        trusts=None if site.for_user else lambda worktree: _trusts(worktree, user),
    )


def _call(payload: Json) -> ToolCall:
    call_id, tool = text_at(payload, "tool_use_id"), text_at(payload, "tool_name")
    arguments, shown = as_object(payload.get("tool_input")), text_at(payload, "tool_response")
    path = text_at(arguments, "path")
    path = path_of_url(path) if path.startswith("file://") else environment.expand_home(path)
    if tool in _SHELLS:
        return ToolCall(call_id, command=text_at(arguments, "command"), output=shown, dialect=_SHELLS[tool])
    if tool == "read" and payload.get("has_image"):
        return ToolCall(call_id, read=path)
    if tool == "read":
        first_line = line_number(arguments.get("offset") or 1)
        return ToolCall(call_id, read=path, output=_MORE_TO_READ.sub("", shown), first_line=first_line)
    if tool == "write":
        return writing(call_id, path, arguments.get("content", ""))
    if tool == "edit":
        return editing(call_id, path, replacements_in(arguments, "oldText", "newText"))
    return calling(call_id, tool, "mcp__dibs__", arguments)


def _trusts(worktree: str, user: str) -> bool:
    """The decision that was saved for the closest folder, or else the user's default."""
    decisions = files.read_record(os.path.join(user, "trust.json")) or {}
    for folder in sorted(decisions, key=len, reverse=True):
        if isinstance(decisions[folder], bool) and paths.relative(worktree, folder) is not None:
            return bool(decisions[folder])
    return setups.setting([os.path.join(user, "settings.json")], "defaultProjectTrust")[0] == "always"
