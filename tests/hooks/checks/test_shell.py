import pytest

from dibs.shell import bounds
from tests.support.commands import HARMLESS, WRITING
from tests.support.world import TOKEN, opaque


def refused(agent, commands):
    """Only the hooks run, not the commands."""
    blocked = []
    for command in commands:
        heard, call = agent.begin("Bash", command=command)
        blocked += [command] * heard.blocked
        assert "undid" not in agent.finish(call)
    return blocked


def test_no_everyday_command_is_refused_beside_a_busy_neighbour(agent):
    worker, neighbour = agent(), agent()
    neighbour.shell("dibs claim src/auth")
    neighbour.edit(TOKEN)
    neighbour.edit("docs/guide.md")
    assert len(set(HARMLESS)) >= 200
    assert refused(worker, HARMLESS) == []


def test_no_writing_command_is_missed(world, agent):
    world.ok("dibs claim src/auth --agent alice")
    assert refused(agent(), WRITING) == list(WRITING)


@pytest.mark.parametrize("action", ["-delete", "-exec sed -i 1d {} +"])
def test_find_is_followed_to_the_last_of_many_files(world, agent, action):
    for number in range(1100):
        world.put(f"many/{number:04}.txt", "line\n")
    world.ok("git add -A && git commit -qm many && dibs claim many/1099.txt --agent alice")
    heard, _ = agent().begin("Bash", command=f"find many -name '*.txt' {action}")
    assert heard.blocked
    assert "many/1099.txt" in heard.text


def test_find_does_not_remove_a_neighbours_work_among_many_files(world, agent):
    for number in range(1100):
        world.put(f"many/{number:04}.txt", "line\n")
    world.ok("git add -A && git commit -qm many")
    agent().edit("many/1099.txt", "line", "mine")
    heard = agent().bash("find many -type f -delete")
    assert heard.blocked
    assert "many/1099.txt" in heard.text


def test_a_find_past_the_bounds_is_told_and_the_rest_is_still_checked(world, agent, monkeypatch):
    monkeypatch.setattr(bounds, "STEPS", bounds.SPARE_STEPS + 20)
    for number in range(30):
        world.put(f"many/{number}.txt", "line\n")
    world.ok("git add -A && git commit -qm many && dibs claim src/auth --agent alice")
    a = agent()
    assert a.bash(f"find many -type f -delete; rm {TOKEN}").blocked
    assert "not fully checked" in a.bash("find many -type f -delete").text


def test_removing_caches_or_a_link_crosses_no_claim(world, agent):
    world.put(".gitignore", "node_modules\n__pycache__\n")
    world.put("node_modules/lib/a.py", "")
    world.put("src/auth/__pycache__/a.pyc", "")
    world.ok(f"ln -s {TOKEN} link && git add link && git commit -qm link")
    world.ok("dibs claim '**/*.py' src/auth --agent alice")
    assert refused(agent(), ["rm -rf node_modules src/auth/__pycache__ link docs", "rm -r src/api"]) == [
        "rm -r src/api"
    ]


def test_find_crosses_a_claim_only_with_a_folder_that_it_really_removes(world, agent):
    world.put(".gitignore", "__pycache__\n")
    world.put("src/auth/__pycache__/a.pyc", "")
    world.ok("dibs claim src/auth --agent alice")
    removing = [
        "find . -name auth -type d -prune -exec rm -rf {} +",
        "find -E src -name auth -exec rm -r {} +",
    ]
    harmless = [
        "find . -name __pycache__ -exec rm -rf {} +",
        "find . -type d -name __pycache__ -prune -exec rm -r {} ';'",
        "find . -name auth -delete",
        "find . -name auth -exec rm -f {} +",
        "find src -type d -exec rmdir {} +",
        "find src -type d -exec chmod 755 {} +",
        "find src -maxdepth 1 -type f -delete",
    ]
    assert refused(agent(), [*removing, *harmless]) == removing


CLOBBER = opaque(f"printf 'generated' > {TOKEN}")


