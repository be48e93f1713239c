"""Draw docs/dashboard.svg from a scratch repository in which the real hooks and commands have run.

Run it from the root: ``python -m scripts.screenshot [--light] [--size 100x40] [FILE]``.
"""

import argparse
import asyncio
import os
import re
import time
from contextlib import closing
from pathlib import Path

from benchmarks.timing import sealed
from dibs.agents import callers
from dibs.dashboard.app import Dashboard
from dibs.workspace import Workspace
from tests.support.world import TOKEN, World, eventually

ROUTES = "src/api/routes.py"
WHILE_PARENT_LIVES = "sh -c 'while kill -0 $PPID; do sleep 1; done'"


def stage(world: World) -> None:
    """Four scripted sessions and a subagent in three worktrees, and a command that holds the test database."""
    world.ok("git worktree add -q ../login -b login && git worktree add -q ../limits -b rate-limits")
    login, limits = (world.agent(world.root / folder) for folder in ("login", "limits"))
    writer = world.agent()
    for agent, prompt in (
        (login, "Rework the login"),
        (limits, "Add rate limits"),
        (writer, "Write a guide"),
    ):
        agent.event("UserPromptSubmit", prompt=prompt)
    gone = world.agent()
    gone.event("UserPromptSubmit", prompt="Try a faster parser")
    gone.write("src/parser.py", "def parse(text):\n    return text.split()\n")
    gone.end()
    login.shell("dibs claim src/auth --reason 'rework login' --ttl 45m")
    limits.shell("dibs claim src/api --reason 'add rate limits'")
    writer.shell("dibs claim 'docs/*.md' --reason 'new guide' --ttl 10m")
    login.edit(TOKEN, "two", "refresh tokens")
    login.write("src/auth/session.py")
    login.edit("README.md", "two", "Sign in first.")
    limits.edit(ROUTES, "two", "limit(100)")
    limits.edit("README.md", "two", "At most 100 calls a minute.")
    limits.edit(TOKEN)
    helper = writer.subagent()
    helper.edit("docs/guide.md")
    login.shell("dibs note 'User.id is now a UUID'")
    login.event("Stop")
    world.start(
        "dibs run --resource test-db --reason 'integration tests' --ttl 5m --agent ci -- "
        + WHILE_PARENT_LIVES
    )
    eventually(lambda: "test-db" in world.ok("dibs log"))
    world.start("dibs claim src/auth/token.py --wait", limits.cwd, **limits.env)
    eventually(lambda: world.json("dibs status --json")["waiters"])
    world.put("notes.txt", "By no agent.\n")
    time.sleep(3)


async def draw(repo: Path, size: tuple[int, int], *, light: bool) -> str:
    workspace = Workspace.open(str(repo))
    dashboard = Dashboard(workspace, callers.of_session(workspace, None, None), light=light)
    async with dashboard.run_test(size=size) as pilot, asyncio.timeout(60):
        while not (dashboard.board.conflicts.rows and dashboard.board.waiting.rows):
            await pilot.pause(0.1)
        await pilot.pause(0.5)
        return dashboard.export_screenshot(simplify=True)


def self_contained(svg: str) -> str:
    """Without the font that Rich would have a browser fetch."""
    svg = re.sub(r"@font-face \{.*?\}|<!--.*?-->", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code, monospace", "Fira Code, Menlo, Consolas, DejaVu Sans Mono, monospace")
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    return "".join(f"{line.strip()}\n" for line in svg.splitlines() if line.strip())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=Path("docs/dashboard.svg"))
    parser.add_argument("--size", default="100x40")
    parser.add_argument("--light", action="store_true")
    options = parser.parse_args()
    columns, lines = map(int, options.size.split("x"))
    with sealed() as scratch, closing(World(scratch, dict(os.environ))) as world:
        stage(world)
        svg = asyncio.run(draw(world.repo, (columns, lines), light=options.light))
    options.file.write_text(self_contained(svg), encoding="utf-8")


if __name__ == "__main__":
    main()
