import re
import time

import pytest

from dibs.worklog.storage import disk
from tests.support import branches
from tests.support.stashes import stash_with_numeric_id
from tests.support.world import TOKEN, opaque


@pytest.fixture
def pair(agent):
    a, b = agent(), agent()
    a.edit(TOKEN, "one", "AAA")
    a.write("src/new file.py", "theirs\n")
    b.edit("README.md", "one", "BBB")
    b.write("mine.txt", "mine\n")
    return a, b


def advice(heard):
    assert heard.blocked
    return re.search(r": (git [^`\n]*)\n", heard.text)[1]


def insist(agent, command):
    """Run a command that may be refused once, as one is that moves or drops a neighbour's commit."""
    heard = agent.bash(command)
    return agent.bash(command) if heard.blocked else heard


DANGEROUS = [
    "git reset --hard",
    "git checkout -- .",
    "git checkout .",
    "git checkout HEAD src README.md",
    "git restore '*.py' '*.md'",
    "cd docs && git restore :/",
    "git checkout -f main",
    "git switch --discard-changes main",
    "git clean -fd",
    "git stash",
    "git -C docs stash push -u",
    "git add -A",
    "git add .",
    "git add -u && git commit -m x",
    "git commit -am x",
    "git commit -m x .",
]


@pytest.mark.parametrize("command", DANGEROUS)
def test_refused_with_the_owner_the_files_and_a_narrower_command_that_works(world, pair, command):
    a, b = pair
    heard = b.bash(command)
    assert heard.blocked
    assert b.bash(command).blocked, "repeating does not help"
    assert a.label in heard.text
    assert TOKEN in heard.text or "src/new file.py" in heard.text
    narrower = advice(heard)
    assert b.shell("cd docs && " * ("docs" in command) + narrower).returncode == 0
    assert world.ok("git status --porcelain src") == f' M {TOKEN}\n?? "src/new file.py"\n'
    assert "README.md" in narrower or "mine.txt" in narrower


@pytest.mark.parametrize(
    "command",
    [
        "git restore README.md && git clean -f mine.txt && git clean -n",
        "cd docs && git checkout . && git clean -fd && git add .",
        "git stash push README.md && git stash pop",
        "git add mine.txt && git commit -m mine README.md mine.txt && git commit --amend -m better",
        "git branch topic && git checkout main && git reset && git restore --staged .",
        "git clean -fd -e 'new*'",
    ],
)
def test_what_takes_only_ones_own_work_passes(pair, command):
    a, b = pair
    assert b.bash(command).text == ""
    assert a.edit("docs/guide.md").text == ""


def test_committing_what_another_staged(pair):
    a, b = pair
    a.bash(f"git add {TOKEN}")
    assert b.bash("git add README.md && git commit -m mine").blocked
    assert not b.bash(f"git restore {TOKEN}").blocked, "the index has their change"
    assert b.bash(f"git checkout HEAD {TOKEN}").blocked
    assert not b.bash("git commit -m mine README.md").blocked
    assert not a.bash("git commit -m theirs").blocked
    assert not b.bash("git reset --hard").blocked, "the rest is untracked"


def test_a_file_that_two_changed_is_staged_by_name_and_the_other_is_told(pair):
    a, b = pair
    assert b.bash(f"git add {TOKEN}").blocked
    b.edit(TOKEN, "three", "BBB")
    assert b.bash("git add src/auth").blocked
    assert b.bash(f"git restore {TOKEN}").blocked
    assert "dibs commit" in b.bash(f"git add {TOKEN}").text
    assert not b.bash(f"git add {TOKEN}").blocked
    assert not b.bash("git commit -m both").blocked
    assert a.edit("docs/guide.md").text.count("with your change") == 1


def test_families(agent):
    parent = agent()
    parent.edit("README.md")
    child, sibling = parent.subagent(), parent.subagent()
    assert child.bash("git checkout .").blocked
    child.edit(TOKEN)
    assert parent.bash("git add -u").blocked
    assert not child.bash("git add -u").blocked
    child.end()
    assert sibling.bash(f"git checkout HEAD {TOKEN}").blocked
    assert parent.bash("git reset --hard").text == ""


