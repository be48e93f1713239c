"""What has happened since some time: the journal, with the edits and commits that it does not hold."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from dibs import journal, limits
from dibs.agents import actors
from dibs.agents.identity import Actor
from dibs.branches import commits, makers
from dibs.claims import wording
from dibs.fleet import naming
from dibs.store import records
from dibs.store.records import Json
from dibs.text import clip, count, listing, printable, quoted
from dibs.textdiff import diff
from dibs.textdiff.lines import whole_content_id
from dibs.times import format_time, local_time, parse_instant
from dibs.worklog.blame.contents import Contents
from dibs.worklog.storage import history, logs
from dibs.worklog.storage.revisions import PERSON, Cause
from dibs.workspace import Workspace

_WRITTEN = (Cause.TOOL, Cause.COMMAND, Cause.OUTSIDE)
_FILES_SHOWN = 30  # for each agent


@dataclass(frozen=True)
class _Edit:
    at: float
    name: str
    label: str
    worktree: str
    path: str
    before: str  # content ids
    after: str


def start_at(typed: str) -> float:
    """The ``since`` of a journal's filter. It is 0 only if nothing was typed."""
    return max(parse_instant(typed), limits.DAY) if typed else 0.0


def recent(workspace: Workspace, most: int | None, wanted: journal.Filter) -> tuple[list[Json], Any]:
    """Like ``journal.recent``, with each commit's subject.

    If the filter has a ``since``, there is also one ``edit`` for each agent and file, and the commits of no agent.
    """
    logged, cursor = journal.recent(workspace, None if wanted.since else most, wanted)
    events = makers.with_subjects(workspace.repo, logged)
    if wanted.since:
        local = [*_edit_events(workspace, wanted), *_other_commits(workspace, logged, wanted.since)]
        events = sorted([*events, *filter(wanted.keeps, local)], key=journal.time_of)
    return events if most is None else events[max(len(events) - most, 0) :], cursor


def lines(workspace: Workspace, happened: Sequence[Json], since: float) -> Iterator[str]:
    """The events as one paragraph for each agent, in the order in which the agents appear."""
    yield _headline(happened, since, workspace.repo.root)
    tasks = {life.actor.label: life.task for life in actors.everyone(workspace.local.snapshot())}
    by_agent: dict[Actor, list[Json]] = defaultdict(list)
    for event in happened:
        by_agent[_actor_of(event, workspace.repo.root)].append(event)
    days = {local_time(each, "%F") for each in (since, *map(journal.time_of, happened))}
    clock = "%H:%M" if len(days) == 1 else "%b %d %H:%M"
    for actor, own in by_agent.items():
        task = f": {quoted(tasks[actor.label], limits.TASK_LENGTH)}" if tasks.get(actor.label) else ""
        yield from ("", "By no agent" if actor.label == PERSON.label else actor.shown + task)
        edits = [event for event in own if event["event"] == "edit"]
        left_out = {id(event) for event in edits[_FILES_SHOWN:]}
        shown = (event for event in own if id(event) not in left_out)
        for text, same in groupby(shown, lambda event: _describe(event, workspace.repo.root)):
            first, *repeats = same
            times = f" ({len(repeats) + 1} times)" if repeats else ""
            yield f"  {local_time(journal.time_of(first), clock)}  {text}{times}"
        if left_out:
            yield f"  and edits in {count(len(left_out), 'more file')}; `--json` lists them all"


def _headline(happened: Sequence[Json], since: float, root: str) -> str:
    start = f"Since {local_time(since, '%Y-%m-%d %H:%M')}"
    if not happened:
        return f"{start}: nothing."
    edited = [event["details"] for event in happened if _is_summed_edit(event)]
    files = {(each["worktree"], *each["paths"]) for each in edited}
    agents = {_actor_of(event, root).label for event in happened} - {PERSON.label}
    made = sum(event["event"] == "commit" for event in happened)
    edits = f"{count(sum(each['edits'] for each in edited), 'edit')} in {count(len(files), 'file')}"
    return f"{start}: {count(len(agents), 'agent')}, {edits}, {count(made, 'commit')}."


def _is_summed_edit(event: Json) -> bool:
    """Anything may stand in a journal, so the kind alone does not say."""
    match event:
        case {"event": "edit", "details": {"paths": [str()], "worktree": str(), "edits": int(), **rest}}:
            return rest.keys() == {"added", "deleted"}
    return False


def _actor_of(event: Json, root: str) -> Actor:
    if naming.is_by_person(event, root):
        return PERSON
    label, machine = str(event.get("label") or event["agent"]), str(event.get("machine") or "")
    return Actor(event["agent"], label=label, machine=machine)


