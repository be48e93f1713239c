"""``dibs commit --branch``: a branch for each agent, from one checkout."""

import pytest

from tests.ownlines.menu import MENU_FILE, committed, dibs, hook, menu, name, state, status

TO_SOUP = "commit --branch soup -m soup"


def soup(world):
    return committed(world, revision="soup")


def test_each_commit_adds_only_what_is_new(world, pair):
    a, b = pair
    before = world.ok("git rev-parse HEAD; git ls-files -s")
    a.write("new.py")
    dibs(a, TO_SOUP)
    dibs(b, "commit --branch salad -m salad")
    assert (soup(world), committed(world, revision="salad")) == (menu(d5="AAA"), menu(d6="BBB"))
    assert "nothing to commit" in dibs(a, TO_SOUP, 1)
    a.edit(MENU_FILE, "AAA\n", "AAA with rice\nand more\n")
    dibs(a, TO_SOUP)
    assert world.ok("git show soup --format= --numstat") == "2\t1\tmenu.txt\n"
    a.bash("rm new.py")
    dibs(a, TO_SOUP)
    assert world.ok("git diff main soup --name-only") == "menu.txt\n"
    assert world.ok("git rev-parse HEAD; git ls-files -s") == before
    assert status(world) == [" M menu.txt"]


def test_what_head_gains_stays_off_the_branch_and_what_the_branch_gains_stays_on_it(world, pair):
    a, b = pair
    dibs(a, TO_SOUP)
    dibs(b, "commit -m main")
    world.ok("git worktree add -q ../review soup && cd ../review && sed -i 's/dish 25/reviewed/' menu.txt")
    a.edit(MENU_FILE, "AAA\n", "AAAA\n")
    assert "is checked out in" in dibs(a, TO_SOUP, 1)
    world.ok("git -C ../review commit -qam review && git worktree remove ../review")
    dibs(a, TO_SOUP)
    assert soup(world) == menu(d5="AAAA", d25="reviewed")


def test_two_agents_share_a_branch_and_take_nothing_of_each_other_back(world, pair):
    a, b = pair
    dibs(a, f"{TO_SOUP} --with {name(b)}")
    a.edit(MENU_FILE, "dish 20\n", "more\n")
    dibs(a, TO_SOUP)
    a.edit(MENU_FILE, "more\n", "not yet\n")
    b.edit(MENU_FILE, "dish 9\n", "nine\n")
    dibs(b, TO_SOUP)
    assert soup(world) == menu(d5="AAA", d6="BBB", d9="nine", d20="more")


def test_an_heir_carries_on(world, pair, agent):
    a, heir = pair[0], agent()
    dibs(a, TO_SOUP)
    a.end()
    heir.edit(MENU_FILE, "AAA\n", "AAAA\n")
    dibs(heir, TO_SOUP)
    assert soup(world) == menu(d5="AAAA")


def test_a_branch_that_differs_in_the_same_lines_is_left_alone(world, agent):
    world.ok(
        "git switch -qc soup && sed -i 's/dish 5/other/' menu.txt && git commit -qam other && git switch -q main"
    )
    a = agent()
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    assert "| other" in dibs(a, TO_SOUP, 2)
    assert soup(world) == menu(d5="other")


def test_a_veto_leaves_no_branch_and_a_formatter_no_difference(world, pair):
    a, before = pair[0], state(world)
    hook(world, "pre-commit", "false")
    dibs(a, TO_SOUP, 1)
    assert state(world) == before
    hook(world, "pre-commit", "sed -i s/AAA/aaa/ menu.txt; git add menu.txt")
    dibs(a, TO_SOUP)
    a.edit(MENU_FILE, "aaa\n", "aaa b\n")
    dibs(a, TO_SOUP)
    assert soup(world) == menu(d5="aaa b")


@pytest.mark.parametrize("branch", ["a..b", "HEAD", "-x", "main/below"])
def test_a_name_that_git_cannot_have(world, pair, branch):
    before = state(world)
    dibs(pair[0], f"commit -m x --branch {branch}", 1)
    assert state(world) == before


def test_the_branch_that_is_checked_out_gets_an_ordinary_commit(world, pair):
    dibs(pair[0], "commit -m x --branch main")
    assert status(world) == [" M menu.txt"]
    assert committed(world) == menu(d5="AAA")
