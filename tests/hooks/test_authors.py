"""Every change has an author, whatever made it, and is defended accordingly."""

import errno
import time
from dataclasses import replace

import pytest

from dibs import health, limits
from dibs.system import files
from dibs.worklog.storage import disk
from tests.support.world import TEXT, TOKEN, opaque


def blamed(world, path):
    return [(each["text"], *each["authors"]) for each in world.json(f"dibs blame {path} --json")]


def authors(world):
    return {each["path"]: each["authors"] for each in world.json("dibs changes --json")}


def script(world, text):
    """A command whose own text says nothing of what it does."""
    return f"sh {world.put(f'../script{len(text)}.sh', text)}"


def test_what_a_script_makes_is_its_agents_even_alone(world, agent):
    a = agent()
    a.bash(script(world, "echo dep >> README.md; echo sql > 0002.sql; rm señales.md; chmod +x docs/guide.md"))
    assert authors(world) == {
        path: [a.label] for path in ["README.md", "docs/guide.md", "señales.md", "0002.sql"]
    }
    b = agent()
    for command in ("git clean -f", "git restore docs", "git restore señales.md"):
        assert b.bash(command).blocked, command
    assert a.bash("git reset --hard && git clean -fd").text == ""


def test_what_a_script_writes_and_commits_at_once_is_defended(world, agent):
    a, b = agent(), agent()
    a.bash(script(world, "echo dep >> README.md") + " && git commit -qam dep")
    assert "+dep" in b.write("README.md", "mine\n" + TEXT).text


def test_the_persons_work_is_refused_once_and_can_be_brought_back(world, agent):
    world.put("ideas.txt", "from yesterday\n")
    a = agent()
    a.edit(TOKEN)
    world.put("README.md", TEXT + "by hand\n")
    command = "git reset --hard && git clean -fd"
    heard = a.bash(command)
    assert heard.blocked
    assert all(part in heard.text for part in ("README.md", "ideas.txt", "ask first", f"-- {TOKEN}"))
    assert a.bash("git checkout .").blocked, "another command is no repetition"
    world.ok(a.bash(command).text.split("`")[1])
    assert (world.text("ideas.txt"), world.text("README.md")) == ("from yesterday\n", TEXT + "by hand\n")


@pytest.mark.parametrize("command", ["git add -A && git commit -qm all", "git stash -u && git stash pop"])
def test_sweeping_up_the_persons_work_passes(world, agent, command):
    a = agent()
    world.put("README.md", "by hand\n")
    assert a.bash(command).text == ""


@pytest.mark.parametrize("commands", [["git stash && git stash drop"], ["git stash", "git stash drop"]])
def test_dropping_a_stash_that_swept_up_the_persons_work_is_refused_once(world, agent, commands):
    a = agent()
    world.put("README.md", "by hand\n")
    assert [a.bash(each).blocked for each in (*commands, commands[-1])][-2:] == [True, False]


def test_the_persons_edit_is_refused_once_to_a_stale_write(world, agent):
    a = agent()
    a.write("prices.py", "tea = 2\n")
    a.event("Stop")
    world.put("prices.py", "tea = 3\n")
    heard = a.write("prices.py", "tea = 2\ncoffee = 3\n")
    assert all(part in heard.text for part in ("the person", "+tea = 3"))
    a.read("prices.py")
    assert a.write("prices.py", "tea = 3\ncoffee = 3\n").text == ""
    assert blamed(world, "prices.py") == [("tea = 3", "outside", a.label), ("coffee = 3", a.label)]


@pytest.mark.parametrize(
    "look", [lambda a: a.read("README.md"), lambda a: a.bash("cat README.md"), lambda a: a.bash("git diff")]
)
def test_the_persons_edit_may_be_replaced_once_it_has_been_read(world, agent, look):
    a = agent()
    world.put("README.md", "by hand\n")
    look(a)
    assert a.write("README.md").text == ""


def test_the_persons_stash_is_refused_once(world, agent):
    world.ok("echo x >> README.md && git stash push -qm monday")
    a = agent(world.worktree())
    assert "the person" in a.bash("git stash; true; git stash pop").text
    assert a.bash("git stash drop").blocked
    world.ok(a.bash("git stash drop").text.split("`")[1])
    assert world.text("README.md") == TEXT + "x\n"


def test_an_actor_is_live_over_lunch_and_a_long_ended_ones_work_can_be_brought_back(
    world, agent, monkeypatch
):
    a = agent()
    a.edit(TOKEN)
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda really=time.time: really() + 3 * limits.HOUR)
        assert agent().bash("git reset --hard").blocked
    a.crash()
    heard = agent().bash("git reset --hard")
    assert not heard.blocked
    world.ok(heard.text.split("`")[1])
    assert world.text(TOKEN) == "one\n2\nthree\n"


