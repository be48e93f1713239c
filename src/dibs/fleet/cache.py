"""Answers of git that ``dibs status`` keeps from one run to the next. Deleting them changes nothing."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress

from dibs.store import records
from dibs.store.records import Record
from dibs.system import files
from dibs.workspace import Workspace


def remembered(
    workspace: Workspace,
    name: str,
    inputs: object,
    kind: type[Record],
    compute: Callable[[], Sequence[Record]],
) -> Sequence[Record]:
    """What ``compute`` gave when the ``repr`` of its ``inputs`` was last the same, or else what it gives now."""
    file = workspace.local.file("cache", name)
    key = hashlib.sha256(ascii(inputs).encode()).hexdigest()
    with suppress(OSError):
        match files.read_record(file):
            case {"key": str(known), "found": list(stored)} if known == key:
                if len(found := records.load_all(kind, stored)) == len(stored):
                    return found
    computed = compute()
    with suppress(OSError):  # as in a sandbox
        files.write_record(file, {"key": key, "found": [records.dump(each) for each in computed]})
    return computed
