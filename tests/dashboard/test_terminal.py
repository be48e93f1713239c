"""The command itself, with and without a terminal."""

import termios

import pytest

from tests.support.terminal import in_terminal

pytestmark = pytest.mark.full


def test_it_draws_quits_and_leaves_the_terminal_usable(world):
    world.ok("dibs claim src --agent alice")
    with in_terminal(world, "dibs", "watch") as terminal:
        terminal.read_until("alice")
        terminal.type("q")
        terminal.read_until("\x1b[?1049l")  # back to the ordinary screen
        assert terminal.process.wait(30) == 0
        assert termios.tcgetattr(terminal.keyboard)[3] & termios.ECHO


def test_without_a_terminal_it_says_what_to_use(world):
    assert "dibs status" in world.exits(1, "dibs watch")
