"""What every benchmark needs. Targets are ratios within one run, so they carry across machines."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

DIBS = str(Path(sys.executable).with_name("dibs"))


class Row(NamedTuple):
    what: str
    value: float
    target: float | None = None  # the most that ``value`` may be; None for a figure given as context
    unit: str = "x"

    @property
    def missed(self) -> bool:
        return self.target is not None and self.value > self.target


@contextmanager
def sealed() -> Iterator[Path]:
    """A scratch folder. Meanwhile the environment has its own HOME and no host's variables."""
    outer = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="dibs-benchmark-") as name:
        scratch = Path(name).resolve()
        home = scratch / "home"
        home.mkdir()
        (home / ".gitconfig").write_text("[user]\nname = t\nemail = t@example.com\n[gc]\nauto = 0\n")
        path = os.pathsep.join([str(Path(DIBS).parent), outer["PATH"]])
        os.environ.clear()
        os.environ.update(HOME=str(home), PATH=path, LANG="C.UTF-8", GIT_CONFIG_NOSYSTEM="1")
        try:
            yield scratch
        finally:
            os.environ.clear()
            os.environ.update(outer)


def repository(root: Path, files: Mapping[str, str] | None = None) -> Path:
    """A new repository with these files committed on ``main``."""
    for name, text in (files or {"README.md": "A scratch repository.\n"}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    run(root, "git", "init", "-q", "-b", "main")
    run(root, "git", "add", "-A")
    run(root, "git", "commit", "-qm", "start")
    return root


def run(cwd: Path, *command: str, stdin: str = "", exits: int = 0) -> str:
    """Its output. Any other exit code ends the benchmark, since failing is often fast."""
    done = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != exits:
        raise SystemExit(f"{' '.join(command)} exited {done.returncode}, not {exits}: {done.stderr}")
    return done.stdout


def bare_python() -> None:
    """The unit of most targets."""
    run(Path(sys.prefix), sys.executable, "-I", "-S", "-c", "pass")


def medians(cases: Mapping[str, Callable[[], object]], rounds: int = 15) -> dict[str, float]:
    """Seconds for each case. After a warm-up they take turns, so that noise falls on all alike."""
    samples: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(rounds + 1):
        for name, case in cases.items():
            start = time.perf_counter()
            case()
            samples[name].append(time.perf_counter() - start)
    return {name: statistics.median(times[1:]) for name, times in samples.items()}


def report(rows: Sequence[Row]) -> int:
    """Print the table and return the exit code: 1 if a target is missed."""
    width = max(len(row.what) for row in rows)
    for row in rows:
        verdict = "" if row.target is None else f"at most {row.target:g}: {'MISSED' if row.missed else 'met'}"
        print(f"{row.what:{width}}  {row.value:9.2f} {row.unit:3} {verdict}".rstrip())
    return int(any(row.missed for row in rows))