@pytest.mark.parametrize("worked_since", [False, True])
def test_an_ended_actors_work_may_be_committed_and_if_it_is_older_discarded(agent, worked_since):
    gone = agent()
    gone.edit(TOKEN)
    newcomer = agent()
    if worked_since:
        gone.read("README.md")
    gone.end()
    assert not newcomer.bash("git add -A").blocked
    assert newcomer.bash("git reset --hard").blocked is worked_since


def test_anothers_stash_is_safe_from_every_worktree(world, agent):
    a, b = agent(), agent(world.worktree())
    b.edit("README.md")
    b.bash("git stash")
    a.edit(TOKEN)
    a.bash("git stash")
    for command in ("git stash pop", "git stash drop 0", "git stash clear"):
        assert "stash@{1}" in b.bash(command).text
    assert b.bash("git stash list && git stash show -p && git stash pop 'stash@{1}'").text == ""
    assert a.bash("git stash pop").text == ""
    assert b.bash(f"git -C {world.repo} checkout .").blocked


@pytest.mark.parametrize("command", ["git stash drop", "git stash clear"])
def test_a_dropped_stash_whose_id_begins_with_digits_can_be_brought_back(world, agent, command):
    world.put(TOKEN, "the person's\n")
    stash_with_numeric_id(world)
    a = agent()
    assert a.bash(command).blocked
    way_back = branches.advice(a.bash(command).text, "git stash apply ")
    assert world.ok("git stash list") == ""
    assert not a.bash(way_back).blocked
    assert world.text(TOKEN) == "the person's\n"


@pytest.mark.parametrize(
    ("command", "refused"),
    [
        ("git commit -m 'Add password reset flow'", True),
        ("git reset -q README.md && git commit -m x", True),
        ("git add ../nowhere; git commit -m x", True),
        ("git reset && git add README.md && git commit -m x", False),
        ("git restore --staged src && git add README.md && git commit -m x", False),
    ],
)
def test_what_is_unstaged_first_is_not_committed(pair, command, refused):
    a, b = pair
    a.bash(f"git add {TOKEN}")
    assert b.bash(command).blocked is refused


@pytest.mark.parametrize(
    "commands",
    [
        [f"echo x >> {TOKEN} && git add {TOKEN}"],
        [opaque(f"echo x >> {TOKEN}"), f"git add {TOKEN}"],
    ],
)
def test_any_way_of_changing_a_file_lets_one_stage_it_by_name(pair, commands):
    *changing, staging = commands
    assert not any(pair[1].bash(command).blocked for command in changing)
    assert [pair[1].bash(staging).blocked for _ in range(2)] == [True, False]


@pytest.mark.parametrize("landing", ["merge", "rebase"])
def test_landing_a_neighbours_commit_is_neither_refused_nor_alarming(world, agent, landing):
    a, b = agent(), agent()
    a.bash("git switch -qc topic")
    b.edit(TOKEN, "two", "BBB")
    b.bash("git commit -qam theirs && git switch -q main")
    a.edit(TOKEN, "two", "AAA")
    a.bash("git commit -qam mine")
    for command in (f"git {landing} topic", f"git checkout --theirs {TOKEN}", f"git {landing} --abort"):
        heard = a.bash(command)
        assert not heard.blocked
        assert "undid" not in heard.text + b.edit("README.md", "", "").text


@pytest.mark.parametrize("command", ["git worktree remove --force .claude/worktrees/n", "rm -rf .claude"])
def test_a_worktree_is_not_removed_with_anothers_work_in_it(world, agent, command):
    parent = agent()
    child = parent.subagent(world.worktree(".claude/worktrees/n"))
    child.edit(TOKEN, "two", "kept")
    (child.cwd / "mine.txt").write_text("a person's")
    assert TOKEN in parent.bash(command).text
    child.end()
    assert "the person's uncommitted work in mine.txt" in parent.bash(command).text
    assert "dibs restore" in parent.bash(command).text
    assert {TOKEN, "mine.txt"} <= {version["path"] for version in world.json("dibs history --json")}


def test_work_in_a_submodule_is_protected_from_outside_it(world, agent):
    world.ok("git clone -q . ../lib && git -c protocol.file.allow=always submodule -q add ../lib lib")
    outer, inner = agent(), agent(world.repo / "lib")
    inner.edit(TOKEN)
    assert outer.bash("git -C lib reset --hard").blocked


