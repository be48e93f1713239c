"""Frozen dataclasses to JSON objects and back. The public API's named tuples are stored the same way.

Every field has a default. Floats are instants, stored as RFC 3339. A missing key takes the default and an
unknown one is ignored, so records of the Go tool and of later releases both open.
"""

import dataclasses
from collections.abc import Callable, Iterable
from enum import Enum
from functools import cache, lru_cache, partial
from typing import Any, TypeVar, get_args, get_origin

from dibs import limits
from dibs.system import files
from dibs.times import format_time, parse_time

Json = dict[str, Any]
Record = TypeVar("Record")

VERSION = 1
_REMEMBERED_BYTES = 64 * limits.KB
_LAST_INSTANT = 253_402_214_400.0  # 9999-12-31

_Reader = Callable[[Any], Any]  # raises TypeError or ValueError on a value of the wrong kind


class _Shared(dict[str, Any]):
    """A JSON object that every reader of an unchanged file is given, with what ``load`` has made of it."""

    loaded: Any = None


@dataclasses.dataclass
class _LastRead:
    """The bytes that a file last held, and their JSON object."""

    found: tuple[bytes, Json | None] = (b"", None)


def read(path: str) -> Json | None:
    """The JSON object in a file; None if that is missing or damaged. Callers must not change it.

    Each hook reads the same few records, so a file that still has the same bytes is not decoded again.
    """
    data = files.read_bytes(path) or b""
    if not 0 < len(data) <= _REMEMBERED_BYTES:
        return files.decode_record(data)
    last = _last_read(path)
    known, record = last.found
    if known != data:
        record = (decoded := files.decode_record(data)) and _Shared(decoded)
        last.found = data, record
    return record


@lru_cache(maxsize=32)
def _last_read(_path: str) -> _LastRead:
    return _LastRead()


def dump(record: object) -> Json:
    return {"v": VERSION, **_dump_fields(record)}


def load(kind: type[Record], stored: Json | None) -> Record | None:
    """Decode a stored record as ``kind``. None if it is missing or damaged."""
    try:
        if isinstance(stored, _Shared):
            if type(stored.loaded) is not kind:
                stored.loaded = _read_record(kind, stored)
            return stored.loaded
        return None if stored is None else _read_record(kind, stored)
    except (TypeError, ValueError, OverflowError):
        return None


def load_all(kind: type[Record], stored: Iterable[Json]) -> list[Record]:
    return [record for each in stored if (record := load(kind, each)) is not None]


def _dump_fields(record: Any) -> Json:
    return {name: _dump_value(getattr(record, name)) for name in record.__match_args__}


def _dump_value(value: Any) -> Any:
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return format_time(value)
    return [_dump_value(item) for item in value] if type(value) is tuple else _dump_fields(value)


def _read_record(kind: type[Record], stored: Any) -> Record:
    if not isinstance(stored, dict):
        raise TypeError(stored)
    readers = _field_readers(kind)  # type: ignore[arg-type]
    return kind(**{name: read(value) for name, read in readers if (value := stored.get(name)) is not None})


@cache
def _field_readers(kind: type) -> list[tuple[str, _Reader]]:
    return [(name, _reader(annotation)) for name, annotation in kind.__annotations__.items()]


def _reader(annotation: Any) -> _Reader:
    if annotation is float:
        return lambda text: min(max(parse_time(text), 0.0), _LAST_INSTANT)
    if annotation == tuple[str, ...]:
        return _read_texts
    if get_origin(annotation) is tuple:
        read_item = _reader(get_args(annotation)[0])
        return lambda items: tuple(map(read_item, _require(list, items)))
    if get_origin(annotation):  # ``X | None``
        return _reader(get_args(annotation)[0])
    if dataclasses.is_dataclass(annotation):
        return partial(_read_record, annotation)  # type: ignore[arg-type]
    return annotation if issubclass(annotation, Enum) else partial(_require, annotation)


def _read_texts(items: Any) -> tuple[str, ...]:
    texts = tuple([_require(str, each) for each in _require(list, items)])
    return one_copy(texts) if len(texts) == 1 else texts


@lru_cache(maxsize=256)
def one_copy(value: Any) -> Any:
    """An equal value that was seen lately, or else this one. A server's records mostly repeat each other's texts."""
    return value


def _require(kind: type, value: Any) -> Any:
    if type(value) is not kind:
        raise TypeError(value)
    return value
