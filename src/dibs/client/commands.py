"""Has a running ``dibs mcp`` answer a command that only reads, which spares loading dibs.

Running such a command twice does no harm. So whatever is unusual, a warning or an error included, is left to
this process, which then runs the command as if there were no server.
"""

import os
import sys

from dibs import client
from dibs.client import protocol

TO_TERMINAL, TO_PIPE = "--to-terminal", "--to-pipe"  # in a request, between the launcher and the command

_READING = ("status", "whoami", "check", "log", "changes", "blame", "branch")
# The first never ends. The second acts in the caller's name, so it may give a warning that is given only once.
_OWN_PROCESS_FLAGS = ("follow", "mine")


def only_reads(words: list[str]) -> bool:
    """Whether a server may run the command that these words after ``dibs`` spell."""
    flags = (word.lstrip("-").partition("=")[0] for word in words if word.startswith("-"))
    return bool(words) and words[0] in _READING and not any(flag in _OWN_PROCESS_FLAGS for flag in flags)


def forward(words: list[str]) -> int | None:
    """Print a server's answer and return the exit code. None means that the caller must run the command."""
    if not only_reads(words) or "_ARGCOMPLETE" in os.environ or sys.getfilesystemencoding() != "utf-8":
        return None
    try:
        stdout = sys.stdout.fileno()
        argv = [client.LAUNCHER, TO_TERMINAL if os.isatty(stdout) else TO_PIPE, *words]
        run = protocol.HookRun(argv, os.getcwd(), dict(os.environ), client.current_umask(), "", b"")
        output = client.forward(run)
        if not output or output.stderr:
            return None
        with open(stdout, "wb", closefd=False) as stream:  # if this fails, nothing is left in ``sys.stdout``
            stream.write(output.stdout)
    except (AttributeError, OSError):  # the output is closed or full, or the folder has been deleted
        return None
    except KeyboardInterrupt:
        return 130
    return output.code
