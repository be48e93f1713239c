import fnmatch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dibs.errors import DibsError
from dibs.globs import glob


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        ("src/**", ["src", "src/a", "src/a/b"], ["srcs", "a/src"]),
        ("**/*.py", ["a.py", "x/y/.py", "x/a.py"], ["a.pyc", "a.py/b"]),
        ("a/**/b", ["a/b", "a/x/y/b"], ["a/xb", "ab"]),
        ("*", ["a", ".hidden"], ["a/b"]),
        ("a**b", ["ab", "axxb"], ["a/b"]),
        ("?.c", ["a.c", "é.c"], [".c", "ab.c"]),
        ("[a-c]x", ["ax", "cx"], ["dx", "-x"]),
        ("[!a]", ["b"], ["a"]),
        ("[^a-]", ["b"], ["a", "-"]),
        (r"[\]]", ["]"], ["\\"]),
        ("{a,b/{c,d}}.md", ["a.md", "b/d.md"], ["b.md", "c.md"]),
        ("x{,y}", ["x", "xy"], ["y"]),
        ("[{,]", ["{", ","], ["["]),
        (r"app/\[id\]/\*", ["app/[id]/*"], ["app/i/x"]),
        ("a,b}", ["a,b}"], ["a"]),
    ],
)
def test_syntax(pattern, matching, others):
    assert [path for path in matching + others if glob.matches(pattern, path)] == matching


@pytest.mark.parametrize("pattern", ["a[", "[]", "{a,b", "a\\", "{a,b}" * 11, "{" * 3000])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(DibsError, match="the pattern"):
        glob.parse(pattern)


def test_many_stars_do_not_backtrack():
    assert not glob.matches("*a" * 200 + "?b?", "a" * 400)
    assert not glob.matches("**/a/" * 200 + "b/*", "a/" * 400 + "c")


@given(st.lists(st.text(st.characters(exclude_characters="/"), min_size=1), min_size=1, max_size=3))
def test_an_escaped_path_matches_itself_alone(names):
    path = "/".join(names)
    assert glob.matches(glob.escape(path), path)
    assert not glob.matches(glob.escape(path), path + "x")


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from(["a", "b", "*", "?", "[ab]", "[!a]"]), min_size=1), st.text("abc", min_size=1)
)
def test_one_name_matches_as_in_fnmatch(tokens, name):
    assert glob.matches("".join(tokens), name) == fnmatch.fnmatchcase(name, "".join(tokens))


@settings(max_examples=1000)
@given(st.text("ab/*?[]!^-{},\\\n.", max_size=20), st.text("ab/[]\n", max_size=8))
def test_any_text_is_a_pattern_or_a_clear_error(pattern, path):
    if glob.is_valid(pattern):
        assert glob.matches(pattern, path) in (True, False)
    else:
        with pytest.raises(glob.BadPattern):
            glob.parse(pattern)
