"""Which processes a command would end, worked out from the table of processes and never by running it."""

import re
import sys
from collections.abc import Container, Iterable, Iterator

from dibs.processes.table import Process, ProcessTable, Socket
from dibs.shell.process_queries import Kill, ProcessQuery
from dibs.shell.processes import text_filters
from dibs.shell.processes.regexes import Unforeseeable

_NAME_LENGTH = 15 if sys.platform == "linux" else None


def ended_by(kills: Iterable[Kill], table: ProcessTable, ancestors: Container[int] = ()) -> list[Process]:
    """The running processes that these steps would signal. ``ancestors`` are those of the shell that runs them."""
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


def _printed_ids(query: ProcessQuery, table: ProcessTable, ancestors: Container[int]) -> list[int]:
    lines = [query.header] if query.header else []
    lines += _rows(query, table, ancestors)
    try:
        for argv in query.filters:
            lines = text_filters.apply(argv, lines)
    except Unforeseeable:
        return []
    return [int(word) for line in lines for word in line.split() if re.fullmatch(r"[0-9]{1,10}", word)]


def _rows(query: ProcessQuery, table: ProcessTable, ancestors: Container[int]) -> Iterator[str]:
    if query.ports:
        for socket in sorted(table.sockets(query.protocol), key=lambda each: each.pid):
            if _is_wanted(socket, query) and (process := table.get(socket.pid)):
                yield _row(query.row, process, socket)
        return
    candidates = filter(None, map(table.get, query.ids)) if query.ids else table.everything
    found = [each for each in candidates if _meets(each, query) != query.inverted]
    if query.spares_ancestors:
        found = [each for each in found if each.pid not in ancestors]
    if query.only:
        found.sort(key=lambda each: (each.started_at, each.pid), reverse=query.only == "newest")
        del found[1:]
    yield from (_row(query.row, each) for each in found)


def _meets(process: Process, query: ProcessQuery) -> bool:
    if query.name and not re.search(query.name, process.name[: _NAME_LENGTH if query.cuts_names else None]):
        return False
    return (
        (not query.command_line or bool(re.search(query.command_line, process.command_line)))
        and (not query.parents or process.parent_id in query.parents)
        and (not query.groups or process.group_id in query.groups)
        and (not query.users or process.user in query.users or str(process.user_id) in query.users)
    )


def _is_wanted(socket: Socket, query: ProcessQuery) -> bool:
    if query.sockets == "listening" and not socket.is_listening:
        return False
    ends = (socket.port, socket.remote_port) if query.sockets == "either end" else (socket.port,)
    return any(port in wanted for port in ends for wanted in query.ports)


def _row(template: str, process: Process, socket: Socket | None = None) -> str:
    if template == "{pid}":
        return str(process.pid)
    fields = {"pid": process.pid, "ppid": process.parent_id, "user": process.user, "name": process.name}
    if socket:
        state = "LISTEN" if socket.is_listening else "ESTABLISHED"
        fields |= {"port": socket.port, "state": state}
        fields |= {"protocol": socket.protocol, "PROTOCOL": socket.protocol.upper()}
    return template.format(args=process.command_line.replace("\n", " "), **fields)
