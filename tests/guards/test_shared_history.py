import pytest

from dibs.branches.checkouts import LeftBranch
from dibs.branches.commits import GitCommit
from dibs.branches.dropped_commits import Drop
from dibs.branches.ref_forecast import SwitchedCheckout
from dibs.branches.refs import Checkout
from dibs.branches.reverted_lines import TakenBack
from dibs.guards import shared_history
from dibs.shell import ref_steps
from tests.guards.people import BOB

MAIN = Checkout("HEAD", "/repo", "main")
BOBS = GitCommit("a" * 40, subject="Add rates", paths=("rates.py",))


def switch(workers, *, branch="topic", is_new=False, command="git switch topic"):
    return shared_history.check_switch(SwitchedCheckout(MAIN, branch, is_new), workers, command)


def test_a_switch_is_refused_only_if_it_moves_another_off_their_branch():
    assert "under bob" in switch({BOB: "main"}).text
    assert switch({}) is None
    assert switch({BOB: "topic"}) is None
    assert switch({}, is_new=True) is None


def test_only_the_same_command_counts_as_a_repeat():
    refused = switch({BOB: "main"}).topics
    assert switch({BOB: "main"}).is_settled(refused)
    assert not switch({BOB: "main"}, command="git checkout topic").is_settled(refused)


def test_a_branch_name_stays_one_word_in_the_advice():
    assert "`dibs switch 'a;$(b)'`" in switch({BOB: "main"}, branch="a;$(b)").text


def test_a_commit_is_refused_while_the_checkout_is_off_the_branch_that_the_caller_worked_on():
    check = shared_history.check_commit_after_switch
    assert "`dibs commit --branch topic -m MESSAGE`" in check(LeftBranch("topic", (BOB,)), MAIN).text
    assert check(LeftBranch("main", (BOB,)), MAIN) is None
    assert check(None, MAIN) is None


@pytest.mark.parametrize(
    ("ref", "new_tip", "step", "advice"),
    [
        ("refs/heads/main", "b", ref_steps.Reset(), "git revert --no-edit COMMIT"),
        ("refs/heads/main", "b", ref_steps.SkipCommit(), "git rebase --continue"),
        ("refs/heads/main", "", ref_steps.Reset(), "land it first"),
        ("refs/remotes/origin/main", "b", ref_steps.Reset(), "dibs sync origin/main"),
    ],
)
def test_the_advice_fits_the_way_that_a_commit_would_be_dropped(ref, new_tip, step, advice):
    objection = shared_history.check_drops([Drop(BOBS, (BOB,), ref, BOBS.id, new_tip)], [step], "command")
    assert advice in objection.text
    assert objection.paths == ["rates.py"]


def test_a_worktree_or_a_merge_is_protected_only_while_someone_is_at_work_in_it():
    merging = Checkout("HEAD", "/repo", "main", "merge")
    assert shared_history.check_worktree_removal("/other", [BOB], "command").waits_for == [BOB]
    assert "abort the merge that bob" in shared_history.check_abort(merging, [BOB], "b", "command").text
    assert shared_history.check_worktree_removal("/other", [], "command") is None
    assert shared_history.check_abort(merging, [], "b", "command") is None


@pytest.mark.parametrize(
    ("base", "by_reset", "advice"),
    [
        ("", False, "git restore --staged -- :/rates.py"),
        ("b", True, "git reset --soft b"),
        ("b", False, "git apply --3way"),
    ],
)
def test_the_advice_fits_the_cause_of_taking_back_committed_lines(base, by_reset, advice):
    found = TakenBack({"rates.py": [BOBS]}, base, by_reset)
    text = shared_history.check_taking_back(found, {BOBS.id: [BOB]}, "c" * 40, "").text
    assert "by bob: rates.py" in text
    assert advice in text
