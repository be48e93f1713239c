"""Loading, finding and adding the lessons of one worktree."""

import itertools
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from glob import glob

from dibs import limits
from dibs.errors import DibsError
from dibs.globs.glob import BadPattern
from dibs.lessons import folder, scope, terms
from dibs.lessons.folder import FOLDER, LESSON_BYTES, SUFFIX
from dibs.lessons.lesson import Lesson, parse, render
from dibs.system import files
from dibs.text import printable, quoted

TITLE_LENGTH = 300
_SLUG_LENGTH = 60
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")


@dataclass(frozen=True)
class Library:
    lessons: list[Lesson]  # newest first
    warnings: list[str]  # printable lines, each naming a file, its fault and the fix


def load(root: str) -> Library:
    """All the lessons of a worktree, and a warning for each file that cannot be loaded."""
    try:
        location = folder.locate(root)
    except DibsError as error:
        return Library([], [str(error)])
    library = Library([], _strays(location))
    for slug in _slugs(location):
        try:
            lesson, faults = _read(root, location, slug)
        except DibsError as error:
            library.warnings.append(_about(slug, str(error)))
        else:
            library.lessons.append(lesson)
            library.warnings.extend(_about(slug, fault) for fault in faults + _bad_paths(root, lesson))
    library.lessons.sort(key=lambda lesson: lesson.created, reverse=True)
    return library


def find(root: str, name: str) -> Lesson:
    """The lesson with this slug, with the path that ``list`` prints, or with the title that gave its slug."""
    location = folder.locate(root)
    known = _slugs(location)
    spellings = [name, name.removeprefix(f"{FOLDER}/").removesuffix(SUFFIX), _slug(name)]
    slug = next((spelling for spelling in spellings if spelling in known), None)
    if slug is None:
        raise DibsError(f"there is no lesson {quoted(name, 80)}; see `dibs lesson list`")
    try:
        return _read(root, location, slug)[0]
    except DibsError as error:
        raise DibsError(_about(slug, str(error))) from None


def add(
    root: str, title: str, body: str, *, tags: Sequence[str] = (), paths: Sequence[str] = (), agent: str = ""
) -> Lesson:
    """Save a lesson under a slug that no other has. ``paths`` are globs relative to the root."""
    title = " ".join(printable(title).split())
    body = re.sub(r"\r\n?", "\n", body).strip()
    if not title or len(title) > TITLE_LENGTH:
        raise DibsError(f"a lesson needs a title of 1 to {TITLE_LENGTH} characters; put detail in the body")
    if not body:
        raise DibsError("a lesson needs a body; say what you learned")
    for path in paths:
        scope.patterns(root, path)
    tidy_tags = tuple(dict.fromkeys(filter(None, (printable(tag).strip() for tag in tags))))
    lesson = Lesson("", title, body, tidy_tags, tuple(paths), agent, datetime.now(UTC))
    data = _encode(lesson)
    return replace(lesson, slug=_create(folder.locate(root), _slug(title) or "lesson", data))


def _slugs(location: str) -> list[str]:
    names = os.listdir(location) if os.path.isdir(location) else []
    stems = (name.removesuffix(SUFFIX) for name in names if name.endswith(SUFFIX))
    return sorted(filter(folder.is_slug, stems))


def _strays(location: str) -> list[str]:
    """Warnings about what looks like a lesson, or a folder of them, but is not loaded."""
    names = sorted(os.listdir(location)) if os.path.isdir(location) else []
    others = (name for name in names if folder.is_slug(name) and not name.endswith(SUFFIX))
    return [
        printable(f"{FOLDER}/{name} is passed over; lessons are the files NAME{SUFFIX} directly in {FOLDER}")
        for name in others
        if name.lower().endswith((SUFFIX, ".markdown")) or glob(f"*{SUFFIX}", root_dir=f"{location}/{name}")
    ]


def _read(root: str, location: str, slug: str) -> tuple[Lesson, list[str]]:
    try:
        return parse(slug, folder.read(root, os.path.join(location, slug + SUFFIX)))
    except OSError as error:
        raise DibsError(f"cannot be read ({error.strerror}); check its permissions") from None


def _bad_paths(root: str, lesson: Lesson) -> list[str]:
    try:
        for path in lesson.paths:
            scope.patterns(root, path)
    except BadPattern as error:
        return [f"has a path that ties nothing: {error}"]
    return []


def _about(slug: str, fault: str) -> str:
    return printable(f"{FOLDER}/{slug}{SUFFIX} {fault}")


def _encode(lesson: Lesson) -> bytes:
    """The bytes of a lesson's file. Raises DibsError for one that could not be loaded again."""
    text = render(lesson)
    if re.search("[\0\ud800-\udfff]", text):
        raise DibsError("the lesson is not UTF-8 text; convert it first")
    data = text.encode()
    if len(data) > LESSON_BYTES:
        raise DibsError(f"the lesson is over {LESSON_BYTES // limits.KB} KB; shorten or split it")
    try:
        parse("", text)
    except DibsError:
        raise DibsError("the lesson has too many tags or paths; use fewer") from None
    return data


def _slug(title: str) -> str:
    """The file name for a title: the Go tool's for ASCII, while other scripts keep their letters."""
    slug = "-".join(terms.plain(title).replace("_", " ").lower().split())[:_SLUG_LENGTH].strip("-")
    return f"{slug}-lesson" if _WINDOWS_DEVICE.fullmatch(slug) else slug


def _create(location: str, stem: str, data: bytes) -> str:
    """Write a new file under the first free numbered name. Exclusive creation needs no lock and follows no link."""
    files.make_folder(location)
    for number in itertools.count(1):
        slug = stem if number == 1 else f"{stem}-{number}"
        file = os.path.join(location, slug + SUFFIX)
        with suppress(FileExistsError):
            os.close(files.create(file, os.O_WRONLY | os.O_EXCL))
            break
    try:
        files.write_atomic(file, data)
    except BaseException:
        files.remove(file)
        raise
    return slug