def test_a_stash_has_its_owner_while_the_command_runs_and_a_round_trip_is_free(world, agent):
    a, b = agent(), agent(world.worktree())
    a.edit(TOKEN)
    a.begin("Bash", command="git stash && make test")
    world.ok("git stash")
    assert b.bash("git stash && git stash pop").blocked, "it has nothing to stash, so it would pop theirs"
    b.edit("README.md")
    assert b.bash("git stash && true && git stash pop").text == ""


@pytest.mark.parametrize(
    "command",
    [
        "git reset -q && git add -A && git commit -m mine",
        "git restore --staged . && git restore .",
        "git reset && git clean -fd",
        "dibs run docs -- git reset --hard",
    ],
)
def test_staged_work_is_judged_as_it_will_be_by_then(pair, command):
    a, b = pair
    a.bash("git add src")
    assert a.label in b.bash(command).text.partition("not yours")[2]


def test_what_is_committed_first_cannot_be_discarded(agent):
    a, b = agent(), agent()
    a.edit(TOKEN, "one", "AAA")
    b.edit(TOKEN, "three", "BBB")
    command = f"git add {TOKEN} && git commit -m both && git reset --hard"
    assert "discard" not in b.bash(command).text
    assert b.bash(command).text == ""


@pytest.mark.parametrize(
    "command", ["checkout o -- new.py", "restore --source=o new.py", "checkout -f o", "reset --hard o"]
)
def test_an_untracked_file_that_a_revision_would_overwrite(world, agent, command):
    world.ok("git switch -qc o && echo o > new.py && git add . && git commit -qm o && git switch -q main")
    a, b = agent(), agent()
    a.write("new.py")
    assert b.bash(f"git {command}").blocked
    assert not b.bash("git reset --hard main").blocked


@pytest.mark.parametrize(
    ("command", "refused"),
    [
        ("git stash && make > README.md; git stash pop", True),
        ("make > new.log; git stash; git stash pop", True),
        ("make > new.log; git stash -u; git stash pop", False),
        ("echo x >> README.md; git stash; git stash pop", False),
    ],
)
def test_a_stash_with_nothing_to_take_does_not_cover_for_a_pop(world, agent, command, refused):
    a, b = agent(), agent(world.worktree())
    a.edit(TOKEN)
    a.bash("git stash")
    assert b.bash(command).blocked is refused


@pytest.mark.parametrize("command", [f"git restore {TOKEN}", "git stash"])
def test_dropping_ones_own_work_beside_a_running_command_alarms_nobody(agent, command):
    a, b = agent(), agent()
    a.edit(TOKEN)
    _, running = b.begin("Bash", command="make test")
    assert a.bash(command).text == b.finish(running) == ""


@pytest.fixture
def diverged(world):
    """The branch ``side`` conflicts with ``main`` in README.md."""
    world.ok("git switch -qc side && echo side > README.md && git commit -qam side")
    world.ok("git switch -q main && echo main > README.md && git commit -qam main")


@pytest.mark.parametrize("leaving", ["git rebase --abort", "git rebase --skip"])
def test_leaving_a_rebase_is_a_hard_reset(diverged, agent, leaving):
    a, b = agent(), agent()
    a.bash("git rebase side")
    b.edit(TOKEN)
    assert b.label in a.bash(leaving).text
    b.shell(f"git add README.md && git stash push -- {TOKEN}")
    assert not a.bash(leaving).blocked


def test_the_advice_concludes_a_merge(world, diverged, agent):
    a, b = agent(), agent()
    b.edit(TOKEN)
    a.bash("git merge side")
    a.write("README.md", "both\n")
    assert a.shell(advice(a.bash("git commit -am merge")) + " -m merge").returncode == 0
    assert world.ok("git status --porcelain") == f" M {TOKEN}\n"


def test_the_advice_covers_a_staged_removal_and_what_ones_script_made(world, pair):
    _, b = pair
    b.bash("git rm -q docs/guide.md; " + opaque("echo x > migration.py"))
    assert "migration.py" in advice(b.bash("git add -A"))
    assert b.shell(advice(b.bash("git stash"))).returncode == 0
    assert (world.repo / "docs/guide.md").exists()


