"""Which files a command or its output names. A repository has many an ``index.ts``, so a name alone will not do."""

import os
import re
from fnmatch import fnmatchcase
from functools import cached_property

from dibs.shell import glance
from dibs.system import paths

_BREAK = r"""[\s'"`=:<>|;&,]"""
_LONGEST = 300  # characters of the folders before a name


class Mentions:
    def __init__(self, command: str, output: str, cwd: str) -> None:
        self._command, self._cwd = command, cwd
        self._text = f"{command}\n{output}"

    def __contains__(self, file: str) -> bool:
        """``file`` is a real path."""
        name = os.path.basename(file)
        return any(self._means(word, file) for word in self._words_ending_in(name))

    def _words_ending_in(self, name: str) -> set[str]:
        before = self._text.split(name)[:-1]
        return {re.split(_BREAK, text[-_LONGEST:])[-1] + name for text in before}

    def _means(self, word: str, file: str) -> bool:
        """A word that leads to some file means that one. Any other may mean each file whose path ends like it."""
        tried = (paths.absolute(word, folder) for folder in self._folders)
        if existing := [os.path.realpath(path) for path in tried if os.path.isfile(path)]:
            return file in existing
        # Such as a glob, a path after a variable or a space, or one in a diff.
        end = re.sub(r"^(.*[$(){}][^/]*/|[ab]/|(\.\.?/)+)", "", word.replace("\\", "/"))
        return fnmatchcase(file.replace(os.sep, "/"), "*" + end.replace("[", "[[]"))

    @cached_property
    def _folders(self) -> list[str]:
        """Where a relative path may start."""
        named = (paths.absolute(word, self._cwd) for word in glance.path_words(self._command))
        return [self._cwd, *filter(os.path.isdir, named)]
