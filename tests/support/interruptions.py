"""Interrupting dibs before each of its steps in turn: every write to the disk, and every git that it starts."""

import itertools
import os
import shutil
import signal
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass

from dibs import cli
from dibs.worklog.storage import history, objects

_CHANGES = {"os.rename", "os.remove", "os.link", "os.symlink", "os.mkdir", "os.rmdir", "os.chmod"}
_CRASHED = 99


@dataclass
class Run:
    step: str  # the one before which it was interrupted
    code: int
    output: str


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def command(*words):
    return lambda: cli.main(list(words))


def at_each_step(world, work, interruption, env=None, every=1):
    """Yields a ``Run`` for ``every`` step of ``work``. Each runs in a fork, in the repository as it was at first."""
    pristine = world.root / "pristine"
    shutil.copytree(world.repo, pristine, symlinks=True)
    for number in itertools.count(0, every):
        run = _run(world, work, interruption, number, env or world.env)
        if not run.step:
            assert run.code == 0, run.output
            assert number > 10
            return
        assert run.code != _CRASHED, f"{run.step}: {run.output}"
        print(f"step {number}: {run.step}")  # for the report of a failure
        yield run
        shutil.rmtree(world.repo)
        shutil.copytree(pristine, world.repo, symlinks=True)


def kept(world, name):
    """The contents that the history lists for a file."""
    versions = (each for each in history.versions(str(world.state)) if each.path == name)
    return [objects.read(str(world.state), each.content) for each in versions]


def _run(world, work, interruption, number, env):
    step, output = world.root / "step", world.root / "output"
    step.write_text("")
    if (child := os.fork()) == 0:
        code = _CRASHED
        try:
            sys.stdin = open(os.devnull)  # noqa: SIM115
            sys.stdout = sys.stderr = output.open("w", buffering=1)
            os.chdir(world.repo)
            os.environ.update(env)
            sys.addaudithook(_counter(number, step, interruption))
            code = work() or 0
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(code)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return Run(step.read_text(), code, output.read_text())


def _counter(number, step, interruption):
    steps = itertools.count()

    def audit(event, arguments):
        if _is_step(event, arguments) and next(steps) == number:
            step.write_text(f"{event} {arguments[:2]}")
            with suppress(FileNotFoundError):  # a save into a folder that is gone just now
                interruption()

    return audit


def _is_step(event, arguments):
    if event == "open":
        return (
            isinstance(arguments[0], str) and arguments[2] & os.O_CREAT and "__pycache__" not in arguments[0]
        )
    return event in _CHANGES or event == "subprocess.Popen"