@pytest.mark.parametrize(
    "command",
    [CLOBBER, f"sed -i /AAA/d {TOKEN}", opaque(f"rm {TOKEN}"), opaque("git checkout .")],
)
def test_what_could_not_be_foreseen_is_told_to_both_and_journaled(world, agent, command):
    a, b = agent(), agent()
    a.edit(TOKEN, "one", "AAA")
    to_b, to_a = b.bash(command).text, a.edit("README.md").text
    assert a.label in to_b
    assert b.label in to_a
    assert a.edit("docs/guide.md").text == ""
    assert world.events().count("overwrite") == 1
    world.ok(to_a.split("`")[1])
    assert "AAA" in world.text(TOKEN)


def test_a_formatter_or_a_change_of_branch_raises_no_alarm(world, agent):
    a, b = agent(), agent()
    a.edit(TOKEN, "one", "call(a,'b')")
    assert b.bash(opaque(f"""printf 'call(\\n  a,\\n  "b",\\n)\\ntwo\\nthree\\n' > {TOKEN}""")).text == ""
    assert b.bash("git checkout .").blocked
    a.bash("git commit -qam mine")
    assert b.bash("git switch -qc older HEAD^").blocked
    assert b.bash("git switch -qc older HEAD^").text == ""
    told = a.edit("README.md").text
    assert "from main to older" in told
    assert "undid" not in told
    assert a.edit("docs/guide.md").text == ""


@pytest.mark.parametrize("command", [CLOBBER, opaque(f"rm {TOKEN}"), opaque(": > src/auth/new.py")])
def test_a_script_that_crosses_a_claim_is_told_to_both(world, agent, command):
    holder, other = agent(), agent(world.worktree())
    holder.shell("dibs claim src/auth")
    assert holder.bash(command).text == ""
    assert "claimed by" in other.bash(command).text
    assert "which you have claimed" in holder.edit("README.md").text
    assert other.bash("make 2>/dev/null; git stash -qu").text == ""
    assert world.events().count("cross") == 1


def test_overlapping_commands_make_the_author_uncertain(world, agent):
    a, b, c = agent(), agent(), agent()
    a.edit(TOKEN, "one", "AAA")
    _, running = c.begin("Bash", command="make")
    world.put("../clobber.sh", CLOBBER)
    assert "uncertain" in b.bash("sh ../clobber.sh").text
    assert "uncertain" in c.finish(running)
    told = a.edit("README.md").text
    assert b.label in told
    assert c.label in told


def test_an_edit_during_anothers_command_is_not_blamed_on_that_command(agent):
    a, b = agent(), agent()
    a.shell("dibs claim src")
    _, running = b.begin("Bash", command="make")
    a.edit(TOKEN)
    a.write(TOKEN)
    assert b.finish(running) == ""


def test_a_script_run_in_another_worktree_is_traced_to_its_agent(world, agent):
    a, b = agent(world.worktree()), agent()
    a.edit(TOKEN, "one", "AAA")
    assert a.label in b.bash(f"cd ../other && {CLOBBER}").text
    assert b.label in a.edit("README.md").text


def test_what_a_subagent_did_not_live_to_hear_reaches_its_parent(agent):
    parent, other = agent(), agent()
    child = parent.subagent()
    child.edit(TOKEN, "one", "AAA")
    other.bash(CLOBBER)
    child.end()
    assert "dibs restore" in parent.edit("README.md").text


def test_sorting_imports_undoes_nothing(agent):
    a, b = agent(), agent()
    a.write(TOKEN, "import sys, os\nfrom b import z, y\n")
    sort = opaque(f"printf 'import os\\nimport sys\\nfrom b import y, z\\n' > {TOKEN}")
    assert b.bash(sort).text == a.edit("README.md").text == ""


def test_claude_codes_powershell_tool_is_checked_like_bash(world, agent):
    world.ok("dibs claim src/auth --agent alice")
    assert agent().begin("PowerShell", command=f"rm {TOKEN}")[0].blocked
    assert not agent().begin("PowerShell", command=f"Get-Content {TOKEN} | Select-Object -First 5")[0].blocked
