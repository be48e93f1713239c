"""``dibs merge``: landing a refused write together with the changes that its writer had not seen."""

import os
from dataclasses import replace

from dibs import journal
from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.ownlines import refusals
from dibs.system import paths
from dibs.text import printable
from dibs.textdiff import three_way
from dibs.textdiff.content import Content
from dibs.worklog import writer
from dibs.worklog.storage import refused_writes
from dibs.worklog.storage.revisions import Cause
from dibs.worklog.writer import FileUpdate, Job
from dibs.workspace import Workspace, patterns


def describe(path: str) -> str:
    return f"Merged your write into {printable(path)}, keeping the other changes. Read it before you write it again."


def merge(workspace: Workspace, caller: Actor, word: str) -> str:
    """Returns the file's path. Raises ``Refused`` for a conflict or a claim."""
    place = patterns.own_place(
        workspace, typed if os.path.lexists(typed := paths.absolute(word, workspace.cwd)) and word else word
    )
    workspace, path = place.workspace, place.path
    refused = refused_writes.last(workspace, caller, path)
    if refused is None:
        raise DibsError(f"no refused write of yours to {printable(path)} is kept; read the file and edit it")
    refusals.require_unclaimed(workspace, [caller], [path], "Nothing was merged")
    current = writer.read(workspace, path)
    seen, proposed = (
        replace(current or Content(b""), data=each) for each in (refused.seen, refused.proposed)
    )
    result = three_way.merge(seen, current, proposed, path=path)
    if result.clashes:
        raise refusals.clashing(
            "Nothing was merged: your write and a change that you had not seen differ in the same words.",
            [(path, clash) for clash in result.clashes],
            "in the file now",
            "Read the file, and make your change on top of what is there.",
        )
    writer.run(workspace, caller, Job("merge", {path: FileUpdate(current, result.content, Cause.TOOL)}))
    journal.record(workspace, "merge", caller, paths=[path])
    return path
