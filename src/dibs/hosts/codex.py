"""OpenAI's Codex CLI."""

import json
import os
import re
from dataclasses import replace

from dibs.events import NATIVE_DIALECT, Event, Moment, Session, ToolCall, Verdict
from dibs.hosts import Answer, Env, Request, codex_trust, denial, placement, text_at
from dibs.hosts.payloads import as_object, can_be_continued, host_pid, patching
from dibs.install import File, JsonHooks, Part, Setup, Site, TomlServer
from dibs.store.records import Json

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
# A command that is only a patch. Codex applies it as a call of its own, and reports the end of that call alone.
_PATCH_COMMAND = re.compile(
    r"""\s*(?:cd +(?P<folder>[\w./-]+|'[^']*'|"[^"$`\\]*") *&& *)?apply_?patch *<< *(['"]?)(?P<end>\w+)\2\n"""
    r"(?P<patch>\*\*\* Begin Patch(?:\n(?!(?P=end)$).*)*)\n(?P=end)\s*",
    re.MULTILINE,
)


def parse(request: Request) -> Event | None:
    payload = request.payload
    moment = _MOMENTS.get(text_at(payload, "hook_event_name"))
    if moment is None:
        return None
    session = replace(_session(text_at(payload, "session_id"), _thread(payload)), pid=host_pid(request))
    calls = (_call(payload),) if moment in (Moment.BEFORE, Moment.AFTER) else ()
    is_stop = payload["hook_event_name"] == "Stop"
    hears = can_be_continued(payload) if is_stop else moment not in (Moment.IDLE, Moment.END)
    return Event(moment, session, request.folder, calls, hears)


def answer(request: Request, verdict: Verdict) -> Answer:
    """One key that Codex does not know would void a refusal."""
    event = text_at(request.payload, "hook_event_name")
    if event == "Stop" and verdict.context:
        return Answer(json.dumps({"decision": "block", "reason": verdict.context}))
    if verdict.refusal:
        said = denial(verdict.refusal)
    elif verdict.context:
        said = {"additionalContext": verdict.context}
    else:
        return Answer()
    return Answer(json.dumps({"hookSpecificOutput": {"hookEventName": event, **said}}))


def session_in(env: Env, meta: Json) -> Session | None:
    if "threadId" in meta and (session := text_at(meta, "sessionId")):
        return _session(session, text_at(meta, "threadId"))
    session = env.get("CODEX_SESSION_ID", "")
    return _session(session, env.get("CODEX_THREAD_ID", "")) if session else None


def setup(site: Site) -> Setup:
    def hooks(file: File) -> Part:
        command = placement.hook_command(file, "codex", shell=file.native_shell)
        return JsonHooks(file, "codex", {name: [_hook(name, command)] for name in _MOMENTS})

    def server(file: File) -> Part:
        # Codex strips its servers' environment, and the tools must see the state that the hooks see.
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


def _hook(event: str, command: str) -> Json:
    timeout = 3 if event in ("Interrupt", "SessionEnd") else 30  # Codex allows those two no more
    handler: Json = {"type": "command", "command": command, "timeout": timeout}
    matcher = {"matcher": "apply_patch|Bash"} if event.endswith("ToolUse") else {}
    return {**matcher, "hooks": [handler]}


def _session(session: str, thread: str) -> Session:
    return Session("codex", session, "" if thread == session else thread)


def _thread(payload: Json) -> str:
    """The hooks of version 0.2, which are MCP calls, show a subagent only by its transcript's name."""
    named = re.search(r"([0-9a-f-]{36})\.jsonl$", text_at(payload, "thread_log"))
    return text_at(payload, "agent_id") or (named[1] if named else "")


def _call(payload: Json) -> ToolCall:
    # A patch that is sent through the shell is announced twice, the second time as a child of the first.
    call_id = text_at(payload, "parent_tool_use_id", "tool_use_id")
    tool, text = text_at(payload, "tool_name"), text_at(as_object(payload.get("tool_input")), "command")
    if tool == "apply_patch":
        return patching(call_id, text)
    if tool == "Bash" and (lone := _PATCH_COMMAND.fullmatch(text)):
        folder, writes = (lone["folder"] or "").strip("'\""), patching(call_id, lone["patch"]).writes
        return ToolCall(
            call_id, tuple(replace(each, path=os.path.join(folder, each.path)) for each in writes)
        )
    shown = text_at(payload, "tool_response", "output")
    return ToolCall(call_id, command=text if tool == "Bash" else "", output=shown, dialect=NATIVE_DIALECT)
