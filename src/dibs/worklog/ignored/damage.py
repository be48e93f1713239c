"""Telling of ignored files that went, or lost lines, while a command ran that had not said so."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from dibs import journal
from dibs.agents import ownership
from dibs.agents.identity import Actor
from dibs.git import artifacts
from dibs.inbox import alerts
from dibs.inbox.alerts import Message
from dibs.text import listing
from dibs.worklog.ignored.inventory import IgnoredFile
from dibs.worklog.loss_notices import Culprit, way_back
from dibs.worklog.storage import objects
from dibs.workspace import Workspace


@dataclass(frozen=True)
class Damage:
    """What has happened to an ignored file that none of the suspects made."""

    file: IgnoredFile  # as it was
    suspects: tuple[Actor, ...]
    is_removed: bool


def report(workspace: Workspace, found: Sequence[Damage]) -> None:
    grouped: dict[tuple[tuple[Actor, ...], bool], list[IgnoredFile]] = defaultdict(list)
    for each in found:
        old = objects.read(workspace.state, each.file.content) or b""
        if not artifacts.is_compiled(workspace.repo.file(each.file.path), old):
            grouped[each.suspects, each.is_removed].append(each.file)
    for (suspects, is_removed), lost in grouped.items():
        _tell(workspace, suspects, "removed" if is_removed else "overwritten", lost)


def _tell(workspace: Workspace, suspects: tuple[Actor, ...], done: str, lost: list[IgnoredFile]) -> None:
    def message(to: Actor, start: str, files: list[IgnoredFile]) -> Message:
        versions = {each.path: each.version for each in files}
        text = f"{start} {done}: {listing(versions)}.{way_back(workspace.state, versions)}"
        return Message(to, text, f"{done} {list(versions)}")

    view, made = workspace.local.snapshot(), defaultdict(list)
    for each in lost:
        for owner in filter(None, (ownership.live_owner(view, maker) for maker in each.makers)):
            made[owner].append(each)
    names = listing(each.shown for each in suspects)
    messages = [
        *(
            message(to, "While your command ran, ignored files that you did not make were", lost)
            for to in suspects
        ),
        *(
            message(to, f"While a command of {names} ran, ignored files of yours were", made[to])
            for to in made
        ),
    ]
    alerts.send_locally(workspace, messages)
    paths = [each.path for each in lost[:100]]
    versions = [each.version for each in lost[:100] if each.version]
    journal.record(
        workspace, "overwrite", Culprit(suspects).actor, paths=paths, author="outside", versions=versions
    )
