"""What all the hooks together add to one Write in real Claude Code, against the Go tool's single check.

One client for each set-up, and one with no hooks, take turns, so that noise falls on all alike.
"""

import argparse
import json
import os
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.parts import add_worktrees_and_claims
from benchmarks.server import CONTENT, peer_hook, peer_name, peer_option
from benchmarks.timing import Row, report, sealed
from tests.support.hosts.claude import Claude
from tests.support.world import World

WARM_UP = 10
INSTALLS = {"served": "", "crowded": "", "alone": "--no-mcp", "asynchronous": ""}
SETTINGS = ".claude/settings.local.json"


def client_in(folder: Path) -> Claude:
    (folder / "bin").mkdir(parents=True)
    (folder / ".gitconfig").write_text((Path.home() / ".gitconfig").read_text())
    path = os.pathsep.join([str(folder / "bin"), os.environ["PATH"]])
    return Claude(World(folder, {**os.environ, "HOME": str(folder), "PATH": path}))


def set_ups(scratch: Path, peer: Path | None) -> dict[str, Claude]:
    clients = {name: client_in(scratch / name) for name in ("none", "peer", "empty", *INSTALLS)}
    hook = {"matcher": "Write|Edit", "hooks": [{"type": "command", "command": peer_hook(peer)}]}
    clients["peer"].world.put(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [hook]}}))
    for name, flags in INSTALLS.items():
        clients[name].world.ok(f"dibs hook install claude {flags}")
    add_worktrees_and_claims(clients["crowded"].world.repo)
    settings = json.loads(clients["asynchronous"].world.text(SETTINGS))
    before, after = (settings["hooks"][event][0]["hooks"][0] for event in ("PreToolUse", "PostToolBatch"))
    after["async"] = True
    clients["asynchronous"].world.put(SETTINGS, json.dumps(settings))
    # Each is started as dibs's is: the first by a shell, and the second directly.
    before.update(command="/bin/true || echo")
    after.update({"command": "/bin/true", "args": [], "async": False})
    empty = {event: settings["hooks"][event][:1] for event in ("PreToolUse", "PostToolBatch")}
    clients["empty"].world.put(SETTINGS, json.dumps({"hooks": empty}))
    return clients


def median_write(client: Claude, writes: int, turn: threading.Semaphore, then: threading.Semaphore) -> float:
    def take_turn() -> None:
        if not turn.acquire(timeout=120):
            raise TimeoutError("another client has stopped")
        time.sleep(0.1)  # the last client, and its background hook, must go idle

    calls = (client.write(f"f{number}.py", CONTENT) for number in range(WARM_UP + writes))
    run = client.run([step for call in calls for step in (take_turn, call, then.release)], timeout=1200)
    done = [result.seconds for result in run.results if not result.is_error]
    if len(done) != WARM_UP + writes:
        raise SystemExit(f"a Write failed: {run.stdout}{run.stderr}")
    return statistics.median(done[WARM_UP:]) * 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    peer_option(parser)
    parser.add_argument("--writes", type=int, default=100)
    options = parser.parse_args()
    with sealed() as scratch:
        clients = set_ups(scratch, options.peer)
        turns = [threading.Semaphore(int(at == 0)) for at in range(len(clients))]
        with ThreadPoolExecutor(len(clients)) as pool:
            writes = [options.writes] * len(clients)
            medians = pool.map(median_write, clients.values(), writes, turns, [*turns[1:], turns[0]])
            took = dict(zip(clients, medians, strict=True))
        for name in INSTALLS:  # a hook that does not run is fast
            if not clients[name].world.json("dibs history f0.py --json"):
                raise SystemExit(f"the {name} hooks did not see the Writes")
    added = {name: ms - took["none"] for name, ms in took.items()}
    unit = peer_name(options.peer)
    return report(
        [
            Row("a Write with no hooks", took["none"], unit="ms"),
            Row(f"added by {unit}", added["peer"], unit="ms"),
            Row("added by dibs / that", added["served"] / added["peer"], 1.0),
            Row("  with 20 worktrees and 10,000 claims / with none", added["crowded"] / added["served"], 1.2),
            Row(f"added by two hooks that do nothing / {unit}", added["empty"] / added["peer"]),
            Row(
                f"added by dibs if its second hook were asynchronous / {unit}",
                added["asynchronous"] / added["peer"],
            ),
            Row(f"added by dibs with no server / {unit}", added["alone"] / added["peer"]),
        ]
    )


if __name__ == "__main__":
    raise SystemExit(main())
