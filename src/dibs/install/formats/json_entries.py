"""Our entries in a JSON file. They are known by what they run, so an older dibs's are replaced."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dibs.git.run import try_git
from dibs.install.formats import json_syntax, json_text
from dibs.install.formats.json_syntax import JsonExtras
from dibs.install.invocation import SERVER, USER_FLAG, dibs_arguments, is_our_server, server_argv
from dibs.install.parts import TextPart, Unexpected
from dibs.install.plan import InstallPlan
from dibs.install.site import File
from dibs.system import commands, files
from dibs.system.files import Json


@dataclass(frozen=True)
class JsonHooks(TextPart):
    """``{"hooks": {EVENT: [ITEM...]}}``, where an item is a handler or a group ``{"hooks": [handler...]}``.

    ``defaults`` are top-level keys that the host requires, such as ``version``. The user's values win.
    With an empty ``section``, the events are the top-level keys.
    """

    host: str
    table: Mapping[str, Sequence[Json]] = field(default_factory=dict)
    defaults: Json = field(default_factory=dict)
    section: str = "hooks"
    extras: JsonExtras = JsonExtras.NONE

    def added(self, text: str) -> str:
        document = _with_defaults(json_syntax.parse(text, self.extras), self.defaults)
        events = _section(document, self.section, dict) if self.section else document
        for event in self.table:
            _section(events, event, list)
        self._set(events, self.table)
        return json_text.rewrite(text, document)

    def removed(self, text: str) -> str:
        document = json_syntax.parse(text)
        if not any(self._our_handlers(self._events(document))):
            return text
        self._set(self._events(document), {})
        return _tidied(text, document, self.section, self.defaults)

    def commands(self, plan: InstallPlan) -> list[list[str]]:
        return [argv for handler in self._installed(plan) if (argv := _argv(handler))]

    def lines(self, plan: InstallPlan) -> list[str]:
        return [line for handler in self._installed(plan) if (line := _line(handler))]

    def calls_mcp_tool(self, plan: InstallPlan) -> bool:
        """Whether one of our hooks is an MCP call, as earlier releases installed them. Nothing answers those."""
        return any(handler.get("type") == "mcp_tool" for handler in self._installed(plan))

    def _installed(self, plan: InstallPlan) -> list[Json]:
        return (
            self._our_handlers(self._events(json_syntax.parse(self.text(plan)))) if self.present(plan) else []
        )

    def _events(self, document: Json) -> Json:
        events = document.get(self.section) if self.section else document
        return events if isinstance(events, dict) else {}

    def _set(self, events: Json, table: Mapping[str, Sequence[Json]]) -> None:
        for event, items in list(events.items()):
            wanted = list(table.get(event, ()))
            # Entries that are right stay where they are: some hosts tie their approval to the position.
            if isinstance(items, list) and not _act_alike(list(filter(self._ours_in, items)), wanted):
                events[event] = [*self._without_ours(items), *wanted]
                if not events[event]:
                    del events[event]

    def _without_ours(self, items: list[Any]) -> Iterator[Any]:
        for item in items:
            if not (ours := self._ours_in(item)):
                yield item
            elif theirs := [handler for handler in _handlers(item) if handler not in ours]:
                yield {**item, "hooks": theirs}

    def _our_handlers(self, events: Json) -> list[Json]:
        lists = [items for items in events.values() if isinstance(items, list)]
        return [handler for items in lists for item in items for handler in self._ours_in(item)]

    def _ours_in(self, item: Any) -> list[Json]:
        return [
            handler for handler in _handlers(item) if isinstance(handler, dict) and self._is_ours(handler)
        ]

    def _is_ours(self, handler: Json) -> bool:
        if handler.get("type") == "mcp_tool":
            return handler.get("server") == SERVER
        arguments = dibs_arguments(_argv(handler))
        # If the home folder is a repository, its settings are also the user's.
        return arguments[:2] == ["hook", self.host] and (self.file.for_user or USER_FLAG not in arguments)


@dataclass(frozen=True)
class JsonServer(TextPart):
    """``{SECTION: {"dibs": ENTRY}}``. Keys that the user added to the entry, such as ``env``, stay."""

    section: str
    entry: Json
    defaults: Json = field(default_factory=dict)
    extras: JsonExtras = JsonExtras.NONE

    def added(self, text: str) -> str:
        document = _with_defaults(json_syntax.parse(text, self.extras), self.defaults)
        servers = _section(document, self.section, dict)
        if SERVER in servers and not self._argv_in(document):
            raise Unexpected(f"has an MCP server named {SERVER} that does not run `dibs mcp`")
        servers[SERVER] = {**servers.get(SERVER, {}), **self.entry}
        return json_text.rewrite(text, document)

    def removed(self, text: str) -> str:
        document = json_syntax.parse(text)
        if not self._argv_in(document):
            return text
        del document[self.section][SERVER]
        return _tidied(text, document, self.section, self.defaults)

    def commands(self, plan: InstallPlan) -> list[list[str]]:
        return [self._argv_in(json_syntax.parse(self.text(plan)))] if self.present(plan) else []

    def _argv_in(self, document: Json) -> list[str]:
        servers = document.get(self.section)
        argv = server_argv(servers.get(SERVER)) if isinstance(servers, dict) else []
        return argv if is_our_server(argv) else []


def committed_hooks(file: File, host: str) -> bool:
    """Whether git tracks ``file`` with our hooks in it, and they are still there.

    Teammates depend on those, so a host should upgrade them in place rather than move them to a local file.
    """
    tracked = try_git(file.root, "cat-file", "blob", f":{file.name}")
    if not tracked:
        return False
    versions = (files.decode_record(data or b"") for data in (tracked, files.read_bytes(file.target())))
    hooks = JsonHooks(file, host)
    return all(hooks._our_handlers(hooks._events(document or {})) for document in versions)


def _act_alike(*entries: Sequence[Json]) -> bool:
    return len({commands.as_run_here(json.dumps(each, sort_keys=True)) for each in entries}) == 1


def _handlers(item: Any) -> list[Any]:
    grouped = item.get("hooks") if isinstance(item, dict) else None
    return grouped if isinstance(grouped, list) else [item]


def _argv(handler: Json) -> list[str]:
    return server_argv(handler) if "args" in handler else commands.split(_line(handler))


def _line(handler: Json) -> str:
    """The shell line of a handler, or "" if it starts no shell. Copilot's handlers have a line for each shell."""
    keys = ("command", "powershell", "bash") if sys.platform == "win32" else ("command", "bash", "powershell")
    lines = (handler[key] for key in keys if isinstance(handler.get(key), str))
    return "" if "args" in handler else next(lines, "")


def _section(parent: Json, key: str, kind: type) -> Any:
    if parent.get(key) is None:
        parent[key] = kind()
    if not isinstance(parent[key], kind):
        raise Unexpected(f'has a "{key}" that is not {"a list" if kind is list else "an object"}')
    return parent[key]


def _with_defaults(document: Json, defaults: Json) -> Json:
    return document | {key: value for key, value in defaults.items() if key not in document}


def _tidied(text: str, document: Json, section: str, defaults: Json) -> str:
    if section and not document[section]:
        del document[section]
    only_defaults = all(item in defaults.items() for item in document.items())
    return "" if only_defaults and not json_syntax.comments_in(text) else json_text.rewrite(text, document)
