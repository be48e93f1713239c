"""From content ids to lines, wherever the bytes are: in the object store, in git, or only in the file itself."""

from collections.abc import Iterable, Sequence

from dibs.git import blobs
from dibs.globs import glob
from dibs.worklog import disk, lines, objects
from dibs.worklog.revisions import ABSENT, TOO_LARGE
from dibs.workspace import Place, Workspace


class Contents:
    """Reads the versions of one worktree's files, and remembers them for as long as it is in use."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._from_git: dict[str, bytes | None] = {}

    def prefetch(self, wanted: Iterable[tuple[str, str]]) -> None:
        """Have git read, at one go, each ``(content id, path)`` that is not in the object store."""
        state = self.workspace.state
        new = [(each, path) for each, path in wanted if each.isalnum() and each not in self._from_git]
        if new := [(each, path) for each, path in new if not objects.has(state, each)]:
            self._from_git |= dict.fromkeys(each for each, _ in new) | blobs.read(self.workspace.repo, new)

    def data(self, content: str, path: str) -> bytes | None:
        """None if the file is absent, or if these bytes cannot be had."""
        if not content.isalnum():
            return None
        if (data := objects.read(self.workspace.state, content)) is not None:
            return data
        if content not in self._from_git:
            place = Place(self.workspace, path)
            data = disk.read(place, disk.look(place.file))
            if data is not None and objects.content_id(data) == content:
                return data
            self.prefetch([(content, path)])
        return self._from_git.get(content)

    def lines(self, content: str, path: str) -> Sequence[str] | None:
        """None if the bytes are lost. A binary, oversized or generated file is one line that stands for all of it."""
        if content == ABSENT:
            return []
        if content.startswith(TOO_LARGE) or is_generated(Place(self.workspace, path)):
            return lines.whole(content)
        data = self.data(content, path)
        return None if data is None else lines_of(data, content)

    def lines_or_whole(self, content: str, path: str) -> Sequence[str]:
        found = self.lines(content, path)
        return lines.whole(content) if found is None else found


def lines_of(data: bytes, content: str) -> Sequence[str]:
    text = lines.decode(data)
    return lines.whole(content) if text is None else lines.split(text)


def is_generated(place: Place) -> bool:
    """Whether the setting ``generated`` covers the file. A pattern that names a folder covers all that is in it."""
    subtrees = (f"{pattern.strip('/')}/**" for pattern in place.workspace.settings.generated)
    return any(glob.matches(subtree, place.path) for subtree in subtrees)
