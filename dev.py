#!/usr/bin/env python3
"""Work on dibs with only Python 3.11+ and git. The first run installs it, locked, into .venv.

python3 dev.py demo            watch two agents share a line, up to the merge
python3 dev.py test [ARGS]     run the quick tests; ARGS go to pytest
python3 dev.py test --all      add real processes, servers, hosts, PostgreSQL and the soak
python3 dev.py check           ruff, mypy for each platform, and the import layers
python3 dev.py bench NAME...   run benchmarks/NAME.py
python3 dev.py lock            write requirements.lock anew from pyproject.toml
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")


def run(tool, *arguments):
    if code := subprocess.run([BIN / tool, *arguments], cwd=ROOT, check=False).returncode:
        sys.exit(code)


def install():
    sources = (
        "pyproject.toml",
        "requirements.lock",
        "packaging/build_client.py",
        "src/dibs/client/dibs-hook.c",
    )
    inputs = b"".join((ROOT / name).read_bytes() for name in sources)
    wanted = hashlib.sha256(inputs + os.fsencode(ROOT)).hexdigest()
    stamp = VENV / "installed"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing dibs and its tools into .venv", file=sys.stderr, flush=True)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = ("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    run(*pip, "--no-deps", "--no-compile", "--requirement", "requirements.lock")
    run(*pip, "--no-deps", "--editable", ".")
    stamp.write_text(wanted)


def check():
    run("ruff", "check", ".")
    run("ruff", "format", "--check", ".")
    for platform in ("linux", "darwin", "win32"):
        run("mypy", "--platform", platform)
    run("lint-imports")


def lock():
    options = (
        "--universal",
        "--python-version=3.11",
        "--all-extras",
        "--group=dev",
        "--no-header",
        "--quiet",
    )
    run("uv", "pip", "compile", "pyproject.toml", *options, "--output-file=requirements.lock")


def test(*arguments):
    workers = min(os.cpu_count() or 1, 8) + 1  # one more than there are cores, since many tests wait
    run("pytest", f"--numprocesses={workers}", "--dist=worksteal", *arguments)


TASKS = {
    "demo": lambda: run("dibs", "demo"),
    "test": test,
    "check": check,
    "bench": lambda name="hook", *arguments: run("python", "-m", f"benchmarks.{name}", *arguments),
    "lock": lock,
}

if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("dibs needs Python 3.11 or newer")
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    install()
    TASKS[sys.argv[1]](*sys.argv[2:])
