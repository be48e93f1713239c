"""``dibs restore --by``: an agent's last versions, without taking back what has been committed since."""

from collections.abc import Sequence
from dataclasses import replace

from dibs.agents.identity import Actor
from dibs.git import blobs, conversion, index
from dibs.git.ancestry import commit_of, committed_since
from dibs.git.run import try_git
from dibs.git.status import unmerged
from dibs.text import listing, printable
from dibs.textdiff import diff, three_way
from dibs.textdiff.content import Content
from dibs.worklog import uncommitted
from dibs.worklog.recovery import Kept
from dibs.worklog.storage import logs, objects
from dibs.worklog.storage.revisions import shown
from dibs.workspace import by_worktree

_COMMITS_COMPARED = 20


def sparing_commits(chosen: Sequence[Kept]) -> tuple[list[Kept], list[str]]:
    """The versions to restore, each with later commits merged in, and why any other is left out."""
    conflicted = {repo: unmerged(repo) for repo in {kept.place.workspace.repo for kept in chosen}}
    found, left_out = [], []
    for kept in chosen:
        outcome = (
            "it is unmerged"
            if kept.place.path in conflicted[kept.place.workspace.repo]
            else _brought_forward(kept)
        )
        if isinstance(outcome, Kept):
            found.append(outcome)
        else:
            way_on = f"`dibs history show {kept.version.id}` has that version"
            left_out.append(f"Left {printable(kept.place.path)} alone, since {outcome}; {way_on}.")
    return found, left_out


def taken_out(caller: Actor, chosen: Sequence[Kept]) -> list[str]:
    """A line for each file in which others have uncommitted changes that are newer than its version."""
    versions, lines = {kept.place.file: kept.version for kept in chosen}, []
    for workspace, paths in by_worktree(kept.place for kept in chosen):
        for blame in uncommitted.blame_files(workspace, caller, paths, save=False):
            if version := versions.get(workspace.repo.file(blame.path)):
                newer = (each for each in blame.revisions() if each.at > version.at)
                authors = (author for each in newer for author in blame.log.authors_of(each))
                if names := dict.fromkeys(shown(each) for each in authors if each.label != version.label):
                    lines.append(
                        f"In {printable(blame.path)} this takes out newer changes by {listing(names)}."
                    )
    return lines


def _brought_forward(kept: Kept) -> Kept | str:
    committed = _committed_since(kept)
    if not committed or _was_made_from(kept, committed[0]):
        return kept
    version, head = Content(kept.read(), kept.version.mode), committed[0]
    # Git's times are whole seconds, so the commit that the version was made from is told by its content.
    base = min(committed, key=lambda each: _distance(each, version))
    if base == head:
        return kept
    merged = three_way.merge(base, head, version)
    if merged.clashes or merged.content is None:
        return "later commits have changed the same lines"
    return "its changes are committed" if merged.content == head else replace(kept, data=merged.content.data)


def _was_made_from(kept: Kept, head: Content | None) -> bool:
    """Whether HEAD's content came first, where git's whole seconds cannot say: the file's log has it earlier."""
    workspace, at = kept.place.workspace, kept.version.at
    log, content = logs.load(workspace.local.snapshot(), kept.place), head and objects.content_id(head.data)
    is_earlier = (
        log
        and content != kept.version.content
        and any(each.content == content and each.at < at for each in log.revisions)
    )
    return bool(is_earlier) and kept.place.path not in committed_since(workspace.repo, "HEAD", int(at) + 1)


def _committed_since(kept: Kept) -> list[Content | None]:
    """The file in HEAD, then after each commit since the version and before the first. Empty if there was none."""
    repo, path = kept.place.workspace.repo, kept.place.path
    since = ("--first-parent", f"--max-age={int(kept.version.at)}", "HEAD", "--", f":(literal){path}")
    commits = (try_git(repo.root, "rev-list", *since) or b"").decode().split()
    if not commits:
        return []
    compared = [commits[0], *commits[1:][-_COMMITS_COMPARED:], commit_of(repo.root, f"{commits[-1]}^")]
    entries = (blobs.in_tree(repo, index.tree_of(repo, each), [path])[path] for each in compared)
    return [conversion.content_of(repo, path, entry) for entry in entries]


def _distance(first: Content | None, second: Content) -> int:
    old, new = (three_way.text_lines(each) or ([repr(each)] if each else []) for each in (first, second))
    return sum(len(hunk.old) + len(hunk.new) for hunk in diff.hunks(old, new))
