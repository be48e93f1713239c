"""Modules that run on first use."""

import json
import subprocess
import sys

import pytest

from tests.support.world import TOKEN

HALF_RUN = """
import __main__, time

def first():
    return LAST

__main__.halfway.set()
time.sleep(0.3)
LAST = "whole"
"""

TWO_THREADS = """
import sys, threading
import dibs
from dibs import quick_start

halfway = threading.Event()
dibs.__path__.append(sys.argv[1])
quick_start.import_lazily()
from dibs import half_run

threading.Thread(target=lambda: half_run.first).start()
halfway.wait()
print(half_run.first())
"""


def test_a_thread_never_uses_a_module_that_another_has_half_run(tmp_path):
    (tmp_path / "half_run.py").write_text(HALF_RUN)
    done = subprocess.run([sys.executable, "-c", TWO_THREADS, tmp_path], capture_output=True, text=True)
    assert done.stdout == "whole\n", done.stderr


ONE_MODULE_OF_A_PACKAGE = """
import sys
import dibs
from dibs import quick_start

dibs.__path__.append(sys.argv[1])
quick_start.import_lazily()
from dibs.package import inner

print(inner.NAME)
from dibs.package import NAME

print(NAME)
"""


def test_a_package_runs_for_its_own_names_and_not_for_its_modules(tmp_path):
    (tmp_path / "package").mkdir()
    (tmp_path / "package/__init__.py").write_text("print('running'); NAME = 'package'")
    (tmp_path / "package/inner.py").write_text("NAME = 'inner'")
    command = [sys.executable, "-c", ONE_MODULE_OF_A_PACKAGE, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.split() == ["inner", "running", "package"], done.stderr


ONE_MODULE_OF_A_LIBRARY = """
import sys
from dibs import quick_start

sys.path.append(sys.argv[1])
quick_start.import_alone(["library.inner"], ["library"])
from library.inner import NAME

print(NAME)
from library import NAME

print(NAME)
"""


@pytest.mark.parametrize(
    ("inner", "printed"),
    [("", "inner running library"), ("from library import NAME\n", "running running inner library")],
    ids=["alone", "in a cycle"],
)
def test_a_module_of_a_library_is_imported_alone_if_it_can_be(tmp_path, inner, printed):
    (tmp_path / "library").mkdir()
    package = "print('running'); NAME = 'library'; from library.inner import LAST"
    (tmp_path / "library/__init__.py").write_text(package)
    (tmp_path / "library/inner.py").write_text(f"{inner}NAME = LAST = 'inner'")
    command = [sys.executable, "-c", ONE_MODULE_OF_A_LIBRARY, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.split() == printed.split(), done.stderr


MODULES_THAT_A_HOOK_RUNS = """
import sys
from dibs import launch

launch.main(["claude", "--json"])
print(*(name for name, module in sys.modules.items() if "__builtins__" in vars(module)))
"""


def test_the_hooks_around_an_edit_run_none_of_the_slowest_modules(world):
    """``dataclasses`` runs ``inspect`` for any class that has no docstring."""
    agent = world.agent()
    agent.edit(TOKEN)
    edit = {"file_path": str(world.repo / TOKEN), "old_string": "one", "new_string": "1"}
    call = {"session_id": agent.session, "tool_name": "Edit", "tool_input": edit, "tool_use_id": "call"}
    for event in ("PreToolUse", "PostToolUse"):
        done = subprocess.run(
            [sys.executable, "-I", "-c", MODULES_THAT_A_HOOK_RUNS],
            input=json.dumps({"hook_event_name": event, **call}),
            cwd=world.repo,
            env=world.env | agent.env,
            capture_output=True,
            text=True,
        )
        ran = set(done.stdout.split())
        assert "dibs.hooks.dispatch" in ran, done.stderr
        assert not ran & {"inspect", "subprocess", "tree_sitter", "psutil"}
        world.put(TOKEN, world.text(TOKEN).replace("one", "1"))
