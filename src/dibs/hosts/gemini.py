"""Google's Gemini CLI. Its subagents carry no id, so a session and its subagents are one actor."""

from __future__ import annotations

import json
import os
import re

from dibs import install
from dibs.events import NATIVE_DIALECT, Event, Moment, Session, ToolCall, Verdict, Write, WriteKind
from dibs.git.run import split_z, try_git
from dibs.hosts import Answer, Env, Request, setups, text_at
from dibs.hosts.payloads import (
    as_object,
    calling,
    can_be_continued,
    host_pid,
    path_of_url,
    reading_from,
    replacements_in,
    with_parallel_commands,
    writing,
)
from dibs.store.records import Json
from dibs.system import environment, files, paths

_MOMENTS: dict[str, Moment] = {
    "SessionStart": Moment.START,
    "BeforeAgent": Moment.PROMPT,
    "BeforeTool": Moment.BEFORE,
    "Notification": Moment.ASKING,
    "AfterTool": Moment.AFTER,
    "AfterAgent": Moment.IDLE,
    "SessionEnd": Moment.END,
}
_HEARD = (Moment.START, Moment.PROMPT, Moment.AFTER)
_OURS = "mcp_dibs_"
_HARMLESS = (
    "glob|grep_search|list_directory|google_web_search|web_fetch|write_todos|update_topic|invoke_agent"
)
_MATCHERS = {
    "BeforeTool": setups.all_tools_but(f"{_HARMLESS}|read_file|ask_user"),
    "AfterTool": setups.all_tools_but(_HARMLESS),
}
_PARTIAL_READ = re.compile(
    r"\s*IMPORTANT: .*\nStatus: Showing lines ([0-9]{1,9})-.*\n(?:.*\n)*?--- FILE CONTENT \(truncated\) ---\n"
)
_SETTINGS = ".gemini/settings.json"
# Gemini offers the model this argument on every tool, and would pass it on to ours, which do not take it.
_SCHEDULING = "wait_for_previous"


def parse(request: Request) -> Event | None:
    payload = request.payload
    moment = _MOMENTS.get(text_at(payload, "hook_event_name"))
    if moment is None or (moment == Moment.ASKING and payload.get("notification_type") != "ToolPermission"):
        return None
    session = Session("gemini", text_at(payload, "session_id"), pid=host_pid(request))
    cwd = request.folder
    calls = (_call(payload, cwd),) if moment in (Moment.BEFORE, Moment.AFTER) else ()
    if folder := text_at(payload.get("tool_input"), "dir_path"):
        cwd = paths.absolute(folder, cwd)
    hears = can_be_continued(payload) if moment == Moment.IDLE else moment in _HEARD
    prompt = text_at(payload, "prompt") if moment == Moment.PROMPT else None
    return with_parallel_commands(Event(moment, session, cwd, calls, hears, prompt=prompt))


def answer(request: Request, verdict: Verdict) -> Answer:
    if verdict.refusal:
        return Answer(json.dumps({"decision": "deny", "reason": verdict.refusal}))
    event, given = text_at(request.payload, "hook_event_name"), as_object(request.payload.get("tool_input"))
    if event == "AfterAgent" and verdict.context:  # the reason becomes the agent's next prompt
        return Answer(json.dumps({"decision": "deny", "reason": verdict.context}))
    said: Json = {"additionalContext": verdict.context} if verdict.context else {}
    is_ours = text_at(request.payload, "tool_name").startswith(_OURS)
    if event == "BeforeTool" and is_ours and _SCHEDULING in given:
        said = {"tool_input": _arguments(request.payload)}
    return Answer(json.dumps({"hookSpecificOutput": {"hookEventName": event, **said}} if said else {}))


def session_in(env: Env, meta: Json) -> Session | None:
    return Session("gemini", "") if env.get("GEMINI_CLI") else None


