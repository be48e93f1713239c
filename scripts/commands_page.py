"""Write docs/commands.md from the commands' own help: python scripts/commands_page.py"""

from itertools import groupby
from pathlib import Path

from dibs import cli
from dibs.cli.command import Command, Flag
from dibs.cli.parsing import AGENT

PAGE = Path(__file__).parents[1] / "docs/commands.md"
HEAD = f"""<!-- Written by scripts/commands_page.py from the commands' help. Change the help, not this page. -->

# Commands

`dibs help` lists these, and `dibs COMMAND --help` says the same as this page. Flags may come anywhere after the
command, and `--` ends them. Durations look like `90s`, `30m`, `1h30m` or `1.5h`. `NO_COLOR` is honoured.
Every command takes `{AGENT.name} {AGENT.value}`, to {AGENT.help}.
[JSON output](json.md) has a page of its own.

| Exit code | Means |
|---|---|
| 0 | Fine, or free |
| 1 | An error, usage errors too: one line with the cause and the fix |
| 2 | Another's claim or work is in the way; also a wait that timed out or would deadlock, and a predicted conflict |
"""


def row(flag: Flag) -> str:
    spelled = " ".join(filter(None, [", ".join(filter(None, [flag.short, flag.name])), flag.value]))
    return "| `{}` | {} |".format(*(text.replace("|", "\\|") for text in (spelled, flag.help)))


def section(command: Command) -> str:
    rows = [row(flag) for flag in command.flags if flag.help]
    parts = [
        f"### dibs {command.name}",
        f"`{' '.join(filter(None, ['dibs', command.name, command.operands]))}`",
        command.summary,
        f"```sh\n{command.example}\n```",
        "\n".join(["| Flag | Means |", "|---|---|", *rows]) if rows else "",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def page() -> str:
    parts = [HEAD]
    for group, commands in groupby(cli.all_commands(), lambda command: command.group):
        parts += [f"## {group.value}\n", *map(section, commands)]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
