"""How soon a waiter gets a released claim, and what waiters and the dashboard cost while idle."""

import os
import pty
import statistics
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks.timing import DIBS, Row, bare_python, report, repository, run, sealed
from dibs.agents.identity import outside_host
from dibs.claims import claiming, releases
from dibs.dashboard.feeds import IDLE_SHARE
from dibs.fleet import status
from dibs.workspace import Workspace

FILES, WORKTREES, WAITERS = 5000, 20, 3
HANDOVERS = 21
SETTLE, WINDOW = 8, 60  # seconds
LARGE = f"idle dashboard, {WORKTREES} worktrees of {FILES} files"


@contextmanager
def started(cwd: Path, *words: str, **streams: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([DIBS, *words], cwd=cwd, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def handover(root: Path) -> list[Row]:
    """From the start of the release until the waiter has printed its answer."""
    workspace, holder = Workspace.open(str(root)), outside_host("holder", str(root))
    delays, units = [], []
    for turn in range(HANDOVERS):
        claiming.claim(workspace, claiming.request(workspace, holder, ["README.md"]))
        with started(
            root, "claim", "README.md", "--wait", "--agent", "next", stdout=subprocess.PIPE
        ) as waiter:
            while not status.look(workspace, holder).waiters:
                time.sleep(0.02)
            time.sleep(0.2 + turn * 0.013)  # so that it meets every phase of the waiter's polling
            start = time.perf_counter()
            releases.release(workspace, holder, releases.Selection())
            answer = waiter.stdout.readline()
            delays.append(time.perf_counter() - start)
            if not answer.startswith(b"GRANTED"):
                raise SystemExit(f"the waiter said {answer!r}")
        run(root, DIBS, "release", "--agent", "next")
        start = time.perf_counter()
        bare_python()
        units.append(time.perf_counter() - start)
    delay, unit = statistics.median(delays), statistics.median(units)
    return [
        Row("release to waiter", delay * 1000, unit="ms"),
        Row("release to waiter / bare Python", delay / unit, 5),
    ]


def fleet(root: Path) -> Path:
    """Every worktree has a claim and uncommitted work, and two of them conflict."""
    repository(root, {f"pkg{n % 100}/file{n}.py": f"value = {n}\n" for n in range(FILES)})
    for number in range(1, WORKTREES):
        worktree = root.with_name(f"worktree{number}")
        run(root, "git", "worktree", "add", "-q", str(worktree))
        (worktree / f"pkg{max(number, 2)}/file{max(number, 2)}.py").write_text(f"value = -{number}\n")
        run(worktree, DIBS, "claim", f"pkg{number}", "--reason", "a benchmark")
    time.sleep(1)  # git trusts an index only for files that are older than it
    for repo in Workspace.open(str(root)).repo.worktrees():
        run(Path(repo.root), "git", "status")
    return root


@contextmanager
def dashboard(root: Path) -> Iterator[subprocess.Popen[bytes]]:
    """In a terminal of 200 by 50, once it has drawn git's first answer."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (50, 200))
    drawn = threading.Event()

    def drain() -> None:
        with suppress(OSError), open(screen, "rb", buffering=0) as output:
            tail = b""
            while chunk := output.read(65536):
                if b"as of" in (tail := tail[-8:] + chunk):
                    drawn.set()

    threading.Thread(target=drain, daemon=True).start()
    with started(root, "watch", stdin=terminal, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        if not drawn.wait(120):
            raise SystemExit("the dashboard drew nothing")
        yield process


def processor_time(process: subprocess.Popen[bytes]) -> float:
    """With that of the children it has waited for, such as git."""
    if process.poll() is not None:
        raise SystemExit(f"{process.args} has ended")
    return sum(psutil.Process(process.pid).cpu_times()[:4])


def idle(small: Path, large: Path) -> list[Row]:
    run(small, DIBS, "claim", "README.md")
    with ExitStack() as stack:
        for number in range(1, WAITERS + 1):
            waiter = stack.enter_context(started(large, "claim", "pkg1", "--wait", "--agent", f"w{number}"))
        while len(status.look(Workspace.open(str(large)), outside_host("", "")).waiters) < WAITERS:
            time.sleep(0.1)
        watched = {
            "idle waiter": waiter,
            "idle dashboard, one worktree": stack.enter_context(dashboard(small)),
            LARGE: stack.enter_context(dashboard(large)),
        }
        time.sleep(SETTLE)
        before = {name: processor_time(process) for name, process in watched.items()}
        time.sleep(WINDOW)
        spent = {name: processor_time(process) - before[name] for name, process in watched.items()}
    # The large one asks git so seldom that the window may miss it, so git's allowance comes off its target.
    targets = dict.fromkeys(spent, 2.0) | {LARGE: 2 - 100 * IDLE_SHARE}
    return [Row(f"{name}: of a core", 100 * spent[name] / WINDOW, targets[name], "%") for name in spent]


def main() -> int:
    with sealed() as scratch:
        small = repository(scratch / "small")
        return report([*handover(small), *idle(small, fleet(scratch / "large"))])


if __name__ == "__main__":
    sys.exit(main())