def test_an_ignored_file_is_guarded_once_a_file_tool_has_written_it_and_outlasts_its_author(world, agent):
    world.ok("echo .env > .gitignore && git add -A && git commit -qm ignore && echo OLD > .env")
    a, b = agent(), agent()
    a.write(".env", "OLD\nTOKEN=1\n")
    assert b.write(".env", "OLD\n").blocked
    assert b.bash("git clean -fdx").blocked
    assert agent().bash("rm .env").blocked
    a.end()
    assert [each["size"] for each in world.json("dibs history .env --json")] == [12, 4]


def test_a_hosts_own_undo_is_told_before_the_turn_ends(world, agent):
    a = agent()
    a.edit(TOKEN, "one", "AAA")
    world.ok("git restore .")
    heard = a.event("Stop").text
    assert f"undid your change to {TOKEN}" in heard
    world.ok(heard.split("`")[1])
    assert blamed(world, TOKEN) == [("one", a.label), ("AAA", a.label)]
    assert a.event("Stop").text == ""


def test_a_loop_that_removes_worktrees_keeps_what_was_in_them_and_tells_its_authors(world, agent):
    there = world.worktree()
    a, b = agent(there), agent()
    a.edit(TOKEN, "one", "AAA")
    (there / "notes.txt").write_text("by hand")
    loop = 'git worktree list | tail -n +2 | while read -r tree rest; do git worktree remove --force "$tree"; done'
    assert "notes.txt" in b.bash(loop).text
    world.ok(replace(a, cwd=world.repo).event("Stop").text.split("`")[1])
    assert "AAA" in world.text(TOKEN)


@pytest.mark.parametrize(
    "command",
    [
        "git stash -q && git stash pop -q",
        "git stash -q && git switch -q up && git stash pop -q",
        "git rebase -q --autostash up",
        "git merge -q --autostash up",
    ],
)
@pytest.mark.parametrize("looks_between", [False, True])
def test_authors_outlast_what_git_does_around_them(world, agent, command, looks_between):
    world.put(TOKEN, "x\n" * 4 + "middle\n" + "x\n" * 4)
    world.ok(
        f"git commit -qam x && git switch -qc up && sed -i 1iup {TOKEN} && git commit -qam up && git switch -q main"
    )
    a, b = agent(), agent()
    a.edit(TOKEN, "middle\n", "middle\ny\n")
    b.edit(TOKEN, "y\nx\nx\n", "y\nx\nx\ny\n")
    for step in command.split(" && ") if looks_between else [command]:
        world.ok(step)
        b.bash("make -v")
    assert blamed(world, TOKEN) == [("y", a.label), ("y", b.label)]


def test_a_formatter_hook_is_the_editors_and_a_change_after_it_is_the_persons(world, agent):
    a = agent()
    _, call = a.begin("Edit", file_path=str(world.repo / TOKEN), old_string="two", new_string="small")
    world.put(TOKEN, "one\nsmall\nthree\n")
    a.event("PostToolUse", **call)
    world.put(TOKEN, "one\nSMALL\nthree\n")
    a.event("PostToolBatch", tool_calls=[call])
    world.put(TOKEN, "one\nSMALL\nthree\nfour\n")
    assert blamed(world, TOKEN) == [("two", a.label), ("SMALL", a.label), ("four", "outside")]


def test_an_edit_says_which_of_several_equal_lines_it_added(world, agent):
    world.put(TOKEN, "a\nx\nx\nb\n")
    world.ok("git commit -qam x")
    a, b = agent(), agent()
    a.edit(TOKEN, "a\n", "a\nx\n")
    b.edit(TOKEN, "b\n", "x\nb\n")
    assert [(each["line"], each["labels"]) for each in world.json(f"dibs blame {TOKEN} --json")] == [
        (2, [a.label]),
        (5, [b.label]),
    ]


def test_a_move_over_an_unseen_change_is_no_loss_and_no_refusal(world, agent):
    a, b = agent(), agent()
    a.edit(TOKEN, "one", "AAA")
    assert b.bash("mv src/auth src/login").text == a.edit("README.md").text == ""
    assert blamed(world, "src/login/token.py") == [("one", a.label), ("AAA", a.label)]
    assert b.bash("mv src/login/token.py ..").blocked


def test_a_moved_checkout_keeps_its_authors(world, agent):
    a, b = agent(), agent()
    a.edit(TOKEN)
    moved = world.repo.rename(world.root / "moved")
    assert replace(b, cwd=moved).bash("git reset --hard").blocked
    moved.rename(world.repo)


def test_thousands_of_untracked_files_cost_no_other_files_protection(world, agent, monkeypatch):
    monkeypatch.setattr(limits, "UNTRACKED_FILES", 20)
    monkeypatch.setattr("dibs.worklog.record.bulk._DRAFTS", 2)
    a = agent()
    install = (
        "for n in 1 2 3; do mkdir -p modules/$n; for f in $(seq 9); do echo $f > modules/$n/$f; done; done"
    )
    heard = a.bash(script(world, f"{install}; echo precious > src/new.py"))
    assert "untracked files in modules" in heard.text
    assert a.bash("make -v").text == "", "it is said once"
    assert [each["path"] for each in world.json("dibs history --json")] == ["src/new.py"]
    assert {tuple(names) for names in authors(world).values()} == {(a.label,)}
    assert agent().bash("git clean -fd modules").blocked
    assert not a.bash("git clean -fd").blocked