@pytest.mark.parametrize(
    "command", ["git clean -ffd", "git clean -ffdx .claude", "git worktree remove --force n"]
)
def test_other_ways_to_remove_a_worktree(world, agent, command):
    a, b = agent(), agent(world.worktree(".claude/worktrees/n"))
    b.edit(TOKEN)
    assert not a.bash("git clean -fdx").blocked
    assert b.label in a.bash(command).text


@pytest.mark.parametrize("bringing", [f"git checkout main -- {TOKEN}", "git cherry-pick -n main"])
@pytest.mark.parametrize("then", ["git commit -am port", "git commit -m port", "git reset --hard"])
def test_what_is_committed_on_another_branch_is_not_uncommitted_work(agent, bringing, then):
    a, b = agent(), agent()
    a.bash("git branch release")
    b.edit(TOKEN)
    b.bash("git commit -qam theirs")
    a.bash(f"git switch -q release && {bringing}")
    assert a.bash(then).text == ""


def test_going_back_to_what_an_old_branch_has_is_uncommitted_work(world, agent):
    world.ok("git commit -q --amend --no-edit && git branch old", GIT_COMMITTER_DATE="2020-01-01T00:00")
    world.ok(f"sed -i s/two/2/ {TOKEN} && git commit -qam later")
    a, b = agent(), agent()
    b.edit(TOKEN, "2", "two")
    world.ok(
        "git worktree add -q ../old old && cd ../old && echo x >> README.md && git commit -qam unrelated"
    )
    assert a.bash("git reset --hard").blocked


@pytest.mark.parametrize("by_the_committer", [True, False])
def test_one_may_squash_a_neighbours_commit_but_not_take_what_they_uncommitted(agent, by_the_committer):
    a, b = agent(), agent()
    b.edit(TOKEN)
    b.bash("git commit -qam theirs")
    insist(a if by_the_committer else b, "git reset --soft HEAD~1")
    assert a.bash("git reset --hard").blocked
    time.sleep(2 * disk.CLOCK_TICK)
    a.bash("git reset HEAD README.md")
    assert a.bash("git commit -m squashed").blocked is not by_the_committer


@pytest.mark.parametrize(
    ("command", "refused"),
    [
        ('git add src "$MORE"', True),
        ('git add mine.txt "$MORE"', False),
        ("git init -q && git add -A", True),
        ("cd src && git init -q && git add -A", False),
        ("cd src && (git rev-parse --git-dir || git init) && git add -A", True),
        ("git rebase --abort 2>/dev/null; git status", False),
    ],
)
def test_partly_known_paths_new_repositories_and_a_rebase_that_is_not_there(pair, command, refused):
    assert pair[1].begin("Bash", command=command)[0].blocked is refused


def test_a_parent_hears_when_a_later_subagent_discards_an_earlier_ones_work(agent):
    parent = agent()
    implementer = parent.subagent()
    implementer.edit(TOKEN)
    implementer.end()
    assert not parent.subagent().bash("git checkout .").blocked
    assert "undid the change by your subagent" in parent.edit("README.md").text


BASELINE = "git stash && make test; git stash pop"


@pytest.mark.parametrize(
    ("so_far", "refused"), [("true", True), ("git stash", True), ("git stash && git stash pop", False)]
)
@pytest.mark.parametrize("command", [BASELINE, "git stash"])
def test_a_stash_waits_for_a_running_command_that_would_pop_it(world, agent, so_far, refused, command):
    a, b = agent(), agent(world.worktree())
    a.edit(TOKEN)
    b.edit("README.md")
    _, running = a.begin("Bash", command=BASELINE)
    world.ok(so_far)
    heard, asked = b.begin("Bash", command=command)
    assert heard.blocked is refused
    assert ("one stash list" in heard.text) is refused
    b.finish(asked)
    a.finish(running)
    assert not b.bash(command).blocked


def test_a_stash_also_waits_for_a_command_that_would_pop_it_by_an_alias(world, agent):
    world.ok("git config alias.s stash")
    a, b = agent(), agent(world.worktree())
    a.edit(TOKEN)
    b.edit("README.md")
    a.begin("Bash", command="git s && make test; git s pop")
    world.ok("git s")
    assert "one stash list" in b.bash("git stash").text


