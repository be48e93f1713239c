"""``dibs run``: hold a claim while another tool runs. Standard output is the tool's alone."""

import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress

from dibs.claims import claiming, running, wording
from dibs.cli.claims import REASON, RESOURCE, TIMEOUT, WAIT, obtain
from dibs.cli.command import HELD, Call, Command, Flag, Group
from dibs.errors import DibsError
from dibs.processes import ports
from dibs.system import child
from dibs.text import clip, printable

_EXAMPLE = "dibs run src --resource test-db --wait -- npm run format"
_CANNOT_RUN, _NOT_FOUND = 126, 127  # as in a shell


def _run(call: Call) -> int:
    if not call.rest:
        raise DibsError(f"put the command after `--`, as in `{_EXAMPLE}`")
    options, workspace = call.options, call.workspace
    # Subagents that start the same run at once need not be told apart: each run is its own actor.
    starter = call.viewer
    actor = running.actor_for(starter)
    reason = options.reason or clip(f"running {os.path.basename(call.rest[0])}", 200)
    wanted = claiming.request(
        workspace, actor, call.leading, resources=options.resource or (), reason=reason, ttl=options.ttl
    )
    try:
        outcome = obtain(call, wanted)
        if outcome.lease is None:
            print("\n".join(wording.of_claim(outcome)), file=sys.stderr)
            return HELD
        with running.Holding(workspace, outcome.lease, _warn) as holding:
            env = {**os.environ, "DIBS_AGENT": actor.name, **ports.variables(workspace, starter)}
            code = start(call.rest, env, holding.keep)
    finally:
        running.leave(workspace, actor)
    return child.end_like(code)


def start(command: list[str], env: Mapping[str, str], on_start: Callable[[], object] = bool) -> int:
    """Run what follows ``--``. Returns its exit code, or minus the signal that ended it."""
    try:
        return child.run(command, env, on_start)
    except OSError as error:
        _warn(f"cannot run {command[0][:200]!r}: {error.strerror}; check what follows `--`")
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_RUN


def _warn(message: str) -> None:
    with suppress(OSError):  # the terminal may have hung up
        print(f"dibs: {printable(message)}", file=sys.stderr, flush=True)


COMMANDS = [
    Command(
        "run",
        "Hold a claim while a command runs, and exit as it does.\n"
        "The command acts as the run. If the claim is denied, it is not started.\n"
        "DIBS_PORT holds a free port for it.",
        _EXAMPLE,
        _run,
        "[PATTERN...] -- COMMAND...",
        (
            REASON,
            Flag("--ttl", "how long the claim lasts between renewals (default 30m)", "DURATION"),
            RESOURCE,
            WAIT,
            TIMEOUT,
        ),
        group=Group.CLAIMS,
    )
]
