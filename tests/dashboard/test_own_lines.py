"""Reading, committing and undoing an agent's lines in the dashboard, at 80 columns."""

import pytest

from tests.support.world import TEXT, TOKEN

pytestmark = pytest.mark.anyio


@pytest.fixture
def ann(world):
    """She is idle, and so comes first. Another agent has a line in her file."""
    ann, bob = world.agent(DIBS_AGENT="ann"), world.agent()
    ann.edit(TOKEN, "one", "[bold]hers\x1b[2J")
    bob.edit(TOKEN, "three", "his")
    ann.event("Stop")
    return ann


async def undoes(viewer):
    await viewer.opens("x", "Undo these lines?")
    await viewer.press("y")


async def test_only_the_chosen_agents_lines_are_committed_and_a_veto_keeps_the_message(world, watching, ann):
    hook = world.put(".git/hooks/commit-msg", "#!/bin/sh\necho the linter objects; exit 1\n")
    hook.chmod(0o755)
    async with watching() as viewer:
        await viewer.opens("d", "+[bold]hers[2J")
        assert not viewer.has("+his")
        await viewer.opens("c", "Commit to main?")
        await viewer.press("enter", *"Fix", "enter")
        await viewer.sees("the linter objects")
        hook.unlink()
        await viewer.press("enter")
        await viewer.sees("Committed", "to main")
        await viewer.sees("no uncommitted lines")
    assert world.ok("git log -1 --format=%s") == "Fix\n"
    assert world.ok(f"git show HEAD:{TOKEN}") == "[bold]hers\x1b[2J\ntwo\nthree\n"
    assert "committed your lines" in ann.event("UserPromptSubmit", prompt="go on").text


async def test_an_undo_needs_a_yes_and_the_lines_as_they_were_shown(world, watching, ann):
    async with watching() as viewer:
        await viewer.opens("d", "hers")
        for answer in ("n", "y"):
            await viewer.opens("x", "may still be at work")
            if answer == "y":
                ann.write("late.py", "unseen\n")
            await viewer.press("enter", "x", answer)
            await viewer.misses("may still be at work")
        await viewer.sees("changed since they were shown")
        assert "hers" in world.text(TOKEN)
        await viewer.sees("+unseen")
        await undoes(viewer)
        await viewer.sees("dibs restore")
        reversal = next(line for line in viewer.lines if "dibs restore" in line).partition("run: ")[2]
    assert (world.text(TOKEN), (world.repo / "late.py").exists()) == ("one\ntwo\nhis\n", False)
    world.ok(reversal)
    assert world.text("late.py") == "unseen\n"


async def test_entangled_lines_are_named_and_left_alone(world, watching, ann):
    world.agent().edit(TOKEN, "hers", "hers, amended")
    async with watching() as viewer:
        await viewer.opens("d", "more than one author")
        await viewer.press("x", "y")
        await viewer.sees("entangled", "--with")
    assert "amended" in world.text(TOKEN)


async def test_each_authors_words_in_a_shared_line_are_marked(world, watching):
    world.put("m.py", "get(url)\n")
    world.ok("git add -A && git commit -qm m")
    world.agent().edit("m.py", "url", "url, retries")
    world.agent().edit("m.py", "retries", "retries, proxy")
    async with watching() as viewer:
        await viewer.sees("+1 -1")
        await viewer.opens("d", "Shared lines of m.py")
        marked = [line.partition(" | ")[2].split() for line in viewer.lines if "   | " in line]
        assert [each[1] for each in marked] == ["retries", "proxy"]


async def test_an_ended_agents_lines_in_two_worktrees(world, watching):
    other = world.worktree()
    gone = world.agent()
    gone.edit(TOKEN, "two", "here")
    gone.edit(other / TOKEN, "two", "there")
    gone.end()
    async with watching() as viewer:
        await viewer.sees("ended", "+2 -2")
        await viewer.opens("d", "+there")
        await viewer.press("w")
        await viewer.sees("+here")
        await undoes(viewer)
        await viewer.sees("Undid")
        await viewer.press("escape")
        await viewer.sees("ended", "+1 -1")
    assert (world.text(TOKEN), "there" in (other / TOKEN).read_text()) == (TEXT, True)


async def test_of_fifty_agents_the_one_that_asks_comes_first_and_the_last_can_be_reached(world, watching):
    fleet = [world.agent() for _ in range(49)]
    for number, each in enumerate(fleet):
        each.event("UserPromptSubmit", prompt=f"Task {number}: " + "and more " * 20)
        each.write(f"file{number}.py", f"line {number}\n")
    fleet[30].subagent().event("PermissionRequest", tool_name="Bash")
    async with watching() as viewer:
        await viewer.sees("Agents 50")
        await viewer.sees("working", "claude-", "main", "+1 -0", "Task 30")
        await viewer.sees("asks you")  # the pane grows to its rows a moment after it gets them
        assert ("Task 30" in viewer.lines[2], "asks you" in viewer.lines[3], "└" in viewer.lines[3]) == (
            True,
        ) * 3
        await viewer.press("end")
        await viewer.sees("Task 48")
        await viewer.opens("d", "+line 48")


async def test_the_person_settles_an_unsure_change_as_it_was_shown(world, watching):
    ann = world.agent(DIBS_AGENT="ann")
    _, call = ann.begin("Bash", command="tools/refresh")
    world.put(TOKEN, TEXT + "[bold]whose\n")
    async with watching() as viewer:
        await viewer.sees("unsure", "token.py")
        await viewer.goes_to("uncommitted")
        await viewer.press("s")
        await viewer.sees("4 + [bold]whose")
        world.put(TOKEN, TEXT + "[bold]whose\nlater\n")
        ann.finish(call)
        await viewer.press("1")
        await viewer.sees("changed since it was shown")
        await viewer.sees("5 + later")
        await viewer.press("1")
        await viewer.misses("Who made")
    assert [each["authors"] for each in world.json(f"dibs blame {TOKEN} --json")] == [["ann"], ["ann"]]
