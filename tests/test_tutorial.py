"""The commands of the tutorial and of the fleet's how-to are run as shown, and must print what is shown.

After changing a text or a page, run this file with ``--update-snapshots`` and read the difference.
"""

import pytest

from tests.support.pages import Page

pytestmark = pytest.mark.full


def test_the_tutorial(world, pytestconfig):
    page = Page("tutorial.md", world, world.root)
    page.play()
    page.agents = {name: world.agent(page.folder, DIBS_AGENT=name) for name in ("alice", "bob")}
    page.play_the_rest()
    page.check(pytestconfig)
    assert world.ok("git status --porcelain && git branch", page.folder) == "* main\n"


def test_a_day_with_a_fleet(world, pytestconfig):
    world.put("CHANGELOG.md", "- First release\n")
    world.ok("git add -A && git commit -qm log && git clone -q --bare . ../origin.git")
    world.ok(
        "git remote add origin ../origin.git && git push -qu origin main && git clone -q ../origin.git ../forge"
    )
    page, forge = Page("how-to/run-a-fleet.md", world, world.repo), world.root / "forge"

    def start(name, task, branch):
        agent = page.agents[name] = world.agent(DIBS_AGENT=name)
        agent.event("UserPromptSubmit", prompt=task)
        agent.shell(f"dibs switch -c {branch}")
        return agent

    def deliver(agent, branch, path, entry):
        agent.edit(path, "two", entry.lower())
        agent.shell(f"echo '- {entry}' >> CHANGELOG.md")
        assert not agent.shell(f"dibs commit -m '{entry}' && git push -q origin {branch}").returncode

    def squash(branch):
        world.ok(
            f"git pull -q && git merge --squash origin/{branch} && git commit -qm {branch} && git push", forge
        )

    alice = start("alice", "Rework the login", "login")
    deliver(alice, "login", "src/auth/token.py", "Refresh tokens")
    alice.event("Stop")
    bob = start("bob", "Add rate limits", "limits")
    deliver(bob, "limits", "src/api/routes.py", "Limit calls")
    bob.edit("docs/guide.md", "two", "At most 100 calls a minute.")
    carol = start("carol", "Try a faster parser", "parser")
    carol.write("src/parser.py", "def parse(text):\n    return text.split()\n")
    page.play(2)

    world.ok("git fetch -q && git switch -q login && echo four >> src/auth/token.py", forge)
    world.ok("git commit -qam 'Fix a typo' && git push -q && git switch -q main", forge)
    page.play()
    squash("login")
    page.play(2)
    squash("limits")
    page.play()
    page.check(pytestconfig)
    assert world.text("CHANGELOG.md") == "- First release\n- Refresh tokens\n- Limit calls\n"
    assert world.ok("git status --porcelain") == " M docs/guide.md\n?? src/parser.py\n"

    carol.end()
    world.ok("dibs commit --by carol -m 'Parse faster' && dibs shelve parser")
    assert (
        world.ok("git status --porcelain && git log -1 --format=%s parser")
        == " M docs/guide.md\nParse faster\n"
    )
