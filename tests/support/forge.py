"""What reviewers and a forge do with pull requests, in a clone of their own. Needs ``add_origin`` first."""

MERGES = {
    "merge": "git merge -q --no-ff --no-commit origin/{branch} && {also} && git commit -qam 'Merge {branch}'",
    "squash": "git merge -q --squash origin/{branch} && {also} && git commit -qam '{title}'",
    # A forge always makes new commits, even where it could fast-forward.
    "rebase": "GIT_COMMITTER_NAME=forge git cherry-pick main..origin/{branch} && {also} && "
    "git commit -qa --amend --no-edit",
}


def in_forge(world, command):
    clone = "{ test -d ../forge || git clone -q ../hub.git ../forge; } && cd ../forge && git fetch -qp"
    return world.ok(f"{clone} && {command}")


def push_to(world, branch, change, message="review"):
    start = f"git checkout -q --detach origin/{branch}"
    in_forge(
        world,
        f"{start} && {change} && git add -A && git commit -qm '{message}' && git push -q origin HEAD:{branch}",
    )


def merge(world, branch, how="squash", also="true", title=None):
    """``also`` is what the reviewer changes on the way."""
    merging = MERGES[how].format(branch=branch, also=also, title=title or f"{branch} (#1)")
    in_forge(world, f"git checkout -qB main origin/main && {merging} && git push -q origin main")
