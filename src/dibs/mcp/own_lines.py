"""The tools for own lines. The server runs outside a host's sandbox, so they work where ``.git`` is read-only."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from typing import Annotated, Any, Literal

from pydantic import Field

from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.hooks.checks import ref_commands
from dibs.hooks.checks.refusals import CallStamp, Refusals
from dibs.mcp.client import ToolRequest
from dibs.mcp.tool_schema import Handler, Tool
from dibs.ownlines import adopting, merging, owners, patches, undo
from dibs.ownlines.branch import shelving, switching
from dibs.ownlines.commit import committing
from dibs.ownlines.commit.git_commit import CommitFlags, NotCommitted
from dibs.ownlines.patches import Patch
from dibs.ownlines.refusals import Refused
from dibs.ownlines.work import Scope
from dibs.sync import syncing
from dibs.sync.conflict_report import SyncConflict
from dibs.sync.pull import SyncRequest
from dibs.text import printable_lines
from dibs.times import parse_instant

_LONGEST_TEXT = 30_000

With = Annotated[Sequence[str], Field(alias="with", description="Agents to include")]


def _refusal_is_an_answer(handler: Handler) -> Callable[..., list[str]]:
    @wraps(handler)
    def answering(*arguments: Any, **named: Any) -> list[str]:
        try:
            return handler(*arguments, **named)
        except Refused as refusal:
            return [str(refusal)]

    return answering


def dibs_diff(
    call: ToolRequest, paths: Sequence[str] = (), by: str = "", stat: bool = False, branch: str = ""
) -> list[str]:
    """Show your own uncommitted lines, another agent's, or a whole branch."""
    patch = patches.diff(call.workspace, _agent(call), Scope(paths, by), branch)
    shown = patch.stat if stat else _shown(patch)
    left_out = [str(patch.left_out)] if patch.left_out else []
    return [shown or "No uncommitted lines.", *patch.warnings, *left_out]


@_refusal_is_an_answer
def dibs_commit(
    call: ToolRequest,
    message: str,
    paths: Sequence[str] = (),
    branch: Annotated[str, Field(description="Switch to it, made if new")] = "",
    together_with: With = (),
    with_needed: bool = False,
    amend: bool = False,
) -> list[str]:
    """Commit just your own lines, even in shared files. Needs no git add."""
    workspace = call.workspace
    refusals = Refusals(
        workspace, call.actor, CallStamp(), warn_only=workspace.relaxed_by(time.time()) is not None
    )
    # For a shell command, the pre-tool hook asks this.
    if not branch and (refusal := refusals.refuse([ref_commands.check_branch(workspace, call.actor)])):
        return [refusal]
    scope = Scope(paths, together_with=together_with, with_needed=with_needed)
    try:
        done = committing.commit(
            call.workspace, _agent(call), message or None, scope, branch, CommitFlags(amend)
        )
    except NotCommitted as error:
        return [f"NOT COMMITTED: {error}.", _end_of(error.output)]
    return [
        done.describe(),
        *(f"Warning: {each}" for each in done.warnings),
        *filter(None, [_end_of(done.output)]),
    ]


@_refusal_is_an_answer
def dibs_switch(call: ToolRequest, branch: str, create: bool = False, base: str = "") -> list[str]:
    """Work for your own branch. HEAD stays."""
    done = switching.switch(call.workspace, _agent(call), branch, create=create, base=base)
    return [done.describe(), *(f"Warning: {each}" for each in done.warnings)]


@_refusal_is_an_answer
def dibs_shelve(call: ToolRequest, branch: str = "") -> list[str]:
    """Take a branch out of the files."""
    return [shelving.shelve(call.workspace, _agent(call), branch).describe()]


def dibs_sync(
    call: ToolRequest, step: Literal["", "rebase", "resolve", "continue", "abort"] = ""
) -> list[str]:
    """In place of git pull. Also brings in reviews."""
    try:
        if step == "abort":
            return [f"Deleted {syncing.abort(call.workspace, _agent(call))}."]
        if step == "continue":
            done = syncing.resume(call.workspace, _agent(call))
        else:
            request = SyncRequest(rebase=step == "rebase" or None, resolve=step == "resolve")
            done = syncing.sync(call.workspace, _agent(call), request)
    except SyncConflict as conflict:
        return [str(conflict)]
    return [done.describe(), *filter(None, [_end_of(done.output)])]


@_refusal_is_an_answer
def dibs_undo(
    call: ToolRequest,
    paths: Sequence[str] = (),
    since: Annotated[str, Field(description="Like 10m")] = "",
    by: str = "",
    together_with: With = (),
) -> list[str]:
    """Take out just your own uncommitted lines."""
    scope = Scope(paths, by, together_with, parse_instant(since) if since else 0)
    planned = undo.plan(call.workspace, _agent(call), scope)
    return [_shown(planned.patch), undo.undo(call.workspace, _agent(call), planned).describe()]


@_refusal_is_an_answer
def dibs_merge(call: ToolRequest, path: str) -> list[str]:
    """Land your refused write, merged with what you had not seen."""
    if not path:
        raise DibsError("nothing to merge; give `path`, the file whose write was refused")
    return [merging.describe(merging.merge(call.workspace, _agent(call), path))]


@_refusal_is_an_answer
def dibs_adopt(
    call: ToolRequest,
    unsure: Annotated[Sequence[str], Field(description="PATH[:LINE[-LINE]]")] = (),
    name: str = "",
) -> list[str]:
    """Own unsure changes, or an ended agent's lines."""
    if name:
        return [adopting.adopt(call.workspace, _agent(call), name).describe()]
    return [adopting.adopt_unsure(call.workspace, _agent(call), unsure).describe()]


def _agent(call: ToolRequest) -> Actor:
    """The caller as an agent. Even if its client names no session, the person's lines are not its own."""
    return replace(call.actor, named=True) if owners.is_person(call.actor) else call.actor


def _shown(patch: Patch) -> str:
    if len(patch.data) > _LONGEST_TEXT:
        return f"{patch.stat}The patch is too long to show; name fewer paths."
    return patch.data.decode("utf-8", "replace")


def _end_of(output: str) -> str:
    return printable_lines(output[-_LONGEST_TEXT:])


TOOLS = (
    Tool(dibs_diff, read_only=True),
    Tool(dibs_commit),
    Tool(dibs_switch),
    Tool(dibs_shelve),
    Tool(dibs_sync),
    Tool(dibs_undo),
    Tool(dibs_merge),
    Tool(dibs_adopt),
)
