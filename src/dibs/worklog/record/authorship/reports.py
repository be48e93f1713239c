"""What a host reports of a call that has ended, as evidence of what that call wrote."""

import os
import re
import time
from functools import cached_property

from dibs.events import ToolCall, Write
from dibs.shell import command, mentions
from dibs.system import paths
from dibs.text import without_colours

_HOOK_DELAY = 5.0  # between the end of a call and its hook, on a busy machine
_LONGEST_LINE = 500
_VERB = (
    r"(?:(?:re)?(?:creat|generat|format|writ)(?:e|ed|ted|ten|ing|ting)|wrote|(?:updat|sav|remov|delet|inflat)(?:e|ed|ing)"
    r"|(?:fix|patch|emitt|extract|dump|export|render|sort)(?:ed|ing)|rewrote|rewriting|built)"
)
# To name a file is not to report writing it: a traceback, a linter and `git status` all name files.
_SAYS_WRITTEN = re.compile(
    rf"(?i)^[^\w+]*(?:[\w\]]+:? +){{0,4}}{_VERB}\b(?![.(/])|^\W*\S+ +(?:was |is )?{_VERB}\W*$"
)
_FROM_GIT = re.compile(r"\s*(deleted: {2}|(create|delete) mode |\[.* [0-9a-f]{7,}\] )")
_ITS_INPUT = re.compile(r"(?i) (from|using|based on) .*?(?= (to|in|into|at) |$)")


class CallReport:
    def __init__(self, call: ToolCall, cwd: str) -> None:
        self._call, self._cwd = call, cwd
        # The call did not run before this instant, though it may have been waiting for permission.
        self.ran_after = 0.0 if call.seconds is None else time.time() - call.seconds - _HOOK_DELAY
        self.replaced = call.replaced

    def rules_out(self, file: str, worktree: str) -> bool:
        """Whether the host has listed what changed in this worktree while the command ran, without this file."""
        if not self._changed or os.path.normpath(file) in self._changed:
            return False
        return all(paths.relative(each, worktree) is not None for each in self._changed)

    def write_to(self, file: str) -> Write | None:
        """The call's own description of its last write to the file with this real path."""
        return self._writes.get(os.path.normpath(file))

    def text_besides(self, file: str) -> str:
        """The command, and the scripts that it runs. A script is no evidence of a change to that script."""
        scripts = (text for path, text in self._parsed.scripts if path != os.path.normpath(file))
        return "\n".join([self._call.command, *scripts])

    def says_written(self, file: str) -> bool:
        """Whether the command's output says that it wrote the file with this real path."""
        return self._written.may_have(file) and os.path.normpath(file) in self._written

    @cached_property
    def _changed(self) -> set[str]:
        """The files that the host reports as changed. A symlink is listed under its own name."""
        return {paths.real_or_link(paths.absolute(each, self._cwd)) for each in self._call.changed}

    @cached_property
    def _parsed(self) -> "command.ParsedCommand":
        return command.parse(self._call.command, self._cwd, self._call.dialect)

    @cached_property
    def _writes(self) -> dict[str, Write]:
        effects = self._parsed.effects if self._call.command else self._call.writes
        every = (each for each in effects if isinstance(each, Write))
        return {paths.real(paths.absolute(each.path, self._cwd)): each for each in every}

    @cached_property
    def _written(self) -> "mentions.Mentions":
        plain = without_colours(self._call.output or "")
        short = (line for line in plain.splitlines() if len(line) <= _LONGEST_LINE)
        lines = [
            _ITS_INPUT.sub("", each)
            for each in short
            if _SAYS_WRITTEN.match(each) and not _FROM_GIT.match(each)
        ]
        folders = tuple(filter(os.path.isdir, self._parsed.paths[:50])) if lines else ()
        return mentions.Mentions(command.ParsedCommand(paths=folders), "\n".join(lines), self._cwd)
