"""Starts the agents, plays the saboteur, and gives the verdict."""

import argparse
import json
import math
import multiprocessing
import os
import random
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.timing import repository, sealed
from dibs import Dibs, cli, health, limits
from dibs.client import sockets
from dibs.server.eligibility import InstalledCode
from dibs.server.listening import answering_hooks
from tests import soak
from tests.soak import lines
from tests.soak.board import AREAS, COMMAND_FILES, JUMPS, SHARED_FILES, Board
from tests.soak.worker import Worker

PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]
# The limits are made small so that a short run reaches them too. This is what they then allow.
SMALL_LIMITS = {"JOURNAL_FILE_BYTES": 128 * limits.KB, "HISTORY_VERSIONS": 300, "CHANGES_PER_FILE": 20}
STATE_BYTES = 8 * limits.MB


class Saboteur:
    def __init__(self, board, seed, servers):
        self.board, self.seed, self.chance = board, seed, random.Random(seed)
        self.started = 0
        self.servers = [self.start_server() for _ in range(servers)]
        self.agents = [self.start(slot) for slot in range(len(board.done))]

    def start(self, slot):
        self.started += 1
        session = f"{self.seed}-{self.started}"
        return forked(lambda: Worker(self.board, slot, session).run())

    def start_server(self):
        """The half of ``dibs mcp`` that answers hooks. Being forked, it has the soak's clock and limits."""

        def serve():
            with answering_hooks(str(self.board.repo), InstalledCode(), cli.main):
                while not self.board.stop.value:
                    time.sleep(0.1)

        return forked(serve)

    def kill_a_server(self):
        slot = self.chance.randrange(len(self.servers))
        self.servers[slot].kill()
        self.servers[slot].join()
        self.board.write("crashed")
        self.servers[slot] = self.start_server()

    def kill(self):
        slot = self.chance.randrange(len(self.agents))
        self.agents[slot].kill()
        self.agents[slot].join()
        self.board.write("killed")
        self.agents[slot] = self.start(slot)

    def damage(self):
        kinds = ["leases", "agents", "notes", "alerts", "cache", "local/*", "local/logs", "history/objects"]
        found = sorted(self.board.state.glob(f"{self.chance.choice(kinds)}/[!.]*"))
        if not found:
            return
        victim = self.chance.choice(found)
        try:
            data = victim.read_bytes()
            with (
                victim.open("r+b") as file,
                self.disturbing("local/calls" in str(victim) or b"lines" in data),
            ):
                self.board.write("damaged", f"{victim.name} {holder_of(victim, data)}")
                file.seek(0)
                file.write(
                    self.chance.choice([b"", b"junk", data[: len(data) // 2], b"\0" * len(data), b"[1]"])
                )
                file.truncate()
        except FileNotFoundError:
            return

    def jump(self):
        with self.disturbing():
            self.board.offset.value = self.chance.choice(JUMPS)
        self.board.write("jumped")

    def fill_the_disk(self):
        filler = self.board.state.with_name("filler")
        with self.disturbing(), filler.open("wb", buffering=0) as file:
            self.board.disk_era.value += 1
            deadline = time.monotonic() + 0.3
            while time.monotonic() < deadline:
                try:
                    file.write(bytes(limits.MB))
                except OSError:  # full; keep it so as others free space
                    time.sleep(0.001)
            file.truncate(0)
            self.board.disk_era.value += 1
        self.board.write("filled")

    @contextmanager
    def disturbing(self, really=True):
        """Across these faults an edit lock may rightly lapse, and lines may lose their authors. Claims may not."""
        self.board.era.value += really
        try:
            yield
        finally:
            self.board.era.value += really


def forked(job):
    process = multiprocessing.get_context("fork").Process(target=job)
    process.start()
    return process


def holder_of(file, data):
    """Names a damaged lease as a rival would know it: by its process and its area."""
    try:
        lease = json.loads(data) if file.parent.name == "leases" else None
        area = re.search(r"area(\d+)", lease["patterns"][0])[1]
        return f"held-by-{lease['process'].split('/')[1]}-{area}."
    except (ValueError, TypeError, KeyError):
        return ""


def size_of(folder):
    total = 0
    for root, _, names in os.walk(folder):
        for name in names:
            try:
                total += os.path.getsize(os.path.join(root, name))
            except FileNotFoundError:
                continue
    return total


def parts_of(state):
    folders = [
        each for pattern in ("*", "local/*", "history/*") for each in state.glob(pattern) if each.is_dir()
    ]
    return {str(each.relative_to(state)): size_of(each) for each in folders}


def run(board, options):
    saboteur = Saboteur(board, options.seed, options.servers)
    faults = [saboteur.kill] * 6 + [saboteur.damage] * 6 + [saboteur.jump] * 2 + [saboteur.fill_the_disk]
    faults += [saboteur.kill_a_server] * 6 * bool(options.servers)
    deadline, largest = time.monotonic() + options.minutes * 60, 0
    for at in range(math.ceil(options.operations / options.calm)):
        if at % len(faults) == 0:
            saboteur.chance.shuffle(faults)
            largest = max(largest, size_of(board.state))
        faults[at % len(faults)]()
        # Counted from the fault's end: on a full disk, operations fail so fast that they would use it all up.
        due = sum(board.done) + options.calm
        while sum(board.done) < due and time.monotonic() < deadline:
            time.sleep(0.01)
        if time.monotonic() >= deadline:
            board.write("VIOLATION", f"only {sum(board.done)} operations were done in time")
            break
    board.stop.value = True
    for process in (*saboteur.agents, *saboteur.servers):
        process.join(60)
        if process.exitcode != 0:
            process.kill()
            board.write("VIOLATION", f"an agent or a server hung or crashed: {process.exitcode}")
    return max(largest, size_of(board.state))


def audit(board, largest):
    kept = "".join(path.read_text(errors="replace") for path in board.state.glob("notes/*.json"))
    for note in board.read("noted"):
        if f'"{note}"' not in kept and not board.is_damaged(note):
            board.write("VIOLATION", f"the acknowledged note {note} was lost")
    if left := Dibs(board.repo).status().leases:
        board.write("VIOLATION", f"{len(left)} claims outlived their agents")
    for fault in health.faults(str(board.state)):
        if "No space left" not in fault.error:
            board.write("VIOLATION", f"a hook broke: {fault.error}")
    if largest > STATE_BYTES:
        board.write(
            "VIOLATION", f"the state folder grew to {largest} bytes, and ended with {parts_of(board.state)}"
        )


def main():
    parser = argparse.ArgumentParser(description=soak.__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--agents", type=int, default=50)
    parser.add_argument("--servers", type=int, default=3, help="with 0, agents answer their own hooks")
    parser.add_argument("--operations", type=int, default=100_000)
    parser.add_argument("--calm", type=int, default=200, help="operations between two faults")
    parser.add_argument("--minutes", type=float, default=120, help="give up after this long")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.inside:  # a disk that can really fill up needs a mount of its own
        return subprocess.run(
            [*PRIVATE_MOUNTS, sys.executable, "-m", "tests.soak", *sys.argv[1:], "--inside"]
        ).returncode
    vars(limits).update(SMALL_LIMITS)
    with sealed() as root:
        sockets.folder = lambda: str(root / "sockets")  # in here every user is root, and would share root's
        board = Board(root, options.agents)
        names = [f"area{n}/file.py" for n in range(AREAS)] + [f"shared/{n}.py" for n in range(SHARED_FILES)]
        files = dict.fromkeys([*names, *COMMAND_FILES, "own/README"], "x\n")
        files |= dict.fromkeys(lines.FILES, lines.COMMITTED)
        repository(board.repo, files)
        with small_disk(board.state.parent):
            os.environ["DIBS_STATE_DIR"] = str(board.state)
            board.skew_the_clock()
            began = time.monotonic()
            audit(board, largest := run(board, options))
        one_of_each = {re.sub(r"\w*\d\w*", "", text): text for text in board.read("VIOLATION")}
        print(*list(one_of_each.values())[-20:], sep="\n")
        tally = board.tally()
        print(
            f"{sum(board.done)} operations in {time.monotonic() - began:.0f} s; state at most {largest // 1024} KB"
        )
        print(", ".join(f"{count} {kind}" for kind, count in sorted(tally.items())))
        print(f"{sum(board.served)} hooks were answered by a server")
        print(f"{tally['VIOLATION']} violations")
        return int(bool(tally["VIOLATION"]))


@contextmanager
def small_disk(folder: Path):
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


if __name__ == "__main__":
    sys.exit(main())