def _describe(event: Json, root: str) -> str:
    if _is_summed_edit(event):
        text = _describe_edit(event["details"], root)
    elif event["event"] == "commit" and isinstance(event.get("details"), dict):
        text = _describe_commit(dict(event["details"]))
    else:
        text = wording.of_event(event)
    return f"{clip(event['event'], 20):9} {text}".rstrip()


def _describe_edit(details: Json, root: str) -> str:
    added, deleted = details["added"], details["deleted"]
    changed = printable(f"+{added} -{deleted} in ") if added or deleted else ""
    elsewhere = f", in {printable(details['worktree'])}" if details["worktree"] != root else ""
    return f"{listing(details['paths'])}  {changed}{count(details['edits'], 'edit')}{elsewhere}"


def _describe_commit(details: Json) -> str:
    commit, subject, branch = (str(details.pop(key, "")) for key in ("commit", "message", "branch"))
    words = (commits.short(commit), subject and quoted(subject, 72), branch and f"on {clip(branch, 100)}")
    return f"{printable(' '.join(filter(None, words)))}  {wording.of_event({'details': details})}"


def _edit_events(workspace: Workspace, wanted: journal.Filter) -> Iterator[Json]:
    by_file: dict[tuple[str, str, str, str], list[_Edit]] = defaultdict(list)
    for edit in sorted(_edits(workspace, wanted.since), key=lambda edit: edit.at):
        by_file[edit.name, edit.label, edit.worktree, edit.path].append(edit)
    contents = {root: Contents(workspace.at_root(root) or workspace) for _, _, root, _ in by_file}
    for root, each in contents.items():
        each.prefetch((own[0].before, own[0].path) for own in by_file.values() if own[0].worktree == root)
    for (name, label, root, path), own in by_file.items():
        added, deleted = _lines_changed(contents[root], own)
        details = {"paths": [path], "worktree": root, "edits": len(own), "added": added, "deleted": deleted}
        yield _event(workspace, own[-1].at, "edit", Actor(name, label=label), details)


def _edits(workspace: Workspace, since: float) -> Iterator[_Edit]:
    """The history lists every content that was kept. Only the logs know of deletions and oversized files."""
    for each in history.versions(workspace.state):
        if each.at >= since and each.cause in _WRITTEN and not each.bulk:
            yield _Edit(each.at, each.agent, each.label, each.worktree, each.path, each.before, each.content)
    for log in logs.everywhere(workspace.local.snapshot()):
        for earlier, later in pairwise(log.revisions):
            if later.at >= since and later.cause in _WRITTEN and not later.content.isalnum():
                who = log.author_of(later)
                yield _Edit(
                    later.at, who.name, who.label, log.worktree, log.path, earlier.content, later.content
                )


def _lines_changed(contents: Contents, edits: Sequence[_Edit]) -> tuple[int, int]:
    """Edits that follow on each other count as one change, so a line that was rewritten ten times counts once."""
    spans: list[tuple[str, str]] = []
    for edit in edits:
        start = spans.pop()[0] if spans and spans[-1][1] == edit.before else edit.before
        spans.append((start, edit.after))
    hunks = []
    for span in spans:
        old, new = (contents.lines_or_whole(content, edits[0].path) for content in span)
        if not any(map(whole_content_id, (*old[:1], *new[:1]))):
            hunks += diff.hunks(old, new)
    return sum(len(hunk.new) for hunk in hunks), sum(len(hunk.old) for hunk in hunks)


def _other_commits(workspace: Workspace, logged: Sequence[Json], since: float) -> Iterator[Json]:
    """Those on local branches that no agent made here: the person's, and those that were pulled."""
    known = makers.load(workspace.local.snapshot())
    journaled = {
        str(event["details"].get("commit")) for event in logged if isinstance(event.get("details"), dict)
    }
    flags = ("--branches", f"--max-age={int(since)}")
    for commit in reversed(commits.listed(workspace.repo, ["HEAD"], (), flags)):
        if commit.id not in journaled and not ((made := known.of(commit)) and made.makers):
            details = {"commit": commit.id, "message": commit.subject, "paths": list(commit.paths)}
            yield _event(workspace, commit.committed_at, "commit", PERSON, details)


def _event(workspace: Workspace, at: float, kind: str, actor: Actor, details: Json) -> Json:
    machine = {"machine": workspace.machine} if workspace.machine else {}
    who = {"agent": actor.name, "label": actor.label or actor.name, **machine}
    return {"v": records.VERSION, "at": format_time(at), "event": kind, **who, "details": details}
