"""Five agents in real Claude Code take a pull request each to its merge, in one checkout where a person edits too.

Their features meet in an import, a signature, the changelog and uv's lockfile. They type what models type, and
follow each piece of advice as it is worded.
"""

import re
from contextlib import ExitStack, closing

import pytest

from tests.ownlines import package_projects
from tests.support import forge
from tests.support.branches import add_origin, advice, subjects
from tests.support.hosts.claude import Claude
from tests.support.hosts.day import Day, Worker, take_turns
from tests.support.hosts.live import LiveSession
from tests.support.tools import command_folder

pytestmark = pytest.mark.full

# Each feature's package, and how its pull request is merged.
FEATURES = {
    "tax": ("left", "squash"),
    "discount": ("", "merge"),
    "shipping": ("right", "rebase"),
    "deposit": ("first", "squash"),
    "gratuity": ("", "rebase"),
}
CART, RULES, LOG = "shop/cart.py", "shop/rules.py", "CHANGELOG.md"
TESTS = "uv run -q --locked python -B -m unittest -q"
ROUTINE = ("Git shows everyone's work",)
PROJECT = {
    CART: '''"""The price of an order."""

from shop.rules import subtotal


def total(prices):
    amount = subtotal(prices)
    return amount
''',
    RULES: "def subtotal(prices):\n    return sum(prices)\n",
    LOG: "# Changes\n\n## Unreleased\n\n- A cart.\n\n## 1.0\n\n- The shop.\n",
}
TEST = """\
import unittest

from shop.cart import total


class Total(unittest.TestCase):
    def test_{name}(self):
        assert total([1, 2], {name}=1) == 6
"""


class Author(Worker):
    """Its name is its feature's and its branch's."""

    def change(self, file, pattern, new):
        """Edit the first match in the file as it is now, with whatever the others have written there."""
        old = re.search(pattern, self.day.world.text(file))
        return self.edit(file, old[0], old.expand(new))

    def obey(self, habit, refused, start):
        """Type a command that is refused, and then the one that the refusal gives."""
        return self.follow(advice(self.sh(habit, refused=refused), start))

    def commit(self, message):
        said = self.sh(f"git add -A && git commit -m '{message}'", refused="work that is not yours")
        return self.follow(re.search("dibs commit -m .*", said)[0].replace("MESSAGE", f"'{message}'"))

    def write_the_feature(self):
        name = self.name
        yield self.change(
            RULES,
            r"(?s)def (?!.*def ).*",
            rf"\g<0>\n\ndef {name}_on(amount, rate):\n    return amount * rate\n",
        )
        yield self.change(CART, r"from shop.rules import .*", rf"\g<0>, {name}_on")
        yield self.change(CART, r"(def total\(.*)\):", rf"\1, {name}=0):")
        yield self.change(CART, r"    return amount", rf"    amount += {name}_on(amount, {name})\n\g<0>")
        yield self.write(f"test_{name}.py", TEST.format(name=name))
        yield self.change(LOG, r"\n## 1.0", rf"- The {name}.\n\g<0>")
        if package := FEATURES[name][0]:
            yield self.sh(f"uv add -q {package}")

    def open_a_pull_request(self):
        yield self.read(CART)
        yield self.obey(f"git checkout -b {self.name}", "moves nobody else", "dibs switch")
        yield from self.write_the_feature()
        yield self.sh(TESTS)
        yield self.sh("git status")
        yield self.commit(f"Add the {self.name}")
        yield self.obey("git push -u origin HEAD", "this would push main", "git push")
        yield self.obey("gh pr create --fill", "this would open a pull request from main", "gh pr create")

    def answer_the_review(self):
        """The reviewer has pushed a suggestion, and asks for more."""
        name = self.name
        yield self.change(RULES, rf"def {name}_on\(.*\n", rf'\g<0>    """The {name} on an amount."""\n')
        yield self.change(LOG, rf"- The {name}\.", rf"- The {name}, as a rate.")
        yield self.commit(f"Explain the {name}")
        yield self.sh(f"git push origin {name}", fails=True)
        yield self.obey(f"git pull --rebase origin {name}", f"You work for {name}", "dibs sync")
        yield self.sh(f"dibs try -- {TESTS}")
        yield self.sh(f"git push origin {name}")

    def catch_up(self):
        """The forge says that the pull request conflicts with main."""
        has_conflict = bool(FEATURES[self.name][0])  # in the lockfile alone
        said = self.sh("git fetch && git rebase origin/main", refused=f"You work for {self.name}")
        said = self.follow(advice(said, "dibs sync"), fails=has_conflict)
        if has_conflict:
            assert "Edit these files" not in said
            self.follow(advice(said, "(cd"))
            said = self.follow(advice(said, "dibs sync --continue"))
        self.follow(advice(said, "git push"))


