"""A working day of four agents in real Claude Code, with a formatter, commit hooks and a person's edits.

Each call says which refusal or notice it should meet. Any other is a fault, and so is one that comes twice.
All advice is followed as it is worded.
"""

import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support.branches import advice
from tests.support.hosts.claude import Claude
from tests.support.hosts.day import Day, Worker, take_turns
from tests.support.hosts.live import LiveSession

pytestmark = pytest.mark.full

TOOLS = Path(sys.executable).parent
MODULES = {"ana": "cart", "ben": "tax", "cy": "stock", "dee": "users"}
TESTS = "python3 -B -m unittest -q"
SETTINGS = ".claude/settings.local.json"
FORMAT_AFTER_EDIT = (
    f"""grep -o '"file_path":"[^"]*\\.py"' | head -1 | cut -d'"' -f4 | xargs -r {TOOLS}/ruff format -qn"""
)
COMMIT_HOOKS = f"""\
repos:
  - repo: local
    hooks:
      - {{id: lint, name: lint, entry: {TOOLS}/ruff check -n --select F, language: system, types: [python]}}
"""


class Shopkeeper(Worker):
    @property
    def module(self):
        return MODULES[self.name]

    def add(self, name, function, **expected):
        """Add a function, written so that the formatter has work to do."""
        if "refused" not in expected:
            self.day.written.append((name, f"def {function}("))
        return self.edit(name, "# end\n", f"def {function}( x ):\n  return x+1\n# end\n", **expected)

    def feature(self, title):
        """The everyday loop, a step at a time."""
        module, function = self.module, f"{self.module}_{title}"
        source, test = f"shop/{module}.py", f"test_{module}.py"
        yield self.call(self.rig.mcp("dibs_claim", patterns=[source, test], reason=function))
        yield self.add(source, function)
        yield self.edit(test, "# end\n", f"assert {module}.{function}(1)==2\n# end\n")
        yield self.sh(f"python3 -B {test}")
        if self.root == self.day.world.repo:
            self.day.written.append(("CHANGELOG.md", f"- {function}\n"))
            yield self.sh(f"echo '- {function}' >> CHANGELOG.md")
        yield self.sh("dibs diff")
        yield self.sh(f"dibs commit -m {function}")
        yield self.sh("dibs release")


@pytest.fixture
def day(world):
    for module in MODULES.values():
        world.put(f"shop/{module}.py", f"def {module}():\n    return 1\n\n\n# end\n")
        world.put(
            f"test_{module}.py", f"from shop import {module}\n\nassert {module}.{module}() == 1\n# end\n"
        )
    world.put(
        "shop/util.py", "def first():\n    return 1\n\n\n# middle\n\n\ndef last():\n    return 2\n\n\n# end\n"
    )
    world.put("migrations/0001_users.sql", "create table users ();\n")
    world.put("CHANGELOG.md", "# Changes\n")
    world.put(".pre-commit-config.yaml", COMMIT_HOOKS)
    world.put(".gitignore", "__pycache__\n.claude\n")
    return Day(world)


@pytest.fixture
def team(day, world):
    rig = Claude(world)
    world.ok("dibs config shared CHANGELOG.md && git add -A && git commit -qm shop")
    world.ok(f"{TOOLS}/pre-commit install && dibs hook install claude && dibs init --pre-commit")
    world.ok("git add -A && git commit -q --allow-empty -m 'set up dibs'")
    settings = json.loads(world.text(SETTINGS))
    formatter = {"matcher": "Edit|Write", "hooks": [{"type": "command", "command": FORMAT_AFTER_EDIT}]}
    settings["hooks"]["PostToolUse"].append(formatter)
    world.put(SETTINGS, json.dumps(settings))
    world.ok("git worktree add -q ../users -b users")
    roots = {name: world.root / "users" if name == "dee" else world.repo for name in MODULES}
    with ExitStack() as stack:
        yield [
            Shopkeeper(day, rig, name, root, stack.enter_context(closing(LiveSession(rig, root))))
            for name, root in roots.items()
        ]


def all_at_once(team):
    def work(agent):
        for number in range(2):
            agent.add(f"shop/{agent.module}.py", f"{agent.module}_{number}")
            agent.sh(f"python3 -B test_{agent.module}.py")

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, team))
    for agent in team:
        agent.sh(f"git commit -qm 'more {agent.module}' -- shop/{agent.module}.py")


def a_half_done_edit(ana, ben):
    ana.edit("shop/cart.py", "return 1\n", "return subtotal(\n")
    said = ben.sh(
        TESTS, fails=True, hears=[f"shop/cart.py has uncommitted changes by {ana.label} (line 2)", "try"]
    )
    ben.sh(TESTS, fails=True)
    ben.follow(advice(said, "dibs try").replace("COMMAND", TESTS))
    said = ben.edit("shop/cart.py", "return subtotal(\n", "return 1\n", hears=["work in progress"])
    ben.follow(advice(said, "dibs restore"))
    ana.edit("shop/cart.py", "return subtotal(\n", "return sum([1])\n")  # it is back, so there is no news
    ana.day.written.append(("shop/cart.py", "return sum([1])"))
    ben.sh(TESTS)
    ana.sh("dibs commit -m sum")


