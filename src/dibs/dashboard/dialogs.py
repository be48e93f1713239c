"""The questions that keys ask."""

import asyncio
from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from dibs.errors import DibsError
from dibs.text import clip, printable_lines

_COLOURS = {"+": "$text-success", "-": "$text-error", "@": "$text-muted", "d": "bold"}  # "diff --git"


def plain(text: str, classes: str = "") -> Static:
    return Static(Content(printable_lines(text)), classes=classes)


def coloured(patch: Sequence[str]) -> Content:
    styled = (Content.styled(clip(line.expandtabs(4), 400), _COLOURS.get(line[:1], "")) for line in patch)
    return Content("\n").join(styled)


class Details(ModalScreen[None]):
    """A dialog with the full text of a row."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,enter,q", "dismiss")]

    def __init__(self, title: str, lines: Sequence[str]) -> None:
        super().__init__()
        self._heading, self._lines = title, lines

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = self._heading, "esc close"
            yield plain("\n".join(filter(None, self._lines)))


class Confirm(ModalScreen[bool]):
    """A yes-or-no dialog. Only ``y`` agrees, so that a key pressed twice does no harm."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)"),
        Binding("n,escape,q", "dismiss(False)"),
    ]

    def __init__(self, title: str, text: str) -> None:
        super().__init__()
        self._heading, self._text = title, text

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog grave") as dialog:
            dialog.border_title, dialog.border_subtitle = self._heading, "y yes · n no"
            yield plain(self._text)


class CommitForm(ModalScreen[str]):
    """The dialog for a commit's message. It stays open if a hook refuses, so that nothing typed is lost."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel")]
    AUTO_FOCUS = "#message"

    def __init__(self, title: str, text: str, commit: Callable[[str], str]) -> None:
        """``commit`` takes the message, and returns what the dialog is dismissed with."""
        super().__init__()
        self._heading, self._text, self._commit = title, text, commit
        self._message = Input(id="message")
        self._problem = plain("", "problem")

    def compose(self) -> ComposeResult:
        self._message.border_title = "Message"
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title = Content(clip(self._heading, 60))
            dialog.border_subtitle = "enter commit · esc cancel"
            yield from (plain(self._text), self._message, self._problem)

    def action_cancel(self) -> None:
        if not self._message.disabled:  # a commit that is under way cannot be called back
            self.dismiss("")

    def on_input_submitted(self) -> None:
        if self._message.value.strip() and not self._message.disabled:
            self._message.disabled = True
            self._problem.update(Content.styled("Committing…", "$text-muted"))
            self.run_worker(self._submit())

    async def _submit(self) -> None:
        try:
            self.dismiss(await asyncio.to_thread(self._commit, self._message.value))
        except (DibsError, OSError) as error:
            self._problem.update(Content(printable_lines(str(error))))
            self._message.disabled = False
            self._message.focus()


class NoteForm(ModalScreen[bool]):
    """The dialog for writing a note. It stays open if sending fails, so that nothing typed is lost."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(False)")]
    AUTO_FOCUS = "#message"

    def __init__(self, to: str, send: Callable[[str, str], object]) -> None:
        super().__init__()
        self._send = send
        self._to = Input(to, "everyone", id="to")
        self._message = Input(id="message")
        self._problem = plain("", "problem")

    def compose(self) -> ComposeResult:
        self._to.border_title, self._message.border_title = "To", "Message"
        with VerticalGroup(classes="dialog") as dialog:
            dialog.border_title = "Send a note"
            dialog.border_subtitle = "enter send · tab switch · esc cancel"
            yield from (self._to, self._message, self._problem)

    async def on_input_submitted(self) -> None:
        if not self._message.value.strip():
            self._message.focus()
            return
        try:
            await asyncio.to_thread(self._send, self._message.value, self._to.value)
        except (DibsError, OSError) as error:
            self._problem.update(Content(printable_lines(str(error))))
        else:
            self.dismiss(True)
