"""A host's interactive session, with the test at the keyboard."""

import os
import pty
import signal
import termios
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress

ENTER, ESCAPE = b"\r", b"\x1b"
_WHERE_IS_THE_CURSOR, _AT_THE_TOP = b"\x1b[6n", b"\x1b[1;1R"


@contextmanager
def interactive_session(host, script, screen=None):
    """Play ``script`` in a terminal until the block ends. Yields a function that presses a key.

    What the host draws is added to the bytearray ``screen``.
    """
    keyboard, device = pty.openpty()
    termios.tcsetwinsize(device, (40, 110))
    process = Future()
    terminal = {"stdin": device, "stdout": device, "env": {"TERM": "xterm-256color"}}
    with ThreadPoolExecutor() as threads:
        threads.submit(_be_the_screen, keyboard, bytearray() if screen is None else screen)
        run = threads.submit(
            host.run, script, launch=host.launch_interactive, started=process.set_result, **terminal
        )
        try:
            yield lambda key: os.write(keyboard, key)
        finally:
            with suppress(ProcessLookupError, TimeoutError):
                os.killpg(process.result(timeout=30).pid, signal.SIGKILL)
            os.close(device)
            run.result()
    os.close(keyboard)


def _be_the_screen(keyboard, screen):
    with suppress(OSError):  # which is how a terminal says that its last program has ended
        while shown := os.read(keyboard, 65536):
            screen += shown
            if _WHERE_IS_THE_CURSOR in shown:
                os.write(keyboard, _AT_THE_TOP)
