"""Claude Code."""

import json
import os
import re
from typing import TYPE_CHECKING, Any

from dibs.git.repo import Repo, enclosing
from dibs.hosts import Answer, Env, Request, denial, text_at
from dibs.rules.events import Event, Moment, Session, ToolCall, Verdict, Write, mcp_ticket
from dibs.rules.records import Json
from dibs.system import files

if TYPE_CHECKING:
    from dibs.install import Setup, Site

_MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "SubagentStart": "start",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "PostToolBatch": "after",
    "Interrupt": "idle",
    "Stop": "idle",
    "StopFailure": "idle",
    "SubagentStop": "end",
    "SessionEnd": "end",
}
_FILE_TOOLS = "Write|Edit|MultiEdit|NotebookEdit"
_OUR_TOOLS = "mcp__(plugin_dibs_)?dibs__.*"
_LOCAL_SETTINGS = ".claude/settings.local.json"


def parse(request: Request) -> Event | None:
    payload, name = request.payload, _event_name(request)
    if name not in _MOMENTS or (name == "SubagentStop" and not text_at(payload, "agent_id")):
        return None
    own = request.env.get("CLAUDE_CODE_SESSION_ID", "") if "session_id" not in payload else ""
    session_id = text_at(payload, "session_id") or (own if "hook_event_name" in payload else "")
    session = Session("claude", session_id, text_at(payload, "agent_id"), _pid(request.env))
    uses = payload.get("tool_calls") if name == "PostToolBatch" else [payload] if "ToolUse" in name else []
    calls = tuple(_call(use, name) for use in uses or () if isinstance(use, dict))
    hears = _MOMENTS[name] not in ("idle", "end") and "--background" not in request.flags
    home = request.env.get("CLAUDE_PROJECT_DIR", "")
    return Event(_MOMENTS[name], session, request.folder, calls, hears, home=home)


def answer(request: Request, verdict: Verdict) -> Answer:
    """Never "allow", which would skip the user's permission prompt."""
    if verdict.refusal and "--json" not in request.flags:
        return Answer(stderr=verdict.refusal, code=2)
    name = _event_name(request)
    output: Json = {}
    specific = {"additionalContext": verdict.context} if verdict.context else {}
    if verdict.refusal:
        specific = denial(verdict.refusal)
    elif name == "SessionStart" and (warning := _missing_server(request)):
        output = {"systemMessage": warning}
        specific = {"additionalContext": f"{warning}\n{verdict.context}".strip()}
    if specific:
        output["hookSpecificOutput"] = {"hookEventName": name, **specific}
    return Answer(json.dumps(output) if output else "")


def session_in(env: Env, meta: Json) -> Session | None:
    session = env.get("CLAUDE_CODE_SESSION_ID")
    return Session("claude", session, pid=_pid(env)) if session else None


def setup(site: "Site") -> "Setup":
    from dibs.install import Absent, JsonHooks, Registration, Setup, committed_hooks

    team, local = site.committed_file(".claude/settings.json"), site.file(_LOCAL_SETTINGS)
    # Teammates rely on hooks that are committed, so those are brought up to date where they are.
    file, unused = (team, local) if site.shared or committed_hooks(team, "claude") else (local, team)
    server = "dibs" if site.mcp and not file.portable else ""
    table = hook_table(
        file.hook_command("claude", "--json"), file.hook_command("claude", "--background"), server
    )
    registration = Registration(
        ["claude", "mcp", "add", "--scope", "local", "dibs", "--"],
        ["claude", "mcp", "remove", "--scope", "local", "dibs"],
        lambda: _project(_user_file(os.environ), site.main).get("mcpServers", {}).get("dibs"),
    )
    return Setup(
        parts=[JsonHooks(file, "claude", table), Absent(JsonHooks(unused, "claude"))],
        mcp=[registration],
        programs=["claude"],
        markers=[".claude", "CLAUDE.md"],
        steps=["Restart any Claude Code session that is open here."],
        switched_off=lambda: _switched_off(site),
    )


def settings_files(site: "Site") -> list[str]:
    """The nearest first."""
    user = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(site.home, ".claude")
    project = os.path.join(site.worktree, ".claude", "settings.json")
    return [os.path.join(site.main, _LOCAL_SETTINGS), project, os.path.join(user, "settings.json")]


