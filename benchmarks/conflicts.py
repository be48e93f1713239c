"""``dibs conflicts`` in 20 worktrees of 5,000 files against a ``git status`` in each, and the hook's part."""

import itertools
import json
import time
from pathlib import Path

from benchmarks.timing import DIBS, Row, medians, report, repository, run, sealed
from dibs.conflicts.unmerged import unmerged_under
from dibs.conflicts.watch import after_edit
from dibs.git.repo import discover

WORKTREES, FILES = 20, 5_000


def name(number: int) -> str:
    return f"src/package{number // 50}/module{number}.py"


def text(number: int) -> str:
    return "".join(f"value_{number}_{line} = {line}\n" for line in range(40))


def change(root: Path, number: int) -> None:
    (root / name(number)).write_text(text(number).replace("= 7\n", f"= '{root.name}'\n"))


def fleet(scratch: Path) -> list[Path]:
    """Each worktree has committed, uncommitted and untracked work of its own. Three pairs conflict."""
    roots = [repository(scratch / "main", {name(n): text(n) for n in range(FILES)})]
    for number in range(1, WORKTREES):
        roots.append(scratch / f"w{number}")
        run(roots[0], "git", "worktree", "add", "-q", str(roots[-1]))
    for number, root in enumerate(roots):
        for offset in range(10):
            change(root, 100 + number * 50 + offset)
            if offset == 4:
                run(root, "git", "commit", "-qam", "work")
        (root / f"src/new{number}.py").write_text("new\n")
        if number < 6:
            change(root, number // 2)
    return roots


def against_status(roots: list[Path], pairs: int) -> float:
    def conflicts() -> None:
        assert len(json.loads(run(roots[0], DIBS, "conflicts", "--json", exits=2))) == pairs

    time.sleep(1.1)  # git rereads files as new as the index, which would flatter the ratio
    took = medians({"status": lambda: [run(root, "git", "status") for root in roots], "dibs": conflicts}, 7)
    return took["dibs"] / took["status"]


def in_process(root: Path) -> list[Row]:
    repo, state = discover(str(root)), str(root / ".git/dibs")
    untouched = itertools.count(2_000)

    def edit(number: int) -> None:
        assert not after_edit(repo, state, name(number), text(number).encode())

    edits = medians({"first edit": lambda: edit(next(untouched)), "later edit": lambda: edit(FILES - 1)}, 300)
    slow = {
        "edit that conflicts": lambda: after_edit(repo, state, name(0), text(0).encode()),
        "claim": lambda: unmerged_under(repo, ["src/package3/**"]),
    }
    return [
        Row(f"added to a warm {what}", took * 1000, unit="ms")
        for what, took in (edits | medians(slow)).items()
    ]


def main() -> int:
    with sealed() as scratch:
        roots = fleet(scratch)
        rows = [Row("conflicts / git status in each, 3 pairs conflict", against_status(roots, 3), 3)]
        rows += in_process(roots[0])
        for root in roots:
            change(root, 99)
        rows.append(Row("conflicts / git status in each, all 190 conflict", against_status(roots, 190), 3))
    return report(rows)


if __name__ == "__main__":
    raise SystemExit(main())
