"""Definitions that one agent has renamed, removed or given other parameters, while another's lines use them."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby, pairwise

from dibs.agents.identity import Actor
from dibs.git import blobs
from dibs.git.repo import Repo
from dibs.ownlines.needs import sources
from dibs.text import clip
from dibs.textdiff import lines
from dibs.textdiff.syntax import references
from dibs.textdiff.syntax.names import Definition, FileNames
from dibs.worklog.blame.contents import Contents
from dibs.worklog.storage import objects
from dibs.worklog.storage.revisions import Cause, FileLog, Revision
from dibs.worklog.uncommitted import blame_file
from dibs.workspace import Workspace

_Name = tuple[str, ...]  # a definition's, behind those of its classes

_STEPS_TRIED = 3
# As in ``*rest``, ``...rest``, ``name?``, ``name=1`` and ``name:int=1``, but not ``name:Iterator<Item=u8>``.
_OPTIONAL = re.compile(r"\*|\.\.\.|\w+\?|\w+(:[^=<]+(<.*>)?)?=(?!>)")
_PACKAGES_AS_FOLDERS = (".go", ".java")
_NAMED_BY_FOLDER = ("__init__", "index", "mod", "lib")


@dataclass(frozen=True)
class AuthoredFile:
    """A file that an agent has written in, in some worktree."""

    workspace: Workspace
    log: FileLog
    author: Actor

    @property
    def path(self) -> str:
        return self.log.path

    def text(self) -> str:
        return lines.decode(Contents(self.workspace).data(self.log.content, self.path) or b"") or ""

    @cached_property
    def changed_names(self) -> list[tuple[Revision, frozenset[_Name]]]:
        """The definitions that the author has changed, each set with the revision that had them as they were."""
        where = self.workspace.repo, self.workspace.state, self.path
        steps = _steps(self.log, self.author)
        return [(step[0], names) for step in steps if (names := _names_changed(*where, step))]


@dataclass(frozen=True)
class StaleUse:
    """An own line that uses a definition as it was."""

    line: int  # from 1
    name: str
    what: str  # what has been done to the definition, as in "renamed f to g"


def may_use(user: AuthoredFile, text: str, definer: AuthoredFile) -> bool:
    """Judged by the paths and the user's text alone, so that unrelated files are never parsed."""
    folder, name = posixpath.split(definer.path)
    stem, ending = posixpath.splitext(name)
    if user.path == definer.path or (
        ending in _PACKAGES_AS_FOLDERS and posixpath.dirname(user.path) == folder
    ):
        return True
    if stem in _NAMED_BY_FOLDER or ending == ".go":
        stem = posixpath.basename(folder)
        if not stem or user.path.startswith(f"{folder}/"):
            return True
    return stem in text and bool(re.search(rf"(?<!\w){re.escape(stem)}(?!\w)", text))


def stale_uses(user: AuthoredFile, text: str, definer: AuthoredFile) -> list[StaleUse]:
    """``text`` is the user's file. One use for each definition."""
    found: dict[str, list[StaleUse]] = {}
    words = sources.words_in(text) if definer.changed_names else set()
    for earlier, made in definer.changed_names:
        if not (used := {name for name in made if name[-1] in words}):
            continue
        old, now = (_names_at(definer.workspace, definer.path, each) for each in (earlier, definer.log.last))
        # Others may have changed the file since.
        changes = {name: what for name, what in _changes(old, now) if name in used} if old and now else {}
        if old and changes:
            using = sources.names_of_text(user.path, text)
            for each in references.find(using, old, sources.reader(user.workspace)) if using else ():
                if what := changes.get(each.definition.name):
                    name = ".".join(each.definition.name)
                    found.setdefault(name, []).append(StaleUse(each.line + 1, name, what))
    own = _own_lines(user) if found else set()
    return [use for uses in found.values() for use in [each for each in uses if each.line in own][:1]]


