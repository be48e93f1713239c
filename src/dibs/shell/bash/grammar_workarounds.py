"""Respells a command, keeping its meaning, so that it avoids what tree-sitter-bash misreads.

The grammar ends a here-document at an indented delimiter, and fails on one followed by ``;`` or ``2>&1 |``.
It joins the next line to a pipeline of three, and to any line if that one starts with a backslash. It splits
``$a/$b/c`` in two. Each of these would turn text into a write, or hide one.
"""

import re

from dibs.shell import bounds
from dibs.shell.bash import zsh
from dibs.shell.scope import SHELLS_OWN_ID, UNKNOWN

# Here-documents and here-strings become plain redirects of these descriptors, from their text.
HERE_DOCUMENT = "990"
HERE_STRING = "991"

_DOLLAR = r"""(?P<variable>\$(?:[A-Za-z_]\w*|[\d@*#?$!-]))|(?P<open>\$\(\(|\$\(|\$\{|["`])|(?P<dollar>\$)"""
_SINGLE = r"(?P<ansi>\$'(?:[^'\\]|\\.)*+')|(?P<single>'[^']*')"
_CODE = re.compile(
    r"(?P<space>[ \t\r]+)|(?P<newline>\n)|(?P<escape>\\.)|(?P<herestring>0?<<<)"
    r"""|(?P<heredoc>0?<<-?[ \t]*(?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|<>()'"\\])++)"""
    rf"|{_SINGLE}|{_DOLLAR}|(?P<bracket>\(\(?)|(?P<operator>0?<>|0<|[;&|<>)])"
    r"""|(?P<word>[^\s;&|<>()'"`$\\]+|[^'])""",
    re.DOTALL | re.ASCII,
)
_QUOTED = re.compile(rf'(?P<escape>\\.)|{_DOLLAR}|(?P<text>[^"`$\\]+)', re.DOTALL | re.ASCII)
_INSIDE = re.compile(rf"{_SINGLE}|{_DOLLAR}|(?P<bracket>\()|(?P<text>\\.|\w+|.)", re.DOTALL | re.ASCII)
_LEXERS = {'"': _QUOTED, "${": _INSIDE, "$((": _INSIDE, "((": _INSIDE, "sum(": _INSIDE}
_CLOSERS = {'"': '"', "`": "`", "${": "}", "$((": "))", "((": "))", "$(": ")", "(": ")", "sum(": ")"}
_OPERATORS = {"<>": ">>", "0<>": ">>", "0<": "<"}
_CONTINUING = {"do", "then", "else", "elif", "if", "while", "until", "in", "{", "!"}
_TIMED_BLOCK = re.compile(r"[ \t]+(?:\(|(?:\{|for|while|until|if)\s)")
_FILE_ALONE = re.compile(r"[ \t]*<[ \t]*[^\s<(]+[ \t]*\)")
_IN_DOCUMENT = re.compile(
    r'\\[$`\\\n]|\$\w+|\$\{\w+\}|\$\([^()`\n]*\)|`[^`]*`|\$[({@*#?$!-]|[$`"\\]', re.ASCII
)


def respell(command: str, *, is_zsh: bool = False) -> tuple[str, bool]:
    """The new spelling, and whether it is whole. It ends before a line with a quote that is never closed."""
    return _Speller(command, is_zsh).run()


