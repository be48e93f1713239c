"""The cmdlets that find and end processes. A process, its id and its connection all stand as one placeholder."""

from collections.abc import Sequence
from contextlib import suppress

from dibs.shell.powershell import values
from dibs.shell.powershell.values import NOTHING, Argument, Value
from dibs.shell.process_queries import EVERY_PORT, Kill, ProcessQuery
from dibs.shell.processes import finders, killers, placeholders, regexes
from dibs.shell.processes.regexes import Unforeseeable
from dibs.shell.scope import ShellScope

_ID_PROPERTIES = ("id", "owningprocess")
_PARAMETERS = {
    "get-process": "processname|name# pid|id= inputobject=",
    "stop-process": "id# processname|name= inputobject= force passthru",
    "get-nettcpconnection": "localport= state=",
    "select-object": "property# expandproperty= unique",
    "sort-object": "property# unique",
}


def run(name: str, arguments: Sequence[Argument], piped: Value, scope: ShellScope) -> Value | None:
    """Record what a cmdlet would end. Returns its output, if that is a list of processes."""
    given = values.bind(arguments, _PARAMETERS[name]) if name in _PARAMETERS else None
    if given is None or "whatif" in given:
        return None
    if name in ("select-object", "sort-object"):
        return piped if is_listing(piped) else None
    with suppress(Unforeseeable):
        if name == "stop-process":
            scope.forecast.kills += map(Kill, _processes(given, piped, scope))
            return None
        if name == "get-nettcpconnection":
            queries = [_connections(given)]
        elif {"name", "id", "inputobject"} & given.keys() or piped.items:
            queries = _processes(given, piped, scope)
        else:
            queries = [ProcessQuery()]
        return Value(tuple(placeholders.for_query(query, scope) for query in queries)) if queries else None
    return None


def member(owner: Value, name: str, scope: ShellScope) -> Value | None:
    """The value of ``.Id`` or ``.OwningProcess`` of a list of processes. ``.Kill()`` is recorded."""
    if name == "kill" and is_listing(owner):
        scope.forecast.kills += map(Kill, killers.of_ids(owner.items, scope))
    return owner if name in _ID_PROPERTIES and is_listing(owner) else None


def is_listing(value: Value) -> bool:
    return bool(value.items) and all(map(placeholders.is_one, value.items))


def _processes(given: dict[str, Value], piped: Value, scope: ShellScope) -> list[ProcessQuery]:
    if "name" in given:
        return [ProcessQuery(name=regexes.from_wildcards(given["name"].items))]
    return list(killers.of_ids(given.get("id", given.get("inputobject", piped)).items, scope))


def _connections(given: dict[str, Value]) -> ProcessQuery:
    state = given.get("state", NOTHING).text.lower()
    if state not in ("", "listen"):
        raise Unforeseeable
    ports = finders.port_ranges(given["localport"].items) if "localport" in given else EVERY_PORT
    return ProcessQuery(ports=ports, protocol="tcp", sockets="listening" if state else "local")
