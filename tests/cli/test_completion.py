"""Completion, by typing into the real shells."""

import shlex
import shutil

import pytest

from dibs import cli
from tests.support.terminal import in_terminal

SHELLS = {name: shutil.which(name) for name in ("bash", "zsh", "fish")}

# What is typed before Tab, and what the line then becomes.
CASES = {
    "cla": "claim",
    "lesson sea": "lesson search",
    "help rel": "help release",
    "claim src --reas": "claim src --reason",
    "claim REA": "claim README.md",
    "claim --wait src/auth/to": "claim --wait src/auth/token.py",
    "claim --reason REA": "claim --reason REA",
    "status REA": "status REA",
    "log --path REA": "log --path README.md",
    "lesson add --ta": "lesson add --tags",
    "history REA": "history README.md",
    "history sho": "history show",
    "hook ins": "hook install",
    "hook install clau": "hook install claude",
    "hook install claude --sha": "hook install claude --shared",
    "hook install --shared clau": "hook install --shared claude",
    "hook install claude clau": "hook install claude clau",
    "config overl": "config overlap",
    "completion fi": "completion fish",
    "run src -- unam": "run src -- uname",
    "run src -- cat REA": "run src -- cat README.md",
    "check my": "check 'my file.txt'",
}
# Each Tab starts dibs, and all shells ask it the same way, so one of them types every case.
SOME_CASES = {typed: CASES[typed] for typed in ("cla", "claim src --reas", "status REA", "check my")}


def shell_path(name):
    return SHELLS[name] or pytest.skip(f"{name} is not installed")


def enter(terminal, keys):
    """Type a line, and return the words that the shell then ran dibs with."""
    terminal.type(keys + "\n")
    return terminal.read_until("<END>").partition("<START>")[2].partition("<END>")[0].split("|")[:-1]


@pytest.mark.full
@pytest.mark.parametrize(
    ("argv", "setup", "cases"),
    [
        (["bash", "--norc"], 'eval "$(dibs completion bash)"', CASES),
        (["zsh", "-f"], "autoload compinit; compinit -u; source <(dibs completion zsh)", SOME_CASES),
        (
            ["zsh", "-f"],
            "dibs completion zsh > ~/_dibs; fpath+=~; autoload compinit; compinit -u",
            SOME_CASES,
        ),
    ],
    ids=["bash", "zsh-sourced", "zsh-autoloaded"],
)
def test_tab_completes_the_line(world, argv, setup, cases):
    world.put("my file.txt", "")
    show = """printf '<%s>' START; printf '%s|' "$@"; printf '<%s>' END"""
    echo = f'dibs() {{ if [ -n "$_ARGCOMPLETE" ]; then command dibs; else {show}; fi; }}'
    with in_terminal(world, shell_path(argv[0]), *argv[1:], TERM="dumb") as terminal:
        enter(terminal, f"{setup}; {echo}; dibs")
        completed = {typed: enter(terminal, f"dibs {typed}\t") for typed in cases}
    assert completed == {typed: shlex.split(line) for typed, line in cases.items()}


def fish_offers(world, lines):
    asks = "".join(f"complete -C 'dibs {line}' | cut -f1; echo ==;" for line in lines)
    said = world.ok(shlex.join([shell_path("fish"), "-c", f"dibs completion fish | source; {asks}"]))
    return {line: part.splitlines() for line, part in zip(lines, said.split("==\n"), strict=False)}


@pytest.mark.full
def test_fish_offers_the_same(world):
    world.put("my file.txt", "")
    offers = fish_offers(world, SOME_CASES)
    firsts = {typed: offered[:1] for typed, offered in offers.items()}
    assert firsts == {typed: shlex.split(line)[-1:] * (typed != line) for typed, line in SOME_CASES.items()}


@pytest.mark.full
def test_every_flag_that_the_help_shows_is_offered(world):
    names = ("claim", "lesson add", "hook install")
    commands = {f"{command.name} -": command for command in cli.all_commands() if command.name in names}
    for line, offered in fish_offers(world, commands).items():
        assert set(offered) == {
            "--agent",
            "--help",
            *(flag.name for flag in commands[line].flags if flag.help),
        }


def test_another_shell_is_refused(world):
    assert "bash, zsh, fish" in world.exits(1, "dibs completion tcsh")
