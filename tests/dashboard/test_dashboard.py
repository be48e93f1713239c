"""The dashboard under Textual's pilot, over a real repository."""

import re
import shutil
import threading
from contextlib import AsyncExitStack

import pytest

from dibs.dashboard import feeds
from tests.support.tools import command_folder
from tests.support.world import TOKEN

pytestmark = [pytest.mark.anyio, pytest.mark.full]


@pytest.mark.parametrize("size", [(80, 24), (180, 40)])
async def test_it_shows_the_whole_fleet(world, watching, size):
    world.ok("git worktree add -q ../other -b topic")
    alice, bob = world.agent(DIBS_AGENT="alice"), world.agent(world.root / "other", DIBS_AGENT="bob")
    alice.shell("dibs claim src/auth --reason login")
    alice.edit("README.md", "two", "hers")
    bob.edit("README.md", "two", "his")
    world.start("dibs claim src --wait --agent carol")
    async with watching(size) as viewer:
        await viewer.sees("working", "bob", "topic", "+1 -1")
        await viewer.sees("━", "alice", "src/auth/**", "login")
        await viewer.sees("waited", "carol", "src/**", "behind alice")
        await viewer.sees("bob", " M ", "README.md", "topic")
        await viewer.sees("main × topic", "README.md", "line 2")
        await viewer.sees("wait ", "carol")
        await viewer.sees("q quit")
        bob.crash()
        await viewer.sees("ended", "bob", "+1 -1")


def seconds_left(viewer):
    return [int(left) for line in viewer.lines for left in re.findall(r" 0:0(\d) +alice", line)]


async def test_a_claim_counts_down_and_its_expiry_is_journaled(world, watching):
    async with watching() as viewer:
        await viewer.sees("nothing is claimed")
        world.ok("dibs claim src --ttl 9s --agent alice")
        await viewer.until(lambda: seconds_left(viewer))
        [first] = seconds_left(viewer)
        await viewer.until(lambda: any(left < first for left in seconds_left(viewer)))  # it may skip some
        await viewer.sees("expire", "alice", "src/**")
        await viewer.sees("nothing is claimed")


async def test_edits_appear_without_a_key(world, watching):
    async with watching() as viewer:
        world.agent(DIBS_AGENT="alice").edit(TOKEN)
        await viewer.sees("alice", " M ", TOKEN)


async def test_a_note_is_sent_to_everyone_or_to_the_chosen_agent(world, watching):
    world.ok("dibs status --agent alice")
    async with watching() as viewer:
        await viewer.goes_to("claims")
        await viewer.opens("n", "Send a note")
        await viewer.press(*"quit", "enter")
        await viewer.misses("Send a note")
        await viewer.sees("note", "pat", '"quit"')
        await viewer.goes_to("agents")
        await viewer.opens("n", "Send a note")
        await viewer.press(*"you", "enter")
        await viewer.sees("note", "pat", '"you"')
    sent = world.json("dibs notes --json --agent alice")["unread"]
    assert [(note["message"], note.get("to", "")) for note in sent] == [("quit", ""), ("you", "alice")]


async def test_a_note_that_cannot_be_sent_is_kept(world, watching):
    async with watching() as viewer:
        await viewer.opens("n", "Send a note")
        await viewer.press(*"hello")
        viewer.app.screen.query_one("#to").value = "x" * 200
        await viewer.press("enter")
        await viewer.sees("a name has at most")
        assert viewer.has("hello")


async def test_only_the_chosen_claim_is_released_and_only_after_a_yes(world, watching):
    world.ok("dibs claim docs --agent alice && dibs claim src --agent alice && dibs claim app --agent alice")
    async with watching() as viewer:
        await viewer.sees("Claims 3")
        await viewer.goes_to("claims")
        await viewer.press("down")
        world.ok("dibs release docs --agent alice")  # the cursor must stay with its claim
        await viewer.sees("Claims 2")
        await viewer.opens("r", "Release this")
        await viewer.press("enter", "r", "n")
        await viewer.misses("Release this")
        assert len(world.json("dibs status --json")["leases"]) == 2
        await viewer.opens("r", "Release this")
        await viewer.press("y")
        await viewer.sees("Released src/**.")
    assert [lease["patterns"] for lease in world.json("dibs status --json")["leases"]] == [["app/**"]]
    assert world.json("dibs log --json")[-1]["details"]["forced"]


