"""Whether Claude Code will start ``dibs mcp``.

Version 0.2 installed hooks that only call that server, and without it they let every edit through.
"""

import os

from dibs.git.repo import discover, enclosing
from dibs.hosts import Env
from dibs.store.records import Json
from dibs.system import environment, files, process

LOCAL_SETTINGS = ".claude/settings.local.json"


def warning(folder: str, env: Env, pid: int) -> str:
    """For a session that starts in ``folder``; empty if all is well."""
    repo = next(enclosing(os.path.realpath(folder)), None)
    if repo is None or not is_needed(main := repo.main_root()):
        return ""
    scopes = (_project(main, env), _user_file(env), files.read_record(os.path.join(main, ".mcp.json")) or {})
    if is_disabled(main, env) or not any("dibs" in (scope.get("mcpServers") or ()) for scope in scopes):
        return (
            "dibs: edits are NOT protected, because the dibs MCP server is not registered or is disabled. "
            "Run `dibs init`, then restart Claude Code."
        )
    if "--strict-mcp-config" in process.arguments(pid):
        return (
            "dibs: under --strict-mcp-config edits are NOT protected, unless --mcp-config has the dibs server. "
            "After `dibs init`, the hooks need no server."
        )
    return ""


def is_needed(main: str) -> bool:
    """Whether the hook before every tool, file tools included, is a call of the server."""
    match files.read_record(os.path.join(main, LOCAL_SETTINGS)):
        case {"hooks": {"PreToolUse": [*groups]}}:
            return any(map(_sends_every_tool_to_the_server, groups))
    return False


def _sends_every_tool_to_the_server(group: object) -> bool:
    match group:
        case {"hooks": [{"server": "dibs"}], **rest}:
            return "matcher" not in rest
    return False


def is_disabled(main: str, env: Env) -> bool:
    return "dibs" in (_project(main, env).get("disabledMcpServers") or ())


def entry(main: str, env: Env) -> object:
    return _project(main, env).get("mcpServers", {}).get("dibs")


def _user_file(env: Env) -> Json:
    folder = env.get("CLAUDE_CONFIG_DIR") or environment.home()
    return files.read_record(os.path.join(folder, ".claude.json")) or {}


def _project(main: str, env: Env) -> Json:
    """With no main checkout, as in a bare repository, the project is known by its git folder."""
    repo = discover(main)
    name = main if repo.git_dir == repo.common_dir else repo.common_dir
    project: Json = _user_file(env).get("projects", {}).get(name.replace(os.sep, "/"), {})
    return project
