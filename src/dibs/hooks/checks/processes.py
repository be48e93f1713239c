"""A command that would end processes, or remove the packages that another's is using."""

import os
import sys
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from dibs.agents.identity import Actor
from dibs.errors import StoreUnavailable
from dibs.events import ToolCall
from dibs.guards import processes as guard
from dibs.guards.objection import Objection
from dibs.guards.processes import DoomedProcesses, OwnProcesses
from dibs.hooks.context import Hook
from dibs.inbox import alerts
from dibs.inbox.alerts import Message
from dibs.processes import matching, package_users, ports, servers
from dibs.processes.owners import OwnedProcess, Owners, Role
from dibs.processes.table import Process, ProcessTable
from dibs.shell.command import ParsedCommand
from dibs.system import paths, process
from dibs.text import clip, listing


class ProcessReview:
    """Judges one command, and tells the others if it goes ahead all the same."""

    def __init__(self, hook: Hook, call: ToolCall, command: ParsedCommand) -> None:
        self._hook, self._call, self._command = hook, call, command
        self._table = ProcessTable()
        self._messages: list[Message] = []

    def objections(self) -> list[Objection | None]:
        folders = package_users.folders_emptied_by(self._command)
        return [self._to_ending() if self._command.kills else None, *map(self._to_removing, folders)]

    def go_ahead(self) -> None:
        with suppress(StoreUnavailable):
            alerts.send_locally(self._hook.workspace, self._messages)

    @cached_property
    def _owners(self) -> Owners:
        return Owners(self._hook.workspace, self._table, self._hook.shared)

    @cached_property
    def _ports(self) -> dict[int, tuple[int, ...]]:
        return servers.listening_ports(self._table)

    def _to_ending(self) -> Objection | None:
        caller, table = self._hook.actor, self._table
        ancestors = [each.pid for each in table.lineage(table.get(process.pid_of(caller.process)))]
        matched = filter(self._may_signal, matching.ended_by(self._command.kills, table, ancestors))
        owned = list(filter(None, map(self._owners.anywhere, matched)))
        by_owner = defaultdict(list)
        for each in sorted(owned, key=lambda each: each.process.started_at):
            if each.is_live and not each.may_be_of(caller):
                by_owner[_whose(each, caller)].append(each)
        if not by_owner:
            return None
        doomed = [self._doomed(whose, theirs) for whose, theirs in by_owner.items()]
        for theirs in doomed:
            text = f"{caller.shown} has run a command that ends your {listing(theirs.described)}."
            self._messages += [Message(actor, text) for actor in theirs.actors]
        clears_a_port = any(kill.query.ports for kill in self._command.kills)
        free_port = ports.free_port(self._hook.workspace, caller) if clears_a_port else 0
        return guard.ending(self._call.command, doomed, self._own(owned), free_port)

    def _may_signal(self, target: Process) -> bool:
        if sys.platform == "win32":
            return True
        is_root = os.geteuid() == 0 or any(argv[0] in ("sudo", "doas") for argv in self._command.programs)
        return is_root or target.user_id == os.geteuid()

    def _doomed(self, whose: str, theirs: Sequence[OwnedProcess]) -> DoomedProcesses:
        actors = theirs[0].actors[:1] if theirs[0].role == Role.COMMAND else ()
        return DoomedProcesses(whose, self._described(theirs), actors)

    def _own(self, matched: Sequence[OwnedProcess]) -> OwnProcesses:
        caller = self._hook.actor
        own = [each for each in matched if each.is_of(caller)]
        are_matched = bool(own)
        if not own:
            listeners = map(self._owners.here, filter(None, map(self._table.get, self._ports)))
            own = [each for each in listeners if each and each.is_of(caller)]
        command = servers.kill_command([each.process.pid for each in own], self._call.dialect)
        return OwnProcesses(self._described(own), command, are_matched)

    def _described(self, owned: Sequence[OwnedProcess]) -> list[str]:
        found = (each.process for each in owned)
        return [servers.describe(each.name, each.pid, self._ports.get(each.pid, ())) for each in found]

    def _to_removing(self, folder: str) -> Objection | None:
        hook = self._hook
        users = package_users.find(hook.workspace, hook.actor, folder, self._table)
        shown = paths.relative(folder, hook.workspace.repo.root) or folder
        text = (
            f"{hook.actor.shown} is removing installed packages from {clip(shown, 200)}. "
            "If your command fails, run it again once they are back."
        )
        self._messages += [Message(actor, text) for actor, _ in users]
        return guard.removing_packages(self._call.command, shown, users) if users else None


def _whose(owned: OwnedProcess, caller: Actor) -> str:
    if owned.role == Role.DIBS_SERVER:
        return "a dibs server"
    if owned.role == Role.COMMAND:
        return owned.actors[0].shown
    if any(each.session == caller.session for each in owned.actors):
        return "the agent host that you run in"
    return f"the agent host of {owned.actors[0].shown}" if owned.actors else "an agent host"