async def test_a_files_history_shows_what_each_version_changed(world, watching):
    alice = world.agent(DIBS_AGENT="alice")
    alice.edit(TOKEN, "two", "[bold]first")
    alice.edit(TOKEN, "three", "second\x1b[2J")
    async with watching() as viewer:
        await viewer.sees("alice", TOKEN)
        await viewer.goes_to("uncommitted")
        await viewer.press("h")
        await viewer.sees("History of", TOKEN)
        await viewer.sees("+second[2J")
        await viewer.press("down")
        await viewer.sees("+[bold]first")
        await viewer.press("escape")
        await viewer.sees("Uncommitted 1")


async def test_users_text_is_only_text(world, watching):
    world.put("[red]f\x1b[1m.txt", "")
    text = "[/x][@click=app.quit]a\x1b]0;title\x07\u202e\nb"
    world.ok('dibs claim "app/[id]" --agent "[b]名前" --reason "$TEXT" && dibs note "$TEXT"', TEXT=text)
    async with watching((200, 40)) as viewer:
        await viewer.sees("[b]名前", "[/x][@click=app.quit]a]0;title b")
        await viewer.sees("[red]f[1m.txt")
        await viewer.goes_to("claims")
        for keys, shown in (
            (["enter"], "Details"),
            (["escape", "r"], "Release this"),
            (["y"], "Released app"),
        ):
            assert all(line.isprintable() for line in viewer.lines)
            await viewer.press(*keys)
            await viewer.sees(shown)
            assert viewer.has("[b]名前")


async def test_long_lists_scroll_and_zoom(world, watching):
    for number in range(60):
        world.put(f"{'deep/' * 30}file{number:02}.txt", "")
    async with watching() as viewer:
        await viewer.sees("…", "file00.txt")
        await viewer.goes_to("uncommitted")
        await viewer.press("end", "z")
        await viewer.until(lambda: viewer.has("file59.txt") and viewer.has("file44.txt"))
        await viewer.pilot.resize_terminal(20, 6)
        await viewer.pilot.resize_terminal(80, 24)
        await viewer.sees("file59.txt")


async def test_light_and_dark(watching):
    async with watching(light=True) as viewer:
        assert not viewer.app.current_theme.dark
        await viewer.press("t")
        assert viewer.app.current_theme.dark


async def test_an_old_git_shows_in_place_until_it_is_replaced(world, watching):
    world.worktree()
    git = command_folder(world) / "git"
    git.write_text(
        f'#!/bin/sh\ncase "$*" in *version) echo git version 2.30.0;; *) exec {shutil.which("git")} "$@";; esac\n'
    )
    git.chmod(0o755)
    async with watching() as viewer:
        await viewer.sees("2.38")
        git.unlink()
        await viewer.press("u")
        await viewer.sees("none foreseen")


async def test_an_unreadable_store_shows_in_place_until_it_is_back(world, watching):
    world.ok("dibs claim src --agent alice")
    leases = world.state / "leases"
    async with watching() as viewer:
        await viewer.sees("━", "alice")
        leases.rename(world.root / "away")
        leases.symlink_to(leases)
        await viewer.sees("Not up to date")
        leases.unlink()
        (world.root / "away").rename(leases)
        await viewer.misses("Not up to date")
        await viewer.sees("━", "alice")


async def test_it_can_start_while_a_teams_database_is_down(world, watching, postgres, url):
    world.ok(f"dibs team join {url} && dibs claim src --agent alice")
    async with AsyncExitStack() as stack:
        with postgres.stopped():
            viewer = await stack.enter_async_context(watching())
            await viewer.sees("Not up to date")
        await viewer.sees("━", "alice")
        await viewer.misses("Not up to date")
        world.ok("dibs note hello --agent bob")
        await viewer.sees("note", "bob", "hello")


async def test_slow_git_holds_nothing_else_up(world, watching, monkeypatch):
    asked, done = threading.Event(), threading.Event()
    async with watching() as viewer:
        monkeypatch.setattr(feeds, "predict", lambda *_: asked.set() or (done.wait(60) and []))
        await viewer.press("u")
        await viewer.until(asked.is_set)
        world.ok("dibs claim src --agent alice")
        await viewer.sees("━", "alice")
    done.set()
