"""Whether the user has approved our hooks. Only Codex can say: it ties each approval to a hash of its own."""

import os
import shutil

from dibs.install.invocation import SERVER, dibs_arguments
from dibs.store.records import Json
from dibs.system import commands, dialogue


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
    requests: list[Json] = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": client}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [worktree]}},
    ]
    server = [shutil.which("codex") or "codex", "app-server"]
    return dialogue.ask(server, os.path.expanduser("~"), requests)[0]
