"""One agent's uncommitted lines, to read, commit or undo."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Footer, Static

from dibs.agents.identity import Actor
from dibs.dashboard.dialogs import CommitForm, Confirm, coloured, plain
from dibs.dashboard.feeds import explain
from dibs.errors import DibsError
from dibs.fleet.work import Lines
from dibs.ownlines import owners, patches, undo
from dibs.ownlines.commit import committing
from dibs.ownlines.commit.git_commit import NotCommitted
from dibs.ownlines.patches import Patch
from dibs.ownlines.work import Scope
from dibs.text import clip, count, listing, printable_lines
from dibs.worklog import changes, uncommitted
from dibs.worklog.storage.revisions import PERSON
from dibs.workspace import Workspace

_LINES_SHOWN = 2000


class OwnLines(ModalScreen[None]):
    """Only the lines that were on the screen are committed or undone, although the agent may go on working."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,d", "dismiss", "back"),
        Binding("c", "commit", "commit"),
        Binding("x", "undo", "undo"),
        Binding("u", "update", "update"),
        Binding("w", "next_worktree", "next worktree"),
    ]
    AUTO_FOCUS = "#patch"

    def __init__(
        self, here: Callable[[], Workspace], viewer: Actor, several: Sequence[Lines], *, live: bool
    ) -> None:
        """``several`` has the agent's lines in each worktree."""
        super().__init__()
        self._here, self._several, self._live = here, list(several), live
        # Whoever sits at the dashboard is a person, under whatever name.
        self._viewer = viewer if viewer.session else replace(viewer, named=False)
        self._owner = several[0].owner
        self._scope = Scope(by=owners.name_of(self._owner))
        self._shown: Patch | None = None
        self._text, self._outcome = plain("…"), Static(id="outcome")
        self._frame = VerticalScroll(self._text, id="patch")

    def compose(self) -> ComposeResult:
        yield from (self._frame, self._outcome, Footer(compact=True))

    def on_mount(self) -> None:
        self.action_update()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "next_worktree" or len(self._several) > 1

    def action_next_worktree(self) -> None:
        self._several.append(self._several.pop(0))
        self.action_update()

    @work(exclusive=True, group="reading")
    async def action_update(self) -> None:
        self._shown = None
        where = f"on {self._several[0].branch} in {self._several[0].worktree}"
        self._frame.border_title = Content.assemble(
            f" {self._owner.shown} ", (f"{clip(where, 300)} ", "not bold")
        )
        try:
            patch = await asyncio.to_thread(self._diff)
            shared = await asyncio.to_thread(self._shared_lines, patch)
        except (DibsError, OSError) as error:
            self._text.update(Content.styled(clip(explain(error), 400), "$text-error"))
        else:
            self._shown = patch
            self._text.update(_described(patch, shared, self._scope.by))

    @work
    async def action_commit(self) -> None:
        if not (shown := self._whole_patch()):
            return

        def commit(message: str) -> str:
            self._require_unchanged(shown)
            try:
                done = committing.commit(self._workspace(), self._viewer, message, self._scope)
            except NotCommitted as error:
                raise DibsError(f"{error}\n{error.output[-2000:]}") from error
            return "\n".join([done.describe(), *done.warnings])

        title = f"Commit to {self._several[0].branch}?"
        self._report(await self.app.push_screen_wait(CommitForm(title, self._question(shown), commit)) or "")

    @work
    async def action_undo(self) -> None:
        if not (shown := self._whole_patch()):
            return

        def carry_out() -> str:
            planned = undo.plan(self._workspace(), self._viewer, self._scope)
            self._require_unchanged(shown)
            return undo.undo(self._workspace(), self._viewer, planned).describe()

        text = f"{self._question(shown)}\n\nEveryone else's lines stay, and what is replaced is kept."
        if await self.app.push_screen_wait(Confirm("Undo these lines?", text)):
            try:
                self._report(await asyncio.to_thread(carry_out))
            except (DibsError, OSError) as error:
                self._report(explain(error), failed=True)

    def _whole_patch(self) -> Patch | None:
        """The patch on the screen, if there is something to act on and no entangled line is missing from it."""
        if self._shown and self._shown.left_out:
            self._report(
                "Some lines are entangled; use `dibs commit` or `dibs undo` with `--with`.", failed=True
            )
            return None
        return self._shown if self._shown and self._shown.files else None

    def _question(self, shown: Patch) -> str:
        paths = [each.path for each in shown.files]
        told = "\n\nIt may still be at work, and will be told." if self._live else ""
        return f"The lines of {self._owner.shown} in {count(len(paths), 'file')}: {listing(paths)}.{told}"

    def _report(self, text: str, *, failed: bool = False) -> None:
        """It stays on the screen, since it may hold the command that reverses an undo."""
        self._outcome.update(Content(printable_lines(text)))
        self._outcome.set_classes("problem" if failed else "done" if text else "")
        self.action_update()

    def _require_unchanged(self, shown: Patch) -> None:
        if self._diff().data != shown.data:
            raise DibsError(
                "These lines have changed since they were shown, so nothing was done. Look again."
            )

    def _diff(self) -> Patch:
        return patches.diff(self._workspace(), self._viewer, self._scope)

    def _shared_lines(self, patch: Patch) -> list[str]:
        """As ``dibs blame`` shows them, the lines of these files in which several authors have words."""
        paths, rows = [each.path for each in patch.files], []
        for file in uncommitted.blame_files(self._workspace(), PERSON, paths, save=False) if paths else ():
            if found := [line for line in changes.lines_of(file) if line.words]:
                rows += [f"Shared lines of {file.path}:", *changes.described(found)]
        return rows

    def _workspace(self) -> Workspace:
        if not (there := self._here().at_root(root := self._several[0].worktree)):
            raise DibsError(f"the worktree {root} is gone")
        return there


def _described(patch: Patch, shared: Sequence[str], name: str) -> Content:
    lines = patch.text.removesuffix("\n").split("\n") if patch.data else []
    if len(lines) > _LINES_SHOWN:
        lines[_LINES_SHOWN:] = [f"… `dibs diff --by {name}` prints all of it."]
    parts = [Content.styled(printable_lines(str(patch.left_out)), "$text-warning")] if patch.left_out else []
    parts += [coloured(lines)] if lines else []
    parts += [coloured(shared[:_LINES_SHOWN])] if shared else []
    return Content("\n\n").join(parts) if parts else Content("It has no uncommitted lines here.")
