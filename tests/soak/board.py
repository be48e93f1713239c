"""What the agents and the saboteur share outside dibs, and so can check it against."""

import ctypes
import multiprocessing
import os
import time
from collections import Counter

from dibs.system import files

AREAS = 24
SHARED_FILES = 8
# Worst of all is a jump just past the lifetime of a lock or of an actor.
COMMAND_FILES = [f"commands/{number}.txt" for number in range(3)]
JUMPS = (-7200, -1900, -310, 0, 310, 1900, 7200)


class Board:
    """Shared memory with no lock, so that no kill can wedge it. Each slot has one writer at a time."""

    def __init__(self, root, agents):
        self.repo, self.state, self.ledger = root / "repo", root / "disk/state", root / "ledger"
        self.done = multiprocessing.RawArray(ctypes.c_int64, agents)
        self.served = multiprocessing.RawArray(ctypes.c_int64, agents)  # hooks that a server answered
        self.holder = multiprocessing.RawArray(ctypes.c_int64, AREAS)  # by the acknowledgements alone
        self.writer = multiprocessing.RawArray(ctypes.c_int64, SHARED_FILES)
        self.writer_era = multiprocessing.RawArray(ctypes.c_int64, SHARED_FILES)
        self.era = multiprocessing.RawValue(ctypes.c_int64)  # goes up around each disturbance
        self.disk_era = multiprocessing.RawValue(ctypes.c_int64)  # odd while the disk is full
        self.offset = multiprocessing.RawValue(ctypes.c_int64)
        self.stop = multiprocessing.RawValue(ctypes.c_bool)

    def skew_the_clock(self):
        """The times of files go along, as they would."""
        real, changed_at = time.time, files.changed_at
        time.time = lambda: real() + self.offset.value
        files.changed_at = lambda stat: changed_at(stat) + self.offset.value

    def write(self, kind, text=""):
        with self.ledger.open("a") as ledger:
            ledger.write(f"{kind} {text!r}\n" if kind == "VIOLATION" else f"{kind} {text}\n")

    def read(self, kind):
        lines = self.ledger.read_text().splitlines()
        return [line.partition(" ")[2] for line in lines if line.startswith(f"{kind} ")]

    def tally(self):
        return Counter(line.partition(" ")[0] for line in self.ledger.read_text().splitlines())

    def is_damaged(self, key):
        return any(key in name for name in self.read("damaged"))


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return pid != os.getpid() and stat.read().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False
