"""What a host reports and what dibs answers, in no host's vocabulary."""

from dibs.lean import Literal, NamedTuple

# edit     changes part of a file in place: a replacement that names its text, a patch hunk
# modify   the same by a shell command, whose result is unknown: an append, ``sed -i``
# replace  puts a whole new content there, whatever was there before
# remove   deletes it; for a folder, everything in it
How = Literal["edit", "modify", "replace", "remove"]

# start    a session or subagent begins
# before   a tool call is about to run; the only moment that can be refused
# after    tool calls are over: done, failed or refused
# idle     the actor's turn is over or was interrupted, so none of its calls is running
# end      a subagent ends, or a session with all its subagents
Moment = Literal["start", "before", "after", "idle", "end"]


class Write(NamedTuple):
    path: str  # absolute, or relative to the event's ``cwd``
    how: How
    content: str | None = None  # for "replace", where it is known


class Session(NamedTuple):
    """Who is acting, as far as the host says."""

    host: str
    id: str  # the top-level session; empty if unknown
    subagent: str = ""
    pid: int = 0  # the host's process, where the host gives it
    anonymous: bool = False  # nothing in its shell's environment shows the host, so only a ticket can
    unsure: bool = False  # in a subagent's shell, ``id`` is one that no hook has seen
    parent: int = 0  # what started our MCP server: the host, unless a launcher such as uvx stands between


class ToolCall(NamedTuple):
    id: str = ""  # empty where the host has none
    writes: tuple[Write, ...] = ()
    command: str = ""  # a shell command, which runs in the event's ``cwd``
    read: str = ""  # the path of a file that was read
    output: str | None = None  # afterwards, the text shown to the model; None: a read showed it all
    mcp: str = ""  # a call to one of our own tools, as ``mcp_ticket`` spells it
    stamp: str = ""  # in place of an id, what is the same when two hooks announce one call
    background: bool = False  # the command goes on after the call has ended


class Event(NamedTuple):
    moment: Moment
    session: Session
    cwd: str
    calls: tuple[ToolCall, ...] = ()
    hears: bool = True  # whether context in the answer reaches the model
    patience: float = float("inf")  # how long the host lets a hook wait for a lock
    home: str = ""  # where the session began, for when it has moved out of every repository


class Verdict(NamedTuple):
    refusal: str = ""
    context: str = ""


def mcp_ticket(tool: str, arguments: object) -> str:
    """The same text from the hook that announces a call and the server that receives it."""
    import json

    return f"{tool} {json.dumps(arguments or {}, sort_keys=True)}"[:2000]
