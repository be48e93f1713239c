"""Parses as much of PowerShell as it takes to find its commands and their arguments.

tree-sitter's grammar for PowerShell rejects what matters most here: ``git checkout -- a``, ``--author=x`` and
``$folder\\file``. Operators are not parsed. They stay in the row of words, whose value is then unknown.
"""

import re
from dataclasses import dataclass, field

from dibs.shell import bounds


@dataclass(frozen=True)
class Variable:
    name: str  # in lower case


@dataclass(frozen=True)
class Text:
    """A string, or a word without quotes."""

    parts: tuple["str | Node", ...]
    spelled: str = ""  # the word as written, unless it starts with a quote


@dataclass(frozen=True)
class Bracketed:
    opener: str  # one of ( $( @( @{ and, for a script block, {
    statements: "Script"


@dataclass(frozen=True)
class MemberAccess:
    """A property, an index or a call. ``owner`` is a string for a type, as in ``[IO.File]::Delete(a)``."""

    owner: "Node | str"
    name: str  # in lower case
    arguments: Bracketed | None = None


@dataclass(frozen=True)
class Array:
    items: tuple["Node", ...]


@dataclass(frozen=True)
class Parameter:
    """``-Name``, or ``-Name:value``."""

    name: str
    value: "Node | None" = None


Node = Variable | Text | Bracketed | MemberAccess | Array | Parameter


@dataclass(frozen=True)
class Redirection:
    stream: str  # a digit or ``*``; empty for the output
    appends: bool
    target: Node


@dataclass(frozen=True)
class PipelineElement:
    """One element of a pipeline."""

    is_command: bool  # then the first word names it; otherwise the words are an expression
    words: list[Node] = field(default_factory=list)
    redirects: list[Redirection] = field(default_factory=list)


@dataclass(frozen=True)
class Pipeline:
    stages: list[PipelineElement]
    after_failure: bool  # it follows ``||``
    in_background: bool


@dataclass(frozen=True)
class Assignment:
    variable: str
    operator: str
    value: "Script"


@dataclass(frozen=True)
class Clause:
    """One part of a statement with blocks, such as ``elseif (head) { body }``."""

    keyword: str
    name: str  # of a function, or of the variable in ``foreach``
    head: "Script"
    body: "Script"


Statement = Pipeline | Assignment | list[Clause]
Script = list[Statement]

_GAP = r"(?:[ \t\r\f\xa0]|`\r?\n|<#.*?#>|\#[^\n]*)*+"
_LINES = rf"(?:{_GAP}\n)*+{_GAP}"
_TYPE = r"\[(?:[\w., ]|\[[\w., ]*\])+\]"
_VARIABLE = r"\$(?:\{([^}]*)\}|((?:\w+:)?\w+|[?$^]))"
_KEYWORD = r"(if|foreach|for|while|do|try|switch|function|filter)(?=[\s({])"
_FOLLOWING = {"if": "elseif|else", "try": "catch|finally", "do": "while|until"}
_END_OF_STAGE = r"[\n;|&)}]|\Z"
_END_OF_WORD = r"[\s;|&(){},]|`\r?\n|\Z"
_SINGLE, _DOUBLE = "['‘’]", '["“”]'
_ESCAPES = dict(zip("0abefnrtv", "\0\a\b\x1b\f\n\r\t\v", strict=True))


def parse(source: str) -> Script:
    """Parse a script. A syntax error raises ``bounds.BadSyntax``, since PowerShell then runs none of the script."""
    if len(source) > bounds.COMMAND_CHARACTERS:
        raise bounds.Unreadable
    return _ScriptParser(source).script(r"\Z")


