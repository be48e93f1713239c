"""What each pane says, as plain text and the name of a style. Nothing here is ever read as markup."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from dibs import limits
from dibs.agents.presence import Presence
from dibs.claims import wording
from dibs.claims.lease import Lease
from dibs.conflicts.model import MergeConflict, Side, format_lines
from dibs.fleet import members, naming, work
from dibs.fleet.leftovers import Leftover
from dibs.fleet.members import Member, State, waits_for
from dibs.fleet.status import Status
from dibs.globs import glob
from dibs.processes.servers import AgentServer
from dibs.store.records import Json
from dibs.text import listing, quoted
from dibs.times import format_roughly, local_time, parse_time
from dibs.worklog.changes import Uncommitted
from dibs.worklog.storage.history import Version

Tone = Literal["plain", "name", "path", "quiet", "good", "warning", "bad"]

_MOST_ROWS = 2000
_BAR = 6
_STATE_TONES: dict[str, Tone] = {
    "asks you": "bad",
    State.IDLE: "warning",
    State.WORKING: "good",
    State.WAITING: "plain",
    State.SEEN: "quiet",
    State.ENDED: "quiet",
}
_EVENT_TONES: dict[str, Tone] = {
    **dict.fromkeys(("claim", "handoff", "restore"), "good"),
    **dict.fromkeys(("wait", "warn", "expire", "pause", "skip", "force"), "warning"),
    **dict.fromkeys(("deny", "block", "overwrite"), "bad"),
}


@dataclass(frozen=True)
class Cell:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Row:
    key: object  # the cursor stays with it when rows move
    cells: tuple[Cell, ...]
    agent: str = ""  # whom a note would go to, and whose diff it opens
    file: tuple[str, str] | None = None  # the worktree and path whose history it opens
    lease: Lease | None = None  # what it would release
    more: str = ""  # shown with its details
    unsure: bool = False  # its file has changes to settle


def agents(status: Status) -> list[Row]:
    """Rows for the live agents, then for those that left work behind, went in the last hour or hold a claim."""
    holders = {lease.agent for lease in status.leases}
    left: dict[str, list[Leftover]] = defaultdict(list)
    for leftover in status.left:
        left[leftover.owner.key].append(leftover)
    known = {each.actor.key: each for each in status.agents}
    for key, (last, *_) in left.items():
        forgotten = Member(**vars(last.owner), branch=last.branch, state=State.ENDED, since=last.at)
        known[key] = replace(known.get(key, forgotten), task=last.task)
    serving: dict[str, list[AgentServer]] = defaultdict(list)
    for server in status.servers:
        serving[server.owner.key].append(server)
        known.setdefault(
            server.owner.key, Member(**vars(server.owner), state=State.ENDED, since=server.started_at)
        )
    shown = [
        each
        for key, each in known.items()
        if not each.is_person
        and (
            each.state != State.ENDED
            or key in left
            or key in serving
            or each.name in holders
            or status.now - each.last_seen < limits.HOUR
        )
    ]
    return [
        _agent(each, status.now, left[each.actor.key], serving[each.actor.key], is_nested)
        for each, is_nested in members.as_tree(shown)
    ]


def _agent(
    agent: Member, now: float, left: Sequence[Leftover], servers: Sequence[AgentServer], is_nested: bool
) -> Row:
    actor, is_live = agent.actor, agent.state != State.ENDED
    # Seconds are left out, or an idle screen would be redrawn all the time.
    lasted = format_roughly(now - agent.since) if now - agent.since >= limits.MINUTE else "<1m"
    state = "asks you" if agent.waits_for == members.PERMISSION else agent.state
    lines = [each.lines for each in left if each.lines] or agent.uncommitted
    unmerged = [
        each.summary for each in left if not (each.lines or (agent.committed and each.branch == agent.branch))
    ]
    ports = " ".join(f":{port}" for port in sorted({port for each in servers for port in each.ports})[:4])
    cells = (
        Cell(f"{'●' if is_live else '○'} {state} {lasted}", _STATE_TONES[state]),
        Cell(f"└ {actor.shown}" if is_nested else actor.shown, "name" if is_live else "quiet"),
        Cell(agent.branch or "no branch", "plain" if is_live else "quiet"),
        Cell(
            ", ".join(filter(None, [work.summary(lines, briefly=True), agent.committed, *unmerged, ports])),
            "warning" if left or (servers and not is_live) else "plain",
        ),
        Cell(agent.task, "quiet"),
    )
    more = [
        f"{agent.host or 'shell'} in {agent.worktree}",
        agent.waits_for and f"waits for {agent.waits_for}",
    ]
    more += [f"{verb}: {command}" for each in left for verb, command in each.commands.items()]
    more += [f"runs {each.describe()}" for each in servers]
    more += [f"end: {each.end_command}" for each in servers if each.is_left]
    return Row(actor.key, cells, actor.label or actor.name, more="\n".join(filter(None, more)))


def claims(status: Status) -> list[Row]:
    return [_claim(lease, lease.expires_at - status.now) for lease in status.leases]


def _claim(lease: Lease, left: float) -> Row:
    filled = min(_BAR, math.ceil(_BAR * left / lease.ttl))
    tone: Tone = "good" if left > lease.ttl / 4 else "warning" if left > lease.ttl / 10 else "bad"
    cells = (
        Cell(f"{'━' * filled}{'┄' * (_BAR - filled)} {_clock(left)}", tone),
        Cell(lease.owner.shown, "name"),
        Cell(listing(lease.held, 20)),
        Cell(lease.reason, "quiet"),
    )
    more = f"lease {lease.id}, made in {lease.worktree or 'no worktree'}"
    return Row(lease.id, cells, lease.label or lease.agent, _file_of(lease), lease, more)


def waiters(status: Status) -> list[Row]:
    return [
        Row(
            (waiter := each.waiter).id,
            (
                Cell(f"waited {_clock(status.now - waiter.created_at)}", "warning"),
                Cell(waiter.owner.shown, "name"),
                Cell(listing(waiter.held, 20)),
                Cell(f"behind {listing(waits_for(each))}" if each.behind else "next", "quiet"),
            ),
            waiter.label or waiter.agent,
            _file_of(waiter),
            next((conflict.holder for conflict in each.behind if not conflict.waiting), None),
        )
        for each in status.waiters
    ]


def uncommitted(found: Sequence[tuple[Side, Uncommitted]]) -> list[Row]:
    """Rows for the uncommitted files, sorted by author, with those that no agent wrote last."""
    ordered = sorted(found, key=lambda item: (not item[1].authors, item[1].names, item[0].root, item[1].path))
    return [
        Row(
            (side.root, each.path),
            (
                Cell(f"unsure: {listing(each.names)}", "warning")
                if each.is_unsure
                else Cell(listing(each.names), "name" if each.authors else "quiet"),
                Cell(each.code.strip()[0], "bad" if "D" in each.code or "U" in each.code else "warning"),
                Cell(each.path, "path"),
                Cell(side.branch, "quiet"),
            ),
            each.authors[0].label if each.authors else "",
            (side.root, each.path),
            more=f"in {side.root}",
            unsure=each.is_unsure,
        )
        for side, each in ordered[:_MOST_ROWS]
    ]


def conflicts(found: Sequence[MergeConflict], known: Sequence[Presence]) -> list[Row]:
    def whose(side: Side) -> str:
        names = listing(each.actor.shown for each in known if each.worktree == side.root)
        return f"{side.branch} in {side.root} ({names})" if names else f"{side.branch} in {side.root}"

    rows: list[Row] = []
    for conflict in found:
        ours, theirs = conflict.ours, conflict.theirs
        more = f"{whose(ours)}\n{whose(theirs)}"
        for clash in conflict.files[: _MOST_ROWS - len(rows)]:
            cells = (
                Cell(f"{ours.branch} × {theirs.branch}", "bad"),
                Cell(clash.path, "path"),
                Cell(format_lines(clash.our_lines) or clash.kind, "quiet"),
            )
            rows.append(Row((ours, theirs, clash.path), cells, file=(ours.root, clash.path), more=more))
    return rows


def events(journal: Iterable[Json], root: str) -> list[Row]:
    return [_event(event, root) for event in journal]


def _event(event: Json, root: str) -> Row:
    try:
        at = time_of_day(parse_time(event["at"]))
    except (ValueError, OverflowError, OSError):
        at = "?"
    details = event["details"] if isinstance(event.get("details"), dict) else {}
    paths = details.get("paths") or details.get("patterns")
    cells = (
        Cell(at, "quiet"),
        Cell(event["event"], _EVENT_TONES.get(event["event"], "plain")),
        Cell(naming.agent_of(event, root), "name"),
        Cell(wording.of_event(event)),
    )
    file = (root, glob.literal_path(str(paths[0]))) if paths and isinstance(paths, list) else None
    message = quoted(str(details["message"]), limits.NOTE_LENGTH) if "message" in details else ""
    more = "" if message in cells[-1].text else message
    return Row(id(event), cells, str(event.get("label") or event["agent"]), file, more=more)


def versions(kept: Sequence[Version]) -> list[Row]:
    return [
        Row(
            each.id,
            (
                Cell(local_time(each.at, "%b %d %H:%M:%S"), "quiet"),
                Cell(each.id),
                Cell(naming.author_of(each.agent), "name"),
                Cell(each.path, "path"),
            ),
        )
        for each in kept[:_MOST_ROWS]
    ]


def time_of_day(instant: float) -> str:
    return local_time(instant, "%H:%M:%S")


def _clock(seconds: float) -> str:
    """A countdown in exactly five characters, so that the columns stay still."""
    minutes, secs = divmod(max(0, int(seconds)), 60)
    return f"{minutes:2}:{secs:02}" if minutes < 60 else f"{minutes // 60:2}h{minutes % 60:02}"


def _file_of(lease: Lease) -> tuple[str, str] | None:
    return (lease.worktree, glob.literal_path(lease.patterns[0])) if lease.patterns else None