def setup(site: install.Site) -> install.Setup:
    def hooks(file: install.File) -> install.SetupPart:
        def handler(event: str) -> Json:
            command = setups.envelope_command(file, "gemini", event, heard_at="AfterTool")
            return {"name": "dibs", "type": "command", "command": command, "timeout": 30_000}

        table = setups.hook_groups(_MOMENTS, _MATCHERS, handler)
        return install.JsonHooks(file, "gemini", table, extras=install.JsonExtras.COMMENTS)

    def server(file: install.File) -> install.SetupPart:
        return setups.mcp_server(file, install.JsonExtras.COMMENTS)

    home = setups.user_folder("GEMINI_CLI_HOME", "")
    users = os.path.join(home, _SETTINGS)
    trust = (
        "Start Gemini CLI at the top of the worktree and trust the folder. "
        "In a subfolder, or with --skip-trust, it runs without these hooks."
    )
    return install.Setup(
        parts=setups.placed(site, _SETTINGS, users, hooks),
        mcp=setups.placed(site, _SETTINGS, users, server),
        programs=["gemini"],
        markers=[".gemini", "GEMINI.md"],
        steps=[setups.restart(site, "Gemini CLI") if site.for_user else trust],
        trusts=None if site.for_user else lambda worktree: _trusts(worktree, home),
        switched_off=lambda worktree: _switched_off(
            [os.path.join(each, _SETTINGS) for each in (worktree, home)]
        ),
    )


def is_trusted_by(rules_file: str, worktree: str) -> bool:
    """Whether a file of trust rules trusts the worktree. The rule for the closest folder decides."""
    rules = files.read_record(rules_file) or {}
    for folder in sorted(rules, key=len, reverse=True):
        covered = os.path.dirname(folder) if rules[folder] == "TRUST_PARENT" else folder
        if paths.relative(worktree, os.path.realpath(covered)) is not None:
            return bool(rules[folder] != "DO_NOT_TRUST")
    return False


def _call(payload: Json, cwd: str) -> ToolCall:
    tool, arguments = text_at(payload, "tool_name"), _arguments(payload)
    response = as_object(payload.get("tool_response"))
    shown = "" if response.get("error") else text_at(response, "llmContent")
    path = text_at(arguments, "file_path")
    if "%" in path or path.startswith("file://"):  # its tools read a path as a URL
        path = path_of_url(path)
    if path.startswith("@") and not os.path.lexists(os.path.join(cwd, path.partition("/")[0])):
        path = path[1:].lstrip("/")  # copied from a prompt's @mention, which the tools forgive
    if tool == "run_shell_command":
        output = re.sub(r"(?m)^Output: ", "", shown, count=1)
        command, background = text_at(arguments, "command"), arguments.get("is_background") is True
        return ToolCall(command=command, output=output, background=background, dialect=NATIVE_DIALECT)
    if tool == "read_file":
        is_media = isinstance(response.get("llmContent"), dict)
        return ToolCall(read=path) if is_media else reading_from("", path, shown, _PARTIAL_READ)
    if tool == "write_file":
        return writing("", path, arguments.get("content", ""))
    if tool == "replace" and arguments.get("old_string") == "":  # how it creates a file
        return writing("", path, arguments.get("new_string"))
    if tool == "replace" and path:
        replacements = replacements_in(arguments, "old_string", "new_string", "allow_multiple")
        writes = (Write(each, WriteKind.EDIT, replacements=replacements) for each in _meant_by(path, cwd))
        return ToolCall(writes=tuple(writes))
    return calling("", tool, _OURS, arguments)


def _arguments(payload: Json) -> Json:
    return {key: value for key, value in as_object(payload.get("tool_input")).items() if key != _SCHEDULING}


def _meant_by(path: str, cwd: str) -> list[str]:
    """The files that ``replace`` may edit. For a missing relative path, it takes the shallowest that ends like it."""
    if os.path.isabs(path) or os.path.exists(os.path.join(cwd, path)):
        return [path]
    listed = split_z(try_git(cwd, "ls-files", "-z", "--cached", "--others", "--exclude-standard") or b"")
    name, ending = os.path.basename(path), path.replace("\\", "/")
    alike = [each for each in listed if each.endswith(ending) and os.path.basename(each) == name]
    found = [each for each in alike if os.path.exists(os.path.join(cwd, each))]
    depth = min((each.count("/") for each in found), default=0)
    return [each for each in found if each.count("/") == depth] or [path]


def _switched_off(settings: list[str]) -> str:
    if fix := setups.switch(settings, "hooksConfig", "enabled", off=False):
        return fix
    lists = (setups.setting([each], "hooksConfig", "disabled") for each in settings)  # these add up
    naming_us = (file for names, file in lists if isinstance(names, list) and "dibs" in names)
    return next((f"take dibs out of hooksConfig.disabled in {file}" for file in naming_us), "")


def _trusts(worktree: str, home: str) -> bool:
    if setups.setting([os.path.join(home, _SETTINGS)], "security", "folderTrust", "enabled")[0] is False:
        return True
    if environment.variables().get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return True
    chosen = environment.variables().get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    return is_trusted_by(chosen or os.path.join(home, ".gemini", "trustedFolders.json"), worktree)
