"""The six panes, and how they share the screen."""

from textual.containers import Container, Vertical

from dibs.dashboard.pane import Pane, share

_TWO_COLUMNS_FROM = 130
_LEAST_JOURNAL = 3


class Board(Container):
    def __init__(self) -> None:
        self.agents = Pane("Agents", "nobody is here")
        self.claims = Pane("Claims", "nothing is claimed")
        self.waiting = Pane("Waiting", "nobody")
        self.conflicts = Pane("Conflicts", "none foreseen")
        self.uncommitted = Pane("Uncommitted", "nothing")
        self.journal = Pane("Journal", "nothing has happened yet", follows=True)
        self._left = (self.agents, self.claims, self.waiting)
        self._right = (self.conflicts, self.uncommitted, self.journal)
        self._zoomed = False
        super().__init__(Vertical(*self._left), Vertical(*self._right))

    def toggle_zoom(self) -> None:
        self._zoomed = not self._zoomed
        self._arrange()

    def on_resize(self) -> None:
        self._arrange()

    def on_pane_grew(self) -> None:
        self._arrange()

    def on_descendant_focus(self) -> None:
        self._arrange()

    def _arrange(self) -> None:
        wide = self.size.width >= _TWO_COLUMNS_FROM and not self._zoomed
        self.set_class(wide, "wide")
        for column in (self._left, self._right) if wide else (self._left + self._right,):
            room = self.size.height - len(column)  # each has a title
            for pane, lines in zip(column, share(room, self._wants(column, room)), strict=True):
                pane.styles.height = lines + 1

    def _wants(self, column: tuple[Pane, ...], room: int) -> list[int]:
        """The height that each pane of a column asks for. Spare lines become gaps, and then go to the journal."""
        if self._zoomed:
            return [room if pane is self.screen.focused else 0 for pane in column]
        wants = [pane.lines_wanted for pane in column if pane is not self.journal]
        if sum(wants) + len(wants) + _LEAST_JOURNAL <= room:
            wants = [lines + 1 for lines in wants]
        return [*wants, max(_LEAST_JOURNAL, room - sum(wants))][: len(column)]
