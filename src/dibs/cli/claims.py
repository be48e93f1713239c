"""claim, release, renew, check and handoff."""

import signal
import sys
import time

from dibs.claims import claiming, releases, waiting, wording
from dibs.claims.claiming import Outcome
from dibs.claims.lease import Lease
from dibs.cli.command import HELD, JSON, OK, Call, Command, Flag, Group, print_json
from dibs.errors import DibsError
from dibs.fleet import forcing, hints, naming
from dibs.ownlines import adopting
from dibs.store import records
from dibs.system.console import styled
from dibs.text import listing
from dibs.times import format_duration, parse_duration
from dibs.workspace import patterns

REASON = Flag("--reason", "what you are doing, shown to others", "TEXT")
TTL = Flag("--ttl", "how long it lasts: 90s, 30m, 1h30m (default 30m, at most 24h)", "DURATION")
RESOURCE = Flag(
    "--resource", "something that is no file, such as test-db; may be repeated", "NAME", repeats=True
)
WAIT = Flag("--wait", "queue until it is free")
TIMEOUT = Flag("--timeout", "give up waiting after this long, with exit code 2", "DURATION")


def obtain(call: Call, wanted: Lease) -> Outcome:
    """Claim ``wanted``, waiting for it if the command has ``--wait`` or ``--timeout``."""
    if not call.options.wait and not call.options.timeout:
        return claiming.claim(call.workspace, wanted)
    timeout = parse_duration(call.options.timeout) if call.options.timeout else float("inf")
    began = time.monotonic()

    def show(outcome: Outcome) -> None:
        names = listing(dict.fromkeys(conflict.holder.owner.shown for conflict in outcome.conflicts), 3)
        line = f"waiting for {names}: {format_duration(time.monotonic() - began)} so far"
        print(f"\r{line[:79]}\x1b[K", end="", file=sys.stderr, flush=True)

    # Exiting, unlike dying, leaves the queue on the way out.
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        return waiting.wait(call.workspace, wanted, timeout, show if sys.stderr.isatty() else None)
    finally:
        signal.signal(signal.SIGTERM, earlier)
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def print_headed(lines: list[str], style: str) -> None:
    """Print the lines with their first word, such as GRANTED, in the given style."""
    first, space, rest = "\n".join(lines).partition(" ")
    print(styled(first, style) + space + rest)


def _claim(call: Call) -> int:
    options, workspace = call.options, call.workspace
    wanted = claiming.request(
        workspace,
        call.actor,
        call.operands,
        resources=options.resource or (),
        reason=options.reason or "",
        ttl=options.ttl,
    )
    outcome = obtain(call, wanted)
    notices = hints.for_claim(workspace, call.actor, outcome)
    if not options.json:
        print_headed([*wording.of_claim(outcome), *notices], "green" if outcome.lease else "red")
    elif outcome.lease:
        print_json({"granted": True, "lease": records.dump(outcome.lease), "hints": notices})
    else:
        why = {"deadlock": outcome.deadlock, "timed_out": outcome.timed_out}
        print_json({"granted": False, "conflicts": _conflicts_json(outcome), **why})
    return OK if outcome.lease else HELD


def _release(call: Call) -> int:
    options, workspace = call.options, call.workspace
    if options.force and options.all and (call.operands or options.resource):
        raise DibsError(
            "with --force, --all frees everything of everyone; to free only what you name, leave it out"
        )
    words, resources = ([], []) if options.all else (call.operands, options.resource or [])
    actor = call.viewer if options.force else call.actor
    if options.force:
        released, freed = forcing.release(workspace, actor, words, resources)
    else:
        released, freed = releases.release(workspace, actor, releases.select(workspace, words, resources)), []
    if options.json:
        print_json({"released": [records.dump(lease) for lease in released], "freed": freed})
    else:
        print("\n".join([*(f"Freed the {what}." for what in freed), *wording.of_release(released, actor)]))
    return OK


def _renew(call: Call) -> int:
    # Like the Go tool, it takes no notice of patterns after it.
    renewed = claiming.renew(call.workspace, call.actor, call.options.ttl)
    if call.options.json:
        print_json({"renewed": [records.dump(lease) for lease in renewed]})
    else:
        print("\n".join(wording.of_renewal(renewed)))
    return OK


def _check(call: Call) -> int:
    if not call.operands and not call.options.resource:
        raise DibsError("nothing to check; name a path, as in `dibs check src/auth/token.py`")
    outcome = claiming.check(call.workspace, call.viewer, call.operands, call.options.resource or ())
    if call.options.json:
        print_json({"free": not outcome.conflicts, "conflicts": _conflicts_json(outcome)})
    else:
        idle = hints.for_claim(call.workspace, call.viewer, outcome)
        print_headed(
            [*wording.of_check(outcome), *idle, *_doubtful(call)], "red" if outcome.conflicts else "green"
        )
    return HELD if outcome.conflicts else OK


def _doubtful(call: Call) -> list[str]:
    shadowed = patterns.shadowed_here(call.workspace, call.operands)
    return (
        [f"That is the root's {listing(shadowed)}. For this folder's, put ./ in front."] if shadowed else []
    )


def _handoff(call: Call) -> int:
    options = call.options
    if not call.operands and not options.resource:
        raise DibsError("nothing to hand on; name a claim, as in `dibs handoff src/auth --to bob`")
    if not options.to:
        raise DibsError("say who gets the claim, with --to NAME; `dibs status` lists the agents")
    selection = releases.select(call.workspace, call.operands, options.resource or ())
    given = adopting.handoff(
        call.workspace,
        call.actor,
        selection,
        naming.label_for(call.workspace, options.to),
        options.note or "",
    )
    if options.json:
        print_json({"leases": [records.dump(lease) for lease in given]})
    else:
        print("\n".join(wording.of_handoff(given) + hints.for_addressee(call.workspace, given[0].agent)))
    return OK


def _conflicts_json(outcome: Outcome) -> list[records.Json]:
    return [conflict.to_json() for conflict in outcome.conflicts]


COMMANDS = [
    Command(
        "claim",
        "Claim files, folders or globs, all or nothing.",
        "dibs claim src/auth 'docs/*.md' --reason 'rework login' --ttl 1h",
        _claim,
        "[PATTERN...]",
        (REASON, TTL, RESOURCE, WAIT, TIMEOUT, JSON),
        group=Group.CLAIMS,
    ),
    Command(
        "release",
        "Give up claims: some patterns, a lease by its id, or all of your own.",
        "dibs release src/auth",
        _release,
        "[PATTERN|ID...]",
        (
            Flag("--all", "all of them, which is also what no pattern means"),
            Flag("--force", "free anyone's claims, edit locks and authorship; also takes a holder's name"),
            RESOURCE,
            JSON,
        ),
        group=Group.CLAIMS,
    ),
    Command(
        "renew",
        "Extend all of your claims, counting from now.",
        "dibs renew --ttl 1h",
        _renew,
        "[...]",
        (TTL, JSON),
        group=Group.CLAIMS,
    ),
    Command(
        "check",
        "Say whether anyone else holds these paths.",
        "dibs check src/auth/token.py docs",
        _check,
        "[PATH...]",
        (RESOURCE, JSON),
        group=Group.CLAIMS,
    ),
    Command(
        "handoff",
        "Pass a claim to another agent, with no gap.",
        "dibs handoff src/auth --to bob --note 'tests are next'",
        _handoff,
        "[PATTERN|ID...]",
        (Flag("--to", "who gets it", "NAME"), Flag("--note", "a note to go with it", "TEXT"), RESOURCE, JSON),
        group=Group.CLAIMS,
    ),
]
