"""Where zsh, which runs commands on macOS, spells things in a way that Bash's grammar rejects or misreads."""

import re

from dibs.shell.patterns import QUALIFIERS
from dibs.shell.scope import UNKNOWN

_CLOBBERING = re.compile(r"(>>?)&?[!|]|(>>)&(?![\d-])")
_DISOWNING = re.compile(r"&[!|]")
_MODIFIED = re.compile(r"\$(\w+)((?::[htre])+)")
_BRACKETS = re.compile(r"\(([^\s()'\"$`;&<>]+)\)")
_WORD_SO_FAR = re.compile(r"[^\s;&|<>()]*\Z")
_END_OF_WORD = re.compile(r"[\s;&|<>)]|\Z")
_LOOP_HEAD = re.compile(
    r"(for|foreach)[ \t]+(\w+)[ \t]+"
    r"(?:\(((?:[^()]|\([^()]*\))*+)\)[ \t]*;?|in[ \t]([^;\n()'\"`#\\]*)[;\n])[ \t]*"
)
_MARKED_BODY = re.compile(r"\s*(?:do|\{)\s")
_END = re.compile(r"end(?![^\s;&|<>)])")
_SIMPLE = r"(?:[^;\n(){}'\"#\\]|\\.|\"[^\"\n]*\"|'[^'\n]*')++"
_SHORT_BODY = re.compile(rf"(?!do\b)(?:\{{\s(?:{_SIMPLE}|[;\n])++\}}|{_SIMPLE})(?=[ \t]*(?:[;\n]|\Z))")


def in_bash(source: str, at: int, *, is_quoted: bool) -> tuple[str, int] | None:
    """If zsh's own syntax starts at this place, the text that stands for it, and where it ends."""
    if found := _MODIFIED.match(source, at):
        return f"${{{found[1]}{found[2]}}}", found.end()
    if is_quoted:
        return None
    if found := _CLOBBERING.match(source, at):
        return f"{found[1] or found[2]} ", found.end()
    if source.startswith("=(", at) and source[at - 1 : at].isspace():
        return "<", at + 1  # a temporary file, where Bash has a pipe
    if found := _DISOWNING.match(source, at):
        return "& ", found.end()
    if (found := _BRACKETS.match(source, at)) and (text := _in_a_glob(source, found)):
        return text, found.end()
    return None


def short_loop(source: str, at: int, *, has_foreach: bool) -> tuple[str, int] | None:
    """A part of ``for f (a b) rm $f`` or ``foreach … end`` in the long form, still zsh's, and where it ends."""
    if has_foreach and (end := _END.match(source, at)):
        return "done", end.end()
    if not (head := _LOOP_HEAD.match(source, at)):
        return None
    words = (head[3] or head[4] or "").replace("\n", " ")
    text = f"for {head[2]} in {words}; "
    if head[1] == "foreach" and not _MARKED_BODY.match(source, head.end()):
        return f"{text}do ", head.end()
    body = _SHORT_BODY.match(source, head.end())
    return (f"{text}do {body[0]}; done", body.end()) if body else (text, head.end())


def _in_a_glob(source: str, brackets: re.Match[str]) -> str:
    """``(a|b)`` as braces, or qualifiers such as ``(.N)`` in the form that ``patterns`` reads. Empty for a subshell."""
    word = _WORD_SO_FAR.search(source[max(brackets.start() - 200, 0) : brackets.start()])
    if not word or not word[0] or word[0].endswith(("=", "$")):
        return ""
    if "|" in brackets[1]:
        return "{" + brackets[1].replace("|", ",") + "}"
    if re.fullmatch(r"[./@ND]+", brackets[1]) and _END_OF_WORD.match(source, brackets.end()):
        return QUALIFIERS + brackets[1]
    return UNKNOWN
