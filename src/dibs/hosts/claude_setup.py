"""Where Claude Code's hooks go, and what they are."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace

from dibs import install
from dibs.git.repo import discover
from dibs.hosts import claude_format, setups
from dibs.install import invocation
from dibs.store.records import Json
from dibs.system import files

FILE_TOOLS = "Write|Edit|MultiEdit|NotebookEdit"
SHELL_TOOLS = "Bash|PowerShell|Monitor"
EXIT_WORKTREE = "ExitWorktree"
OUR_TOOLS = "mcp__(plugin_dibs_)?dibs__.*"

_HARMLESS_TOOLS = "Read|Grep|Glob|Agent|Skill|ToolSearch|WebFetch|WebSearch|TodoWrite|Task.*"
_LOCAL_SETTINGS = ".claude/settings.local.json"
_TEAM_SETTINGS = ".claude/settings.json"
_ONLY_AT_THE_TOP = "Start Claude Code at the top of a worktree: in a subfolder it does not read these hooks."


def declare(site: install.Site) -> install.Setup:
    scope = "user" if site.for_user else "local"
    registration = install.Registration(
        ["claude", "mcp", "add", "--scope", scope, "dibs", "--"],
        ["claude", "mcp", "remove", "--scope", scope, "dibs"],
        lambda: _registered_server(site),
    )
    setup = install.Setup(
        parts=[],
        mcp=[registration],
        programs=["claude"],
        markers=[".claude", "CLAUDE.md"],
        steps=[setups.restart(site, "Claude Code")],
        switched_off=lambda worktree: setups.switch(settings_files(site, worktree), "disableAllHooks"),
    )
    if site.for_user:
        return replace(setup, parts=[_hooks(site.home_file(_user_settings()), site.mcp)])
    return _in_repository(setup, site)


def _in_repository(setup: install.Setup, site: install.Site) -> install.Setup:
    # Claude Code finds the main checkout's settings from everywhere, but only by way of a folder named .git.
    apart = os.path.basename(site.repo.common_dir) != ".git" and site.repo.has_linked_worktrees()
    team = site.committed_file(_TEAM_SETTINGS)
    local = [site.file(_LOCAL_SETTINGS, root) for root in (site.worktrees if apart else [site.main])]
    # Teammates rely on hooks that are committed, so those are brought up to date where they are.
    used, unused = (
        ([team], local) if site.shared or install.committed_hooks(team, "claude") else (local, [team])
    )
    parts = [_hooks(file, site.mcp and not apart) for file in used]
    parts += [install.Absent(install.JsonHooks(file, "claude")) for file in unused]
    per_worktree = apart or used == [team]
    steps = [*setup.steps, _ONLY_AT_THE_TOP] if per_worktree else setup.steps
    return replace(setup, parts=parts, steps=steps, hooks_per_worktree=per_worktree)


def _hooks(file: install.File, registers_server: bool) -> install.SetupPart:
    def line(flag: str, otherwise: str = "") -> Json:
        return {"command": file.hook_command("claude", flag, otherwise=otherwise)}

    special = {
        event: line("--json", otherwise=claude_format.output(event, setups.CANNOT_RUN))
        for event in setups.warns_at(file, "SessionStart", "PreToolUse")
    }
    has_server = registers_server and not file.portable
    program, *args = file.hook_argv("claude", "--json")
    if not has_server:
        special["PostToolBatch"] = {**line("--background"), "async": True}
    elif invocation.starts_compiled_client([program]):
        # This form starts no shell. Copilot and Cursor, which may run the other lines, have no such event.
        special["PostToolBatch"] = {"command": program, "args": args}
    return install.JsonHooks(file, "claude", hook_table(line("--json"), special, has_server=has_server))


def settings_files(site: install.Site, worktree: str) -> list[str]:
    """The settings files that Claude Code reads in this worktree. An earlier one overrides a later one."""
    main = worktree if site.for_user else site.main
    return [os.path.join(main, _LOCAL_SETTINGS), os.path.join(worktree, _TEAM_SETTINGS), _user_settings()]


def _user_settings() -> str:
    return os.path.join(setups.user_folder("CLAUDE_CONFIG_DIR", ".claude"), "settings.json")


def hook_table(handler: Json, special: Mapping[str, Json], *, has_server: bool) -> dict[str, list[Json]]:
    """Each event runs the command in ``handler``, or its ``special`` one.

    An edit waits for two hooks, not three. With a server hooks are cheap, so the next tool in an edit's batch, or
    the batch's end, frees its lock. Without, the edit's own end does, and the batch's only reports refused calls.
    """

    def on(event: str, *matchers: str) -> list[Json]:
        hooks = [{"type": "command", **special.get(event, handler), "timeout": 30}]
        return [{"matcher": each, "hooks": hooks} for each in matchers] or [{"hooks": hooks}]

    writing = f"{FILE_TOOLS}|{SHELL_TOOLS}"
    if has_server:
        before = on("PreToolUse", writing, setups.all_tools_but(writing))
        after = SHELL_TOOLS
    else:
        after = f"{writing}|{EXIT_WORKTREE}|{OUR_TOOLS}"
        before = on("PreToolUse", after, setups.all_tools_but(f"{after}|{_HARMLESS_TOOLS}"))
    turn = ("PostToolBatch", "UserPromptSubmit", "PermissionRequest", "Interrupt", "Stop", "StopFailure")
    lifecycle = (*turn, "SubagentStart", "SubagentStop", "SessionStart", "SessionEnd")
    return {
        "PreToolUse": before,
        "PostToolUse": on("PostToolUse", f"{after}|Read"),
        "PostToolUseFailure": on("PostToolUseFailure", after),
        **{event: on(event) for event in lifecycle},
    }


def _registered_server(site: install.Site) -> object:
    """The entry that ``claude mcp add`` wrote. A bare repository's is under its git folder."""
    settings = (
        files.read_record(os.path.join(setups.user_folder("CLAUDE_CONFIG_DIR", ""), ".claude.json")) or {}
    )
    if not site.for_user:
        main = discover(site.main)
        project = site.main if main.git_dir == main.common_dir else main.common_dir
        settings = settings.get("projects", {}).get(project.replace(os.sep, "/"), {})
    return settings.get("mcpServers", {}).get("dibs")
