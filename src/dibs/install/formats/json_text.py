"""Editing JSON text so that whatever keeps its value keeps its spelling too, and no comment is lost."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from dibs.install.formats.json_syntax import comments_in, plain, without_comments
from dibs.install.parts import newline_of
from dibs.system.files import Json

_SPACE = re.compile(r"[ \t\r\n]*")
_REST_OF_LINE = re.compile(r"[ \t]*(?=\r?\n)")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    """One item of an object or a list."""

    key: str | None
    value: Any
    lead: str  # the space and comments before it
    label: str  # `"key": `, or nothing in a list
    text: str
    gap: str  # between it and its comma
    remark: str  # the comments that end its line

    @property
    def comments(self) -> list[str]:
        return comments_in(self.lead + self.label + self.text + self.gap + self.remark)


@dataclass(frozen=True)
class _Container:
    """The text of an object or a list, taken apart."""

    opening: str  # the bracket, with the comments that end its line
    members: list[_Member]
    ends_in_comma: bool
    closing: str  # the bracket, with the space and comments before it


def rewrite(text: str, document: Json) -> str:
    """``text``, changed as little as it takes to say ``document``."""
    bare, newline = plain(text), newline_of(text)
    indent = re.search(r"\n([ \t]+)\S", bare)
    writer = _Writer(indent[1] if indent else "  ", newline)
    if not bare.strip():
        comments = text.strip() + newline if text.strip() else ""
        return comments + writer.fresh(document, newline) + newline
    start, end = _skip(bare, 0), len(bare.rstrip())
    return text[:start] + writer.edited(text[start:end], json.loads(bare), document, newline) + text[end:]


@dataclass(frozen=True)
class _Writer:
    """``lead`` is the space before a value's line. If it has no line break, neither has the value."""

    indent: str
    newline: str

    def fresh(self, value: Any, lead: str) -> str:
        if "\n" not in lead:
            return json.dumps(value, ensure_ascii=False)
        return json.dumps(value, ensure_ascii=False, indent=self.indent).replace("\n", self._margin(lead))

    def edited(self, text: str, old: Any, new: Any, lead: str) -> str:
        if json.dumps(old) == json.dumps(new):  # unlike ==, this tells 1 from true
            return text
        comments = comments_in(text)
        if type(old) is type(new) and isinstance(old, dict | list) and (comments or (old and new)):
            return self._refilled(_taken_apart(text), new, lead)
        return "".join(comment + self._margin(lead) for comment in comments) + self.fresh(new, lead)

    def _refilled(self, old: _Container, new: Json | list[Any], lead: str) -> str:
        members = old.members
        first = self._spacing(members[0].lead) if members else self._margin(lead) + self.indent
        usual = self._spacing(members[-1].lead) if len(members) > 1 else first if "\n" in first else " "
        paired, text = list(_pair(members, new)), old.opening
        for at, (key, value, member) in enumerate(paired):
            comma = "," if at + 1 < len(paired) or old.ends_in_comma else ""
            space = usual if at else first
            if member and (comments_in(member.lead) or (at and member is not members[0])):
                space = member.lead
            if member:
                edited = self.edited(member.text, member.value, value, self._spacing(space))
                item = member.label + edited + member.gap + comma + member.remark
            else:
                label = "" if key is None else json.dumps(key, ensure_ascii=False) + ": "
                item = label + self.fresh(value, space) + comma
            text = self._continued(text, space + item)
        removed = (member for member in members if not any(member is kept for *_, kept in paired))
        for comment in (comment for member in removed for comment in member.comments):
            text = self._continued(text, usual + comment)
        return self._continued(text, old.closing)

    def _continued(self, text: str, more: str) -> str:
        """Both texts, on separate lines if the first ends in a comment that would swallow the second."""
        is_in_comment = without_comments(text + "x").endswith(" ")
        return text + self.newline + more if is_in_comment and not _REST_OF_LINE.match(more) else text + more

    def _spacing(self, lead: str) -> str:
        """The space before an item, without the comments in it."""
        if not comments_in(lead):
            return lead
        return self._margin(lead) if "\n" in lead else " "

    def _margin(self, lead: str) -> str:
        line = lead.rpartition("\n")[2]
        return self.newline + line[: _skip(line, 0)]


def _taken_apart(text: str) -> _Container:
    bare, with_commas = plain(text), without_comments(text)

    def remark_at(at: int) -> str:
        rest = _REST_OF_LINE.match(bare, at)
        return text[at : rest.end()] if rest and text[at : rest.end()].strip() else ""

    opening = text[0] + remark_at(1)
    members, at, has_comma = [], len(opening), False
    while (start := _skip(bare, at)) < len(text) - 1:
        key, value_start = None, start
        if text[0] == "{":
            key, key_end = _DECODER.raw_decode(bare, start)
            value_start = _skip(bare, _skip(bare, key_end) + 1)
        value, end = _DECODER.raw_decode(bare, value_start)
        following = _skip(with_commas, end)
        has_comma = text[following] == ","
        gap, after = (text[end:following], following + 1) if has_comma else ("", end)
        lead, label, remark = text[at:start], text[start:value_start], remark_at(after)
        members.append(_Member(key, value, lead, label, text[value_start:end], gap, remark))
        at = after + len(remark)
    return _Container(opening, members, has_comma, text[at:])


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
