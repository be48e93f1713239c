"""Durations and instants as text. In memory both are seconds, as floats."""

import re
import time
from datetime import UTC, datetime

from dibs.errors import DibsError

_UNITS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}
_PART = r"([0-9]{1,20}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})([nuµμm]s|[smhd])"


def parse_duration(text: str) -> float:
    """Read ``90s``, ``1h30m`` or ``1.5h``."""
    spelled = text.strip().removeprefix("+")
    if spelled == "0":
        return 0.0
    if not re.fullmatch(f"(?:{_PART})+", spelled):
        raise DibsError(f"{text[:40]!r} is not a duration; write it like 90s, 30m or 1h30m")
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, spelled))


def format_duration(seconds: float) -> str:
    """A duration in its two largest units: ``45s``, ``29m59s``, ``1h30m``."""
    minutes, secs = divmod(max(0, round(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h{minutes}m" if minutes else f"{hours}h"
    if minutes:
        return f"{minutes}m{secs}s" if secs else f"{minutes}m"
    return f"{secs}s"


def format_roughly(seconds: float) -> str:
    """A duration in its largest unit, rounded down: ``45s``, ``29m``, ``3h``, ``2d``."""
    unit = next((unit for unit in "dhm" if seconds >= _UNITS[unit]), "s")
    return f"{max(0, int(seconds // _UNITS[unit]))}{unit}"


def parse_time(text: str) -> float:
    """Read RFC 3339; with no offset it is local time. Raises ValueError."""
    return datetime.fromisoformat(text).timestamp()


def parse_instant(text: str) -> float:
    """Read what a person types for a moment: a date and time, or how long ago it was."""
    try:
        return time.time() - (0 if text == "now" else parse_duration(text.removesuffix(" ago")))
    except DibsError:
        try:
            return parse_time(text)
        except (ValueError, OverflowError):
            raise DibsError(
                f"{text[:40]!r} is not a time; write '2026-01-31 14:30', or 10m for 10 minutes ago"
            ) from None


def format_time(instant: float) -> str:
    return datetime.fromtimestamp(instant, UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def local_time(instant: float, spelling: str = "%Y-%m-%d %H:%M:%S") -> str:
    """An instant in the local time zone, for people to read."""
    return datetime.fromtimestamp(instant).strftime(spelling)


def sortable_time(instant: float) -> str:
    """Nanoseconds as twenty digits, which is how the key of a note begins."""
    return f"{round(instant * 1e6) * 1000:020d}"
