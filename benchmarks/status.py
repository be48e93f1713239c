"""What ``dibs status`` costs with 50 agents in 20 worktrees, against one ``git status`` in each."""

import json
import os
import shutil
import sys
import time
from contextlib import closing
from pathlib import Path

from benchmarks.fleet import FILES, WORKTREES
from benchmarks.timing import DIBS, Row, medians, report, run, sealed
from tests.support.agent import Agent
from tests.support.world import World

AGENTS, ENDED, FILES_EACH = 50, 5, 3


def path_of(number: int) -> str:
    return f"pkg{number % 100}/file{number}.py"


def stage(world: World) -> tuple[list[Path], list[Agent]]:
    """Every agent has a task and uncommitted lines in three files. Five more have ended, leaving a commit too."""
    for number in range(FILES):
        world.put(path_of(number), "".join(f"value{line} = {number}\n" for line in range(30)))
    world.ok("git add -A && git commit -qm files")
    roots = [world.repo, *(world.worktree(f"../worktree{number}") for number in range(1, WORKTREES))]
    time.sleep(1)  # git trusts an index only for files that are older than it
    for root in roots:
        run(root, "git", "status")
    agents = [world.agent(roots[number % WORKTREES]) for number in range(AGENTS + ENDED)]
    for number, agent in enumerate(agents):
        agent.event("UserPromptSubmit", prompt=f"Task {number}")
        paths = [path_of(number * FILES_EACH + each) for each in range(FILES_EACH)]
        for path in paths:
            agent.edit(path, "value7", "renamed")
        if number >= AGENTS:
            agent.shell(f"git commit -qm done {paths[0]}")
            agent.end()
    return roots, agents[:AGENTS]


def measure(world: World, roots: list[Path], agents: list[Agent]) -> list[Row]:
    def git_status() -> None:
        for root in roots:
            run(root, "git", "status", "--porcelain")

    def status() -> None:
        run(world.repo, DIBS, "status")

    def edit() -> None:
        for agent in agents[:5]:
            agent.write(f"{agent.session}.py", f"at = {time.time()}\n")
        time.sleep(0.05)

    shown = json.loads(run(world.repo, DIBS, "status", "--json"))
    if (sum(bool(each["uncommitted"]) for each in shown["agents"]), len(shown["left"])) != (
        AGENTS + ENDED,
        2 * ENDED,
    ):
        raise SystemExit("the status is incomplete")
    cases = {
        "git": git_status,
        "unchanged": status,
        "edit": edit,
        "after edits in 5 worktrees": status,
        "forget": lambda: shutil.rmtree(world.state / "local/cache"),
        "with nothing cached": status,
    }
    seconds = medians(cases, rounds=9)
    rows = [Row(f"git status in {WORKTREES} worktrees of {FILES} files", 1000 * seconds["git"], unit="ms")]
    return rows + [
        Row(f"dibs status, {name} / that", seconds[name] / seconds["git"], 2)
        for name, case in cases.items()
        if case is status
    ]


def main() -> int:
    with sealed() as scratch, closing(World(scratch, dict(os.environ))) as world:
        return report(measure(world, *stage(world)))


if __name__ == "__main__":
    sys.exit(main())
