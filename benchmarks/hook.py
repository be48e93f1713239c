"""A hook with no server, `dibs claim`, the hooks around a shell command, and the guard on large files.

python -m benchmarks.hook [--peer PATH_TO_THE_GO_TOOL]
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.timing import DIBS, Row, bare_python, medians, report, repository, run, sealed
from dibs import Dibs, launch
from dibs.hosts import Request
from dibs.install.invocation import client_argv
from dibs.server import answering

HOOK = client_argv("claude", "--json", portable=False)
SOURCE = "".join(f"value_{number} = compute({number}, 'text')\n" for number in range(200))
IGNORED = "__pycache__/\n*.py[cod]\nnode_modules/\n/build\n.env\n*.log\n"
numbers = itertools.count()


def payload(repo: Path, event: str, session: str = "s", **call: object) -> str:
    return json.dumps({"hook_event_name": event, "session_id": session, "cwd": str(repo), **call})


def edit(repo: Path, event: str) -> str:
    change = {"file_path": str(repo / "src/app.py"), "old_string": "value", "new_string": "v"}
    return payload(repo, event, tool_name="Edit", tool_input=change, tool_use_id="call")


def with_claims(root: Path, count: int) -> Path:
    """Half of the claims are folders and half globs. One is made, and the others are copies of its file."""
    repo = repository(root, {"src/app.py": SOURCE, ".gitignore": IGNORED})
    if count:
        Dibs(repo, agent="other").claim("lib")
        (first,) = (repo / ".git/dibs/leases").iterdir()
        for number in range(1, count):
            pattern = f"src/part{number}/**" if number % 2 else f"**/part{number}/*.py"
            lease = json.loads(first.read_text()) | {
                "id": f"{number:x}",
                "agent": f"a{number}",
                "patterns": [pattern],
            }
            first.with_name(f"{number:x}.json").write_text(json.dumps(lease))
    run(repo, *HOOK, stdin=payload(repo, "SessionStart"))
    return repo


def spawn(repo: Path, event: str, command: list[str] = HOOK) -> Callable[[], None]:
    def case() -> None:
        if event == "PostToolUse":
            (repo / "src/app.py").write_text(f"{SOURCE}{next(numbers)}\n")
        if said := run(repo, *command, stdin=edit(repo, event)):
            raise SystemExit(f"the hook had something to say: {said}")

    return case


def peak_megabytes(repo: Path) -> float:
    """Measured from a small parent, since a child starts out with its parent's peak."""
    measure = (
        "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    )
    peak = int(run(repo, sys.executable, "-I", "-S", "-c", measure, *HOOK, stdin=edit(repo, "PreToolUse")))
    return peak / 1024 / (1024 if sys.platform == "darwin" else 1)


def spawned(scratch: Path, peer: str | None) -> list[Row]:
    repos = {count: with_claims(scratch / f"claims{count}", count) for count in (0, 1000, 10_000)}
    empty, fresh = repos[0], with_claims(scratch / "fresh", 0)
    cases = {"bare": bare_python, "before": spawn(empty, "PreToolUse"), "after": spawn(empty, "PostToolUse")}
    cases |= {f"{count} claims": spawn(repos[count], "PreToolUse") for count in (1000, 10_000)}
    cases["claim"] = lambda: run(fresh, DIBS, "claim", f"area{next(numbers)}", "--agent", "me")
    if peer:
        cases |= {
            f"peer {count}": spawn(repo, "PreToolUse", [peer, "hook", "claude"])
            for count, repo in repos.items()
        }
        cases["peer claim"] = lambda: run(fresh, peer, "claim", f"area{next(numbers)}", "--agent", "me")
    took = medians(cases, rounds=41)
    bare = took["bare"]
    rows = [
        Row("python -I -S -c pass", bare * 1000, unit="ms"),
        Row("a hook with no server, before an edit / bare", took["before"] / bare, 12),
        Row("a hook with no server, after an edit / bare", took["after"] / bare, 12),
        Row("its peak memory", peak_megabytes(repos[1000]), 25, "MB"),
        Row("with 1,000 claims / with none", took["1000 claims"] / took["before"], 1.5),
        Row("with 1,000 claims / bare", took["1000 claims"] / bare),
        Row("with 10,000 claims / bare", took["10000 claims"] / bare),
        Row("dibs claim / bare", took["claim"] / bare),
    ]
    if peer:
        rows += [
            Row(f"the Go tool's hook, {count:,} claims / bare", took[f"peer {count}"] / bare)
            for count in repos
        ]
        rows.append(Row("the Go tool's claim / bare", took["peer claim"] / bare))
    return rows


def in_process(repo: Path, text: str) -> str:
    answer = answering.respond("claude", Request(json.loads(text), ["--json"], os.environ, str(repo)))
    if answer.follow_up:
        answer.follow_up()
    return answer.stdout


def around_a_command(scratch: Path) -> list[Row]:
    """Beside a neighbour with a claim and 20 changed files."""
    repo = repository(scratch / "large", {f"d{n // 100}/f{n}.py": f"x = {n}\n" for n in range(50_000)})
    Dibs(repo, agent="other").claim("d0")
    for number in range(100, 120):
        call = {"tool_name": "Write", "tool_input": {"file_path": f"d1/f{number}.py", "content": "changed\n"}}
        in_process(repo, payload(repo, "PreToolUse", "neighbour", **call))
        (repo / f"d1/f{number}.py").write_text("changed\n")
        in_process(repo, payload(repo, "PostToolUse", "neighbour", **call))
    time.sleep(1.1)  # until then git rereads every file that is as new as its index
    run(repo, "git", "status")
    cases: dict[str, Callable[[], object]] = {"status": lambda: run(repo, "git", "status")}
    for kind, command in {"a test run": "npm test 2>&1 | tail", "a redirect": "npm test > out.txt"}.items():
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "call"}
        events = [payload(repo, event, **call) for event in ("PreToolUse", "PostToolUse")]
        cases[f"{kind}, in the server"] = lambda events=events: [in_process(repo, event) for event in events]
        cases[f"{kind}, with no server"] = lambda events=events: [
            run(repo, *HOOK, stdin=event) for event in events
        ]
    took = medians(cases)
    status = took.pop("status")
    rows = [
        Row(f"hooks around {name} / git status", seconds / status, 3 if "in the server" in name else None)
        for name, seconds in took.items()
    ]
    return [Row("git status, 50,000 files", status * 1000, unit="ms"), *rows]


