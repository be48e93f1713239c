"""What holds in every host that can be run here, shown in the real one."""

import json
import os
import re
import signal
import sys

import pytest

from tests.support.branches import add_origin, teammate
from tests.support.hosts.codex import Codex
from tests.support.hosts.everyone import RIGS
from tests.support.hosts.harmless import HARMLESS, KNOWN
from tests.support.hosts.script import prompt_for
from tests.support.world import TEXT, TOKEN, eventually

pytestmark = pytest.mark.full

GUIDE, ROUTES = "docs/guide.md", "src/api/routes.py"
PARAGRAPH = "start\nbefore\n{}\nafter\nend\n"
EDITED = "one\n2\nthree\n"


@pytest.fixture(params=RIGS, ids=lambda rig: rig.name)
def host(request, world):
    world.ok("dibs claim src/auth --agent alice --reason 'rotating keys'")
    # Inside its sandbox Codex's shell cannot claim, which test_codex.py covers.
    return Codex(world, "danger-full-access") if request.param is Codex else request.param(world)


def holders(world):
    return [lease["agent"] for lease in world.json("dibs status --json")["leases"]]


def test_claims_overwrites_a_reset_own_lines_locks_and_a_crash(world, host):
    world.put(GUIDE, PARAGRAPH.format("theirs") + PARAGRAPH.format("two"))
    world.ok(f"git commit -qam guide && dibs hook install {host.name}")
    other, let_in, started = world.agent(), [], []
    claimed = [host.write("src/auth/new.py"), *host.other_shells("echo mine > src/auth/new.py")]
    run = host.run(
        [
            *claimed,
            lambda: [other.edit(name, "two", "theirs") for name in ("README.md", GUIDE, ROUTES)],
            stale := host.shell("echo mine > README.md"),
            host.read("README.md"),
            host.edit("README.md", "three", "mine"),
            reset := host.shell("git reset --hard"),
            commit := host.shell("dibs commit -m own"),
            host.read_lines(GUIDE, 2, 4),  # the same text as their change, in another place
            elsewhere := host.shell(f"echo first > {GUIDE}"),
            host.read_lines(GUIDE, 7, 9),
            host.shell(f"echo mine > {GUIDE}"),
            host.shell(f"cat {ROUTES}"),
            host.shell(f"echo mine > {ROUTES}"),
            lambda: other.begin_edit("señales.md"),
            locked := host.shell("echo mine >> señales.md"),
            host.write("new.txt", TEXT),
            lambda: let_in.append(not other.edit("new.txt").blocked),
            host.shell("echo fresh > made.txt; dibs claim lib"),
            lambda: let_in.append(not other.write("made.txt").blocked),
            lambda: world.exits(2, "dibs check lib/x"),
            lambda: os.killpg(started[0].pid, signal.SIGKILL),
        ],
        started=started.append,
    )
    assert all("rotating keys" in run.text(each) for each in claimed)
    assert not (world.repo / "src/auth/new.py").exists()
    assert all("have not seen" in run.text(each) for each in (stale, elsewhere))
    assert other.label in run.text(reset)
    assert world.text("README.md") == "one\ntheirs\nmine\n"
    assert (world.text(GUIDE), world.text(ROUTES)) == ("mine\n", "mine\n")
    assert "right now" in run.text(locked)
    assert world.text("señales.md") == TEXT
    assert let_in == [True, False]
    assert eventually(lambda: holders(world) == ["alice"])
    assert not run.saw("going unchecked")
    assert world.faults() == []

    known = "|".join([*KNOWN[host.name].split(), *HARMLESS[host.name].split()])
    assert {tool for tool in host.offered_tools(run) if not re.fullmatch(known, tool)} == set()
    assert world.ok("git show HEAD:README.md") == "one\ntwo\nmine\n", run.text(commit)


