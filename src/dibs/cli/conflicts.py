"""``dibs conflicts``: which worktrees would not merge."""

from dataclasses import asdict

from dibs.agents.presence import agents_in
from dibs.cli.command import HELD, JSON, OK, Call, Command, Group, print_json, warn
from dibs.conflicts.model import ConflictingFile, MergeConflict, Side, format_lines
from dibs.conflicts.prediction import predict
from dibs.system.console import styled
from dibs.system.files import Json
from dibs.text import count, listing, printable
from dibs.worklog.blame import new_files

Agents = dict[str, list[str]]  # by worktree


def show_conflicts(call: Call) -> int:
    conflicts = predict(call.workspace.repo, warn, new_files.makers(call.workspace.local.snapshot()))
    roots = {side.root for conflict in conflicts for side in (conflict.ours, conflict.theirs)}
    agents = {root: agents_in(call.workspace, root) for root in roots}
    if call.options.json:
        print_json([_as_json(conflict, agents) for conflict in conflicts])
    elif conflicts:
        print("\n\n".join(_as_text(conflict, agents) for conflict in conflicts))
        if pairs := sum(conflict.ours != conflict.theirs for conflict in conflicts):
            print(f"\n{count(pairs, 'pair')} of worktrees would conflict if merged now.")
    else:
        print("No conflicts between worktrees.")
    return HELD if conflicts else OK


def _as_json(conflict: MergeConflict, agents: Agents) -> Json:
    def side(side: Side) -> Json:
        return {"worktree": side.root, "branch": side.branch, "agents": agents[side.root]}

    files = [{key: value for key, value in asdict(clash).items() if value != ""} for clash in conflict.files]
    return {"ours": side(conflict.ours), "theirs": side(conflict.theirs), "files": files}


def _as_text(conflict: MergeConflict, agents: Agents) -> str:
    def side(side: Side) -> str:
        who = f" ({listing(agents[side.root])})" if agents[side.root] else ""
        return printable(f"{side.branch} in {side.root}{who}")

    heading = f"{styled('CONFLICT', 'red')} {side(conflict.ours)}"
    if conflict.ours != conflict.theirs:
        heading += f"\n    with {side(conflict.theirs)}"
    return "\n".join([heading, *map(_file_line, conflict.files)])


def _file_line(clash: ConflictingFile) -> str:
    if clash.their_path:
        return f"  {styled(printable(clash.path), 'bold')}: {clash.kind} as {printable(clash.their_path)}"
    where = f", {format_lines(clash.our_lines)} against {format_lines(clash.their_lines)}"
    return f"  {styled(printable(clash.path), 'bold')}: {clash.kind}{where if clash.our_lines else ''}"


COMMANDS = [
    Command(
        "conflicts",
        "Show which worktrees would conflict if merged now, uncommitted work included.\n"
        "It also lists a number taken twice in a numbered folder, such as migrations.",
        "dibs conflicts --json",
        show_conflicts,
        flags=(JSON,),
        group=Group.OTHERS,
    )
]
