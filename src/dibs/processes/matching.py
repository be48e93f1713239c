"""Which processes a command would end, worked out from the table of processes and never by running it."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence

from dibs.processes.table import Process, ProcessTable, Socket
from dibs.shell.process_queries import Kill, ProcessQuery, PropertyTest
from dibs.shell.processes import text_filters
from dibs.shell.processes.regexes import Unforeseeable

_NAME_LENGTH = 15 if sys.platform == "linux" else None


def ended_by(kills: Iterable[Kill], table: ProcessTable, ancestors: Sequence[int] = ()) -> list[Process]:
    """The running processes that these steps would signal.

    ``ancestors`` are those of the shell that runs them, starting with its parent.
    """
    found: dict[int, Process] = {}
    for kill in dict.fromkeys(kills):
        named = list(filter(None, map(table.get, _printed_ids(kill.query, table, ancestors))))
        if kill.whole_groups:
            groups = {each.group_id for each in named}
            named = [each for each in table.everything if each.group_id in groups]
        if kill.with_descendants:
            named = [each for each in table.everything if not set(named).isdisjoint(table.lineage(each))]
        found |= {each.pid: each for each in named}
    return [each for _, each in sorted(found.items()) if each.is_running]


def _printed_ids(query: ProcessQuery, table: ProcessTable, ancestors: Sequence[int]) -> list[int]:
    lines = [query.header] if query.header else []
    lines += _rows(query, table, ancestors)
    try:
        for argv in query.filters:
            lines = text_filters.apply(argv, lines)
    except Unforeseeable:
        return []
    return [int(word) for line in lines for word in line.split() if re.fullmatch(r"[0-9]{1,10}", word)]


def _rows(query: ProcessQuery, table: ProcessTable, ancestors: Sequence[int]) -> Iterator[str]:
    sockets = sorted(table.sockets(query.protocol), key=lambda each: each.pid) if query.ports else []
    found: list[tuple[Process, Socket | None]] = [
        (process, each) for each in sockets if _is_wanted(each, query) and (process := table.get(each.pid))
    ]
    if query.files or query.devices or not query.ports:
        found += [(each, None) for each in _processes(query, table, ancestors)]
    needs_fields = query.tests or query.row != "{pid}"  # each takes a look at the process
    for process, socket in found:
        fields = _fields(process, socket) if needs_fields else {"pid": process.pid}
        if all(_passes(test, fields) for test in query.tests):
            yield query.row.format(**fields)


def _processes(query: ProcessQuery, table: ProcessTable, ancestors: Sequence[int]) -> list[Process]:
    ids = ancestors[:1] if query.is_host else query.ids
    candidates = filter(None, map(table.get, ids)) if ids or query.is_host else table.everything
    found = [each for each in candidates if _meets(each, query) != query.inverted]
    if query.spares_ancestors:
        found = [each for each in found if each.pid not in ancestors]
    if query.only:
        found.sort(key=lambda each: (each.started_at, each.pid), reverse=query.only == "newest")
        del found[1:]
    return found


def _meets(process: Process, query: ProcessQuery) -> bool:
    if query.name and not re.search(query.name, process.name[: _NAME_LENGTH if query.cuts_names else None]):
        return False
    return (
        (not query.command_line or bool(re.search(query.command_line, process.command_line)))
        and (not query.parents or process.parent_id in query.parents)
        and (not query.groups or process.group_id in query.groups)
        and (not query.users or process.user in query.users or str(process.user_id) in query.users)
        and (not query.files or not process.files.isdisjoint(query.files))
        and (not query.devices or not process.devices.isdisjoint(query.devices))
    )


def _is_wanted(socket: Socket, query: ProcessQuery) -> bool:
    if query.sockets == "listening" and not socket.is_listening:
        return False
    ends = (socket.port, socket.remote_port) if query.sockets == "either end" else (socket.port,)
    return any(port in wanted for port in ends for wanted in query.ports)


def _passes(test: PropertyTest, fields: Mapping[str, object]) -> bool:
    return bool(re.search(test.pattern, str(fields.get(test.field, "")), re.IGNORECASE)) != test.negated


def _fields(process: Process, socket: Socket | None) -> dict[str, object]:
    fields = {"pid": process.pid, "ppid": process.parent_id, "user": process.user, "name": process.name}
    fields |= {"stem": process.name.removesuffix(".exe"), "program": process.program}
    if socket:
        state = "LISTEN" if socket.is_listening else "ESTABLISHED"
        fields |= {"port": socket.port, "state": state}
        fields |= {"protocol": socket.protocol, "PROTOCOL": socket.protocol.upper()}
    return fields | {"args": process.command_line.replace("\n", " ")}
