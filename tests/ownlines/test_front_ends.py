"""The Python API, the MCP tools, and real Claude Code."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dibs import Dibs, NotCommitted, Refused
from tests.ownlines.menu import MENU_FILE, committed, hook, menu, name, status
from tests.support.hosts.claude import Claude
from tests.support.warm import Server


def test_the_python_api(world, pair):
    a, b = map(name, pair)
    person, as_a = Dibs(world.repo), Dibs(world.repo, agent=a)
    assert "+AAA" in as_a.diff().text
    assert person.try_run(["cat", MENU_FILE], by=b, capture_output=True, text=True).stdout == menu(d6="BBB")
    with pytest.raises(Refused, match="still at work"):
        as_a.undo(by=b)
    hook(world, "commit-msg", '! grep WIP "$1"')
    with pytest.raises(NotCommitted) as veto:
        as_a.commit("WIP")
    assert veto.value.output == "WIP"
    assert as_a.commit("soup").paths == [MENU_FILE]
    pair[1].end()
    assert as_a.adopt(b) == [MENU_FILE]
    assert as_a.undo(since="1h").paths == [MENU_FILE]
    assert (status(world), committed(world)) == ([], menu(d5="AAA"))


@pytest.mark.full
def test_an_mcp_client_with_no_session_is_not_the_person(world, pair):
    world.put("README.md", "the person's\n")
    server = Server(world, None)
    assert "nothing to undo" in server.error("dibs_undo")
    assert "still at work" in server.call("dibs_undo", by=name(pair[0]))
    assert "+AAA" in server.call("dibs_diff", by=name(pair[0]))
    assert "Committed" in server.call("dibs_commit", message="theirs", **{"with": [name(pair[1])]})
    assert (status(world), committed(world)) == ([" M README.md", " M menu.txt"], menu(d6="BBB"))


@pytest.mark.full
def test_an_mcp_commit_after_the_branch_was_switched_is_refused_once(world, pair):
    server = Server(world, None, **pair[0].env)
    world.ok("git switch -qc other")
    pair[0].bash("make")
    assert "switched this checkout from main" in server.call("dibs_commit", message="mine")
    assert "to other" in server.call("dibs_commit", message="mine")


@pytest.fixture
def claude(world, agent):
    host = Claude(world)
    world.ok("dibs hook install claude")
    return host


@pytest.mark.full
def test_two_sessions_and_two_subagents_each_commit_their_part_by_shell_and_by_mcp(world, claude):
    meet = threading.Barrier(4, timeout=150).wait

    def script(number):
        by_shell, by_mcp = (f"dish {number + offset}\n" for offset in (10, 20))
        return [
            claude.read(MENU_FILE),
            claude.edit(MENU_FILE, by_shell, f"shell {number}\n"),
            meet,
            claude.shell(f"dibs commit -m 'shell {number}'"),
            claude.read(MENU_FILE),
            claude.edit(MENU_FILE, by_mcp, f"mcp {number}\n"),
            meet,
            claude.mcp("dibs_commit", message=f"mcp {number}"),
        ]

    sessions = [script(0), script(1), [[claude.subagent("a", script(2)), claude.subagent("b", script(3))]]]
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(claude.run, sessions))
    assert [result.text for run in runs for result in run.results if result.is_error] == []
    for back in range(8):
        subject, *patch = world.ok(f"git show HEAD~{back} --format=%s -U0").splitlines()
        assert [line for line in patch if line.startswith("+") and line[1] != "+"] == [f"+{subject}"]
    assert "menu.txt" not in "".join(status(world))


@pytest.mark.full
def test_a_session_merges_and_undoes_through_mcp(world, claude, agent):
    neighbour, seen = agent(), []
    write = claude.write(MENU_FILE, menu(d5="AAA"))
    run = claude.run(
        [
            claude.read(MENU_FILE),
            lambda: neighbour.edit(MENU_FILE, "dish 6\n", "BBB\n"),
            claude.read(
                MENU_FILE, offset=20, limit=2
            ),  # after which the client itself lets the write through
            write,
            claude.mcp("dibs_merge", path=MENU_FILE),
            lambda: seen.append(world.text(MENU_FILE)),
            claude.mcp("dibs_undo"),
        ]
    )
    assert "dibs merge" in run.text(write)
    assert [*seen, world.text(MENU_FILE)] == [menu(d5="AAA", d6="BBB"), menu(d6="BBB")]
