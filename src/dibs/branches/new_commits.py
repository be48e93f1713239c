"""The commits that have been made between two states of the refs, and who made each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from dibs.branches import commits, refs
from dibs.branches.commits import Commit
from dibs.branches.makers import Made, Makers
from dibs.branches.refs import Refs
from dibs.branches.suspects import Suspects, actors_of, word
from dibs.git import reflog
from dibs.git.repo import Repo

_MOST_PUSHED = 20  # if more remote-tracking branches than this move at once, they were fetched
_COMMITTING = (r"\bcommit\b", r"\b(merge|cherry-pick|revert|rebase|am|pull|sync)\b", r"\bgit\b")


def find(
    repo: Repo, before: Refs, after: Refs, known: Makers, suspects: Suspects
) -> Iterator[tuple[Made, bool]]:
    """Each new commit that has a maker, oldest first, and whether it is new work as opposed to a copy."""
    moved = {ref: tip for ref, tip in after.tips.items() if before.tips.get(ref) != tip}
    added = _added(repo, before, moved)
    replaced = _replaced(repo, before, after, list(added))
    committed_on = cache(partial(_committed_on, repo))
    for commit, ref in added.items():
        checkout = after.checkout_of(ref)
        root, branch = (checkout.root, checkout.branch) if checkout else ("", refs.short_name(ref))
        if commit.id in known.by_id:
            continue
        if original := known.of(commit):
            yield replace(original, commit=commit, branch=branch), False
        elif not any(map(commit.is_copy_of, replaced)):
            commands = suspects.of(root, (word(commit.subject[:40]), *_COMMITTING))
            since = min((int(call.started_at) for call in commands), default=0)
            by = actors_of(commands) if commit.committed_at >= since or commit.id in committed_on(ref) else ()
            amended = filter(None, (known.of(old) for old in replaced if commit.is_rewrite_of(old)))
            everyone = {
                actor.key: actor for actor in (*by, *(maker for old in amended for maker in old.makers))
            }
            if everyone:
                yield Made(commit, tuple(everyone.values()), len(by) > 1, branch, root), bool(by)


def was_pushed(repo: Repo, ref: str) -> bool:
    """Whether a remote-tracking branch was last moved by a push, and not by a fetch."""
    return [entry.action for entry in reflog.entries(repo, ref, most=1)] == ["update by push"]


def _added(repo: Repo, before: Refs, moved: dict[str, str]) -> dict[Commit, str]:
    """The commits that no ref had before and no fetch has brought, each with a local ref that has it now."""
    had = set(before.tips.values())
    local = {tip: ref for ref, tip in moved.items() if not refs.is_remote(ref) and tip not in had}
    remote = {ref: tip for ref, tip in moved.items() if refs.is_remote(ref)} if local else {}
    fetched = {tip for ref, tip in remote.items() if len(remote) > _MOST_PUSHED or not was_pushed(repo, ref)}
    listed = commits.listed(repo, local.keys() - fetched, had | fetched)
    return {commit: local[tip] for commit, tip in reversed(listed.items())}


def _replaced(repo: Repo, before: Refs, after: Refs, added: Sequence[Commit]) -> list[Commit]:
    """The commits that local refs have lost meanwhile, of which the added ones may be rewrites."""
    parents = {parent for commit in added for parent in commit.parents}
    left = {tip for ref, tip in before.tips.items() if not refs.is_remote(ref) and after.tips.get(ref) != tip}
    # A rebase in progress has not moved its branch yet.
    rebasing = (refs.HEADS + each.branch for each in after.checkouts.values() if each.operation == "rebase")
    left |= {after.tips[ref] for ref in rebasing if ref in after.tips}
    return list(commits.listed(repo, left - parents, [commit.id for commit in added])) if added else []


def _committed_on(repo: Repo, ref: str) -> set[str]:
    """What ``git commit`` has lately put on a ref. A script may give its commit any date."""
    return {entry.commit for entry in reflog.entries(repo, ref) if entry.action.startswith("commit")}
