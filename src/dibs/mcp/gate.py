"""The hidden tool that a host calls in place of a spawned hook."""

import json
from contextlib import suppress

from dibs import hook, hosts
from dibs.mcp.client import Client
from dibs.store.records import Json

NAME = "gate"

# Hosts fill in a hook's arguments as text, so these arrive as JSON in a string.
_STRUCTURED = ("tool_input", "tool_response", "tool_calls")


def answer(client: Client, arguments: Json) -> str:
    """What the spawned hook would print. Like it, this lets the action through whatever goes wrong."""
    host = hosts.text_at(arguments, "host") or "claude"
    flags = ["--json", *(["--agent", client.name] if client.name else [])]
    try:
        if host not in hosts.NAMES:
            raise ValueError(f"there is no host {host[:80]!r}")
        payload = _payload(arguments)
        client.note_folder(hosts.text_at(payload, "tool_use_id"), hosts.text_at(payload, "cwd"))
        return hook.respond(host, hosts.Request(payload, flags, client.env, client.cwd, client.pid)).stdout
    except Exception as error:
        hook.leave_trace(None, NAME, error)
        return ""


def _payload(arguments: Json) -> Json:
    payload = {key: value for key, value in arguments.items() if key != "host" and value != ""}
    for key in _STRUCTURED:
        if isinstance(text := payload.get(key), str) and text.startswith(("{", "[")):
            with suppress(ValueError):  # a command's output may begin like JSON
                payload[key] = json.loads(text)
    return payload
