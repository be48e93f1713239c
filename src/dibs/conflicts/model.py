"""The values that describe a predicted merge conflict."""

from dataclasses import dataclass

Span = tuple[int, int]  # a first and a last line, counted from 1
SAME_NUMBER = "same number"  # a kind of clash that git itself would not notice


@dataclass(frozen=True)
class Side:
    """One of the two worktrees in a conflict."""

    root: str
    branch: str


@dataclass(frozen=True)
class ConflictingFile:
    """One file that would not merge. If lines are the cause, each of our spans pairs with one of theirs."""

    path: str
    kind: str  # "content", "add/add", "modify/delete", "rename/rename" and so on
    our_lines: tuple[Span, ...] = ()
    their_lines: tuple[Span, ...] = ()
    their_path: str = ""  # of the entry that has the same number


@dataclass(frozen=True)
class MergeConflict:
    """Two worktrees, and the files on which merging them would fail. For a number taken twice they may be one."""

    ours: Side
    theirs: Side
    files: tuple[ConflictingFile, ...]


@dataclass(frozen=True)
class Unmerged:
    """Files that another worktree has changed since it parted from ours."""

    worktree: Side
    paths: tuple[str, ...]


def format_lines(spans: tuple[Span, ...], most: int = 5) -> str:
    """``line 3`` or ``lines 3, 10-12``; empty for no spans."""
    shown = [str(first) if first == last else f"{first}-{last}" for first, last in spans[:most]]
    if len(spans) > most:
        shown.append("…")
    text = ", ".join(shown)
    return text and f"{'line' if text.isdigit() else 'lines'} {text}"
