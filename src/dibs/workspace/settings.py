"""Settings: the team's in ``.dibs/config.json``, overridden by this machine's in the state folder."""

import json
import os
from collections.abc import Callable, Hashable
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

from dibs import limits
from dibs.errors import DibsError
from dibs.globs import glob
from dibs.system import files, freshness, paths
from dibs.system.files import Json
from dibs.times import parse_duration, parse_time

LOCKFILES = (
    "**/*.lock",
    "**/*.lockb",
    "**/*.lockfile",
    "**/*-lock.json",
    "**/*-lock.yaml",
    "**/*.lock.json",
    "**/*.lock.hcl",
    "**/npm-shrinkwrap.json",
    "**/go.sum",
    "**/Package.resolved",
)


@dataclass(frozen=True)
class Settings:
    """Every setting, with its default."""

    mode: str = "enforce"
    overlap: str = "exact"
    ttl: str = "30m"
    generated: tuple[str, ...] = LOCKFILES
    shared: tuple[str, ...] = ()
    paused_until: str = ""
    store: str = ""
    project: str = ""

    @property
    def is_off(self) -> bool:
        return self.mode == "off"

    def only_warns(self, now: float) -> bool:
        return self.mode != "enforce" or (bool(self.paused_until) and now < parse_time(self.paused_until))


KEYS = tuple(field.name for field in fields(Settings))
PATTERN_LISTS = ("generated", "shared")
# A committed file must never make dibs contact a server, or pause it.
LOCAL_ONLY = ("paused_until", "store", "project")


def team_file(root: str) -> str:
    return os.path.join(root, ".dibs", "config.json")


def local_file(state: str) -> str:
    return os.path.join(state, "config.json")


def load(root: str, state: str) -> tuple[Settings, list[str]]:
    """The settings, and what is wrong with them. A bad value or file costs only itself.

    The result is reused while both files are unchanged, so do not change it.
    """
    return _load(root, state, freshness.version(team_file(root), local_file(state)))


@lru_cache(maxsize=64)
def _load(root: str, state: str, _versions: Hashable) -> tuple[Settings, list[str]]:
    values: Json = {}
    problems = []
    for path, within in ((team_file(root), root), (local_file(state), None)):
        try:
            stored = read(path, within)
        except DibsError as error:
            problems.append(str(error))
            continue
        for key in KEYS:
            if key in stored and not (within and key in LOCAL_ONLY):
                try:
                    values[key] = checked(key, stored[key])
                except DibsError as error:
                    problems.append(f"{path}: {error}")
    return Settings(**values), problems


def read(path: str, within: str | None = None) -> Json:
    """The values in one settings file. ``within`` is the folder that a symlink may not lead out of."""
    if not os.access(path, os.F_OK):
        return {}
    _require_inside(path, within)
    if os.path.getsize(path) > limits.MB:
        raise DibsError(f"{path} is over 1 MB, too large for settings; trim or delete it")
    data = files.read_bytes(path) or b""
    try:
        stored = json.loads(data) if data.strip(b"\xef\xbb\xbf \t\r\n") else {}
    except (ValueError, RecursionError) as error:
        raise DibsError(f"{path} is not valid JSON ({error}); correct or delete it") from None
    if not isinstance(stored, dict):
        raise DibsError(f'{path} must hold a JSON object, such as {{"mode": "warn"}}; correct or delete it')
    return stored


def update(path: str, changes: Json, within: str | None = None) -> None:
    """Set keys, or with None remove them. The local file may hold a password, so it is private."""
    _require_inside(path, within)
    merged = {"v": 1, **read(path, within), **changes}
    text = json.dumps({key: value for key, value in merged.items() if value is not None}, indent=2)
    try:
        files.write_atomic(os.path.realpath(path), f"{text}\n".encode(), 0o666 if within else 0o600)
    except OSError as error:
        raise DibsError(
            f"cannot write {path} ({error.strerror}); make its folder writable, or free some space"
        ) from None


def checked(key: str, value: Any) -> Any:
    """Validate a setting's value, and return it as ``Settings`` holds it."""
    if key in PATTERN_LISTS:
        return _globs(key, [value] if isinstance(value, str) else value)
    if not isinstance(value, str):
        raise DibsError(f"the setting {key} must be text in quotes")
    return _CHECKS.get(key, str)(value.strip())


def _require_inside(path: str, within: str | None) -> None:
    if within and paths.relative(os.path.realpath(path), within) is None:
        raise DibsError(f"{path} links to a place outside the repository; replace the link with a file")


def _one_of(key: str, *choices: str) -> Callable[[str], str]:
    def check(value: str) -> str:
        if value.lower() not in choices:
            raise DibsError(f"{key} cannot be {value[:40]!r}; set it to {' or '.join(choices)}")
        return value.lower()

    return check


def _ttl(value: str) -> str:
    if not parse_duration(value):
        raise DibsError("ttl must be longer than zero; set it to 30m, say")
    return value


def _instant(value: str) -> str:
    try:
        parse_time(value)
    except (ValueError, OverflowError):
        raise DibsError("paused_until is not a time; run `dibs pause off`") from None
    return value


def _globs(key: str, value: Any) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise DibsError(f'{key} must be a list of patterns, such as ["docs/**"]')
    if len(value) > limits.PATTERNS_PER_CLAIM or any(len(item) > limits.PATTERN_LENGTH for item in value):
        raise DibsError(f"{key} has too many or too long patterns; use broader ones")
    for item in value:
        glob.parse(item)
    return tuple(item.strip().removeprefix("./") for item in value)


_CHECKS: dict[str, Callable[[str], str]] = {
    "mode": _one_of("mode", "enforce", "warn", "off"),
    "overlap": _one_of("overlap", "exact", "prefix"),
    "ttl": _ttl,
    "paused_until": _instant,
}
