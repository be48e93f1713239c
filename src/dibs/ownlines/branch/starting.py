"""Where a new branch starts: at HEAD, less the unpushed commits that are not its maker's."""

from collections.abc import Sequence
from dataclasses import dataclass

from dibs.agents.identity import Actor
from dibs.branches import commits, makers
from dibs.branches.commits import GitCommit
from dibs.git.repo import Repo
from dibs.git.run import git
from dibs.ownlines import owners
from dibs.ownlines.branch import copying
from dibs.ownlines.branch.copying import CopyFailed
from dibs.text import count, listing, shell_word
from dibs.workspace import Workspace


@dataclass(frozen=True)
class StartPoint:
    commit: str
    left_out: Sequence[GitCommit] = ()

    def describe(self, branch: str) -> str:
        if not self.left_out:
            return ""
        return (
            f"{shell_word(branch)} leaves out {count(len(self.left_out), 'unpushed commit')} of HEAD's: "
            f"{listing(each.shown for each in self.left_out)}. "
            f"If you need that work: `dibs switch {shell_word(branch)} --base HEAD`"
        )


def point_for(workspace: Workspace, head: str, actor: Actor) -> StartPoint:
    """The actor's own unpushed commits come along, as copies where they lie above another's."""
    repo, view = workspace.repo, workspace.local.snapshot()
    known, every = makers.load(view), unpushed(repo, head)

    def is_own(commit: GitCommit) -> bool:
        made = known.of(commit)
        if not made or not made.makers:
            return owners.is_person(actor)
        return not made.uncertain and makers.is_own(view, actor, made.makers[0])

    above: list[GitCommit] = []  # HEAD's first parents, down to the last that contains another's commit
    tainted: set[str] = set()
    for commit in reversed(every):
        if not is_own(commit) or tainted.intersection(commit.parents):
            tainted.add(commit.id)
    by_id, start = {each.id: each for each in every}, head
    while start in tainted and by_id[start].parents:
        above.append(by_id[start])
        start = by_id[start].parents[0]
    start = _latest_pushed(repo, head, every, start)
    own = [each for each in reversed(above) if is_own(each) and len(each.parents) == 1]
    try:
        start = copying.copied(repo, own, start)
    except CopyFailed:  # they cannot do without the others'
        own = []
    return StartPoint(start, [each for each in above if each not in own and len(each.parents) == 1])


def unpushed(repo: Repo, head: str) -> list[GitCommit]:
    """HEAD's commits that no remote has, children first. If no remote has any of its history, none counts."""
    if not head or not git(repo.root, "for-each-ref", "--count=1", "refs/remotes/"):
        return []
    found = list(commits.listed(repo, [head], (), ["--topo-order", "--not", "--remotes"]))
    is_unrelated = any(not each.parents for each in found) or len(found) == commits.MOST_LISTED
    return [] if is_unrelated else found


def _latest_pushed(repo: Repo, head: str, every: Sequence[GitCommit], start: str) -> str:
    """Where a local merge has brought in upstream, the branch starts from that and not from below the merge."""
    local = {each.id for each in every}
    if start == head or start in local:
        return start
    pushed = {parent for each in every for parent in each.parents} - local
    newest = git(repo.root, "merge-base", "--independent", *pushed).decode().split()
    return newest[0] if len(newest) == 1 else start
