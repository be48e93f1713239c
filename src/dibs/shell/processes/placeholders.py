"""Following a list of processes through pipes, variables and loops.

What ``pgrep`` prints is unknown text like any other, but it carries the number of its query. So whichever way it
reaches ``kill``, the query is still known, and no process is looked at for a command that only lists them.
"""

import re
from contextlib import suppress
from dataclasses import replace

from dibs.shell.process_queries import ProcessQuery
from dibs.shell.processes.finders import FINDERS
from dibs.shell.processes.regexes import Unforeseeable
from dibs.shell.programs import wrappers
from dibs.shell.scope import SHELLS_OWN_ID, UNKNOWN, ShellScope, known

_PLACEHOLDER = re.compile(f"{UNKNOWN}\ufdd1([0-9]{{1,6}})\ufdd1")
_FILTERS = ("awk", "cut", "egrep", "fgrep", "grep", "head", "rg", "sed", "sort", "tail", "tr", "uniq")
_UNUSED_ID = "9" * 10


def for_query(query: ProcessQuery, scope: ShellScope) -> str:
    scope.forecast.process_queries.append(query)
    return f"{UNKNOWN}\ufdd1{len(scope.forecast.process_queries) - 1}\ufdd1"


def is_one(text: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(text.strip()))


def query_of(text: str, scope: ShellScope) -> ProcessQuery | None:
    found, queries = _PLACEHOLDER.fullmatch(text.strip()), scope.forecast.process_queries
    return queries[int(found[1])] if found and int(found[1]) < len(queries) else None


def output(argv: list[str], stdin: str, scope: ShellScope) -> str:
    """The placeholder for what a program prints, if that is a list of processes. Otherwise empty."""
    if not argv:
        return ""
    name, arguments = wrappers.program_name(argv[0]), [w.replace(SHELLS_OWN_ID, _UNUSED_ID) for w in argv[1:]]
    if name == "command":
        return output(arguments, stdin, scope)
    if wrappers.is_wrapper(name):
        return output(wrappers.unwrap(name, arguments, inner := scope.subshell()) or [], stdin, inner)
    if name in _FILTERS and known(*arguments) and (query := query_of(stdin, scope)):
        return for_query(replace(query, filters=(*query.filters, (name, *arguments))), scope)
    if name == "xargs" and not arguments and is_one(stdin):
        return stdin
    with suppress(Unforeseeable):
        if name in FINDERS:
            return for_query(FINDERS[name](arguments, scope), scope)
    return ""
