"""Why a command of this package did nothing, with the ways on. The command line exits 2 for these."""

import shlex
import time
from collections.abc import Sequence
from typing import Self

from dibs.agents import idleness
from dibs.agents.identity import Actor, distinct
from dibs.claims import leases
from dibs.claims.lease import Conflict, describe_all, wait_or_ask
from dibs.errors import DibsError, StoreUnavailable
from dibs.ownlines import owners
from dibs.ownlines.selection import IsOwn, Part, Reason, Tangle
from dibs.ownlines.work import Work
from dibs.store.records import Json
from dibs.text import capped, clip, count, listing, printable
from dibs.textdiff import line_ends
from dibs.textdiff.three_way import Clash
from dibs.worklog.storage.revisions import shown
from dibs.workspace import Workspace

_ROWS = 20
_JUST_THOSE = "To take along just the changes that yours cannot do without, add `--with-needed`."
_REASONS = {
    Reason.INSIDE: "in a new block by {}",
    Reason.SYNTAX: "which does not parse without the changes by {}",
    Reason.RENAMED: "which can go once the rename by {} is committed",
    Reason.MOVED: "which can go once the move of its code by {} is committed",
}


class Refused(DibsError):
    """Others' work is in the way, and nothing was changed. ``details`` says the same as the message, as data."""

    def __init__(self, message: str, details: Json | None = None) -> None:
        super().__init__(message)
        self.details = details or {}

    def __reduce__(self) -> tuple[type[Self], tuple[str, Json]]:
        return type(self), (str(self), self.details)  # so that it can cross from a worker process


def entangled(
    work: Work, outcome: str, *, may_leave_out: bool = True, may_take_along: bool = False
) -> Refused:
    """``outcome`` says what did not happen, as in "Nothing was committed"."""
    others = distinct(each for tangle in work.tangles for each in tangle.authors if not work.is_own(each))
    ways = [_JUST_THOSE if may_take_along else f"To take the other lines too, add `{with_flags(others)}`."]
    if may_leave_out:
        ways.append("To leave these files out, name the paths that you want.")
    if live := [each for each in others if work.roll.is_live(each)]:
        ways.append(
            f"To agree who commits them: `dibs note --to {shlex.quote(owners.name_of(live[0]))} MESSAGE`."
        )
    rows = capped([_row(tangle, work.is_own) for tangle in work.tangles], _ROWS)
    if known := [work.roll.introduced(each) for each in others if work.roll.errand(each)]:
        rows.append(f"Also in these lines: {listing(known)}.")
    message = [f"{outcome}: these lines have more than one author, and cannot be parted.", *rows, *ways]
    return Refused("\n".join(message), {"entangled": [tangle_json(each) for each in work.tangles]})


def out_of_order(parts: Sequence[Part]) -> Refused:
    paths = [part.blame.path for part in parts]
    return Refused(
        f"Nothing was committed: without the others' changes, your lines in {listing(paths)} would stand in "
        f"another order than they do in the file.\nTo take those changes too, add `--with-needed`.\n"
        "To leave these files out, name the paths that you want.",
        {
            "entangled": [
                tangle_json(Tangle(part.blame.path, tuple((part | part.rest()).authors))) for part in parts
            ]
        },
    )


def require_unclaimed(
    workspace: Workspace, actors: Sequence[Actor], paths: Sequence[str], outcome: str
) -> None:
    """Raises ``Refused`` for a claim on these paths that lets none of the actors in."""
    if workspace.relaxed_by(time.time()):
        return
    try:
        view = workspace.store.snapshot()
    except StoreUnavailable:  # meanwhile its claims stop nobody
        return
    conflicts = [
        Conflict(path, lease)
        for lease, covered in leases.covering(workspace, view, paths)
        if not any(leases.lets_in(workspace, lease, actor) for actor in actors)
        for path in covered
    ]
    if conflicts:
        way_on = f"Name the other paths, {wait_or_ask(conflicts)}"
        idle = idleness.warnings(workspace, (each.holder.owner for each in conflicts))
        rows = [f"  {row}" for row in describe_all(conflicts, view.now, most=_ROWS)]
        raise Refused(
            "\n".join([f"{outcome}:", *rows, way_on, *idle]), {"held": [each.pattern for each in conflicts]}
        )


def with_flags(others: Sequence[Actor]) -> str:
    return " ".join(f"--with {shlex.quote(owners.name_of(each))}" for each in others)


def tangle_json(tangle: Tangle) -> Json:
    authors = [owners.name_of(each) for each in tangle.authors]
    return {
        "path": tangle.path,
        "line": tangle.line,
        "text": tangle.text,
        "deleted": tangle.deleted,
        "authors": authors,
        "reason": tangle.reason,
    }


def clashing(headline: str, clashes: Sequence[tuple[str, Clash]], ours: str, way_on: str) -> Refused:
    """``ours`` says where the side is that is not the caller's, as in "in the file now"."""
    rows = []
    for path, clash in clashes[:_ROWS]:
        if not clash.line:
            rows.append(f"  {printable(path)}: as a whole, since it is binary or one side has deleted it")
            continue
        for title, lines in (
            (f"{printable(path)}:{clash.line}, {ours}", clash.ours),
            ("yours", clash.theirs),
        ):
            rows += [
                f"  {title}:",
                *(capped([f"    | {_plain(line)}" for line in lines], _ROWS) or ["    (deleted)"]),
            ]
    more = [f"  and {count(len(clashes) - _ROWS, 'more place')}"] if len(clashes) > _ROWS else []
    details = [
        {"path": path, "line": clash.line, "current": "".join(clash.ours), "yours": "".join(clash.theirs)}
        for path, clash in clashes
    ]
    return Refused("\n".join([headline, *rows, *more, way_on]), {"conflicts": details})


def _row(tangle: Tangle, is_own: IsOwn) -> str:
    names = [shown(each) for each in reversed(tangle.authors)]
    who = (
        f"by some of {', '.join(names)} (`dibs adopt --unsure` settles which)"
        if tangle.uncertain
        else f"by {', then '.join(names)}"
    )
    if not tangle.line:
        return f"  {printable(tangle.path)}: the whole file, {who}"
    if tangle.reason != Reason.SHARED:
        who = _REASONS[tangle.reason].format(
            listing(shown(each) for each in tangle.authors if not is_own(each))
        )
    deleted = ", deleted" if tangle.deleted else ""
    return f"  {printable(tangle.path)}:{tangle.line}{deleted}, {who}:\n    | {_plain(tangle.text)}"


def _plain(line: str) -> str:
    return clip(line_ends.stripped(line).expandtabs(4), 200)
