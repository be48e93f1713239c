"""OpenCode. Its hooks are JavaScript, so ``plugins/opencode.js`` passes their arguments on to us."""

import json
from dataclasses import replace

from dibs.events import NATIVE_DIALECT, Event, Moment, Session, ToolCall, Verdict
from dibs.hosts import Answer, Env, Request, placement, text_at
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
from dibs.install import File, JsonServer, Part, Setup, Site
from dibs.store.records import Json
from dibs.system import paths

_MOMENTS: dict[str, Moment] = {
    "session.created": Moment.START,
    "tool.execute.before": Moment.BEFORE,
    "tool.execute.after": Moment.AFTER,
    "session.idle": Moment.IDLE,
    "session.deleted": Moment.END,
}


def parse(request: Request) -> Event | None:
    payload = request.payload
    given, output = as_object(payload.get("input")), as_object(payload.get("output"))
    # Only the hook after a tool has the arguments in its input.
    implied = "tool.execute.after" if "args" in given else "tool.execute.before"
    moment = _MOMENTS.get(text_at(payload, "hook") or implied)
    if moment is None:
        return None
    session = replace(_session(text_at(given, "sessionID"), text_at(payload, "root")), pid=host_pid(request))
    if moment == Moment.IDLE and session.subagent:  # which is how a subagent's task ends
        moment = Moment.END
    arguments = as_object(given.get("args") or output.get("args"))
    cwd = request.folder
    if given.get("tool") == "bash" and (folder := text_at(arguments, "workdir")):
        cwd = paths.absolute(folder, cwd)
    calls = (_call(given, arguments, output),) if moment in (Moment.BEFORE, Moment.AFTER) else ()
    return Event(moment, session, cwd, calls, hears=moment not in (Moment.IDLE, Moment.END))


def answer(request: Request, verdict: Verdict) -> Answer:
    said = {"deny": verdict.refusal, "context": verdict.context}
    return Answer(json.dumps({key: text for key, text in said.items() if text}))


def session_in(env: Env, meta: Json) -> Session | None:
    """The plugin sets these."""
    own = env.get("DIBS_OPENCODE_SESSION")
    return _session(own, env.get("DIBS_OPENCODE_ROOT", "")) if own else None


def setup(site: Site) -> Setup:
    def server(file: File) -> Part:
        schema = {"$schema": "https://opencode.ai/config.json"}  # or OpenCode rewrites the file to add it
        return JsonServer(file, "mcp", {"type": "local", "command": file.mcp_argv()}, schema)

    return Setup(
        parts=placement.in_worktrees(
            site, ".opencode/plugins/dibs.js", lambda file: placement.plugin(file, "opencode")
        ),
        mcp=placement.in_worktrees(site, "opencode.json", server),
        programs=["opencode"],
        markers=[".opencode", "opencode.json", "opencode.jsonc"],
        steps=["Restart any OpenCode session that is open here.", placement.worktree_step(site, "opencode")],
    )


def _session(own: str, root: str) -> Session:
    return Session("opencode", root or own, "" if root in ("", own) else own)


def _call(given: Json, arguments: Json, output: Json) -> ToolCall:
    call_id, tool = text_at(given, "callID"), text_at(given, "tool")
    path, shown = text_at(arguments, "filePath"), text_at(output, "output")
    if tool == "bash":
        return ToolCall(call_id, command=text_at(arguments, "command"), output=shown, dialect=NATIVE_DIALECT)
    if tool == "read":
        is_media = bool(output.get("attachments"))
        return ToolCall(call_id, read=path) if is_media else reading_numbered(call_id, path, shown, ": ?")
    if tool == "write":
        return writing(call_id, path, arguments.get("content", ""))
    if tool in ("edit", "multiedit"):
        if arguments.get("oldString") == "":  # with nothing to look for, it writes the whole file
            return writing(call_id, path, arguments.get("newString"))
        return editing(call_id, path, replacements_in(arguments, "oldString", "newString", "replaceAll"))
    if tool in ("apply_patch", "patch"):
        return patching(call_id, text_at(arguments, "patchText"))
    return calling(call_id, tool, "dibs_", arguments)
