"""From what was typed to patterns and paths relative to the repository's root."""

import os
import re
from collections.abc import Sequence

from dibs import limits
from dibs.errors import DibsError
from dibs.globs import glob
from dibs.system import paths
from dibs.workspace import Place, Workspace


def resolve(workspace: Workspace, words: list[str]) -> list[str]:
    """The patterns, relative to the root, that the words of a claim stand for."""
    if len(words) > limits.PATTERNS_PER_CLAIM:
        raise DibsError(f"a claim has at most {limits.PATTERNS_PER_CLAIM} patterns; use a folder or a glob")
    return list(dict.fromkeys(pattern for word in words for pattern in _patterns(workspace, word)))


def missing_here(workspace: Workspace, words: Sequence[str]) -> list[str]:
    """When typed in a subfolder, the words that name no file, each respelled as ``./word`` for a hint."""
    if workspace.cwd == workspace.repo.root:
        return []
    bare = (word for word in words if not os.path.isabs(word))
    return [f"./{word}" for word in bare if not os.path.lexists(_anchored(workspace, word))]


def shadowed_here(workspace: Workspace, words: Sequence[str]) -> list[str]:
    """When typed in a subfolder, the words that name a file there and yet are read from the root."""
    here = {word: paths.absolute(word, workspace.cwd) for word in words}
    return [
        word for word, path in here.items() if os.path.lexists(path) and _anchored(workspace, word) != path
    ]


def locate(workspace: Workspace, word: str) -> list[Place]:
    """The places that a typed path stands for. It is data, never a glob."""
    return places_of(workspace, _anchored(workspace, _checked(word)))


def places_of(workspace: Workspace, path: str) -> list[Place]:
    """The file that a write to an absolute path would change, then any symlink that leads to it."""
    return [place for name in _real_names(path) for place in workspace.places(name)]


def own_place(workspace: Workspace, word: str) -> Place:
    """The place of a typed path, in any worktree or submodule of this repository. Raises DibsError outside."""
    places = locate(workspace, word)
    if all(place.workspace.state != workspace.state for place in places):
        raise _outside(word)
    return places[0]


def _real_names(path: str) -> list[str]:
    return [paths.real(path), paths.real_or_link(path)] if os.path.islink(path) else [paths.real(path)]


def _checked(word: str) -> str:
    if not word.strip():
        raise DibsError("a path or pattern is empty; for the whole repository write '**'")
    if len(word) > limits.PATTERN_LENGTH:
        raise DibsError(f"a path or pattern has at most {limits.PATTERN_LENGTH} characters; use a glob")
    try:
        usable = b"\0" not in os.fsencode(word)
    except UnicodeError:
        usable = False
    if not usable:
        raise DibsError(f"{word[:80]!r} has a character that no file name can have; remove it")
    return word


def _anchored(workspace: Workspace, word: str) -> str:
    """A word as an absolute path. ``./x`` starts at the caller's folder, as does an ``x`` that is only there."""
    at_root, here = (paths.absolute(word, base) for base in (workspace.repo.root, workspace.cwd))
    if re.match(r"\.\.?(?:[/\\]|$)", word):
        return here
    # For a glob or a file yet to be made, the part of it that does exist decides.
    depth = [len(_split_existing(path)[1]) for path in (at_root, here)]
    return here if depth[1] < depth[0] else at_root


def _split_existing(path: str) -> tuple[str, list[str]]:
    """The longest leading part that exists, and the names after it."""
    rest: list[str] = []
    while not os.path.lexists(path):
        folder, slash, name = path.rpartition("/")
        if not slash:
            folder, name = os.path.split(path)
        if not folder and not name:
            break
        path = folder or "/"
        rest.insert(0, name)
    return path, [name for name in rest if name not in ("", ".")]


def _patterns(workspace: Workspace, word: str) -> list[str]:
    if not os.path.lexists(path := _anchored(workspace, _checked(word))):
        path = _anchored(workspace, word := word.strip())
    existing, rest = _split_existing(path)
    if ".." in rest:
        existing, rest = _split_existing(os.path.normpath(path))
    places = [place for place in places_of(workspace, existing) if place.workspace.state == workspace.state]
    if not places:
        raise _outside(word)
    if rest:
        start = glob.escape(places[0].path)
        missing = "/".join(rest)
        is_folder = word.endswith("/") and not missing.endswith("**")
        readings = _readings(f"{missing}/**" if is_folder else missing)
        readings += [
            f"{glob.escape(path)}/**"
            for path in glob.spellings(readings[0])
            if _may_be_a_folder(f"{existing}/{path}")
        ]
        return [f"{start}/{reading}".lstrip("/") for reading in readings]
    subtree = "" if os.path.isfile(existing) else "/**"
    return [(glob.escape(place.path) + subtree).lstrip("/") for place in places]


def _may_be_a_folder(path: str) -> bool:
    return os.path.isdir(path) or not (os.path.lexists(path) or os.path.splitext(path)[1])


def _readings(missing: str) -> list[str]:
    """The patterns for a missing path, which may become a file or a folder, and may have brackets in its name."""
    literal = glob.escape_brackets(missing)
    readings = [missing] if literal != missing and glob.is_valid(missing) else []
    alternatives = glob.parse(literal)
    if any(name in ((".",), (".", ".")) for segments in alternatives for name in segments):
        raise DibsError(f"{missing[:80]!r} has . or .. inside braces; write each path by itself")
    plain = not re.search(r"[*?{]", re.sub(r"(?s)\\.", "", literal))
    return [f"{literal}/**" if plain else literal, *readings]


def _outside(word: str) -> DibsError:
    return DibsError(f"{word[:200]!r} is outside the repository's files; name a path inside it")
