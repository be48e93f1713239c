"""changes, blame, history and restore."""

import os
import sys
from dataclasses import replace

from dibs.applied import state
from dibs.claims.lease import describe_all
from dibs.cli.command import HELD, JSON, OK, Call, Command, Flag, Group, confirmed, print_json, warn
from dibs.errors import DibsError
from dibs.fleet import forgetting, naming, whole_blame
from dibs.ownlines import owners, restoring
from dibs.store import records
from dibs.text import clip, count, printable, printable_lines
from dibs.times import local_time, parse_instant
from dibs.worklog import changes, recovery, uncommitted
from dibs.worklog.recovery import Kept
from dibs.worklog.storage.history import Version
from dibs.worklog.storage.revisions import PERSON
from dibs.workspace import Place, patterns


def _changes(call: Call) -> int:
    found = changes.uncommitted(call.workspace)
    if call.options.mine:
        found = [each for each in found if each.is_by(call.actor)]
    if call.options.json:
        print_json([each.to_json() for each in found])
        return OK
    view, applied = call.workspace.local.snapshot(), state.load(call.workspace)
    by_author: dict[str, list[str]] = {}
    for each in found:
        for name, share in zip(each.names, each.shares, strict=True):
            counts = f"  +{share.added} -{share.deleted}" if share.added or share.deleted else ""
            doubt = "  (unsure)" if share.uncertain else ""
            heading = name + owners.errand(view, applied, share.author)
            by_author.setdefault(heading, []).append(f"  {each.code} {printable(each.path)}{counts}{doubt}")
    lines = [line for name, rows in by_author.items() for line in (f"{name}:", *rows)]
    print("\n".join(lines) or "No uncommitted changes.")
    return OK


def _blame(call: Call) -> int:
    place = patterns.own_place(call.workspace, call.operands[0])
    if os.path.isdir(place.file) and not os.path.islink(place.file):
        raise DibsError(f"{clip(call.operands[0], 200)} is a folder; name a file, or see `dibs changes`")
    if call.options.all:
        return _blame_all(call, place)
    found = [
        line
        for file in uncommitted.blame_files(place.workspace, PERSON, [place.path], save=False)
        for line in changes.lines_of(file)
    ]
    if not found and not os.path.lexists(place.file):
        raise DibsError(f"there is no file {clip(call.operands[0], 200)}")
    if call.options.json:
        print_json([line.to_json() for line in found])
        return OK
    print("\n".join(changes.described(found)) or f"No line of {printable(place.path)} is uncommitted.")
    return OK


def _blame_all(call: Call, place: Place) -> int:
    found = whole_blame.blame(place)
    if call.options.json:
        print_json([line.to_json() for line in found])
    else:
        print("\n".join(whole_blame.rows(found)) or f"{printable(place.path)} is empty.")
    return OK


def _forget(call: Call) -> int:
    place = patterns.own_place(call.workspace, call.operands[0])
    done = forgetting.forget(place, call.viewer)
    print(f"Removed {count(done.versions, 'version')} of {printable(place.path or '.')}.")
    for left in done.left:
        warn(left)
    return OK


def _history(call: Call) -> int:
    workspace = call.workspace
    place = patterns.own_place(workspace, call.operands[0]) if call.operands else None
    versions = recovery.listed(place.workspace if place else workspace, place)
    if call.options.json:
        print_json([records.dump(version) for version in versions])
    else:
        print("\n".join(map(_row, versions)) or "No version is kept.")
    return OK


def _show(call: Call) -> int:
    data = recovery.find(call.workspace, call.operands[0]).read()
    if sys.stdout.isatty():
        print(printable_lines(data.decode("utf-8", "replace")))
    else:
        sys.stdout.buffer.write(data)
    return OK


def _restore(call: Call) -> int:
    workspace, actor = call.workspace, call.viewer
    chosen = _chosen(call)
    if conflicts := recovery.claims_against(workspace, actor, chosen):
        print("\n".join(["Nothing was restored:", *describe_all(conflicts, workspace.store.snapshot().now)]))
        return HELD
    if call.options.by or call.options.dry_run:
        rows = [_row(replace(kept.version, path=_whereto(call, kept))) for kept in chosen]
        print(
            "\n".join(
                [f"To restore, {count(len(chosen), 'file')}:", *rows, *restoring.taken_out(actor, chosen)]
            )
        )
        if call.options.dry_run or not chosen or not (call.options.yes or confirmed("Restore these?")):
            return OK
    replaced = recovery.restore(actor, chosen)
    for kept in chosen:
        version = replaced.pop(kept.place.file, "")
        way_back = f" What it replaced is version {version}." if version else ""
        print(f"Restored {printable(_whereto(call, kept))}.{way_back}")
    for file, version in replaced.items():
        path = printable(os.path.relpath(file, workspace.repo.root))
        print(f"Removed {path}, which was in the way. It is version {version}.")
    return OK


def _whereto(call: Call, kept: Kept) -> str:
    path, origin = kept.place.seen_from(call.workspace.repo.root), kept.version.worktree
    return path if origin == kept.place.workspace.repo.root else f"{path} (from {origin}, which is gone)"


def _chosen(call: Call) -> list[Kept]:
    name, before = naming.as_recorded(call.workspace, call.options.by), call.options.before
    if bool(call.operands) == bool(name) or (before and not name):
        raise DibsError("name either versions, as in `dibs restore 1f3a9c07`, or --by NAME [--before TIME]")
    if call.operands:
        return [recovery.find(call.workspace, each) for each in call.operands]
    if versions := recovery.latest_by(
        call.workspace, name, parse_instant(before) if before else float("inf")
    ):
        versions, left_out = restoring.sparing_commits(versions)
        for line in left_out:
            print(line)
        return versions
    raise DibsError(f"no version by {name} is kept from before then; `dibs history` lists them all")


def _row(version: Version) -> str:
    at, agent = local_time(version.at), clip(naming.author_of(version.agent), 200)
    return f"{clip(version.id, 16)}  {at}  {agent:24} {version.size:>8} B  {printable(version.path)}"


COMMANDS = [
    Command(
        "changes",
        "List this checkout's uncommitted files and count their lines, by author.",
        "dibs changes --mine",
        _changes,
        "",
        (Flag("--mine", "only your own"), JSON),
        group=Group.OTHERS,
    ),
    Command(
        "blame",
        "Show who wrote each uncommitted line of a file.",
        "dibs blame src/app.py",
        _blame,
        "PATH",
        (Flag("--all", "committed lines too, each with the agent and the task behind it"), JSON),
        group=Group.OTHERS,
    ),
    Command(
        "history",
        "List the kept versions of files, newest first.",
        "dibs history src/app.py",
        _history,
        "[PATH]",
        (JSON,),
        group=Group.RECOVERY,
    ),
    Command(
        "history show",
        "Print a kept version.",
        "dibs history show 1f3a9c07",
        _show,
        "ID",
        group=Group.RECOVERY,
    ),
    Command(
        "history forget",
        "Remove the kept versions of a file or folder, and what is known of its authors.",
        "dibs history forget .env",
        _forget,
        "PATH",
        group=Group.RECOVERY,
    ),
    Command(
        "restore",
        "Put kept versions back, first keeping what they replace.",
        "dibs restore --by alice --before 10m",
        _restore,
        "[ID...]",
        (
            Flag("--by", "the last version of each file that this agent wrote", "NAME"),
            Flag("--before", "with --by: before this time, or this long ago", "TIME"),
            Flag("--dry-run", "only show which"),
            Flag("--yes", "do not ask"),
        ),
        group=Group.RECOVERY,
    ),
]
