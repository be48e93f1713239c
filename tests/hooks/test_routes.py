"""Each protection once, through a spawned hook and through the MCP server. The other files go into depth."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.world import TEXT, TOKEN, opaque


def test_claims(world, start):
    agent = start(world.worktree())
    world.ok("dibs claim src/auth --reason 'rework login' --agent alice")
    heard = agent.edit(TOKEN)
    assert heard.blocked
    assert all(part in heard.text for part in ("alice", "rework login", "expires in", "--wait"))
    assert agent.bash(f"sed -i s/one/1/ {TOKEN}").blocked
    assert agent.edit("README.md").text == ""
    assert world.events() == ["claim", "block", "block"]


def test_identity(start):
    parent = start()
    first, second = parent.subagent(), parent.subagent()
    first.shell("dibs claim src/auth")
    assert second.edit(TOKEN).blocked
    assert "was stopped" in first.edit(TOKEN).text
    assert not parent.edit(TOKEN).blocked
    first.end()
    assert not second.edit(TOKEN).blocked


def test_locks(start):
    agents = [start(), start()]
    with ThreadPoolExecutor(2) as pool:
        begun = list(pool.map(lambda agent: agent.begin_edit(TOKEN), agents))
        assert sorted(heard.blocked for heard, _ in begun) == [False, True]
        winner = next(at for at, (heard, _) in enumerate(begun) if not heard.blocked)
        waiting = pool.submit(agents[1 - winner].begin_edit, TOKEN)
        agents[winner].finish(begun[winner][1])
        assert not waiting.result()[0].blocked


def test_the_guard_git_and_the_way_back(world, start):
    a, b = start(), start()
    b.edit(TOKEN, "one", "BBB")
    heard = a.write(TOKEN, TEXT + "four\n")
    assert heard.blocked
    assert "+BBB" in heard.text
    assert a.bash("git stash").blocked
    assert "undid" in a.bash(opaque(f": > {TOKEN}")).text
    told = b.edit("README.md").text
    world.ok(told.split("`")[1])
    assert world.text(TOKEN) == "BBB\ntwo\nthree\n"


def test_notes(world, start):
    world.ok("dibs note earlier --agent alice")
    agent = start()
    world.ok("dibs note 'User.id is a UUID' --agent alice")
    assert "earlier" in agent.greeting
    assert agent.edit(TOKEN).text.count("UUID") == 1
    assert agent.edit("README.md").text == ""
