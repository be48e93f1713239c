"""Where the refs will stand after a shell command, worked out before any of it has run.

A commit that the command is yet to make gets a stand-in, in a scratch folder. So git itself can say what
``HEAD~2`` means by then, and what is reachable at the end.
"""

import os
import re
from dataclasses import dataclass, replace
from functools import cached_property

from dibs.branches import commits, push_forecast, refs, unpublished
from dibs.branches.dropped_commits import Moves
from dibs.branches.refs import DETACHED, HEADS, REMOTES, TAGS, Checkout, Refs
from dibs.conflicts.scratch import Scratch
from dibs.git.config import Config
from dibs.git.repo import Repo
from dibs.git.run import try_git
from dibs.shell import ref_steps as steps
from dibs.shell.scope import UNKNOWN, known


@dataclass(frozen=True)
class SwitchedCheckout:
    checkout: Checkout  # as it was before the command
    branch: str  # ``UNKNOWN`` where only the running command will know
    is_new: bool = False  # the command makes the branch, and not from a remote's of that name
    base: str = ""  # where a new branch starts, as it was typed; empty for HEAD


class RefForecast:
    """Starts from the refs as they are, and is told of each step in turn."""

    def __init__(self, repo: Repo, now: Refs, scratch: Scratch) -> None:
        self._repo, self._scratch = repo, scratch
        self._before = now
        self._tips, self._checkouts = dict(self._before.tips), dict(self._before.checkouts)
        self._previous: dict[str, str] = {}  # what ``@{-1}`` has come to mean in each checkout
        self._carried: set[str] = set()
        self._copies: dict[
            str, list[commits.GitCommit]
        ] = {}  # by the one stand-in for the copies of them all
        self._pushed: set[str] = set()
        self.switches: list[SwitchedCheckout] = []

    def moves(self) -> Moves:
        return Moves(self._before, Refs(self._tips, self._checkouts), self._carried, self._scratch.env)

    def published(self) -> list[commits.GitCommit]:
        """The commits that the pushes give to a remote, and that none had."""
        found = unpublished.leading_to(self._repo, self._before, self._pushed, self._scratch.env)
        return [original for each in found for original in self._copies.get(each.id, [each])]

    def take(self, repo: Repo, change: steps.RefChange) -> None:
        """Move the refs as this step will.

        A step that git would refuse, or whose revision is unknown, moves nothing.
        """
        here = self._checkouts.get(refs.head_of(repo))
        if here is None:
            return
        match change:
            case steps.Switch():
                self._switch(here, change)
            case steps.MakeCommit(amends=amends):
                self._commit(here, self._parents(self._tips.get(here.ref, "")) if amends else ["HEAD"])
            case steps.Reset(target):
                self._set(here.ref, self._resolve(here, target))
            case steps.Merge(revisions):
                self._commit(here, ["HEAD", *revisions])
            case steps.CherryPick(revisions):
                self._cherry_pick(here, revisions)
            case steps.Rebase():
                self._rebase(here, change)
            case steps.SkipCommit() if here.operation == "rebase":
                self._skip(here)
            case steps.SetRef(ref, target, overwrites) if overwrites or ref not in self._tips:
                self._set(here.ref if ref == "HEAD" else ref, self._resolve(here, target))
            case steps.DeleteRef(ref):
                self._tips.pop(here.ref if ref == "HEAD" else ref, None)
            case steps.RenameBranch(old, new, overwrites) if overwrites or HEADS + new not in self._tips:
                self._rename(old or here.branch, new)
            case steps.Push():
                self._push(here, change)
            case steps.RemoveWorktree(root):
                self._remove_worktree(root)

    def _switch(self, here: Checkout, change: steps.Switch) -> None:
        target = self._previous_branch(here) if change.target == "@{-1}" else change.target
        branch, start = change.new_branch, self._resolve(here, target)
        if branch and HEADS + branch in self._tips and not change.resets:
            return
        if not branch and not change.detaches:
            if HEADS + target in self._tips or not known(target):
                branch = target
            elif not start and (start := self._on_a_remote(target)):
                branch = target  # git makes the branch from the remote's
            elif not start or target in ("HEAD", "@"):
                return  # it is a path, or where HEAD is already
        there = replace(here, branch=branch or DETACHED)
        stays = start == self._tips.get(here.ref, "")
        only_renames = stays and not start and known(target)  # a branch that has no commit yet
        if (there != here or (there.is_detached and not stays)) and not only_renames:
            exists = HEADS + branch in self._before.tips or start == self._on_a_remote(branch) != ""
            is_new = bool(branch) and known(target) and not exists and not change.orphan
            base = "" if stays else target if change.new_branch else commits.short(start)
            before = self._before.checkouts[here.head]
            self.switches.append(
                SwitchedCheckout(before, DETACHED if change.orphan else there.branch, is_new, base)
            )
        self._previous[here.head], self._checkouts[here.head] = here.branch, there
        if start or not known(target):
            self._tips.pop(here.head, None)
        self._set(there.ref, "" if change.orphan else start)

    def _previous_branch(self, here: Checkout) -> str:
        named = self._previous.get(here.head) or self._ask(here, "--abbrev-ref", "@{-1}")
        return named if named not in ("", DETACHED) else UNKNOWN

    def _on_a_remote(self, branch: str) -> str:
        remote_tips = ((ref, tip) for ref, tip in self._tips.items() if refs.is_remote(ref))
        fitting = (tip for ref, tip in remote_tips if refs.remote_and_branch(ref)[1] == branch)
        return next(fitting, "")

    def _commit(self, here: Checkout, parents: list[str]) -> None:
        found = list(dict.fromkeys(filter(None, (self._resolve(here, each) for each in parents))))
        if tree := self._tips.get(here.ref) or next(iter(found), ""):
            self._tips[here.ref] = self._scratch.commit(f"{tree}^{{tree}}", found)

    def _cherry_pick(self, here: Checkout, revisions: tuple[str, ...]) -> None:
        ends = [[self._resolve(here, end or "HEAD") for end in each.split("..")] for each in revisions]
        picked = ["..".join(each) for each in ends if all(each)]
        self._commit(here, ["HEAD"])
        self._note_copies(here, commits.named(self._repo, picked, self._scratch.env))

    def _rebase(self, here: Checkout, change: steps.Rebase) -> None:
        upstream, tip = self._resolve(here, change.upstream), self._tips.get(here.ref, "")
        onto = self._resolve(here, change.onto) if change.onto else upstream
        if not tip or not onto or (change.upstream and not upstream):
            return
        copied = self._listed([tip], [upstream] if upstream else [], [])
        fixes = (re.fullmatch(r"(?:(?:fixup|squash|amend)! )+(.+)", each.subject) for each in copied)
        fixed = {fix[1] for fix in fixes if fix and change.autosquash}
        self._commit(here, [onto])
        self._note_copies(here, [each for each in copied if each.subject not in fixed])

    def _note_copies(self, here: Checkout, originals: list[commits.GitCommit]) -> None:
        self._carried.update(each.id for each in originals)
        self._copies[self._tips.get(here.ref, "")] = originals

    def _skip(self, here: Checkout) -> None:
        """Foresee ``git rebase --skip``: the branch keeps every commit of its own but the skipped one."""
        skipped, branch = self._resolve(here, "REBASE_HEAD"), HEADS + here.branch
        if skipped and branch in self._tips:
            rebased = self._listed([self._tips[branch]], [self._tips[here.head]], [])
            self._carried.update(each.id for each in rebased if each.id != skipped)
            self._tips[branch] = self._tips[here.head]

    def _rename(self, old: str, new: str) -> None:
        self._set(HEADS + new, self._tips.pop(HEADS + old, ""))
        on_it = [each for each in self._checkouts.values() if each.branch == old]
        self._checkouts |= {each.head: replace(each, branch=new) for each in on_it}

    def _push(self, here: Checkout, change: steps.Push) -> None:
        for update in push_forecast.updates(change, self._config, here.branch, list(self._tips)):
            old, new = self._tips.get(update.ref, ""), self._resolve(here, update.source)
            if new and refs.is_remote(update.ref):
                self._pushed.add(new)
            if not update.source:
                self._tips.pop(update.ref, None)
            elif update.forced or not old or (new and not self._listed([old], [new], ["--max-count=1"])):
                self._set(update.ref, new)

    def _remove_worktree(self, root: str) -> None:
        for head in [head for head, checkout in self._checkouts.items() if checkout.root == root]:
            del self._checkouts[head]
            self._tips.pop(head, None)

    def _set(self, ref: str, commit: str) -> None:
        if commit:
            self._tips[ref] = commit

    def _resolve(self, here: Checkout, revision: str) -> str:
        """The commit that a revision will name by now; empty if there is none, or if it cannot be known."""
        if not revision or not known(revision):
            return ""
        name, suffix = re.split(r"(?=[~^])|$", revision, maxsplit=1)
        if upstream := re.fullmatch(r"(.*)@\{(?:u|upstream)\}", name):
            branch = here.branch if upstream[1] in ("", "HEAD") else upstream[1]
            name = self._ask(here, "--symbolic-full-name", f"{branch}@{{upstream}}") or UNKNOWN
        elif re.search(r"ORIG_HEAD|@\{", name) and self._tips != self._before.tips:
            return ""  # an earlier step has changed what it means
        spellings = (
            [here.ref] if name in ("HEAD", "@") else [each + name for each in ("", TAGS, HEADS, REMOTES)]
        )
        if tip := next((self._tips[ref] for ref in spellings if ref in self._tips), ""):
            return self._ask(here, f"{tip}{suffix}^{{commit}}") if suffix else tip
        return "" if name in ("HEAD", "@") else self._ask(here, f"{name}{suffix}^{{commit}}")

    def _parents(self, commit: str) -> list[str]:
        listed = commits.named(self._repo, filter(None, [commit]), self._scratch.env)
        return [parent for each in listed for parent in each.parents]

    def _ask(self, here: Checkout, *question: str) -> str:
        words = ("--verify", "-q", *question[:-1], "--end-of-options", question[-1])
        return os.fsdecode(try_git(here.root, "rev-parse", *words, env=self._scratch.env) or b"").strip()

    def _listed(self, tips: list[str], without: list[str], flags: list[str]) -> list[commits.GitCommit]:
        return list(commits.listed(self._repo, tips, without, flags, self._scratch.env))

    @cached_property
    def _config(self) -> Config:
        return Config(self._repo)


def may_drop_commits(change: steps.RefChange) -> bool:
    """Whether a step is worth a forecast. Git's settings can force a push that does not say so."""
    match change:
        case steps.MakeCommit(amends=amends):
            return amends
        case steps.Reset(target):
            return target != "HEAD"
        case steps.SetRef(overwrites=overwrites) | steps.RenameBranch(overwrites=overwrites):
            return overwrites
        case steps.ChooseBranch() | steps.OpenPullRequest() | steps.ApplyCommits():
            return False
    return not isinstance(
        change, steps.StageFiles | steps.ChangeIndex | steps.Merge | steps.CherryPick | steps.Abort
    )
