"""GitHub's Copilot CLI.

It also runs the hooks in a project's Claude Code settings, and sends those the same facts under other
names. Both forms are read here, so that a call which arrives through both is known to be one.
"""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from dataclasses import replace

from dibs import install
from dibs.events import NATIVE_DIALECT, Dialect, Event, Moment, Session, ToolCall, Verdict
from dibs.hosts import Answer, Env, Request, setups, text_at
from dibs.hosts.claude_format import denial
from dibs.hosts.payloads import (
    as_object,
    calling,
    can_be_continued,
    editing,
    host_pid,
    line_number,
    patching,
    replacements_in,
    writing,
)
from dibs.store.records import Json
from dibs.system import environment, paths
from dibs.times import parse_time

_MOMENTS: dict[str, Moment] = {
    "sessionStart": Moment.START,
    "subagentStart": Moment.START,
    "userPromptSubmitted": Moment.PROMPT,
    "preToolUse": Moment.BEFORE,
    "notification": Moment.ASKING,
    "postToolUse": Moment.AFTER,
    "postToolUseFailure": Moment.AFTER,
    "agentStop": Moment.IDLE,
    "subagentStop": Moment.END,
    "sessionEnd": Moment.END,
}
_CLAUDE_NAMES = {"UserPromptSubmit": "userPromptSubmitted", "Stop": "agentStop"}
_HARMLESS = "glob|grep|web_fetch|skill|task|read_agent|read_bash"
# Copilot's `permissionRequest` cannot be used for this, since it also fires when nobody is asked.
_QUESTIONS = ("permission_prompt", "elicitation_dialog")
_MATCHERS = {
    "preToolUse": setups.all_tools_but(f"{_HARMLESS}|view|ask_user"),
    "notification": "|".join(_QUESTIONS),
    "postToolUse": setups.all_tools_but(_HARMLESS),
    "postToolUseFailure": setups.all_tools_but(f"{_HARMLESS}|view|ask_user"),
}
_STILL_RUNNING = re.compile(r"<[\w ]*shellId: \S+ is still running after")
# The user's own settings cannot turn a repository's hooks off.
_PROJECT_SETTINGS = (".github/copilot/settings.local.json", ".github/copilot/settings.json")


def parse(request: Request) -> Event | None:
    payload, name = request.payload, _event_name(request)
    subagent = text_at(payload, "agentId", "agent_id")
    if name not in _MOMENTS or (name.startswith("subagent") and not subagent):
        return None
    if name == "notification" and payload.get("notification_type") not in _QUESTIONS:
        return None
    # A subagent's own `sessionId` is not its parent's.
    parent = text_at(payload, "parentAgentId", "parent_agent_id", "sessionId", "session_id")
    session = Session("copilot", parent, subagent, host_pid(request), asks_for_subagents=True)
    calls = (_call(payload),) if "ToolUse" in name else ()
    hears = _MOMENTS[name] in (Moment.START, Moment.BEFORE) or name == "postToolUse"
    if name == "agentStop":
        hears = can_be_continued(payload) and "--as-claude" not in request.flags
    prompt = text_at(payload, "prompt") if _MOMENTS[name] == Moment.PROMPT else None
    if prompt and subagent:  # it begins with the paragraph that we answered to the subagent's start
        prompt = re.sub(r"(?s)\Adibs: .*?\n\n", "", prompt)
    batch = _milliseconds(payload)
    return Event(
        _MOMENTS[name], session, request.folder, calls, hears, batch=batch, reply=batch, prompt=prompt
    )


def answer(request: Request, verdict: Verdict) -> Answer:
    """The answer always has exit code 0. Any other would refuse the call, and the model would not learn why."""
    said: Json = {"additionalContext": verdict.context} if verdict.context else {}
    if verdict.context and _event_name(request) == "agentStop":
        said = {"decision": "block", "reason": verdict.context}
    if verdict.refusal:
        said = denial(verdict.refusal)
        if "--as-claude" in request.flags:
            said = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **said}}
    return Answer(json.dumps(said))


def session_in(env: Env, meta: Json) -> Session | None:
    session = env.get("COPILOT_AGENT_SESSION_ID")
    return Session("copilot", session, unsure=True) if session else None


