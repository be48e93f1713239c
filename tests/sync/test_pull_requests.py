"""``dibs sync`` with applied branches: reviews, merges, rebases and their conflicts."""

import json
import re
from pathlib import Path

import pytest

from tests.ownlines.menu import MENU, MENU_FILE, Person, committed, dibs, menu, name, news
from tests.support import forge
from tests.support.branches import add_origin, advice, subjects

LOG, OLD = "CHANGELOG.md", "# Log\n* old\n"


@pytest.fixture
def pair(world):
    world.put(MENU_FILE, MENU)
    world.put(LOG, f"{OLD}\nend\n")
    world.ok("git add -A && git commit -qm menu")
    add_origin(world)
    return world.agent(), world.agent()


def pull_request(agent, branch, message=None):
    dibs(agent, f"commit --branch {branch} -m '{message or branch}'")
    agent.world.ok(f"git push -q origin {branch}")


def follow(agent, said, start, code=0):
    return dibs(agent, advice(said, start).removeprefix("dibs "), code)


def resolve(said, text):
    [file] = re.findall(r"(?m)^  (/.*)$", said)
    assert "<<<<<<<" in Path(file).read_text()
    Path(file).write_text(text)


def state(world):
    return world.ok("git show-ref --heads; git ls-files -s; git status --porcelain; git diff")


def branches(world):
    return world.ok("git branch --format='%(refname:short)'").split()


@pytest.mark.parametrize("how", forge.MERGES)
@pytest.mark.parametrize("entry", ["* A", "* reworded"])
def test_a_merged_branch_gives_way_beside_a_neighbours_line(world, pair, how, entry):
    a, b = pair
    a.edit(LOG, "* old\n", "* old\n* A\n")
    b.edit(LOG, "* A\n", "* A\n* B\n")
    pull_request(a, "soup")
    forge.merge(world, "soup", how, f"sed -i 's/^. A/{entry}/' {LOG}")
    assert "soup has been merged" in dibs(b, "sync")
    assert (world.text(LOG), branches(world)) == (f"{OLD}{entry}\n* B\n\nend\n", ["main"])
    assert "You now work for main" in news(a)
    assert ("+* B" in dibs(b, "diff"), dibs(a, "diff")) == (True, "")


def test_a_reviewers_commit_and_a_deleted_branch_do_not_hide_the_merge(world, pair):
    a, b = pair
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    b.edit(MENU_FILE, "dish 6\n", "BBB\n")
    pull_request(a, "soup")
    forge.push_to(world, "soup", f"sed -i s/AAA/reviewed/ {MENU_FILE}")
    forge.merge(world, "soup", title="Something else")
    world.ok("git branch -qD soup")
    assert "has been deleted" in dibs(a, "commit -m again", 1)
    assert "You now work for main" in dibs(a, "sync")
    assert world.text(MENU_FILE) == menu(d5="reviewed", d6="BBB")


def test_the_person_who_syncs_is_called_that(world, pair):
    pair[0].edit(MENU_FILE, "dish 5\n", "AAA\n")
    pull_request(pair[0], "soup")
    forge.merge(world, "soup")
    dibs(Person(world), "sync")
    assert "The person ran `dibs sync`" in news(pair[0])


def test_nobody_hears_of_a_loss_when_the_remote_has_dropped_the_merged_branch(world, pair):
    a, b = pair
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    pull_request(a, "soup")
    forge.merge(world, "soup", also=f"sed -i s/AAA/reviewed/ {MENU_FILE}")
    dibs(b, "sync")
    forge.in_forge(world, "git push -q origin :soup")
    world.ok("git fetch -qp")
    assert "dropped" not in a.bash("true").text + a.bash("git fetch -q").text


def test_a_rival_change_to_the_same_line_is_no_merge(world, pair):
    a, _ = pair
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    pull_request(a, "soup")
    forge.push_to(world, "main", f"sed -i 's/dish 5/rival/' {MENU_FILE}", "Another soup")
    before = state(world)
    [conflict] = json.loads(dibs(a, "sync --json", 2))["conflicts"]
    assert (conflict["branch"], conflict["actors"], state(world)) == ("soup", [name(a)], before)


def test_a_commit_that_missed_the_merge_stays_on_the_branch(world, pair):
    a, _ = pair
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    pull_request(a, "soup")
    a.edit(MENU_FILE, "dish 20\n", "later\n")
    dibs(a, "commit -m later")
    forge.merge(world, "soup")
    assert "need a new pull request" in dibs(a, "sync")
    assert "rewritten since its push" in dibs(a, "branch")
    assert (subjects(world, "main..soup"), world.text(MENU_FILE)) == (["later"], menu(d5="AAA", d20="later"))


