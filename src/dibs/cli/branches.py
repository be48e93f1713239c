"""switch and shelve."""

from dibs.cli.command import FOLDER, JSON, OK, Call, Command, Flag, Group, print_json, warn
from dibs.cli.own_lines import exits_2_if_refused
from dibs.ownlines.branch import shelving, switching


def _switch(call: Call) -> int:
    options = call.options
    done = switching.switch(
        call.workspace, call.actor, call.operands[0], create=options.create, base=options.base or ""
    )
    for warning in done.warnings:
        warn(warning)
    if options.json:
        print_json(done.to_json())
    else:
        print(done.describe())
    return OK


def _shelve(call: Call) -> int:
    done = shelving.shelve(call.workspace, call.actor, "".join(call.operands))
    if call.options.json:
        print_json(done.to_json())
    else:
        print(done.describe())
    return OK


COMMANDS = [
    Command(
        "switch",
        "Work for a branch of your own. HEAD and the other agents stay where they are.\n"
        "`dibs commit`, `diff` and `try` then go by it. What it has and the files lack is brought in.",
        "dibs switch -c dark-theme",
        exits_2_if_refused(_switch),
        "BRANCH",
        (
            Flag("--create", "make it, at HEAD less others' unpushed commits", short="-c"),
            Flag("--base", "stack it on this branch or commit; an existing branch is moved there", "REF"),
            FOLDER,
            JSON,
        ),
        group=Group.LOOP,
    ),
    Command(
        "shelve",
        "Take a branch's changes out of the files: yours, or the one named.\n"
        "The branch keeps them, and `dibs switch` puts them back.",
        "dibs shelve dark-theme",
        exits_2_if_refused(_shelve),
        "[BRANCH]",
        (FOLDER, JSON),
        group=Group.OWN_WORK,
    ),
]
