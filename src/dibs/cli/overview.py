"""branch and show."""

from dibs.cli.command import FOLDER, JSON, OK, Call, Command, Flag, Group, print_json, warn
from dibs.cli.own_lines import print_patch
from dibs.fleet import account, agent_work, branch_list


def _branch(call: Call) -> int:
    found = branch_list.overview(call.workspace, call.viewer)
    if call.options.json:
        print_json(found.to_json())
    else:
        print("\n".join(found.lines()))
    return OK


def _show(call: Call) -> int:
    since = account.start_at(call.options.since or "")
    found = agent_work.show(call.workspace, call.viewer, call.operands[0], since)
    if call.options.json:
        print_json(found.to_json())
    else:
        print("\n".join(found.heading()), end="\n\n" if found.patch.data else "\n", flush=True)
        if call.options.stat:
            print(found.patch.stat, end="")
        else:
            print_patch(found.patch)
    for warning in found.patch.warnings:
        warn(warning)
    return OK


COMMANDS = [
    Command(
        "branch",
        "List the agents' branches: whose, applied, pushed, behind, merged or in conflict.\n"
        "It fetches nothing, so upstream is as of the last `git fetch` or `dibs sync`.",
        "dibs branch",
        _branch,
        "",
        (FOLDER, JSON),
        group=Group.OWN_WORK,
    ),
    Command(
        "show",
        "Show all that an agent did, committed or not, as one patch with its task and commits.\n"
        "NAME is an agent's name or label, or its branch.",
        "dibs show dark-theme --since 2h",
        _show,
        "NAME",
        (
            Flag("--since", "only what it did after this time, or since this long ago", "TIME"),
            Flag("--stat", "count the lines of each file, in place of the patch"),
            FOLDER,
            JSON,
        ),
        group=Group.OWN_WORK,
    ),
]
