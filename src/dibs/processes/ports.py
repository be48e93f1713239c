"""Free ports, and the ports that a command's output says are taken."""

import errno
import re
import socket
import sys
from collections.abc import Container, Iterable

from dibs.agents.identity import Actor
from dibs.names import fingerprint
from dibs.workspace import Workspace

# Above the ports that frameworks default to, and below those that systems hand to outgoing connections.
_OFFERED = range(20000, 30000)
_ADDRESSES = (
    *((socket.AF_INET, "127.0.0.1"), (socket.AF_INET, "0.0.0.0")),
    *((socket.AF_INET6, "::1"), (socket.AF_INET6, "::")),
)
_NUMBER = re.compile(r"(?<![\w.])[0-9]{2,5}(?!\w|\.[0-9])")
# A number that is written as a port: ``port 80``, ``127.0.0.1:80``, ``[::]:80``, ``tcp :80`` or ``("", 80)``.
_PORT = re.compile(
    r"""(?i)(?:\bport[ :="']{1,4}|(?:localhost|\.[0-9]{1,3}|[\]:*" ]):|\(["'][\w.:]*["'], ?)([0-9]{2,5})\b"""
)
_LOW_PORTS = 1024  # a smaller number in a complaint is more likely a time, a line or an error's code
_DEFAULT_PORTS = {"http.server": 8000, "runserver": 8000, "uvicorn": 8000, "mkdocs": 8000, "flask": 5000}


def free_port(workspace: Workspace, actor: Actor) -> int:
    """The actor's own port, or if that is taken, the next that is free. 0, meaning any, if none is."""
    start = int(fingerprint(f"{workspace.repo.common_dir} {actor.key}")[:8], 16) % len(_OFFERED)
    return next(filter(_is_free, (*_OFFERED[start:], *_OFFERED[:start])), 0)


def variables(workspace: Workspace, actor: Actor) -> dict[str, str]:
    """What to add to the environment of a command that dibs runs for an actor."""
    return {"DIBS_PORT": str(free_port(workspace, actor))}


def meant_by(complaints: Iterable[str], command: str, output: str, taken: Container[int]) -> list[int] | None:
    """The taken ports that complaints are about. None if neither they, the command nor its output tell which."""
    text = "\n".join(complaints)
    if named := _ports(text):
        return [port for port in named if port in taken]
    guesses = (
        [number for number in _numbers(text) if number >= _LOW_PORTS],
        _numbers(command),
        _ports(output),
        [port for word, port in _DEFAULT_PORTS.items() if word in command],
    )
    return next(filter(None, ([port for port in each if port in taken] for each in guesses)), None)


def _ports(text: str) -> list[int]:
    return list(dict.fromkeys(map(int, _PORT.findall(text))))


def _numbers(text: str) -> list[int]:
    return list(dict.fromkeys(map(int, _NUMBER.findall(text))))


def _is_free(port: int) -> bool:
    """Whether the port can be bound on each address. On macOS and Windows a server on one leaves the others free."""
    for family, address in _ADDRESSES:
        try:
            with socket.socket(family) as probe:
                if sys.platform != "win32":  # or a port would seem taken for a minute after its server ended
                    probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((address, port))
        except OSError as error:
            if error.errno in (errno.EADDRINUSE, errno.EACCES):
                return False
    return True
