"""``dibs switch`` and ``dibs shelve``, and how the other commands go by the caller's branch."""

import json
import sys

import pytest

from dibs import Dibs
from dibs.names import fingerprint
from tests.ownlines.menu import MENU, MENU_FILE, Person, committed, dibs, menu, name, news, state, status
from tests.support.branches import add_origin, advice, refusal, run, subjects
from tests.support.world import TOKEN


@pytest.fixture
def soup(world, pair):
    """The first agent has committed its line to a branch, and the second has not."""
    dibs(pair[0], "commit --branch soup -m soup")
    return pair


def follow(agent, said, start, code=0):
    return dibs(agent, advice(said, start).removeprefix("dibs "), code)


def added(patch):
    return [line for line in patch.splitlines() if line[:1] in "+-" and line[:3] not in ("+++", "---")]


def test_committed_lines_are_nobodys_to_commit_or_undo_again(world, soup):
    a, b = soup
    assert "nothing to undo" in dibs(a, "undo --mine", 1)
    assert [each["labels"] for each in world.json("dibs changes --json")] == [[name(b)]]
    dibs(b, "commit -m main")
    a.edit(MENU_FILE, "AAA\n", "second thought\n")
    assert added(dibs(a, "diff")) == ["-AAA", "+second thought"]
    dibs(a, "undo --mine")
    assert (committed(world), world.text(MENU_FILE)) == (menu(d6="BBB"), menu(d5="AAA", d6="BBB"))
    assert (committed(world, revision="soup"), world.json("dibs changes --json") or []) == (
        menu(d5="AAA"),
        [],
    )


def test_try_and_diff_show_the_branch_its_base_or_the_callers_work(world, soup):
    a, _ = soup
    a.edit(MENU_FILE, "dish 20\n", "more\n")
    dibs(soup[1], "commit -m main")

    def tried(**options):
        reading = [sys.executable, "-c", f"print(open('{MENU_FILE}').read(), end='')"]
        return Dibs(world.repo).try_run(reading, capture_output=True, text=True, **options).stdout

    assert tried(by=name(a)) == menu(d5="AAA", d20="more")
    assert (tried(branch="soup"), tried(by=name(a), base=True), tried(base=True)) == (
        menu(d5="AAA"),
        MENU,
        menu(d6="BBB"),
    )
    assert added(dibs(Person(world), "diff --branch soup")) == ["-dish 5", "+AAA"]
    assert dibs(a, f"diff --branch soup {TOKEN}") == ""
    assert "no branch" in dibs(a, "diff --branch nothing", 1)


def test_shelving_and_switching_back_leave_a_neighbours_words(world, agent):
    world.put("app.py", "from shop import tax\n")
    world.ok("git add -A && git commit -qm app")
    a, b = agent(), agent()
    a.edit("app.py", "tax", "tax, soup")
    b.edit("app.py", "soup", "soup, cake")
    a.write("soup.py")
    dibs(a, "commit --branch soup -m soup")
    dibs(b, "commit --branch cake -m cake")
    assert [committed(world, "app.py", each) for each in ("soup", "cake")] == [
        f"from shop import tax, {each}\n" for each in ("soup", "cake")
    ]
    assert json.loads(dibs(a, "shelve --json"))["paths"] == ["app.py", "soup.py"]
    assert (world.text("app.py"), status(world)) == ("from shop import tax, cake\n", [" M app.py"])
    assert "ran `dibs shelve`, which changed app.py" in news(b)
    dibs(a, "switch soup")
    assert (world.text("app.py"), dibs(a, "diff"), dibs(b, "diff")) == (
        "from shop import tax, cake, soup\n",
        "",
        "",
    )


@pytest.mark.full
@pytest.mark.parametrize("is_shared", [False, True])
def test_one_of_many_branches_in_a_file_is_shelved_and_put_back(world, is_shared):
    """A line that another branch has too stays in the file."""
    lines = {f"d{number}": f"new{number}" for number in (2, 5, 8, 11, 14)}
    world.put(MENU_FILE, MENU)
    world.ok("git add -A && git commit -qm menu")
    for key, line in lines.items():
        world.put(
            MENU_FILE, menu(**{key: line} | ({"d20": "both"} if is_shared and key in ("d2", "d5") else {}))
        )
        world.ok(f"git checkout -qb {key} && git commit -qam {key} && git checkout -q main")
    for key in lines:
        world.ok(f"dibs switch {key} --agent {key}")
    lines |= {"d20": "both"} if is_shared else {}
    assert world.text(MENU_FILE) == menu(**lines)
    world.ok("dibs shelve d5 --agent d5")
    assert world.text(MENU_FILE) == menu(**{key: line for key, line in lines.items() if key != "d5"})
    world.ok("dibs switch d5 --agent d5")
    assert world.text(MENU_FILE) == menu(**lines)


