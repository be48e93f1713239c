"""What each part below the hooks costs a running server, in a quiet repository and in a crowded one."""

import itertools
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.timing import Row, medians, report, repository, run, sealed
from dibs.agents import presence
from dibs.agents.identity import inside_host, outside_host
from dibs.claims import leases
from dibs.claims.lease import Lease
from dibs.events import Session
from dibs.fleet import hints
from dibs.inbox import alerts, delivery, notes
from dibs.store import ALERTS, NOTES, records
from dibs.times import sortable_time
from dibs.workspace import Workspace, patterns

ROUNDS = 200
TEXT = "x = 1\n" * 200
FILES = {f"src/app/module{number}.py": TEXT for number in range(ROUNDS + 2)}
SHAPES = ["src/p#/**", "src/**/gen#/*.py", "**/*.ext#", "src/{a#,b#}/**"]


def lease(number: int, pattern: str) -> Lease:
    return Lease(
        f"id{number}",
        f"agent{number}",
        (pattern,),
        expires_at=time.time() + 7200,
        ttl_ms=7_200_000,
        named=True,
    )


def add_worktrees_and_claims(root: Path, claims: int = 10_000) -> None:
    for number in range(20):
        run(root, "git", "worktree", "add", "-q", f"../worktree{number}")
    with Workspace.open(str(root)).store.transaction() as transaction:
        for number in range(claims):
            leases.save(transaction, lease(number, SHAPES[number % 4].replace("#", str(number))))


def crowd(root: Path) -> None:
    """20 worktrees, 10,000 claims, 10,000 notes, 1,000 agents and 500 alerts that have been heard."""
    add_worktrees_and_claims(root)
    workspace = Workspace.open(str(root))
    with workspace.store.transaction() as transaction:
        for number in range(10_000):
            note = notes.Note(str(number), "bob", "hello", transaction.now - 100 + number / 1000, "carol")
            transaction.put(NOTES, f"{sortable_time(note.created_at)}-{note.id}", note.to_json())
        for number in range(1000):
            presence.touch(workspace, transaction, outside_host(f"agent{number}", str(root)))
        for number in range(500):
            transaction.put(ALERTS, str(number), records.dump(alerts.Alert(heard=True)))


def parts(root: Path) -> dict[str, Callable[[], object]]:
    workspace, actor = Workspace.open(str(root)), inside_host("", str(root), "", Session("claude", "s"))
    first, *others = (patterns.places_of(workspace, str(root / name))[0] for name in FILES)
    unedited, numbers = iter(others), itertools.count()

    def covering() -> None:
        assert not leases.covering(workspace, workspace.store.snapshot(), [first.path])

    def change_a_claim() -> None:
        with workspace.store.transaction() as transaction:
            leases.save(transaction, lease(0, f"docs/{next(numbers)}/**"))

    return {
        "open the workspace": lambda: Workspace.open(str(root)),
        "locate a file": lambda: patterns.places_of(workspace, first.file),
        "change a claim": change_a_claim,
        "look claims up, after that change": covering,
        "look claims up again": covering,
        "look for notes and alerts": lambda: delivery.collect(workspace, actor, workspace.store.snapshot()),
        "look for lessons": lambda: hints.for_edit(actor, first),
        "look for conflicts, first edit": lambda: hints.after_edit(actor, next(unedited), TEXT.encode()),
        "look for conflicts, later edit": lambda: hints.after_edit(actor, first, TEXT.encode()),
    }


def main() -> int:
    with sealed() as scratch:
        roots = {name: repository(scratch / name, FILES) for name in ("quiet", "crowded")}
        crowd(roots["crowded"])
        time.sleep(0.1)  # files are remembered once their times can be trusted
        cases = {
            f"{what} ({name})": case for name, root in roots.items() for what, case in parts(root).items()
        }
        took = medians(cases, ROUNDS)
    return report([Row(what, took[what] * 1e6, unit="µs") for what in sorted(took)])


if __name__ == "__main__":
    raise SystemExit(main())
