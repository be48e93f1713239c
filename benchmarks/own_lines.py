"""``dibs commit`` and a second ``dibs try`` against ``git commit -a``, in a repository of 50,000 files."""

import itertools
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.timing import DIBS, Row, report, repository, run, sealed

FILES, ROUNDS = 50_000, 7
SHARED = "shared.py"
# It imports all that the command does.
START = (DIBS, "commit", "--help")


def name(number: int) -> str:
    return f"src/area{number // 2500}/package{number // 25}/module{number}.py"


def large_repository(scratch: Path, count: int) -> Path:
    """A repository of that many one-line modules, and a file of settings for the agents to share."""
    os.environ["TMPDIR"] = str(scratch)
    files = {name(number): f"value = {number}\n" for number in range(count)}
    root = repository(scratch / "repo", files | {SHARED: "".join(f"setting_{n} = 0\n" for n in range(200))})
    time.sleep(1.1)  # git rereads files as new as an index
    return root


def edit(root: Path, agent: str, line: int, value: int) -> None:
    """One Edit of the shared file, as a host makes it."""
    file = root / SHARED
    old = file.read_text().splitlines()[line]
    new = f"setting_{line} = {value}"
    call = {"session_id": agent, "cwd": str(root), "tool_name": "Edit", "tool_use_id": f"call{value}"}
    call["tool_input"] = {"file_path": str(file), "old_string": f"{old}\n", "new_string": f"{new}\n"}
    hook = (DIBS, "hook", "claude", "--agent", agent)
    run(root, *hook, stdin=json.dumps({**call, "hook_event_name": "PreToolUse"}))
    file.write_text(file.read_text().replace(f"{old}\n", f"{new}\n"))
    run(root, *hook, stdin=json.dumps({**call, "hook_event_name": "PostToolUse"}))


def seconds(root: Path, *command: str) -> float:
    start = time.perf_counter()
    run(root, *command)
    return time.perf_counter() - start


def measure(root: Path, values: Callable[[], int]) -> dict[str, float]:
    """The cases take turns. Each finds an edit by alice, and one by bob on the next line."""
    cases = {
        "start": START,
        "try": (DIBS, "try", "--agent", "alice", "--", "true"),
        "commit": (DIBS, "commit", "--agent", "alice", "-m", "mine"),
        "git": ("git", "commit", "-am", "all"),
    }
    samples: dict[str, list[float]] = {case: [] for case in cases}
    for _ in range(ROUNDS + 1):
        edit(root, "alice", 10, values())
        edit(root, "bob", 11, values())
        time.sleep(1.1)  # git rereads files as new as an index
        for case, command in cases.items():
            samples[case].append(seconds(root, *command))
    return {"first try": samples["try"][0]} | {
        case: statistics.median(times[1:]) for case, times in samples.items()
    }


def main(count: int) -> int:
    with sealed() as scratch:
        root = large_repository(scratch, count)
        run(root, "git", "status")
        took = measure(root, itertools.count(1).__next__)
    return report(
        [
            Row("git commit -a", took["git"] * 1000, unit="ms"),
            Row("dibs's own start", took["start"] * 1000, unit="ms"),
            Row("dibs commit, beyond its start", (took["commit"] - took["start"]) / took["git"], 3),
            Row("a second dibs try, beyond its start", (took["try"] - took["start"]) / took["git"], 3),
            Row("the first dibs try", took["first try"], unit="s"),
        ]
    )


if __name__ == "__main__":
    raise SystemExit(main(int(sys.argv[1]) if sys.argv[1:] else FILES))
