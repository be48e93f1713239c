"""The ``dibs`` command."""

import sys

from dibs import client, launch


def main() -> int:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and client.is_hook_call(arguments[1:]):
        return launch.main(arguments[1:])

    from dibs import cli  # a hook, which hosts run on every edit, must not wait for this

    return cli.main(arguments)


if __name__ == "__main__":
    sys.exit(main())
