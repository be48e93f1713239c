"""Every test runs in a sealed environment: its own HOME and git configuration, and no host's variables."""

import os
import shutil
import signal
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.support.conda import ENVIRONMENTS
from tests.support.fork_server import REAL_DIBS, forking_dibs
from tests.support.servers import HookServer
from tests.support.suites import SYSTEM_PATH, is_full
from tests.support.world import World

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis also draws on the constants in imported modules, and which those are depends on the earlier tests.
providers._get_local_constants = providers.Constants

GIT = shutil.which("git")
KEPT_VARIABLES = ("PYTEST_", "SYSTEMROOT", "COMPUTERNAME")  # Windows cannot do without the last two


def pytest_addoption(parser):
    parser.addoption("--spawn", action="store_true", help="start a new Python for every dibs command")
    parser.addoption(
        "--update-snapshots", action="store_true", help="rewrite the notices and sessions that are compared"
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


@pytest.fixture(autouse=True)
def unblocked_signals():
    """`dibs try` and `dibs run` leave signals blocked, and after one in this process later tests would inherit that."""
    yield
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_SETMASK, [])


@pytest.fixture(scope="session")
def quick_dibs():
    with forking_dibs() as program:
        yield program


def environment_in(folder, system, config):
    home = folder / "home"
    (home / "bin").mkdir(parents=True)
    (home / ".gitconfig").write_text("[user]\nname = t\nemail = t@example.com\n[gc]\nauto = 0\n")
    environment = {
        "HOME": str(home),
        "PATH": os.pathsep.join([str(home / "bin"), system]),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    if version := config.getoption("git"):
        (home / "bin/git").symlink_to(ENVIRONMENTS / version / "bin/git")
        assert (home / "bin/git").exists(), "run tests/tools/conda.sh"
        environment["GIT_DEFAULT_REF_FORMAT"] = "reftable"  # an old git ignores this
    return environment


@pytest.fixture(autouse=True)
def sealed(request, tmp_path, monkeypatch, quick_dibs, basic_path):
    """The environment of this process and of all that it starts."""
    system = SYSTEM_PATH if is_full(request.node) else basic_path
    environment = environment_in(tmp_path.resolve(), system, request.config)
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
def template(tmp_path_factory, basic_path, pytestconfig):
    folder = tmp_path_factory.mktemp("template")
    repo = World(folder, environment_in(folder, basic_path, pytestconfig)).repo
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
