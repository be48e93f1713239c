"""Whether the user has approved our hooks. Only Codex can say: it ties each approval to a hash of its own."""

import json
import os
import shutil
import subprocess
import threading

from dibs.install.invocation import SERVER, dibs_arguments
from dibs.rules.records import Json
from dibs.system import commands, files

_PATIENCE = 20.0
_LISTING = 2


def approves_hooks(worktree: str) -> bool | None:
    try:
        hooks = [hook for folder in list_hooks(worktree)["result"]["data"] for hook in folder["hooks"]]
        ours = [hook for hook in hooks if _is_ours(hook)]  # none are listed for a project that is not trusted
        return bool(ours) and all(hook["enabled"] and hook["trustStatus"] == "trusted" for hook in ours)
    except (OSError, KeyError, TypeError):
        return None


def _is_ours(hook: Json) -> bool:
    return hook.get("server") == SERVER or bool(dibs_arguments(commands.split(hook.get("command") or "")))


def list_hooks(worktree: str) -> Json:
    client = {"name": "dibs", "version": "1"}
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": client}},
        {"method": "initialized"},
        {"id": _LISTING, "method": "hooks/list", "params": {"cwds": [worktree]}},
    ]
    with subprocess.Popen(
        [shutil.which("codex") or "codex", "app-server"],
        cwd=os.path.expanduser("~"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as server:
        assert server.stdin
        assert server.stdout
        watchdog = threading.Timer(_PATIENCE, server.terminate)
        watchdog.start()
        try:
            # The server leaves at the end of its input, answered or not, so that stays open.
            server.stdin.write("".join(f"{json.dumps(request)}\n" for request in requests).encode())
            server.stdin.flush()
            replies = (files.decode_record(line) or {} for line in server.stdout)
            return next((reply for reply in replies if reply.get("id") == _LISTING), {})
        finally:
            watchdog.cancel()
            server.terminate()
