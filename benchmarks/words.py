"""What it costs to tell two authors' words apart, in CPU time, as a line gets longer and a file gets more lines."""

import json
import resource
import statistics
from collections.abc import Callable
from pathlib import Path

from benchmarks.timing import DIBS, Row, report, repository, run, sealed

ROUNDS = 3
FILE = "shared.js"
ALICE, BOB = ("[first]", "[first,alice]"), ("alice]", "alice,bob]")


def minified(size: int) -> str:
    calls = "".join(f"f{number:06}(a,b);" for number in range(size // 26))
    return f"{calls}g([first]);{calls.replace('f', 'h')}\n"


def spread(lines: int) -> str:
    calls = [f"f{number}(a, b);\n" for number in range(lines)]
    return "".join([*calls[: lines // 2], "g([first]);\n", *calls[lines // 2 :]])


def edit(root: Path, agent: str, old: str, new: str) -> None:
    """One Edit, as a host makes it."""
    file = root / FILE
    call = {"session_id": agent, "cwd": str(root), "tool_name": "Edit", "tool_use_id": agent}
    call["tool_input"] = {"file_path": str(file), "old_string": old, "new_string": new}
    hook = (DIBS, "hook", "claude", "--agent", agent)
    run(root, *hook, stdin=json.dumps({**call, "hook_event_name": "PreToolUse"}))
    file.write_text(file.read_text().replace(old, new))
    run(root, *hook, stdin=json.dumps({**call, "hook_event_name": "PostToolUse"}))


def cpu_seconds(act: Callable[[], object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    act()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def commit_of_the_second(root: Path, text: str) -> float:
    """Beyond dibs's own start."""
    repository(root, {FILE: text})
    edit(root, "alice", *ALICE)
    edit(root, "bob", *BOB)
    took = cpu_seconds(lambda: run(root, DIBS, "commit", "--agent", "bob", "-m", "mine"))
    if run(root, "git", "show", f"HEAD:{FILE}").replace(" ", "") != text.replace(
        "[first]", "[first,bob]"
    ).replace(" ", ""):
        raise SystemExit("the commit does not hold just bob's words")
    return took - cpu_seconds(lambda: run(root, DIBS, "commit", "--help"))


def main() -> int:
    cases = {
        "short": minified(100_000),
        "long": minified(1_000_000),
        "few": spread(2000),
        "many": spread(20_000),
    }
    with sealed() as scratch:
        rounds = [
            {name: commit_of_the_second(scratch / f"{name}{each}", text) for name, text in cases.items()}
            for each in range(ROUNDS)
        ]
    took = {name: statistics.median(each[name] for each in rounds) for name in cases}
    return report(
        [
            Row("a commit by words in a line of 1 MB", took["long"], unit="s"),
            Row("that / a line of 100 kB", took["long"] / took["short"], 10),
            Row("a commit by words in a file of 20,000 lines", took["many"], unit="s"),
            Row("that / 2,000 lines", took["many"] / took["few"], 10),
        ]
    )


if __name__ == "__main__":
    raise SystemExit(main())
