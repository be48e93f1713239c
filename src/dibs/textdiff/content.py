"""One version of a file: its bytes and its mode."""

from dataclasses import dataclass
from enum import StrEnum


class Mode(StrEnum):
    """The kinds of file, as git numbers them."""

    FILE = "100644"
    EXECUTABLE = "100755"
    SYMLINK = "120000"

    @classmethod
    def of(cls, spelled: str) -> "Mode":
        """A file that is missing, or is a submodule, counts as a plain one."""
        return cls(spelled) if spelled in tuple(cls) else cls.FILE


@dataclass(frozen=True)
class Content:
    """What is to be written to a file."""

    data: bytes
    mode: Mode = Mode.FILE
