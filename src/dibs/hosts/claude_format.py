"""Claude Code's format for hooks, which Codex, Qwen Code and Droid have adopted and our Pi extension speaks.

A payload names its event in ``hook_event_name``. An answer nests what it says in ``hookSpecificOutput``.
"""

import json
from collections.abc import Callable, Container

from dibs.events import Event, Moment, Session, ToolCall, Verdict
from dibs.hosts import Answer, Request, text_at
from dibs.hosts.payloads import can_be_continued
from dibs.store.records import Json

MOMENTS: dict[str, Moment] = {
    "SessionStart": Moment.START,
    "SubagentStart": Moment.START,
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.BEFORE,
    "PermissionRequest": Moment.ASKING,
    "PostToolUse": Moment.AFTER,
    "PostToolUseFailure": Moment.AFTER,
    "PostToolBatch": Moment.AFTER,
    "Interrupt": Moment.IDLE,
    "Stop": Moment.IDLE,
    "StopFailure": Moment.IDLE,
    "SubagentStop": Moment.END,
    "SessionEnd": Moment.END,
}


def event(
    request: Request, session: Session, read_call: Callable[[Json], ToolCall], unheard: Container[str] = ()
) -> Event | None:
    """The event for a payload in this format. At the events in ``unheard``, the host drops what the answer says."""
    name = text_at(request.payload, "hook_event_name")
    if name not in MOMENTS or (name == "SubagentStop" and not session.subagent):
        return None
    calls = (read_call(request.payload),) if "ToolUse" in name else ()
    is_heard = name not in unheard and hears(name, request.payload)
    return Event(
        MOMENTS[name], session, request.folder, calls, is_heard, prompt=prompt_in(name, request.payload)
    )


def hears(name: str, payload: Json) -> bool:
    if name == "Stop":
        return can_be_continued(payload)
    return MOMENTS[name] not in (Moment.ASKING, Moment.IDLE, Moment.END)


def prompt_in(name: str, payload: Json) -> str | None:
    return text_at(payload, "prompt") if MOMENTS[name] == Moment.PROMPT else None


def answer(request: Request, verdict: Verdict) -> Answer:
    return Answer(output(text_at(request.payload, "hook_event_name"), verdict))


def output(name: str, verdict: Verdict) -> str:
    """The JSON answer at the event ``name``.

    It never says "allow", which would skip the user's permission prompt. It has no extra key, because Codex would
    then ignore the whole answer.
    """
    if name == "Stop" and verdict.context:  # the one way to reach the model before it goes idle
        return json.dumps({"decision": "block", "reason": verdict.context})
    if not (verdict.refusal or verdict.context):
        return ""
    said = denial(verdict.refusal) if verdict.refusal else {"additionalContext": verdict.context}
    return json.dumps({"hookSpecificOutput": {"hookEventName": name, **said}})


def denial(reason: str) -> Json:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}
