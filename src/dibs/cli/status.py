"""status, log, whoami and version."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import partial

from dibs import __version__, journal
from dibs.branches import makers
from dibs.claims import leases, wording
from dibs.cli.command import JSON, OK, Call, Command, Flag, Group, print_json
from dibs.errors import DibsError
from dibs.fleet import account, naming, status
from dibs.store.records import Json
from dibs.system.console import styled
from dibs.text import clip
from dibs.times import local_time, parse_time
from dibs.workspace import patterns


def _status(call: Call) -> int:
    current = status.visit(call.workspace, call.viewer)
    if call.options.json:
        print_json(current.to_json())
    else:
        print("\n".join(current.lines()))
    return OK


def _log(call: Call) -> int:
    options, workspace = call.options, call.workspace
    count = options.n or ("0" if options.since else "20")
    if not (count.isascii() and count.removeprefix("-").isdigit() and len(count) < 10):
        raise DibsError(f"-n takes a number of events, not {count[:20]!r}; write -n 50, say")
    touching = tuple(patterns.resolve(workspace, options.path or []))
    wanted = journal.Filter(
        naming.as_recorded(workspace, options.by), touching, account.start_at(options.since or "")
    )
    leases.sweep_if_possible(workspace)
    events, cursor = account.recent(workspace, max(int(count), 0) or None, wanted)
    if options.json and not options.follow:
        print_json(events)
        return OK
    show: Callable[[Json], str] = json.dumps if options.json else partial(_line, workspace.repo.root)
    as_account = wanted.since and not options.json
    for line in account.lines(workspace, events, wanted.since) if as_account else map(show, events):
        print(line, flush=options.follow)
    for event in journal.follow(workspace, cursor, wanted) if options.follow else ():
        print(show(*makers.with_subjects(workspace.repo, [event])), flush=True)
    return OK


def _line(root: str, event: Json) -> str:
    try:
        at = local_time(parse_time(event["at"]))
    except (ValueError, OverflowError, OSError):
        at = clip(event["at"], 19)
    kind = styled(f"{clip(event['event'], 20):9}", "bold")
    who = clip(naming.agent_of(event, root), 200)
    return f"{styled(at, 'dim')}  {kind} {who}  {wording.of_event(event)}".rstrip()


def _whoami(call: Call) -> int:
    actor = call.viewer
    if call.options.json:
        print_json(asdict(actor))
    else:
        print(actor.name)
    return OK


def _version(call: Call) -> int:
    if call.options.json:
        print_json({"version": __version__})
    else:
        print(f"dibs {__version__}")
    return OK


COMMANDS = [
    Command(
        "status",
        "Show what each agent is doing, who holds what, and what ended agents have left.",
        "dibs status",
        _status,
        "",
        (JSON,),
        group=Group.OTHERS,
    ),
    Command(
        "log",
        "Show the journal, oldest first.\n"
        "With --since, it is an account of each agent, with its edits summed by file, and its commits.",
        "dibs log -n 50 --by alice --path src/auth",
        _log,
        "",
        (
            Flag("-n", "how many events (default 20; 0 for all)", "COUNT"),
            Flag("--since", "everything after this time, or since this long ago, such as 2h", "TIME"),
            Flag("--by", "only this agent's", "NAME"),
            Flag("--path", "only those that touch this path or pattern", "PATH", repeats=True),
            Flag("--follow", "keep printing new events; with --json, one object a line"),
            JSON,
        ),
        group=Group.OTHERS,
    ),
    Command(
        "whoami",
        "Print the name that you act under.",
        "dibs whoami",
        _whoami,
        "",
        (JSON,),
        group=Group.OTHERS,
    ),
    Command("version", "Print the version.", "dibs version", _version, "", (JSON,), group=Group.SETUP),
]
