"""An MCP server in a file that only the host may write, so that the host's own command registers it."""

import shutil
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from dibs.errors import DibsError
from dibs.install.invocation import is_our_server, server_argv
from dibs.install.parts import SetupPart
from dibs.install.plan import Action, InstallPlan
from dibs.system import commands
from dibs.text import clip

_PATIENCE = 60


class RegistrationFailed(DibsError):
    """The host's command did not register the server. The installer then sets the host up without one."""


@dataclass(frozen=True)
class Registration(SetupPart):
    """Both commands run in the main checkout. For example::

    Registration(["acme", "mcp", "add", "dibs", "--"], ["acme", "mcp", "remove", "dibs"], read_entry)
    """

    add_argv: Sequence[str]  # the server's command is appended to this
    remove_argv: Sequence[str]
    entry: Callable[[], Any]  # reads the host's file: ``{"command": ..., "args": [...]}``, or None

    def add(self, plan: InstallPlan) -> None:
        current, wanted = self._argv(), plan.site.mcp_argv()
        if current == wanted:
            return
        if self.entry() and not is_our_server(current):
            raise RegistrationFailed("another MCP server is registered under the name dibs")
        if not shutil.which(self.add_argv[0]):
            raise RegistrationFailed(f"`{self.add_argv[0]}` is not on the PATH")
        self.remove(plan)
        folder = plan.site.main
        plan.actions.append(
            Action(
                commands.join([*self.add_argv, *wanted]),
                do=lambda: self._change(folder, wanted),
                undo=lambda: self._change_back(folder, []),
            )
        )

    def remove(self, plan: InstallPlan) -> None:
        command, current, folder = commands.join(self.remove_argv), self._argv(), plan.site.main
        if not self.present(plan) or any(action.command == command for action in plan.actions):
            return
        if shutil.which(self.remove_argv[0]):
            plan.actions.append(
                Action(command, lambda: self._change(folder, []), lambda: self._change_back(folder, current))
            )
        else:
            plan.notes.append(f"`{self.remove_argv[0]}` is not on the PATH; once it is, run `{command}`.")

    def present(self, plan: InstallPlan) -> bool:
        return is_our_server(self._argv())

    def commands(self, plan: InstallPlan) -> list[list[str]]:
        return [self._argv()] if self.present(plan) else []

    def _argv(self) -> list[str]:
        return server_argv(self.entry())

    def _change(self, folder: str, server: list[str]) -> None:
        """Register ``server``, or unregister if it is empty. The host's file says whether that worked."""
        program, *arguments = [*self.add_argv, *server] if server else self.remove_argv
        try:
            done = subprocess.run(
                [shutil.which(program) or program, *arguments],
                cwd=folder,
                input=b"",
                capture_output=True,
                timeout=_PATIENCE,
                check=False,
            )
            complaint = (done.stderr or done.stdout).decode(errors="replace").strip()
        except (OSError, subprocess.TimeoutExpired) as error:
            complaint = str(error)
        if self._argv() != server:
            command = commands.join([program, *arguments[:2]])
            raise RegistrationFailed(f"`{command}` did not work ({clip(complaint, 200) or 'no message'})")

    def _change_back(self, folder: str, server: list[str]) -> None:
        with suppress(RegistrationFailed):  # the first failure is the one to report
            self._change(folder, server)
