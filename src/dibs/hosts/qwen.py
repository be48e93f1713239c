"""Qwen Code. It grew out of Gemini CLI, and has its tools and folder trust inside Claude Code's hook format."""

from __future__ import annotations

import os
import re
import sys
from dataclasses import replace

from dibs import install
from dibs.events import Event, Moment, Session, ToolCall, Write, WriteKind
from dibs.hosts import Env, Request, claude_format, gemini, setups, text_at
from dibs.hosts.payloads import as_object, calling, host_pid, reading_from, replacing, writing
from dibs.store.records import Json
from dibs.system import environment, paths

_OURS = "mcp__dibs__"
_HARMLESS = "glob|grep_search|list_directory|web_fetch|todo_write|tool_search|skill|agent"
_MATCHERS = {
    "PreToolUse": setups.all_tools_but(f"{_HARMLESS}|read_file"),
    "PostToolUse": setups.all_tools_but(_HARMLESS),
    "PostToolUseFailure": setups.all_tools_but(f"{_HARMLESS}|read_file"),
}
_TURN = ("UserPromptSubmit", *_MATCHERS, "Notification", "Stop", "StopFailure")
_EVENTS = ("SessionStart", "SubagentStart", *_TURN, "SubagentStop", "SessionEnd")
# A turn that the person cancels has no Stop, only the second of these.
_NOTIFICATIONS = {"permission_prompt": Moment.ASKING, "idle_prompt": Moment.IDLE}
_SETTINGS = ".qwen/settings.json"
_PARTIAL_READ = re.compile(r"Showing lines ([0-9]{1,9})-.*\n\n---\n\n")
_SHELL_ESCAPE = re.compile(r"""\\([ \t()\[\]{};|*?$`'"#&<>!~,])""")

answer = claude_format.answer


def parse(request: Request) -> Event | None:
    payload = request.payload
    session = Session("qwen", text_at(payload, "session_id"), text_at(payload, "agent_id"), host_pid(request))
    if payload.get("hook_event_name") == "Notification":
        moment = _NOTIFICATIONS.get(text_at(payload, "notification_type"))
        return Event(moment, session, request.folder, hears=False) if moment else None
    event = claude_format.event(
        request, session, _call, unheard=("UserPromptSubmit", "PreToolUse", "SubagentStart")
    )
    if event and (folder := text_at(payload.get("tool_input"), "directory")):
        return replace(event, cwd=paths.absolute(folder, event.cwd))
    return event


def session_in(env: Env, meta: Json) -> Session | None:
    session = env.get("QWEN_CODE_SESSION_ID")
    return Session("qwen", session, env.get("QWEN_CODE_AGENT_ID", "")) if session else None


def setup(site: install.Site) -> install.Setup:
    def hooks(file: install.File) -> install.SetupPart:
        def handler(event: str) -> Json:
            command = setups.envelope_command(file, "qwen", event, heard_at="PostToolUse")
            shell = {"shell": "powershell"} if file.native_shell == "powershell" else {}  # or it uses cmd.exe
            return {"name": "dibs", "type": "command", "command": command, "timeout": 30, **shell}

        table = setups.hook_groups(_EVENTS, _MATCHERS, handler)
        return install.JsonHooks(file, "qwen", table, extras=install.JsonExtras.COMMENTS)

    def server(file: install.File) -> install.SetupPart:
        return setups.mcp_server(file, install.JsonExtras.COMMENTS)

    user = setups.user_folder("QWEN_HOME", ".qwen")
    user_settings = os.path.join(user, "settings.json")
    trust = (
        "Start Qwen Code at the top of the worktree, approve the dibs server, and trust the folder if it asks. "
        "In a subfolder, or with --safe-mode or --bare, it runs without these hooks."
    )
    return install.Setup(
        parts=setups.placed(site, _SETTINGS, user_settings, hooks),
        mcp=setups.placed(site, _SETTINGS, user_settings, server),
        programs=["qwen"],
        markers=[".qwen", "QWEN.md"],
        steps=[setups.restart(site, "Qwen Code") if site.for_user else trust],
        trusts=None if site.for_user else lambda worktree: _trusts(worktree, user),
        switched_off=lambda worktree: setups.switch(
            [os.path.join(worktree, _SETTINGS), user_settings], "disableAllHooks"
        ),
    )


def _call(payload: Json) -> ToolCall:
    call_id, tool = text_at(payload, "tool_use_id"), text_at(payload, "tool_name")
    arguments, response = as_object(payload.get("tool_input")), as_object(payload.get("tool_response"))
    path, shown = text_at(arguments, "file_path", "notebook_path").strip(), text_at(response, "llmContent")
    if sys.platform != "win32":  # its tools forgive a path that was escaped for a shell
        path = _SHELL_ESCAPE.sub(r"\1", path)
    if tool in ("run_shell_command", "monitor"):
        output = (shown or text_at(payload, "error")).partition("\nOutput: ")[2]
        background = tool == "monitor" or arguments.get("is_background") is True
        return ToolCall(call_id, command=text_at(arguments, "command"), output=output, background=background)
    if tool == "read_file":
        is_media = isinstance(response.get("llmContent"), dict | list)
        return ToolCall(call_id, read=path) if is_media else reading_from(call_id, path, shown, _PARTIAL_READ)
    if tool == "write_file":
        return writing(call_id, path, arguments.get("content", ""))
    if tool == "edit":
        return replacing(call_id, path, arguments, "old_string", "new_string", "replace_all")
    if tool == "notebook_edit" and path:
        return ToolCall(call_id, (Write(path, WriteKind.MODIFY),))
    return calling(call_id, tool, _OURS, arguments)


def _trusts(worktree: str, user: str) -> bool:
    """Whether Qwen Code trusts the worktree. It trusts every folder unless the user has turned folder trust on."""
    asks, _ = setups.setting([os.path.join(user, "settings.json")], "security", "folderTrust", "enabled")
    rules = environment.variables().get("QWEN_CODE_TRUSTED_FOLDERS_PATH") or f"{user}/trustedFolders.json"
    return asks is not True or gemini.is_trusted_by(rules, worktree)
