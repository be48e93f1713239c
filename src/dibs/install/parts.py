"""What a host declares: a ``Setup`` made of parts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dibs.errors import DibsError
from dibs.install.plan import InstallPlan
from dibs.install.site import File

_BOM = "\ufeff"


class SetupPart(ABC):
    """One thing that dibs puts in place. It changes a plan, never the disk."""

    @abstractmethod
    def add(self, plan: InstallPlan) -> None:
        """Put it in place, or bring it up to date."""

    @abstractmethod
    def remove(self, plan: InstallPlan) -> None:
        """Take away whatever version of it is there."""

    @abstractmethod
    def present(self, plan: InstallPlan) -> bool:
        """Whether any version of it is there."""

    def commands(self, plan: InstallPlan) -> list[list[str]]:
        """What the version that is there runs, for ``dibs doctor`` to try."""
        return []

    def lines(self, plan: InstallPlan) -> list[str]:
        """Those of its commands that the host gives to a shell, as they are written."""
        return []

    @property
    def unwrapped(self) -> "SetupPart":
        """This part, or the one inside it if it is ``Absent``."""
        return self


@dataclass(frozen=True)
class Setup:
    parts: Sequence[SetupPart]
    # What registers the MCP server. Declare it whatever ``site.mcp`` says: when that is false it is removed.
    mcp: Sequence[SetupPart] = ()
    # The host is in use if one of these is on the PATH, or one of those is in the worktree.
    programs: Sequence[str] = ()
    markers: Sequence[str] = ()
    # What is left to the user, a sentence each. Trust is never granted for them.
    steps: Sequence[str] = ()
    # Whether the user has trusted a worktree and its hooks; None if that cannot be read.
    trusts: Callable[[str], bool | None] | None = None
    # What to change, if a setting of the host's own keeps the hooks from running in a worktree.
    switched_off: Callable[[str], str] = lambda _worktree: ""
    # Whether the host reads its hooks from the worktree that it is started in, and asks for trust in each.
    hooks_per_worktree: bool = True
    trust_per_worktree: bool = True
    payload_appended: bool = False  # to a hook's line, as a here-document, where others write it to stdin


@dataclass(frozen=True)
class Absent(SetupPart):
    """A part that another way of installing would have made, and that must not run beside this one."""

    part: SetupPart

    def add(self, plan: InstallPlan) -> None:
        self.part.remove(plan)

    def remove(self, plan: InstallPlan) -> None:
        self.part.remove(plan)

    def present(self, plan: InstallPlan) -> bool:
        return self.part.present(plan)

    def commands(self, plan: InstallPlan) -> list[list[str]]:
        return self.part.commands(plan)

    @property
    def unwrapped(self) -> SetupPart:
        return self.part.unwrapped


class Unexpected(Exception):
    """A file is not as a part expects it. The message completes "the file ..."."""


@dataclass(frozen=True)
class TextPart(SetupPart):
    """A part that edits one text file. Subclasses see no byte order mark, and "" for a missing file."""

    file: File

    @abstractmethod
    def added(self, text: str) -> str: ...

    @abstractmethod
    def removed(self, text: str) -> str:
        """The text without our entries: ``text`` itself if it has none, and "" if it has nothing else."""

    def add(self, plan: InstallPlan) -> None:
        path = self.file.target()
        before = plan.read(path)
        after = self._edit(before, self.added)
        if after != before:
            if not self.present(plan):
                plan.receipts.expect(path, self._edit(after, self.removed), before)
            plan.write(path, after)

    def remove(self, plan: InstallPlan) -> None:
        if self.present(plan):
            path = self.file.target()
            plan.write(path, plan.receipts.original(path, self._edit(plan.read(path), self.removed)))

    def present(self, plan: InstallPlan) -> bool:
        # A file that never names dibs is none of our business, however broken it is.
        data = self._read(plan)
        return b"dibs" in data and self._edit(data, self.removed) != data

    def text(self, plan: InstallPlan) -> str:
        return self._read(plan).decode("utf-8-sig", "surrogateescape")

    def _read(self, plan: InstallPlan) -> bytes:
        try:
            return plan.read(self.file.target()) or b""
        except DibsError:  # behind a link that we would never have written through
            return b""

    def _edit(self, data: bytes | None, change: Callable[[str], str]) -> bytes | None:
        text = (data or b"").decode(errors="surrogateescape")
        try:
            if "\0" in text:
                raise Unexpected("is not UTF-8 text")
            changed = change(text.removeprefix(_BOM))
        except Unexpected as reason:
            raise DibsError(
                f"{self.file.path} {reason}, so dibs left it untouched; change that and try again"
            ) from None
        bom = _BOM if text.startswith(_BOM) else ""
        return (bom + changed).encode(errors="surrogateescape") if changed else None


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
