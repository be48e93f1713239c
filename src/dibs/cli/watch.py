"""``dibs watch``: the live dashboard."""

import sys

from dibs.cli.command import OK, Call, Command, Flag, Group
from dibs.errors import DibsError


def _watch(call: Call) -> int:
    workspace, viewer = call.workspace, call.viewer
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise DibsError(
            "the dashboard needs a terminal; in a script use `dibs status` or `dibs log --follow`"
        )
    from dibs.dashboard.app import Dashboard  # loads Textual, which is slow

    dashboard = Dashboard(workspace, viewer, light=call.options.light)
    dashboard.run()
    return dashboard.return_code or OK


COMMANDS = [
    Command(
        "watch",
        "Show agents, claims, waiters, changes, conflicts and the journal, live.\n"
        "The key d shows the chosen agent's diff. There, c commits it and x undoes it, after asking.",
        "dibs watch",
        _watch,
        flags=(Flag("--light", "start with light colours; the key t switches"),),
        group=Group.OTHERS,
    )
]
