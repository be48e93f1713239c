"""Parsing with tree-sitter-bash, and regrouping its nodes as the shell would."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import takewhile
from typing import TYPE_CHECKING

from dibs.shell import bounds
from dibs.shell.bash.grammar_workarounds import respell
from dibs.shell.scope import known
from dibs.system.interpreter import load_site_packages

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

Word = list["Node"]  # nodes with no space between them


@dataclass(frozen=True)
class BashStage:
    """One command or block of a pipeline."""

    node: "Node | None"  # None where there are only redirects
    redirects: list["Node"]


@dataclass(frozen=True)
class BashPipeline:
    joint: str  # ``&&`` or ``||`` before it, if any
    stages: list[BashStage]
    negated: bool


@dataclass(frozen=True)
class Script:
    nodes: list["Node"]  # the top-level ones
    complete: bool  # no part of the text was left out


@cache
def _bash_parser_factory() -> Callable[[], "Parser"]:
    """Loads tree-sitter, which is slow, when the first command is read. Threads must not share a parser."""
    load_site_packages()
    import tree_sitter
    import tree_sitter_bash

    return partial(tree_sitter.Parser, tree_sitter.Language(tree_sitter_bash.language()))


def parse(script: str, *, is_zsh: bool = False) -> Script:
    """Parse a command. Like the shell, this gives up at the first line with an error."""
    if len(script) > bounds.COMMAND_CHARACTERS:
        raise bounds.Unreadable
    respelled, whole = respell(script, is_zsh=is_zsh)
    source = f"{respelled}\n".encode(errors="replace")
    root = _bash_parser_factory()().parse(source).root_node
    if not root.has_error:
        return Script(root.children, whole and known(respelled))
    sound = list(takewhile(lambda node: not node.has_error, [] if root.is_error else root.children))
    while sound and not source[sound[-1].end_byte :].lstrip(b" ").startswith(b"\n"):
        sound.pop()
    return Script(sound, complete=False)


def text(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def words(nodes: Iterable["Node"]) -> list[Word]:
    found: list[Word] = []
    for node in nodes:
        if found and found[-1][-1].end_byte == node.start_byte:
            found[-1].append(node)
        else:
            found.append([node])
    return found


def pipelines(statement: "Node") -> list[BashPipeline]:
    """A statement, grouped as the shell groups it.

    The grammar hangs the redirect of ``cd a && b > c`` on the whole list, and may put a list inside a
    pipeline. So only the order of its nodes is believed.
    """
    found = [BashPipeline("", [], False)]
    pending = [statement]
    while pending:
        node = pending.pop()
        stages = found[-1].stages
        if node.type in ("list", "pipeline", "redirected_statement", "negated_command"):
            pending += reversed(node.children)
            if node.type == "redirected_statement" and not node.child_by_field_name("body"):
                stages.append(BashStage(None, []))
        elif node.type in ("&&", "||"):
            found.append(BashPipeline(node.type, [], False))
        elif node.type == "!":
            found[-1] = replace(found[-1], negated=True)
        elif node.type == "file_redirect" and stages:
            stages[-1].redirects.append(node)
        elif node.type == "function_definition":  # its redirects wait for a call
            stages.append(BashStage(node, []))
        elif node.is_named:
            stages.append(BashStage(node, node.children_by_field_name("redirect")))
    return found
