import random
import shutil
from pathlib import Path

import pytest

from dibs.events import Write
from dibs.shell import bounds
from dibs.shell.command import parse
from dibs.shell.effects import GitAction
from tests.support.commands import HARMLESS, WRITING
from tests.support.suites import full
from tests.support.world import TOKEN


def analyse(command, cwd):
    return list(parse(command, cwd).effects)


def writes(command, repo):
    return [effect for effect in analyse(command, str(repo)) if isinstance(effect, Write)]


def reaches(write, path):
    return path.is_relative_to(write.path) or Path(write.path).is_relative_to(path)


def test_harmless_commands_leave_the_neighbour_alone(world):
    theirs = [world.repo / "src/auth", world.repo / "docs/guide.md"]
    assert len(set(HARMLESS)) >= 220
    assert [c for c in HARMLESS for w in writes(c, world.repo) for path in theirs if reaches(w, path)] == []


@pytest.mark.parametrize("by_perl", [False, full(True)])
def test_writing_commands_are_foreseen_as_bash_runs_them(world, by_perl):
    assert len(set(WRITING)) >= 100
    world.put(TOKEN, "one\nchanged\nzebra\n")
    for number, command in enumerate(each for each in WRITING if each.startswith("perl") == by_perl):
        repo = shutil.copytree(world.repo, world.root / str(number), ignore=shutil.ignore_patterns("hooks"))
        token = repo / TOKEN
        foreseen = [write for write in writes(command, repo) if reaches(write, token)]
        world.sh(command, cwd=repo)
        after = token.read_text() if token.exists() else None
        assert after != world.text(TOKEN), command
        assert foreseen, command
        assert (foreseen[-1].kind == "remove") == (after is None), command
        assert foreseen[-1].content in (None, after), command


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git reset --hard HEAD~", ("reset_hard", (), "HEAD~", {"hard"})),
        ("git checkout main -- a", ("restore", ("a",), "main", set())),
        ("git checkout .", ("restore", (".",), "", set())),
        ("git restore -sHEAD a", ("restore", ("a",), "HEAD", {"source"})),
        ("git restore -S a", ("unstage", ("a",), "", {"staged"})),
        ("git reset HEAD", ("unstage", (), "", set())),
        ("git switch --discard-changes b", ("force_switch", (), "b", {"force"})),
        ("git stash -u -m x -- a", ("stash", ("a",), "", {"include-untracked", "message"})),
        ("git stash drop 1", ("unstash", (), "stash@{1}", {"drop"})),
        ("git -c a=b add -A", ("add", (), "", {"all"})),
        ("git commit -nam a", ("commit", (), "", {"all", "no-verify", "message"})),
    ],
)
def test_git_actions(command, expected, tmp_path):
    assert analyse(command, str(tmp_path)) == [GitAction(str(tmp_path), *expected)]


def test_git_commands_that_take_nothing_known(tmp_path):
    command = "git add $X; git add -p a; git stash apply; git reset --soft a; git --git-dir=a reset --hard"
    assert analyse(command, str(tmp_path)) == []


def test_a_checkout_is_settled_by_what_its_word_is(tmp_path):
    [action] = analyse("git checkout a", str(tmp_path))
    assert action.settled(is_revision=True) is None
    assert action.settled(is_revision=False) == GitAction(str(tmp_path), "restore", ("a",))


def test_commands_past_the_bounds_have_no_effect(tmp_path):
    loops = "for a in {1..999}; do " * 3 + "rm a" + "; done" * 3
    for tail in ["$(" * 9999, "a;" * 99_999, "a" * bounds.COMMAND_CHARACTERS, "f() { f; f; }; f", loops]:
        assert analyse(f"rm a; {tail}", str(tmp_path)) == []


def test_spliced_commands_never_raise(tmp_path):
    chance = random.Random(1)
    noise = ["", " ", "\n", "\0", "\ud800", "é", "$(", "${", "<<", "''", "\\", "[", "{", ">", "=", "--"]
    for _ in range(4000):
        a, b = chance.choices(HARMLESS + WRITING, k=2)
        command = a[: chance.randint(0, len(a))] + chance.choice(noise) + b[chance.randint(0, len(b)) :]
        parsed = parse(command, str(tmp_path))
        places = [effect.path if isinstance(effect, Write) else effect.cwd for effect in parsed.effects]
        assert all(Path(place).is_absolute() for place in (*places, *parsed.paths)), command
        assert not (parsed.effects and parsed.only_reads), command
