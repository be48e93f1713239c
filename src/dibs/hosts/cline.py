"""Cline's CLI.

A hook script can refuse a call only by aborting the whole run. So we install ``plugins/cline.js``, which
can refuse just the one call, and which sends what a hook script would be given.
"""

from __future__ import annotations

import json
import shlex

from dibs import install
from dibs.errors import DibsError
from dibs.events import NATIVE_DIALECT, Event, Moment, Session, ToolCall, Verdict
from dibs.git.repo import discover
from dibs.hosts import Answer, Env, Request, setups, text_at
from dibs.hosts.payloads import (
    as_object,
    calling,
    editing,
    host_pid,
    patching,
    reading_numbered,
    replacements_in,
    writing,
)
from dibs.store.records import Json
from dibs.system import environment

_MOMENTS: dict[str, Moment] = {
    "agent_start": Moment.START,
    "tool_call": Moment.BEFORE,
    "tool_result": Moment.AFTER,
    "agent_end": Moment.IDLE,
    "session_shutdown": Moment.END,
}
_PATIENCE = 1.0  # after three seconds Cline stops waiting for a plugin, and makes the edit
_WRONG_SERVER = (
    "dibs: Cline's hub started the dibs MCP server outside this repository, so this tool would act on the "
    "wrong one. Run the same command in the shell instead, such as `dibs claim PATTERN` or `dibs status`."
)


def parse(request: Request) -> Event | None:
    payload, name = request.payload, text_at(request.payload, "hookName")
    if name not in _MOMENTS:
        return None
    subagent = text_at(payload, "agent_id") if payload.get("parent_agent_id") else ""
    root = text_at(payload.get("sessionContext"), "rootSessionId") or text_at(payload, "taskId")
    session = Session("cline", root, subagent, host_pid(request), anonymous=True)
    moment = Moment.END if subagent and name == "agent_end" else _MOMENTS[name]
    calls = _calls(as_object(payload.get(name))) if moment in (Moment.BEFORE, Moment.AFTER) else ()
    hears = moment not in (Moment.IDLE, Moment.END)
    prompt = text_at(payload.get(name), "prompt") if name == "agent_start" else None  # it starts every turn
    batch = str(payload.get("iteration", ""))
    return Event(
        moment, session, _cwd(request), calls, hears, _PATIENCE, batch=batch, reply=batch, prompt=prompt
    )


def answer(request: Request, verdict: Verdict) -> Answer:
    if "--plugin" in request.flags:
        refusal = _WRONG_SERVER if _calls_server_elsewhere(request) else verdict.refusal
        said = {"skip": bool(refusal), "reason": refusal, "appendContext": verdict.context}
    else:
        said = {
            "cancel": bool(verdict.refusal),
            "errorMessage": verdict.refusal,
            "contextModification": verdict.context,
        }
    return Answer(json.dumps({key: value for key, value in said.items() if value}))


def session_in(env: Env, meta: Json) -> Session | None:
    return Session("cline", "") if env.get("CLINE_CONNECTOR_CLI_LAUNCH") else None


def setup(site: install.Site) -> install.Setup:
    servers = site.home_file(_server_list(environment.variables()))  # Cline has none for a project
    # Without a timeout, Cline gives a server only ten seconds to start, and then goes on without its tools.
    server = {**setups.server_entry(servers), "timeout": 60}
    users = f"{setups.user_folder('CLINE_DIR', '.cline')}/plugins/dibs.js"
    return install.Setup(
        parts=setups.placed(
            site, ".cline/plugins/dibs.js", users, lambda file: setups.plugin(file, "cline", "--plugin")
        ),
        mcp=[install.JsonServer(servers, "mcpServers", server)],
        programs=["cline"],
        markers=[".cline", ".clinerules"],
        steps=[setups.restart(site, "Cline")],
    )


def _cwd(request: Request) -> str:
    roots = request.payload.get("workspaceRoots")
    return str(roots[0]) if roots and isinstance(roots, list) else request.cwd


def _calls_server_elsewhere(request: Request) -> bool:
    """Whether a call of our tools would go to a server that was started outside the agent's repository.

    One hub process runs all of a user's sessions, and starts their servers and this hook in its own folder.
    """
    if not text_at(request.payload.get("tool_call"), "name").startswith("dibs__"):
        return False
    try:
        return discover(request.cwd).common_dir != discover(_cwd(request)).common_dir
    except DibsError:
        return True


def _server_list(env: Env) -> str:
    data = env.get("CLINE_DATA_DIR") or f"{env.get('CLINE_DIR') or '.cline'}/data"
    return env.get("CLINE_MCP_SETTINGS_PATH") or f"{data}/settings/cline_mcp_settings.json"


def _calls(use: Json) -> tuple[ToolCall, ...]:
    call_id, tool, given = text_at(use, "id"), text_at(use, "name"), use.get("input")
    results = [as_object(each) for each in _listed(use.get("output"))]
    if tool == "read_files":
        return tuple(_read(f"{call_id}/{at}", result) for at, result in enumerate(results))
    if tool == "run_commands":
        shown = "\n".join(text_at(result, "result") for result in results)
        return (ToolCall(call_id, command=_script(given), output=shown, dialect=NATIVE_DIALECT),)
    if tool == "apply_patch":
        return (patching(call_id, text_at(given, "input") or text_at(use, "input")),)
    if tool == "editor":
        return (_edit(call_id, as_object(given)),)
    return (calling(call_id, tool, "dibs__", given),)


def _edit(call_id: str, arguments: Json) -> ToolCall:
    path = text_at(arguments, "path")
    if arguments.get("insert_line") is not None:
        return editing(call_id, path)
    if arguments.get("old_text"):
        return editing(call_id, path, replacements_in(arguments, "old_text", "new_text"))
    return writing(call_id, path, arguments.get("new_text"))


def _read(call_id: str, result: Json) -> ToolCall:
    path, colon, lines = text_at(result, "query").rpartition(":")
    if not (colon and lines.replace("-", "").replace("EOF", "").isdigit()):  # no range, as in "a.py:10-20"
        path += colon + lines
    return reading_numbered(call_id, path, text_at(result, "result"), r" \| ?")


def _script(given: object) -> str:
    """The commands of one call as a single script. The tool takes one or a list, and runs each in its own shell."""
    lines = [_command(each) for each in _listed(as_object(given).get("commands", given))]
    return lines[0] if len(lines) == 1 else "\n".join(f"(\n{line}\n)" for line in lines)


def _command(given: object) -> str:
    if isinstance(given, str):
        return given
    program, arguments = text_at(given, "command", "cmd"), as_object(given).get("args")
    if not arguments:
        return program
    return shlex.join([program, *arguments])


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
