"""Named tuples to JSON objects and back.

Every field has a default, which gives its type. Floats are instants, stored as RFC 3339. A missing key takes the
default and an unknown one is ignored, so records of the Go tool and of later releases both open.
"""

from collections.abc import Iterable

from dibs.lean import Any, NamedTuple, TypeVar
from dibs.rules.times import format_time, parse_time

Json = dict[str, Any]
Record = TypeVar("Record", bound=NamedTuple)

VERSION = 1
_LAST_INSTANT = 253_402_214_400.0  # 9999-12-31


def dump(record: NamedTuple) -> Json:
    return {"v": VERSION, **_fields(record)}


def load(kind: type[Record], stored: Json | None) -> Record | None:
    """None for a missing or damaged record."""
    try:
        return None if stored is None else _build(kind, stored)
    except (TypeError, ValueError, OverflowError):
        return None


def load_all(kind: type[Record], stored: Iterable[Json]) -> list[Record]:
    return [record for each in stored if (record := load(kind, each)) is not None]


def _fields(record: Any) -> Json:
    return {name: _dumped(value) for name, value in zip(record._fields, record, strict=True)}


def _dumped(value: Any) -> Any:
    if isinstance(value, float):
        return format_time(value)
    if isinstance(value, tuple):
        return _fields(value) if hasattr(value, "_fields") else [_dumped(item) for item in value]
    return value


def _build(kind: Any, stored: Any) -> Any:
    if not isinstance(stored, dict):
        raise TypeError(stored)
    values = []
    for name, default in kind._field_defaults.items():
        value = stored.get(name)
        if value is None:
            value = default
        elif type(value) is not type(default) or type(value) is float:
            value = _converted(value, default, kind.__annotations__[name])
        values.append(value)
    return kind._make(values)


def _converted(value: Any, default: Any, annotation: Any) -> Any:
    if isinstance(default, float):
        return min(max(parse_time(value), 0.0), _LAST_INSTANT)
    if hasattr(default, "_fields"):
        return _build(type(default), value)
    if default == () and isinstance(value, list):
        item_type = annotation.__args__[0]
        if item_type is not str:
            return tuple(_build(item_type, item) for item in value)
        if all(isinstance(item, str) for item in value):
            return tuple(value)
    raise TypeError(value)