def test_a_stacked_branch_moves_down(world, pair):
    a, b = pair
    a.edit(LOG, "* old\n", "* old\n* A\n")
    pull_request(a, "soup")
    dibs(b, "switch -c cake --base soup")
    b.edit(LOG, "* A\n", "* A\n* B\n")
    pull_request(b, "cake")
    forge.merge(world, "soup")
    said = dibs(b, "sync")
    world.ok(advice(said, "git push"))
    assert subjects(world, "origin/main..origin/cake") == ["cake"]
    assert committed(world, LOG, "cake") == world.text(LOG) == f"{OLD}* A\n* B\n\nend\n"
    dibs(b, "shelve")
    assert world.ok("git status --porcelain") == ""


def test_a_rebase_keeps_the_order_that_the_files_have(world, pair):
    """Git would find a conflict, since both branches insert at one place."""
    a, b = pair
    a.edit(LOG, "* old\n", "* old\n* A\n")
    b.edit(LOG, "* old\n", "* old\n* B\n")
    pull_request(a, "soup")
    pull_request(b, "cake")
    forge.merge(world, "soup")
    assert "--force-with-lease origin cake" in dibs(b, "sync --rebase")
    assert committed(world, LOG, "cake") == world.text(LOG) == f"{OLD}* B\n* A\n\nend\n"
    assert "Already up to date" in dibs(b, "sync --rebase")


def test_a_rebase_keeps_that_order_for_a_line_that_a_later_commit_rewords(world, pair):
    a, b = pair
    a.edit(LOG, "* old\n", "* old\n* A\n")
    b.edit(LOG, "* old\n", "* old\n* B\n")
    pull_request(a, "soup")
    pull_request(b, "cake")
    b.edit(LOG, "* B\n", "* reworded\n")
    dibs(b, "commit -m review")
    forge.merge(world, "soup")
    dibs(b, "sync --rebase")
    assert [committed(world, LOG, each) for each in ("cake~", "cake")] == [
        f"{OLD}* {entry}\n* A\n\nend\n" for entry in ("B", "reworded")
    ]


@pytest.mark.parametrize("meanwhile", ["nothing", "commit", "rebase"])
def test_a_reviewers_commit_comes_in_once(world, pair, meanwhile):
    a, b = pair
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    b.edit(MENU_FILE, "dish 6\n", "BBB\n")
    pull_request(a, "soup")
    if meanwhile == "commit":
        a.write("more.py")
        dibs(a, "commit -m more")
    elif meanwhile == "rebase":
        forge.push_to(world, "main", "touch other.py", "other")
        dibs(a, "sync --rebase")
    forge.push_to(world, "soup", f"sed -i s/AAA/reviewed/ {MENU_FILE}")
    assert "soup has the new commits of origin/soup" in dibs(a, "sync")
    assert (world.text(MENU_FILE), committed(world, revision="soup")) == (
        menu(d5="reviewed", d6="BBB"),
        menu(d5="reviewed"),
    )
    assert subjects(world, "main..soup") == ["more"] * (meanwhile == "commit") + ["review", "soup"]
    assert ("Already up to date" in dibs(a, "sync"), dibs(a, "diff")) == (True, "")


def test_the_owner_resolves_a_conflict_while_a_neighbour_has_lines_in_the_file(world, pair):
    a, b = pair
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    b.edit(MENU_FILE, "dish 6\n", "BBB\n")
    pull_request(a, "soup")
    forge.push_to(world, "main", f"sed -i 's/dish 5/rival/' {MENU_FILE}", "rival")
    before = state(world)
    assert f"dibs note --to {name(a)}" in dibs(b, "sync", 2)
    said = follow(a, dibs(a, "sync", 2), "dibs sync --rebase", 2)
    assert "remove the markers" in follow(a, said, "dibs sync --continue", 2)
    assert state(world) == before
    resolve(said, menu(d5="both"))
    follow(a, said, "dibs sync --continue")
    assert (world.text(MENU_FILE), committed(world, revision="soup")) == (
        menu(d5="both", d6="BBB"),
        menu(d5="both"),
    )
    assert (subjects(world, "main..soup"), dibs(a, "diff")) == (["soup"], "")
    assert "+BBB" in dibs(b, "diff")
    assert not list((world.root / "tmp").glob("*/resolve-*/"))


def test_only_what_dibs_cannot_merge_is_left_with_markers(world, pair):
    a, b = pair
    a.edit(LOG, "* old\n", "* old\n* A\n")
    b.edit(LOG, "* old\n", "* old\n* B\n")
    b.edit(MENU_FILE, "dish 5\n", "BBB\n")
    pull_request(a, "soup")
    pull_request(b, "cake")
    b.edit(LOG, "* B\n", "* reworded\n")
    dibs(b, "commit -m review")
    forge.merge(world, "soup")
    forge.push_to(world, "main", f"sed -i 's/dish 5/rival/' {MENU_FILE}", "rival")
    resolve(dibs(b, "sync --rebase", 2), menu(d5="both"))
    dibs(b, "sync --continue")
    assert committed(world, LOG, "cake") == world.text(LOG) == f"{OLD}* reworded\n* A\n\nend\n"
    assert (subjects(world, "main..cake"), world.text(MENU_FILE)) == (["review", "cake"], menu(d5="both"))


