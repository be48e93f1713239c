"""``switch``, ``shelve``, ``commit`` and the hooks, with 20 applied branches in a repository of 50,000 files.

python -m benchmarks.applied_branches [FILES]

It goes by processor time, git's included, so a busy machine disturbs it little. Hooks are answered as by a server.
"""

import itertools
import os
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

from benchmarks.hook import in_process, payload
from benchmarks.own_lines import FILES, SHARED, large_repository, name
from benchmarks.timing import DIBS, Row, report, run, sealed
from dibs import Dibs

BRANCHES, ROUNDS = 20, 5
numbers = itertools.count(1)


def used() -> float:
    children = getrusage(RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def costs(cases: Mapping[str, Callable[[], object]], rounds: int = ROUNDS) -> dict[str, float]:
    """The cases take turns, after a warm-up."""
    samples: dict[str, list[float]] = {case: [] for case in cases}
    for _ in range(rounds + 1):
        for case, work in cases.items():
            start = used()
            work()
            samples[case].append(used() - start)
    return {case: statistics.median(times[1:]) for case, times in samples.items()}


def call(root: Path, agent: str, tool: str, work: Callable[[], object], **arguments: str) -> None:
    given = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"call{next(numbers)}"}
    os.environ["DIBS_AGENT"] = agent
    if '"deny"' in (said := in_process(root, payload(root, "PreToolUse", agent, **given))):
        raise SystemExit(f"the hook refused: {said}")
    work()
    in_process(root, payload(root, "PostToolUse", agent, **given))
    del os.environ["DIBS_AGENT"]


def edit(root: Path, agent: str, path: str, line: int = 0) -> None:
    file = root / path
    text = file.read_text()
    old = text.splitlines(keepends=True)[line]
    new = f"{old.partition('=')[0]}= {next(numbers)}_0\n"
    change = {"file_path": str(file), "old_string": old, "new_string": new}
    call(root, agent, "Edit", lambda: file.write_text(text.replace(old, new)), **change)


def hooks(root: Path) -> dict[str, float]:
    time.sleep(1.1)  # git rereads files as new as an index
    run(root, "git", "status")
    return costs(
        {
            "edit": lambda: edit(root, "editor", name(100)),
            "command": lambda: call(root, "editor", "Bash", lambda: None, command="python3 build.py"),
        },
        rounds=3 * ROUNDS,
    )


def commands(root: Path) -> dict[str, float]:
    def dibs(*words: str) -> Callable[[], object]:
        return lambda: run(root, DIBS, *words, "--agent", "agent0")

    return costs(
        {
            "start": lambda: run(root, DIBS, "commit", "--help"),  # it imports all that the commands do
            "edit": lambda: edit(root, "agent0", SHARED),
            "commit": dibs("commit", "-m", "more"),
            "shelve": dibs("shelve"),
            "switch": dibs("switch", "feature0"),
        }
    )


def plain_commit(root: Path) -> float:
    def commit() -> None:
        (root / name(101)).write_text(f"value = {next(numbers)}_0\n")
        run(root, "git", "commit", "-am", "all")

    return costs({"git": commit})["git"]


def main(count: int) -> int:
    """Each branch changes a file of its own, and a line of one that all of them share.

    The hooks are compared with those beside the same agents and lines, before any of that is committed.
    """
    with sealed() as scratch:
        root = large_repository(scratch, count)
        git = plain_commit(root)
        alone = hooks(root)
        for number in range(BRANCHES):
            edit(root, f"agent{number}", name(number))
            edit(root, f"agent{number}", SHARED, number)
        with_none = hooks(root)
        for number in range(BRANCHES):
            Dibs(root, agent=f"agent{number}").commit("feature", branch=f"feature{number}")
        with_all, took = hooks(root), commands(root)
    return report(
        [
            Row("git commit -a", git * 1000, unit="ms"),
            Row("dibs's own start", took["start"] * 1000, unit="ms"),
            *(
                Row(f"dibs {each}, beyond its start", (took[each] - took["start"]) / git, 4)
                for each in ("switch", "shelve", "commit")
            ),
            Row("hooks around an edit / with no branch", with_all["edit"] / with_none["edit"], 1.2),
            Row("hooks around a command / with no branch", with_all["command"] / with_none["command"], 1.2),
            Row("hooks around an edit / with no other agent", with_all["edit"] / alone["edit"]),
            Row("hooks around a command / with no other agent", with_all["command"] / alone["command"]),
        ]
    )


if __name__ == "__main__":
    raise SystemExit(main(int(sys.argv[1]) if sys.argv[1:] else FILES))
