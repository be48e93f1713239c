"""The ``dibs`` command."""

import sys


def main() -> int:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"]:
        from dibs import hook

        # Hosts call this on every edit, so it goes around the argument parser.
        if hook.is_invocation(arguments[1:]):
            return hook.main(arguments[1:])

    from dibs import cli

    return cli.main(arguments)


if __name__ == "__main__":
    sys.exit(main())
