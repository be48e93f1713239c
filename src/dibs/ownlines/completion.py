"""Own lines as ``commit`` and ``try`` take them: with the imports that they need, and derived files that match them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dibs.agents.identity import Actor, distinct
from dibs.branches.commits import short
from dibs.git.blobs import Blobs
from dibs.inbox import notified
from dibs.ownlines import refusals, selection
from dibs.ownlines.branch import placing
from dibs.ownlines.branch.destination import Destination
from dibs.ownlines.derived import advice, generated_files, kept_versions, lockfiles
from dibs.ownlines.derived.generated_files import Derivation
from dibs.ownlines.derived.relocking import CannotRelock
from dibs.ownlines.needs import closure, other_branches, sources, wording
from dibs.ownlines.needs.definitions import Need
from dibs.ownlines.selection import Contents, Part, Tangle
from dibs.ownlines.tree_version import TreeVersion
from dibs.ownlines.work import Scope, Work
from dibs.text import listing
from dibs.workspace import Place


class Completion:
    """Call its methods in the order in which they are defined. Nothing is parsed or run unless others have lines."""

    def __init__(self, work: Work, scope: Scope) -> None:
        self.work = work  # its parts come to include what is taken along
        self.contents: Contents = {}  # the changes to the destination, once they are placed
        self.unmatched: Contents = {}  # the own versions of lockfiles, where ``contents`` has the checkout's
        self._workspace, self._with_needed = work.checkout.workspace, scope.with_needed
        self._taken: list[Part] = []
        self._needs: list[Need] = []
        self._left_out: list[Derivation] = []
        self._notes: list[str] = []
        self._lockfiles: list[lockfiles.Lockfile] = []
        if work.applied.files or not all(map(work.is_own, work.roll.authors)):
            self._take_along()

    @property
    def taken_from(self) -> list[Actor]:
        """The authors whose lines ``--with-needed`` has taken along.

        An import that goes along by itself does not count.
        """
        return distinct(each for part in self._taken if self._with_needed for each in part.authors)

    def require_parted(self, outcome: str, *, may_leave_out: bool = True) -> None:
        if self.work.tangles:
            raise refusals.entangled(self.work, outcome, may_leave_out=may_leave_out, may_take_along=True)
        remade = {each.path for each in self._lockfiles}
        parts = (part for part in self.work.parts if may_leave_out and part.blame.path not in remade)
        if misplaced := list(filter(selection.is_out_of_order, parts)):
            raise refusals.out_of_order(misplaced)

    def leave_out_generated_files(self) -> None:
        """Leave out the generated files that were made from others' lines, unless the scope names them."""
        found = generated_files.from_others_lines(self.work)
        self._left_out = [each for each in found if each.path not in self.work.paths]
        paths = {each.path for each in self._left_out}
        parts = [part for part in self.work.parts if part.blame.path not in paths]
        tangles = [each for each in self.work.tangles if each.path not in paths]
        self.work = replace(self.work, parts=parts, tangles=tangles)

    def place(self, destination: Destination, outcome: str, entries: Blobs | None = None) -> None:
        """Raises ``Refused`` if own lines build on lines that the destination lacks."""
        work = self.work
        contents, unfit = placing.fitting(work, destination, entries or {})
        if unfit := [path for path in unfit if path not in {each.path for each in self._lockfiles}]:
            raise placing.refusal(work, destination, unfit, outcome)
        self.contents = {
            path: kept_versions.find(Place(self._workspace, path), own) or own
            for path, own in contents.items()
        }
        if parts := other_branches.parts_against(work, destination.tip, self.contents):
            self.contents = other_branches.with_growth(self.contents, parts, self._grown(parts, ()))

    def ask_once(self, caller: Actor) -> None:
        """Raises ``Refused`` for a need, or a generated file, that the caller has not been stopped over yet."""
        if notified.untold(self._workspace, caller, list(map(wording.topic, self._needs))):
            raise wording.refusal(self.work, self._needs)
        if notified.untold(self._workspace, caller, list(map(advice.topic, self._left_out))):
            raise advice.made_from_others_lines(self._left_out)

    def match_lockfiles(self, tip: str, outcome: str, *, must_match: bool = True) -> None:
        """Raises ``Refused`` if a lockfile's tool is missing or fails."""
        for lockfile in self._lockfiles:
            version = TreeVersion(self._workspace.repo, tip, dict(self.contents))
            try:
                made = lockfile.matched(version)
            except CannotRelock as reason:
                if self._with_needed:
                    made = lockfile.as_in_checkout(version)
                    self._notes.append(advice.taken_whole(lockfile, list(made)))
                elif must_match:
                    raise advice.unmatched(lockfile, str(reason), outcome) from None
                else:
                    made = {lockfile.path: lockfile.blame.current}
                    self.unmatched[lockfile.path] = self.contents.get(lockfile.path, lockfile.blame.base)
            in_tip = TreeVersion(self._workspace.repo, tip, {}).read(made)
            self.contents |= made
            for path in [path for path, each in made.items() if each and each.data == in_tip.get(path)]:
                del self.contents[path]

    def lacking(self) -> list[str]:
        return wording.lacking(self.work, self._needs)

    def warnings(self) -> Iterator[str]:
        yield from wording.taken_along(self._taken)
        yield from self.lacking()
        yield from self._notes
        yield from map(advice.left_out, self._left_out)
        yield from map(advice.regenerated, generated_files.from_own_lines(self.work))

    def tell_authors(self, caller: Actor, commit: str) -> None:
        """Tell the authors whose lines ``--with-needed`` has committed."""
        keys = {each.key for each in self.taken_from}
        replace(self.work, parts=self._taken, is_own=lambda each: each.key in keys).tell_authors(
            self._workspace,
            caller,
            lambda paths: (
                f"needed some of your lines in {listing(paths)}, and committed those as {short(commit)}. "
                "The rest is still yours to commit."
            ),
        )

    def _take_along(self) -> None:
        work, own = self.work, {part.blame.path: part for part in self.work.parts}
        changes, entangled = work.contents(), {each.path for each in work.tangles}
        self._lockfiles = [
            each for each in lockfiles.shared(work) if each.path in entangled or each.is_affected_by(changes)
        ]
        # Lines of a lockfile need not be parted, since its tool puts them right.
        tangles = [each for each in work.tangles if each.path not in {one.path for one in self._lockfiles}]
        parts = {each.path: own.get(each.path) or Part(each) for each in work.everyones}
        grown = self._grown(parts, tangles)
        self.work = replace(
            work, parts=list(filter(None, grown.values())), tangles=[] if self._with_needed else tangles
        )

    def _grown(self, parts: Mapping[str, Part], tangles: Sequence[Tangle]) -> dict[str, Part]:
        read, grown = sources.reader(self._workspace), dict(parts)
        if self._with_needed:
            grown = closure.with_all_needed(grown, tangles, read, {each.path for each in self._lockfiles})
        grown, needs = closure.with_imports(grown, read)
        self._taken += [more for path, part in grown.items() if (more := part - parts[path])]
        known = set(map(wording.topic, self._needs))
        self._needs += [
            each for each in needs if wording.topic(each) not in known and self._is_anothers(each)
        ]
        return grown

    def _is_anothers(self, need: Need) -> bool:
        """Whether the needed lines are someone else's, or a branch's. The caller may leave its own out, as with git."""
        return not all(map(self.work.is_own, need.authors)) or bool(wording.branches_with(self.work, need))
