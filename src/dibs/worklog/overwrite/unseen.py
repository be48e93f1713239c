"""Which changes in a file one actor has not been shown, and which of those a new content would undo."""

from collections.abc import Collection, Sequence
from itertools import compress

from dibs.worklog.blame.line_history import Change, LineHistory, Origin
from dibs.worklog.overwrite import reverts
from dibs.worklog.overwrite.git_changes import GitChanges, OldCopy
from dibs.worklog.overwrite.reverts import Footprint
from dibs.worklog.storage.revisions import FileLog


class Unseen:
    """The changes in one file that a reader has not been shown.

    They are those of ``revisions`` (see ``Roster.to_be_seen``), and with ``copy`` what git has done since that.
    """

    def __init__(
        self,
        log: FileLog,
        history: LineHistory,
        reader: str,
        revisions: Collection[int],
        copy: OldCopy | None = None,
    ) -> None:
        self._log, self._history, self._reader, self._revisions = log, history, reader, revisions
        self._known, self._read_through = log.by_number(), log.read_through(reader)
        self._by_git = GitChanges(log, history, reader, copy) if copy else None

    def footprints(self) -> dict[Change, Footprint]:
        """Where the changes of ``revisions`` are."""

        def matters(change: Change) -> bool:
            return change.revision in self._revisions and reverts.is_meant(
                change, self._known[change.revision]
            )

        found = reverts.footprints(self._history, matters)
        return {
            change: each
            for change, each in found.items()
            if self._among(change, each.remaining + each.removed)
        }

    def undone_by(self, proposed: Sequence[str] | None) -> dict[Change, Footprint]:
        """The unseen changes that a new content would undo, each with its place."""
        written = self.footprints()
        defended = {at for each in written.values() for at in (*each.remaining, *each.removed)}
        brought = self._by_git.footprints(proposed, defended) if self._by_git else {}
        if not (footprints := written | brought):
            return {}
        undone = reverts.undone(self._history, footprints, proposed, self._log.path)
        return {
            change: footprints[change]
            for change, lines in undone.items()
            if change in brought or self._among(change, lines)
        }

    def as_seen(self) -> list[str]:
        """The file's lines with every unseen change taken back."""

        def is_there(origin: Origin) -> bool:
            is_new = any(
                self._is_unseen(change, origin) for change in (*origin.additions[:1], *origin.inherited)
            )
            removal = origin.removal
            return not is_new and (
                origin.present or (removal is not None and self._is_unseen(removal, origin))
            )

        mask = self._history.mask(is_there)
        if self._by_git:
            origins, remembered = self._history.origins, self._by_git.remembered
            for at, is_shown in enumerate(mask):
                # A line that git brought is unknown to the reader even if someone has deleted it since.
                is_unknown = is_shown and not origins[at].additions and not remembered[at]
                if at in self._by_git.lines or is_unknown:
                    mask[at] = remembered[at]
        return list(compress(self._history.texts, mask))

    def _among(self, change: Change, indexes: Collection[int]) -> set[int]:
        origins = self._history.origins
        distinct = {id(origins[at]): origins[at] for at in indexes}
        unseen = {key for key, origin in distinct.items() if self._is_unseen(change, origin)}
        return {at for at in indexes if id(origins[at]) in unseen}

    def _is_unseen(self, change: Change, origin: Origin) -> bool:
        read = max(self._read_through, origin.last_read(self._reader))
        was_displaced = origin.changes[0].revision <= read and origin.present_at(read) != origin.present
        return change.revision in self._revisions and (read < change.revision or was_displaced)
