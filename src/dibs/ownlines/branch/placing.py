"""Moving own lines from the applied version of each file, on which they were written, to a branch's version."""

from collections.abc import Iterator, Mapping, Sequence

from dibs.applied.record import Branch
from dibs.git import blobs, conversion, index
from dibs.git.blobs import Blob, Blobs
from dibs.ownlines import owners, selection, soundness
from dibs.ownlines.branch import starting
from dibs.ownlines.branch.destination import Destination
from dibs.ownlines.refusals import Refused
from dibs.ownlines.selection import Contents
from dibs.ownlines.work import Work
from dibs.text import listing, printable, shell_word
from dibs.textdiff.content import Content
from dibs.textdiff.transplant import transplant, word_counts
from dibs.worklog.blame.contents import Contents as FileContents
from dibs.worklog.blame.line_authors import creator
from dibs.worklog.storage import objects
from dibs.worklog.uncommitted import blame_file


def fitting(work: Work, destination: Destination, entries: Blobs) -> tuple[Contents, list[str]]:
    """The files by which the destination plus the own lines differs from the destination, and those that do not fit.

    Own lines do not fit if they change or extend lines that it lacks. ``entries`` are own changes that have no
    lines, and so fit only where the destination has the applied version.
    """
    repo, own = work.checkout.workspace.repo, work.contents()
    if destination.tip == work.head and not work.applied.files:
        return own, []
    applied = work.applied_blobs([*own, *entries])
    there = blobs.in_tree(repo, index.tree_of(repo, destination.tip), applied)
    contents: Contents = {}
    unfit = [path for path, entry in entries.items() if there[path] not in (applied[path], entry)]
    for path in (path for path in own if path not in entries):
        if there[path] == applied[path]:
            contents[path] = own[path]
            continue
        before, onto = (conversion.content_of(repo, path, each[path]) for each in (applied, there))
        if before and not onto and _starts_empty(work, path):
            onto = Content(b"", before.mode)
        merged = transplant(path, before, own[path], onto)
        choices: list[Content | None] = [*filter(None, [_by_its_history(work, path, there[path])])]
        choices += [] if merged.clashes else [merged.content]
        # Where both sides lack a line, a merge sees no clash. Yet the change has not arrived.
        wanted = word_counts(own[path]) + word_counts(onto)
        arrived = [
            each for each in choices if each != onto and word_counts(each) + word_counts(before) == wanted
        ]
        if arrived:
            contents[path] = arrived[0]
        else:
            unfit.append(path)
    return contents, unfit


def _by_its_history(work: Work, path: str, onto: Blob) -> Content | None:
    """The history knows what a merge could only guess.

    That is whose each word is in a line shared with another branch, and what the file was before that branch's lines.
    """
    applied = work.blames_by_path.get(path)
    if not applied or not onto or applied.is_whole or applied.renamed_from:
        return None
    blame = blame_file(FileContents(work.checkout.workspace), applied.log, onto)
    own = selection.own(blame, work.is_own)
    content = own.content()
    once_had = content and objects.content_id(content.data) in {each.content for each in blame.log.revisions}
    if not once_had and not any(line.passage and own.touches(line) for line in blame.lines):
        return None
    return None if any(selection.tangles(blame, work.is_own)) or soundness.tangles(own) else content


def refusal(work: Work, destination: Destination, paths: Sequence[str], outcome: str) -> Refused:
    repo = work.checkout.workspace.repo
    target = printable(destination.name or repo.branch())
    beneath = {each.name for each in work.applied.stack_of(destination.name)[-1:]}
    needed = {
        path: [each for each in work.applied.changing(path) if each.name not in beneath] for path in paths
    }
    rows = [
        f"  {printable(path)}: {listing(map(_shown, branches)) or f'commits of HEAD that {target} lacks'}"
        for path, branches in list(needed.items())[:20]
    ]
    headline = f"{outcome}: your lines in these files build on work that {target} does not have."
    ways = [*_ways_on(work, destination, needed), "To leave these files out, name the paths that you want."]
    details = [{"path": path, "branches": [each.name for each in some]} for path, some in needed.items()]
    return Refused("\n".join([headline, *rows, *ways]), {"builds_on": details})


def _ways_on(work: Work, destination: Destination, needed: Mapping[str, Sequence[Branch]]) -> Iterator[str]:
    name = shell_word(destination.name) if destination.name else "NAME"
    switch = f"dibs switch -c {name}" if destination.is_new or not destination.name else f"dibs switch {name}"
    for other in list(dict.fromkeys(shell_word(each.name) for some in needed.values() for each in some))[:3]:
        yield f"To build on {other}: `{switch} --base {other}`. To commit to it instead: `dibs switch {other}`."
    if lacking := {path for path, branches in needed.items() if not branches}:
        unpushed = starting.unpushed(work.checkout.workspace.repo, work.head)
        if commits := [each.shown for each in unpushed if lacking.intersection(each.paths)]:
            yield f"They cannot do without the unpushed {listing(commits)}. To take that along: `{switch} --base HEAD`."
        else:
            yield "To move your branch onto those commits: `dibs sync --rebase`."


def _shown(branch: Branch) -> str:
    whose = f", by {listing(map(owners.name_of, branch.owners[-3:]))}" if branch.owners else ""
    return f"the branch {printable(branch.name)}{whose}"


def _starts_empty(work: Work, path: str) -> bool:
    """Whether another branch has this new file only because its lines there were committed before its creator's."""
    blame = work.blames_by_path[path]
    made = creator(blame.log.revisions)
    in_head = next((each.old for each in work.applied.versions if each.path == path), Blob("not on a branch"))
    if in_head or not made or not all(map(work.is_own, blame.log.authors_of(made))):
        return False
    return not any(work.is_own(owner) for branch in work.applied.changing(path) for owner in branch.owners)
