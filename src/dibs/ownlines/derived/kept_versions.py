"""What a command under ``dibs try --keep`` made of a derived file, so that a commit can hold exactly that.

Own lines may be fewer: a line that a neighbour's run had written already stays the neighbour's.
"""

from dataclasses import dataclass

from dibs.git import blobs, conversion, index
from dibs.git.blobs import Blob
from dibs.names import fingerprint
from dibs.store import records
from dibs.textdiff.content import Content
from dibs.worklog.storage import logs, objects
from dibs.workspace import MARKS, Place


@dataclass(frozen=True)
class _KeptVersion:
    blob: str = ""
    mode: str = ""


def remember(place: Place, own: Content | None, made: Content, inputs: str = "") -> None:
    """``own`` is the file with the caller's lines alone. The record holds while that and the ``inputs`` stay."""
    repo = place.workspace.repo
    stored = conversion.store(repo, index.tree_of(repo, ""), {place.path: made})[place.path]
    with place.workspace.local.transaction() as transaction:
        transaction.put(MARKS, _key(place, own, inputs), records.dump(_KeptVersion(stored.id, stored.mode)))


def find(place: Place, own: Content | None, inputs: str = "") -> Content | None:
    repo = place.workspace.repo
    kept = records.load(_KeptVersion, place.workspace.local.snapshot().get(MARKS, _key(place, own, inputs)))
    if not kept or not blobs.existing(repo, [kept.blob]):  # git prunes a blob that no commit has
        return None
    return conversion.content_of(repo, place.path, Blob(kept.blob, kept.mode))


def _key(place: Place, own: Content | None, inputs: str) -> str:
    content = objects.content_id(own.data) if own else ""
    return "kept-" + fingerprint(f"{logs.key_of(place)} {content} {inputs}")
