"""Which files a command or its output names. A repository has many an ``index.ts``, so a name alone will not do."""

import os
import re
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice

from dibs.shell.command import ParsedCommand
from dibs.shell.scope import UNKNOWN
from dibs.system import paths

_BREAK = r"""[\s'"`=:<>|;&,]"""
_LONGEST = 300  # characters of the folders before a name
_FOLDERS_TRIED = 50
# What is no part of a path in output: a variable, a diff's prefix, a way up, a Java method, or decoration.
_LEAD = r"^(.*[$(){}][^/]*/|[abciow]/|(\.\.?/)+|[^/]+\(|[^\w./*]+)"


class Mentions:
    """The files named by a command that started in ``cwd``, or by what it printed."""

    def __init__(self, command: ParsedCommand, output: str, cwd: str) -> None:
        self._paths, self._cwd = command.paths, cwd
        self._paths_by_name: dict[str, list[str]] = {}
        for path in command.paths:
            self._paths_by_name.setdefault(os.path.basename(path), []).append(path)
        # Of an argument like ``$DIR/a/b.py`` only the end is known. That is read like a word of the output.
        partly_known = (word for argv in command.programs for word in argv if f"{UNKNOWN}/" in word)
        self._text = "\n".join([output, *(f"$/{word.rpartition(f'{UNKNOWN}/')[2]}" for word in partly_known)])
        self._meanings: dict[str, tuple[set[str], set[str]]] = {}

    def may_have(self, path: str) -> bool:
        """Whether a file of the same name is mentioned. Unlike ``in``, this makes no system call."""
        name = os.path.basename(path)
        return name in self._paths_by_name or name in self._text

    def __contains__(self, file: str) -> bool:
        """Whether the file with this real path is mentioned."""
        name = os.path.basename(file)
        if name not in self._meanings:
            self._meanings[name] = self._meant_by(name)
        files, endings = self._meanings[name]
        return file in files or any(fnmatchcase(file.replace(os.sep, "/"), f"*{end}") for end in endings)

    def _meant_by(self, name: str) -> tuple[set[str], set[str]]:
        """The mentioned files of this name: the real paths of some, and how the paths of the others end.

        A word of the output that leads to an existing file means that one. Any other word may mean each file
        whose path ends like it.
        """
        files = set(map(os.path.realpath, self._paths_by_name.get(name, ())))
        endings: set[str] = set()
        leading_up = re.split(rf"{re.escape(name)}(?!\w)", self._text)[:-1]  # a.c is not named by a.cpp
        for word in {re.split(_BREAK, text[-_LONGEST:])[-1] + name for text in leading_up}:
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
        """The folders at which a relative path in the output may start."""
        return [self._cwd, *islice(filter(os.path.isdir, self._paths), _FOLDERS_TRIED)]
