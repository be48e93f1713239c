"""Parsing a file's text, and whether the result is sound."""

import ast
import importlib
import re
import tomllib
import warnings
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from dibs import limits
from dibs.system.interpreter import load_site_packages
from dibs.textdiff.syntax.languages import PYTHON, Language, language_of

if TYPE_CHECKING:
    import tree_sitter
    from tree_sitter import Node, Tree

# YAML's scanner overruns its buffer at about 250 levels, and Python's at about 500. That would end the process.
_TOO_DEEP = re.compile(rb"^(?:[ \t]|[-?:] ){100}", re.MULTILINE)


def can_parse(language: Language, source: bytes) -> bool:
    return len(source) <= limits.PARSED_BYTES and not (language.indented and _TOO_DEEP.search(source))


@cache
def grammar_of(language: Language) -> "tree_sitter.Language":
    load_site_packages()
    import tree_sitter

    module, _, function = language.grammar.partition(":")
    return tree_sitter.Language(getattr(importlib.import_module(module), function or "language")())


@lru_cache(maxsize=2)  # one revision's new version is the next one's old
def parse(language: Language, source: bytes) -> "Tree":
    grammar = grammar_of(language)
    from tree_sitter import Parser

    return Parser(grammar).parse(source)


def has_error_in(root: "Node", span: range) -> bool:
    """Whether the grammar stumbled over any of these bytes."""
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        faulty = [child for child in node.children if child.has_error]
        if node.is_error or not faulty:  # a token that is missing may have no node
            return True
        pending += [each for each in faulty if each.start_byte < span.stop and span.start <= each.end_byte]
    return False


def sound_tree(path: str, text: str) -> "Node | None":
    """The root of the file's tree. None if it has no grammar, is past a limit, or does not parse."""
    language, source = language_of(path), encode(text) + b"\n"  # C needs its last line ended
    if not language or not can_parse(language, source):
        return None
    root = parse(language, source).root_node
    return None if root.has_error else root


def encode(text: str) -> bytes:
    """With one character for each of the text's, also where the file is not UTF-8."""
    return text.encode(errors="replace")


def parses(path: str, text: str) -> bool:
    """Whether the text is known to be well formed. In a language that dibs cannot parse, none is."""
    if path.lower().endswith(".toml"):
        return _is_toml(text)
    # Python's grammar lets an empty block, a stray indent and a misplaced default pass.
    return sound_tree(path, text) is not None and (language_of(path) is not PYTHON or _is_python(text))


def _is_toml(text: str) -> bool:
    try:
        tomllib.loads(text.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError):
        return False
    return True


def _is_python(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(encode(text).decode("utf-8-sig"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
