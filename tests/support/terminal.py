"""A program in a terminal of its own, with the test at the keyboard."""

import os
import pty
import select
import subprocess
import termios
from contextlib import contextmanager
from typing import NamedTuple


class Terminal(NamedTuple):
    process: subprocess.Popen
    keyboard: int

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    def read_until(self, wanted):
        screen = b""
        while wanted.encode() not in screen:
            assert select.select([self.keyboard], [], [], 60)[0], screen
            screen += os.read(self.keyboard, 65536)
        return screen.decode(errors="replace")


@contextmanager
def in_terminal(world, *argv, **env):
    keyboard, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 80))
    process = subprocess.Popen(
        argv, cwd=world.repo, env=world.env | env, preexec_fn=lambda: os.login_tty(device)
    )
    try:
        yield Terminal(process, keyboard)
    finally:
        process.kill()
        os.close(keyboard)
        os.close(device)
        process.wait()
