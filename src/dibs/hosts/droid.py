"""Factory's Droid. Its calls have no ids, and it reports nothing after one that fails."""

from __future__ import annotations

import os
import re
import sys
from dataclasses import replace
from functools import partial

from dibs import install
from dibs.events import NATIVE_DIALECT, Event, Session, ToolCall
from dibs.hosts import Env, Request, claude_format, setups, text_at
from dibs.hosts.payloads import as_object, calling, host_pid, patching, replacing, writing
from dibs.store.records import Json
from dibs.system import environment

_OURS = "dibs___"
_HARMLESS = "Glob|Grep|LS|FetchUrl|WebSearch|TodoWrite|ToolSearch|Skill|Task"
_MATCHERS = {
    "PreToolUse": setups.all_tools_but(f"{_HARMLESS}|Read"),
    "PostToolUse": setups.all_tools_but(_HARMLESS),
}
_EVENTS = ("SessionStart", "UserPromptSubmit", *_MATCHERS, "Stop", "SessionEnd")
_HOOKS, _SETTINGS, _SERVERS = ".factory/hooks.json", ".factory/settings.json", ".factory/mcp.json"
_EXTRAS = install.JsonExtras.COMMENTS
_PARTIAL_READ = re.compile(r"\n\n<system-reminder>\[Showing lines ([0-9]{1,9})-[^\n]*\s*\Z")

answer = claude_format.answer


def parse(request: Request) -> Event | None:
    session = Session("droid", text_at(request.payload, "session_id"), pid=host_pid(request), anonymous=True)
    return claude_format.event(request, session, _call, unheard=("UserPromptSubmit", "PreToolUse"))


def session_in(env: Env, meta: Json) -> Session | None:
    session = text_at(meta, "assemblySessionId")
    return Session("droid", session) if session else None


def setup(site: install.Site) -> install.Setup:
    def table(file: install.File) -> dict[str, list[Json]]:
        # The portable line needs no quotes, so on Windows it does not matter which shell Droid picks.
        file = replace(file, portable=True) if sys.platform == "win32" else file

        def handler(event: str) -> Json:
            command = setups.envelope_command(file, "droid", event, heard_at="PostToolUse")
            return {"type": "command", "command": command, "timeout": 30}

        return setups.hook_groups(_EVENTS, _MATCHERS, handler)

    def hooks(file: install.File) -> install.SetupPart:
        """Droid ignores the hooks in its settings once there is a hooks file, so we never make that file."""
        hooks_file = os.path.join(os.path.dirname(file.path), "hooks.json")
        is_read = (file.path == hooks_file) == os.path.exists(hooks_file)
        section = "" if file.path == hooks_file else "hooks"
        part = install.JsonHooks(file, "droid", table(file), section=section, extras=_EXTRAS)
        return part if is_read else install.Absent(part)

    home = setups.user_folder("FACTORY_HOME_OVERRIDE", "")
    return install.Setup(
        parts=[
            part
            for name in (_HOOKS, _SETTINGS)
            for part in setups.placed(site, name, f"{home}/{name}", hooks)
        ],
        mcp=setups.placed(site, _SERVERS, f"{home}/{_SERVERS}", partial(setups.mcp_server, extras=_EXTRAS)),
        programs=["droid"],
        markers=[".factory"],
        steps=[setups.restart(site, "Droid")],
        switched_off=lambda worktree: _switched_off(worktree, home),
    )


def _call(payload: Json) -> ToolCall:
    tool, arguments = text_at(payload, "tool_name"), as_object(payload.get("tool_input"))
    path, shown = environment.expand_home(text_at(arguments, "file_path")), text_at(payload, "tool_response")
    if tool == "Execute":
        command, background = text_at(arguments, "command"), arguments.get("fireAndForget") is True
        return ToolCall(command=command, output=shown, background=background, dialect=NATIVE_DIALECT)
    if tool == "Read":
        if part := _PARTIAL_READ.search(shown):
            return ToolCall(read=path, output=shown[: part.start()], first_line=int(part[1]))
        return ToolCall(read=path, output=shown, first_line=1 if shown else 0)
    if tool == "Create":
        return writing("", path, arguments.get("content", ""))
    if tool in ("Edit", "MultiEdit"):
        return replacing("", path, arguments, "old_str", "new_str", "change_all")
    if tool == "ApplyPatch":
        return patching("", text_at(arguments, "input"))
    return calling("", tool, _OURS, arguments)


def _switched_off(*folders: str) -> str:
    """What to change if a setting turns hooks off. ``folders`` hold the project's ``.factory`` and the user's."""
    own_files, settings = ([os.path.join(each, name) for each in folders] for name in (_HOOKS, _SETTINGS))
    return setups.switch([*own_files, *settings], "hooksDisabled") or setups.switch(
        settings, "hooks", "hooksDisabled"
    )