def one_file_for_all(day, ana, ben, cy):
    util = "shop/util.py"
    cy.read(util)
    stale = day.world.text(util).replace("# middle", "def middle():\n    return 3")
    ana.edit(util, "return 1", "return 100")
    ben.add(util, "shared_helper")
    day.world.put("docs/guide.md", "The person's draft.\n")
    day.written += [(util, "return 100"), (util, "def middle"), ("docs/guide.md", "draft")]
    said = cy.sh(f"cat > {util} <<'END'\n{stale}END", refused="that you have not seen")
    if "dibs merge" in said:
        cy.follow(advice(said, "dibs merge"))
    else:
        day.counts["advice followed"] += 1
        cy.edit(util, "# middle", "def middle():\n    return 3")
    cy.sh(f"{TOOLS}/ruff format -n .")
    cy.edit("README.md", "two", "a mistake")
    said = cy.sh("git checkout -- README.md docs", refused="the person's uncommitted work")
    cy.follow(re.search("git restore -- .*", said)[0])
    said = cy.sh("git stash", refused=ana.label)
    said = ben.sh("git commit -am helper", refused=ana.label)
    ben.follow(re.search("dibs commit -m .*", said)[0].replace("MESSAGE", "helper"))
    said = ana.sh(f"git commit -m first -- {util}", refused=cy.label)
    ana.follow(re.search("dibs commit -m .*", said)[0].replace("MESSAGE", "first"))
    said = cy.sh("git commit --amend -m middle -- shop/util.py", refused="not yours to amend")
    cy.follow(advice(said, "git commit").replace("MESSAGE", f"middle -- {util}"))
    day.world.ok("git commit -qm draft -- docs")


def an_idle_holder(ana, ben):
    ana.sh("dibs claim shop/cart.py CHANGELOG.md --reason discounts")
    ana.add("shop/cart.py", "discount")
    ana.stop()  # with work uncommitted, it is let go
    said = ben.add("shop/cart.py", "rounding", refused="has been idle")
    assert "reads no note" in ben.follow(advice(said, "dibs note").replace("MESSAGE", "'I need cart.py'"))
    ben.sh("echo '- rounding' >> CHANGELOG.md")
    ben.day.written.append(("CHANGELOG.md", "- rounding"))
    ana.prompt("Finish the discounts.", hears=[f"{ben.label} was stopped", "I need cart.py"])
    ana.sh("dibs commit -m discount")
    ana.follow(advice(ana.stop(hears=["You have committed your work on shop/cart.py"]), "dibs release"))
    ben.follow(advice(said, "dibs claim").replace("PATH", "shop/cart.py"))
    ben.add("shop/cart.py", "rounding")
    ben.sh("dibs commit -m rounding && dibs release")


def one_number_twice(cy, dee):
    cy.write("migrations/0002_stock.sql", "create table stock ();\n")
    said = dee.write("migrations/0002_roles.sql", "create table roles ();\n", hears=["the same number"])
    cy.read("CHANGELOG.md", hears=["Keep yours"])
    assert "0002_stock.sql" in dee.sh("dibs conflicts", fails=True)
    free = re.search(r"(\d+) is free", said)[1]
    dee.follow(f"mv migrations/0002_roles.sql migrations/{free}_roles.sql")
    cy.day.written += [("migrations/0002_stock.sql", "stock"), ("migrations/0003_roles.sql", "roles")]
    dee.sh("dibs conflicts")
    for agent in (cy, dee):
        agent.sh("git add migrations && git commit -qm migration")


def test_a_working_day(world, day, team):
    ana, ben, cy, dee = team
    for agent in team:
        agent.prompt(f"Work on {agent.module}.")
        agent.label = re.search(r'"label": "(.*?)"', agent.sh("dibs whoami --json"))[1]
    take_turns(*(agent.feature("total") for agent in team))
    a_half_done_edit(ana, ben)
    one_file_for_all(day, ana, ben, cy)
    all_at_once(team)
    an_idle_holder(ana, ben)
    one_number_twice(cy, dee)
    take_turns(*(agent.feature("report") for agent in team))
    ana.sh("git merge --no-edit users")
    ana.sh(TESTS)
    for agent in team:
        agent.stop()
    print(dict(day.counts), len(day.written), "pieces of work")
    assert not day.faults, "\n".join(day.faults)
    assert [agent.heard for agent in team] == [list(dict.fromkeys(agent.heard)) for agent in team]
    assert [
        (name, text) for name, text in day.written if world.ok(f"git show HEAD:{name}").count(text) != 1
    ] == []
    assert world.ok("git status --porcelain") == ""
    assert day.counts["calls"] >= 150
    assert world.faults() == []
