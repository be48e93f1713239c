import re
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dibs.globs.overlap import Comparer, Overlap

TOKENS = {
    "a": "a",
    "b": "b",
    "*": "[^/]*",
    "?": "[^/]",
    "[ab]": "[ab]",
    "[!a]": "[^a/]",
    "{a,bb}": "(?:a|bb)",
}
NAMES = ["".join(letters) for size in (1, 2, 3) for letters in product("abc", repeat=size)]
PATHS = [*NAMES, *map("/".join, product(NAMES, repeat=2)), *map("/".join, product(NAMES[:6], repeat=3))]

tokens = st.lists(st.sampled_from(list(TOKENS)), min_size=1, max_size=3).filter(
    lambda each: each != ["*", "*"]
)
patterns = st.lists(st.one_of(st.just(["**"]), tokens, tokens), min_size=1, max_size=3)


def spelled(segments):
    return "/".join(map("".join, segments))


def oracle(segments):
    """The same pattern as a regular expression, sharing no code with the product."""
    parts = ("(?:/[^/]+)*" if each == ["**"] else "/" + "".join(map(TOKENS.get, each)) for each in segments)
    expression = re.compile("".join(parts))
    return lambda path: expression.fullmatch("/" + path)


@settings(max_examples=600)
@given(patterns, patterns)
def test_overlap_agrees_with_brute_force(first, second):
    in_first, in_second = oracle(first), oracle(second)
    found = Comparer().overlap(spelled(first), spelled(second))
    if found:
        assert in_first(found.example)
        assert in_second(found.example)
    else:
        assert not [path for path in PATHS if in_first(path) and in_second(path)]


@settings(max_examples=400)
@given(patterns, patterns, st.integers(0, 30))
def test_the_prefix_rule_misses_no_overlap(first, second, work):
    if Comparer().overlap(spelled(first), spelled(second)):
        assert Comparer(work=work).overlap(spelled(first), spelled(second))


@pytest.mark.parametrize(
    ("first", "second", "example"),
    [
        ("lib/a*.c", "lib/*b.c", "lib/ab.c"),
        ("migrations/**", "**/*.sql", "migrations/.sql"),
        ("src/**/*.py", "src/**/*.css", None),
        ("src/**", "srcs/**", None),
        ("[a-m]", "[!a-l]", "m"),
        ("[!a]", "[!x]", "`"),
        (".*", "*.", ".x."),  # "." and ".." are no file's name
        ("?", "[.]", None),
        ("[.-0]", "[!.0]", None),  # nor is "/"
        ("{a/b,c}", "a/*", "a/b"),
    ],
)
def test_examples(first, second, example):
    found = Comparer().overlap(first, second)
    assert (found and found.example) == example


def test_the_prefix_rule_is_conservative_but_not_blind():
    prefix = Comparer(exact=False)
    assert prefix.overlap("src/**/*.py", "src/**/*.css") == Overlap("")
    assert prefix.overlap("src/a*", "src/b*")
    assert not prefix.overlap("src/a/**", "src/b/**")


def test_past_the_work_limit_the_prefix_rule_decides():
    assert Comparer().overlap("*a" * 1000 + "[b]", "*a" * 1000 + "[c]") == Overlap("")
