"""The YAML block at the top of a lesson.

It is read as a stream of events, and only strings and lists of strings are kept. So ``title: no``
stays a word, no tag builds an object, and neither aliases nor nesting can blow up.
"""

import re
from collections.abc import Iterable

import yaml

from dibs import limits
from dibs.errors import DibsError

Fields = dict[str, str | list[str]]

_LENGTH = 32 * limits.KB
_DEPTH = 8
_NULLS = ("~", "null", "Null", "NULL")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"(?m)^[ \t]?(?:---|\.\.\.)[ \t]*$")


def split(text: str) -> tuple[Fields, str]:
    """The fields, their names in lower case, and the text that follows them."""
    opening = _OPENING.match(text)
    if not opening:
        return {}, text
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise DibsError("has front matter that never ends; close it with a line of ---")
    if closing.start() > _LENGTH:
        raise DibsError(f"has over {_LENGTH // limits.KB} KB of front matter; move text into the body")
    try:
        fields = _fields(yaml.parse(text[opening.end() : closing.start()], Loader=_LOADER))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" on line {opening[0].count(chr(10)) + mark.line + 1}" if mark else ""
        raise DibsError(f"has invalid YAML{where}; quote any value that contains : or * or [") from None
    return fields, text[closing.end() :]


def dump(fields: Fields) -> str:
    """The fields as YAML, without the empty ones."""
    filled = {name: value for name, value in fields.items() if value}
    return yaml.safe_dump(filled, allow_unicode=True, sort_keys=False, width=_LENGTH)


def _fields(events: Iterable[yaml.Event]) -> Fields:
    fields: Fields = {}
    name: str | None = None  # the field whose value comes next
    items: list[str] = []
    depth = 0
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            value = "" if not event.style and event.value in _NULLS else event.value
            if depth == 0 and value:
                raise _not_fields()
            if depth == 1 and name is None:
                name = value.lower()
            elif depth == 1 and name is not None:
                fields[name], name = value, None
            elif depth == 2:
                items.append(value)
        elif isinstance(event, yaml.CollectionStartEvent):
            is_list = isinstance(event, yaml.SequenceStartEvent)
            depth += 1
            if depth > _DEPTH or (depth == 1 and is_list):
                raise _not_fields()
            if depth == 2:
                items = []
                fields[name or ""], name = items if is_list else "", None
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        elif isinstance(event, yaml.AliasEvent):
            raise DibsError("uses a YAML alias; write the value out, or quote it if it starts with *")
    return fields


def _not_fields() -> DibsError:
    return DibsError("has front matter that is not a list of fields; write lines like `title: Text`")
