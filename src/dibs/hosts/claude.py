"""Claude Code."""

from __future__ import annotations

import os
import re
import shlex
from dataclasses import replace
from functools import partial

from dibs import install, limits
from dibs.events import Dialect, Event, Session, ToolCall, Verdict, Write, WriteKind, mcp_ticket
from dibs.git.repo import enclosing
from dibs.hosts import Answer, Env, Request, claude_format, claude_plugin, claude_setup, text_at
from dibs.hosts.claude_setup import EXIT_WORKTREE, FILE_TOOLS, OUR_TOOLS, SHELL_TOOLS
from dibs.hosts.payloads import (
    as_object,
    in_users_shell,
    line_number,
    reading_numbered,
    replacements_in,
    unknown,
)
from dibs.store.records import Json
from dibs.system import files, paths


def parse(request: Request) -> Event | None:
    payload, name = request.payload, _event_name(request)
    if name not in claude_format.MOMENTS or (name == "SubagentStop" and not text_at(payload, "agent_id")):
        return None
    own = request.env.get("CLAUDE_CODE_SESSION_ID", "") if "session_id" not in payload else ""
    session_id = text_at(payload, "session_id") or (own if "hook_event_name" in payload else "")
    session = Session("claude", session_id, text_at(payload, "agent_id"), _pid(request.env))
    uses = payload.get("tool_calls") if name == "PostToolBatch" else [payload] if "ToolUse" in name else []
    calls = tuple(_call(use, name, request.folder) for use in uses or () if isinstance(use, dict))
    hears = claude_format.hears(name, payload) and "--background" not in request.flags
    home = request.env.get("CLAUDE_PROJECT_DIR", "")
    prompt = claude_format.prompt_in(name, payload)
    event = Event(
        claude_format.MOMENTS[name], session, request.folder, calls, hears, home=home, prompt=prompt
    )
    event = replace(event, ends_reply=name == "PostToolBatch")
    event = in_users_shell(event, request.env.get("CLAUDE_CODE_SHELL") or request.env.get("SHELL", ""))
    if session.subagent and (transcript := text_at(payload, "transcript_path")):
        return replace(event, read_prompt=partial(_subagents_prompt, transcript, session.subagent))
    return event


def answer(request: Request, verdict: Verdict) -> Answer:
    if verdict.refusal and "--json" not in request.flags:
        return Answer(stderr=verdict.refusal, code=2)
    return Answer(claude_format.output(_event_name(request), verdict))


def session_in(env: Env, meta: Json) -> Session | None:
    session = env.get("CLAUDE_CODE_SESSION_ID")
    return Session("claude", session, pid=_pid(env)) if session else None


def setup(site: install.Site) -> install.Setup:
    declared = claude_setup.declare(site)
    return claude_plugin.in_place_of(declared, site) if claude_plugin.enabled(site) else declared


def _event_name(request: Request) -> str:
    return text_at(request.payload, "hook_event_name") or "PreToolUse"


def _pid(env: Env) -> int:
    return int(pid) if re.fullmatch(r"[0-9]{1,9}", pid := env.get("CLAUDE_PID", "")) else 0


def _subagents_prompt(transcript: str, subagent: str) -> str:
    """A subagent's task. It is the first entry of the subagent's transcript, which lies beside the session's."""
    path = os.path.join(transcript.removesuffix(".jsonl"), "subagents", f"agent-{subagent}.jsonl")
    try:
        with open(path, "rb") as entries:
            first = files.decode_record(entries.readline(limits.MB)) or {}
    except (OSError, ValueError):
        return ""
    return text_at(first.get("message"), "content") if first.get("type") == "user" else ""


