"""A seeded day in one checkout, beside a twin in which every agent has a real worktree and uses git alone.

Each agent has places of its own in a shared file. Their lines alternate there, so neighbours' lines always touch.
Git could not merge those, so the twin's merge driver, which the forges use too, takes each place's latest change.
"""

import random
import sys
from collections import Counter
from dataclasses import dataclass

import pytest

from tests.ownlines.menu import dibs
from tests.support.suites import full

AGENTS, PLACES, STEPS = 3, 12, 60
MOVES = {"start", "edit", "commit", "amend", "push", "shelve", "switch_back", "review", "sync", "rebase"}
MOVES |= {"land_by_merge", "land_by_squash", "land_by_rebase"}
SHARED = "shared.txt"
DRIVER = """\
import re, sys
def places(file): return re.findall(r"(?m)^place .*\\n(?:extra .*\\n)*", open(file).read())
base, ours, theirs = map(places, sys.argv[1:])
open(sys.argv[2], "w").write("".join(t if o == b else o for b, o, t in zip(base, ours, theirs, strict=True)))
"""


@dataclass
class Worker:
    """One agent, and its twin's worktree."""

    number: int
    agent: object
    twin: object
    branch: str = ""
    is_shelved: bool = False
    is_pushed: bool = False
    is_merged: bool = False
    has_review: bool = False


