"""config and pause."""

import json
import os
import time
from dataclasses import asdict
from typing import Any

from dibs import journal, limits
from dibs.cli.command import JSON, OK, Call, Command, Flag, Group, open_workspace, print_json
from dibs.errors import DibsError
from dibs.system import paths
from dibs.text import printable, without_passwords
from dibs.times import format_duration, format_time, parse_duration
from dibs.workspace import Workspace, settings


def _config(call: Call) -> int:
    # With no warning of a bad value: this command either sets it right or fails on it.
    call.workspace = workspace = open_workspace()
    words = call.operands
    verb = words[0] if words and words[0] in ("get", "set", "unset", "list") else ""
    key, *values = words[bool(verb) :] or [""]
    if key and key not in settings.KEYS:
        raise DibsError(f"there is no setting {without_passwords(key)[:40]!r}; `dibs config` lists them")
    if values and verb not in ("", "set"):
        raise DibsError(f"`config {verb}` takes no value; to change it, run `dibs config {key} VALUE`")
    if values and call.options.unset:
        raise DibsError(f"--unset takes no value; run `dibs config {key} --unset`, or leave --unset out")
    if key and (values or call.options.unset or verb == "unset"):
        _change(call, key, values)
        return OK
    if workspace.settings_problems:
        raise DibsError(workspace.settings_problems[0])
    shown = asdict(workspace.settings)
    shown["store"] = "(set; see `dibs team status`)" if workspace.team_url else ""
    if call.options.json:
        print_json({key: shown[key]} if key else shown)
    elif key:
        print(_spelled(shown[key]))
    else:
        print("\n".join(f"{name} = {_spelled(value)}".rstrip() for name, value in shown.items()))
    return OK


def _change(call: Call, key: str, values: list[str]) -> None:
    workspace = call.workspace
    if key in settings.LOCAL_ONLY:
        raise DibsError(f"{key} is not set here; use `dibs {'pause' if key == 'paused_until' else 'team'}`")
    if len(values) > 1 and key not in settings.PATTERN_LISTS:
        raise DibsError(f"{key} takes one value; leave out the others")
    value = (
        settings.checked(key, _listed(workspace, values) if key in settings.PATTERN_LISTS else values[0])
        if values
        else None
    )
    within = None if call.options.local else workspace.repo.root
    path = settings.team_file(within) if within else settings.local_file(workspace.state)
    settings.update(path, {key: value}, within)
    journal.record(workspace, "config", call.viewer, key=key, value=_spelled(value or "(default)"))
    if call.options.json:
        print_json({key: getattr(open_workspace().settings, key)})
        return
    done = f"{key} = {_spelled(value)} in" if values else f"Removed {key} from"
    print(done, printable(path))
    if within and key in settings.read(settings.local_file(workspace.state)):
        print(f"This clone's own value still applies; `dibs config {key} --unset --local` removes it.")


def _listed(workspace: Workspace, values: list[str]) -> Any:
    """Read patterns that are given as separate words, or as the JSON list that ``--json`` prints."""
    if len(values) == 1 and values[0].replace(" ", "").startswith(('["', "[]")):
        try:
            return json.loads(values[0])
        except ValueError as error:
            raise DibsError(f"that list is not valid JSON ({error}); give each pattern as a word") from None
    return [_from_root(workspace, word) for word in values]


def _from_root(workspace: Workspace, word: str) -> str:
    """A setting's patterns start at the root, wherever it was typed."""
    if "," in word and "{" not in word and not os.path.lexists(workspace.repo.file(word)):
        raise DibsError(f"there is no file {word[:200]!r}; part patterns with spaces, not commas")
    if word.startswith(("./", "../")) or os.path.isabs(word):
        typed = os.path.normpath(os.path.join(workspace.cwd, word))
        return paths.relative(typed, workspace.repo.root) or word
    return word


def _spelled(value: Any) -> str:
    return printable(" ".join(value) if isinstance(value, tuple) else str(value))


def _pause(call: Call) -> int:
    asked = call.operands[0] if call.operands else "15m"
    seconds = 0 if asked == "off" else min(parse_duration(asked), limits.MAX_TTL)
    until = format_time(time.time() + seconds) if seconds else None
    settings.update(settings.local_file(call.workspace.state), {"paused_until": until})
    journal.record(call.workspace, "pause" if until else "resume", call.viewer, until=until)
    if call.options.json:
        print_json({"paused_until": until})
    elif until:
        lasts = format_duration(seconds)
        print(f"For {lasts}, hooks in this clone warn and do not refuse. `dibs pause off` ends that.")
    else:
        print("The pause is over.")
    return OK


COMMANDS = [
    Command(
        "config",
        "Show or change settings.",
        "dibs config mode warn --local",
        _config,
        "[KEY] [VALUE...]",
        (
            Flag("--local", "for this clone only, not in .dibs/config.json"),
            Flag("--unset", "go back to the default"),
            JSON,
        ),
        group=Group.SETUP,
    ),
    Command(
        "pause",
        "Turn refusals into warnings for a while, or with `off` stop.",
        "dibs pause 15m",
        _pause,
        "[DURATION|off]",
        (JSON,),
        group=Group.SETUP,
    ),
]
