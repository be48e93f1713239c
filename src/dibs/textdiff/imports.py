"""What each line of an import statement names, in any language, so that sorting can be told from a change."""

import re
from collections.abc import Sequence

Imported = frozenset[tuple[str, str]]  # pairs of a module, where the statement has a ``from``, and a name

_START = re.compile(
    r"\s*(?:import|from\s+\S+\s+import|(?:pub\s+)?use|using|#\s*include|require(?:_relative)?)\s"
)
_MODULE = re.compile(r"""\bfrom\s+["']?([^\s"';]+)""")
_NAME = re.compile(r"""[^\s"',;(){}]+(?:\s+as\s+\w+)?""")
_KEYWORDS = {"import", "from", "use", "using", "#include", "require"}
_LONGEST = 200  # lines of one statement


def by_line(lines: Sequence[str]) -> dict[int, Imported]:
    found: dict[int, Imported] = {}
    for start in (at for at, line in enumerate(lines) if _START.match(line) and at not in found):
        stop, depth = start, 0
        while stop == start or (depth > 0 and stop < min(len(lines), start + _LONGEST)):
            depth += sum(map(lines[stop].count, "({")) - sum(map(lines[stop].count, ")}"))
            stop += 1
        module = match[1] if (match := _MODULE.search("".join(lines[start:stop]))) else ""
        for at in range(start, stop):
            names = set(_NAME.findall(_MODULE.sub("", lines[at]))) - _KEYWORDS
            found[at] = frozenset((module, name) for name in names)
    return found
