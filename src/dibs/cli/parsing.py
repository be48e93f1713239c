"""From words to a ``Call``, accepting what the Go tool's flag parser accepts."""

import argparse
from typing import NoReturn

from dibs.cli.command import Call, Command, Flag
from dibs.errors import DibsError
from dibs.text import without_passwords

AGENT = Flag("--agent", "act under this name (default: $DIBS_AGENT, else a derived one)", "NAME")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse would exit 2, which here means "held by someone else".
        raise DibsError(f"{without_passwords(message)}; see `{self.prog} --help`")


def parser_for(command: Command) -> argparse.ArgumentParser:
    parser = _Parser(
        prog=f"dibs {command.name}",
        usage=" ".join(filter(None, ["%(prog)s", command.operands, "[options]"])),
        description=command.summary,
        epilog=f"example:\n  {command.example}".replace("%", "%%"),
        # A fixed width spares every command the import that measuring the terminal takes.
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=100),
        allow_abbrev=False,
    )
    parser.add_argument("operands", nargs="*", help=argparse.SUPPRESS)
    add_flags(parser, command)
    return parser


def add_flags(parser: argparse.ArgumentParser, command: Command) -> None:
    for flag in (*command.flags, AGENT):
        shown = flag.help or argparse.SUPPRESS
        if flag.many:
            parser.add_argument(flag.name, help=shown, metavar=flag.value, nargs="+", action="extend")
        elif flag.value:
            names, action = filter(None, (flag.short, flag.name)), "append" if flag.repeats else "store"
            parser.add_argument(*names, help=shown, metavar=flag.value, action=action)
        else:
            parser.add_argument(flag.name, help=shown, action="store_true")


def parse(command: Command, words: list[str]) -> Call:
    parser = parser_for(command)
    leading, rest = _spell_out(words[len(command.name.split()) :], (*command.flags, AGENT))
    options = parser.parse_intermixed_args(leading)
    call = Call(words, options, options.operands, rest)
    expected = command.operands.split()
    if len(call.operands) < sum(word[0].isalpha() for word in expected):
        raise DibsError(f"expected {command.operands}, as in `{command.example}`; see `{parser.prog} --help`")
    if len(call.operands) > len(expected) and "..." not in command.operands:
        parser.error(f"unexpected argument {call.operands[len(expected)][:80]!r}")
    return call


def _spell_out(words: list[str], flags: tuple[Flag, ...]) -> tuple[list[str], list[str]]:
    """Split at ``--``, and rewrite ``-json``, ``--json=true`` and ``--reason -x`` for argparse."""
    by_name = {name.lstrip("-"): flag for flag in flags for name in (flag.name, flag.short) if name}
    spelled = []
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            break
        name, equals, value = word.lstrip("-").partition("=")
        flag = by_name.get(name) if word.startswith("-") else None
        if flag is None:
            spelled.append(word)
        elif not flag.value:
            spelled += [] if value.lower() in ("false", "f", "0") else [flag.name]
        elif equals:
            spelled.append(f"{flag.name}={value}")
        elif flag.many or (following := next(remaining, None)) is None:
            spelled.append(flag.name)
        else:
            spelled.append(f"{flag.name}={following}")
    return spelled, list(remaining)
