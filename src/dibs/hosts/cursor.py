"""Cursor. It also runs Claude Code's hooks, and sends them these same payloads."""

from __future__ import annotations

import json
import os

from dibs import install, limits
from dibs.events import ANY_BATCH, NATIVE_DIALECT, Event, Moment, Session, ToolCall, Verdict, Write, WriteKind
from dibs.hosts import Answer, Env, Request, setups, text_at
from dibs.hosts.claude_format import denial
from dibs.hosts.payloads import as_object, calling, editing, in_users_shell, replacements_in, unknown, writing
from dibs.store.records import Json
from dibs.system import commands, files, paths

_MOMENTS: dict[str, Moment] = {
    "sessionStart": Moment.START,
    "beforeSubmitPrompt": Moment.PROMPT,
    "preToolUse": Moment.BEFORE,
    "postToolUse": Moment.AFTER,
    "postToolUseFailure": Moment.AFTER,
    "stop": Moment.IDLE,
    "sessionEnd": Moment.END,
}
_HOOKS, _SERVERS = ".cursor/hooks.json", ".cursor/mcp.json"


def parse(request: Request) -> Event | None:
    payload = request.payload
    name = text_at(payload, "hook_event_name")
    name = name[:1].lower() + name[1:]
    if name not in _MOMENTS:
        return None
    session = Session("cursor", text_at(payload, "conversation_id", "session_id"), anonymous=True)
    calls = (_call(payload, _cwd(request)),) if "ToolUse" in name else ()
    hears = name in ("sessionStart", "postToolUse") or (name == "stop" and _takes_a_follow_up(request))
    prompt = text_at(payload, "prompt") if _MOMENTS[name] == Moment.PROMPT else None
    batch = "" if "--as-claude" in request.flags else ANY_BATCH  # those lines may not report an edit's end
    event = Event(_MOMENTS[name], session, _cwd(request), calls, hears, batch=batch, prompt=prompt)
    return in_users_shell(event, request.env.get("SHELL", ""))


def answer(request: Request, verdict: Verdict) -> Answer:
    """The answer is always valid JSON, since anything else may refuse the call. It never says "allow"."""
    said: Json = {"additional_context": verdict.context} if verdict.context else {}
    if verdict.context and _takes_a_follow_up(request):
        said = {"followup_message": verdict.context}
    if text_at(request.payload, "hook_event_name") == "beforeSubmitPrompt":
        said = {"continue": True}
    if verdict.refusal:
        said = {"permission": "deny", "agent_message": verdict.refusal, "user_message": verdict.refusal}
        if "--as-claude" in request.flags:
            said["hookSpecificOutput"] = {"hookEventName": "PreToolUse", **denial(verdict.refusal)}
    return Answer(json.dumps(said))


def session_in(env: Env, meta: Json) -> Session | None:
    session = env.get("CURSOR_CONVERSATION_ID", "")
    return Session("cursor", session) if session or env.get("CURSOR_AGENT") else None


def setup(site: install.Site) -> install.Setup:
    def hooks(file: install.File) -> install.SetupPart:
        # With no matcher, since Cursor's documentation does not list all the tools that edit.
        table = {event: [{"command": _hook_command(file, event), "timeout": 30}] for event in _MOMENTS}
        return install.JsonHooks(file, "cursor", table, {"version": 1})

    def server(file: install.File) -> install.SetupPart:
        return install.JsonServer(file, "mcpServers", {"type": "stdio", **setups.server_entry(file)})

    trust = (
        "Open this folder in Cursor, trust the workspace, and turn on the dibs MCP server in its settings."
    )
    return install.Setup(
        parts=setups.placed(site, _HOOKS, _HOOKS, hooks),
        # Nothing tells a user-level server which workspace it serves, so there the agent uses the shell.
        mcp=[] if site.for_user else setups.placed(site, _SERVERS, _SERVERS, server),
        programs=["cursor", "cursor-agent"],
        markers=[".cursor", ".cursorrules"],
        steps=[setups.restart(site, "Cursor") if site.for_user else trust],
        trusts=None if site.for_user else lambda _worktree: None,
        payload_appended=True,
    )


def _takes_a_follow_up(request: Request) -> bool:
    """Whether this is the end of a turn that ran its course, and that no hook has prolonged."""
    match request.payload:
        case {"hook_event_name": "stop", "status": "completed", "loop_count": 0}:
            return "--as-claude" not in request.flags
    return False


def _hook_command(file: install.File, event: str) -> str:
    """The hook's line for one event.

    Cursor appends a here-document to the line, or on Windows puts ``& `` before it. No way of ignoring a failure
    suits both, so a shared line ignores none. That is safe, as Cursor refuses only on exit 2.
    """
    if file.portable:
        return commands.join(file.hook_argv("cursor"))
    warns = event in setups.warns_at(file, "sessionStart", "postToolUse")
    warning = json.dumps({"additional_context": setups.CANNOT_RUN.context}) if warns else ""
    return file.hook_command("cursor", shell=file.native_shell, otherwise=warning).removeprefix("& ")


def _cwd(request: Request) -> str:
    """The agent's folder. The payload's ``cwd`` may be empty, and a user's hooks do not run in the project."""
    roots = request.payload.get("workspace_roots") or [request.cwd]
    cwd = paths.native(text_at(request.payload, "cwd") or roots[0])
    folder = text_at(as_object(request.payload.get("tool_input")), "working_directory", "cwd")
    return paths.absolute(folder, cwd) if folder else cwd


def _call(payload: Json, cwd: str) -> ToolCall:
    call_id, tool = text_at(payload, "tool_use_id"), text_at(payload, "tool_name")
    arguments, result = as_object(payload.get("tool_input")), as_object(payload.get("tool_output"))
    path = text_at(arguments, "file_path", "path")
    if tool == "Shell":
        shown = text_at(result, "output", "stdout")
        return ToolCall(call_id, command=text_at(arguments, "command"), output=shown, dialect=NATIVE_DIALECT)
    if tool == "Read":
        whole = _is_length_of(result.get("content_length"), paths.absolute(path, cwd))
        return ToolCall(call_id, read=path, output=None if whole else "")
    if tool == "Delete" and path:
        return ToolCall(call_id, (Write(path, WriteKind.REMOVE),))
    if tool in ("Write", "StrReplace"):  # the first may also stand for the second
        content = arguments.get("content", arguments.get("contents"))
        if isinstance(content, str) and not arguments.get("old_string"):
            return writing(call_id, path, content)
        return editing(call_id, path, replacements_in(arguments, "old_string", "new_string", "replace_all"))
    if tool.startswith("MCP:dibs_"):
        return calling(call_id, tool, "MCP:", arguments)
    return unknown(call_id, tool, payload.get("tool_input"))  # such as ApplyPatch and EditNotebook


def _is_length_of(length: object, path: str) -> bool:
    """Whether a read of this length covered the whole file. Cursor gives only the length, in UTF-16 units."""
    if not os.path.isfile(path) or os.path.getsize(path) > limits.PAYLOAD_BYTES:
        return False
    text = (files.read_if_possible(path) or b"").decode("utf-8-sig", "replace")
    return any(length == len(each.encode("utf-16-le")) // 2 for each in (text, text.replace("\r\n", "\n")))
