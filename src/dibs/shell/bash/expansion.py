"""From words as written to the arguments that a program gets."""

import os
import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from dibs.shell import bounds, patterns
from dibs.shell.bash.syntax import Word, text
from dibs.shell.escapes import SEPARATOR, unescape
from dibs.shell.scope import UNKNOWN, ZSH, ShellScope, known

if TYPE_CHECKING:
    from tree_sitter import Node


class _PartKind(Enum):
    """How one part of a word was written."""

    BARE = auto()
    QUOTED = auto()
    RESULT = auto()  # of an expansion outside quotes
    ZSH_RESULT = auto()  # the same, split already; unlike a quoted part, it is no word if it is empty


_Part = tuple[_PartKind, str]

_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_PARAMETER = re.compile(r"\$\{(\w+|@)(\[@\])?(?:(%%?|##?|//?|:[-?])([^$`'\"\\{}]*))?\}")
_ZSH_PARAMETER = re.compile(r"\$\{(\w+)((?::[htre])*)\}")
_ZSH_MODIFIERS: dict[str, Callable[[str], str]] = {
    "h": lambda path: os.path.dirname(path.rstrip("/")) or ".",
    "t": lambda path: os.path.basename(path.rstrip("/")),
    "r": lambda path: re.sub(r"\.[^./]*$", "", path),
    "e": lambda path: "".join(re.findall(r"\.([^./]*)$", path)),
}


