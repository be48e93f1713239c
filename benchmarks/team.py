"""The team's store on a throwaway PostgreSQL: round trips, claims beside pgbench, and many projects."""

import itertools
import json
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import dibs
from benchmarks.timing import Row, medians, report, repository, run, sealed
from dibs.agents import callers
from dibs.claims import claiming, releases
from dibs.hosts import Request
from dibs.inbox import notes
from dibs.server import answering
from dibs.workspace import Workspace
from tests.support.postgres import PROGRAMS, Link, running, sql

STANDING = 10  # claims, and notes, that each project holds throughout
LAUNCH = str(Path(dibs.__file__).with_name("launch.py"))


class Client:
    """Acts as ``dibs mcp`` does: one process, and a new workspace for each request."""

    def __init__(self, root: Path, url: str, project: str) -> None:
        self.root = root
        self.env = {"DIBS_STORE": url, "DIBS_PROJECT": project}
        self._numbers = itertools.count()
        for number in range(STANDING):
            self.claim(f"held{number}", f"holder{number}")
            workspace = self.workspace()
            notes.send(workspace, callers.of_session(workspace, "writer", None), f"note {number}")

    def workspace(self) -> Workspace:
        os.environ.update(self.env)
        return Workspace.open(str(self.root))

    def claim(self, path: str, name: str) -> None:
        workspace = self.workspace()
        actor = callers.of_session(workspace, name, None)
        assert claiming.claim(workspace, claiming.request(workspace, actor, [path])).lease

    def timed_claim(self) -> float:
        """Of a new path. Its release is not timed."""
        start = time.perf_counter()
        self.claim(f"new{next(self._numbers)}", "claimer")
        took = time.perf_counter() - start
        workspace = self.workspace()
        assert releases.release(
            workspace, callers.of_session(workspace, "claimer", None), releases.Selection()
        )
        return took

    def decide(self) -> None:
        """Let an edit through."""
        os.environ.update(self.env)
        answer = answering.respond("claude", Request(self._edit(), [], os.environ, str(self.root)))
        assert answer.code == 0
        assert "not being enforced" not in answer.stdout

    def spawn_hook(self) -> None:
        os.environ.update(self.env)
        run(self.root, sys.executable, "-I", "-S", LAUNCH, "claude", stdin=json.dumps(self._edit()))

    def _edit(self) -> dict[str, object]:
        edit = {"file_path": str(self.root / "README.md"), "old_string": "A", "new_string": "The"}
        call = {"tool_name": "Edit", "tool_input": edit, "tool_use_id": f"call{next(self._numbers)}"}
        return {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(self.root), **call}


def seconds(act: Callable[[], object]) -> float:
    start = time.perf_counter()
    act()
    return time.perf_counter() - start


def through_a_link(root: Path, url: str) -> list[Row]:
    with Link(url) as link:
        client = Client(root, link.url, "linked")
        for _ in range(3):
            client.decide()
        trips = max(link.cost_of(client.decide)[0] for _ in range(20))
        healthy = medians({"hook": client.spawn_hook}, 5)["hook"]
        link.stalled = True
        first, later = seconds(client.spawn_hook), medians({"hook": client.spawn_hook}, 5)["hook"]
    return [
        Row("round trips in a warm hook decision", trips, 1, ""),
        Row("spawned hook, database well", healthy * 1000, unit="ms"),
        Row("spawned hook, first of a hang", first * 1000, 1000, "ms"),
        Row("spawned hook, later in the hang / database well", later / healthy, 1),
    ]


def against_pgbench(root: Path, url: str) -> list[Row]:
    """One client each, in turns, with every commit synced to disk."""
    pgbench = str(PROGRAMS / "pgbench")
    run(root, pgbench, "--initialize", "--quiet", url)
    client = Client(root, url, "busy")
    theirs, ours = [], []
    for _ in range(15):
        output = run(root, pgbench, "--no-vacuum", "--transactions=400", url)
        theirs.append(float(re.findall(r"tps = ([\d.]+)", output)[0]))
        ours.append(1 / statistics.mean(client.timed_claim() for _ in range(100)))
    tps, rate = statistics.median(theirs), statistics.median(ours)
    return [
        Row("pgbench transactions", tps, unit="/s"),
        Row("claims", rate, unit="/s"),
        Row("pgbench transactions / claims", tps / rate, 4),
    ]


def with_many_projects(root: Path, one: str, many: str) -> list[Row]:
    alone = Client(root, one, "project0")
    among = [Client(root, many, f"project{number}") for number in range(100)][50]
    decisions = medians({"alone": alone.decide, "among": among.decide}, 300)
    claimed = zip(*((alone.timed_claim(), among.timed_claim()) for _ in range(300)), strict=True)
    claim_alone, claim_among = map(statistics.median, claimed)
    return [
        Row("warm hook decision", decisions["alone"] * 1000, unit="ms"),
        Row("hook decision, 100 projects / 1", decisions["among"] / decisions["alone"], 1.25),
        Row("claim, 100 projects / 1", claim_among / claim_alone, 1.25),
    ]


def main() -> int:
    with sealed() as scratch, running() as server:
        root = repository(scratch / "repo")
        for name in ("one", "many"):
            sql(server.admin, f"CREATE DATABASE {name} OWNER team")
        rows = with_many_projects(root, server.url("team", "one"), server.url("team", "many"))
        rows += against_pgbench(root, server.database())
        rows += through_a_link(root, server.database())
    return report(rows)


if __name__ == "__main__":
    raise SystemExit(main())