def test_what_stands_in_the_way_of_shelving_is_named(world, soup):
    a, b = soup
    assert "is at work on soup" in dibs(b, "shelve soup", 2)
    b.edit(MENU_FILE, "AAA\n", "rewritten\n")
    before = state(world)
    assert name(b) in dibs(a, "shelve", 2)
    assert state(world) == before
    dibs(b, "undo --mine")
    dibs(Person(world), "shelve soup")
    assert (world.text(MENU_FILE), "has been shelved" in news(a)) == (MENU, True)
    a.write("more.py")
    dibs(a, "commit -m more")
    assert (world.text(MENU_FILE), subjects(world, "main..soup")) == (menu(d5="AAA"), ["more", "soup"])


@pytest.mark.parametrize("new", ["AAA with rice\n", ""])
def test_lines_that_build_on_another_branch_can_be_stacked_on_it(world, soup, new):
    a, b = soup
    dibs(b, "commit --branch cake -m cake")
    b.edit(MENU_FILE, "AAA\n", new)
    assert "-AAA" in dibs(b, "diff")
    follow(b, dibs(b, "commit -m more", 2), "dibs switch cake --base")
    dibs(b, "commit -m more")
    assert committed(world, revision="cake") == world.text(MENU_FILE)
    assert subjects(world, "main..cake") == ["more", "cake", "soup"]
    follow(b, dibs(a, "shelve", 2), "dibs shelve")
    assert world.text(MENU_FILE) == menu(d5="AAA")


def test_a_branch_that_conflicts_with_an_applied_one_waits_for_room(world, soup):
    a, _ = soup
    world.ok("git worktree add -qb rival ../rival && cd ../rival && sed -i 's/dish 5/rival/' menu.txt")
    world.ok("git -C ../rival commit -qam rival && git worktree remove ../rival")
    follow(a, dibs(a, "switch rival", 2), "dibs shelve")
    dibs(a, "switch rival")
    assert (world.text(MENU_FILE), dibs(a, "diff")) == (menu(d5="rival", d6="BBB"), "")


def test_a_lockfile_that_no_tool_can_merge_stays_whole_and_the_agent_is_told(world, agent):
    world.put("Gemfile.lock", "GEM\nEND\n")
    world.ok("git add -A && git commit -qm lock")
    a, b = agent(), agent()
    for each, gem in ((a, "soup"), (b, "cake")):
        each.edit("Gemfile.lock", "END", f"{gem}\nEND")
        dibs(each, f"commit --branch {gem} -m {gem}")
    dibs(a, "shelve")
    dibs(a, "switch soup")
    assert "may be out of date" in a.heard + news(a)
    assert (world.text("Gemfile.lock"), dibs(a, "diff")) == ("GEM\ncake\nEND\n", "")


def test_a_new_branch_has_only_its_makers_unpushed_commits(world, agent):
    add_origin(world)
    a = agent()
    world.ok("sed -i 's/dish 9/wip/' menu.txt && git commit -qam WIP")
    a.write("own.py")
    dibs(a, "commit -m own")
    assert "leaves out 1 unpushed commit" in dibs(a, "switch -c soup")
    assert subjects(world, "origin/main..soup") == ["own"]
    a.edit(MENU_FILE, "wip\n", "finished\n")
    said = dibs(a, "commit -m soup", 2)
    assert "cannot do without the unpushed" in said
    follow(a, said, "dibs switch")
    dibs(a, "commit -m soup")
    assert subjects(world, "origin/main..soup") == ["soup", "own", "WIP"]


def test_a_subagent_starts_on_its_parents_branch_and_stays_there(world, soup):
    helper = soup[0].subagent()
    helper.write("helper.py")
    dibs(soup[0], "switch main")
    dibs(helper, "commit -m helper")
    assert subjects(world, "main..soup") == ["helper", "soup"]


