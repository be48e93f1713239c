"""Programs that list processes, each as a query. An option that is not understood makes the list unforeseeable."""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise

from dibs.shell import options
from dibs.shell.options import Arguments
from dibs.shell.process_queries import EVERY_PORT, ProcessQuery
from dibs.shell.processes import regexes
from dibs.shell.processes.regexes import Unforeseeable
from dibs.shell.programs import scripts
from dibs.shell.scope import ShellScope, known
from dibs.system import paths

_PGREP = (
    "f|full x|exact i|ignore-case n|newest o|oldest v|inverse u|U|uid|euid= P|parent= g|pgroup= F|pidfile= "
    "l|list-name a|list-full A|ignore-ancestors e|echo d|delimiter="
)
_PS_FORMATS = {
    "u": (
        "USER PID %CPU %MEM VSZ RSS TTY STAT START TIME COMMAND",
        "{user} {pid} 0.0 0.0 0 0 ? S 0:00 0:00 {args}",
    ),
    "f": ("UID PID PPID C STIME TTY TIME CMD", "{user} {pid} {ppid} 0 0:00 ? 0:00 {args}"),
    "x": ("PID TTY STAT TIME COMMAND", "{pid} ? S 0:00 {args}"),
    "": ("PID TTY TIME CMD", "{pid} ? 0:00 {name}"),
}
_PS_COLUMNS = {"pid": "pid", "ppid": "ppid", "user": "user", "comm": "name"} | dict.fromkeys(
    ("args", "cmd", "command"), "args"
)
_INTERNET_ADDRESS = re.compile(r"[46]?(tcp|udp)?(?:@[^:]*)?(?::([\d,-]+))?", re.IGNORECASE)


def understood(arguments: Iterable[str], description: str) -> Arguments:
    """Parse arguments among which every option must be in the description."""
    given = options.parse(list(arguments), description)
    if given.names() - {entry.rstrip("=?").split("|")[-1] for entry in description.split()}:
        raise Unforeseeable
    return given


def numbers(words: Iterable[str]) -> tuple[int, ...]:
    parts = [part for word in words for part in re.split(r"[,\s]+", word.strip())]
    if not all(re.fullmatch(r"[0-9]{1,10}", part) for part in parts):
        raise Unforeseeable
    return tuple(map(int, parts))


def port_ranges(words: Iterable[str]) -> tuple[range, ...]:
    """Reads lists such as ``3000,8000-8010``."""
    ends = [numbers(part.split("-")) for word in words for part in word.split(",")]
    if not ends:
        raise Unforeseeable
    return tuple(range(each[0], each[-1] + 1) for each in ends)


def users(words: Iterable[str]) -> tuple[str, ...]:
    """The users in these lists. One that only the shell will know, as in ``-u $USER``, is left out."""
    return tuple(user for word in words if known(word) for user in word.split(","))


def pgrep(arguments: list[str], scope: ShellScope) -> ProcessQuery:
    given = understood(arguments, _PGREP)
    if len(given.operands) > 1 or not known(*given.operands) or given.value("delimiter").strip():
        raise Unforeseeable
    is_bsd = sys.platform == "darwin"  # there, ``-a`` takes in the ancestors, which are otherwise spared
    query = ProcessQuery(
        ids=_ids_in(given.value("pidfile"), scope) if given.has("pidfile") else (),
        parents=numbers(given.values("parent")),
        groups=numbers(given.values("pgroup")),
        users=users(given.values("euid")),
        cuts_names=True,
        inverted=given.has("inverse"),
        only="newest" if given.has("newest") else "oldest" if given.has("oldest") else "",
        spares_ancestors=not given.has("list-full") if is_bsd else given.has("ignore-ancestors"),
    )
    if given.has("list-full") and not is_bsd:
        query = replace(query, row="{pid} {args}")
    elif given.has("list-name"):
        query = replace(query, row="{pid} {args}" if is_bsd and given.has("full") else "{pid} {name}")
    if not given.operands:
        if not given.has("pidfile", "parent", "pgroup", "euid"):
            raise Unforeseeable
        return query
    pattern = regexes.from_posix(given.operands[0])
    if given.has("exact"):
        pattern = f"^{'.*' if given.operands[0].startswith('.*') else ''}{pattern}"
        pattern += "" if given.operands[0].endswith(".*") else "$"
    pattern = f"(?i:{pattern})" if given.has("ignore-case") else pattern
    return replace(query, command_line=pattern) if given.has("full") else replace(query, name=pattern)


def fuser(arguments: list[str], scope: ShellScope) -> ProcessQuery:
    given = understood(
        arguments, "k|kill c|m|mount M|ismountpoint n|namespace= a|all s|silent v|verbose u|user 4 6"
    )
    ports, protocols, files = [], set(), []
    for word in given.operands:
        port, _, protocol = word.partition("/")
        if (protocol := protocol or given.value("namespace")) in ("tcp", "udp"):
            ports.append(port)
            protocols.add(protocol)
        else:
            files.append(word)
    real = _real_paths(files, scope)
    if given.has("mount", "ismountpoint"):
        real = tuple(filter(os.path.ismount if given.has("ismountpoint") else os.path.exists, real))
    return ProcessQuery(
        ports=port_ranges(ports) if ports or not real else (),
        protocol=min(protocols) if len(protocols) == 1 else "",
        sockets="local",
        files=() if given.has("mount") else real,
        devices=tuple(map(_device, real)) if given.has("mount") else (),
    )


def _device(path: str) -> int:
    """The file system that a path is on, or that it holds if it is a disk."""
    found = os.stat(path)
    if sys.platform != "win32" and stat.S_ISBLK(found.st_mode):
        return found.st_rdev
    return found.st_dev


