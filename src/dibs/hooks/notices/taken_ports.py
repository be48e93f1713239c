"""Saying who holds the port that a command could not have, and which one is free."""

import re
from collections.abc import Container

from dibs.events import ToolCall
from dibs.hooks.context import Hook
from dibs.inbox import notified
from dibs.processes import owners, ports, servers
from dibs.processes.table import ProcessTable
from dibs.text import without_colours

_ENDS = 50_000  # characters read at each end of a long output
_COMPLAINT = (
    r"(?i)ADDRINUSE|\b(address|port)\b.{0,80}\b(in use|already (allocated|used|taken))|connection in use: \("
    r"|\bport [0-9]+ is (busy|occupied|taken|unavailable|not available|being used)"
    r"|only one usage of each socket|already running on port|is already used, make sure"
)
_HINT = r"in ?use|already|usage of|port [0-9]+ is"  # quicker to search a long output for
_PORTS_NAMED = 3
_NOT_NAMED = "The output does not say which port is in use. It may be an agent's:"


def explain(hook: Hook, call: ToolCall) -> None:
    """Say who holds each port that the output complains of. If the command succeeded, this is said only once."""
    output = call.output or ""
    text = without_colours(output if len(output) < 2 * _ENDS else f"{output[:_ENDS]}\n{output[-_ENDS:]}")
    if not hook.event.hears or not re.search(_HINT, text.lower()):
        return
    if not (complaints := [line for line in text.splitlines() if re.search(_COMPLAINT, line[:500])]):
        return
    table = ProcessTable()
    holders = {port: pid for pid, held in servers.listening_ports(table).items() for port in held}
    meant = ports.meant_by(complaints, call.command, text, holders)
    if meant is None:
        meant = _ports_of_agents(hook, holders) if call.failed else []
        hook.notices += [_NOT_NAMED] if meant else []
    topics = {f"port {port} {holders[port]}": port for port in meant[:_PORTS_NAMED]}
    untold = notified.untold(hook.workspace, hook.actor, topics)
    if told := [topics[topic] for topic in (topics if call.failed else untold)]:
        hook.notices += [
            f"Port {port} is held by {_holder(hook, call, table, holders[port])}" for port in told
        ]
        hook.notices.append(f"Port {ports.free_port(hook.workspace, hook.actor)} is free.")


def _ports_of_agents(hook: Hook, taken: Container[int]) -> list[int]:
    return [port for server in servers.find(hook.workspace) for port in server.ports if port in taken]


def _holder(hook: Hook, call: ToolCall, table: ProcessTable, pid: int) -> str:
    if not (process := table.get(pid)):
        return "a process that dibs cannot see, such as another user's."
    shown, kill = servers.describe(process.name, pid), servers.kill_command([pid], call.dialect)
    owned = owners.Owners(hook.workspace, table, hook.shared).anywhere(process)
    if not owned:
        return f"{shown}, which no agent is known to have started. Ask your user before you end it."
    if owned.role != owners.Role.COMMAND:
        return f"{shown}, which agents run in. Leave it running."
    if owned.is_of(hook.actor):
        return f"your own {shown}. Use that, or end it: `{kill}`"
    if not owned.is_live:
        return f"{shown}, which {owned.actors[0].shown} left running when it ended. To end it: `{kill}`"
    return f"{shown} of {owned.actors[0].shown}. Leave it running."
