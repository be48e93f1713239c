"""Which files a command or its output names. A repository has many an ``index.ts``, so a name alone will not do."""

import os
import re
from fnmatch import fnmatchcase
from functools import cached_property

from dibs.shell import glance
from dibs.system import paths

_BREAK = r"""[\s'"`=:<>|;&,]"""
_LONGEST = 300  # characters of the folders before a name
_BRACES = r"(?<!\S)([^\s{}$]{0,300})\{([^\s{},]{0,300},[^\s{}]{0,300})\}([^\s{};|&]{0,300})"
# A name that is searched for may be in any folder.
_SEARCH = r"""(-i?name|--include|--glob|\s-g)[\s=]+['"]?"""
# What is no part of the path: a variable, a diff's prefix, a way up, or decoration.
_LEAD = r"^(.*[$(){}][^/]*/|[abciow]/|(\.\.?/)+|[^\w./*]+)"


def _spelled_out(command: str) -> str:
    """With its paths as output would have them: no escapes, and ``a.{c,h}`` also as ``a.c a.h``."""
    unescaped = re.sub(r"\\([^\w.])", r"\1", command)
    expanded = (
        start + each + end for start, some, end in re.findall(_BRACES, unescaped) for each in some.split(",")
    )
    return " ".join([re.sub(_SEARCH, " */", unescaped), *expanded])


class Mentions:
    def __init__(self, command: str, output: str, cwd: str) -> None:
        self._command, self._cwd = command, cwd
        self._text = f"{_spelled_out(command)}\n{output}"
        self._meanings: dict[str, tuple[set[str], set[str]]] = {}

    def may_have(self, path: str) -> bool:
        """A first look, which costs no system call."""
        return os.path.basename(path) in self._text

    def __contains__(self, file: str) -> bool:
        """``file`` is a real path."""
        name = os.path.basename(file)
        if name not in self._meanings:
            self._meanings[name] = self._meant_by(name)
        files, endings = self._meanings[name]
        return file in files or any(fnmatchcase(file.replace(os.sep, "/"), f"*{end}") for end in endings)

    def _meant_by(self, name: str) -> tuple[set[str], set[str]]:
        """A word that leads to some file means that one. Any other may mean each file whose path ends like it."""
        files: set[str] = set()
        endings: set[str] = set()
        for word in {re.split(_BREAK, text[-_LONGEST:])[-1] + name for text in self._text.split(name)[:-1]}:
            end = re.sub(_LEAD, "", word.replace("\\", "/"))
            if found := self._existing(word) or ("$" not in word and self._existing(end)):
                files.update(found)
            else:
                endings.add(end.replace("[", "[[]"))
        return files, endings

    def _existing(self, word: str) -> list[str]:
        tried = (paths.absolute(word, folder) for folder in self._folders)
        return [os.path.realpath(path) for path in tried if os.path.isfile(path)]

    @cached_property
    def _folders(self) -> list[str]:
        """Where a relative path may start."""
        named = (paths.absolute(word, self._cwd) for word in glance.path_words(self._command))
        return [self._cwd, *filter(os.path.isdir, named)]
