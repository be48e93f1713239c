"""The little that uninstalling cannot work out from the files themselves.

Removing our entries nearly always gives back the user's bytes. It does not when the file was ``{}``, had an
empty list that we filled, or lacked a last newline. A receipt covers those cases; losing it loses only that.
"""

import hashlib
import json
import os
from contextlib import suppress
from typing import Any

from dibs.system import files, sharing

_FORMAT = 1


class Receipts:
    def __init__(self, state: str) -> None:
        self.path = os.path.join(state, "installed.json")
        record = files.read_record(self.path) or {}
        entries = record.get("entries") if record.get("v") == _FORMAT else None
        self._saved: dict[str, Any] = entries if isinstance(entries, dict) else {}
        self._entries = dict(self._saved)

    def expect(self, path: str, stripped: bytes | None, original: bytes | None) -> None:
        """Remember a file's ``original`` bytes, to give back if removing our entries leaves ``stripped``.

        They may hold keys, so they are not kept where users who cannot read the file would see them.
        """
        self._entries.pop(_key(path, stripped), None)
        is_private = sharing.is_kept_from_writers(os.path.dirname(self.path), path, os.path.dirname(path))
        if original is not None and original != stripped and not is_private:
            self._entries[_key(path, stripped)] = original.decode(errors="surrogateescape")

    def original(self, path: str, stripped: bytes | None) -> bytes | None:
        text = self._entries.pop(_key(path, stripped), None)
        return text.encode(errors="surrogateescape") if isinstance(text, str) else stripped

    def note_folder_of(self, path: str) -> None:
        """Before a file is written, remember its folder if that exists and is empty, so that uninstalling leaves it."""
        folder = os.path.dirname(path)
        while not os.path.lexists(folder):
            folder = os.path.dirname(folder)
        if not os.listdir(folder):
            self._entries[folder] = True

    def keeps_folder(self, folder: str) -> bool:
        return folder in self._entries

    def discard(self) -> None:
        """Save nothing, since the file is being removed."""
        self._saved = self._entries

    def save(self) -> None:
        if self._entries != self._saved:
            record = json.dumps({"v": _FORMAT, "entries": self._entries}).encode()
            with suppress(OSError):  # not worth failing an install for
                files.write_atomic(self.path, record, 0o600)  # settings files can hold keys


def _key(path: str, data: bytes | None) -> str:
    return f"{path}:{hashlib.sha256(data or b'').hexdigest()}"
