"""Modules that run on first use."""

import subprocess
import sys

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
