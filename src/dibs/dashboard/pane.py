"""A titled table that fits any width. Textual's own neither shrinks columns nor repaints single rows."""

import textwrap
from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar, get_args

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from dibs.dashboard.rows import Cell, Row, Tone
from dibs.text import clip, printable

_GAP = 2
_LONGEST_CELL = 500


def share(room: int, wants: Sequence[int]) -> list[int]:
    """Divide ``room`` among the ``wants``: small ones are met in full, and large ones share the rest equally."""
    given = [0] * len(wants)
    for rank, at in enumerate(sorted(range(len(wants)), key=wants.__getitem__)):
        given[at] = max(0, min(wants[at], room // (len(wants) - rank)))
        room -= given[at]
    return given


class Pane(ScrollView, can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"cursor", *get_args(Tone)}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "move(-10)", show=False),
        Binding("pagedown", "move(10)", show=False),
        Binding("home", "move(-1000000)", show=False),
        Binding("end", "move(1000000)", show=False),
    ]

    class Moved(Message):
        """The message that the cursor has moved to another row."""

    class Grew(Message):
        """The message that the pane wants another height."""

    def __init__(self, title: str, empty: str = "", *, follows: bool = False) -> None:
        super().__init__(id=title.lower())
        self._title, self._empty, self._follows = title, empty, follows
        self._heading = ""
        self._wants: list[int] = []
        self._palette: dict[tuple[Tone, bool], Style] = {}
        self.rows: Sequence[Row] = ()
        self.problems: Sequence[str] = ()  # shown above the rows
        self.cursor = 0
        self.label("…")

    @property
    def selected(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    @property
    def lines_wanted(self) -> int:
        return len(self._notices()) + len(self.rows)

    def label(self, remark: str) -> None:
        if remark != self._heading:
            self._heading = remark
            self.border_title = Content.assemble(
                f" {self._title} ", (remark and f"{printable(remark)} ", "not bold")
            )

    def show(self, rows: Sequence[Row], problems: Sequence[str] = (), total: int = 0) -> None:
        """Show these rows and problems. ``total`` also counts rows that were left out."""
        count = "" if self._follows else str(total or len(rows))
        self.label(count if rows else "" if problems else f"· {self._empty}")
        if rows == self.rows and problems == self.problems:
            return
        self.cursor = self._place_in(rows)
        before, wants = self.rows, self._wants
        reshaped = len(rows) != len(before) or problems != self.problems
        self.rows, self.problems = rows, problems
        columns = zip(*(row.cells for row in rows), strict=True)
        self._wants = [max(cell_len(_safe(cell)) for cell in column) for column in columns]
        if reshaped:
            self._reshape()
        if reshaped or wants != self._wants or self._follows or problems:
            self.refresh()
        else:
            self._repaint([at for at, row in enumerate(rows) if row.cells != before[at].cells])

    def render_line(self, y: int) -> Strip:
        notices, width = self._notices(), self.scrollable_content_region.width
        at = y + self.scroll_offset.y - len(notices)
        if at < 0:
            cells, widths = [Cell(notices[at], "bad")], [width - _GAP]
        elif at < len(self.rows):
            cells, widths = list(self.rows[at].cells), share(width - _GAP * len(self._wants), self._wants)
        else:
            cells, widths = [], []
        chosen = bool(cells) and at == self.cursor and self.has_focus
        segments = [
            Segment(f" {_fit(cell, room)} ", self._style(cell.tone, chosen))
            for cell, room in zip(cells, widths, strict=True)
        ]
        return Strip(segments).adjust_cell_length(width, self._style("plain", chosen))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._palette.clear()

    def _style(self, tone: Tone, chosen: bool) -> Style:
        """The style of a cell. It is cached, since working it out each second would be most of the idle cost."""
        if (tone, chosen) not in self._palette:
            ground = self.get_component_rich_style("cursor") if chosen else self.rich_style
            self._palette[tone, chosen] = self.get_component_rich_style(tone) + ground.background_style
        return self._palette[tone, chosen]

    def action_move(self, by: int) -> None:
        self.cursor = max(0, min(len(self.rows) - 1, self.cursor + by))
        self._reveal()
        self.refresh()
        self.post_message(self.Moved())

    def on_click(self, event: events.Click) -> None:
        if spot := event.get_content_offset(self):
            self.action_move(spot.y + self.scroll_offset.y - len(self._notices()) - self.cursor)

    def on_resize(self) -> None:
        self._reshape()

    def _notices(self) -> list[str]:
        """The pane's problems, wrapped and not cut short, since a message ends with its fix."""
        wrapped = (textwrap.wrap(clip(each, 400), max(20, self.size.width - 4)) for each in self.problems)
        return [line for lines in wrapped for line in lines]

    def _place_in(self, rows: Sequence[Row]) -> int:
        last = max(0, len(rows) - 1)
        if self._follows and (self.cursor >= len(self.rows) - 1 or not self.has_focus):
            return last
        key = self.selected.key if self.selected else None
        return next((at for at, row in enumerate(rows) if row.key == key), min(self.cursor, last))

    def _reshape(self) -> None:
        self.virtual_size = Size(0, self.lines_wanted)
        self.post_message(self.Grew())
        self.call_after_refresh(self._reveal)

    def _reveal(self) -> None:
        line = self.cursor + len(self._notices()) if self.cursor else 0
        self.scroll_to_region(Region(0, line, 1, 1), animate=False, immediate=True, x_axis=False)

    def _repaint(self, changed: list[int]) -> None:
        top = self.scroll_offset.y
        lines = [at - top for at in changed if 0 <= at - top < self.size.height]
        if lines:
            self.refresh(Region(0, lines[0], self.size.width, lines[-1] - lines[0] + 1))


def _safe(cell: Cell) -> str:
    return clip(cell.text, _LONGEST_CELL)


@lru_cache(maxsize=1024)
def _fit(cell: Cell, room: int) -> str:
    text = _safe(cell)
    if cell_len(text) <= room or room < 1:
        return set_cell_size(text, room)
    if cell.tone != "path":
        return set_cell_size(text, room - 1) + "…"
    text = text[-room:]  # a path's end says the most
    while cell_len(text) >= room:
        text = text[1:]
    return set_cell_size("…" + text, room)
