"""A set of records that knows how it differs from its earlier versions, so that indexes can be kept up cheaply."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

Record = TypeVar("Record")
_Value = TypeVar("_Value")

_ANCESTORS_KEPT = 32
_DERIVED_KEPT = 1024


class Records(dict[str, Record]):
    """Records by key. Threads share it, so it must never be changed: ``updated`` makes the next version."""

    def __init__(self, records: Mapping[str, Record] | None = None) -> None:
        super().__init__(records or ())
        self._version = object()
        # Newest first, each with the keys that have changed after it.
        self._ancestors: list[tuple[object, list[str]]] = []
        self._derived: dict[Hashable, Any] = {}

    def updated(self, changes: Mapping[str, Record | None]) -> "Records[Record]":
        """The version with these changes, in which None deletes a record. The same object if nothing differs."""
        differing = {key: record for key, record in changes.items() if self.get(key) != record}
        if not differing:
            return self
        later = Records(self)
        later._ancestors = [(self._version, list(differing)), *self._ancestors[: _ANCESTORS_KEPT - 1]]
        for key, record in differing.items():
            if record is None:
                del later[key]
            else:
                later[key] = record
        return later

    def keys_changed_since(self, other: "Records[Record]") -> set[str]:
        """At least the keys whose records differ. This costs little if ``other`` is a recent ancestor."""
        changed: set[str] = set()
        if other is self:
            return changed
        for version, keys in self._ancestors:
            changed.update(keys)
            if version is other._version:
                return changed
        return {key for key in self.keys() | other.keys() if self.get(key) is not other.get(key)}

    def derived(self, name: Hashable, compute: Callable[[], _Value]) -> _Value:
        """The result of ``compute``, which is remembered under ``name`` for as long as this version is in use."""
        value: _Value | None = self._derived.get(name)
        if value is None:
            if len(self._derived) >= _DERIVED_KEPT:
                self._derived.clear()
            value = self._derived[name] = compute()
        return value


NO_RECORDS = Records[Any]()