class _Speller:
    def __init__(self, command: str, is_zsh: bool) -> None:
        self.source = command
        self.is_zsh = is_zsh
        self.has_foreach = "foreach" in command  # or else ``end`` is a word like any other
        self.at = 0
        self.pieces: list[str] = []
        self.whole_lines = 0  # how many pieces they make up
        self.opened: list[str] = []
        self.documents: list[tuple[int, str]] = []  # waiting for the line's end: which piece, which operator
        self.last = "\n"  # the latest token that is not space
        self.piped = False

    def run(self) -> tuple[str, bool]:
        while self.at < len(self.source):
            if len(self.pieces) > bounds.TOKENS or len(self.opened) > bounds.NESTING:
                raise bounds.Unreadable
            if not self._step():
                return "".join(self.pieces[: self.whole_lines]), False
        self._read_documents()
        return "".join(self.pieces), True

    def _step(self) -> bool:
        inside = self.opened[-1] if self.opened else ""
        if inside and self.source.startswith(_CLOSERS[inside], self.at):
            self.at += len(_CLOSERS[inside])
            self.pieces.append(_CLOSERS[self.opened.pop()])
            self.last = "word"
            return True
        lexer = _LEXERS.get(inside, _CODE)
        if self.is_zsh and lexer is not _INSIDE and self._step_in_zsh(is_quoted=lexer is _QUOTED):
            return True
        token = lexer.match(self.source, self.at)
        if not token:
            return False
        self.at = token.end()
        kind, text = token.lastgroup or "", token[0]
        self.pieces.append(self._code(kind, text) if lexer is _CODE else self._part(kind, text, inside))
        return True

    def _step_in_zsh(self, *, is_quoted: bool) -> bool:
        loop = zsh.short_loop(self.source, self.at, has_foreach=self.has_foreach)
        if loop and not is_quoted and self._starts_command():
            self.source = self.source[: self.at] + loop[0] + self.source[loop[1] :]
        if not (found := zsh.in_bash(self.source, self.at, is_quoted=is_quoted)):
            return False
        text, self.at = found
        self.pieces.append(text)
        self.last = text.strip()
        return True

    def _code(self, kind: str, text: str) -> str:
        if kind == "newline":
            return self._end_line()
        if kind == "space" or text == "\\\n":
            return " " if kind == "space" else ""
        if text.startswith("#") and self._starts_word():
            self.at = end if (end := self.source.find("\n", self.at)) >= 0 else len(self.source)
            return ""
        if text == "time" and self._starts_word() and _TIMED_BLOCK.match(self.source, self.at):
            return ""
        if text == "}" and self.is_zsh and self._starts_word() and self.last[-1] not in "\n;&":
            text = "; }"  # zsh needs no semicolon there
        self.last = text
        self.piped |= text == "|"
        if kind == "heredoc":
            self.documents.append((len(self.pieces), text))
            return " "
        if kind == "herestring":
            return f" {HERE_STRING}<"
        if kind == "escape":
            return '"\'"' if text[1] == "'" else f"'{text[1]}'"
        return _OPERATORS.get(text) or self._part(kind, text, "")

    def _part(self, kind: str, text: str, inside: str) -> str:
        if kind in ("open", "bracket"):
            self.opened.append("sum(" if kind == "bracket" and inside else text)
            if text == "$(" and _FILE_ALONE.match(self.source, self.at):
                return "$(cat "
        elif text == "$$" and inside in ("", '"'):
            return SHELLS_OWN_ID
        elif kind == "variable" and inside in ("", '"'):
            return f"${{{text[1:]}}}" if text[1].isalnum() or text[1] in "_@" else UNKNOWN
        elif kind == "dollar" and inside in ("", '"'):
            return "\\$" if inside else "" if self.source.startswith('"', self.at) else "'$'"
        elif kind == "ansi":
            return text[:-1].replace("\\\\", r"\x5c").replace("\\'", r"\x27") + "'"
        return "" if text == "\\\n" else text

    def _starts_word(self) -> bool:
        before = next((piece for piece in reversed(self.pieces) if piece), "\n")
        return before[-1] in " \n;&|("

    def _starts_command(self) -> bool:
        return self._starts_word() and (self.last[-1] in "\n;&|(" or self.last in _CONTINUING)

    def _end_line(self) -> str:
        self._read_documents()
        complete = self.last not in _CONTINUING and self.last[-1] not in "\n;&|()"
        ending = " ;\n" if self.piped and complete else "\n"
        self.piped &= self.last == "|"
        if complete:
            self.last = "\n"
        if not self.opened:
            self.whole_lines = len(self.pieces)
        return ending

    def _read_documents(self) -> None:
        for piece, operator in self.documents:
            strips_tabs = operator.lstrip("0").startswith("<<-")
            written = operator.lstrip("0")[3 if strips_tabs else 2 :].strip()
            delimiter = re.sub(r"""['"\\]""", "", written)
            body = self._read_until(delimiter, strips_tabs)
            word = _literal(body) if delimiter != written else _expanding(body)
            self.pieces[piece] = f" {HERE_DOCUMENT}<{word} "
        self.documents.clear()

    def _read_until(self, delimiter: str, strips_tabs: bool) -> str:
        indent = "\t*" if strips_tabs else ""
        # Inside ``$(...)``, bash also takes the closing bracket on the delimiter's line.
        bracket = r"|(?=\))" if "$(" in self.opened else ""
        ending = re.compile(rf"^{indent}{re.escape(delimiter)}(?:\r?\n|\Z{bracket})", re.MULTILINE)
        end = ending.search(self.source, self.at)
        body = self.source[self.at : end.start() if end else None]
        self.at = end.end() if end else len(self.source)
        return re.sub(r"(?m)^\t+", "", body) if strips_tabs else body


def _literal(body: str) -> str:
    return "$'" + body.replace("\\", r"\x5c").replace("'", r"\x27") + "'"


def _expanding(body: str) -> str:
    """A here-document with a bare delimiter, as a word in double quotes."""

    def quoted(match: re.Match[str]) -> str:
        text = match[0]
        if text in ("$", '"', "\\"):
            return f"\\{text}"
        if text[0] == "\\" or (text[0] == "$" and len(text) > 2 and text[1] in "({"):
            return text
        return f"${{{text[1:]}}}" if text[0] == "$" and text[1:].isidentifier() else UNKNOWN

    if not re.search(r"[$`\\]", body):
        return _literal(body)
    word, changes = _IN_DOCUMENT.subn(quoted, body)
    return f'"{word}"' if changes + body.count("\n") < bounds.TOKENS else UNKNOWN
