"""Where Claude Code's hooks go, and what they are."""

from __future__ import annotations

import os
from collections.abc import Mapping

from dibs import install
from dibs.git.repo import discover
from dibs.hosts import claude_format, setups
from dibs.install import invocation
from dibs.store.records import Json
from dibs.system import environment, files

FILE_TOOLS = "Write|Edit|MultiEdit|NotebookEdit"
SHELL_TOOLS = "Bash|PowerShell|Monitor"
EXIT_WORKTREE = "ExitWorktree"
OUR_TOOLS = "mcp__(plugin_dibs_)?dibs__.*"

_LOCAL_SETTINGS = ".claude/settings.local.json"
_TEAM_SETTINGS = ".claude/settings.json"
_ONLY_AT_THE_TOP = "Start Claude Code at the top of a worktree: in a subfolder it does not read these hooks."


def declare(site: install.Site) -> install.Setup:
    # Claude Code finds the main checkout's settings from everywhere, but only by way of a folder named .git.
    apart = os.path.basename(site.repo.common_dir) != ".git" and site.repo.has_linked_worktrees()

    def hooks(file: install.File) -> install.SetupPart:
        special = {
            event: line(file, "--json", otherwise=claude_format.output(event, setups.CANNOT_RUN))
            for event in setups.warns_at(file, "SessionStart", "PreToolUse")
        }
        has_server = site.mcp and not file.portable and not apart
        program, *args = file.hook_argv("claude", "--json")
        if not has_server:
            special["PostToolBatch"] = {**line(file, "--background"), "async": True}
        elif invocation.starts_compiled_client([program]):
            # This form starts no shell. Copilot and Cursor, which may run the other lines, have no such event.
            special["PostToolBatch"] = {"command": program, "args": args}
        return install.JsonHooks(
            file, "claude", hook_table(line(file, "--json"), special, has_server=has_server)
        )

    def line(file: install.File, flag: str, otherwise: str = "") -> Json:
        return {"command": file.hook_command("claude", flag, otherwise=otherwise)}

    team = site.committed_file(_TEAM_SETTINGS)
    local = [site.file(_LOCAL_SETTINGS, root) for root in (site.worktrees if apart else [site.main])]
    # Teammates rely on hooks that are committed, so those are brought up to date where they are.
    used, unused = (
        ([team], local) if site.shared or install.committed_hooks(team, "claude") else (local, [team])
    )
    steps = ["Restart any Claude Code session that is open here."]
    if apart or used == [team]:
        steps.append(_ONLY_AT_THE_TOP)
    registration = install.Registration(
        ["claude", "mcp", "add", "--scope", "local", "dibs", "--"],
        ["claude", "mcp", "remove", "--scope", "local", "dibs"],
        lambda: _registered_server(site),
    )
    return install.Setup(
        parts=[*map(hooks, used), *(install.Absent(install.JsonHooks(file, "claude")) for file in unused)],
        mcp=[registration],
        programs=["claude"],
        markers=[".claude", "CLAUDE.md"],
        steps=steps,
        switched_off=lambda worktree: setups.switch(settings_files(site, worktree), "disableAllHooks"),
        hooks_per_worktree=apart or used == [team],
    )


def settings_files(site: install.Site, worktree: str) -> list[str]:
    """The settings files that Claude Code reads in this worktree. An earlier one overrides a later one."""
    user = environment.variables().get("CLAUDE_CONFIG_DIR") or os.path.join(site.home, ".claude")
    project = os.path.join(worktree, _TEAM_SETTINGS)
    return [os.path.join(site.main, _LOCAL_SETTINGS), project, os.path.join(user, "settings.json")]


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
        before = on("PreToolUse", writing, f"^(?!({writing})$).*")
        after = SHELL_TOOLS
    else:
        before = on("PreToolUse", after := f"{writing}|{EXIT_WORKTREE}|{OUR_TOOLS}")
    turn = ("PostToolBatch", "UserPromptSubmit", "PermissionRequest", "Interrupt", "Stop")
    lifecycle = (*turn, "SubagentStart", "SubagentStop", "SessionStart", "SessionEnd")
    return {
        "PreToolUse": before,
        "PostToolUse": on("PostToolUse", f"{after}|Read"),
        "PostToolUseFailure": on("PostToolUseFailure", after),
        **{event: on(event) for event in lifecycle},
    }


def _registered_server(site: install.Site) -> object:
    """The entry that ``claude mcp add --scope local`` wrote. A bare repository's is under its git folder."""
    folder = environment.variables().get("CLAUDE_CONFIG_DIR") or site.home
    main = discover(site.main)
    project = site.main if main.git_dir == main.common_dir else main.common_dir
    user = files.read_record(os.path.join(folder, ".claude.json")) or {}
    return user.get("projects", {}).get(project.replace(os.sep, "/"), {}).get("mcpServers", {}).get("dibs")