def setup(site: install.Site) -> install.Setup:
    def handler(file: install.File, event: str) -> Json:
        warns = event in setups.warns_at(file, "sessionStart", "preToolUse")
        warning = json.dumps({"additionalContext": setups.CANNOT_RUN.context}) if warns else ""
        return {
            "type": "command",
            **({"matcher": _MATCHERS[event]} if event in _MATCHERS else {}),
            "bash": setups.hook_command(file, "copilot", event, shell="posix", otherwise=warning),
            "powershell": setups.hook_command(file, "copilot", event, shell="powershell", otherwise=warning),
            "timeoutSec": 30,
        }

    def hooks(file: install.File) -> install.SetupPart:
        return install.JsonHooks(
            file, "copilot", {name: [handler(file, name)] for name in _MOMENTS}, {"version": 1}
        )

    def switched_off(worktree: str) -> str:
        project = [os.path.join(worktree, name) for name in _PROJECT_SETTINGS]
        users = [os.path.join(user, "settings.json")] if site.for_user else []
        return setups.switch([*project, *users], "disableAllHooks")

    user = setups.user_folder("COPILOT_HOME", ".copilot")
    trust = (
        "Start Copilot CLI here and trust the folder for future sessions. "
        "Until then `copilot -p` skips these hooks without a word."
    )
    return install.Setup(
        parts=setups.placed(site, ".github/hooks/dibs.json", f"{user}/hooks/dibs.json", hooks),
        mcp=setups.placed(site, ".github/mcp.json", f"{user}/mcp-config.json", setups.mcp_server),
        programs=["copilot"],
        markers=[user] if site.for_user else [".github/copilot-instructions.md", ".github/hooks"],
        steps=[setups.restart(site, "Copilot CLI") if site.for_user else trust],
        trusts=None if site.for_user else lambda worktree: _trusts(worktree, user),
        switched_off=switched_off,
    )


def _event_name(request: Request) -> str:
    """The event's name. Copilot's own payloads lack it, so the installed command passes it as a flag."""
    if name := text_at(request.payload, "hook_event_name"):
        return _CLAUDE_NAMES.get(name) or name[0].lower() + name[1:]
    if named := [flag for flag in request.flags if flag in _MOMENTS]:
        return named[0]
    if "toolName" in request.payload:
        return "postToolUse" if "toolResult" in request.payload else "preToolUse"
    return "subagentStart" if "--as-claude" in request.flags and "agentName" in request.payload else ""


def _call(payload: Json) -> ToolCall:
    tool = text_at(payload, "toolName", "tool_name")
    arguments = as_object(payload.get("toolArgs", payload.get("tool_input")))
    path = text_at(arguments, "path")
    result = payload.get("toolResult", payload.get("tool_result"))
    shown = text_at(result, "textResultForLlm", "text_result_for_llm")
    if tool in ("bash", "powershell", "Bash"):
        dialect = {"bash": Dialect.BASH, "powershell": Dialect.POWERSHELL}.get(tool, NATIVE_DIALECT)
        asked = arguments.get("mode") == "async" or arguments.get("detach") is True
        background = asked or bool(_STILL_RUNNING.search(shown))
        return ToolCall(
            command=text_at(arguments, "command"), output=shown, background=background, dialect=dialect
        )
    if tool in ("view", "Read") or arguments.get("command") == "view":
        lines = arguments.get("view_range") or [1]
        return ToolCall(
            read=path, output=shown, first_line=line_number(lines[0]) if isinstance(lines, list) else 0
        )
    if tool == "apply_patch" or (tool == "Edit" and not path):
        text = text_at(arguments, "input", "patch") or text_at(payload, "toolArgs", "tool_input")
        return patching("", text)
    if tool in ("create", "edit", "str_replace_editor", "Write", "Edit"):
        if isinstance(content := arguments.get("file_text"), str):
            return writing("", path, content)
        edit = editing("", path, replacements_in(arguments, "old_str", "new_str"))
        return replace(edit, variant=text_at(arguments, "old_str"))
    return calling("", tool, "dibs-", arguments)


def _milliseconds(payload: Json) -> str:
    """The payload's time. It stands in for a call's id, since Copilot gives every hook of one batch the same time."""
    time = payload.get("timestamp")
    with suppress(ValueError):
        time = round(parse_time(time) * 1000) if isinstance(time, str) else time
    return str(time or "")


def _trusts(worktree: str, folder: str) -> bool:
    listed, _ = setups.setting([os.path.join(folder, "config.json")], "trustedFolders")
    trusted = map(os.path.realpath, listed if isinstance(listed, list) else ())
    allowed = environment.variables().get("COPILOT_ALLOW_ALL") == "true"
    return allowed or any(paths.relative(worktree, each) is not None for each in trusted)
