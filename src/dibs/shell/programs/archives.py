"""The files that unpacking an archive would write, read from the archive itself."""

import os
import re
import tarfile
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, pairwise, takewhile

from dibs import limits
from dibs.shell.scope import ShellScope

_LARGEST = 5 * limits.MB
_MEMBERS_READ = 150
_DESTINATION_OPTIONS = ("-C", "--directory", "-d")


def unpacked_by(program: str, arguments: Sequence[str], scope: ShellScope) -> list[str]:
    """The paths of the first files in the archive, where ``tar`` or ``unzip`` would put them."""
    if program == "tar" and not any(
        re.fullmatch(r"-?[a-zA-Z]*x[a-zA-Z]*|--extract", word) for word in arguments[:3]
    ):
        return []
    words = [part for word in arguments for part in word.split("=", 1)]
    folder = next((word for option, word in pairwise(words) if option in _DESTINATION_OPTIONS), "")
    archive = next((path for path in map(scope.path, words) if os.path.isfile(path)), "")
    with suppress(OSError, EOFError, tarfile.TarError, zipfile.BadZipFile):
        if os.path.getsize(archive) <= _LARGEST and not scope.forecast.confined_to:
            return [os.path.join(folder, name) for name in _members(program, archive)]
    return []


def _members(program: str, archive: str) -> list[str]:
    if program == "unzip":
        with zipfile.ZipFile(archive) as zipped:
            return [name for name in zipped.namelist()[:_MEMBERS_READ] if not name.endswith("/")]
    with tarfile.open(archive) as packed:
        early = takewhile(lambda each: each.offset_data + each.size <= 10 * _LARGEST, packed)
        return [each.name for each in islice(early, _MEMBERS_READ) if not each.isdir()]
