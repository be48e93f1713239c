"""What ``Where-Object`` leaves of a list of processes or connections."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import translate

from dibs.shell.powershell.syntax import (
    Bracketed,
    MemberAccess,
    Node,
    Parameter,
    Pipeline,
    PipelineElement,
    Text,
    Variable,
)
from dibs.shell.powershell.values import Value
from dibs.shell.process_queries import PropertyTest
from dibs.shell.processes import placeholders, regexes
from dibs.shell.processes.regexes import Unforeseeable
from dibs.shell.scope import ShellScope, known

Evaluate = Callable[[Node], Value]
_Alternatives = list[tuple[PropertyTest, ...]]  # an object is kept if it passes all the tests of one

_FIELDS = {
    "commandline": "args",
    "id": "pid",
    "localport": "port",
    "name": "stem",
    "owningprocess": "pid",
    "path": "program",
    "processname": "stem",
    "state": "state",
}
_MOST_ALTERNATIVES = 16


def where(listing: Value, arguments: Sequence[Node], evaluate: Evaluate, scope: ShellScope) -> Value | None:
    """The narrower list. None if only running the command would tell what is in it."""
    words = [each for each in arguments if _spelled(each) not in ("-filterscript", "-property", "-value")]
    try:
        alternatives = _condition(words, evaluate)
    except Unforeseeable:
        return None
    queries = filter(None, (placeholders.query_of(item, scope) for item in listing.items))
    narrowed = (replace(query, tests=query.tests + tests) for query in queries for tests in alternatives)
    scope.forecast.spend(len(listing.items) * len(alternatives))
    return Value(tuple(placeholders.for_query(query, scope) for query in narrowed))


def _condition(words: Sequence[Node], evaluate: Evaluate) -> _Alternatives:
    """``-and`` and ``-or`` bind alike, from the left."""
    match words:
        case [Bracketed("{" | "(", [Pipeline([PipelineElement(False, inner)])])]:
            return _condition(inner, evaluate)
        case [subject, operator, operand] if _spelled(operator) not in ("-and", "-or"):
            return [_comparison(subject, _spelled(operator), operand, evaluate)]
    joints = [at for at, word in enumerate(words) if _spelled(word) in ("-and", "-or")]
    if not 0 < len(joints) < _MOST_ALTERNATIVES:
        raise Unforeseeable
    left, right = (_condition(side, evaluate) for side in (words[: joints[-1]], words[joints[-1] + 1 :]))
    if len(left) * len(right) > _MOST_ALTERNATIVES:
        raise Unforeseeable
    return left + right if _spelled(words[joints[-1]]) == "-or" else [a + b for a in left for b in right]


def _comparison(subject: Node, operator: str, operand: Node, evaluate: Evaluate) -> tuple[PropertyTest, ...]:
    match subject:
        case MemberAccess(Variable("_" | "psitem"), name, None):
            field = _FIELDS.get(name)
        case _:
            field = _FIELDS.get(_spelled(subject))
    if (field, operator, operand) == ("pid", "-ne", Variable("pid")):  # the shell is not running yet
        return ()
    texts = evaluate(operand).items
    if not (field and texts and known(*texts)):
        raise Unforeseeable
    if operator in ("-eq", "-ne", "-in", "-notin"):
        pattern = regexes.one_of(texts)
    elif operator in ("-like", "-notlike"):
        pattern = "^" + translate(" ".join(texts))
    elif operator in ("-match", "-notmatch"):
        pattern = regexes.checked(" ".join(texts))
    else:
        raise Unforeseeable
    return (PropertyTest(field, pattern, negated=operator.startswith("-n")),)


def _spelled(word: Node) -> str:
    if isinstance(word, Parameter):
        return f"-{word.name.lower()}"
    return word.spelled.lower() if isinstance(word, Text) else ""
