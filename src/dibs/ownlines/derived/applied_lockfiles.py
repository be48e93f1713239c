"""A lockfile that several applied branches change, as its tool makes it for all their manifests together."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from dibs.applied import versions
from dibs.applied.record import Applied, ChangedBlob
from dibs.applied.versions import Clashes
from dibs.git import conversion
from dibs.git.repo import Repo
from dibs.ownlines.derived import package_managers, relocking
from dibs.ownlines.derived.relocking import CannotRelock
from dibs.ownlines.tree_version import TreeVersion
from dibs.text import printable
from dibs.textdiff.content import Content


def recombined(
    repo: Repo, before: Applied, after: Applied, strict: Collection[str] = ()
) -> tuple[Applied, Clashes, list[str]]:
    """Like ``versions.recombined``, but a lockfile never clashes.

    One whose tool cannot run stays as it was, and the last of the results has a notice of that.
    """
    after, clashes = versions.recombined(repo, before, after, strict)
    in_old_head = {each.path: each.old for each in before.versions}
    made = {
        each.path: content
        for each in after.versions
        if each.path in clashes
        and (content := _relocked(repo, after, each, is_new_in_head=in_old_head.get(each.path) != each.old))
    }
    stored = versions.store(repo, after.head, made)
    relocked = tuple(replace(each, new=stored.get(each.path, each.new)) for each in after.versions)
    others = {path: each for path, each in clashes.items() if not versions.is_lockfile(path)}
    notices = [
        f"Several branches change {printable(path)} at one place, and dibs could not run its package manager. "
        "So it may be out of date in the files, though each branch has its own. Run that tool before you rely on it."
        for path in sorted(clashes.keys() - others.keys() - made.keys())
    ]
    return replace(after, versions=relocked), others, notices


def _relocked(repo: Repo, applied: Applied, lockfile: ChangedBlob, *, is_new_in_head: bool) -> Content | None:
    """The tool keeps the pins that it starts from. So it starts from HEAD's, if upstream may have changed some."""
    path, starts = (
        lockfile.path,
        (lockfile.old, lockfile.new) if is_new_in_head else (lockfile.new, lockfile.old),
    )
    for start in filter(None, (conversion.content_of(repo, path, each) for each in starts)):
        if manager := package_managers.of_lockfile(path, start.data):
            on_branches = {
                each: conversion.content_of(repo, each, blob)
                for each, blob in applied.files.items()
                if not blob.is_submodule
            }
            project = relocking.inputs(manager, TreeVersion(repo, applied.head, on_branches))
            with suppress(CannotRelock):
                return replace(start, data=relocking.run(manager, path, project | {path: start.data})[path])
    return None
