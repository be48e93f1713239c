"""The rules for git's own folder. No repetition lifts these."""

from collections.abc import Sequence

from dibs.agents.identity import Actor
from dibs.guards.objection import Objection
from dibs.text import clip, listing


def removal(path: str) -> Objection:
    text = (
        f"This would remove {clip(path, 300)}, and with it the repository's unpushed commits, its stashes and all "
        "the versions that dibs has kept.\n"
        "To start a new history and keep the old one: `git checkout --orphan NEW_BRANCH`\n"
        "Repeating the command will not help. If your user wants it gone, ask them to remove it."
    )
    return Objection("git", text, [path])


def held_lock(path: str, actors: Sequence[Actor], pids: Sequence[int]) -> Objection:
    """``actors`` are those whose commands run git, and ``pids`` the running gits that may hold the lock."""
    holder = (
        f"a git command of {listing(each.shown for each in actors)}" if actors else f"git (process {pids[0]})"
    )
    text = (
        f"{clip(path, 300)} is not stale: {holder} is still running, and removing its lock may damage the repository.\n"
        "Wait, and then run your git command again. If the lock outlasts that git, you may remove it."
    )
    return Objection("git", text, [path], waits_for=actors)