def test_build_output_yields_before_anyones_work(world, agent, monkeypatch):
    monkeypatch.setattr(limits, "HISTORY_BYTES", limits.MB)
    a, builder = agent(), agent()
    a.edit(TOKEN, "one", "first")
    a.edit(TOKEN, "first", "second")
    for _ in range(3):
        builder.bash(script(world, "for n in 1 2 3; do head -c 400000 /dev/urandom > out$n; done"))
    assert sum(path.stat().st_size for path in (world.state / "history/objects").iterdir()) <= limits.MB
    assert len(world.json(f"dibs history {TOKEN} --json")) == 3
    assert builder.bash("git reset --hard").blocked


def test_out_of_time_a_discard_is_judged_by_whole_files_and_the_agent_hears_so(world, agent, monkeypatch):
    a, b = agent(), agent()
    b.edit(TOKEN, "three", "BBB")
    a.edit(TOKEN, "one", "AAA")
    monkeypatch.setattr(limits, "HOOK_SECONDS", -1)
    heard = b.bash("git reset --hard")
    assert heard.blocked
    assert "whole files" in heard.text
    assert b.write(TOKEN, "AAA\ntwo\nb\n").blocked
    assert [each.topic for each in health.reductions(str(world.state))] == ["time"]


def test_a_git_status_that_hangs_lets_no_discard_through_unasked(world, agent, monkeypatch):
    a, b = agent(), agent()
    a.edit(TOKEN)
    world.put("../slow", "#!/bin/sh\nexec sleep 3 >&- 2>&-\n").chmod(0o755)
    world.ok("git config core.fsmonitor ../slow")
    monkeypatch.setattr(limits, "HOOK_SECONDS", 0)
    heard = b.begin("Bash", command="git reset --hard")[0]
    assert heard.blocked
    assert TOKEN in heard.text


@pytest.mark.breaks_the_hook
def test_with_a_full_disk_what_is_recorded_is_still_guarded_and_the_agent_hears(world, agent, monkeypatch):
    a, b = agent(), agent()
    a.edit(TOKEN, "one", "AAA")
    world.put("README.md", "by hand\n")
    time.sleep(2 * disk.CLOCK_TICK)

    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(files, "create", full)
    heard = b.write(TOKEN, TEXT)
    assert heard.blocked
    assert "free some disk space" in heard.text
    assert b.write("README.md").blocked
    assert b.bash("git reset --hard").blocked
    assert not b.edit("docs/guide.md").blocked


def test_no_command_or_content_reaches_another_agent_or_a_shared_record(world, agent):
    a, b = agent(), agent()
    a.shell("dibs claim docs")
    a.edit(TOKEN, "one", "AAA")
    b.bash("TOKEN=SECRET1 " + opaque(f"echo SECRET2 | tee docs/guide.md {TOKEN}"))
    b.edit("README.md")
    b.begin("Bash", command="git stash push README.md && TOKEN=SECRET3 make; git stash pop")
    heard = a.edit("señales.md").text + a.bash("git stash push señales.md").text
    assert all(part in heard for part in ("undid", "claimed"))
    shared = [
        path
        for path in world.state.rglob("*")
        if path.is_file() and not {"local", "history"} & set(path.parts)
    ]
    assert "SECRET" not in heard + "".join(path.read_text(errors="replace") for path in shared)


def test_blame_and_changes_as_people_read_them(world, agent):
    a = agent()
    a.edit(TOKEN, "two", "2\n\x1b[2J")
    world.put(TOKEN, world.text(TOKEN) + "four\n")
    name = a.label
    rows = [line.split() for line in world.ok(f"dibs blame {TOKEN}").splitlines()]
    assert rows == [
        [name, "2", "-", "two"],
        [name, "2", "+", "2"],
        [name, "3", "+", "[2J"],
        ["the", "person", "5", "+", "four"],
    ]
    assert world.ok("dibs changes") == f"the person:\n   M {TOKEN}  +1 -0\n{name}:\n   M {TOKEN}  +2 -1\n"
    assert "No line" in world.ok("dibs blame README.md")
    assert "no file" in world.exits(1, "dibs blame nowhere")
    assert "folder" in world.exits(1, "dibs blame src")


def test_files_that_a_command_moves_in_with_their_folder_are_its_agents(world, agent):
    world.put("../made/deep/new.py", "x\n")
    a = agent()
    time.sleep(2 * disk.CLOCK_TICK)
    a.bash(script(world, "mv ../made src/made; mv docs manual"))
    assert authors(world) == {
        path: [a.label] for path in ["docs/guide.md", "manual/guide.md", "src/made/deep/new.py"]
    }
