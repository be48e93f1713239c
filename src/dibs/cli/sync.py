"""``dibs sync``: bring in upstream without a stash."""

from dibs.cli.command import FOLDER, HELD, JSON, OK, Call, Command, Flag, Group, print_json
from dibs.errors import DibsError
from dibs.sync import syncing
from dibs.sync.conflict_report import SyncConflict
from dibs.sync.outcome import Synced
from dibs.sync.pull import SyncRequest
from dibs.text import printable


def _sync(call: Call) -> int:
    options = call.options
    if options.merge and (options.rebase or options.onto):
        raise DibsError("choose one of --merge and --rebase")
    starts = call.operands or options.merge or options.rebase or options.onto or options.resolve
    if [bool(starts), options.abort, getattr(options, "continue")].count(True) > 1:
        raise DibsError("--continue and --abort go alone, or with --branch")
    if options.abort:
        return _abort(call)
    try:
        synced = _run(call)
    except SyncConflict as conflict:
        print_json(conflict.to_json()) if options.json else print(conflict)
        return HELD
    if options.json:
        print_json(synced.to_json())
    else:
        print("\n".join(filter(None, (synced.output, synced.describe()))))
    return OK


def _run(call: Call) -> Synced:
    options, branch = call.options, call.options.branch or ""
    # Whose branch is rebased must not be a guess.
    caller = call.actor if (options.rebase or options.onto or options.resolve) and not branch else call.viewer
    if getattr(options, "continue"):
        return syncing.resume(call.workspace, caller, branch)
    rebase = options.rebase if options.merge or options.rebase else None
    request = SyncRequest("".join(call.operands), rebase, branch, options.onto or "", options.resolve)
    return syncing.sync(call.workspace, caller, request)


def _abort(call: Call) -> int:
    tree = syncing.abort(call.workspace, call.viewer, call.options.branch or "")
    if call.options.json:
        print_json({"aborted": tree})
    else:
        print(f"Deleted {printable(tree)}. The checkout and its branches are as they were.")
    return OK


COMMANDS = [
    Command(
        "sync",
        "Fetch and bring in upstream, leaving everyone's uncommitted work in place.\n"
        "It also brings in a reviewer's commits to your branch, and clears merged branches away.",
        "dibs sync --rebase",
        _sync,
        "[REF]",
        (
            Flag("--merge", "merge, whatever git's pull settings say"),
            Flag("--rebase", "move your branch onto its new base; on HEAD's branch, rebase that"),
            Flag("--branch", "act for this branch in place of yours", "BRANCH"),
            Flag("--onto", "move the branch onto this one instead", "REF"),
            Flag("--resolve", "leave a conflict between commits in a private tree, with markers"),
            Flag("--continue", "finish, once the markers there are resolved"),
            Flag("--abort", "give that tree up"),
            FOLDER,
            JSON,
        ),
        group=Group.LOOP,
    )
]
