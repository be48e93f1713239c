"""Working out the applied version of each file, after HEAD or some branches have changed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from dibs import limits
from dibs.applied.record import Applied, ChangedBlob
from dibs.git import blobs, conversion, index
from dibs.git.blobs import Blob
from dibs.git.repo import Repo
from dibs.globs import glob
from dibs.system import files
from dibs.textdiff.content import Content
from dibs.textdiff.three_way import Clash, Merged, merge_lines
from dibs.textdiff.transplant import transplant, word_counts
from dibs.workspace.settings import LOCKFILES

Version = Blob | Content  # no file is ``Blob()``
Clashes = dict[str, Sequence[Clash]]  # by path

_FEW_BRANCHES = 3  # up to this many in one file, merging them all afresh takes no longer than avoiding it


def recombined(
    repo: Repo,
    before: Applied,
    after: Applied,
    strict: Collection[str] = (),
    exact: Mapping[str, Version] | None = None,
) -> tuple[Applied, Clashes]:
    """``after`` with its versions, and the files in which its branches clash with each other or with HEAD.

    Insertions at one place are all kept. In the ``strict`` paths they clash, unless the files had them already.
    ``exact`` has the versions that the caller knows.
    """
    old, new = _changes_by_path(before), _changes_by_path(after)
    known = {each.path: each for each in before.versions}
    in_head = {path: each.old for path, each in known.items() if before.head == after.head}
    if unknown := new.keys() - in_head.keys():
        in_head |= blobs.in_tree(repo, index.tree_of(repo, after.head), unknown)
    found: dict[str, Version] = {}
    clashes: Clashes = {}
    for path, changes in new.items():
        was = known.get(path)
        if exact and path in exact:
            found[path] = exact[path]
            continue
        if was and (was.old, old[path]) == (in_head[path], changes):
            found[path] = was.new
            continue
        merger = FileMerger(repo, path, was.new if was else None, joins=path not in strict)
        if was and any(each in changes for each in old[path]):
            found[path], merger = _with_least_change(merger, was, old[path], in_head[path], changes)
        else:
            found[path] = merger.combined(in_head[path], changes)
        if merger.clashes:
            clashes[path] = merger.clashes
            if was and is_lockfile(path):  # whole and out of date, until its tool has run
                found[path] = was.new
    stored = store(repo, after.head, found)
    return replace(
        after, versions=tuple(ChangedBlob(path, in_head[path], stored[path]) for path in new)
    ), clashes


def is_lockfile(path: str) -> bool:
    return glob.covers(LOCKFILES, path)


def merge_contents(
    path: str,
    before: Content | None,
    after: Content | None,
    onto: Content | None,
    *,
    order: Content | None = None,
    joins: bool,
) -> Merged:
    """Like ``transplant``. Where both sides have written at one place in a lockfile, only its tool can merge them."""
    if not is_lockfile(path):
        return transplant(path, before, after, onto, order=order, joins=joins)
    merged = merge_lines(before, onto, after)
    return replace(merged, content=onto) if merged.clashes else merged


def of_paths(repo: Repo, applied: Applied, paths: Collection[str]) -> dict[str, Blob]:
    """The applied version of each path, which is HEAD's where no branch changes it."""
    elsewhere = [path for path in paths if path not in applied.files]
    in_head = blobs.in_tree(repo, index.tree_of(repo, applied.head), elsewhere) if elsewhere else {}
    return {path: in_head[path] if path in in_head else applied.files[path] for path in paths}


def store(repo: Repo, commit: str, versions: Mapping[str, Version]) -> dict[str, Blob]:
    merged = {path: each for path, each in versions.items() if isinstance(each, Content)}
    written = conversion.store(repo, index.tree_of(repo, commit), merged) if merged else {}
    return {path: each if isinstance(each, Blob) else written[path] for path, each in versions.items()}


@dataclass
class FileMerger:
    """Merges versions of one file, and reads only those that it must."""

    repo: Repo
    path: str
    order: Version | None  # a version that shows how insertions at one place stand; None for the working file
    joins: bool
    clashes: list[Clash] = field(default_factory=list)
    read: dict[Blob, Content | None] = field(default_factory=dict)  # each takes a run of git

    def combined(self, start: Version, changes: Sequence[ChangedBlob]) -> Version:
        for change in changes:
            start = self.merge(change.old, change.new, start)
        return start

    def merge(self, before: Version, after: Version, onto: Version) -> Version:
        if onto in (before, after) or before == after:
            return after if onto == before else onto
        if any(isinstance(each, Blob) and each.is_submodule for each in (before, after, onto)):
            self.clashes.append(Clash())
            return onto
        old, new, target = map(self.content, (before, after, onto))
        merged = merge_contents(self.path, old, new, target, order=self._order(), joins=self.joins)
        self.clashes += merged.clashes
        return onto if merged.content == target else merged.content or Blob()

    def rewound(self, later: Version, earlier: Version) -> "FileMerger":
        """One that can place the lines of an ``earlier`` version, which ``order`` has in their ``later`` form."""
        if later == earlier:
            return self
        order = replace(self, joins=True, clashes=[]).merge(later, earlier, self._order() or Blob())
        return replace(self, order=order, clashes=[])

    def content(self, version: Version) -> Content | None:
        if not isinstance(version, Blob):
            return version
        if version not in self.read:
            self.read[version] = conversion.content_of(self.repo, self.path, version)
        return self.read[version]

    def _order(self) -> Content | None:
        if self.order is not None:
            return self.content(self.order)
        data = files.read_if_possible(self.repo.file(self.path)) or b""
        return Content(data) if len(data) <= limits.HISTORY_FILE_BYTES else None


def _with_least_change(
    afresh: FileMerger,
    was: ChangedBlob,
    old: Sequence[ChangedBlob],
    in_head: Blob,
    new: Sequence[ChangedBlob],
) -> tuple[Version, FileMerger]:
    """Changing the old version by just what is new leaves the other branches' lines exactly as they stand.

    But it would take out a line that two branches share, so it counts only if no word is missing from it.
    Where that is in doubt, it is compared with all the branches merged afresh, which costs a merge for each.
    """
    merger = replace(afresh, clashes=[])
    before = merger.combined(was.old, [each for each in old if each not in new])
    after = merger.combined(in_head, [each for each in new if each not in old])
    changed = merger.merge(before, after, was.new)
    if len(new) > _FEW_BRANCHES and not merger.clashes and _has_every_word(merger, changed, in_head, new):
        return changed, merger
    combined = afresh.combined(in_head, new)
    if merger.clashes:
        return combined, afresh
    if afresh.clashes or merger.content(before) == merger.content(after):
        return changed, merger
    if word_counts(merger.content(changed)) == word_counts(merger.content(combined)):
        return changed, merger
    return combined, afresh


def _has_every_word(
    merger: FileMerger, version: Version, in_head: Blob, changes: Sequence[ChangedBlob]
) -> bool:
    """Whether a version has just HEAD's words, with those that each change adds and without those that it removes."""
    words = cache(lambda each: word_counts(merger.content(each)))
    expected = Counter(words(in_head))
    for change in changes:
        expected.update(words(change.new))
        expected.subtract(words(change.old))
    return expected == word_counts(merger.content(version))


def _changes_by_path(applied: Applied) -> dict[str, list[ChangedBlob]]:
    """A stacked branch's changes follow those of the branch beneath it."""
    found = defaultdict(list)
    for branch in sorted(applied.branches, key=lambda each: (len(applied.stack_of(each.name)), each.name)):
        for change in branch.changes if branch.is_applied else ():
            found[change.path].append(change)
    return found
