"""The store of one machine's own records, which quote command lines, prompts and files."""

import os

from dibs.store.files import FileStore
from dibs.system import files, sharing

PRIVATE_FOLDERS = ("local", "history", "health", "cache")


class LocalStore(FileStore):
    """Only those who may write these records may read them."""

    record_mode = files.PRIVATE

    def __init__(self, state: str, kinds: tuple[str, ...]) -> None:
        super().__init__(os.path.join(state, "local"), kinds)
        self._state = state

    def _upgrade(self) -> None:
        """Earlier releases left their files open to any reader, the lock among them."""
        if sharing.close_to_readers(self.path("lock")):
            for name in PRIVATE_FOLDERS:
                for folder, _, names in os.walk(os.path.join(self._state, name)):
                    for each in names:
                        sharing.close_to_readers(os.path.join(folder, each))
