"""A pytest plugin that parts the quick tests, which need only Python, git and POSIX tools, from the ``full`` ones."""

import os
import shutil
import sys
from glob import glob
from pathlib import Path

import pytest

WHAT_ALL_ADDS = "real processes, servers, hosts and tools, PostgreSQL, other users and disks, and the soak"
IN_CI = bool(os.environ.get("CI"))
_FULL_FIXTURES = {"postgres", "shared_server", "start_server"}  # a test that uses one needs no mark
# The tests' commands are written for GNU's tools, which on macOS come from Homebrew.
_GNU_TOOLS = [*glob("/opt/homebrew/opt/*/libexec/gnubin"), *glob("/usr/local/opt/*/libexec/gnubin")]
SYSTEM_PATH = os.environ["PATH"] if sys.platform == "win32" else ":".join([*_GNU_TOOLS, "/usr/bin", "/bin"])
_BASIC_TOOLS = {
    name: shutil.which(name, path=SYSTEM_PATH) or shutil.which(name)
    for name in (Path(__file__).parents[1] / "tools/basic.txt").read_text().split()
}
_running = None


def require(found, what):
    """Return ``found``, which only a ``full`` test may ask for. If it is missing, skip the test."""
    assert _running is None or is_full(_running), f"a test that needs {what} must be marked `full`"
    return found or pytest.skip(f"this needs {what}")


def full(*values, **options):
    """A parameter that only ``--all`` runs."""
    return pytest.param(*values, marks=pytest.mark.full, **options)


def is_full(test):
    return bool(test.get_closest_marker("full") or test.get_closest_marker("packaging"))


@pytest.fixture(scope="session")
def basic_path(tmp_path_factory):
    """A PATH with only the tools that a quick test may use, so that it fails on every machine if it needs more."""
    if sys.platform == "win32":
        return SYSTEM_PATH
    folder = tmp_path_factory.mktemp("bin")
    for name, path in {**_BASIC_TOOLS, "python3": os.path.realpath(sys.executable)}.items():
        if path:
            (folder / name).symlink_to(path)
    return str(folder)


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help=f"add {WHAT_ALL_ADDS}")


def pytest_itemcollected(item):
    if _FULL_FIXTURES.intersection(item.fixturenames):
        item.add_marker("full")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("all"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


def pytest_runtest_protocol(item):
    global _running
    _running = item


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every host and server, so a skip there hides a broken set-up."""
    report = yield
    if IN_CI and report.skipped:
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report


def pytest_terminal_summary(terminalreporter, config):
    if not config.getoption("all"):
        terminalreporter.write_line(f"--all adds {WHAT_ALL_ADDS}.")
