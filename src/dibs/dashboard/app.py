"""The dashboard's screen and keys."""

import asyncio
import os
from typing import ClassVar

from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.message import Message
from textual.widgets import Footer, Static

from dibs.agents.identity import Actor
from dibs.claims import releases
from dibs.claims.releases import Selection
from dibs.dashboard import rows
from dibs.dashboard.board import Board
from dibs.dashboard.dialogs import Confirm, Details, NoteForm
from dibs.dashboard.feeds import Feeds, Live, WorkSnapshot, explain
from dibs.dashboard.own_lines import OwnLines
from dibs.dashboard.pane import Pane
from dibs.dashboard.rows import Row
from dibs.dashboard.unsure import Settle
from dibs.dashboard.versions import Versions
from dibs.errors import DibsError
from dibs.fleet.work import survey
from dibs.inbox import notes
from dibs.text import clip, listing, printable
from dibs.worklog import recovery
from dibs.workspace import Place, Workspace


class Dashboard(App[None]):
    CSS_PATH = "style.tcss"
    TITLE = "dibs watch"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "#agents"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "focus_next", "pane", priority=True),
        Binding("enter", "details", "more", key_display="↵"),
        Binding("d", "diff", "diff"),
        Binding("n", "note", "note"),
        Binding("r", "release", "release"),
        Binding("h", "history", "history"),
        Binding("s", "settle", "settle"),
        Binding("z", "zoom", "zoom"),
        Binding("u", "update", show=False),
        Binding("t", "toggle_dark", show=False),
        Binding("q,ctrl+c", "quit", "quit"),
    ]

    class Fed(Message):
        def __init__(self, news: Live | WorkSnapshot) -> None:
            super().__init__()
            self.news = news

    def __init__(self, workspace: Workspace, viewer: Actor, *, light: bool = False) -> None:
        super().__init__()
        self.theme = "textual-light" if light else self.theme
        self._repo, self._viewer = workspace.repo, viewer
        self._feeds = Feeds(workspace, viewer, lambda news: self.post_message(self.Fed(news)))
        self._live = Live()
        self.banner, self.git_time, self.board = Static(id="banner"), Static(id="git-time"), Board()

    def compose(self) -> ComposeResult:
        name = Content.assemble(("dibs ", "bold"), clip(os.path.basename(self._repo.root), 40))
        yield Container(Static(name, id="name"), self.git_time, id="top")
        yield from (self.banner, self.board, Footer(compact=True))

    def on_mount(self) -> None:
        self._feeds.start()

    def on_unmount(self) -> None:
        self._feeds.stop()

    def on_dashboard_fed(self, message: Fed) -> None:
        if isinstance(message.news, Live):
            self._show_live(message.news)
        else:
            self._show_work(message.news)

    def _show_live(self, live: Live) -> None:
        earlier, self._live = self._live, live
        if (warning := _warning(live)) != _warning(earlier):
            self.banner.update(Content(clip(warning, 400)))
            self.banner.set_classes("problem" if live.problem else "relaxed" if warning else "")
        if live.status and live.status is not earlier.status:
            self.board.agents.show(rows.agents(live.status))
            self.board.claims.show(rows.claims(live.status))
            self.board.waiting.show(rows.waiters(live.status))
            if live.events is not earlier.events or not earlier.status:
                self.board.journal.show(rows.events(live.events, self._repo.root))

    def _show_work(self, found: WorkSnapshot) -> None:
        known = self._live.status.agents if self._live.status else []
        self.board.uncommitted.show(
            rows.uncommitted(found.uncommitted), found.unreadable, len(found.uncommitted)
        )
        self.refresh_bindings()
        clashes = sum(len(conflict.files) for conflict in found.conflicts)
        self.board.conflicts.show(rows.conflicts(found.conflicts, known), found.unpredicted, clashes)
        self.git_time.update(
            f"files and conflicts as of {rows.time_of_day(found.at)} · u updates", layout=False
        )

    @property
    def _row(self) -> Row | None:
        return self.focused.selected if isinstance(self.focused, Pane) else None

    def action_zoom(self) -> None:
        self.board.toggle_zoom()

    def action_update(self) -> None:
        self._feeds.hurry()

    def action_details(self) -> None:
        if row := self._row:
            self.push_screen(Details("Details", [*(cell.text for cell in row.cells), row.more]))

    @work(exclusive=True, group="diff")
    async def action_diff(self) -> None:
        if not (self._row and (name := self._row.agent) and (status := self._live.status)):
            self._say("Choose a row that names an agent.")
            return
        root = self._row.file[0] if self._row.file else ""
        try:
            found = await asyncio.to_thread(survey, self._feeds.workspace())
        except (DibsError, OSError) as error:
            self._say(explain(error), failed=True)
            return
        if not (several := found.lines_of(name)):
            self._say(f"{name} has no uncommitted lines on this machine.")
            return
        several.sort(key=lambda each: (each.worktree != root, -each.at))
        live = any(
            each.label == several[0].owner.label and each.is_live(status.now) for each in status.agents
        )
        screen = OwnLines(self._feeds.workspace, self._viewer, several, live=live)
        self.push_screen(screen, lambda _: self._feeds.hurry())

    @work
    async def action_note(self) -> None:
        def send(message: str, to: str) -> None:
            notes.send(self._feeds.workspace(), self._viewer, message, to)

        to = self._row.agent if self._row and self.focused is self.board.agents else ""
        if await self.push_screen_wait(NoteForm(printable(to), send)):
            self._feeds.hurry(git=False)

    @work
    async def action_release(self) -> None:
        if not (self._row and (lease := self._row.lease)):
            self._say("Choose a claim, or a waiter that is behind one.")
            return
        text = f"{listing(lease.held, 20)}\n\n{lease.owner.shown} holds it, may still be at work, and will be told."
        if await self.push_screen_wait(Confirm("Release this claim?", text)):
            workspace, chosen = self._feeds.workspace(), Selection((lease.id,))
            try:
                released = await asyncio.to_thread(
                    releases.release, workspace, self._viewer, chosen, force=True
                )
            except (DibsError, OSError) as error:
                self._say(explain(error), failed=True)
            else:
                self._say(f"Released {listing(lease.held)}." if released else "That claim had already ended.")
                self._feeds.hurry(git=False)

    @work
    async def action_history(self) -> None:
        if not (self._row and self._row.file):
            self._say("Choose a row that names a file.")
            return
        (root, path), here = self._row.file, self._feeds.workspace()
        try:
            place = Place(here.at_root(root) or here, path)
            kept = await asyncio.to_thread(recovery.listed, here, place)
        except (DibsError, OSError) as error:
            self._say(explain(error), failed=True)
        else:
            if kept:
                self.push_screen(Versions(here.state, path, kept))
            else:
                self._say(f"No version of {path or 'any file'} is kept.")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "settle" or any(row.unsure for row in self.board.uncommitted.rows)

    def action_settle(self) -> None:
        there = self._feeds.workspace().at_root(self._row.file[0]) if self._row and self._row.file else None
        if self._row and self._row.file and self._row.unsure and there:
            self.push_screen(
                Settle(Place(there, self._row.file[1]), self._viewer), lambda _: self._feeds.hurry()
            )
        else:
            self._say("Choose an uncommitted file that is marked unsure.")

    def _say(self, text: str, *, failed: bool = False) -> None:
        self.notify(clip(text, 400), severity="error" if failed else "information", markup=False)


def _warning(live: Live) -> str:
    return live.problem or (live.status.relaxed if live.status else "")
