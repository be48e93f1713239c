"""A seeded day in one checkout, beside a twin in which every agent has a real worktree and uses git alone.

Each agent has places of its own in a shared file. Their lines alternate there, so neighbours' lines always touch.
Git could not merge those, so the twin's merge driver, which the forges use too, takes each place's latest change.
"""

import random
import sys
from dataclasses import dataclass

import pytest

from tests.ownlines.menu import dibs
from tests.support.suites import full

AGENTS, PLACES, STEPS = 3, 12, 45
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
        self.twin, self.workers = world.root / "twin", []
        for number in range(AGENTS):
            world.ok(f"git worktree add -q --detach ../agent{number}", self.twin)
            self.workers.append(Worker(number, world.agent(), world.root / f"agent{number}"))

    def step(self):
        worker = self.random.choice(self.workers)
        has_lines = bool(self.git(worker, "status --porcelain"))
        if not worker.branch:
            moves = [self.start]
        elif worker.is_merged:
            moves = [self.sync]
        elif worker.is_shelved:
            moves = [self.switch_back]
        elif has_lines:
            moves = [self.edit, self.commit, self.commit] + ([self.amend] if self.can_amend(worker) else [])
        elif worker.has_review:
            moves = [self.sync, self.rebase, self.merge]
        elif worker.is_pushed:
            moves = [self.edit, self.review, self.review, self.merge, self.merge, self.shelve, self.rebase]
        elif self.git(worker, "rev-list main..HEAD"):
            moves = [self.edit, self.push, self.push, self.push, self.shelve, self.rebase]
        else:
            moves = [self.edit]
        move = self.random.choice(moves)
        print(worker.number, move.__name__, worker.branch)  # for the report of a failure
        move(worker)
        self.compare()

    def git(self, worker, words):
        return self.world.ok(f"git {words}", worker.twin)

    def can_amend(self, worker):
        return not worker.is_pushed and bool(self.git(worker, "rev-list main..HEAD"))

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
        self.commit(worker, "")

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

    def merge(self, worker):
        theirs = f"origin/{worker.branch}"
        how = self.random.choice(
            [
                f"git merge -q --no-ff --no-edit {theirs}",
                f"git merge -q --squash {theirs} && git commit -q --allow-empty -m 'Pull request {next(self.counter)}'",
                f"git checkout -q {theirs} && GIT_COMMITTER_NAME=forge git rebase -qf origin/main",
            ]
        )
        print(how)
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
        trees = "git for-each-ref --format='%(refname) %(tree)' refs/heads"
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


@pytest.mark.parametrize("seed", map(full, range(6)))
def test_every_branch_equals_its_twins_and_the_files_hold_them_all(world, seed):
    day = Day(world, seed)
    for _ in range(STEPS):
        day.step()
