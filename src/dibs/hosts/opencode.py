"""OpenCode. Its hooks are JavaScript, so ``plugins/opencode.js`` passes their arguments on to us."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace

from dibs import install
from dibs.events import ANY_BATCH, NATIVE_DIALECT, Event, Moment, Session, ToolCall, Verdict
from dibs.hosts import Answer, Env, Request, setups, text_at
from dibs.hosts.payloads import (
    as_object,
    calling,
    host_pid,
    in_users_shell,
    patching,
    reading_numbered,
    replacing,
    writing,
)
from dibs.store.records import Json
from dibs.system import paths

_MOMENTS: dict[str, Moment] = {
    "session.created": Moment.START,
    "chat.message": Moment.PROMPT,
    "tool.execute.before": Moment.BEFORE,
    "asked": Moment.ASKING,
    "answered": Moment.AFTER,  # of no call
    "tool.execute.after": Moment.AFTER,
    "session.idle": Moment.IDLE,
    "session.deleted": Moment.END,
}
_SHELLS = ("bash", "background_process")  # the second is Kilo's


@dataclass(frozen=True)
class Build:
    """OpenCode, or a program that is built on it and names its files after itself."""

    name: str
    title: str
    schema: str  # of its configuration file
    other_markers: tuple[str, ...] = ()


OPENCODE = Build("opencode", "OpenCode", "https://opencode.ai/config.json")


def parse(request: Request, build: Build = OPENCODE) -> Event | None:
    payload = request.payload
    given, output = as_object(payload.get("input")), as_object(payload.get("output"))
    # Only the hook after a tool has the arguments in its input.
    implied = "tool.execute.after" if "args" in given else "tool.execute.before"
    hook = text_at(payload, "hook") or implied
    moment = _MOMENTS.get(hook)
    if moment is None:
        return None
    session = replace(
        _session(build, text_at(given, "sessionID"), text_at(payload, "root")), pid=host_pid(request)
    )
    if moment == Moment.IDLE and session.subagent:  # which is how a subagent's task ends
        moment = Moment.END
    arguments = as_object(given.get("args") or output.get("args"))
    cwd = request.folder
    if given.get("tool") in _SHELLS and (folder := text_at(arguments, "workdir")):
        cwd = paths.absolute(folder, cwd)
    calls = (_call(given, arguments, output),) if hook.startswith("tool.") else ()
    prompt = text_at(output, "prompt") if moment == Moment.PROMPT else None
    hears = moment not in (Moment.ASKING, Moment.IDLE, Moment.END)
    event = Event(moment, session, cwd, calls, hears, batch=ANY_BATCH, prompt=prompt)
    return in_users_shell(event, request.env.get("SHELL", ""))


def answer(request: Request, verdict: Verdict) -> Answer:
    said = {"deny": verdict.refusal, "context": verdict.context}
    return Answer(json.dumps({key: text for key, text in said.items() if text}))


def session_in(env: Env, meta: Json, build: Build = OPENCODE) -> Session | None:
    """The session that our plugin has named in the environment.

    Without the plugin, only the host's own variable shows. Kilo sets OpenCode's as well as its own.
    """
    own, root = (env.get(f"DIBS_{build.name.upper()}_{name}", "") for name in ("SESSION", "ROOT"))
    marked = next((name for name in ("KILO", "OPENCODE") if env.get(name) == "1"), "")
    return _session(build, own, root) if own or marked == build.name.upper() else None


def setup(site: install.Site, build: Build = OPENCODE) -> install.Setup:
    name = build.name

    def plugin(file: install.File) -> install.SetupPart:
        return setups.plugin(file, name, source="opencode")

    def server(file: install.File) -> install.SetupPart:
        schema = {"$schema": build.schema}  # or the host rewrites the file to add it
        extras = install.JsonExtras.COMMENTS | install.JsonExtras.TRAILING_COMMAS
        return install.JsonServer(file, "mcp", {"type": "local", "command": file.mcp_argv()}, schema, extras)

    user = f"{setups.user_folder('XDG_CONFIG_HOME', '.config')}/{name}"
    return install.Setup(
        parts=setups.placed(site, f".{name}/plugins/dibs.js", f"{user}/plugins/dibs.js", plugin),
        mcp=setups.placed(site, f"{name}.json", f"{user}/{name}.json", server),
        programs=[name],
        markers=[user]
        if site.for_user
        else [f".{name}", f"{name}.json", f"{name}.jsonc", *build.other_markers],
        steps=[setups.restart(site, build.title)],
    )


def _session(build: Build, own: str, root: str) -> Session:
    return Session(build.name, root or own, "" if root in ("", own) else own)


def _call(given: Json, arguments: Json, output: Json) -> ToolCall:
    call_id, tool = text_at(given, "callID"), text_at(given, "tool")
    path, shown = text_at(arguments, "filePath"), text_at(output, "output")
    if tool in _SHELLS:
        command, background = text_at(arguments, "command"), tool != "bash"
        return ToolCall(call_id, command=command, output=shown, background=background, dialect=NATIVE_DIALECT)
    if tool == "read":
        is_media = bool(output.get("attachments"))
        return ToolCall(call_id, read=path) if is_media else reading_numbered(call_id, path, shown, ": ?")
    if tool == "write":
        return writing(call_id, path, arguments.get("content", ""))
    if tool in ("edit", "multiedit"):
        return replacing(call_id, path, arguments, "oldString", "newString", "replaceAll")
    if tool in ("apply_patch", "patch"):
        return patching(call_id, text_at(arguments, "patchText"))
    return calling(call_id, tool, "dibs_", arguments)