def _real_paths(words: list[str], scope: ShellScope) -> tuple[str, ...]:
    found = [scope.path(word) for word in words]
    if not all(found):
        raise Unforeseeable
    return tuple(map(paths.real, found))


def _pidof(arguments: list[str], _: ShellScope) -> ProcessQuery:
    given = understood(arguments, "s x")
    if not given.operands:
        raise Unforeseeable
    return ProcessQuery(name=regexes.one_of(given.operands), only="newest" if given.has("s") else "")


def _lsof(arguments: list[str], scope: ShellScope) -> ProcessQuery:
    given = understood(arguments, "t n P w a i? s?")
    if given.operands and given.has("t") and not given.has("i", "s"):
        return ProcessQuery(files=_real_paths(given.operands, scope))
    words = [*given.values("i"), *given.values("s"), *given.operands]
    states = {word.upper() for word in words if re.fullmatch(r"(?i)tcp:[a-z_]+", word)}
    addresses = [_INTERNET_ADDRESS.fullmatch(word) for word in words if word and word.upper() not in states]
    if not given.has("i") or not all(addresses) or states - {"TCP:LISTEN"}:
        raise Unforeseeable
    ports = [each[2] for each in addresses if each and each[2]]
    protocols = {(each[1] or "").lower() for each in addresses if each}
    query = ProcessQuery(
        ports=port_ranges(ports) if ports else EVERY_PORT,
        protocol=min(protocols) if len(protocols) == 1 else "",
        sockets="listening" if states else "either end",
    )
    if given.has("t"):
        return query
    return replace(
        query,
        header="COMMAND PID USER FD TYPE DEVICE SIZE/OFF NODE NAME",
        row="{name:.9} {pid} {user} 3u IPv4 0 0t0 {PROTOCOL} *:{port} ({state})",
    )


def _ps(arguments: list[str], _: ShellScope) -> ProcessQuery:
    # With a dash and a name after it, ``u`` selects a user. Otherwise it is a format.
    flags = [
        "-U" if word == "-u" and not after.startswith("-") else word
        for word, after in pairwise([*arguments, "-"])
    ]
    flags[:1] = [f"-{word}" if word.isalpha() else word for word in flags[:1]]
    given = understood(flags, "a x A|e u f w o= C= p= U= no-headers")
    if given.operands or not given.has("x", "e", "C", "p", "U"):  # it would list by terminal
        raise Unforeseeable
    header, row = next(both for flag, both in _PS_FORMATS.items() if not flag or given.has(flag))
    if columns := re.findall(r"[^\s,]+", " ".join(given.values("o"))):
        row = " ".join(
            f"{{{_PS_COLUMNS[n]}}}" if (n := c.rstrip("=")) in _PS_COLUMNS else "0" for c in columns
        )
        header = " ".join(each.upper() for each in columns if not each.endswith("="))
    name = regexes.one_of(given.value("C").split(",")) if given.has("C") else ""
    header = "" if given.has("no-headers") else header
    if given.has("U") and given.has("a", "e", "C", "p"):  # it would list those of either
        raise Unforeseeable
    return ProcessQuery(
        ids=numbers(given.values("p")), users=users(given.values("U")), name=name, header=header, row=row
    )


def _ss(arguments: list[str], _: ShellScope) -> ProcessQuery:
    given = understood(arguments, "l|a|listening t|tcp u|udp n|numeric p|processes H|no-header")
    port = re.fullmatch(r"|\(? ?sport = :?(\d+) ?\)?", " ".join(given.operands))
    if not port or not (given.has("listening") and given.has("processes")):
        raise Unforeseeable
    protocol = _only_protocol(given)
    row = 'LISTEN 0 0 0.0.0.0:{port} 0.0.0.0:* users:(("{name}",pid={pid},fd=3))'
    return ProcessQuery(
        ports=port_ranges([port[1]]) if port[1] else EVERY_PORT,
        protocol=protocol,
        header="" if given.has("no-header") else "State Recv-Q Send-Q Local Peer Process",
        row=row if protocol else "{protocol} " + row,
    )


def _netstat(arguments: list[str], _: ShellScope) -> ProcessQuery:
    given = understood(arguments, "l a t|tcp u|udp n p o")
    if given.operands or not given.has("l", "a") or not given.has("p", "o"):
        raise Unforeseeable
    row = "{protocol} 0 0 0.0.0.0:{port} 0.0.0.0:* LISTEN {pid}/{name}"
    if not given.has("p"):  # Windows
        row = "{PROTOCOL} 0.0.0.0:{port} 0.0.0.0:0 LISTENING {pid}"
    return ProcessQuery(ports=EVERY_PORT, protocol=_only_protocol(given), row=row)


def _only_protocol(given: Arguments) -> str:
    return "" if given.has("tcp") == given.has("udp") else "tcp" if given.has("tcp") else "udp"


def _cat(arguments: list[str], scope: ShellScope) -> ProcessQuery:
    if len(arguments) != 1 or "pid" not in arguments[0].lower():
        raise Unforeseeable
    return ProcessQuery(ids=_ids_in(arguments[0], scope))


def _ids_in(word: str, scope: ShellScope) -> tuple[int, ...]:
    """The ids in a pid file, as it will be by then."""
    return numbers([scripts.text_of(word, scope) or ""])


FINDERS: dict[str, Callable[[list[str], ShellScope], ProcessQuery]] = {
    "cat": _cat,
    "fuser": fuser,
    "lsof": _lsof,
    "netstat": _netstat,
    "pgrep": pgrep,
    "pidof": _pidof,
    "ps": _ps,
    "ss": _ss,
}
