"""The lessons that are tied to paths. This runs on every edit, so YAML loads only for a changed file."""

import os
import zlib
from dataclasses import dataclass

from dibs.errors import DibsError
from dibs.lessons import folder, scope
from dibs.system import folder_cache
from dibs.system.files import Json
from dibs.system.interpreter import load_site_packages


@dataclass(frozen=True)
class Tie:
    slug: str
    title: str  # as its author wrote it: quote it before showing it
    summary: str
    paths: tuple[str, ...]  # valid globs, relative to the root


def tied_lessons(root: str, state: str) -> list[Tie]:
    """In order of slug. Broken files are passed over; ``dibs lesson list`` names them."""
    if not os.access(f"{root}/{folder.FOLDER}", os.F_OK):
        return []
    try:
        location = folder.locate(root)
    except DibsError:
        return []
    cache_file = os.path.join(state, "cache", f"lessons-{zlib.crc32(os.fsencode(root)):08x}.json")
    records = folder_cache.scan(
        location, folder.SUFFIX, lambda file: _record(root, file), cache_file, worth_a_file=1
    )
    return [
        Tie(slug, record["title"], record["summary"], tuple(patterns))
        for slug, record in sorted(records.items())
        if record and (patterns := scope.valid_patterns(root, record["paths"]))
    ]


def _record(root: str, file: str) -> Json:
    """Empty for a file that ties nothing, so that this too is remembered."""
    slug = os.path.basename(file).removesuffix(folder.SUFFIX)
    try:
        text = folder.read(root, file) if folder.is_slug(slug) else ""
        if "paths" not in text.lower():
            return {}
        load_site_packages()
        from dibs.lessons.lesson import parse

        lesson, _ = parse(slug, text)
    except DibsError:
        return {}
    if not lesson.paths:
        return {}
    return {"title": lesson.title, "summary": lesson.summary, "paths": list(lesson.paths)}
