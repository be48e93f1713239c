"""Where a command's input comes from and where its output goes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dibs.events import WriteKind
from dibs.shell.bash import syntax
from dibs.shell.bash.expansion import Expander
from dibs.shell.bash.grammar_workarounds import HERE_DOCUMENT, HERE_STRING
from dibs.shell.processes import placeholders
from dibs.shell.scope import UNKNOWN, ShellScope, is_device, known

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass(frozen=True)
class Redirect:
    descriptor: str
    operator: str
    target: str  # a path, a descriptor, or the text of a here-document

    @property
    def takes_output(self) -> bool:
        return ">" in self.operator and self.descriptor in ("", "1")

    @property
    def writes_file(self) -> bool:
        duplicates = self.operator == ">&" and bool(self.descriptor or self.target.rstrip("-").isdigit())
        return ">" in self.operator and self.operator != ">&-" and not duplicates


def stray_words(nodes: list["Node"]) -> list[syntax.Word]:
    """Arguments after a redirect, which the grammar takes for more of its targets."""
    return [word for node in nodes for word in _targets(node)[0 if _operator(node).endswith("-") else 1 :]]


def read(node: "Node", expander: Expander) -> list[Redirect]:
    """In zsh, a word that expands to several files redirects to them all."""
    descriptor, operator = syntax.text(node.child_by_field_name("descriptor")), _operator(node)
    word = [] if operator.endswith("-") else _targets(node)[:1]
    if word and descriptor in (HERE_DOCUMENT, HERE_STRING):
        return [Redirect("", "<<", expander.text(word[0]) + ("\n" if descriptor == HERE_STRING else ""))]
    fields = expander.fields(word)
    targets = fields if len(fields) == 1 or (fields and expander.is_zsh) else [UNKNOWN]
    return [Redirect(descriptor, operator, target) for target in targets]


def input_of(redirects: list[Redirect], piped: str, scope: ShellScope) -> str:
    for redirect in reversed(redirects):
        if redirect.operator.startswith("<") and not redirect.descriptor:
            if redirect.operator == "<<" or placeholders.is_one(redirect.target):
                return redirect.target
            return placeholders.output(["cat", redirect.target], UNKNOWN, scope) or UNKNOWN
    return piped


def record_effects(redirects: list[Redirect], output: str, scope: ShellScope) -> None:
    """Record the files that the redirects name and write. ``output`` is what their command prints."""
    takers = [redirect for redirect in redirects if redirect.takes_output]
    for redirect in redirects:
        if redirect.writes_file or redirect.operator == "<":
            scope.name(redirect.target)
        if redirect.writes_file and not (known(redirect.target) and is_device(redirect.target)):
            scope.forecast.only_reads = False
        if redirect.writes_file and redirect.operator.endswith(">>"):
            scope.write(redirect.target, WriteKind.MODIFY)
        elif redirect.writes_file:
            scope.write(redirect.target, WriteKind.REPLACE, output if takers == [redirect] else None)


def _operator(node: "Node") -> str:
    return next((child.type for child in node.children if not child.is_named), "")


def _targets(node: "Node") -> list[syntax.Word]:
    return syntax.words(node.children_by_field_name("destination"))
