"""What has happened between two states of the refs: it is recorded, and both sides hear of any loss."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from dibs import journal
from dibs.agents.identity import Actor
from dibs.branches import checkouts, dropping, intent, makers, new_commits, notices, refs, taking_back
from dibs.branches.checkouts import Operation
from dibs.branches.dropping import Drop, Moves
from dibs.branches.makers import Made, Makers
from dibs.branches.notices import Loss
from dibs.branches.refs import HEADS, Checkout, Refs
from dibs.branches.suspects import Suspects, actors_of, word
from dibs.branches.taking_back import Proposal
from dibs.git import index
from dibs.git.config import Config
from dibs.git.run import GitError
from dibs.inbox import alerts
from dibs.worklog.revisions import PERSON
from dibs.workspace import Workspace

_COMMITS_CHECKED = 3  # of those that one command makes in a checkout, for lines that they take back
_REWRITING = (r"--amend|\b(reset|rebase|branch|update-ref|push)\b", r"\bgit\b")
_SWITCHING = (r"\b(switch|checkout|bisect|rebase)\b", r"\bgit\b")


class Comparison:
    def __init__(self, workspace: Workspace, before: Refs, after: Refs) -> None:
        self._workspace, self._repo, self._before, self._after = workspace, workspace.repo, before, after
        self._view = workspace.local.snapshot()
        self._suspects = Suspects(self._view)

    def act(self) -> None:
        known = makers.load(self._view)
        found = list(new_commits.find(self._repo, self._before, self._after, known, self._suspects))
        new_work = [made for made, is_new in found if is_new]
        self._record([made for made, _ in found], new_work)
        losses = [*self._removed_worktrees(), *self._aborted_operations()]
        with suppress(GitError):  # a damaged object must not keep the refs from being saved
            losses += self._dropped(makers.load(self._workspace.local.snapshot()))
            losses += self._taken_back(new_work)
        for loss in losses:
            with self._workspace.local.transaction() as transaction:
                alerts.send_all(transaction, notices.messages(loss))
            by = loss.by[0] if len(loss.by) == 1 else Actor("uncertain") if loss.by else PERSON
            journal.record(self._workspace, loss.event, by, **loss.details)

    def _record(self, made: list[Made], new_work: list[Made]) -> None:
        switches = list(self._switches())
        started = {
            each: self._operation(each)
            for old, each in self._kept()
            if each.operation not in ("", old.operation)
        }
        if not (made or switches or started):
            return
        with self._workspace.local.transaction() as transaction:
            makers.save(transaction, made)
            for old, new, by, under in switches:
                checkouts.note_switch(transaction, old, new, by, under)
            for checkout, operation in started.items():
                checkouts.note_operation(transaction, checkout, operation)
            for each in new_work:
                if not each.uncertain and (there := self._checkout_at(each.worktree)):
                    checkouts.accept_branch(transaction, each.makers[0], there)
        if new_work:
            makers.add_to_journal(self._workspace, new_work)

    def _kept(self) -> Iterator[tuple[Checkout, Checkout]]:
        """Each checkout as it was and as it is. A new one was just as it is, but for a stopped operation."""
        for head, new in self._after.checkouts.items():
            yield self._before.checkouts.get(head) or replace(new, operation=""), new

    def _checkout_at(self, root: str) -> Checkout | None:
        return next((each for each in self._after.checkouts.values() if each.root == root), None)

    def _by(self, root: str, *clues: str) -> tuple[Actor, ...]:
        return actors_of(self._suspects.of(root, clues))

    def _switches(self) -> Iterator[tuple[Checkout, Checkout, tuple[Actor, ...], list[Actor]]]:
        for old, new in self._kept():
            is_renamed = HEADS + old.branch not in self._after.tips and new.ref not in self._before.tips
            there = self._workspace.at_root(new.root) if old.branch != new.branch else None
            if there and not (is_renamed and not old.is_detached):
                yield old, new, self._by(new.root, *_SWITCHING), checkouts.workers(there)

    def _operation(self, checkout: Checkout) -> Operation:
        there = self._workspace.at_root(checkout.root)
        by = self._by(checkout.root, word(checkout.operation), r"\bpull\b", r"\bgit\b")
        return Operation(
            checkout.operation, by, checkouts.incoming(there, checkout.operation) if there else ""
        )

    def _aborted_operations(self) -> Iterator[Loss]:
        for old, new in self._kept():
            branch = HEADS + old.branch
            went_nowhere = (
                branch in self._after.tips and self._before.tips.get(branch) == self._after.tips[branch]
            )
            if went_nowhere and not new.operation and (operation := checkouts.operation(self._view, old)):
                by = self._by(new.root, r"--abort|\breset\b", r"\bgit\b")
                if owners := makers.others_among(self._view, operation.started_by, by):
                    yield notices.of_abort(by, owners, operation, new)

    def _removed_worktrees(self) -> Iterator[Loss]:
        for old in (
            each for head, each in self._before.checkouts.items() if head not in self._after.checkouts
        ):
            by = self._by("", word(old.root.rpartition("/")[2]), r"\b(worktree|rm)\b")
            if residents := makers.others_among(self._view, checkouts.residents(self._view, old.root), by):
                tip = self._before.tips.get(old.ref, "")
                yield notices.of_worktree(by, residents, old, tip, has_branch=old.ref in self._after.tips)

    def _dropped(self, known: Makers) -> Iterator[Loss]:
        """A ref that has only gained recorded commits is left out, which spares most commits and pushes a git."""
        tips = self._after.tips
        left = {
            ref: old for ref, old in self._before.tips.items() if not known.leads_back(tips.get(ref, ""), old)
        }
        drops = dropping.dropped(
            self._repo, self._view, Moves(replace(self._before, tips=left), self._after), []
        )
        for ref, group in groupby(sorted(drops, key=lambda drop: drop.ref), lambda drop: drop.ref):
            by, remote = self._dropped_by(ref), refs.remote_and_branch(ref)[0]
            lost = [each for drop in group if (each := self._of_others(drop, known, by)).owners]
            if lost and (not remote or remote in Config(self._repo).remotes()):
                yield notices.of_drops(by, lost, still_there=self._changes_remain(lost[-1]))

    def _dropped_by(self, ref: str) -> tuple[Actor, ...]:
        if not refs.is_remote(ref):
            checkout = self._after.checkout_of(ref)
            return self._by(checkout.root if checkout else "", *_REWRITING, word(refs.short_name(ref)))
        commands = self._suspects.of("", (r"\bpush\b", word(refs.remote_and_branch(ref)[1])))
        if ref in self._after.tips:
            return actors_of(commands) if new_commits.was_pushed(self._repo, ref) else ()
        return actors_of(
            call for call in commands if "push" in call.ticket.command or "prune" not in call.ticket.command
        )

    def _of_others(self, drop: Drop, known: Makers, by: tuple[Actor, ...]) -> Drop:
        made = known.of(drop.commit) or Made()
        return replace(drop, owners=tuple(makers.concerned(self._view, made, by if len(by) == 1 else ())))

    def _changes_remain(self, drop: Drop) -> bool:
        """Whether the commit was amended or squashed into another, or a reset has left its changes in the files."""
        if not drop.new_tip or refs.is_remote(drop.ref):
            return False
        if dropping.has_changes_of(self._repo, drop.new_tip, drop.commit.id):
            return True
        checkout = self._after.checkout_of(drop.ref)
        there = checkout and self._workspace.at_root(checkout.root)
        return bool(there and taking_back.files_match(there.repo, drop.commit))

    def _taken_back(self, new_work: list[Made]) -> Iterator[Loss]:
        by_id = {made.commit.id: made for made in new_work if len(made.commit.parents) == 1}
        for checkout in self._after.checkouts.values():
            tip, changed_since = self._after.tips.get(checkout.ref, ""), set[str]()
            for _ in range(_COMMITS_CHECKED):
                if not (made := by_id.get(tip)) or not (there := self._workspace.at_root(checkout.root)):
                    break
                if not made.commit.subject.startswith("Revert "):
                    yield from self._taken_back_by(there, made, self._after.tips[checkout.ref], changed_since)
                tip, changed_since = made.commit.parents[0], changed_since | {*made.commit.paths}

    def _taken_back_by(
        self, there: Workspace, made: Made, head: str, changed_since: set[str]
    ) -> Iterator[Loss]:
        [parent] = made.commit.parents
        changes = index.between(there.repo, parent, made.commit.id)
        changes = {path: each for path, each in changes.items() if path not in changed_since}
        proposal = Proposal(parent, changes, taking_back.drift_of(there.repo, head))
        known = makers.load(self._view)
        for found in intent.accidents(there, made.makers[0], proposal):
            theirs = filter(None, map(known.of, found.commits))
            owners = {
                each: None for old in theirs for each in makers.concerned(self._view, old, made.makers[:1])
            }
            yield notices.of_taken_back(made, list(owners), found)
