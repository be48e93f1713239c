"""Every test runs in a sealed environment: its own HOME and git configuration, and no host's variables."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from glob import glob
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.conda import use_git
from tests.support.fork_server import REAL_DIBS, forking_dibs
from tests.support.servers import HookServer
from tests.support.world import World

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

WHAT_ALL_ADDS = (
    "real processes, servers, agent hosts, other tools, PostgreSQL, other users and disks, and the soak"
)
FULL_FIXTURES = {"postgres", "shared_server", "start_server"}  # a test that uses one needs no mark
IN_CI = bool(os.environ.get("CI"))
GIT = shutil.which("git")
KEPT_VARIABLES = ("PYTEST_", "SYSTEMROOT", "COMPUTERNAME")  # Windows cannot do without the last two
# The tests' commands are written for these, which on macOS come from Homebrew.
GNU_TOOLS = [
    folder for prefix in ("/opt/homebrew", "/usr/local") for folder in glob(f"{prefix}/opt/*/libexec/gnubin")
]


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help=f"add {WHAT_ALL_ADDS}")
    parser.addoption("--spawn", action="store_true", help="start a new Python for every dibs command")
    parser.addoption(
        "--update-snapshots", action="store_true", help="rewrite tests/notices/snapshot, for review"
    )
    parser.addoption(
        "--git",
        choices=["oldest", "recent"],
        help="use this git, not the system's; the recent one with reftable",
    )


def pytest_configure():
    """Under `nohup` or `&` some signals are ignored, and so they would be in every process that a test starts."""
    for number in signal.Signals:
        if number.name in ("SIGINT", "SIGHUP", "SIGQUIT") and signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)  # unlike ignoring, a handler is not inherited


def pytest_collection_modifyitems(config, items):
    if config.getoption("all"):
        return
    left_out = {item for item in items if is_full(item)}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


def pytest_terminal_summary(terminalreporter, config):
    if not config.getoption("all"):
        terminalreporter.write_line(f"--all adds {WHAT_ALL_ADDS}.")


def is_full(test):
    return bool(test.get_closest_marker("full") or FULL_FIXTURES.intersection(test.fixturenames))


@pytest.fixture(scope="session")
def quick_dibs():
    with forking_dibs() as program:
        yield program


def environment_in(folder, config):
    home = folder / "home"
    (home / "bin").mkdir(parents=True)
    (home / ".gitconfig").write_text("[user]\nname = t\nemail = t@example.com\n[gc]\nauto = 0\n")
    system = os.environ["PATH"] if sys.platform == "win32" else ":".join([*GNU_TOOLS, "/usr/bin", "/bin"])
    environment = {
        "HOME": str(home),
        "PATH": os.pathsep.join([str(home / "bin"), system]),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    if version := config.getoption("git"):
        use_git(environment, version)
        environment["GIT_DEFAULT_REF_FORMAT"] = "reftable"  # an old git ignores this
    return environment


@pytest.fixture(autouse=True)
def sealed(request, tmp_path, monkeypatch, quick_dibs):
    """The environment of this process and of all that it starts."""
    environment = environment_in(tmp_path.resolve(), request.config)
    spawns = request.config.getoption("spawn") or request.node.get_closest_marker("spawns")
    Path(environment["HOME"], "bin/dibs").symlink_to(REAL_DIBS if spawns else quick_dibs)
    for name in list(os.environ):
        if not name.startswith(KEPT_VARIABLES):
            monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    return environment


@pytest.fixture(scope="session")
def template(tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("template")
    repo = World(folder, environment_in(folder, pytestconfig)).repo
    for sample in repo.glob(".git/hooks/*.sample"):
        sample.unlink()
    return repo


@pytest.fixture
def world(tmp_path, sealed, template):
    """A repository with a few committed files. See ``World``."""
    made = World(tmp_path.resolve(), dict(sealed), template)
    yield made
    made.close()


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """One server for many tests. It runs in another repository, with variables that no answer may depend on."""
    folder = tmp_path_factory.mktemp("server")
    misleading = {
        "HOME": str(folder),
        "PATH": str(folder),  # so it has no git of its own
        "LANG": "C.UTF-8",
        "DIBS_AGENT": "the-server",
        "DIBS_STATE_DIR": str(folder / "state"),
        "CLAUDE_CODE_SESSION_ID": "the-servers-session",
    }
    subprocess.run([GIT, "init", "-q"], cwd=folder, env=misleading, check=True)
    with closing(HookServer.start(folder, misleading)) as server:
        yield server


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI installs every host and server, so a skip there hides a broken set-up."""
    report = yield
    if IN_CI and report.skipped:
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report
