"""What others' lines need of those that an undo takes out. Imports stay, and definitions are asked about once."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from dibs.agents.identity import Actor
from dibs.errors import StoreUnavailable
from dibs.inbox import alerts, notified
from dibs.ownlines import owners, selection
from dibs.ownlines.needs import definitions, imports, sources, wording
from dibs.ownlines.needs.definitions import Need
from dibs.ownlines.needs.parted_file import PartedFile
from dibs.ownlines.selection import Part
from dibs.ownlines.work import Work
from dibs.textdiff import three_way
from dibs.textdiff.content import Content
from dibs.workspace import Workspace


@dataclass(frozen=True)
class KeptImports:
    """Imports that would have gone from a file, and stay as the work of an author whose lines use them."""

    heir: Actor
    remaining: Part  # the others' changes, and the imports
    content: Content  # the file after the undo
    without: Content  # the same, but for the imports


def kept_imports(others: Part, staying: Part) -> KeptImports | None:
    """``staying`` is the others' changes together with the lines that the undo brings back."""
    file = PartedFile(others)
    heir = next((author for use, _ in imports.unmet(file) for author in file.authors_of(use.line)), None)
    if not heir or not (without := staying.content()):
        return None
    remaining = imports.with_needed(others)
    content = three_way.carry_over(file.path, others.content(), remaining.content(), without)
    return KeptImports(heir, remaining, content, without) if content and content != without else None


def find(work: Work, staying: Iterable[Part]) -> list[Need]:
    """The definitions that others' lines use and the undo removes. ``staying`` has what is left of each file."""
    if all(map(work.is_own, work.roll.authors)):
        return []
    parts = {each.path: selection.everything(each) for each in work.everyones}
    parts |= {part.blame.path: part for part in staying}
    found = definitions.find(parts, sources.reader(work.checkout.workspace))
    return [need for need in found if not all(map(work.is_own, need.users))]


def warn(workspace: Workspace, caller: Actor, needs: Sequence[Need]) -> list[str]:
    """The warnings for a preview. They count as told, so the undo that follows is not refused."""
    notified.untold(workspace, caller, _topics(needs))
    return wording.before_an_undo(needs).splitlines() if needs else []


def ask_once(workspace: Workspace, caller: Actor, needs: Sequence[Need]) -> None:
    """Raises ``Refused`` unless the caller has been told of these already."""
    if notified.untold(workspace, caller, _topics(needs)):
        raise wording.undo_refusal(needs)


def _topics(needs: Sequence[Need]) -> list[str]:
    return [f"undo {wording.topic(each)}" for each in needs]


def tell_users(work: Work, caller: Actor, needs: Sequence[Need]) -> None:
    who = "The person" if owners.is_person(caller) else caller.shown
    messages = [
        alerts.Message(user, wording.after_an_undo(who, need))
        for need in needs
        for user in need.users
        if user.key != caller.key and work.roll.is_live(user)
    ]
    with suppress(StoreUnavailable):
        alerts.send_locally(work.checkout.workspace, messages)
