"""A command that fails over a neighbour's half-done edit, and the agent that goes on to fix it."""

import subprocess

import pytest

from tests.support.branches import advice, name_of, news, run

CALC = "def total():\n    return 1\n\n\ndef tax():\n    return 2\n"
BROKEN = CALC.replace("return 1", "return subtotal(")
IMPORT = "python3 -B -c 'import calc'"


@pytest.fixture
def pair(world, agent):
    world.put("calc.py", CALC)
    world.ok("git add -A && git commit -qm calc")
    author, fixer = agent(), agent()
    author.edit("calc.py", "return 1", "return subtotal(")
    return author, fixer


def test_whose_lines_they_are_is_said_once_and_dibs_try_passes(pair):
    author, other = pair
    heard = other.bash(IMPORT).text
    assert f"calc.py has uncommitted changes by {name_of(author)} (line 2)" in heard
    assert other.bash(IMPORT).text == ""
    assert run(other, advice(heard, "dibs try").replace("COMMAND", IMPORT)) == ""
    assert author.bash(IMPORT).text == ""


def test_a_pipe_does_not_hide_the_complaint(pair):
    assert "calc.py has uncommitted" in pair[1].bash(f"{IMPORT} 2>&1 | tail").text


@pytest.mark.parametrize("gone", ["ended", "committed", "in another worktree", "its parent"])
def test_lines_that_are_no_neighbours_work_in_progress_raise_nothing(world, agent, pair, gone):
    author, other = pair
    if gone == "ended":
        author.end()
    elif gone == "committed":
        run(author, "git commit -qam broken")
    elif gone == "its parent":
        other = author.subagent()
    else:
        other = agent(world.worktree())
        other.write("calc.py", BROKEN)
    assert other.bash(IMPORT).text == ""
    other.read("calc.py")
    assert "progress" not in other.edit("calc.py", "return subtotal(", "return 7").text


FIXES = {
    "reverted": lambda fixer: fixer.edit("calc.py", "return subtotal(", "return 1"),
    "finished": lambda fixer: fixer.edit("calc.py", "subtotal(", "subtotal()"),
    "written whole": lambda fixer: fixer.write("calc.py", CALC),
    "by sed": lambda fixer: fixer.bash("sed -i /subtotal/d calc.py"),
    "by a script": lambda fixer: fixer.bash("python3 -c \"open('ca' + 'lc.py', 'w').write('x = 1')\""),
    "removed": lambda fixer: fixer.bash("rm calc.py"),
}


@pytest.mark.parametrize("fix", FIXES)
def test_the_fixer_and_the_author_are_each_told_once(world, pair, fix):
    author, fixer = pair
    fixer.bash(IMPORT)
    fixer.read("calc.py")
    [heard] = FIXES[fix](fixer).text.splitlines()
    assert "work in progress" in heard
    told = author.event("Stop").text
    assert told.startswith(f"dibs: {name_of(fixer)} removed or rewrote your uncommitted lines in calc.py")
    assert "\n" not in told
    assert world.ok(advice(told, "dibs history show")) == BROKEN


def test_lines_that_are_put_back_are_no_news_until_they_go_again(world, pair):
    author, fixer = pair
    fixer.bash("python3 -c 'assert 1 == 2'")  # a failure need not name the file
    heard = FIXES["reverted"](fixer).text
    assert "work in progress" in heard
    run(fixer, advice(heard, "dibs restore"))
    assert (world.text("calc.py"), news(author)) == (BROKEN, "")
    assert "-    return 1\n+    return subtotal(\n" in author.shell("dibs diff").stdout
    FIXES["reverted"](fixer)
    assert "removed or rewrote" in news(author)


@pytest.mark.parametrize("commit", ["git commit -qam", "dibs commit -m"])
def test_lines_that_are_put_back_are_their_authors_alone(world, agent, commit):
    world.put("calc.py", CALC)
    world.ok("git add -A && git commit -qm calc")
    author, fixer = agent(), agent()
    author.edit("calc.py", "return 2", "return 3")
    run(author, f"{commit} tax")
    author.edit("calc.py", "return 1", "return subtotal(")
    fixer.bash(IMPORT)
    run(fixer, advice(FIXES["reverted"](fixer).text, "dibs restore"))
    author.edit("calc.py", "subtotal(", "sum([1])")
    run(author, "dibs commit -m total")
    assert world.ok("git status -s") == ""


def test_other_lines_and_layout_are_nobodys_concern(pair):
    author, fixer = pair
    fixer.bash(IMPORT)
    assert fixer.edit("calc.py", "return 2", "return 3").text == ""
    assert fixer.edit("calc.py", "return subtotal(", "return  subtotal(").text == ""
    assert news(author) == ""


def test_an_edit_beside_a_neighbour_starts_no_git(pair, agent, monkeypatch):
    _, fixer = pair
    fixer.bash(IMPORT)
    monkeypatch.setattr(subprocess, "Popen", None)
    assert fixer.edit("calc.py", "return 2", "return 3").text == ""


def test_restoring_over_a_neighbours_later_lines_tells_it(world, pair):
    author, fixer = pair
    fixer.bash("python3 -c \"open('ca' + 'lc.py', 'w').write('mine = 1')\"")
    run(author, advice(news(author), "dibs restore"))
    assert world.ok(advice(news(fixer), "dibs history show")) == "mine = 1"


def test_the_lines_of_an_ended_subagent_are_its_live_parents_work_in_progress(world, agent):
    world.put("calc.py", CALC)
    world.ok("git add -A && git commit -qm calc")
    parent, fixer = agent(), agent()
    helper = parent.subagent()
    helper.edit("calc.py", "return 1", "return subtotal(")
    helper.end()
    assert parent.bash(IMPORT).text == ""
    assert f"uncommitted changes by {name_of(parent)} (line 2)" in fixer.bash(IMPORT).text
    assert "work in progress" in FIXES["reverted"](fixer).text
    assert "removed or rewrote" in news(parent)


@pytest.mark.parametrize("delegated", ["the fix", "the tests"])
def test_a_failure_counts_for_a_parent_and_its_subagents(pair, delegated):
    author, parent = pair
    tester, fixer = (parent, parent.subagent())[:: 1 if delegated == "the fix" else -1]
    tester.bash(IMPORT)
    assert "work in progress" in FIXES["reverted"](fixer).text
    assert "removed or rewrote" in news(author)


def test_a_warning_about_something_else_is_no_failure(pair):
    author, other = pair
    other.bash("python3 -c \"print('npm WARN deprecated left-pad')\"")
    assert FIXES["finished"](other).text + news(author) == ""


def test_committing_ones_own_line_there_does_not_bring_the_notice_back(pair):
    _, other = pair
    assert "calc.py has uncommitted" in other.bash(f"{IMPORT} && dibs commit -m never").text
    other.edit("calc.py", "return 2", "return 3")
    run(other, "dibs commit -m tax")
    assert other.bash(IMPORT).text == ""


@pytest.mark.parametrize(
    ("printed", "is_meant"),
    [("calc.pyi:1:2: error", False), ("calc.py:1:2: error", True), ("Error\n\tat a.B.run(calc.py:2)", True)],
)
def test_which_names_mean_the_file(world, pair, printed, is_meant):
    (world.root / "check").write_text(f"cat <<END\n{printed}\nEND\nexit 1\n")
    assert ("calc.py has uncommitted" in pair[1].bash("sh ../check").text) is is_meant
