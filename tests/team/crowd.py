"""``crowd.py FOLDER NAME...``: a process for each name claims, releases and writes notes until it is killed.

Each records what it was told in ``FOLDER/NAME.jsonl``. Times are monotonic: that clock is not skewed,
is the same for all of them, and owes nothing to the store under test.
"""

import itertools
import json
import os
import random
import sys
import time
from contextlib import suppress

from dibs.agents import callers
from dibs.claims import claiming, releases
from dibs.errors import StoreUnavailable
from dibs.inbox import notes
from dibs.workspace import Workspace

SHORT, LONG = 6, 3600


class Client:
    def __init__(self, folder, name):
        self.name, self.dice = name, random.Random(name)
        self.file = os.open(os.path.join(folder, f"{name}.jsonl"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.workspace = Workspace.open(os.getcwd())
        self.actor = callers.of_session(self.workspace, name, None)

    def record(self, what, **details):
        entry = {"what": what, "by": self.name, "at": time.monotonic(), **details}
        os.write(self.file, json.dumps(entry).encode() + b"\n")

    def run(self):
        self.record("start", pid=os.getpid())
        parent = os.getppid()
        for turn in itertools.count():
            if os.getppid() != parent:
                return
            try:
                self.dice.choices([self.contend, self.keep, self.note], [10, 1, 2])[0](turn)
            except StoreUnavailable:
                self.record("failure")
                time.sleep(0.5)

    def contend(self, _):
        path = f"area{self.dice.randrange(20)}" + self.dice.choice(["", "/a", "/b", "/c"])
        if lease := self.claim(path, SHORT):
            time.sleep(self.dice.random() / 5)
            self.record("releasing", id=lease.id)
            freed = releases.release(self.workspace, self.actor, releases.Selection((lease.id,)))
            self.record("released", id=lease.id, found=bool(freed))

    def keep(self, turn):
        self.claim(f"kept/{self.name}/{turn}", LONG)

    def note(self, turn):
        self.record("note", id=notes.send(self.workspace, self.actor, f"turn {turn}").id)

    def claim(self, path, ttl):
        asked = time.monotonic()
        wanted = claiming.request(self.workspace, self.actor, [path], ttl=f"{ttl}s")
        if lease := claiming.claim(self.workspace, wanted).lease:
            self.record("grant", id=lease.id, path=path, until=asked + ttl)
        else:
            self.record("denial")
        return lease


if __name__ == "__main__":
    Workspace.open(os.getcwd()).store.address()  # imports psycopg once for all of them
    for each in sys.argv[2:]:
        if os.fork() == 0:
            Client(sys.argv[1], each).run()
            os._exit(0)
    with suppress(ChildProcessError):
        while True:
            os.wait()
