"""Our table in a TOML file. tomlkit keeps the comments and the layout around it."""

import re
import tomllib
from dataclasses import dataclass
from itertools import takewhile
from types import ModuleType

from dibs.install.invocation import SERVER, is_our_server, server_argv
from dibs.install.parts import TextPart, Unexpected, newline_of
from dibs.install.plan import InstallPlan
from dibs.system.files import Json


@dataclass(frozen=True)
class TomlServer(TextPart):
    """``[SECTION.dibs]``. Keys that the user added to the table stay."""

    section: str
    entry: Json

    def added(self, text: str) -> str:
        servers = _parse(text).get(self.section, {})
        if not isinstance(servers, dict):
            raise Unexpected(f"has a {self.section} that is not a table")
        if SERVER not in servers:
            return self._appended(text)
        if not self._argv_in(text):
            raise Unexpected(f"has an MCP server named {SERVER} that does not run `dibs mcp`")
        changes = {key: value for key, value in self.entry.items() if servers[SERVER].get(key) != value}
        if not changes:
            return text
        document: Json = _tomlkit().parse(text)
        document[self.section][SERVER].update(changes)
        return re.sub(r"\r?\n", newline_of(text), _tomlkit().dumps(document))

    def removed(self, text: str) -> str:
        if not self._argv_in(text):
            return text
        document: Json = _tomlkit().parse(text)
        # tomlkit counts the comments before the next table as part of ours.
        ours = _tomlkit().dumps({SERVER: document[self.section][SERVER]})
        remarks = re.search(r"(?m)(^#.*\n\s*)+\Z", ours)
        del document[self.section][SERVER]
        rest: str = _tomlkit().dumps(document)
        if remarks and remarks[0] not in rest:
            at = len(_common_lines(text, rest))
            rest = rest[:at] + remarks[0] + rest[at:]
        return rest.rstrip() + newline_of(text) if rest.strip() else ""

    def commands(self, plan: InstallPlan) -> list[list[str]]:
        return [self._argv_in(self.text(plan))] if self.present(plan) else []

    def _appended(self, text: str) -> str:
        newline = newline_of(text)
        table: str = _tomlkit().dumps({self.section: {SERVER: self.entry}}).replace("\n", newline)
        longer = text.rstrip() + 2 * newline + table if text.strip() else table
        try:
            tomllib.loads(longer)
        except tomllib.TOMLDecodeError:
            raise Unexpected(f"writes {self.section} as an inline table, which cannot be added to") from None
        return longer

    def _argv_in(self, text: str) -> list[str]:
        servers = _parse(text).get(self.section)
        argv = server_argv(servers.get(SERVER)) if isinstance(servers, dict) else []
        return argv if is_our_server(argv) else []


def _tomlkit() -> ModuleType:
    """Every hook imports its host's set-up, and none needs this library."""
    import tomlkit

    return tomlkit


def _parse(text: str) -> Json:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Unexpected(f"is not valid TOML ({error})") from None


def _common_lines(one: str, other: str) -> str:
    pairs = zip(one.splitlines(keepends=True), other.splitlines(keepends=True), strict=False)
    return "".join(line for line, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