class Day:
    def __init__(self, world, seed):
        self.world, self.random, self.counter = world, random.Random(seed), iter(range(10_000))
        world.put(SHARED, "".join(f"place {number} start\n" for number in range(PLACES)))
        world.put(".gitattributes", f"{SHARED} merge=places\n")
        (world.root / "driver.py").write_text(DRIVER)
        world.ok("git add -A && git commit -qm shared")
        world.ok("git clone -q --bare . ../hub.git && git clone -q --bare . ../twin-hub.git")
        world.ok("git remote add origin ../hub.git && git fetch -q && git branch -qu origin/main")
        driver = f"-c 'merge.places.driver={sys.executable} -S {world.root}/driver.py %O %A %B'"
        for hub, clone in (("hub", "forge"), ("twin-hub", "twin-forge"), ("twin-hub", "twin")):
            world.ok(f"git clone -q {driver} ../{hub}.git ../{clone}")
        self.twin, self.workers, self.made = world.root / "twin", [], Counter()
        for number in range(AGENTS):
            world.ok(f"git worktree add -q --detach ../agent{number}", self.twin)
            self.workers.append(Worker(number, world.agent(), world.root / f"agent{number}"))

    def step(self):
        """The rarer a move has been, the likelier it is."""
        worker = self.random.choice(self.workers)
        moves = self.moves_of(worker)
        [move] = self.random.choices(moves, [1 / (1 + self.made[each.__name__]) for each in moves])
        print(worker.number, move.__name__, worker.branch)  # for the report of a failure
        self.made[move.__name__] += 1
        move(worker)
        self.compare()

    def moves_of(self, worker):
        landings = [self.land_by_merge, self.land_by_squash, self.land_by_rebase]
        if not worker.branch:
            return [self.start]
        if worker.is_merged:
            return [self.sync]
        if worker.is_shelved:
            return [self.switch_back]
        has_commits = self.git(worker, "diff --name-only main...HEAD")
        if self.git(worker, "status --porcelain"):
            return [self.edit, self.commit, self.commit, *([self.amend] if has_commits else [])]
        if worker.has_review:
            return [self.sync, self.sync, self.rebase, self.random.choice(landings)]
        if not has_commits:
            return [self.edit]
        onwards = [self.review, self.review, *landings] if worker.is_pushed else [self.push] * 4
        return [self.edit, self.edit, self.edit, self.shelve, self.rebase, *onwards]

    def git(self, worker, words):
        return self.world.ok(f"git {words}", worker.twin)

    def start(self, worker):
        worker.branch = f"feature{next(self.counter)}"
        dibs(worker.agent, f"switch -c {worker.branch}")
        self.git(worker, f"switch -qc {worker.branch} main")

    def edit(self, worker):
        word = f"word{next(self.counter)}"
        if self.random.random() < 0.2:
            assert not worker.agent.write(f"{worker.number}-{word}.txt", f"{word}\n").blocked
            (worker.twin / f"{worker.number}-{word}.txt").write_text(f"{word}\n")
            return
        place, text = self.place_of(worker), (worker.twin / SHARED).read_text()
        old = places(text)[place]
        first, *extras = old.splitlines(keepends=True)
        choices = [
            f"place {place} {word}\n{''.join(extras)}",
            f"{old}extra {word}\n",
            first if extras else f"{old}extra {word}\n",
        ]
        new = self.random.choice(choices)
        worker.agent.read(SHARED)
        assert not worker.agent.edit(SHARED, old, new).blocked
        (worker.twin / SHARED).write_text(text.replace(old, new))

    def place_of(self, worker):
        return self.random.randrange(worker.number, PLACES, AGENTS)

    def commit(self, worker, flag=""):
        message = f"-m change{next(self.counter)}"
        dibs(worker.agent, f"commit {flag} {message}")
        self.git(worker, f"add -A && git commit -q --allow-empty {flag} {message}")
        worker.is_pushed = False

    def amend(self, worker):
        self.commit(worker, "--amend")

    def push(self, worker):
        for folder in (self.world.repo, worker.twin):
            self.world.ok(f"git push -q --force-with-lease origin {worker.branch}", folder)
        worker.is_pushed = True

    def shelve(self, worker):
        dibs(worker.agent, "shelve")
        worker.is_shelved = True

    def switch_back(self, worker):
        dibs(worker.agent, f"switch {worker.branch}")
        worker.is_shelved = False

    def in_both_forges(self, command):
        for forge in ("forge", "twin-forge"):
            self.world.ok(f"git fetch -q && {command}", self.world.root / forge)

    def rewording(self, worker):
        return f"sed -i -E 's/^(place {self.place_of(worker)}) .*/\\1 review{next(self.counter)}/' {SHARED}"

    def review(self, worker):
        change = f"{self.rewording(worker)} && git commit -qam review{next(self.counter)}"
        self.in_both_forges(
            f"git checkout -q origin/{worker.branch} && {change} && git push -q origin HEAD:{worker.branch}"
        )
        worker.has_review = True

    def land_by_merge(self, worker):
        self.land(worker, f"git merge -q --no-ff --no-edit origin/{worker.branch}")

    def land_by_squash(self, worker):
        title = f"Pull request {next(self.counter)}"
        self.land(worker, f"git merge -q --squash origin/{worker.branch} && git commit -qm '{title}'")

    def land_by_rebase(self, worker):
        rebase = "GIT_COMMITTER_NAME=forge git rebase -qf origin/main"
        self.land(worker, f"git checkout -q origin/{worker.branch} && {rebase}")

    def land(self, worker, how):
        self.in_both_forges(f"git checkout -q origin/main && {how} && git push -q origin HEAD:main")
        worker.is_merged = True

    def sync(self, worker, flag=""):
        dibs(worker.agent, f"sync {flag}")
        self.world.ok("git pull -q --ff-only", self.twin)
        if worker.has_review and not worker.is_merged:
            self.git(worker, f"merge -q --ff-only origin/{worker.branch}")
            worker.has_review = False
        for each in (each for each in self.workers if each.is_merged):
            self.git(each, f"checkout -q --detach main && git branch -qD {each.branch}")
            self.workers[each.number] = Worker(each.number, each.agent, each.twin)

    def rebase(self, worker):
        self.sync(worker, "--rebase")
        self.git(worker, "rebase -q main")
        worker.is_pushed = False

    def compare(self):
        trees = "git for-each-ref --format='%(refname) %(tree) %(subject)' refs/heads"
        assert self.world.ok(trees) == self.world.ok(trees, self.twin)
        expected, head = files_in(self.twin), places((self.twin / SHARED).read_text())
        for worker in (each for each in self.workers if each.branch and not each.is_shelved):
            theirs = files_in(worker.twin)
            head[worker.number :: AGENTS] = places(theirs[SHARED])[worker.number :: AGENTS]
            expected |= {name: text for name, text in theirs.items() if name.startswith(f"{worker.number}-")}
        assert files_in(self.world.repo) == expected | {SHARED: "".join(head)}


def places(text):
    return [f"place {each}" for each in text.split("place ")[1:]]


def files_in(folder):
    return {file.name: file.read_text() for file in folder.glob("*.txt")}


@pytest.mark.parametrize("seed", [full(seed) for seed in range(5)])
def test_every_branch_equals_its_twins_and_the_files_hold_them_all(world, seed):
    day = Day(world, seed)
    while day.made.total() < STEPS or MOVES - day.made.keys():
        day.step()
