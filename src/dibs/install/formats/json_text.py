"""Editing JSON text so that whatever keeps its value keeps its spelling too."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from dibs.install.parts import Unexpected, newline_of
from dibs.system.files import Json

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    """One item of an object or a list."""

    key: str | None
    value: Any
    lead: str  # the space before it
    label: str  # `"key": `, or nothing in a list
    text: str


def parse(text: str) -> Json:
    """A blank file is an empty object."""
    try:
        document = json.loads(text, object_pairs_hook=_unique) if text.strip() else {}
    except json.JSONDecodeError as error:
        if text.startswith(("//", "/*"), error.pos):
            raise Unexpected(f"has a comment on line {error.lineno}, which JSON does not allow") from None
        raise Unexpected(f"is not valid JSON (line {error.lineno}: {error.msg})") from None
    except (RecursionError, ValueError):
        raise Unexpected("is nested too deeply or has an enormous number") from None
    if not isinstance(document, dict):
        raise Unexpected("does not hold a JSON object")
    return document


def rewrite(text: str, document: Json) -> str:
    """``text``, changed as little as it takes to say ``document``."""
    body = text.strip()
    indent = re.search(r"\n([ \t]+)\S", body)
    writer = _Writer(indent[1] if indent else "  ", newline_of(text))
    if not body:
        return writer.fresh(document, writer.newline) + writer.newline
    return text.replace(body, writer.edited(body, json.loads(body), document, writer.newline), 1)


@dataclass(frozen=True)
class _Writer:
    """``lead`` is the space before a value's line. If it has no line break, neither has the value."""

    indent: str
    newline: str

    def fresh(self, value: Any, lead: str) -> str:
        if "\n" not in lead:
            return json.dumps(value, ensure_ascii=False)
        margin = self.newline + lead.rpartition("\n")[2]
        return json.dumps(value, ensure_ascii=False, indent=self.indent).replace("\n", margin)

    def edited(self, text: str, old: Any, new: Any, lead: str) -> str:
        if json.dumps(old) == json.dumps(new):  # unlike ==, this tells 1 from true
            return text
        if not (old and new and type(old) is type(new) and isinstance(old, dict | list)):
            return self.fresh(new, lead)
        members = list(_members(text))
        first = members[0].lead
        usual = members[-1].lead if len(members) > 1 or "\n" in first else " "
        items: list[str] = []
        for key, value, member in _pair(members, new):
            space = first if not items else member.lead if member and member is not members[0] else usual
            if member:
                items.append(space + member.label + self.edited(member.text, member.value, value, space))
            else:
                label = "" if key is None else json.dumps(key, ensure_ascii=False) + ": "
                items.append(space + label + self.fresh(value, space))
        return text[0] + ",".join(items) + text[len(text[:-1].rstrip()) :]


def _members(text: str) -> Iterator[_Member]:
    """The items of a valid object or list that is not empty."""
    at = 0
    while at < len(text) - 1:
        start = value_start = _skip(text, at + 1)
        key = None
        if text[0] == "{":
            key, end = _DECODER.raw_decode(text, start)
            value_start = _skip(text, _skip(text, end) + 1)
        value, end = _DECODER.raw_decode(text, value_start)
        yield _Member(key, value, text[at + 1 : start], text[start:value_start], text[value_start:end])
        at = _skip(text, end)


def _pair(members: list[_Member], new: Json | list[Any]) -> Iterator[tuple[str | None, Any, _Member | None]]:
    """Each new item, with the old one that it continues."""
    if isinstance(new, dict):
        by_key = {member.key: member for member in members}
        yield from ((key, value, by_key.get(key)) for key, value in new.items())
        return
    unused = list(members)
    for value in new:
        same = [member for member in unused if member.value == value]
        member = next(iter(same or [member for member in unused if member.value not in new]), None)
        unused = [other for other in unused if other is not member]
        yield None, value, member


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _unique(pairs: list[tuple[str, Any]]) -> Json:
    document: Json = {}
    for key, value in pairs:
        if key in document:
            raise Unexpected(f"has the key {key[:80]!r} twice")
        document[key] = value
    return document
