"""A lesson, and its spelling as Markdown with front matter. Nothing here touches a file."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from dibs.errors import DibsError
from dibs.lessons import front_matter
from dibs.lessons.folder import FOLDER, SUFFIX
from dibs.system.files import Json
from dibs.text import clip

UNDATED = datetime.min.replace(tzinfo=UTC)  # which is also how the Go tool prints a missing date
_FORMAT = "1"


@dataclass(frozen=True)
class Lesson:
    slug: str
    title: str
    body: str
    tags: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    agent: str = ""
    created: datetime = UNDATED

    @property
    def file(self) -> str:
        return f"{FOLDER}/{self.slug}{SUFFIX}"

    @property
    def summary(self) -> str:
        """The start of the body, on one line."""
        return clip(" ".join(re.sub(r"\A#+ .*\n", "", self.body)[:1000].split()), 200)

    def to_json(self) -> Json:
        return {
            "slug": self.slug,
            "title": self.title,
            "tags": list(self.tags),
            "paths": list(self.paths),
            "agent": self.agent,
            "created_at": _rfc3339(self.created),
            "body": self.body,
        }


def parse(slug: str, text: str) -> tuple[Lesson, list[str]]:
    """The lesson, and the faults that did not stop it from loading."""
    fields, body = front_matter.split(text)
    if fields.get("v", _FORMAT) != _FORMAT:
        raise DibsError("is in a newer format (its `v` is not 1); upgrade dibs")
    faults = []
    try:
        created = _instant(_line(fields.get("created") or fields.get("date", "")))
    except ValueError:
        created = UNDATED
        faults.append("has a date that cannot be read; write it like `created: 2026-01-31`")
    body = body.strip()
    title = _line(fields.get("title", "")) or _heading(body) or slug.replace("-", " ")
    tags, paths = items(fields.get("tags", "")), items(fields.get("paths", ""))
    return Lesson(slug, title, body, tags, paths, _line(fields.get("agent", "")), created), faults


def render(lesson: Lesson) -> str:
    fields: front_matter.Fields = {
        "title": lesson.title,
        "tags": list(lesson.tags),
        "paths": list(lesson.paths),
        "agent": lesson.agent,
    }
    # The date goes unquoted and with a T, which every YAML reader takes for a timestamp.
    header = f"{front_matter.dump(fields)}created: {_rfc3339(lesson.created)}\nv: {_FORMAT}\n"
    return f"---\n{header}---\n\n{lesson.body}\n"


def _line(value: str | list[str]) -> str:
    return " ".join((value if isinstance(value, str) else ", ".join(value)).split())


def items(value: str | list[str]) -> tuple[str, ...]:
    """The items of a list field, which may be written as one string with commas outside braces."""
    found = re.findall(r"(?:\{[^{}]*\}|[^,\n])+", value) if isinstance(value, str) else value
    return tuple(dict.fromkeys(filter(None, map(str.strip, found))))


def _heading(body: str) -> str:
    heading = re.match(r"#+ (.*)", body)
    return _line(heading[1]) if heading else ""


def _instant(text: str) -> datetime:
    """Read a lesson's date. With no offset it is UTC, so that the order is the same for the whole team."""
    instant = datetime.fromisoformat(text) if text else UNDATED
    return instant if instant.tzinfo else instant.replace(tzinfo=UTC)


def _rfc3339(instant: datetime) -> str:
    return instant.isoformat().replace("+00:00", "Z")
