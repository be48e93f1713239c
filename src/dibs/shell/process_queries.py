"""How a command picks out processes."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class PropertyTest:
    """One comparison in a ``Where-Object``."""

    field: str  # of a row
    pattern: str  # a Python regular expression, which is searched for in any case
    negated: bool = False


@dataclass(frozen=True)
class ProcessQuery:
    """The processes that meet every condition which is given, and what a program prints about them."""

    ids: tuple[int, ...] = ()
    is_host: bool = False  # it means the process that starts the shell
    parents: tuple[int, ...] = ()
    groups: tuple[int, ...] = ()
    users: tuple[str, ...] = ()  # names or numbers
    name: str = ""  # a Python regular expression, which is searched for
    command_line: str = ""  # the same
    cuts_names: bool = False  # it sees a name as Linux stores it, which is cut short
    inverted: bool = False
    only: Literal["", "newest", "oldest"] = ""
    spares_ancestors: bool = False  # of the shell that runs it
    ports: tuple[range, ...] = ()  # with these, it prints a row for each socket
    protocol: str = ""  # "tcp" or "udp"
    sockets: Literal["listening", "local", "either end"] = "listening"
    files: tuple[str, ...] = ()  # real paths; besides any sockets, it prints a row for each user of one
    devices: tuple[int, ...] = ()  # the same, for whole file systems
    tests: tuple[PropertyTest, ...] = ()
    header: str = ""
    row: str = "{pid}"  # see ``processes.matching`` for the fields
    filters: tuple[tuple[str, ...], ...] = ()  # the programs that its output is piped through


@dataclass(frozen=True)
class Kill:
    """A step that signals the processes whose ids the query prints."""

    query: ProcessQuery
    with_descendants: bool = False
    whole_groups: bool = False


EVERY_PORT = (range(1, 65536),)