@pytest.mark.parametrize(
    ("running", "so_far"),
    [
        ("git stash && make test", "git stash"),
        ("git stash; make test; git stash apply", "git stash"),
        ("git stash && git stash pop && make test", "git stash"),
        (f"git stash push {TOKEN}; make; git stash pop; make test", f"git stash push {TOKEN}; git stash pop"),
        ("make test && git stash && make && git stash pop", "true"),
        (f"cd ../clone && {BASELINE}", "true"),
    ],
)
def test_a_running_command_that_will_pop_nothing_of_others_holds_nobody_up(world, agent, running, so_far):
    world.ok("git clone -q . ../clone")
    a, b = agent(), agent(world.worktree())
    a.edit(TOKEN)
    b.edit("README.md")
    a.begin("Bash", command=running)
    world.ok(so_far)
    assert b.bash(BASELINE).text == ""


def test_stashing_nothing_waits_for_nobody(world, agent):
    a, b = agent(), agent(world.worktree())
    a.edit(TOKEN)
    a.begin("Bash", command=BASELINE)
    assert b.bash("git stash").text == ""


@pytest.fixture
def inherited(agent):
    """A live session whose finished subagent has left uncommitted work."""
    parent = agent()
    implementer = parent.subagent()
    implementer.edit(TOKEN)
    implementer.end()
    return parent


@pytest.mark.parametrize("popped", [True, False])
def test_a_parent_hears_where_work_is_parked_unless_it_is_back(inherited, popped):
    reviewer = inherited.subagent()
    reviewer.bash("git stash")
    reviewer.bash("git stash pop" if popped else "true")
    heard = inherited.edit("README.md").text
    assert ("aside in stash@{0}" in heard) is not popped
    assert "undid" not in heard


@pytest.mark.parametrize("command", ["git add -A", "git commit -am x", "git checkout ."])
def test_the_advice_leaves_out_the_work_of_another_sessions_subagent(inherited, agent, command):
    inherited.edit("README.md")
    neighbour = agent()
    neighbour.edit("docs/guide.md")
    assert advice(neighbour.bash(command)).endswith("-- docs/guide.md")
    assert TOKEN in advice(inherited.bash(command))
    assert TOKEN in advice(inherited.subagent().bash("git add -A"))


@pytest.mark.parametrize("landed", [False, True])
def test_a_parent_hears_when_its_subagents_worktree_is_removed(world, agent, landed):
    parent = agent()
    child = parent.subagent(world.worktree())
    child.edit(TOKEN)
    child.end()
    if landed:
        parent.bash(f"cp {child.cwd}/{TOKEN} {TOKEN} && git commit -qam landed")
    assert not agent().bash(f"git worktree remove --force {child.cwd}").blocked
    heard = parent.edit("README.md").text
    assert all(part in heard for part in ("removed the worktree", "your subagent", TOKEN)) is not landed


@pytest.mark.parametrize("subagent_works", [True, False])
def test_a_parent_that_waits_for_its_subagent_has_not_gone_silent(world, agent, monkeypatch, subagent_works):
    parent = world.agent(CLAUDE_PID="")  # so only its silence can tell that it has gone
    parent.edit(TOKEN)
    child, really = parent.subagent(), time.time
    for minutes in (20, 40):
        monkeypatch.setattr(time, "time", lambda minutes=minutes: really() + 60 * minutes)
        if subagent_works:
            child.read("README.md")
    assert agent().bash("git checkout .").blocked is subagent_works


@pytest.mark.parametrize(
    "then", ["true", "git commit -qam 'after merge of api'", "git commit -qa --amend --no-edit"]
)
def test_committing_at_once_does_not_hide_what_a_script_undid(agent, then):
    a, b = agent(), agent()
    b.edit(TOKEN)
    b.bash("git commit -qam theirs")
    assert "undid" in insist(a, opaque(f"echo generated > {TOKEN}") + f" && {then}").text
    assert "undid" in b.edit("README.md").text


@pytest.mark.parametrize(
    "then",
    [
        "git commit -qam mine && git switch -q old",
        "git merge --squash later && git commit -qm squashed",
        "sh ../land.sh",
    ],
)
def test_a_commit_beside_a_switch_or_a_squash_undoes_nothing(world, agent, then):
    world.ok("git branch old && echo 'git merge --squash later && git commit -qm x' > ../land.sh")
    a, b = agent(), agent()
    b.edit(TOKEN, "two", "BBB")
    b.bash("git commit -qam theirs")
    world.ok(
        f"git worktree add -q ../later && cd ../later && sed -i s/BBB/better/ {TOKEN} && git commit -qam x"
    )
    a.edit("README.md")
    assert insist(a, then).text == ""
    assert "BBB" not in world.text(TOKEN)


