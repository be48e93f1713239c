"""A change that has been found in a file, before anyone knows who made it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dibs import limits
from dibs.agents import calls
from dibs.agents.calls import Target
from dibs.textdiff import lines
from dibs.worklog.storage.revisions import ABSENT, Revision
from dibs.workspace import Place

_LARGEST_COMPARED = limits.MB


@dataclass(frozen=True)
class FileChange:
    """Its versions are read only if the calls in flight leave a doubt."""

    place: Place
    changed_at: float | None  # None if nothing shows when the file was deleted or respelled
    before: str | None = None  # a content id, if it is known what the file held
    after: str = ABSENT
    read: Callable[[str], bytes | None] = lambda content: None
    earlier: Sequence[Revision] = ()  # those in its log
    by_git: bool = False
    from_git: bytes | None = None  # what git made of the file, if something else has changed it too
    halfway: str | None = None  # the text after those steps of the change that have been explained

    @cached_property
    def file(self) -> Target:
        return calls.target_at(self.place)

    @cached_property
    def old(self) -> str | None:
        """The text from which the change starts. None if that is unknown, binary or too large to compare."""
        if self.halfway is not None:
            return self.halfway
        return "" if self.before == ABSENT else self._text(self.before)

    @cached_property
    def new(self) -> str | None:
        return self._text(self.after)

    def holds(self, test: Callable[[str, str], bool]) -> bool:
        """Whether both texts can be had, and pass the test."""
        return self.new is not None and self.old is not None and test(self.old, self.new)

    def encoded(self, text: str) -> bytes:
        return lines.join([text], lines.encoding_of(self.read(self.after) or b""))

    def since(self, text: str) -> "FileChange":
        return replace(self, halfway=text, from_git=None)

    def _text(self, content: str | None) -> str | None:
        data = self.read(content) if content and self.place.workspace.time_left() > 0 else None
        return None if data is None or len(data) > _LARGEST_COMPARED else lines.decode(data)
