import os

import pytest

from dibs import cli


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("frobnicate", "no command"),
        ("claim", "nothing to claim"),
        ("claim ''", "empty"),
        ("claim src --ttl soon", "not a duration"),
        ("claim src --ttl -5m", "not a duration"),
        ("claim src --ttl", "expected one argument"),
        ("claim src --wait --timeout x", "not a duration"),
        ("claim --nope x", "--nope"),
        ("claim ../outside", "outside"),
        ("claim new/../../outside", "outside"),
        ("claim /etc", "outside"),
        ("claim .git/config", "outside"),
        ("claim '{../a,b}'", "inside braces"),
        ("claim 'src/{a,b'", "never closed"),
        ("claim '" + "{a,b}" * 40 + "'", "1024 alternatives"),
        ("claim $(seq 1001)", "1000 patterns"),
        ("claim " + "x" * 5000, "4096 characters"),
        ("claim src --reason " + "x" * 2001, "2000 characters"),
        ("claim src --agent $'a\\nb'", "control character"),
        ("claim --resource ' '", "a name each"),
        ("check", "nothing to check"),
        ("status extra", "unexpected"),
        ("log -n many", "number"),
        ("note ' '", "empty"),
        ("note " + "x" * 8001, "8000 characters"),
        ("handoff src", "--to"),
        ("handoff src --to bob", "hold no claim"),
        ("config colour red", "no setting"),
        ("config mode loud", "enforce or warn"),
        ("config store postgresql://x", "dibs team"),
        ("pause forever", "not a duration"),
        ("history show nope", "no version"),
        ("restore", "name either"),
        ("restore --by alice --before whenever", "not a time"),
        ("hook nohost", "nohost"),
        ("lesson", "lesson add"),
    ],
    ids=lambda value: value[:30],
)
def test_exit_1_and_one_line_that_names_the_cause(world, command, cause):
    done = world.sh(f"dibs {command}")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr


def test_outside_a_repository(world):
    assert "not inside a git repository" in world.exits(1, "dibs status", world.root)
    world.ok("dibs version && dibs -v && dibs help", world.root)


def test_a_worktree_whose_git_folder_is_not_there(world):
    other = world.worktree()
    world.ok("mv .git ../moved")
    assert "mount" in world.exits(1, "dibs status", other)


def test_names_that_are_not_utf8_or_too_long_to_exist(world):
    world.ok(
        r"touch $'caf\xe9' && dibs claim $'caf\xe9' "
        + "y" * 300
        + " --agent alice && dibs status && dibs log"
    )
    world.exits(2, r"dibs check $'caf\xe9'")


@pytest.mark.parametrize("command", cli.all_commands(), ids=lambda command: command.name)
def test_help_has_an_example(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main([*command.name.split(), "--help"])
    assert command.example.splitlines()[0] in capsys.readouterr().out
    assert f"dibs {command.name}" in command.example


def test_a_closed_output_and_a_deleted_folder(world):
    world.ok("dibs claim src >&-")
    if os.path.exists("/dev/full"):
        assert world.exits(1, "dibs status >/dev/full") == "dibs: [Errno 28] No space left on device\n"
    for command in ("status", "config", "doctor"):
        assert "has been deleted" in world.exits(
            1, f"mkdir gone && cd gone && rmdir ../gone && dibs {command}"
        )