def hook_table(command: str, background_command: str = "", server: str = "") -> dict[str, list[Json]]:
    """With a ``server``, every event that can is sent to its hidden tool, and starts no process."""
    spawned: Json = {"type": "command", "command": command, "timeout": 30}
    lifecycle = ("Interrupt", "Stop", "SubagentStart", "SubagentStop")
    if not server:
        # Nothing else reports a refused call, but as a rule there is none, so the model need not wait.
        batch = {**spawned, "command": background_command, "async": True} if background_command else spawned
        watched = f"{_FILE_TOOLS}|Bash|{_OUR_TOOLS}"
        return {
            "PreToolUse": [{"matcher": watched, "hooks": [spawned]}],
            "PostToolUse": [{"matcher": f"{watched}|Read", "hooks": [spawned]}],
            "PostToolUseFailure": [{"matcher": watched, "hooks": [spawned]}],
            "PostToolBatch": [{"hooks": [batch]}],
            **{name: [{"hooks": [spawned]}] for name in (*lifecycle, "SessionStart", "SessionEnd")},
        }

    def warm(*fields: str) -> list[Json]:
        names = ("hook_event_name", "session_id", "agent_id", "cwd", *fields)
        arguments = {"host": "claude", **{name: f"${{{name}}}" for name in names}}
        return [{"type": "mcp_tool", "server": server, "tool": "gate", "timeout": 30, "input": arguments}]

    use = ("tool_name", "tool_input", "tool_use_id")
    # An edit waits for two calls, not three: the end of its batch, or the next tool in it, frees its lock.
    return {
        "PreToolUse": [{"hooks": warm(*use)}],
        "PostToolUse": [{"matcher": "Bash", "hooks": warm(*use, "tool_response")}],
        "PostToolUseFailure": [{"matcher": "Bash", "hooks": warm(*use)}],
        "PostToolBatch": [{"hooks": warm("tool_calls")}],
        **{name: [{"hooks": warm()}] for name in lifecycle},
        **{name: [{"hooks": [spawned]}] for name in ("SessionStart", "SessionEnd")},
    }


def _switched_off(site: "Site") -> str:
    from dibs.hosts import placement

    disabled, file = placement.setting(settings_files(site), "disableAllHooks")
    return f"disableAllHooks in {file}" if disabled is True else ""


def _event_name(request: Request) -> str:
    return text_at(request.payload, "hook_event_name") or "PreToolUse"


def _pid(env: Env) -> int:
    return int(pid) if re.fullmatch(r"[0-9]{1,9}", pid := env.get("CLAUDE_PID", "")) else 0


def _call(use: Json, event: str) -> ToolCall:
    tool, arguments = text_at(use, "tool_name"), use.get("tool_input")
    call = ToolCall(text_at(use, "tool_use_id"))
    path = text_at(arguments, "file_path", "notebook_path", "path")
    response = use.get("tool_response") or ""
    if tool == "Bash":
        background = isinstance(arguments, dict) and arguments.get("run_in_background") is True
        output = f"{text_at(response, 'stdout')}\n{text_at(response, 'stderr')}".strip()
        return call._replace(command=text_at(arguments, "command"), output=output, background=background)
    if tool == "Read" and event != "PreToolUse":
        return call._replace(read=path, output=_text_read(path, response))
    if tool == "Grep" and event != "PreToolUse":
        found = response if isinstance(response, str) else text_at(response, "content")
        return call._replace(read=path or ".", output=found)
    if tool.startswith("mcp__") and re.fullmatch(_OUR_TOOLS, tool):
        return call._replace(mcp=mcp_ticket(tool.rpartition("__")[2], arguments))
    if path and isinstance(arguments, dict) and tool in ("", *_FILE_TOOLS.split("|")):
        return call._replace(writes=(_write(tool, path, arguments),))
    return call


def _write(tool: str, path: str, arguments: Json) -> Write:
    if tool == "Write":
        return Write(path, "replace", text_at(arguments, "content"))
    if arguments.get("old_string") == "":  # how Edit creates a file
        return Write(path, "replace", text_at(arguments, "new_string"))
    return Write(path, "modify" if tool == "NotebookEdit" else "edit")


def _text_read(path: str, response: Any) -> str | None:
    """None where the file was shown whole but not as its own text: an image, a PDF, a notebook."""
    if isinstance(response, dict):
        is_text = response.get("type") in ("text", "file_unchanged")
        return text_at(response.get("file"), "content") if is_text else None
    if not isinstance(response, str) or (path.endswith(".ipynb") and "<cell" in response):
        return None
    return "\n".join(re.findall(r"(?m)^ *[0-9]+[\t→](.*)$", response))


def _missing_server(request: Request) -> str:
    """Hooks that are sent to a server which is not there let every edit through, and nobody would know."""
    repo = next(enclosing(os.path.realpath(request.folder)), None)
    main = _main_checkout(repo) if repo else ""
    settings = files.read_bytes(os.path.join(main, _LOCAL_SETTINGS)) if main else None
    if not settings or not re.search(rb'"server":\s*"dibs"', settings):
        return ""
    user = _user_file(request.env)
    project = _project(user, main)
    scopes = (project, user, files.read_record(os.path.join(main, ".mcp.json")) or {})
    registered = any("dibs" in (scope.get("mcpServers") or ()) for scope in scopes)
    if registered and "dibs" not in (project.get("disabledMcpServers") or ()):
        return ""
    return (
        "dibs: edits are NOT protected, because the dibs MCP server is not registered or is disabled. "
        "Run `dibs hook install claude`, then restart Claude Code."
    )


def _main_checkout(repo: Repo) -> str:
    return next((each.root for each in repo.worktrees() if each.git_dir == each.common_dir), repo.root)


def _user_file(env: Env) -> Json:
    folder = env.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~")
    return files.read_record(os.path.join(folder, ".claude.json")) or {}


def _project(user: Json, root: str) -> Json:
    project: Json = user.get("projects", {}).get(root.replace(os.sep, "/"), {})
    return project
