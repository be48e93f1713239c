"""The Claude Code plugin, which does the job of ``dibs hook install claude`` where it is enabled.

After a change to the hook table, run ``python -m dibs.hosts.claude_plugin > plugin/hooks/hooks.json``.
"""

import json
import os
import shutil
from dataclasses import replace

from dibs.hosts import claude_format, claude_setup, setups
from dibs.install import Absent, Setup, SetupPart, Site, committed_hooks
from dibs.install.invocation import CLIENT, hook_argv, mcp_argv
from dibs.install.plan import InstallPlan
from dibs.system import commands

HOST = "claude"
_ID = "dibs@dibs"


def hooks_file() -> str:
    # Not every installer puts the C client on the PATH. It exits 0 with any answer, so only one of them runs.
    hook = commands.join(hook_argv(HOST, "--json", portable=True))
    warning = claude_format.output("SessionStart", setups.CANNOT_RUN)
    command, starting = (
        f"{{ {CLIENT} {hook} 2>/dev/null || {hook} || {otherwise}; }}"
        for otherwise in ("true", f"echo '{warning}'")
    )
    table = claude_setup.hook_table(
        {"command": command}, {"SessionStart": {"command": starting}}, has_server=True
    )
    return json.dumps({"hooks": table}, indent=2) + "\n"


def enabled(site: Site) -> bool:
    """Whether the plugin is both enabled in the settings and installed by Claude Code."""
    settings = claude_setup.settings_files(site, site.worktree)
    register = os.path.join(os.path.dirname(settings[-1]), "plugins", "installed_plugins.json")
    chosen, _ = setups.setting(settings, "enabledPlugins", _ID)
    installed, _ = setups.setting([register], "plugins", _ID)
    return bool(chosen and installed)


def in_place_of(setup: Setup, site: Site) -> Setup:
    """The set-up for a user of the plugin. It removes our own hooks, or each would run twice.

    Hooks that are committed stay, because teammates rely on them.
    """
    if site.shared or committed_hooks(site.committed_file(".claude/settings.json"), HOST):
        return replace(setup, parts=[_Plugin(), *setup.parts])
    return replace(
        setup,
        parts=[_Plugin(), *map(Absent, (*setup.parts, *setup.mcp))],
        mcp=(),
        steps=(),
        hooks_per_worktree=False,
    )


class _Plugin(SetupPart):
    """Stands for the plugin in a set-up. Claude Code installs and removes it, so this only adds notes."""

    def add(self, plan: InstallPlan) -> None:
        plan.notes.append("The dibs plugin is enabled, and brings its own hooks and MCP server.")

    def remove(self, plan: InstallPlan) -> None:
        note = f"The dibs plugin is still enabled; remove it with `claude plugin uninstall {_ID}`."
        if note not in plan.notes:
            plan.notes.append(note)

    def present(self, plan: InstallPlan) -> bool:
        return enabled(plan.site)

    def commands(self, plan: InstallPlan) -> list[list[str]]:
        program = shutil.which(CLIENT)
        return [[*filter(None, [program]), *hook_argv(HOST, portable=True)], mcp_argv(portable=True)]


if __name__ == "__main__":
    print(hooks_file(), end="")
