"""Hook lines as version 0.2 installed them."""

import json
import shlex

from dibs import client


def line(host, *flags):
    return shlex.join([*client.COMMAND, host, *flags]) + " || true"


def claude_settings(*, server):
    spawned = [{"type": "command", "command": line("claude", "--json"), "timeout": 30}]

    def gate(*fields):
        names = ("hook_event_name", "session_id", "agent_id", "cwd", *fields)
        arguments = {"host": "claude", **{name: f"${{{name}}}" for name in names}}
        return [{"type": "mcp_tool", "server": "dibs", "tool": "gate", "timeout": 30, "input": arguments}]

    before = {"hooks": gate("tool_name", "tool_input", "tool_use_id")}
    events = {
        "PreToolUse": before if server else {"matcher": "Write|Edit|Bash", "hooks": spawned},
        "PostToolBatch": {"hooks": gate("tool_calls") if server else spawned},
        "SessionStart": {"hooks": spawned},
        "SessionEnd": {"hooks": spawned},
    }
    return json.dumps({"hooks": {name: [group] for name, group in events.items()}}, indent=2)
