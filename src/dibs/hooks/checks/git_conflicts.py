"""Git commands that resolve a conflict by taking one side whole."""

from collections.abc import Mapping, Sequence

from dibs.agents.identity import Actor
from dibs.branches import conflict_sides, makers
from dibs.branches.conflict_sides import DroppedSide, Stages
from dibs.git import blobs, conversion
from dibs.git.status_forecast import StatusForecast
from dibs.inbox.alerts import Message
from dibs.shell.effects import GitAction, GitKind
from dibs.text import clip
from dibs.workspace import Workspace


def dropped_by(
    workspace: Workspace, caller: Actor, forecast: StatusForecast, action: GitAction
) -> list[DroppedSide]:
    """The sides of conflicts that the action drops, by checking out the other side or staging a file that holds it."""
    if action.kind not in (GitKind.RESTORE, GitKind.ADD, GitKind.COMMIT):
        return []
    if not (conflicted := conflict_sides.conflicts(workspace.repo)):
        return []
    if action.kind == GitKind.COMMIT:
        reached = list(conflicted)
    else:
        reached = [each.path for each in forecast.uncommitted(action.cwd, action.pathspecs) if each.unmerged]
    stages = {path: conflicted[path] for path in reached if path in conflicted}
    return list(conflict_sides.dropped(workspace, caller, stages, _resolved(workspace, action, stages)))


def notices(workspace: Workspace, caller: Actor, dropped: Sequence[DroppedSide]) -> list[Message]:
    """The alerts that the live makers of the dropped lines get if the command goes ahead."""
    view, who = workspace.local.snapshot(), caller.shown if caller.session else "The person"
    return [
        Message(
            owner,
            f"{who} took one side of a conflict in {clip(each.path, 200)} whole, and so took back lines of your "
            f"commit {commit.shown} that had merged cleanly.",
            f"side {each.path} {each.stages} {commit.id}",
        )
        for each in dropped
        for commit, made_by in each.commits.items()
        for owner in makers.others_among(view, made_by, [caller])
    ]


def _resolved(workspace: Workspace, action: GitAction, stages: Mapping[str, Stages]) -> dict[str, str]:
    """The blob that each file will hold."""
    if action.kind != GitKind.RESTORE:
        return conversion.blob_ids_of_files(workspace.repo, list(stages))
    if action.revision:
        return {
            path: blob.id
            for path, blob in blobs.listed(workspace.repo, action.revision, list(stages)).items()
        }
    if "ours" in action.options:
        return {path: each.ours for path, each in stages.items()}
    return {path: each.theirs for path, each in stages.items() if "theirs" in action.options}
