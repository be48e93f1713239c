"""The traces that hooks leave for ``dibs doctor``. Leaving one never fails."""

import glob
import os
import time
from contextlib import suppress
from dataclasses import dataclass

from dibs import limits
from dibs.store import records
from dibs.system import files
from dibs.text import clip

_FAULT_BYTES = 64 * limits.KB


@dataclass(frozen=True)
class Fault:
    """A time that a hook broke and let the action through."""

    at: float = 0.0
    host: str = ""
    error: str = ""


@dataclass(frozen=True)
class Reduction:
    """A time that a limit, a full disk or a damaged record left dibs protecting less than it should."""

    at: float = 0.0
    topic: str = ""
    text: str = ""  # what is reduced, and the step to take


def note_reduction(state: str, topic: str, text: str) -> None:
    """Only the latest of each topic is kept."""
    with suppress(OSError):
        files.write_record(_reduction(state, topic), records.dump(Reduction(time.time(), topic, text)))


def reductions(state: str) -> list[Reduction]:
    """Those of the last day, oldest first."""
    stored = map(files.read_record, glob.glob(_reduction(glob.escape(state), "*")))
    found = records.load_all(Reduction, filter(None, stored))
    return sorted((each for each in found if time.time() - each.at < limits.DAY), key=lambda each: each.at)


def note_firing(state: str, host: str) -> None:
    _touch(_marker(state, host, "fired"))


def last_fired(state: str, host: str) -> float | None:
    return _touched_at(_marker(state, host, "fired"))


def note_missed_session(state: str, host: str) -> None:
    """An agent of this host has used dibs, and no hook of its session has fired."""
    _touch(_marker(state, host, "missed"))


def last_missed_session(state: str, host: str) -> float | None:
    return _touched_at(_marker(state, host, "missed"))


def note_fault(state: str, host: str, error: BaseException | str) -> None:
    text = error if isinstance(error, str) else f"{type(error).__name__}: {error}"
    current, older = _fault_files(state)
    fault = Fault(time.time(), host, clip(text, 500))
    with suppress(OSError):
        if files.append_lines(current, [records.dump(fault)]) > _FAULT_BYTES:
            files.replace(current, older)


def faults(state: str) -> list[Fault]:
    """Oldest first."""
    data = b"\n".join(files.read_if_possible(path) or b"" for path in reversed(_fault_files(state)))
    return records.load_all(Fault, files.decode_lines(data))


def _reduction(state: str, topic: str) -> str:
    return os.path.join(state, "health", f"{topic}.reduced")


def _marker(state: str, host: str, kind: str) -> str:
    return os.path.join(state, "health", f"{host}.{kind}")


def _touch(path: str) -> None:
    with suppress(OSError):
        try:
            os.utime(path)
        except FileNotFoundError:
            files.write_atomic(path, b"")


def _touched_at(path: str) -> float | None:
    try:
        return os.path.getmtime(path)
    except OSError:
        return None


def _fault_files(state: str) -> tuple[str, str]:
    return os.path.join(state, "health", "faults.jsonl"), os.path.join(state, "health", "faults.1.jsonl")
