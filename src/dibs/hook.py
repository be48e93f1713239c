"""``dibs hook HOST`` and ``dibs hook pre-commit``. Whatever goes wrong here, the action goes ahead."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from dibs import health, hosts, limits
from dibs.events import Verdict
from dibs.hooks import gate
from dibs.hosts import Answer, Request
from dibs.workspace import Workspace

_COMMIT = "pre-commit"


def is_invocation(words: Sequence[str]) -> bool:
    return bool(words) and words[0] in (*hosts.NAMES, _COMMIT) and not {"-h", "--help"} & set(words)


def main(words: Sequence[str]) -> int:
    name, *flags = words
    try:
        answer = _commit(flags) if name == _COMMIT else _spawned(name, flags)
    except Exception as error:
        leave_trace(None, name, error)
        answer = Answer(stderr=f"dibs: the commit was not checked: {error}" if name == _COMMIT else "")
    for stream, text in ((sys.stdout, answer.stdout), (sys.stderr, answer.stderr)):
        if text:
            with suppress(OSError):
                stream.buffer.write(text.encode("utf-8", "backslashreplace") + b"\n")
    return answer.code


def respond(name: str, request: Request) -> Answer:
    """The part that a spawned hook and the MCP server share."""
    sender = hosts.sender_of(name, request)
    if sender != name:
        request = replace(request, flags=[*request.flags, "--as-claude"])
    host = hosts.load(sender)
    workspace, verdict = None, Verdict()
    try:
        event = host.parse(request)
        workspace = gate.workspace_of(event) if event else None
        if event and workspace:
            event = replace(event, session=replace(event.session, parent=request.parent))
            verdict = gate.handle(workspace, event, _value_of("--agent", request.flags))
    except Exception as error:
        leave_trace(workspace, sender, error)
    return host.answer(request, verdict)


def _spawned(name: str, flags: list[str]) -> Answer:
    data = sys.stdin.buffer.read(limits.PAYLOAD_BYTES + 1)
    request = Request({}, flags, os.environ, _cwd())
    try:
        if len(data) > limits.PAYLOAD_BYTES:
            raise ValueError(f"the payload is over the limit of {limits.PAYLOAD_BYTES // limits.MB} MB")
        payload = json.loads(data.decode("utf-8-sig", "surrogateescape"))
        if not isinstance(payload, dict):
            raise TypeError("the payload is not a JSON object")
    except (ValueError, TypeError, RecursionError) as error:
        leave_trace(None, name, error)
        return hosts.load(name).answer(request, Verdict())
    return respond(name, replace(request, payload=payload))


def _commit(flags: list[str]) -> Answer:
    from dibs.errors import StoreUnavailable
    from dibs.hooks import commits

    workspace = Workspace.open(os.getcwd(), lenient=True, for_hook=True)
    health.note_firing(workspace.state, _COMMIT)
    actor, known = commits.committer(workspace, _value_of("--agent", flags), hosts.sessions_in(os.environ))
    try:
        verdict = commits.judge(workspace, actor, os.environ, known=known)
    except StoreUnavailable as error:
        leave_trace(workspace, _COMMIT, error)
        verdict = Verdict(context=f"dibs: claims were not checked: {error}")
    if verdict.refusal:
        return Answer(stderr=verdict.refusal, code=2)
    if pid := _value_of("--hold", flags):
        commits.hold_checkout(workspace, actor, int(pid))
    return Answer(stderr=verdict.context)


def _value_of(flag: str, words: Sequence[str]) -> str | None:
    for word, following in zip(words, [*words[1:], None], strict=False):
        name, equals, value = word.partition("=")
        if name in (flag, flag[1:]):
            return value if equals else following
    return None


def _cwd() -> str:
    """The folder may have been deleted, while the payload names one that is there."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        return os.sep


def leave_trace(workspace: Workspace | None, host: str, error: Exception) -> None:
    with suppress(Exception):
        health.note_fault((workspace or Workspace.open(_cwd(), lenient=True)).state, host, error)