def test_a_rebase_onto_upstreams_change_crosses_no_claim(world, agent):
    world.ok(f"git clone -q . ../up && cd ../up && sed -i s/one/uno/ {TOKEN} && git commit -qam up")
    a, b = agent(), agent()
    b.shell("dibs claim src/auth")
    b.edit(TOKEN, "three", "BBB")
    b.bash("git commit -qam theirs")
    assert a.bash("git pull -q --rebase ../up main").text == ""
    assert world.text(TOKEN) == "uno\ntwo\nBBB\n"


@pytest.mark.parametrize(
    ("command", "check"),
    [
        (
            "git reset --hard HEAD~1",
            "test $(git rev-list --count HEAD) = 1 && git diff --quiet HEAD README.md",
        ),
        ("git checkout HEAD~1 -- src", "grep -q two src/api/routes.py"),
        ("git restore --source HEAD~1 .", "grep -q two src/api/routes.py"),
        (
            "git commit -a --amend --no-edit",
            "test $(git rev-list --count HEAD) = 2 && git diff --quiet HEAD README.md",
        ),
    ],
)
def test_the_narrower_command_does_the_job_of_the_refused_one(world, agent, command, check):
    world.ok("echo later > src/api/routes.py && git commit -qam later")
    a, b = agent(), agent()
    a.edit("README.md")
    b.edit(TOKEN, "two", "BBB")
    assert a.shell(advice(a.bash(command))).returncode == 0
    world.ok(check)
    assert world.ok("git status --porcelain src/auth") == f" M {TOKEN}\n"


def test_the_advice_gives_up_a_merge(world, diverged, agent):
    a, b = agent(), agent()
    b.edit(TOKEN)
    a.bash("git merge side")
    assert a.shell(advice(a.bash("git reset --hard"))).returncode == 0
    assert world.ok("git status --porcelain") == f" M {TOKEN}\n"
    world.exits(1, "git rev-parse -q --verify MERGE_HEAD")


def test_reverting_a_neighbours_commit_is_reported_and_ones_own_is_not(agent):
    a, b = agent(), agent()
    b.edit(TOKEN)
    b.bash("git commit -qam theirs")
    a.edit("README.md")
    assert a.bash("git commit -qam mine && git revert --no-edit HEAD").text == ""
    assert "undid" in a.bash("git revert --no-edit HEAD~2").text
    assert "undid" in b.edit("docs/guide.md").text


def test_a_lesson_is_the_work_of_the_agent_that_added_it(agent):
    a, b = agent(), agent()
    a.shell("dibs lesson add 'Tokens are cached' --body Flush.")
    assert "tokens-are-cached.md" in b.bash("git clean -fd").text
    assert a.bash("git add -A && git commit -qm lesson").text == ""


@pytest.mark.parametrize("path", [TOKEN, "README.md"])
def test_giving_up_a_merge_is_not_advised_over_what_another_has_staged(diverged, agent, path):
    a, b = agent(), agent()
    a.bash("git merge side")
    b.write(path, "theirs\n")
    b.shell(f"git add {path}")
    heard = a.bash("git reset --hard")
    assert heard.blocked
    assert "--abort" not in heard.text


@pytest.mark.parametrize(
    ("command", "instead"),
    [("git reset --hard HEAD~1", "git worktree add"), ("git checkout HEAD~1 -- src/auth", "git show")],
)
def test_no_command_is_advised_that_git_would_refuse(world, agent, command, instead):
    world.ok(f"echo later >> {TOKEN} && git commit -qam later")
    a, b = agent(), agent()
    b.edit(TOKEN)
    heard = a.bash(command)
    assert instead in heard.text
    assert ": git " not in heard.text


def test_a_hard_reset_is_refused_on_a_branch_with_no_commit_yet(world, agent):
    world.ok("git checkout -q --orphan fresh")
    a, b = agent(), agent()
    b.edit(TOKEN)
    assert a.bash("git reset --hard main").blocked
