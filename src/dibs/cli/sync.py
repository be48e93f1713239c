"""``dibs sync``: bring in upstream without a stash."""

from dibs.cli.command import FOLDER, HELD, JSON, OK, Call, Command, Flag, print_json
from dibs.errors import DibsError
from dibs.sync.pull import SyncConflict, sync


def _sync(call: Call) -> int:
    options = call.options
    if options.merge and options.rebase:
        raise DibsError("choose one of --merge and --rebase")
    rebase = options.rebase if options.merge or options.rebase else None
    try:
        synced = sync(call.workspace, call.viewer, "".join(call.operands), rebase)
    except SyncConflict as conflict:
        print_json(conflict.to_json()) if options.json else print(conflict)
        return HELD
    if options.json:
        print_json(synced.to_json())
    else:
        print("\n".join(filter(None, (synced.output, synced.describe()))))
    return OK


COMMANDS = [
    Command(
        "sync",
        "Fetch and bring in upstream, leaving everyone's uncommitted work in place.",
        "dibs sync origin/main",
        _sync,
        "[REF]",
        (
            Flag("--merge", "merge, whatever git's pull settings say"),
            Flag("--rebase", "rebase, whatever git's pull settings say"),
            FOLDER,
            JSON,
        ),
    )
]