class _ScriptParser:
    def __init__(self, source: str) -> None:
        self._source = source
        self._at = self._depth = self._tokens = 0

    def script(self, closer: str) -> Script:
        self._depth += 1
        statements: Script = []
        while self._take(rf"(?:{_LINES};)*+{_LINES}") and not self._take(closer):
            statements += self._statement()
        self._depth -= 1
        return statements

    def _statement(self) -> Script:
        self._count()
        if keyword := self._take(_KEYWORD):
            return [self._clauses(keyword[1].lower())]
        if assigned := self._take(rf"(?:{_TYPE})?{_VARIABLE}[ \t]*([-+*/%]?=){_LINES}"):
            return [Assignment(_variable(assigned).name, assigned[3], self._statement())]
        chain: Script = [self._pipeline(after_failure=False)]
        while joint := self._take(rf"(&&|\|\|){_LINES}"):
            chain.append(self._pipeline(after_failure=joint[1] == "||"))
        return chain

    def _clauses(self, first: str) -> list[Clause]:
        clauses = [self._clause(first)]
        while first in _FOLLOWING and (following := self._take(rf"{_LINES}({_FOLLOWING[first]})\b")):
            clauses.append(self._clause(following[1].lower()))
            if first == "do":
                break
        return clauses

    def _clause(self, keyword: str) -> Clause:
        name = self._need(rf"{_LINES}([^\n({{]*){_LINES}")[1].strip().lower()
        head: Script = []
        if self._take(r"\("):
            if variable := self._take(rf"\s*{_VARIABLE}\s+in\b"):
                name = _variable(variable).name
            head = self.script(r"\)")
        return Clause(keyword, name, head, self.script("}") if self._take(_LINES + "{") else [])

    def _pipeline(self, *, after_failure: bool) -> Pipeline:
        stages = [self._stage()]
        while self._take(rf"{_LINES}\|(?!\|){_LINES}"):
            stages.append(self._stage())
        return Pipeline(stages, after_failure, in_background=bool(self._take("&(?!&)")))

    def _stage(self) -> PipelineElement:
        is_expression = self._sees(rf"[$(@\[{{!,+-]|{_SINGLE}|{_DOUBLE}|\d+(?![\w-])")
        stage = PipelineElement(is_command=not is_expression)
        self._take(r"&|\.(?=\s)")
        while self._take(_GAP) and not self._sees(_END_OF_STAGE):
            if redirect := self._take(rf"([1-6*]?)>(>?){_GAP}"):
                if not self._take(r"&\d"):
                    stage.redirects.append(Redirection(redirect[1], bool(redirect[2]), self._word(True)))
            else:
                stage.words.append(self._array(stage.is_command))
        if not stage.words:
            raise bounds.BadSyntax
        return stage

    def _array(self, in_command: bool) -> Node:
        self._take(",")
        items = [self._word(in_command)]
        while self._take(rf"{_GAP},{_LINES}"):
            items.append(self._word(in_command))
        return Array(tuple(items)) if items[1:] else items[0]

    def _word(self, in_command: bool) -> Node:
        self._count()
        start = self._at
        if in_command and (parameter := self._take(rf"-([a-z]\w*)(?:(:)[ \t]*|(?={_END_OF_WORD}))")):
            return Parameter(parameter[1], self._array(in_command) if parameter[2] else None)
        if not in_command:
            if operator := self._take(rf"(-[a-z]+|[-+*/%=!]){_LINES}"):
                return Text((operator[1],), operator[1])
            if static := self._take(rf"({_TYPE})::(\w+)"):
                return self._members(
                    MemberAccess(static[1][1:-1].lower(), static[2].lower(), self._arguments())
                )
            if self._take(_TYPE + r"(?=[$('\"@])"):  # a cast
                return self._word(in_command)
        if opener := self._take(r"[$@]?\(|@?\{"):
            return self._members(Bracketed(opener[0], self.script(r"\)" if "(" in opener[0] else "}")))
        if string := self._here_string() or self._string():
            return self._members(string)
        if variable := self._take(_VARIABLE):
            node = self._members(_variable(variable))
            if not in_command or isinstance(node, MemberAccess) or self._sees(_END_OF_WORD):
                return node
            self._at = start
        return self._bare_word()

    def _members(self, node: Node) -> Node:
        while member := self._take(r"\.(\w+)|\[[^\]\n]*\]"):
            self._count()
            node = MemberAccess(node, (member[1] or "[]").lower(), self._arguments())
        return node

    def _arguments(self) -> Bracketed | None:
        return Bracketed("(", self.script(r"\)")) if self._take(r"\(") else None

    def _bare_word(self) -> Text:
        start = self._at
        parts: list[str | Node] = []
        while not self._sees(_END_OF_WORD):
            parts.append(self._string() or self._expanding_part(r"[\w./\\-]+|."))
        if not parts:
            raise bounds.BadSyntax
        return Text(tuple(parts), self._source[start : self._at])

    def _string(self) -> Text | None:
        if self._take(_SINGLE):
            body = self._need(rf"((?:[^{_SINGLE[1:]}++|{_SINGLE}{{2}})*+){_SINGLE}")[1]
            return Text((re.sub(f"{_SINGLE}({_SINGLE})", r"\1", body),))
        if not self._take(_DOUBLE):
            return None
        parts: list[str | Node] = []
        while not self._take(f"{_DOUBLE}(?!{_DOUBLE})"):
            doubled = self._take(f"{_DOUBLE}(.)")
            parts.append(doubled[1] if doubled else self._expanding_part(f"[^`${_DOUBLE[1:]}+|."))
        return Text(tuple(parts))

    def _here_string(self) -> Text | None:
        opener = self._take(r"""@(['"])[ \t]*\r?\n(\1@)?""")
        if not opener or opener[2]:
            return Text(()) if opener else None
        if opener[1] == "'":
            return Text((self._need(r"(.*?)\r?\n'@")[1],))
        parts: list[str | Node] = []
        while not self._take(r'\r?\n"@'):
            parts.append(self._expanding_part(r'(?:[^`$\r\n]++|\r?\n(?!"@))++|.'))
        return Text(tuple(parts))

    def _expanding_part(self, plain: str) -> str | Node:
        """The next piece of a text in which variables and escapes count."""
        self._count()
        if escape := self._take(r"`(?:u\{([0-9a-f]{1,5})\}|(.))"):
            return chr(int(escape[1], 16)) if escape[1] else _ESCAPES.get(escape[2], escape[2])
        if self._take(r"\$\("):
            return Bracketed("$(", self.script(r"\)"))
        if variable := self._take(_VARIABLE):
            return _variable(variable)
        return self._need(plain)[0]

    def _count(self) -> None:
        self._tokens += 1
        if self._tokens > bounds.TOKENS or self._depth > bounds.NESTING:
            raise bounds.Unreadable

    def _sees(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern, re.DOTALL | re.IGNORECASE).match(self._source, self._at)

    def _take(self, pattern: str) -> re.Match[str] | None:
        if found := self._sees(pattern):
            self._at = found.end()
        return found

    def _need(self, pattern: str) -> re.Match[str]:
        if found := self._take(pattern):
            return found
        raise bounds.BadSyntax


def _variable(found: re.Match[str]) -> Variable:
    return Variable(re.sub(r"^(script|global|local):", "", (found[1] or found[2] or "").lower()))