def test_its_own_claims_notes_a_last_word_and_clean_up(world, host):
    world.ok(f"dibs hook install {host.name}")
    other, kept_out, doing = world.agent(), [], []
    helping = [
        host.write("docs/inherited.md"),
        host.shell("dibs claim own.py"),
        host.write("own.py"),
        lambda: doing.extend(world.json("dibs status --json")["agents"]),
        host.write("src/auth/new.py"),
    ]
    delegating = host.has_subagents and [host.subagent("helper", helping), *host.wait_for_subagents()]
    run = host.run(
        [
            host.read(TOKEN),
            by_tool := host.edit(TOKEN),
            by_shell := host.shell(f"echo mine > {TOKEN}"),
            host.write("new.txt"),
            by_mcp := host.mcp("dibs_claim", patterns=["docs"]),
            host.shell("dibs claim src/api"),
            lambda: kept_out.extend(other.edit(name).blocked for name in (GUIDE, ROUTES)),
            lambda: world.ok("dibs note --agent alice the schema has moved"),
            lambda: doing.extend(world.json("dibs status --json")["agents"]),
            host.read(GUIDE),
            host.edit(GUIDE),
            host.read(ROUTES),
            host.edit(ROUTES),
            *(delegating or helping),
            lambda: other.bash("""python3 -c 'import os; os.remove("new" + ".txt")'"""),
        ]
    )
    for refused in (by_tool, by_shell, helping[-1]):
        assert "alice" in run.text(refused)
        assert "rotating keys" in run.text(refused)
    assert world.text(TOKEN) == TEXT
    assert not (world.repo / "src/auth/new.py").exists()
    assert [world.text(name) for name in ("docs/inherited.md", "own.py")] == ["mine\n"] * 2
    assert kept_out == [True, True], run.text(by_mcp)
    assert (world.text(GUIDE), world.text(ROUTES)) == (EDITED, EDITED)
    assert run.saw("the schema has moved")
    copies = 2 if host.name == "claude" else 1  # Claude Code shows the model a Stop hook's words twice
    told = json.dumps(run.last_request["main"]).count("undid your change to new.txt")
    assert told == copies * host.hears_at_stop
    task = {"cline": "do it", "droid": ""}.get(host.name, "go")  # `droid exec` sends the hook no prompt
    assert (host.name, "working", task) in [(each["host"], each["state"], each["task"]) for each in doing]
    if delegating and host.name not in ("gemini", "qwen"):  # which give no subagent's prompt
        assert [each["task"] for each in doing if each["parent"]] == [prompt_for("helper")]
    assert holders(world) == ["alice"]
    assert world.faults() == []
    if host.name != "qwen":  # which reports no end of a headless session
        assert "its agent ended" in world.ok("dibs log -n 100 --json")


def test_stale_writes_after_a_pull_are_refused_until_one_is_repeated_in_a_later_reply(world, host):
    world.ok(f"dibs hook install {host.name}")
    add_origin(world)
    teammate(world, "sed -i s/two/TWO/ README.md")
    commands = [f"cat > README.md <<'X'\n{TEXT}{more}\nX" for more in ("first", "second")]
    together, between = [host.shell(each) for each in commands], []
    run = host.run(
        [
            host.read("README.md"),
            lambda: world.ok("git pull -q"),
            together,
            lambda: between.append(world.text("README.md")),
            host.shell(commands[1]),
        ]
    )
    assert "+TWO" in run.text(together[0])
    assert (between, world.text("README.md")) == (["one\nTWO\nthree\n"], TEXT + "second\n")
    assert world.faults() == []


def test_calls_that_run_side_by_side_keep_their_author(world, host):
    """The first command of each pair writes once the second call is done, in a host that lets it."""
    world.put("slowly", "for _ in $(seq 30); do [ -e $1 ] && break; sleep 0.1; done; sleep 1; echo late\n")
    world.ok(f"git add slowly && git commit -qm slowly && dibs hook install {host.name}")
    host.run(
        [
            [host.read(GUIDE), host.read(ROUTES)],
            [host.write("a.txt"), host.edit(GUIDE), host.edit(ROUTES), host.write("b.txt")],
            [host.edit(GUIDE, "one", "1"), host.edit(GUIDE, "three", "3")],
            [host.shell("sh slowly d.txt > c.txt"), host.shell("echo soon > d.txt")],
            [host.shell("sh slowly f.txt > e.txt"), host.write("f.txt")],
        ]
    )
    changed = world.json("dibs changes --json")
    hosts = {each["path"]: [part["label"].partition("-")[0] for part in each["lines"]] for each in changed}
    assert hosts == {name: [host.name] for name in (GUIDE, ROUTES, *(f"{each}.txt" for each in "abcdef"))}
    assert [world.text(name) for name in ("c.txt", "e.txt", GUIDE)] == ["late\n", "late\n", "1\n2\n3\n"]
    assert world.faults() == []


def test_edits_go_on_when_dibs_has_been_removed_and_the_agent_is_told(world, host):
    environment = world.root / "environment"
    environment.symlink_to(sys.prefix)
    world.ok(f"{environment}/bin/python -m dibs hook install {host.name}")
    assert world.ok("git status --short") == ""  # what names this interpreter is kept out of commits
    environment.unlink()
    run = host.run([host.write("src/auth/new.py"), host.shell("echo mine > src/auth/other.py")])
    assert run.saw("its hook cannot run")
    assert [world.text(f"src/auth/{name}.py") for name in ("new", "other")] == ["mine\n"] * 2
