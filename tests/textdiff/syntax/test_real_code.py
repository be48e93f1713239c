"""dibs's own source as real code, with a real formatter and with Python's own parser as the judge."""

import ast
import random
import re
import subprocess
import symtable
import sys
from pathlib import Path

import pytest

import dibs.textdiff
from dibs.textdiff import diff, edits, lines
from dibs.textdiff.syntax import names

SOURCES = sorted(Path(dibs.textdiff.__file__).parent.glob("[a-z]*.py"))
with_each_source = pytest.mark.parametrize("source", SOURCES, ids=lambda each: each.name)


def is_layout(before, after):
    old, new = lines.split(before), lines.split(after)
    return all(each.layout for each in edits.divide(old, new, diff.hunks(old, new), "a.py"))


@with_each_source
def test_all_that_ruff_does_is_layout(source):
    style = ["--line-length=50", "--config=indent-width=2", "--config=format.quote-style='single'"]
    command = [sys.executable, "-m", "ruff", "format", "--isolated", *style, "-"]
    text = source.read_text()
    formatted = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    assert formatted != text
    assert is_layout(text, formatted)


def meaning(text):
    try:
        tree = ast.parse(text)
    except SyntaxError:
        return None
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = str(node.value.value).split()  # a docstring's margins are layout
        while isinstance(node, ast.BoolOp) and getattr(node.values[0], "op", None) is node.op:
            node.values[:1] = node.values[0].values  # `(a and b) and c` is `a and b and c`
    return ast.dump(tree)


def with_other_punctuation(chance, text):
    pattern, replacement = chance.choice(
        [
            (r"\(([^()]*)\)", r" \1 "),
            (r"(?=[)\]])", ","),
            (r",", ""),
            (r"\n    ", "\n"),
            (r" (?=\S)", ""),
            (r"\w+ (?:[-+*]|and|or|if|in) \w+", r"(\g<0>)"),
        ]
    )
    found = list(re.finditer(pattern, text))
    place = chance.choice(found) if found else None
    return text[: place.start()] + place.expand(replacement) + text[place.end() :] if place else text


@pytest.mark.parametrize("seed", range(10))
def test_what_counts_as_layout_keeps_pythons_own_tree(seed):
    chance = random.Random(seed)
    text = chance.choice(SOURCES).read_text()
    variants = [with_other_punctuation(chance, text) for _ in range(15)]
    meanings = {meaning(each) for each in variants if is_layout(text, each)}
    assert meanings <= {meaning(text), None}


@with_each_source
def test_the_names_in_use_are_those_that_python_looks_up_in_the_module(source):
    def looked_up(table):
        yield from (
            each.get_name()
            for each in table.get_symbols()
            if each.is_referenced() and (each.is_global() or each.is_imported())
        )
        for child in table.get_children():
            yield from looked_up(child)

    text = source.read_text()
    found = {use.name[0] for use in names.find("a.py", text).uses if not use.owner}
    assert found == set(looked_up(symtable.symtable(text, "a.py", "exec")))