def _call(use: Json, event: str, folder: str) -> ToolCall:
    tool, arguments = text_at(use, "tool_name"), use.get("tool_input")
    took = use.get("duration_ms")
    call = ToolCall(
        text_at(use, "tool_use_id"), seconds=took / 1000 if type(took) is int and 0 <= took < 10**9 else None
    )
    path = text_at(arguments, "file_path", "notebook_path", "path")
    response = use.get("tool_response") or ""
    if tool in SHELL_TOOLS.split("|"):
        moved = bool(text_at(response, "backgroundTaskId"))  # by the user, or when its time ran out
        background = moved or tool == "Monitor" or as_object(arguments).get("run_in_background") is True
        output = f"{text_at(response, 'stdout')}\n{text_at(response, 'stderr')}".strip()
        if event == "PostToolUseFailure":
            call, output = replace(call, failed=use.get("is_interrupt") is not True), text_at(use, "error")
        call = replace(call, dialect=Dialect.POWERSHELL if tool == "PowerShell" else Dialect.BASH)
        call = replace(call, changed=_all_changed(as_object(as_object(response).get("bashEditDiff"))))
        return replace(call, command=text_at(arguments, "command"), output=output, background=background)
    if tool == EXIT_WORKTREE and event == "PreToolUse":
        return replace(call, command=_worktree_removal(as_object(arguments), folder))
    if tool == "Read" and event != "PreToolUse":
        return _read(call.id, path, response)
    if tool == "Grep" and event != "PreToolUse":
        found = response if isinstance(response, str) else text_at(response, "content")
        return replace(call, read=path or ".", output=found)
    if tool.startswith("mcp__") and re.fullmatch(OUR_TOOLS, tool):
        return replace(call, mcp=mcp_ticket(tool.rpartition("__")[2], arguments))
    if path and isinstance(arguments, dict) and tool in ("", *FILE_TOOLS.split("|")):
        original = as_object(response).get("originalFile") if tool == "Write" else None
        replaced = original if isinstance(original, str) else None
        return replace(call, writes=(_write(tool, path, arguments),), replaced=replaced)
    return unknown(call.id, tool, arguments)


def _all_changed(diff: Json) -> tuple[str, ...]:
    """The files in a ``bashEditDiff``. None if the list was cut, or comes with a remark that may qualify it."""
    match diff:
        case {"changedFiles": list(changed), "files": list(shown), "moreFiles": int(more), **rest} if len(
            changed
        ) == len(shown) + more and rest.keys() <= {"createdFiles", "deletedFiles", "changedLines"}:
            return tuple(map(str, changed))
    return ()


def _worktree_removal(arguments: Json, folder: str) -> str:
    """The git command that does what ExitWorktree will. Empty if the worktree stays."""
    repo = next(enclosing(paths.real(folder)), None)
    if arguments.get("action") != "remove" or not repo or repo.git_dir == repo.common_dir:
        return ""
    if arguments.get("discard_changes") is not True:
        return shlex.join(["git", "worktree", "remove", repo.root])
    removal = shlex.join(["git", "worktree", "remove", "--force", repo.root])
    return f"{removal} && {shlex.join(['git', '-C', repo.main_root(), 'branch', '-D', repo.branch()])}"


def _write(tool: str, path: str, arguments: Json) -> Write:
    if tool == "Write":
        return Write(path, WriteKind.REPLACE, text_at(arguments, "content"))
    if arguments.get("old_string") == "":  # how Edit creates a file
        return Write(path, WriteKind.REPLACE, text_at(arguments, "new_string"))
    if tool == "NotebookEdit":
        return Write(path, WriteKind.MODIFY)
    replacements = replacements_in(arguments, "old_string", "new_string", "replace_all")
    return Write(path, WriteKind.EDIT, replacements=replacements)


def _read(call_id: str, path: str, response: object) -> ToolCall:
    """The call for a Read. An image, a PDF or a notebook is shown whole but not as text, so its call has no output."""
    if isinstance(response, dict) and response.get("type") in ("text", "file_unchanged"):
        file = as_object(response.get("file"))
        first_line = line_number(file.get("startLine"))
        return ToolCall(call_id, read=path, output=text_at(file, "content"), first_line=first_line)
    if not isinstance(response, str) or (path.endswith(".ipynb") and "<cell" in response):
        return ToolCall(call_id, read=path)
    return reading_numbered(call_id, path, response, "[\t→]")
