"""The ``dibs`` command."""

import os
import sys

from dibs import client, launch
from dibs.client import commands

# These must have all their code loaded, or an upgrade under them would mix two versions.
_LONG_LIVED = (["mcp"], ["serve"], ["watch"], ["run"])


def main() -> int:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and client.is_hook_call(arguments[1:]):
        return launch.main(arguments[1:])
    if (code := commands.forward(arguments)) is not None:
        os._exit(code)  # tearing the interpreter down would take a tenth longer

    from dibs import quick_start  # whatever a server answers must not wait for this

    if arguments[:1] not in _LONG_LIVED:
        quick_start.import_lazily()
    from dibs import cli

    return cli.main(arguments)


if __name__ == "__main__":
    sys.exit(main())
