"""The names that one file defines, imports and uses. In doubt, a word is no use.

The queries in ``queries/`` find them, with these captures:

- ``@function``, ``@class`` or ``@constant``, with ``@name`` and ``@parameters``: a definition.
- ``@imported``, ``@as``, ``@default`` or ``@everything``: an import, ``@from`` the module that it is ``@within``.
- ``@use``: a name, unless it is in an ``@other`` or follows a dot. ``@own``: a member of the enclosing class.
- ``@local``: the names in it are variables throughout the nearest ``@scope`` or ``@owner``.
- ``@owner``: a class, whose members are known by its ``@name`` or what it is ``@of``.
- ``@module``: a module inside the file, in which ``super`` is the file.
- ``@package``: the package that the file says it is in.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from itertools import accumulate
from typing import TYPE_CHECKING, Literal

from dibs.textdiff.syntax import trees
from dibs.textdiff.syntax.languages import Language, language_of

if TYPE_CHECKING:
    from tree_sitter import Node, Query

DottedName = tuple[str, ...]
DefinitionKind = Literal["function", "class", "constant", "import"]
_Match = Mapping[str, "Node"]

_KINDS: tuple[DefinitionKind, ...] = ("function", "class", "constant")
_MEMBERS = re.compile(rb"(?:\s*(?:\.|::)[\w$\x80-\xff]+)*")
_STATEMENT = re.compile(r"_(statement|declaration|include)$")
_AFTER_A_DOT = re.compile(rb"(?<=(?<!\.)\.)|(?<=::)")


@dataclass(frozen=True)
class Definition:
    name: DottedName  # a member's starts with its class's
    kind: DefinitionKind
    line: int  # that of its name. All lines count from 0.
    lines: range
    parameters: tuple[str, ...] = ()  # each as it is written, without layout


@dataclass(frozen=True)
class ImportedName:
    name: DottedName  # as this file knows it. Empty where all of a module's names are imported.
    target: DottedName  # the module and the name in it. A module in quotes is one part.
    line: int
    scope: range  # the lines in which it holds
    statement: range  # the lines of the statement, which may import other names too
    item: range  # the bytes of that statement which are there for this name alone


@dataclass(frozen=True)
class NameUse:
    name: DottedName  # with the members that follow it: ``os.path.join``.
    line: int
    imports: tuple[ImportedName, ...] = ()  # those that give its first part
    owner: DottedName = ()  # the class whose member it would be, as in ``self.add``


@dataclass(frozen=True)
class FileNames:
    path: str
    package: DottedName
    definitions: tuple[Definition, ...]
    imports: tuple[ImportedName, ...]
    uses: tuple[NameUse, ...]


def find(path: str, text: str) -> FileNames | None:
    """None if the text does not parse, or if its language has no names that dibs knows."""
    language = language_of(path)
    if not language or not language.queries or not (root := trees.sound_tree(path, text)):
        return None
    return _Reading(language, trees.encode(text), root).result(path)


@cache
def _query(language: Language) -> "Query":
    from tree_sitter import Query

    folder = resources.files("dibs.textdiff.syntax") / "queries"
    texts = ((folder / f"{name}.scm").read_text("utf-8") for name in language.queries.split())
    return Query(trees.grammar_of(language), "".join(texts))


@dataclass
class _NameScope:
    span: range
    outer: "_NameScope | None" = None
    is_owner: bool = False
    prefix: DottedName | None = None  # of what is defined in it. None if that cannot be seen from outside.
    variables: set[str] = field(default_factory=set)

    def outwards(self) -> Iterator["_NameScope"]:
        scope: _NameScope | None = self
        while scope:
            yield scope
            scope = scope.outer

    def has_variable(self, name: str) -> bool:
        """A class's members hide no name from its methods, and the file's own variables hide none at all."""
        hiding = (each for each in self.outwards() if each.outer and (each is self or not each.prefix))
        return any(name in each.variables for each in hiding)


class _Reading:
    def __init__(self, language: Language, source: bytes, root: "Node") -> None:
        from tree_sitter import QueryCursor

        self._source = source
        self._line_ends = [each.end() for each in re.finditer(b"\n", source)]
        self._matches: dict[str, list[_Match]] = defaultdict(list)
        for _, captures in QueryCursor(_query(language)).matches(root):
            match = {name: nodes[0] for name, nodes in captures.items()}
            for name in match:
                self._matches[name].append(match)
        self._scopes = self._nested_scopes()
        self._others, self._locals = _Cover(self._nodes("other")), _Cover(self._nodes("local"))
        self._modules = _Cover(self._nodes("module"))

    def result(self, path: str) -> FileNames:
        package = tuple(part for each in self._nodes("package") for part in _parts(each))
        definitions, imports = tuple(self._definitions()), tuple(self._imports())
        return FileNames(path, package, definitions, imports, tuple(self._uses(imports)))

    def _nested_scopes(self) -> list[_NameScope]:
        """In the order of their starts, each linked to the one around it."""
        owners = {each["owner"]: each.get("name") or each.get("of") for each in self._matches["owner"]}
        owners |= {each["owner"]: each["of"] for each in self._matches["of"]}
        scopes = [_NameScope(range(len(self._source) + 1), prefix=())]
        for node in sorted(
            {*owners, *self._nodes("scope")}, key=lambda each: (each.start_byte, -each.end_byte)
        ):
            outer = next(each for each in scopes[-1].outwards() if node.start_byte in each.span)
            name = owners.get(node)
            prefix = (*outer.prefix, *_parts(name)) if name and outer.prefix is not None else None
            scopes.append(_NameScope(range(*node.byte_range), outer, node in owners, prefix))
        return scopes

    def _scope_around(self, node: "Node") -> _NameScope:
        """The innermost that holds more than the node."""
        start, end = node.byte_range
        latest = self._scopes[bisect_right(self._scopes, start, key=lambda each: each.span.start) - 1]
        return next(
            each for each in latest.outwards() if end <= each.span.stop and each.span != range(start, end)
        )

    def _definitions(self) -> Iterator[Definition]:
        seen = set()
        for kind in _KINDS:
            for match in self._matches[kind]:
                name, scope = match["name"], self._scope_around(match[kind])
                if name in seen or name in self._others or _text(name) == "_":
                    continue
                seen.add(name)
                scope.variables.add(_text(name))
                if scope.prefix is not None:
                    line, lines = self._line(name.start_byte), self._lines(*match[kind].byte_range)
                    yield Definition((*scope.prefix, *_parts(name)), kind, line, lines, _parameters(match))

    def _imports(self) -> Iterator[ImportedName]:
        modules = {each["within"]: _parts(each["from"]) for each in self._matches["from"]}
        outermost_first = sorted(modules, key=lambda each: each.start_byte)
        found = {id(each): each for name in ("imported", "as", "everything") for each in self._matches[name]}
        nodes = [each.get("imported") or each.get("as") or each["everything"] for each in found.values()]
        starts = sorted(node.start_byte for node in nodes)
        for match, node in zip(found.values(), nodes, strict=True):
            within = (each for each in outermost_first if each.start_byte <= node.start_byte < each.end_byte)
            target = tuple(part for each in within for part in modules[each])
            if "default" in match:
                target += ("default",)
            elif "imported" in match and _text(node) != "self":
                target += _parts(node)
            if target:
                scope = self._scope_around(node).span
                statement, item = _statement_and_item(node, starts)
                yield ImportedName(
                    _imported_as(match, target),
                    self._from_the_file(node, target),
                    self._line(node.start_byte),
                    self._lines(scope.start, scope.stop),
                    self._lines(*statement.byte_range),
                    range(*item.byte_range),
                )

    def _uses(self, imports: tuple[ImportedName, ...]) -> Iterator[NameUse]:
        defining = set(self._nodes("name"))
        bare = []
        for node in self._nodes("use"):
            if node in defining or node in self._others or _AFTER_A_DOT.match(self._source, node.start_byte):
                continue
            if node in self._locals and len(self._dotted(node)) == 1:
                self._scope_around(node).variables.add(_text(node))
            else:
                bare.append(node)
        free = {node for node in bare if not self._scope_around(node).has_variable(_text(node))}
        by_first_part = defaultdict(list)
        for each in imports:
            by_first_part[each.name[:1]].append(each)
        for node in filter(free.__contains__, bare):
            name, line = self._dotted(node), self._line(node.start_byte)
            giving = (each for each in by_first_part[name[:1]] if name[: len(each.name)] == each.name)
            yield NameUse(
                self._from_the_file(node, name), line, tuple(each for each in giving if line in each.scope)
            )
        members = (each["own"] for each in self._matches["own"] if "use" not in each or each["use"] in free)
        for node in dict.fromkeys(members):
            owner = next((each for each in self._scope_around(node).outwards() if each.is_owner), None)
            if owner and owner.prefix:
                yield NameUse(self._dotted(node), self._line(node.start_byte), owner=owner.prefix)

    def _nodes(self, capture: str) -> list["Node"]:
        return list(dict.fromkeys(each[capture] for each in self._matches[capture]))

    def _dotted(self, node: "Node") -> DottedName:
        members = _MEMBERS.match(self._source, node.end_byte)
        return _text(node), *re.findall(r"[\w$]+", members[0].decode() if members else "")

    def _from_the_file(self, node: "Node", name: DottedName) -> DottedName:
        return ("self", *name[1:]) if name[0] == "super" and node in self._modules else name

    def _line(self, at: int) -> int:
        return bisect_right(self._line_ends, at)

    def _lines(self, start: int, end: int) -> range:
        return range(self._line(start), self._line(end - 1) + 1)


class _Cover:
    """Tells whether a node is one of these or inside one."""

    def __init__(self, nodes: list["Node"]) -> None:
        spans = sorted(each.byte_range for each in nodes)
        self._starts = [start for start, _ in spans]
        self._reaches = list(accumulate((end for _, end in spans), max, initial=0))

    def __contains__(self, node: "Node") -> bool:
        return node.end_byte <= self._reaches[bisect_right(self._starts, node.start_byte)]


def _text(node: "Node") -> str:
    return (node.text or b"").decode()


def _parts(node: "Node") -> DottedName:
    """Python's leading dots are one part."""
    text = _text(node)
    return (text[1:-1],) if text[0] in "\"'`" else tuple(re.findall(r"^\.+|[\w$#?!]+", text))


def _statement_and_item(node: "Node", starts: list[int]) -> tuple["Node", "Node"]:
    """The statement around an imported name, and the largest node in it that has no other. ``starts`` are theirs."""
    item = node
    while not _STATEMENT.search(node.type) and node.parent and node.parent.parent:
        if bisect_left(starts, node.end_byte) - bisect_left(starts, node.start_byte) == 1:
            item = node
        node = node.parent
    return node, item


def _imported_as(match: _Match, target: DottedName) -> DottedName:
    if "everything" in match:
        return ()
    if "as" in match:
        return _parts(match["as"])
    return (re.sub(r"/v\d+$", "", target[-1]).rpartition("/")[2],)  # Go names a package by its path


def _parameters(match: _Match) -> tuple[str, ...]:
    if not (node := match.get("parameters")):
        return ()
    each_one = [each for each in node.named_children if not each.is_extra] if node.child_count else [node]
    spaced = (" ".join(_text(each).replace("'", '"').split()) for each in each_one)
    return tuple(re.sub(r",(?=[)\]}>])", "", re.sub(r" ?([^\w ]) ?", r"\1", text)) for text in spaced)
