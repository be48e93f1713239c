"""What a hook's client and a server say to each other. One connection carries one run of a hook or command.

The client sends a length and then that many bytes::

    "dibs1" 0 DELIVERY 0 CWD 0 UMASK 0 ARGC 0 (ARGUMENT 0)... (NAME=VALUE 0)... 0 STDIN

The server sends ``.`` a few times a second while it works, and then one of::

    "-"                                                    it will not answer; ask elsewhere
    "=" EXIT_CODE STDOUT_LENGTH STDERR_LENGTH STDOUT STDERR

Lengths are four bytes, big-endian, and the exit code is one byte. UMASK and ARGC are decimal text.
A client that gives up closes the connection, and the server then drops its request. The server closes it
when the work that follows the answer is done, which no client needs to wait for.

The two types are plain classes because importing ``dataclasses`` would double this client's time.
"""

import os

from dibs import limits
from dibs.client.sockets import Connection

SILENCE = 1.0  # seconds without a byte after which a client takes its server to be hung
WORKING, DECLINED, _ANSWERED = b".", b"-", b"="

_VERSION = "dibs1"
_MOST_BYTES = limits.PAYLOAD_BYTES + 4 * limits.MB  # the rest is for the arguments and the environment


class BadMessage(Exception):
    """A message is cut short, too long, or not of this protocol."""


class HookRun:
    """All that a new process would know about one run of a hook."""

    def __init__(
        self, argv: list[str], cwd: str, env: dict[str, str], umask: int, delivery: str, stdin: bytes
    ) -> None:
        self.argv = argv  # the command that would start that process
        self.cwd = cwd
        self.env = env
        self.umask = umask
        self.delivery = delivery  # see ``Event.delivery``
        self.stdin = stdin


class Output:
    """What the hook prints, and its exit code."""

    def __init__(self, code: int, stdout: bytes, stderr: bytes) -> None:
        self.code = code
        self.stdout = stdout
        self.stderr = stderr


def send_run(connection: Connection, run: HookRun) -> None:
    variables = (f"{name}={value}" for name, value in run.env.items())
    fields = [_VERSION, run.delivery, run.cwd, str(run.umask), str(len(run.argv)), *run.argv, *variables]
    head = os.fsencode("\0".join(fields)) + b"\0\0"
    connection.sendall((len(head) + len(run.stdin)).to_bytes(4) + head + run.stdin)


def receive_run(connection: Connection) -> HookRun:
    length = int.from_bytes(_receive(connection, 4))
    if length > _MOST_BYTES:
        raise BadMessage(f"a request of {length} bytes is over the limit")
    try:
        version, delivery, cwd, umask, argc, rest = _receive(connection, length).split(b"\0", 5)
        *argv, rest = rest.split(b"\0", int(argc))
        variables, stdin = (b"", rest[1:]) if rest.startswith(b"\0") else rest.split(b"\0\0", 1)
        pairs = (variable.partition("=") for variable in os.fsdecode(variables).split("\0"))
        env = {name: value for name, _, value in pairs if name}
        run = HookRun([*map(os.fsdecode, argv)], os.fsdecode(cwd), env, int(umask), delivery.decode(), stdin)
    except (ValueError, OverflowError) as error:
        raise BadMessage(f"the request is malformed: {error}") from None
    if version != _VERSION.encode() or not os.path.isabs(run.cwd):
        raise BadMessage("the request is of another version, or names no folder")
    return run


def send_output(connection: Connection, output: Output) -> None:
    lengths = len(output.stdout).to_bytes(4) + len(output.stderr).to_bytes(4)
    connection.sendall(_ANSWERED + bytes([output.code]) + lengths + output.stdout + output.stderr)


def receive_output(connection: Connection) -> Output | None:
    """None if the server declines."""
    while (kind := _receive(connection, 1)) == WORKING:
        pass
    if kind != _ANSWERED:
        return None
    head = _receive(connection, 9)
    stdout = _receive(connection, int.from_bytes(head[1:5]))
    return Output(head[0], stdout, _receive(connection, int.from_bytes(head[5:])))


def _receive(connection: Connection, length: int) -> bytes:
    chunks = []
    while length:
        if not (chunk := connection.recv(min(length, limits.MB))):
            raise BadMessage("the message is cut short")
        chunks.append(chunk)
        length -= len(chunk)
    return b"".join(chunks)
