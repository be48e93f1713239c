"""The ignored files that a shell command will visibly replace or remove: refusing that once, and keeping them."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from filecmp import cmp

from dibs import limits
from dibs.agents import calls
from dibs.errors import DibsError
from dibs.events import ToolCall, Write, WriteKind
from dibs.git import artifacts, status
from dibs.git.repo import Repo, enclosing
from dibs.guards import ignored_files as guard
from dibs.guards.objection import Objection
from dibs.hooks.context import Hook
from dibs.shell.command import ParsedCommand
from dibs.shell.effects import GitAction, GitKind
from dibs.shell.ref_steps import RemoveWorktree
from dibs.system import paths
from dibs.text import listing
from dibs.worklog.ignored import inventory, search, survey
from dibs.worklog.loss_notices import way_back
from dibs.worklog.overwrite.protection import Roster
from dibs.worklog.record.tracking import TrackedCheckout
from dibs.worklog.storage import copies, history, logs
from dibs.workspace import Place, Workspace


@dataclass(frozen=True)
class _WrittenPath:
    """A file or folder that the command writes."""

    path: str  # absolute and real
    kind: WriteKind
    loses_content: bool = True  # not if it is changed in place, moved or stashed
    by_git: bool = False
    content: str | None = None  # what it writes there, if that is spelled out


@dataclass(frozen=True)
class _Doomed:
    """An ignored file whose content the command will drop."""

    size: int
    is_guarded: bool


class IgnoredFilesReview:
    def __init__(
        self, hook: Hook, call: ToolCall, command: ParsedCommand, checkouts: Mapping[Repo, TrackedCheckout]
    ) -> None:
        """``checkouts`` have just been recorded and surveyed."""
        self._hook, self._call, self._command = hook, call, command
        self._ignored = {
            repo: search.indexed(each.workspace, each.status.ignored) for repo, each in checkouts.items()
        }
        self._written: dict[Repo, dict[str, WriteKind]] = {}
        self._doomed: dict[Place, _Doomed] = {}
        self._unsearched: list[Place] = []
        self._workspaces: dict[Repo, Workspace] = {}
        for target in dict.fromkeys(_written_paths(command)):
            for place in self._places(target):
                self._note(place, target)

    def objection(self) -> Objection | None:
        guarded = {place: each.size for place, each in self._doomed.items() if each.is_guarded}
        sizes = {self._shown(place): size for place, size in guarded.items()}
        sizes |= {f"{self._shown(place)}/": limits.REPLACED_FILE_BYTES + 1 for place in self._unsearched}
        is_clean = any(
            isinstance(each, GitAction) and each.kind == GitKind.CLEAN for each in self._command.effects
        )
        return guard.check(sizes, self._call.command, is_clean=is_clean)

    def go_ahead(self) -> None:
        """Keep what the command will drop, and tell the caller how to get back what it did not make."""
        versions: dict[Place, str] = {}
        for repo, written in self._written.items():
            workspace = self._workspaces[repo]
            inventory.announce(workspace, calls.key_of(self._hook.actor, self._call), written)
            versions |= _kept(workspace, [place for place in self._doomed if place.workspace is workspace])
        for state in {place.workspace.state for place in versions}:
            guarded = {
                self._shown(place): version
                for place, version in versions.items()
                if place.workspace.state == state and self._doomed[place].is_guarded
            }
            if guarded:
                self._hook.notices.append(
                    f"This drops ignored files that you did not make.{way_back(state, guarded)}"
                )
        if self._unsearched:
            self._hook.notices.append(
                f"Too many files to keep are in {listing(map(self._shown, self._unsearched))}."
            )

    def _places(self, target: _WrittenPath) -> Iterator[Place]:
        """Where the path lies, and the root of each worktree that lies within it."""
        here = self._hook.workspace
        repo = next(enclosing(target.path), None)
        is_folder = target.kind == WriteKind.REMOVE and os.path.isdir(target.path)
        inner = [*here.repo.worktrees(), *(each.repo for each in here.submodules())] if is_folder else []
        within = [each for each in inner if paths.relative(each.root, target.path) is not None]
        for each in dict.fromkeys(filter(None, (repo, *within))):
            workspace = self._workspaces.setdefault(each, here.at(each))
            # A repository that is removed whole takes its history along.
            if workspace.is_in_use() and paths.relative(each.common_dir, target.path) is None:
                yield Place(workspace, paths.relative(target.path, each.root) or "")

    def _note(self, place: Place, target: _WrittenPath) -> None:
        workspace, repo = place.workspace, place.workspace.repo
        if repo not in self._ignored:
            self._ignored[repo] = {}
            with suppress(DibsError, OSError):  # as when git fails there, which is reported
                outermost = status.read(repo.root, timeout=max(workspace.time_left(), 0.1)).ignored
                self._ignored[repo] = search.indexed(workspace, outermost)
                survey.run(workspace, outermost)
        if not (ignored := search.ignored_within(place, self._ignored[repo])):
            return
        found = search.search(workspace, ignored, limits.REMOVED_FILES, limits.REMOVED_FILES)
        known = inventory.load(view := workspace.local.snapshot(), workspace)
        self._written.setdefault(repo, {}).update(
            {path: target.kind for path in known if place.contains(path)}
        )
        if not target.loses_content:
            return

        def is_own(path: str) -> bool:
            return inventory.is_made_by(view, inventory.entry_for(known, path), self._hook.actor)

        self._unsearched += [
            Place(workspace, path.rstrip("/")) for path in found.unsearched if not is_own(path)
        ]
        for path, on_disk in found.files.items():
            file = Place(workspace, path)
            is_dropped = on_disk.size and not search.keeps_its_lines(file, target.content)
            if is_dropped and not artifacts.is_compiled(file.file, search.sample_of(file.file)):
                is_spare = not place.path and _is_spare_in_a_worktree(file)
                is_guarded = not (is_own(path) or is_spare or self._is_guarded_as_unseen(file, target))
                self._doomed[file] = _Doomed(on_disk.size, is_guarded)

    def _is_guarded_as_unseen(self, place: Place, target: _WrittenPath) -> bool:
        """Whether the unseen-change guard will judge this write, so that the caller is not refused twice."""
        view = place.workspace.local.snapshot()
        if target.by_git or not (log := logs.load(view, place)):
            return False
        writer, removing = self._hook.life_in(place.workspace), target.kind == WriteKind.REMOVE
        return bool(
            log.refusal_of(writer.actor.key) or Roster(view).to_be_seen(log, writer, removing=removing)
        )

    def _shown(self, place: Place) -> str:
        return place.seen_from(self._hook.workspace.repo.root)


def _written_paths(command: ParsedCommand) -> Iterator[_WrittenPath]:
    saved: set[str] = set()  # moved out of harm's way earlier in the command
    for effect in command.effects:
        if isinstance(effect, Write):
            is_removal = effect.kind == WriteKind.REMOVE
            path = paths.real_or_link(effect.path) if is_removal else paths.real(effect.path)
            if effect.moved_to:
                saved.add(path)
            is_whole = effect.kind in (WriteKind.REPLACE, WriteKind.REMOVE)
            if os.path.lexists(path):
                yield _WrittenPath(
                    path,
                    effect.kind,
                    is_whole and saved.isdisjoint(paths.ancestors(path)),
                    content=effect.content,
                )
        elif not os.path.isdir(effect.cwd):
            continue
        elif effect.kind == GitKind.CLEAN and {"-x", "-X"} & {*effect.arguments}:
            for path in status.would_clean(paths.real(effect.cwd), effect.arguments):
                yield _WrittenPath(
                    path, WriteKind.REMOVE, saved.isdisjoint(paths.ancestors(path)), by_git=True
                )
        elif effect.kind == GitKind.STASH and "all" in effect.options:
            for repo in list(enclosing(paths.real(effect.cwd)))[:1]:
                for path in status.read(repo.root).ignored:
                    yield _WrittenPath(
                        os.path.normpath(repo.file(path)), WriteKind.MODIFY, loses_content=False
                    )
    for step in command.ref_steps:
        if isinstance(step.change, RemoveWorktree) and os.path.isdir(step.change.root):
            yield _WrittenPath(step.change.root, WriteKind.REMOVE, by_git=True)


def _is_spare_in_a_worktree(place: Place) -> bool:
    """Whether a worktree's file is there only for its hooks, or is a copy of another checkout's."""
    twins = (each.file(place.path) for each in place.workspace.repo.other_checkouts())
    is_readable = os.access(place.file, os.R_OK)
    return search.is_hook_file(place) or any(
        is_readable and os.access(twin, os.R_OK) and cmp(twin, place.file, shallow=False) for twin in twins
    )


def _kept(workspace: Workspace, doomed: list[Place]) -> dict[Place, str]:
    """The id of a version for each file. It is empty where the file could not be kept."""
    if not doomed:
        return {}
    known = inventory.load(workspace.local.snapshot(), workspace)
    listed = history.restorable(workspace.state, [each.version for each in known.values()])
    versions = {place: known[place.path].version for place in doomed if place.path in known}
    stored = copies.store_all(place for place in doomed if versions.get(place) not in listed)
    with workspace.local.transaction() as transaction:
        copies.add_to_history(workspace.state, transaction, list(filter(None, stored.values())))
    return versions | {place: version.id if version else "" for place, version in stored.items()}
