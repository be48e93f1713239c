"""Lines that someone deleted and then wrote again.

Such a line stays its first author's while it is uncommitted work. But once commits have both added and removed
it, it is new work of whoever brings it back.
"""

from collections.abc import Callable, Container, Mapping
from dataclasses import replace

from dibs.worklog.blame.line_history import Kind, LineHistory, Mask, Origin
from dibs.worklog.storage.revisions import Revision


def as_new_work(
    history: LineHistory, base: Mask, known: Mapping[int, Revision], committed: Callable[[], Container[str]]
) -> LineHistory:
    """The history, in which nobody is the author of what commits hold of such lines' earlier lives.

    ``committed`` gives the content ids that the file has had in recent commits.
    """
    retyped = [
        at
        for origin, span in history.runs
        if origin.present and (origin.additions[1:] or (origin.inherited and origin.changes[2:]))
        for at in span
        if not base[at]
    ]
    if not retyped:
        return history
    contents = committed()
    in_commits = [number for number, each in known.items() if each.content in contents]
    in_base = {change for origin, span in history.runs if base[span.start] for change in origin.additions}

    def renewed(origin: Origin) -> Origin:
        written = [at for at in range(2, len(origin.changes), 2) if origin.changes[at].kind]
        for at in reversed(written):
            removal = origin.changes[at - 1]
            if removal in in_base or any(
                number < removal.revision and origin.present_at(number) for number in in_commits
            ):
                earlier = (replace(change, kind=Kind.GIT) for change in origin.changes[:at])
                return replace(origin, changes=(*earlier, *origin.changes[at:]), inherited=())
        return origin

    return history.updated(retyped, renewed)
