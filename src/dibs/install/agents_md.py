"""What dibs writes for agents and people to read: a section in AGENTS.md, and the ``.dibs`` folder."""

import re
from dataclasses import dataclass

from dibs.install.formats.text_blocks import Block
from dibs.install.installer import Installer
from dibs.install.parts import Setup, SetupPart, newline_of
from dibs.install.plan import InstallPlan
from dibs.install.site import File, Site

LOOP = """\
Other agents may be editing this checkout too, even the same files. So use these in place of git's commands:

1. `dibs switch -c NAME` starts a branch of your own, and moves nobody else.
2. Edit as usual. If a call is refused, do what the message says. Do not get at the file another way.
3. `dibs try -- COMMAND` runs the tests on your lines alone. `dibs diff` shows them, `dibs undo --mine` takes them back.
4. `dibs commit -m "why"` commits only your lines, with no `git add`.
5. `dibs sync` brings in upstream, in place of `git pull`.

Claim files only for a sweeping change that needs an area to itself: `dibs claim PATTERN --reason "why"`, and
`dibs release` when it is done."""

_SECTION = f"""\
## Sharing this repository with other agents (dibs)

{LOOP}
`dibs status` shows who is doing what, and `dibs note "what changed"` tells them. Before unfamiliar work, run
`dibs lesson search WORDS`, and keep what you learn with `dibs lesson add`. The `dibs` MCP tools do the same.
"""

_README = """\
# .dibs

What the coding agents on this repository share through git. Commit it and review it like code.

- `lessons/` holds what they have learned, one Markdown file each. See `dibs lesson --help`.
- `config.json`, if there is one, holds the team's settings. See `dibs config --help`.

Claims, notes and the journal are not here. They stay on this machine, inside `.git`.
"""

# The Go tool appended sixteen unmarked lines, once for each time that it was run.
_GO_HEADING = "## Coordinating with other agents (dibs)"
_GO_SECTION = re.compile(
    rf"^{re.escape(_GO_HEADING)}\r?\n(?:(?!#).*\n){{14}} *`dibs lesson search <query>`\.(?:\r?\n|\Z)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class _AgentsSection(Block):
    def add(self, plan: InstallPlan) -> None:
        if _GO_HEADING in self.removed(self.text(plan)) and not self.present(plan):
            plan.notes.append(
                f"{self.file.name} has a dibs section that someone has edited, so it stays as it is."
            )
        else:
            super().add(plan)

    def added(self, text: str) -> str:
        return super().added(self._marked(text))

    def removed(self, text: str) -> str:
        rest = super().removed(self._marked(text))
        return rest if rest.strip() or rest == text else ""

    def _marked(self, text: str) -> str:
        return _GO_SECTION.sub(newline_of(text).join([self.begin, self.end, ""]), text)


@dataclass(frozen=True)
class _Seed(SetupPart):
    """A file that is the user's from the moment that it exists."""

    file: File
    text: str

    def add(self, plan: InstallPlan) -> None:
        if not self.present(plan):
            plan.write(self.file.target(), self.text.encode())

    def remove(self, plan: InstallPlan) -> None:
        """It stays."""

    def present(self, plan: InstallPlan) -> bool:
        return plan.get(self.file.target()) is not None


def _agents_md(site: Site) -> Setup:
    file = site.committed_file("AGENTS.md")
    return Setup([_AgentsSection(file, _SECTION, "<!-- dibs: begin -->", "<!-- dibs: end -->")])


def _folder(site: Site) -> Setup:
    # Git keeps no empty folder.
    seeds = {".dibs/README.md": _README, ".dibs/lessons/.gitkeep": ""}
    return Setup([_Seed(site.committed_file(name), text) for name, text in seeds.items()])


AGENTS_MD = Installer("AGENTS.md", _agents_md)
FOLDER = Installer(".dibs", _folder)