def passes_alone(world, branch, features):
    """In a clean clone of the remote, as CI would have it. It has all of these features, and nothing of another."""
    clone = world.root / "ci"
    world.ok(f"rm -rf {clone} && git clone -q -b {branch} ../hub.git {clone}")
    assert f"Ran {len(features)} test" in world.ok(TESTS, clone)
    assert "person" not in world.ok("git log -p", clone)
    for file in (CART, RULES, LOG):
        assert {each for each in FEATURES if each in (clone / file).read_text()} == set(features), file
    locked = set(re.findall(r'(?m)^name = "(left|right|first)"', (clone / "uv.lock").read_text()))
    assert locked == {FEATURES[each][0] for each in features} - {""}


@pytest.fixture
def day(world):
    (world.root / "tmp").mkdir()
    world.env["TMPDIR"] = str(world.root / "tmp")
    with package_projects.registry(world):
        package_projects.uv(world)
        world.ok(
            "mkdir ../cached && cp pyproject.toml ../cached && cd ../cached && uv add -q left right first"
        )
    world.env["UV_OFFLINE"] = "1"  # a host has no network, so the packages come from uv's cache
    for name, text in PROJECT.items():
        world.put(name, text)
    world.put(".gitignore", ".venv\n.claude\n")
    world.ok("uv lock -q")
    return Day(world, ROUTINE)


@pytest.fixture
def team(day, world):
    rig, gh = Claude(world), command_folder(world) / "gh"
    gh.write_text(f'#!/bin/sh\necho "$@" >> {world.root}/pull-requests\n')
    gh.chmod(0o755)
    world.ok("dibs hook install claude && dibs init --pre-commit && git add -A && git commit -qm shop")
    add_origin(world)
    with ExitStack() as stack:
        yield [
            Author(day, rig, name, world.repo, stack.enter_context(closing(LiveSession(rig, world.repo))))
            for name in FEATURES
        ]


def test_five_pull_requests_from_the_first_edit_to_the_merge(world, day, team):
    world.ok("echo 'Not for the world, says the person.' >> docs/guide.md && git commit -qam WIP")
    world.put(CART, world.text(CART).replace("an order", "an order, in the person's words"))
    for agent in team:
        agent.prompt(f"Add the {agent.name}, and open a pull request.")
    take_turns(*(agent.open_a_pull_request() for agent in team))
    assert not day.faults, "\n".join(day.faults)
    assert set((world.root / "pull-requests").read_text().split()[3::4]) == set(FEATURES)
    world.put(LOG, f"{world.text(LOG)}- What the person remembers.\n")
    for name in FEATURES:
        passes_alone(world, name, [name])
        forge.push_to(world, name, f"echo '        assert total([], {name}=1) == 0' >> test_{name}.py")

    take_turns(*(agent.answer_the_review() for agent in team))
    merged = []
    for agent in team:
        if merged:
            agent.catch_up()
            agent.sh(TESTS)  # with the features that are still open
        merged.append(agent.name)
        passes_alone(world, agent.name, merged)
        assert subjects(world, f"origin/main..origin/{agent.name}") == [
            f"Explain the {agent.name}",
            "review",
            f"Add the {agent.name}",
        ]
        forge.merge(world, agent.name, FEATURES[agent.name][1])
        forge.in_forge(world, f"git push -q origin :{agent.name}")

    team[-1].obey("git pull", f"You work for {team[-1].name}", "dibs sync")
    for agent in team[:-1]:
        agent.sh("git log --oneline -3", hears=[f"{agent.name} has been merged"])
    for agent in team:
        agent.stop()
    print(dict(day.counts))
    assert not day.faults, "\n".join(day.faults)
    passes_alone(world, "main", FEATURES)
    assert "Already up to date" in world.ok("dibs sync")
    assert world.ok("git branch; git status --porcelain") == f"* main\n M {LOG}\n M {CART}\n"
    assert re.findall(r"(?m)^[-+](?![-+]{2}).*", world.ok("git diff origin/main")) == [
        "+- What the person remembers.",
        "+Not for the world, says the person.",
        '-"""The price of an order."""',
        '+"""The price of an order, in the person\'s words."""',
    ]
    assert world.faults() == []
