"""A file's unsure changes, for the person to say who made them."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen

from dibs.agents.identity import Actor, distinct
from dibs.dashboard.dialogs import plain
from dibs.dashboard.feeds import explain
from dibs.errors import DibsError
from dibs.ownlines import adopting, owners, unsure
from dibs.ownlines.unsure import UnsureChange
from dibs.ownlines.work import Scope, gather
from dibs.text import printable_lines
from dibs.worklog.storage.revisions import PERSON, shown
from dibs.workspace import Place

_LINES_SHOWN = 500


class Settle(ModalScreen[None]):
    """Only the changes that were on the screen are settled."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,s", "dismiss"),
        Binding("m", "give(0)"),
        *(Binding(str(number), f"give({number})") for number in range(1, 10)),
    ]

    def __init__(self, place: Place, viewer: Actor) -> None:
        super().__init__()
        # Whoever sits at the dashboard is a person, under whatever name.
        self._place, self._viewer = place, viewer if viewer.session else replace(viewer, named=False)
        self._shown: Sequence[UnsureChange] = ()
        self._text, self._problem = plain("…"), plain("", "problem")

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = "Who made these changes?", "esc close"
            yield from (self._text, self._problem)

    def on_mount(self) -> None:
        self._update()

    @work(exclusive=True, group="reading")
    async def _update(self) -> None:
        try:
            self._shown = await asyncio.to_thread(self._changes)
        except (DibsError, OSError) as error:
            self._problem.update(Content(printable_lines(explain(error))))
            return
        keys = ["m  mine", *(f"{at}  {shown(each)}" for at, each in enumerate(self._agents()[:9], 1))]
        in_part = "To settle only some lines: dibs adopt --unsure [--to NAME] PATH:LINE-LINE"
        rows = [*unsure.described(self._shown, _LINES_SHOWN), "", *keys, "", in_part]
        self._text.update(
            Content(printable_lines("\n".join(rows) if self._shown else "Nothing here is unsure."))
        )

    @work
    async def action_give(self, number: int) -> None:
        """Settle them as those of the suspect with this number, or with 0 as the person's."""
        names = ["", *map(owners.name_of, self._agents())]
        if not self._shown or number >= len(names):
            return
        try:
            await asyncio.to_thread(self._settle, names[number])
        except (DibsError, OSError) as error:
            self._problem.update(Content(printable_lines(explain(error))))
            self._update()
        else:
            self.dismiss()

    def _settle(self, name: str) -> None:
        if self._changes() != self._shown:
            raise DibsError("The file has changed since it was shown, so nothing was done. Look again.")
        adopting.adopt_unsure(self._place.workspace, self._viewer, [self._place.file], name)

    def _agents(self) -> list[Actor]:
        return distinct(each for change in self._shown for each in change.suspects if each != PERSON)

    def _changes(self) -> list[UnsureChange]:
        found = gather(self._place.workspace, self._viewer, Scope([self._place.file]), most_bytes=0)
        return [each for blame in found.blames for each in unsure.changes_in(blame)]