def large_files(scratch: Path) -> list[Row]:
    """The guard's verdict on a stale write, after a neighbour has rewritten every other line."""
    repo = repository(scratch / "diffs")

    def case(kilobytes: int) -> Callable[[], None]:
        name, lines = f"{kilobytes}.py", range(kilobytes * 1024 // 34)
        old, new = (
            "".join(f"value_{n} = compute({n * (1 + odd * n % 2)}, 'x')\n" for n in lines) for odd in (0, 1)
        )
        (repo / name).write_text(old)
        run(repo, "git", "add", name)
        run(repo, "git", "commit", "-qm", name)
        theirs, stale = (
            {"tool_name": "Write", "tool_input": {"file_path": name, "content": text}} for text in (new, old)
        )
        in_process(repo, payload(repo, "PreToolUse", "neighbour", **theirs))
        (repo / name).write_text(new)
        in_process(repo, payload(repo, "PostToolUse", "neighbour", **theirs))

        def refuse() -> None:
            if "deny" not in in_process(repo, payload(repo, "PreToolUse", f"s{next(numbers)}", **stale)):
                raise SystemExit("a stale write was let through")

        return refuse

    took = medians({"1": case(1024), "4": case(4096)}, rounds=3)
    return [
        Row("refusing a stale write to a 1 MB file", took["1"] * 1000, unit="ms"),
        Row("the same for 4 MB / 1 MB (quadratic would be 16)", took["4"] / took["1"], 8),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=os.path.abspath, help="the Go tool's binary")
    parser.add_argument("--only", choices=["spawned", "command", "diff"])
    options = parser.parse_args()
    subprocess.run([sys.executable, "-m", "compileall", "-q", Path(launch.__file__).parent], check=True)
    with sealed() as scratch:
        parts = {
            "spawned": lambda: spawned(scratch, options.peer),
            "command": lambda: around_a_command(scratch),
            "diff": lambda: large_files(scratch),
        }
        return report([row for name, part in parts.items() if options.only in (None, name) for row in part()])


if __name__ == "__main__":
    sys.exit(main())
