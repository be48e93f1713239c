"""Programs that end processes."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from dibs.shell.process_queries import Kill, ProcessQuery
from dibs.shell.processes import finders, placeholders, regexes
from dibs.shell.processes.regexes import Unforeseeable
from dibs.shell.programs import known_programs, scripts, wrappers
from dibs.shell.scope import ShellScope, known

_SIGNAL = re.compile(
    r"-(?:SIG)?([0-9]+|HUP|INT|QUIT|ABRT|KILL|SEGV|PIPE|ALRM|TERM|USR[12]|STOP|TSTP|CONT|CHLD|WINCH|URG|INFO)",
    re.IGNORECASE,
)
_HARMLESS_SIGNALS = ("0", "CONT", "CHLD", "WINCH", "URG", "INFO")


def record(argv: list[str], scope: ShellScope) -> None:
    """Record the processes that one program would end. Most end none."""
    name = wrappers.program_name(argv[0].rpartition("node_modules/.bin/")[2])
    name, arguments = known_programs.launched(name, argv[1:])
    match [name, *arguments]:
        case ["pnpm" | "yarn", "kill-port", *_] if scripts.of_package("kill-port", scope) is None:
            name, *arguments = arguments
        case ["cmd", "/c" | "/C" | "//c" | "//C", *words] if line := " ".join(words).split():
            name, arguments = wrappers.program_name(line[0]), line[1:]
    if name in _KILLERS:
        with suppress(Unforeseeable):
            scope.forecast.kills += _KILLERS[name](arguments, scope)


def of_ids(words: Iterable[str], scope: ShellScope) -> Iterator[ProcessQuery]:
    """A query for each word that is an id, or that stands for a list of them."""
    for word in words:
        if query := placeholders.query_of(word, scope):
            yield query
        elif re.fullmatch(r"[1-9][0-9]{0,9}", word):
            yield ProcessQuery(ids=(int(word),))


def _without_signal(arguments: list[str], *options: str) -> list[str]:
    """The arguments less the first that names a signal. Raises ``Unforeseeable`` for a signal that ends nothing."""
    for at, word in enumerate(arguments):
        option, attached, value = word.partition("=")
        taken = 2 if option in options and not attached else 1
        spelled = f"-{value or ''.join(arguments[at + 1 : at + 2])}" if option in options else word
        if word == "--":
            break
        if signal := _SIGNAL.fullmatch(spelled):
            if signal[1].upper() in _HARMLESS_SIGNALS:
                raise Unforeseeable
            return arguments[:at] + arguments[at + taken :]
    return arguments


def _kill(arguments: list[str], scope: ShellScope) -> list[Kill]:
    if {"-l", "-L", "--list", "--table"} & {*arguments}:
        return []
    count = 2 if arguments[:1] in (["-s"], ["-n"], ["--signal"]) else 1
    words = _without_signal(arguments[:count], "-s", "-n", "--signal") + arguments[count:]
    if "-1" in words:
        return [Kill(ProcessQuery())]
    groups = tuple(int(word[1:]) for word in words if re.fullmatch(r"-[1-9][0-9]{0,9}", word))
    kills = [Kill(query) for query in of_ids(words, scope)]
    return [*kills, Kill(ProcessQuery(groups=groups))] if groups else kills


def _pkill(arguments: list[str], scope: ShellScope) -> list[Kill]:
    words = [word for word in _without_signal(arguments, "--signal") if word not in ("-c", "--count")]
    return [Kill(finders.pgrep(words, scope))]


def _killall(arguments: list[str], _: ShellScope) -> list[Kill]:
    given = finders.understood(
        _without_signal(arguments, "-s", "--signal"),
        "m|r|regexp I|ignore-case u|user= g|process-group e|exact q|quiet v|verbose w|wait",
    )
    names = [os.path.basename(word) for word in given.operands]
    if not (names or given.has("user")):
        return []
    if given.has("regexp"):
        name = "|".join(map(regexes.from_posix, given.operands))
    else:
        name = regexes.one_of(names) if names else ""
    name = f"(?i:{name})" if given.has("ignore-case") else name
    query = ProcessQuery(name=name, users=finders.users(given.values("user")))
    return [Kill(query, whole_groups=given.has("process-group"))]


def _fuser(arguments: list[str], scope: ShellScope) -> list[Kill]:
    if not any(re.fullmatch(r"-[a-z]*k[a-z]*|--kill", word) for word in arguments):
        return []
    return [Kill(finders.fuser(_without_signal(arguments), scope))]


def _kill_port(arguments: list[str], _: ShellScope) -> list[Kill]:
    given = finders.understood(
        [word for word in arguments if known(word)], "p|port= m|method= verbose graceful"
    )
    ports = finders.port_ranges([*given.values("port"), *given.operands])
    return [Kill(ProcessQuery(ports=ports, protocol="udp" if given.value("method") == "udp" else "tcp"))]


def _taskkill(arguments: list[str], scope: ShellScope) -> list[Kill]:
    """What ``taskkill`` ends. In Git Bash its options are written with two slashes."""
    flags = [re.sub(r"^(?://?|-)(\w+)$", lambda flag: f"--{flag[1].lower()}", word) for word in arguments]
    given = finders.understood(flags, "f t pid= im= fi=")
    names = given.values("im")
    if given.has("fi"):
        image = re.fullmatch(r"(?i)imagename eq (\S+)", " ".join(given.values("fi")))
        if not image or given.has("pid") or names not in ([], ["*"]):
            raise Unforeseeable
        names = [image[1]]
    queries = list(of_ids(given.values("pid"), scope))
    if names:
        queries.append(ProcessQuery(name=regexes.from_wildcards(names)))
    return [Kill(query, with_descendants=given.has("t")) for query in queries]


_KILLERS: dict[str, Callable[[list[str], ShellScope], list[Kill]]] = {
    "fuser": _fuser,
    "kill": _kill,
    "kill-port": _kill_port,
    "killall": _killall,
    "killport": _kill_port,
    "pkill": _pkill,
    "taskkill": _taskkill,
}