def _steps(log: FileLog, author: Actor) -> list[tuple[Revision, Revision]]:
    """The file before and after the author's changes: each unbroken run of them, and the last few by themselves."""
    authors = (author.key,)

    def is_authors(pair: tuple[Revision, Revision]) -> bool:
        return pair[1].authors == authors and pair[1].cause != Cause.GIT and not pair[1].undone

    runs = [list(run) for is_own, run in groupby(pairwise(log.revisions), is_authors) if is_own]
    whole = [(run[0][0], run[-1][1]) for run in runs[:1] + runs[-_STEPS_TRIED:]]
    steps = whole + [pair for run in runs[-1:] for pair in run[-_STEPS_TRIED:]]
    return [(before, after) for before, after in dict.fromkeys(steps) if before.content]


@lru_cache(maxsize=1024)  # a server is asked about every neighbour's changes after every edit
def _names_changed(repo: Repo, state: str, path: str, step: tuple[Revision, Revision]) -> frozenset[_Name]:
    old, new = (_names_at(Workspace(repo, state, repo.root), path, each) for each in step)
    return frozenset(name for name, _ in _changes(old, new)) if old and new else frozenset()


def _names_at(workspace: Workspace, path: str, revision: Revision) -> FileNames | None:
    """None if the content has been pruned. Git is asked only for one that it may have brought."""
    if not revision.content:
        return sources.names_of_text(path, "")
    if revision.cause in (Cause.GIT, Cause.FOUND) or objects.has(workspace.state, revision.content):
        data = Contents(workspace).data(revision.content, path)
        return None if data is None else sources.names_of_text(path, lines.decode(data) or "")
    return None


def _changes(old: FileNames, new: FileNames) -> Iterator[tuple[_Name, str]]:
    was, now = _by_name(old), _by_name(new)
    imported = {each.name for each in new.imports}
    for name, versions in was.items():
        shown, first = clip(".".join(name), 100), versions[0]
        if name in now:
            # An added overload changes no call.
            is_kept = all(any(_takes_calls_of(each, one) for each in now[name]) for one in versions)
            if first.kind == now[name][0].kind == "function" and not is_kept:
                parameters = clip(", ".join(now[name][0].parameters), 200)
                yield name, f"changed the parameters of {shown} to ({parameters})"
        elif name[:1] not in imported and (len(name) == 1 or name[:-1] in now):
            successor = _successor(first, [each for each in new.definitions if each.name not in was])
            yield name, f"renamed {shown} to {clip(successor, 100)}" if successor else f"removed {shown}"


def _takes_calls_of(new: Definition, old: Definition) -> bool:
    """Whether it has the old parameters, and behind those only ones that a call may leave out."""
    shared = old.parameters
    if shared[-1:] == new.parameters[-1:] and "".join(shared[-1:]).startswith("**"):
        shared = shared[:-1]
    added = new.parameters[len(shared) :]
    return new.parameters[: len(shared)] == shared and all(map(_OPTIONAL.match, added))


def _by_name(names: FileNames) -> dict[_Name, list[Definition]]:
    found: dict[_Name, list[Definition]] = {}
    for each in names.definitions:
        found.setdefault(each.name, []).append(each)
    return found


def _successor(gone: Definition, added: Sequence[Definition]) -> str:
    """The one new definition that differs only in its name, as far as its outline shows."""

    def outline(definition: Definition) -> object:
        return definition.kind, definition.name[:-1], definition.parameters, len(definition.lines)

    alike = [each for each in added if outline(each) == outline(gone)]
    alike = [each for each in alike if each.line == gone.line] or (alike if gone.parameters else [])
    return alike[0].name[-1] if len(alike) == 1 else ""


def _own_lines(file: AuthoredFile) -> set[int]:
    base = blobs.listed(file.workspace.repo, "HEAD", [file.path])[file.path]
    blame = blame_file(Contents(file.workspace), file.log, base)
    present = enumerate((line for line in blame.lines if line.present), 1)
    key = file.author.key
    return {
        at for at, line in present if line.changed and any(each.key == key for each in blame.authors(line))
    }
