"""The names that stand for someone: a branch's for its agent, and the ones that are recorded for the person."""

from contextlib import suppress

from dibs.agents import actors, presence
from dibs.agents.identity import worktree_name
from dibs.applied import record
from dibs.errors import DibsError, StoreUnavailable
from dibs.names import explicit_name
from dibs.ownlines import owners
from dibs.ownlines.owners import Roll
from dibs.store.records import Json
from dibs.text import listing
from dibs.worklog.storage.revisions import PERSON, shown
from dibs.workspace import Workspace

# In these events a shell goes by its worktree's name, since that is who holds the claim and receives the answer.
_ADDRESSED = ("claim", "release", "renew", "handoff", "wait", "deny", "expire", "note")


def label_for(workspace: Workspace, typed: str | None) -> str:
    """The typed name, or if only a branch has that name, the label of the agent that works for the branch."""
    name, applied = explicit_name(typed), record.read(workspace)
    if not applied or not (branch := applied.named(name)):
        return name
    roll = Roll(workspace.local.snapshot(), (), applied)
    with suppress(StoreUnavailable):
        if any(each.actor.answers_to(name) for each in presence.everyone(workspace.store.snapshot())):
            return name
    workers = [each for each in roll.working_for(name) if not each.subagent] or branch.owners[-1:]
    chosen = [each for each in workers if actors.if_live(roll.view, each)] or workers[-1:]
    if len(chosen) > 1:
        raise DibsError(
            f"several agents work for {name!r}; name one of {listing(map(roll.introduced, chosen))}"
        )
    return chosen[0].label or chosen[0].name if chosen else name


def as_recorded(workspace: Workspace, typed: str | None) -> str:
    """Like ``label_for``, for searching the history, which has its own name for the person."""
    name = label_for(workspace, typed)
    return PERSON.name if name in owners.PERSON_NAMES else name


def is_by_person(event: Json, root: str) -> bool:
    label = event.get("label") or event["agent"]
    is_own_shell = label == worktree_name(root, str(event.get("machine") or ""))
    return label == PERSON.label or (is_own_shell and event["event"] not in _ADDRESSED)


def agent_of(event: Json, root: str) -> str:
    """Who is behind an event of the journal, as it is shown in the worktree ``root``."""
    return shown(PERSON) if is_by_person(event, root) else str(event["agent"])


def author_of(recorded: str) -> str:
    """The name under which a version is kept, as it is shown."""
    return shown(PERSON) if recorded == PERSON.name else recorded
