"""OpenAI's Codex CLI."""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import replace

from dibs import install
from dibs.events import NATIVE_DIALECT, Event, Session, ToolCall
from dibs.hosts import Env, Request, claude_format, setups, text_at
from dibs.hosts.payloads import as_object, host_pid, in_users_shell, patching, unknown, with_parallel_commands
from dibs.install import invocation
from dibs.store.records import Json
from dibs.system import commands, dialogue, environment

_MATCHERS = dict.fromkeys(("PreToolUse", "PostToolUse"), ".*")  # its patterns cannot leave a tool out
_TURN = ("UserPromptSubmit", *_MATCHERS, "PermissionRequest", "Interrupt", "Stop")
_EVENTS = ("SessionStart", "SubagentStart", *_TURN, "SubagentStop", "SessionEnd")
# A command that is only a patch. Codex applies it as a call of its own, and reports the end of that call alone.
_PATCH_COMMAND = re.compile(
    r"""\s*(?:cd +(?P<folder>[\w./-]+|'[^']*'|"[^"$`\\]*") *&& *)?apply_?patch *<< *(['"]?)(?P<end>\w+)\2\n"""
    r"(?P<patch>\*\*\* Begin Patch(?:\n(?!(?P=end)$).*)*)\n(?P=end)\s*",
    re.MULTILINE,
)

answer = claude_format.answer


def parse(request: Request) -> Event | None:
    session = _session(text_at(request.payload, "session_id"), text_at(request.payload, "agent_id"))
    event = claude_format.event(request, replace(session, pid=host_pid(request)), _call)
    return event and with_parallel_commands(in_users_shell(event, request.env.get("SHELL", "")))


def session_in(env: Env, meta: Json) -> Session | None:
    if "threadId" in meta and (session := text_at(meta, "sessionId")):
        return _session(session, text_at(meta, "threadId"))
    session = env.get("CODEX_SESSION_ID", "")
    return _session(session, env.get("CODEX_THREAD_ID", "")) if session else None


def setup(site: install.Site) -> install.Setup:
    def hooks(file: install.File) -> install.SetupPart:
        def handler(event: str) -> Json:
            timeout = 3 if event in ("Interrupt", "SessionEnd") else 30  # Codex allows those two no more
            command = setups.envelope_command(file, "codex", event, heard_at="PreToolUse")
            return {"type": "command", "command": command, "timeout": timeout}

        return install.JsonHooks(file, "codex", setups.hook_groups(_EVENTS, _MATCHERS, handler))

    def server(file: install.File) -> install.SetupPart:
        # Codex strips its servers' environment, and the tools must see the state that the hooks see.
        passed = ["DIBS_AGENT", "DIBS_STATE_DIR", "DIBS_STORE", "DIBS_PROJECT"]
        return install.TomlServer(file, "mcp_servers", {**setups.server_entry(file), "env_vars": passed})

    user = setups.user_folder("CODEX_HOME", ".codex")
    start = "Start Codex" if site.for_user else "Start Codex here, trust the project,"
    # A linked worktree runs the main checkout's hooks, but only if it has a .codex folder of its own.
    return install.Setup(
        parts=setups.placed(site, ".codex/hooks.json", f"{user}/hooks.json", hooks, also=[site.main]),
        mcp=setups.placed(site, ".codex/config.toml", f"{user}/config.toml", server, also=[site.main]),
        programs=["codex"],
        markers=[".codex"],
        steps=[
            f"{start} and approve the dibs hooks under /hooks. Until then Codex skips them without a word."
        ],
        trusts=lambda worktree: approves_hooks(worktree, for_user=site.for_user),
        trust_per_worktree=False,
    )


def approves_hooks(worktree: str, *, for_user: bool = False) -> bool | None:
    """Whether the user has approved our hooks; None if unknown. Only Codex can match its hashes to them."""
    try:
        hooks = [hook for folder in list_hooks(worktree)["result"]["data"] for hook in folder["hooks"]]
        # A project's hooks are not listed unless it is trusted.
        ours = [hook for hook in hooks if _is_ours(hook, for_user)]
        return bool(ours) and all(hook["enabled"] and hook["trustStatus"] == "trusted" for hook in ours)
    except (OSError, KeyError, TypeError):
        return None


def list_hooks(worktree: str) -> Json:
    client = {"name": "dibs", "version": "1"}
    requests: list[Json] = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": client}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [worktree]}},
    ]
    return dialogue.ask([shutil.which("codex") or "codex", "app-server"], environment.home(), requests)[0]


def _is_ours(hook: Json, for_user: bool) -> bool:
    arguments = invocation.dibs_arguments(commands.split(hook.get("command") or ""))
    return bool(arguments) and (invocation.USER_FLAG in arguments) == for_user


def _session(session: str, thread: str) -> Session:
    return Session("codex", session, "" if thread == session else thread)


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
    if tool != "Bash":
        return unknown(call_id, tool, payload.get("tool_input"))
    shown = text_at(payload, "tool_response", "output")
    return ToolCall(call_id, command=text, output=shown, dialect=NATIVE_DIALECT)
