"""What the hooks around a commit and a push cost with a server, in a long history with many branches."""

import argparse
import itertools
import os
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.timing import Row, medians, report, run, sealed
from tests.support.warm import WarmAgent, warm_agent
from tests.support.world import World


def grow(repo: Path, files: int, commits: int, branches: int) -> None:
    """One commit with all the files, then a line of small ones, with branches along it and on a remote."""

    def commit(number: int, paths: list[str]) -> str:
        text = f"{number}\n"
        changes = "".join(f"M 100644 inline {path}\ndata {len(text)}\n{text}" for path in paths)
        start = "from refs/heads/main^0\n" * (number == 0)
        who = f"committer t <t@example.com> {1_600_000_000 + number} +0000"
        return f"commit refs/heads/main\nmark :{number + 1}\n{who}\ndata {len(text)}\n{text}{start}{changes}"

    stream = [commit(0, [f"lib/d{number // 100}/f{number}.py" for number in range(files)])]
    stream += [commit(number, ["CHANGES"]) for number in range(1, commits)]
    marks = range(1, commits + 1, commits // branches)
    stream += [f"reset refs/heads/topic/{mark}\nfrom :{mark}\n" for mark in marks]
    run(repo, "git", "fast-import", "--quiet", stdin="".join(stream))
    run(repo, "git", "reset", "-q", "--hard")
    run(repo, "git", "clone", "-q", "--bare", ".", "../hub.git")
    run(repo, "git", "remote", "add", "origin", "../hub.git")
    run(repo, "git", "fetch", "-q")
    run(repo, "git", "gc", "-q")


def hooks_around(agent: WarmAgent, name: str, command: str) -> dict[str, Callable[[], object]]:
    """The hook before a command, the command, and the hooks after it. They must be called in turn."""
    calls = []

    def before() -> None:
        heard, call = agent.begin("Bash", command=command)
        assert not heard.blocked, heard.text
        calls.append(call)

    work = partial(run, agent.cwd, "sh", "-c", command)
    return {f"before {name}": before, name: work, f"after {name}": lambda: agent.finish(calls.pop())}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--commits", type=int, default=100_000)
    parser.add_argument("--branches", type=int, default=1000)
    options = parser.parse_args()
    with sealed() as scratch, closing(World(scratch, dict(os.environ))) as world:
        grow(world.repo, options.files, options.commits, options.branches)
        agent, neighbour = warm_agent(world), warm_agent(world)
        neighbour.write("theirs.py")
        neighbour.shell("git add theirs.py && git commit -qm theirs && git push -q origin main")
        neighbour.edit("README.md")
        numbers = itertools.count()
        commands = {
            "another command": "touch ../unrelated",
            "a commit": "git add mine.py && git commit -qm mine",
            "a push": "git push -q origin main",
            "an amend": "git commit -q --amend -m reworded",
            "a forced push": "git push -qf origin main",
        }
        cases: dict[str, Callable[[], object]] = {
            "edit": lambda: agent.write("mine.py", f"x = {next(numbers)}\n"),
            "status": partial(run, world.repo, "git", "status"),
        }
        for name, command in commands.items():
            cases |= hooks_around(agent, name, command)
        took = medians(cases)
        assert not world.faults(), world.faults()
    rows = [Row(f"git status, with {options.files:,} files", took["status"] * 1000, unit="ms")]
    for name in commands:
        ratio = (took[f"before {name}"] + took[f"after {name}"]) / took["status"]
        rows.append(Row(f"  the hooks around {name} / that", ratio, None if name == "another command" else 3))
    return report(rows)


if __name__ == "__main__":
    raise SystemExit(main())
