"""The user's git hooks, as ``dibs commit`` runs them.

Git exports to a hook whatever it was itself told: which git folder, which files, which settings. A hook that
then changes folder would take that folder for the root, and one that makes a scratch repository would configure
ours. So each hook, whether a script or a command in git's configuration, starts with a few lines of shell that
put the environment back as plain ``git commit`` leaves it.
"""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from dibs import limits
from dibs.git.config import Config
from dibs.git.index import Index
from dibs.git.repo import Repo
from dibs.git.run import git, run_git
from dibs.system import environment, files, paths

PRE_COMMIT = ("pre-commit",)
ON_THE_MESSAGE = ("prepare-commit-msg", "commit-msg")
POST_COMMIT = ("post-commit",)

_ONLY_OURS = re.compile(rb"#!/bin/sh\n# dibs: begin\n.*\n# dibs: end\n", re.DOTALL)
_SET_BY_DIBS = ("GIT_CONFIG_PARAMETERS", "GIT_OPTIONAL_LOCKS", "GIT_NO_LAZY_FETCH")
# The file watcher watches the checkout, and a split index would leave half of a private one in its git folder.
_ONLY_FOR_THE_CHECKOUT = ("core.fsmonitor", "core.splitindex")


@dataclass(frozen=True)
class UserHooks:
    repo: Repo
    config: Config
    folder: str  # as git spells it, which may be relative to the root

    @classmethod
    def of(cls, repo: Repo) -> "UserHooks":
        folder = os.fsdecode(git(repo.root, "rev-parse", "--git-path", "hooks")).rstrip("\n")
        return cls(repo, Config(repo), folder)

    def exist_for(self, events: tuple[str, ...]) -> bool:
        """Whether the user has a hook for one of these events.

        Our own check of claims is none; see ``install.commit``.
        """
        if any(event in events for each in self._configured().values() for event in each):
            return True
        scripts = filter(None, (self._script(event, self.repo.root) for event in events))
        calls_another = os.path.lexists(self.repo.file(f"{self.folder}.before-dibs/pre-commit"))
        return any(
            calls_another or not _ONLY_OURS.fullmatch(files.read_bytes(self.repo.file(script)) or b"")
            for script in scripts
        )

    def redirect(self, events: tuple[str, ...], folder: str, root: str) -> list[str]:
        """Returns the ``-c`` options with which a git in ``root`` runs the user's hooks for just these events.

        Git then looks for scripts in ``folder``, where each that is written here hands over to the user's.
        """
        prelude = self._prelude(root)
        for event in events:
            if script := self._script(event, root):
                write_script(folder, event, f'{prelude}\nexec {shlex.quote(script)} "$@"')
        settings = [f"core.hooksPath={folder}"]
        for name, configured in self._configured().items():
            settings.append(f"hook.{name}.event=")  # an empty value clears the list
            settings += (f"hook.{name}.event={event}" for event in configured if event in events)
            settings.append(f"hook.{name}.command={prelude}\n{self.config.get(f'hook.{name}.command')}")
        return [word for setting in settings for word in ("-c", setting)]

    def run(
        self, event: str, staging: Index, author: Mapping[str, str], *arguments: str, stdin: bytes = b""
    ) -> str:
        """Returns what the event's hooks printed. An alias has git start them, as it would on any system."""
        if any(event in each for each in self._configured().values()) and self._git_runs_configured():
            command = f"git hook run {'--to-stdin=/dev/stdin ' if stdin else ''}{event} --"
        elif script := self._script(event, staging.folder):
            command = shlex.quote(script)
        else:
            return ""
        alias = f"alias.dibs-hook=!{self._prelude(staging.folder)}\n{command}"
        env = {"GIT_EDITOR": ":", **author, **staging.env}
        done = run_git(
            staging.folder, "-c", alias, "dibs-hook", *arguments, stdin=stdin, env=env, timeout=limits.HOUR
        )
        return (done.stdout + done.stderr).decode(errors="replace").strip()

    def _prelude(self, root: str) -> str:
        """The shell lines that reset a hook's environment. Git then finds the repository from the hook's folder."""
        callers = environment.variables()
        kept = {name: callers[name] for name in _SET_BY_DIBS if name in callers}
        for key in _ONLY_FOR_THE_CHECKOUT:
            if root != self.repo.root and self.config.is_on(key):
                kept["GIT_CONFIG_PARAMETERS"] = (
                    f"{kept.get('GIT_CONFIG_PARAMETERS', '')} '{key}=false'".lstrip()
                )
        exports = (f"export {name}={shlex.quote(value)}" for name, value in kept.items())
        return "\n".join([f"unset GIT_DIR GIT_WORK_TREE {' '.join(_SET_BY_DIBS)}", *exports])

    def _script(self, event: str, root: str) -> str:
        """How to call the script from ``root``; empty if there is none.

        Many scripts find the root by their own path, so a private tree's copy is preferred if it is the same.
        """
        named = os.path.join(self.folder, event)
        real = self.repo.file(named)
        if not os.path.isfile(real) or not os.access(real, os.X_OK):
            return ""
        if root == self.repo.root:
            return named
        inside = paths.relative(os.path.normpath(real), self.repo.root)
        copy = os.path.join(root, inside or real)
        if inside and os.access(copy, os.X_OK) and files.read_if_possible(copy) == files.read_bytes(real):
            return inside if "/" in inside else copy
        return real

    def _configured(self) -> dict[str, list[str]]:
        """The events of each hook in git's configuration, by its name."""
        found = {}
        for name in self.config.subsections("hook", "command"):
            events = self.config.all(f"hook.{name}.event")
            last_clearing = max((at for at, event in enumerate(events) if not event), default=-1)
            is_off = self.config.all(f"hook.{name}.enabled") and not self.config.is_on(f"hook.{name}.enabled")
            found[name] = [] if is_off else events[last_clearing + 1 :]
        return found

    def _git_runs_configured(self) -> bool:
        """Whether git runs the hooks in its configuration. They came in git 2.54, together with ``git hook list``."""
        return run_git(self.repo.root, "hook", "list", "post-commit").returncode == 0


def write_script(folder: str, name: str, code: str) -> None:
    files.write_atomic(os.path.join(folder, name), os.fsencode(f"#!/bin/sh\n{code}\n"), 0o700)
