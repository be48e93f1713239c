"""OpenAI's Codex CLI."""

import json
import re
from dataclasses import replace
from typing import TYPE_CHECKING

from dibs.events import Event, Moment, Session, ToolCall, Verdict
from dibs.hosts import Answer, Env, Request, denial, text_at
from dibs.hosts.payloads import as_object, host_pid, patching
from dibs.store.records import Json

if TYPE_CHECKING:
    from dibs.install import File, Part, Setup, Site

_MOMENTS: dict[str, Moment] = {
    "SessionStart": Moment.START,
    "SubagentStart": Moment.START,
    "PreToolUse": Moment.BEFORE,
    "PostToolUse": Moment.AFTER,
    "Interrupt": Moment.IDLE,
    "Stop": Moment.IDLE,
    "SubagentStop": Moment.END,
    "SessionEnd": Moment.END,
}
# The events that are sent to the MCP server, and the payload's field behind each of their arguments.
_THREAD = {"thread_log": "transcript_path"}
_USE = {**_THREAD, **{name: name for name in ("tool_name", "tool_input", "tool_use_id")}}
_WARM = {
    "SubagentStart": {"agent_id": "agent_id"},
    "PreToolUse": _USE,
    "PostToolUse": {**_USE, "output": "tool_response"},  # under its own name, JSON output would be parsed
    "Interrupt": _THREAD,
    "Stop": _THREAD,
    "SubagentStop": {"agent_id": "agent_id"},
}


def parse(request: Request) -> Event | None:
    payload = request.payload
    moment = _MOMENTS.get(text_at(payload, "hook_event_name"))
    if moment is None:
        return None
    session = replace(_session(text_at(payload, "session_id"), _thread(payload)), pid=host_pid(request))
    calls = (_call(payload),) if moment in (Moment.BEFORE, Moment.AFTER) else ()
    return Event(moment, session, request.folder, calls, hears=moment not in (Moment.IDLE, Moment.END))


def answer(request: Request, verdict: Verdict) -> Answer:
    """One key that Codex does not know would void a refusal."""
    if verdict.refusal:
        said = denial(verdict.refusal)
    elif verdict.context:
        said = {"additionalContext": verdict.context}
    else:
        return Answer()
    event = text_at(request.payload, "hook_event_name")
    return Answer(json.dumps({"hookSpecificOutput": {"hookEventName": event, **said}}))


def session_in(env: Env, meta: Json) -> Session | None:
    if "threadId" in meta and (session := text_at(meta, "sessionId")):
        return _session(session, text_at(meta, "threadId"))
    session = env.get("CODEX_SESSION_ID", "")
    return _session(session, env.get("CODEX_THREAD_ID", "")) if session else None


def setup(site: "Site") -> "Setup":
    from dibs.hosts import codex_trust, placement
    from dibs.install import JsonHooks, Setup, TomlServer

    def hooks(file: "File") -> "Part":
        command = placement.hook_command(file, "codex", shell=file.native_shell)
        return JsonHooks(file, "codex", {name: [_hook(name, command, warm=site.mcp)] for name in _MOMENTS})

    def server(file: "File") -> "Part":
        # Codex strips its servers' environment, and this one answers the hooks.
        passed = ["DIBS_AGENT", "DIBS_STATE_DIR", "DIBS_STORE", "DIBS_PROJECT"]
        return TomlServer(file, "mcp_servers", {**placement.server_entry(file), "env_vars": passed})

    # A linked worktree runs the main checkout's hooks, but only if it has a .codex folder of its own.
    return Setup(
        parts=placement.in_worktrees(site, ".codex/hooks.json", hooks, also=[site.main]),
        mcp=placement.in_worktrees(site, ".codex/config.toml", server, also=[site.main]),
        programs=["codex"],
        markers=[".codex"],
        steps=[
            "Start Codex here, trust the project, and approve the dibs hooks under /hooks. "
            "Until then Codex skips them without a word.",
            placement.worktree_step(site, "codex"),
        ],
        trusted=lambda: codex_trust.approves_hooks(site.worktree),
    )


def _hook(event: str, command: str, *, warm: bool) -> Json:
    handler: Json = {"type": "command", "command": command}
    if warm and event in _WARM:
        fields = {name: name for name in ("hook_event_name", "session_id", "cwd")} | _WARM[event]
        arguments = {"host": "codex", **{name: f"${{{field}}}" for name, field in fields.items()}}
        handler = {"type": "mcp_tool", "server": "dibs", "tool": "gate", "input": arguments}
    handler["timeout"] = 3 if event in ("Interrupt", "SessionEnd") else 30  # Codex allows those two no more
    matcher = {"matcher": "apply_patch|Bash"} if event.endswith("ToolUse") else {}
    return {**matcher, "hooks": [handler]}


def _session(session: str, thread: str) -> Session:
    return Session("codex", session, "" if thread == session else thread)


def _thread(payload: Json) -> str:
    """A warm hook fails if it asks for a field that is absent, as ``agent_id`` is outside a subagent."""
    named = re.search(r"([0-9a-f-]{36})\.jsonl$", text_at(payload, "thread_log"))
    return text_at(payload, "agent_id") or (named[1] if named else "")


def _call(payload: Json) -> ToolCall:
    # A patch that is sent through the shell is announced twice, the second time as a child of the first.
    call_id = text_at(payload, "parent_tool_use_id", "tool_use_id")
    tool, text = text_at(payload, "tool_name"), text_at(as_object(payload.get("tool_input")), "command")
    if tool == "apply_patch":
        return patching(call_id, text)
    shown = text_at(payload, "tool_response", "output")
    return ToolCall(call_id, command=text if tool == "Bash" else "", output=shown)
