"""What others are told of a git command that touches their work and yet may run."""

from collections.abc import Mapping

from dibs.agents import actors
from dibs.agents.identity import Actor
from dibs.inbox.alerts import Message
from dibs.text import clip, listing
from dibs.worklog.authorship import Author
from dibs.workspace import Workspace


def taking_along(writer: Actor, co_author: Actor, path: str) -> Message:
    text = f"{writer.shown} is staging or committing {clip(path, 200)}, with your change in it."
    return Message(co_author, text, f"{writer.key} stages {path}")


def losing_a_worktree(
    workspace: Workspace, writer: Actor, found: Mapping[str, list[Author]]
) -> list[Message]:
    """Other discards are reported afterwards, from what is left."""
    removing = f"{writer.shown} is removing the worktree {clip(workspace.repo.root, 300)}"
    way_back = "`dibs history` lists the versions, and `dibs restore ID` brings one back."
    return [
        Message(heir, f"{removing}, with your subagent's uncommitted {listing(paths)}. {way_back}")
        for heir, paths in by_heir(workspace, found).items()
        if heir.key != writer.key
    ]


def by_heir(workspace: Workspace, found: Mapping[str, list[Author]]) -> dict[Actor, list[str]]:
    """The files with work of finished subagents, by the parent that counts on it."""
    view = workspace.local.snapshot()
    inherited: dict[Actor, list[str]] = {}
    for path, authors in found.items():
        for heir in filter(None, {actors.heir(view, author.actor) for author in authors}):
            inherited.setdefault(heir, []).append(path)
    return inherited
