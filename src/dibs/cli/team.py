"""team join, team status and team leave."""

import os
from dataclasses import asdict

from dibs.claims.lease import Lease
from dibs.cli.command import JSON, OK, Call, Command, Flag, Group, print_json
from dibs.store import records
from dibs.team import membership
from dibs.text import count, listing, printable
from dibs.workspace import Workspace


def _join(call: Call) -> int:
    # Unquoted ``key=value`` pairs arrive as several words.
    url = " ".join(call.operands)
    joined = membership.join(call.workspace, call.viewer, url, call.options.project or "")
    workspace = Workspace.open(os.getcwd())
    project = workspace.team_project()
    if call.options.json:
        conflicts = [{"agent": owner.name, **conflict.to_json()} for owner, conflict in joined.refused]
        moved = [records.dump(lease) for lease in joined.moved]
        print_json({"project": project, "machine": workspace.machine, "moved": moved, "conflicts": conflicts})
        return OK
    lines = [f"Joined project {printable(project)} as {printable(workspace.machine)}."]
    lines += _claims("Moved in", joined.moved)
    if joined.refused:
        lines.append("Not moved, as they conflict with the team's claims (their owners have been told):")
        lines += [f"  {owner.shown}: {conflict.describe(joined.now)}" for owner, conflict in joined.refused]
    print("\n".join(lines))
    return OK


def _status(call: Call) -> int:
    found = membership.describe(call.workspace)
    if call.options.json:
        print_json({"joined": bool(found), **(asdict(found) if found else {})})
    elif found is None:
        print("This clone is in no team: its claims stay on this machine. See `dibs team join --help`.")
    else:
        source = " (from DIBS_STORE)" if os.environ.get("DIBS_STORE") else ""
        print(f"Connected to {found.database}{source}.")
        print(f"Project: {printable(found.project)}")
        print(f"This clone: {printable(found.machine)}")
        print(f"Active: {listing(found.machines, 20) or 'nobody'}")
        print(f"Claims: {found.claims}, of which {found.claims_here} from this clone")
    return OK


def _leave(call: Call) -> int:
    left = membership.leave(call.workspace, call.viewer)
    if call.options.json:
        moved, trouble = (left.moved, left.trouble) if left else ([], "")
        print_json({"left": bool(left), "moved": [records.dump(each) for each in moved], "trouble": trouble})
    elif left is None:
        print("This clone is in no team.")
    else:
        print("\n".join(["Left the team.", *_claims("Brought back", left.moved)]))
        if left.trouble:
            print(
                f"Its claims there stand until they expire; claim here what you still need. Why: {left.trouble}"
            )
    return OK


def _claims(verb: str, moved: list[Lease]) -> list[str]:
    rows = [f"  {lease.owner.shown}: {listing(lease.held)}" for lease in moved]
    return [f"{verb} {count(len(moved), 'claim')}:", *rows] if moved else []


COMMANDS = [
    Command(
        "team join",
        "Share claims, notes and the journal with other machines, through PostgreSQL.",
        "dibs team join postgresql://dibs@db.example.com/dibs",
        _join,
        "URL...",
        (Flag("--project", "the name that the clones share (default: the root commit)", "NAME"), JSON),
        group=Group.SETUP,
    ),
    Command(
        "team status",
        "Show the team, and check the connection.",
        "dibs team status",
        _status,
        "",
        (JSON,),
        group=Group.SETUP,
    ),
    Command(
        "team leave",
        "Go back to local files, keeping this clone's claims.",
        "dibs team leave",
        _leave,
        "",
        (JSON,),
        group=Group.SETUP,
    ),
]
