"""The text of what a command runs at one remove: a script's file, a script of package.json, a Makefile's recipe."""

import os
import re
from contextlib import suppress

from dibs import limits
from dibs.events import Write
from dibs.shell.scope import ShellScope, known
from dibs.system import files, paths

_LARGEST = 64 * limits.KB


def text_of(word: str, scope: ShellScope) -> str | None:
    """What a small text file will hold by the time that it is run. None if that is not known.

    A file in the worktree may have been committed by anyone, so it never leads dibs to read outside.
    """
    if not (path := scope.path(word)):
        return None
    for effect in reversed(scope.forecast.effects):
        if isinstance(effect, Write) and effect.path == path:
            return effect.content
    root = scope.forecast.confined_to or scope.worktree_root()
    is_confined = scope.forecast.confined_to or (known(root) and paths.relative(path, root) is not None)
    if is_confined and paths.relative(paths.real(path), paths.real(root)) is None:
        return None
    with suppress(OSError, ValueError):
        if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST:
            return (files.read_bytes(path) or b"").decode()
    return None


def of_package(name: str, scope: ShellScope) -> str | None:
    """The script of this name in the package.json of the shell's folder."""
    match files.decode_record((text_of("package.json", scope) or "").encode()):
        case {"scripts": dict(scripts)} if isinstance(script := scripts.get(name), str):
            return script
    return None


def of_target(program: str, target: str, scope: ShellScope) -> str | None:
    """A recipe of make or just, as a shell script that first makes the target's prerequisites."""
    names = ("justfile", "Justfile") if program == "just" else ("GNUmakefile", "makefile", "Makefile")
    text = next(filter(None, (text_of(name, scope) for name in names)), "").replace("\\\n", " ")
    if not (rule := re.search(rf"(?m)^{re.escape(target)} *:(?!=)([^#\n]*).*\n((?:[ \t].*\n?|\n)*)", text)):
        return None
    needed = [word for word in rule[1].split() if re.search(rf"(?m)^{re.escape(word)} *:", text)]
    steps = [line.strip().lstrip("@-+") for line in rule[2].splitlines()]
    recipe = "\n".join(
        [*(f"{program} {word}" for word in needed), *(f"({step}\n)" for step in steps if step)]
    )
    if program != "just" and scope.forecast.exists(scope.path(target)):
        recipe = f'[ "$is_up_to_date" ] && exit\n{recipe}'
    return re.sub(r"\$[({][^)}]*[)}]|\$[<^*?]|\{\{.*?\}\}", "$unknown", recipe.replace("$@", target))