def test_two_branches_that_conflict_do_not_wait_for_each_other(world, pair):
    for agent, dish in zip(pair, (5, 20), strict=True):
        agent.edit(MENU_FILE, f"dish {dish}\n", "mine\n")
        pull_request(agent, f"d{dish}")
    forge.push_to(world, "main", f"sed -i -E 's/dish (5|20)$/rival/' {MENU_FILE}", "rival")
    resolve(dibs(pair[0], "sync --rebase", 2), menu(d5="first", d20="rival"))
    assert "cannot follow yet" in dibs(pair[0], "sync --continue", 2)
    resolve(dibs(pair[1], "sync --rebase", 2), menu(d5="rival", d20="second"))
    dibs(pair[1], "sync --continue")
    assert world.text(MENU_FILE) == menu(d5="first", d20="second")


def test_a_conflict_with_a_reviewer_is_resolved_or_given_up(world, pair):
    a, person = pair[0], Person(world)
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    pull_request(a, "soup")
    forge.push_to(world, "soup", f"sed -i s/AAA/reviewed/ {MENU_FILE}")
    a.edit(MENU_FILE, "AAA\n", "second\n")
    dibs(a, "commit -m second")
    before = state(world)
    follow(
        person,
        follow(person, dibs(person, "sync --branch soup", 2), "dibs sync --resolve", 2),
        "dibs sync --abort",
    )
    assert (state(world), "is being resolved" in dibs(a, "sync --continue", 1)) == (before, True)
    resolve(follow(a, dibs(a, "sync", 2), "dibs sync --resolve", 2), menu(d5="both"))
    dibs(a, "sync --continue")
    world.ok("git push -q origin soup")
    assert (subjects(world, "main..soup"), world.text(MENU_FILE)) == (
        ["second", "review", "soup"],
        menu(d5="both"),
    )


def test_uncommitted_lines_that_conflict_have_a_way_on(world, pair):
    a, b = pair
    dibs(a, "switch -c soup")
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    b.edit(MENU_FILE, "dish 6\n", "BBB\n")
    forge.push_to(world, "main", f"sed -i 's/dish 5/rival/' {MENU_FILE}", "rival")
    said = dibs(a, "sync", 2)
    dibs(a, "commit -m soup")
    resolve(follow(a, said, "dibs sync --resolve", 2), menu(d5="both"))
    dibs(a, "sync --continue")
    assert world.text(MENU_FILE) == menu(d5="both", d6="BBB")


def test_a_branch_follows_a_file_that_upstream_has_renamed(world, pair):
    a, _ = pair
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    pull_request(a, "soup")
    forge.push_to(world, "main", f"git mv {MENU_FILE} card.txt", "rename")
    follow(a, dibs(a, "sync", 2), "dibs sync --rebase")
    assert (world.text("card.txt"), (world.repo / MENU_FILE).exists()) == (menu(d5="AAA"), False)


def test_a_new_branch_is_not_taken_for_a_merged_one(world, pair):
    a, b = pair
    forge.push_to(world, "main", "touch other.py", "other")
    world.ok("git fetch -q")
    dibs(a, "switch -c soup")
    dibs(b, "switch -c cake --base origin/main")
    dibs(a, "sync")
    assert (branches(world), world.ok("git status --porcelain")) == (["cake", "main", "soup"], "")


def test_a_branch_that_the_person_merged_here_is_cleared_with_no_upstream(world, pair):
    a, _ = pair
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    dibs(a, "commit --branch soup -m soup")
    world.ok("git remote remove origin")
    dibs(Person(world), "sync soup")
    assert (branches(world), world.ok("git status --porcelain"), committed(world)) == (
        ["main"],
        "",
        menu(d5="AAA"),
    )


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("names", ["ab", "abcd"])
@pytest.mark.parametrize("below", ["", "\n\n@cached\ndef last():\n    return x\n"])
def test_a_rebase_keeps_functions_that_look_alike_whole(world, pair, first, names, below):
    def file(some):
        return (
            "import x\n"
            + "".join(f"\n\ndef {each}():\n    work()\n\n    return x\n" for each in some)
            + below
        )

    world.put("m.py", file("z"))
    world.ok("git add m.py && git commit -qm base && git push -q")
    for at in range(len(names)):
        pair[at % 2].read("m.py")
        pair[at % 2].write("m.py", file(f"z{names[: at + 1]}"))
    for at, branch in enumerate(("soup", "cake")):
        pull_request(pair[at], branch)
        assert committed(world, "m.py", branch) == file(f"z{names[at::2]}")
    forge.merge(world, ("soup", "cake")[first])
    dibs(pair[1 - first], "sync --rebase")
    assert committed(world, "m.py", ("cake", "soup")[first]) == world.text("m.py") == file(f"z{names}")
