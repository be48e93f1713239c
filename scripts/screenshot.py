"""Draw docs/dashboard.svg from a scratch repository in which the real hooks and commands have run.

Run it from the root: ``python -m scripts.screenshot [--light] [--size 110x36] [FILE]``.
"""

import argparse
import asyncio
import os
import re
from contextlib import closing
from pathlib import Path

from benchmarks.timing import sealed
from dibs.agents import callers
from dibs.dashboard.app import Dashboard
from dibs.workspace import Workspace
from tests.support.agent import Agent
from tests.support.world import TOKEN, World

ROUTES = "src/api/routes.py"


def stage(world: World) -> None:
    """Five scripted sessions and a subagent in one checkout, each at another point of the loop."""
    world.put("CHANGELOG.md", "- First release\n")
    world.ok("git add -A && git commit -qm log && git clone -q --bare . ../origin.git")
    world.ok("git remote add origin ../origin.git && git push -qu origin main")

    def start(task: str, branch: str) -> Agent:
        agent = world.agent()
        agent.event("UserPromptSubmit", prompt=task)
        agent.shell(f"dibs switch -c {branch}")
        return agent

    gone = start("Try a faster parser", "parser")
    gone.write("src/parser.py", "def parse(text):\n    return text.split()\n")
    gone.end()
    login, limits = start("Rework the login", "login"), start("Add rate limits", "rate-limits")
    writer, mover = start("Write a guide", "guide"), start("Rename the pages", "pages")
    limits.read("CHANGELOG.md")
    login.edit(TOKEN, "two", "refresh tokens")
    login.edit("CHANGELOG.md", "release\n", "release\n- Refresh tokens\n")
    login.shell("dibs commit -m 'Refresh tokens' && git push -q origin login")
    login.event("Stop")
    assert limits.write("CHANGELOG.md", "- Limit calls\n- First release\n").blocked
    limits.shell("dibs merge CHANGELOG.md")
    limits.edit(ROUTES, "two", "limit(100)")
    limits.shell("dibs commit -m 'Limit calls'")
    limits.edit("README.md", "one", "At most 100 calls a minute.")
    writer.edit("README.md", "three", "See the guide.")
    writer.subagent().edit("docs/guide.md")
    mover.shell("dibs claim app --reason 'rename the pages'")
    assert mover.bash("git reset --hard").blocked
    world.put("notes.txt", "By no agent.\n")


async def draw(repo: Path, size: tuple[int, int], *, light: bool) -> str:
    workspace = Workspace.open(str(repo))
    dashboard = Dashboard(workspace, callers.of_session(workspace, None, None), light=light)
    async with dashboard.run_test(size=size) as pilot, asyncio.timeout(60):
        while not (dashboard.board.agents.rows and dashboard.board.uncommitted.rows):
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
    parser.add_argument("--size", default="110x36")
    parser.add_argument("--light", action="store_true")
    options = parser.parse_args()
    columns, lines = map(int, options.size.split("x"))
    with sealed() as scratch, closing(World(scratch, dict(os.environ))) as world:
        stage(world)
        svg = asyncio.run(draw(world.repo, (columns, lines), light=options.light))
    options.file.write_text(self_contained(svg), encoding="utf-8")


if __name__ == "__main__":
    main()