class Expander:
    def __init__(self, scope: ShellScope, substitute: Callable[["Node", ShellScope], str]) -> None:
        self._scope = scope
        self._substitute = substitute  # walks the commands of ``$(...)`` and gives their output
        self.is_zsh = ZSH in scope.options

    def command(self, words: list[Word]) -> list[str]:
        """The arguments of a command, which zsh's ``noglob`` keeps from being read as globs."""
        if not (self.is_zsh and words and text(words[0][0]) == "noglob"):
            return self.fields(words)
        literal = self._scope.subshell()
        literal.options |= {"noglob"}
        return Expander(literal, self._substitute).fields(words)

    def fields(self, words: list[Word]) -> list[str]:
        found = []
        for word in words:
            fields = self._fields(word)
            self._scope.forecast.spend(len(fields))
            found += fields
        return found

    def text(self, word: Word) -> str:
        """Expand a word as an assignment does: with no splitting, braces or globs."""
        return "".join(value for _, value in self._word(word)).replace(SEPARATOR, " ")

    def walk_substitutions(self, node: "Node") -> None:
        pending = [node]
        while pending:
            inner = pending.pop()
            if inner.type in _SUBSTITUTIONS:
                self._substitute(inner, self._scope)
            else:
                pending += reversed(inner.named_children)

    def _fields(self, word: Word) -> list[str]:
        parts = self._word(word)
        if all(kind == _PartKind.QUOTED for kind, _ in parts):
            return "".join(value for _, value in parts).split(SEPARATOR)
        pattern = "".join(map(_as_pattern, parts))
        if len(pattern) > bounds.WORD_CHARACTERS:
            return [UNKNOWN]
        fields = (field for choice in patterns.expand_braces(pattern) for field in choice.split(SEPARATOR))
        return [match for field in fields if field for match in patterns.expand_glob(field, self._scope)]

    def _word(self, word: Word) -> list[_Part]:
        parts = [part for node in word for part in self._parts(node)]
        if parts and parts[0][0] == _PartKind.BARE and parts[0][1].startswith("~"):
            user, slash, rest = parts[0][1][1:].partition("/")
            home = self._scope.value({"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(user, ""))
            parts[:1] = [(_PartKind.QUOTED, home), (_PartKind.BARE, slash + rest)]
        return parts

    def _parts(self, node: "Node") -> Iterator[_Part]:
        if node.type in ("concatenation", "command_name"):
            for child in node.children:
                yield from self._parts(child)
        elif node.type == "raw_string":
            yield _PartKind.QUOTED, text(node)[1:-1]
        elif node.type == "ansi_c_string":
            yield _PartKind.QUOTED, unescape(text(node)[2:-1])
        elif node.type == "string":
            inside = "".join(self._inside_quotes(node))
            joins_arrays = self.is_zsh and "@" not in text(node)
            yield _PartKind.QUOTED, inside.replace(SEPARATOR, " ") if joins_arrays else inside
        elif node.type == "brace_expression" or not node.children:
            yield _PartKind.BARE, text(node)
        elif not self.is_zsh:
            yield _PartKind.RESULT, self._result(node)
        else:  # zsh splits only a command's output, and takes no result for a glob
            result = self._result(node)
            is_output = node.type == "command_substitution"
            yield _PartKind.ZSH_RESULT, re.sub(r"[ \t\n]+", SEPARATOR, result) if is_output else result

    def _inside_quotes(self, string: "Node") -> Iterator[str]:
        source, at = string.text or b"", 1
        for child in string.named_children:
            if child.type != "string_content":
                written = child.text or b""  # may begin with the space before it
                start = child.end_byte - string.start_byte - len(written.lstrip())
                yield _unquoted(source[at:start])
                yield self._result(child)
                at = child.end_byte - string.start_byte
        yield _unquoted(source[at:-1])

    def _result(self, node: "Node") -> str:
        if node.type == "command_substitution":
            return self._substitute(node, self._scope)
        if node.type == "process_substitution":
            # It stands for a file's name, but a list of processes is followed through it.
            output = self._substitute(node, self._scope)
            return UNKNOWN if known(output) else output
        if self.is_zsh and (whole := _ZSH_PARAMETER.fullmatch(text(node).lstrip())):
            items = self._scope.value(whole[1]).split(SEPARATOR)  # an array's name stands for all its items
            for letter in whole[2][1::2]:
                items = [_ZSH_MODIFIERS[letter](item) if known(item) else UNKNOWN for item in items]
            return SEPARATOR.join(items)
        parameter = _PARAMETER.fullmatch(text(node).lstrip())
        if not parameter:
            # The grammar leaves some commands inside ``${...}`` unparsed.
            self._scope.forecast.only_reads = False
            self.walk_substitutions(node)
            return UNKNOWN
        name, all_items, operator, operand = parameter.groups()
        value = self._scope.value(name)
        self._scope.forecast.spend(len(value) // 1000)
        if not all_items and name != "@":
            value = value.partition(SEPARATOR)[0]
        return _edited(value, operator, operand) if operator else value


def _unquoted(inside: bytes) -> str:
    return re.sub(r'\\([$`"\\])|\\\n', r"\1", inside.decode(errors="replace"))


def _as_pattern(part: _Part) -> str:
    kind, value = part
    if kind == _PartKind.RESULT:
        return re.sub(r"[ \t\n]+", SEPARATOR, re.sub(r"[\\{},]", r"\\\g<0>", value))
    return value if kind == _PartKind.BARE else patterns.quote(value)


def _edited(value: str, operator: str, operand: str) -> str:
    """Apply the operator of an expansion such as ``${name%.py}`` to the variable's value."""
    if not known(value) or SEPARATOR in value or len(value) > 500:
        return UNKNOWN
    if operator[0] == ":":
        return value or (operand if operator == ":-" else UNKNOWN)
    if operator[0] == "/":
        old, _, new = operand.partition("/")
        plain = old and not re.search(r"^[#%]|[*?\[&]", operand)
        return value.replace(old, new, -1 if operator == "//" else 1) if plain else UNKNOWN
    cuts = range(len(value) + 1)
    for cut in cuts if operator in ("#", "%%") else reversed(cuts):
        dropped, kept = (value[:cut], value[cut:]) if operator[0] == "#" else (value[cut:], value[:cut])
        if fnmatchcase(dropped, operand):
            return kept
    return value
