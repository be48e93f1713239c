"""A file's history: its kept versions, and what each one changed."""

import asyncio
import difflib
from collections.abc import Sequence
from itertools import islice
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Footer, Static

from dibs.dashboard import rows
from dibs.dashboard.dialogs import coloured
from dibs.dashboard.pane import Pane
from dibs.errors import DibsError
from dibs.text import clip
from dibs.worklog.storage import history
from dibs.worklog.storage.history import Version

_LINES_COMPARED = 20_000
_LINES_SHOWN = 500


class Versions(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,h", "dismiss", "back"),
        Binding("tab", "app.focus_next", "scroll the change"),
    ]
    AUTO_FOCUS = "Pane"

    def __init__(self, state: str, path: str, kept: Sequence[Version]) -> None:
        super().__init__()
        self._state, self._path, self._kept = state, path, kept
        self._list = Pane("History")
        self._change = Static(id="change")
        self._frame = VerticalScroll(self._change)

    def compose(self) -> ComposeResult:
        yield from (self._list, self._frame, Footer(compact=True))

    def on_mount(self) -> None:
        self._list.styles.height = len(self._kept) + 1
        self._list.show(rows.versions(self._kept))
        self._list.label(f"of {clip(self._path or '.', 200)}")
        self._show_change()

    def on_pane_moved(self) -> None:
        self._show_change()

    @work(exclusive=True)
    async def _show_change(self) -> None:
        version, *older = self._kept[self._list.cursor :]
        before = next((each for each in older if each.path == version.path), None)
        what = "What it changed" if before else "The oldest that is kept"
        self._change.update(await asyncio.to_thread(_change, self._state, before, version))
        self._frame.border_title = Content.assemble(
            f" {what} ", (f"`dibs restore {clip(version.id, 16)}` brings it back ", "not bold")
        )
        self._frame.scroll_home(animate=False)


def _change(state: str, before: Version | None, version: Version) -> Content:
    try:
        old, new = (history.read_checked(state, each) if each else b"" for each in (before, version))
    except (DibsError, OSError) as error:
        return Content.styled(clip(str(error), 400), "$text-error")
    if b"\0" in new:
        return Content(f"A binary file of {len(new)} bytes.")
    earlier, later = (data.decode(errors="replace").splitlines() for data in (old, new))
    diff = islice(
        difflib.unified_diff(earlier[:_LINES_COMPARED], later[:_LINES_COMPARED], lineterm=""), 2, None
    )
    lines = list(islice(diff if before else (f" {line}" for line in later), _LINES_SHOWN))
    if len(lines) == _LINES_SHOWN or max(len(earlier), len(later)) > _LINES_COMPARED:
        lines.append(f"… `dibs history show {version.id}` prints all of it.")
    return coloured(lines) if lines else Content("No line differs.")