def test_gits_renames_resets_and_deletions_are_followed(world, soup):
    a, _ = soup
    world.ok("git branch -m soup broth && git branch -m broth stew")
    a.write("more.py")
    assert "to stew" in dibs(a, "commit -m more")
    world.ok("git branch -f stew stew~")
    assert "more.py" in dibs(a, "diff --stat")
    world.ok("git branch -qD stew")
    follow(a, dibs(a, "commit -m again", 1), "dibs switch main")
    dibs(a, "commit -m again")
    assert (committed(world), status(world)) == (menu(d5="AAA"), [" M menu.txt"])


@pytest.mark.parametrize("commit", ["git commit -qam all", "git commit -qam all && git reset -q HEAD~"])
def test_a_plain_commit_that_sweeps_up_the_branch_doubles_nothing(world, soup, commit):
    a, _ = soup
    a.edit(MENU_FILE, "dish 20\n", "dish 20\nnew\n")
    dibs(a, "commit -m new")
    world.ok(commit)
    assert dibs(a, "diff") == ""
    assert "nothing to commit" in dibs(a, "commit -m again", 1)


def test_lines_that_git_takes_out_stay_on_the_branch_and_come_back(world, agent):
    a = agent()
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    a.write("new.py")
    dibs(a, "commit --branch soup -m soup")
    run(a, "git restore menu.txt && git clean -qf new.py")
    a.edit(MENU_FILE, "dish 20\n", "fix\n")
    dibs(a, "commit -m fix")
    assert world.ok("git show soup --format= --numstat") == "1\t1\tmenu.txt\n"
    dibs(a, "switch soup")
    assert (world.text(MENU_FILE), status(world)) == (menu(d5="AAA", d20="fix"), [" M menu.txt", "?? new.py"])


def test_a_branch_is_defended_after_its_author_has_ended(world, agent):
    a = agent()
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    dibs(a, "commit --branch soup -m soup")
    a.end()
    later = agent()
    assert later.write(MENU_FILE, menu(d9="nine")).blocked
    assert "would take" in refusal(later, "git commit -am everything")
    follow(later, refusal(later, "git reset --hard"), "dibs shelve")
    run(later, "git reset --hard")


def test_a_version_that_git_has_pruned_is_worked_out_again(world, soup):
    a, b = soup
    dibs(b, "commit --branch cake -m cake")
    world.ok("git gc -q --prune=now")
    a.edit(MENU_FILE, "dish 20\n", "more\n")
    assert (added(dibs(a, "diff")), dibs(b, "diff")) == (["-dish 20", "+more"], "")


def test_a_branch_of_the_last_release_carries_on(world, agent):
    a = agent()
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    world.ok("git commit -qam soup && git branch soup && git reset -q HEAD~")
    sent = {"path": MENU_FILE, "sender": {"name": "old"}, "commit": world.ok("git rev-parse soup").strip()}
    world.put(f".git/dibs-commit/branch-{fingerprint('soup')}.json", json.dumps({"v": 1, "sent": [sent]}))
    a.edit(MENU_FILE, "AAA\n", "AAAA\n")
    assert added(dibs(a, "diff")) == ["-AAA", "+AAAA"]
    dibs(a, "commit --branch soup -m more")
    assert (committed(world, revision="soup"), subjects(world, "main..soup")) == (
        menu(d5="AAAA"),
        ["more", "soup"],
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("switch nothing", "dibs switch -c nothing"),
        ("switch -c soup", "exists already"),
        ("switch -c a..b", "not a name"),
        ("switch -c new --base nothing", "names no commit"),
        ("switch soup --base soup", "cannot be its base"),
        ("shelve main", "cannot be shelved"),
        ("shelve nothing", "the applied branches are soup"),
    ],
)
def test_bad_input_changes_nothing(world, soup, words, message):
    before = state(world)
    assert message in dibs(soup[0], words, 1)
    assert state(world) == before


def test_a_remotes_branch_is_taken_up_through_the_api(world, agent):
    world.ok(
        "git switch -qc theirs && sed -i 's/dish 9/nine/' menu.txt && git commit -qam nine && git switch -q main"
    )
    add_origin(world)
    world.ok("git branch -qD theirs")
    bot = Dibs(world.repo, agent="bot")
    assert list(bot.switch("theirs").paths) == [MENU_FILE]
    assert (world.text(MENU_FILE), world.ok("git rev-parse --abbrev-ref theirs@{u}")) == (
        menu(d9="nine"),
        "origin/theirs\n",
    )
    assert (bot.shelve().branch, world.text(MENU_FILE)) == ("theirs", MENU)
