"""Each host's side of ``dibs hook HOST``, without the host: its captured payloads, and how it reads an answer."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.support.agent import Heard

PAYLOADS = Path(__file__).parents[2] / "payloads"


@dataclass(frozen=True)
class Dialect:
    command: str
    refusal: Callable[[dict], str]
    context: Callable[[dict], str]

    def send(self, world, payload, *flags, cwd=None) -> Heard:
        """``payload`` is an object, or the name of a captured one."""
        sent = captured(world, payload) if isinstance(payload, str) else payload
        done = world.sh(" ".join([self.command, *flags]), cwd, json.dumps(sent))
        assert (done.returncode, done.stderr, world.faults()) == (0, "", [])
        answer = json.loads(done.stdout or "{}")
        return Heard(bool(self.refusal(answer)), self.refusal(answer) or self.context(answer))


def captured(world, name, **changes):
    text = (PAYLOADS / f"{name}.json").read_text().replace('"/repo', json.dumps(str(world.repo))[:-1])
    return json.loads(text) | changes


def _nested(answer):
    assert set(answer) <= {"hookSpecificOutput"}, "Codex ignores an answer with a key that it does not know"
    return answer.get("hookSpecificOutput", {})


def _denial(answer):
    assert answer.get("permissionDecision") in (None, "deny")
    return answer["permissionDecisionReason"] if "permissionDecision" in answer else ""


def _cursor_denial(answer):
    assert answer.get("permission") in (None, "deny")
    return answer["agent_message"] if "permission" in answer else ""


CODEX = Dialect(
    "dibs hook codex", lambda a: _denial(_nested(a)), lambda a: _nested(a).get("additionalContext", "")
)
DROID = Dialect("dibs hook droid", CODEX.refusal, CODEX.context)
GEMINI = Dialect(
    "dibs hook gemini",
    lambda a: a["reason"] if a.get("decision") == "deny" else "",
    lambda a: _nested(a).get("additionalContext", ""),
)
OPENCODE = Dialect("dibs hook opencode", lambda a: a.get("deny", ""), lambda a: a.get("context", ""))
COPILOT = Dialect("dibs hook copilot", _denial, lambda a: a.get("additionalContext", ""))
COPILOT_AS_CLAUDE = Dialect(
    "COPILOT_CLI=1 dibs hook claude", lambda a: _denial(a.get("hookSpecificOutput", {})), COPILOT.context
)
CLINE_PLUGIN = Dialect(
    "dibs hook cline --plugin",
    lambda a: a["reason"] if a.get("skip") else "",
    lambda a: a.get("appendContext", ""),
)
CLINE_SCRIPT = Dialect(
    "dibs hook cline",
    lambda a: a["errorMessage"] if a.get("cancel") else "",
    lambda a: a.get("contextModification", ""),
)
CURSOR = Dialect("dibs hook cursor", _cursor_denial, lambda a: a.get("additional_context", ""))
CURSOR_AS_CLAUDE = Dialect(
    "dibs hook claude", lambda a: _denial(a.get("hookSpecificOutput", {})), CURSOR.context
)
