"""What own lines need of an applied branch. The working files have its lines, but the caller's branch does not."""

from collections.abc import Mapping

from dibs.git import blobs, index
from dibs.ownlines import selection
from dibs.ownlines.selection import Contents, Part
from dibs.ownlines.work import Work
from dibs.textdiff import three_way
from dibs.textdiff.syntax.languages import has_names
from dibs.worklog import uncommitted
from dibs.worklog.blame import contents as versions


def parts_against(work: Work, tip: str, contents: Contents) -> dict[str, Part]:
    """Each file's changes from that commit to the working file, with those that ``contents`` has. Usually none."""
    checkout, repo = work.checkout, work.checkout.workspace.repo
    on_branches = list(filter(has_names, work.applied.files))
    users = [path for path, content in contents.items() if content and has_names(path)]
    if not on_branches or not users:
        return {}
    in_tip = blobs.in_tree(repo, index.tree_of(repo, tip), [*on_branches, *users])
    lacking = [path for path in on_branches if work.applied.files[path] != in_tip[path]]
    reader, found = versions.Contents(checkout.workspace), {}
    for path in dict.fromkeys([*lacking, *users] if lacking else ()):
        blame = uncommitted.blame_file(reader, uncommitted.log_of(checkout, path), in_tip[path])
        found[path] = selection.found_in(blame, contents[path]) if path in users else Part(blame)
    return found


def with_growth(contents: Contents, before: Mapping[str, Part], after: Mapping[str, Part]) -> Contents:
    """The contents with whatever their parts have gained."""
    grown = dict(contents)
    for path, part in after.items():
        if part.lines != before[path].lines:
            was = before[path].content()
            grown[path] = three_way.carry_over(path, was, part.content(), contents.get(path, was))
    return grown
