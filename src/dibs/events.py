"""What a host reports and what dibs answers, in words that belong to no one host."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum, auto


class Moment(StrEnum):
    START = auto()  # a session or a subagent begins
    PROMPT = auto()  # the actor is given a prompt, which begins a turn
    BEFORE = auto()  # a tool call is about to run; only this moment can be refused
    ASKING = auto()  # the host asks the person whether a call may run, or what the agent should do
    AFTER = auto()  # tool calls are over: done, failed or refused
    IDLE = auto()  # the actor's turn is over or was interrupted, so none of its calls is running
    END = auto()  # a subagent ends, or a session with all its subagents


class WriteKind(StrEnum):
    EDIT = auto()  # changes text that the call names, as a replacement or a patch hunk does
    MODIFY = auto()  # changes the file in place with an unknown result, as an append or ``sed -i`` does
    REPLACE = auto()  # puts a whole new content there, whatever was there before
    REMOVE = auto()  # deletes the file, or a folder with everything in it


class Dialect(StrEnum):
    """The language of a shell command."""

    BASH = auto()
    ZSH = auto()
    POWERSHELL = auto()


# For a host whose one shell tool runs the platform's own shell.
NATIVE_DIALECT = Dialect.POWERSHELL if sys.platform == "win32" else Dialect.BASH


# The batch of all calls in a host that runs them side by side, and reports the end of each however it ends.
ANY_BATCH = "any"


@dataclass(frozen=True)
class TextReplacement:
    """The text that an editing tool looks for, and what it puts in its place."""

    old: str = ""
    new: str = ""
    everywhere: bool = False


@dataclass(frozen=True)
class Write:
    """One file that a tool call says it will change."""

    path: str  # absolute, or relative to the event's ``cwd``
    kind: WriteKind
    content: str | None = None  # for REPLACE, where it is known
    replacements: tuple[TextReplacement, ...] = ()  # for EDIT, where the tool gives them, in order
    moved_to: str = field(default="", compare=False)  # where the call moves the file, if it does
    # The write comes during or after a program that may run for long.
    delayed: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Session:
    """Who is acting, as far as the host says."""

    host: str
    id: str  # the top-level session; empty if unknown
    subagent: str = ""
    pid: int = 0  # the host's process, where the host gives it
    anonymous: bool = False  # nothing in its shell's environment shows the host, so only a ticket can
    unsure: bool = False  # in a subagent's shell, ``id`` is one that no hook has seen
    asks_for_subagents: bool = False  # the host reports a subagent's question to the person as the session's
    parent: int = 0  # what started our MCP server: the host, unless a launcher such as uvx stands between


@dataclass(frozen=True)
class ToolCall:
    """One use of a tool by an agent, in the same terms for every host."""

    id: str = ""  # empty where the host has none
    writes: tuple[Write, ...] = ()
    command: str = ""  # a shell command, which runs in the event's ``cwd``
    read: str = ""  # the path of a file that was read
    output: str | None = None  # afterwards, the text shown to the model; None: a read showed it all
    mcp: str = ""  # a call to one of our own tools, as ``mcp_ticket`` spells it
    background: bool = False  # the command goes on after the call has ended
    first_line: int = 0  # the line of the file at which a read's ``output`` begins; 0 if unknown
    dialect: Dialect = Dialect.BASH  # of ``command``
    failed: bool = False  # afterwards, where the host says so
    seconds: float | None = None  # likewise, how long it ran, without any wait for permission
    changed: tuple[str, ...] = ()  # likewise, every file that changed while it ran, whoever changed it
    replaced: str | None = None  # likewise, what the file held just before the call's one write
    variant: str = ""  # where there is no id, what tells it from a parallel call on the same file


@dataclass(frozen=True)
class Event:
    """What a host reports in one run of a hook."""

    moment: Moment
    session: Session
    cwd: str
    calls: tuple[ToolCall, ...] = ()
    hears: bool = True  # whether context in the answer reaches the model
    patience: float = float("inf")  # how long the host lets a hook wait for a lock
    home: str = ""  # where the session began, for when it has moved out of every repository
    batch: str = ""  # an actor's calls of one batch may overlap; empty where the host runs this one alone
    reply: str = ""  # where the host has one, what is the same for all calls of one reply and for no others
    ends_reply: bool = False  # all calls of a reply are over, and the model is given their results
    delivery: str = ""  # the same when one run of a hook reaches both a server and a new process
    prompt: str | None = None  # if the event begins a turn; empty where the host does not give the text
    # Where no event carries the actor's prompt, this reads it from the host's files. Empty if it is not there yet.
    read_prompt: Callable[[], str] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Verdict:
    """The answer to an event: a refusal, or else any context for the agent."""

    refusal: str = ""
    context: str = ""
    # Work that the answer does not depend on. A server does it after answering, so it may overlap the
    # actor's next hook, and it is lost if the server is killed.
    follow_up: Callable[[], None] | None = None


def mcp_ticket(tool: str, arguments: object) -> str:
    """Spell an MCP call so that the hook which announces it and the server which gets it agree."""
    return f"{tool} {json.dumps(arguments or {}, sort_keys=True)}"[:2000]
