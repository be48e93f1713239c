from hypothesis import given, settings
from hypothesis import strategies as st

from dibs.globs import glob
from dibs.globs.index import PatternIndex

PARTS = [
    "a",
    "b",
    "ab",
    "/",
    "/",
    "*",
    "**",
    "/**/",
    "?",
    "[ab]",
    "[a/",
    "]",
    "{a,b/a}",
    "{,a}",
    "{a,{b,*}}",
    "\\a",
    "\\/",
]
patterns = st.lists(st.sampled_from(PARTS), min_size=1, max_size=6).map("".join)
PATHS = ["a", "b", "ab", "aa", "a/a", "a/b", "b/a", "ab/a", "a/ab", "a/b/a", "b/a/b", "[ab]", "a/[ab]/b"]


@settings(max_examples=400)
@given(st.lists(patterns, min_size=1, max_size=8))
def test_no_match_is_missed(written):
    index = PatternIndex()
    for pattern in written:
        index.put(pattern, [pattern])
    for pattern in written:
        readings = list(filter(glob.is_valid, [pattern, glob.escape_brackets(pattern)]))
        for path in PATHS:
            if any(glob.matches(reading, path) for reading in readings):
                assert pattern in index.candidates(path), path


def test_thousands_of_patterns_of_any_shape_leave_few_candidates():
    shapes = [
        "src/p#/**",
        "src/**/gen#/*.py",
        "**/*.ext#",
        "**/m#_*.py",
        "*x#y*",
        "src/{a#,b#}/**",
        "src/f#.py",
    ]
    index = PatternIndex()
    for number in range(3500):
        index.put(str(number), [shapes[number % 7].replace("#", str(number))])
    found = index.candidates("src/p700/gen701/token.py")
    assert {"700", "701"} <= found
    assert len(found) < 6


def test_a_key_is_replaced_and_forgotten():
    index = PatternIndex()
    index.put("key", ["src/**"])
    index.put("key", ["docs/**"])
    assert (index.candidates("src/a"), index.candidates("docs/a")) == (set(), {"key"})
    index.put("key", [])
    assert vars(index) == vars(PatternIndex())
