import pytest
from hypothesis import given
from hypothesis import strategies as st

from dibs.textdiff import three_way
from dibs.textdiff.content import Content, Mode


def content(letters):
    return Content("".join(f"{letter}\n" for letter in letters).encode())


@pytest.mark.parametrize(
    ("ours", "theirs", "merged"),
    [
        ("aBcd", "abCd", "aBCd"),
        ("abXcd", "abCd", "abXCd"),
        ("acd", "abd", "ad"),
        ("aBcd", "aBcD", "aBcD"),
        ("aBcd", "aXcd", None),
        ("aBcd", "acd", None),
        ("abXcd", "abYcd", None),
        ("abXcd", "ad", None),
    ],
)
def test_what_merges_and_what_clashes(ours, theirs, merged):
    result = three_way.merge(content("abcd"), content(ours), content(theirs))
    assert (result.content, bool(result.clashes)) == (content(merged or ours), merged is None)


@given(*[st.text("ab}", max_size=8)] * 3)
def test_a_clean_merge_is_the_same_either_way_round(base, ours, theirs):
    one, other = (
        three_way.merge(*map(content, sides)) for sides in ((base, ours, theirs), (base, theirs, ours))
    )
    assert bool(one.clashes) == bool(other.clashes)
    assert one.clashes or one.content == other.content


def test_a_clash_is_placed_by_our_lines_and_holds_back_no_other_change():
    result = three_way.merge(content("abcde"), content("XXabYde"), content("abZdE"))
    assert result == three_way.Merged(content("XXabYdE"), (three_way.Clash(5, ("Y\n",), ("Z\n",)),))


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        (content("a"), None, content("b")),
        (content("a"), content("b"), None),
        (Content(b"\0\na\nb\n"), Content(b"\0\nA\nb\n"), Content(b"\0\na\nB\n")),
    ],
    ids=["deleted by us", "deleted by them", "binary"],
)
def test_a_file_that_cannot_be_merged_by_lines_clashes_whole(base, ours, theirs):
    assert three_way.merge(base, ours, theirs) == three_way.Merged(ours, (three_way.Clash(),))


def test_one_side_may_change_the_mode_and_the_other_the_bytes():
    base, executable, changed = Content(b"\0a"), Content(b"\0a", Mode.EXECUTABLE), Content(b"\0b")
    expected = three_way.Merged(Content(b"\0b", Mode.EXECUTABLE))
    assert three_way.merge(base, executable, changed) == expected
    assert three_way.merge(base, changed, executable) == expected


def test_a_formatters_change_is_carried_to_every_line_that_nobody_has_changed_since():
    before, after, onto = (Content(text) for text in (b"a=1\nb=2\n", b"a = 1\nb = 2\n", b"a=1\nb=3\n"))
    assert three_way.carry_over("a.py", before, after, onto) == Content(b"a = 1\nb=3\n")


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("f(x)", "f(a, x)", "f(x, b)", "f(a, x, b)"),
        ("x = f(1)", "y = f(1)", "x = f(2)", "y = f(2)"),
        ("f(x, y)", "f(x)", "f(x, y, b)", "f(x, b)"),
        ("f(x, y)", "f(y)", "f(x)", "f()"),
        ("f(x)", "f(y)", "f(b, x)", "f(b, y)"),
        ("f(a, x)", "f(a, y)", "f(a, b, x)", "f(a, b, y)"),
        ("x = f(1)", "y = f(1)", "b()\nx = f(2)", "b()\ny = f(2)"),
        ("f(x, y)", "f(x, y, a)", "g(x, y, a)", "g(x, y, a)"),
        ("f(x, y)", "f(\n    x,\n    y,\n)", "f(x, z)", "f(\n    x,\n    z,\n)"),
        ("f(x)", "if a:\n    f(x)", "f(x, b)", "if a:\n    f(x, b)"),
        ("f(x)", "f(x, a)", "f(x, b)", None),
        ("f(x)", "f(x, a)", "f(a, x)", None),
        ("f(x, y)", "f(x)", "f(x, y + 1)", None),
        ("v = 1", "v = 2", "v = 3", None),
        ('v = "1.2.3"', 'v = "2.2.3"', 'v = "1.2.4"', None),
        ("x = old(1)", "y = new(2)", "x = old(1, b)", None),
        ("f(x)\ng(x)", "if a:\n    f(x)\n    g(x)", "f(x)\ng(x, 1)\nb()", None),
        ("def f(x, y): pass", "def f(x=1, y=1): pass", "def f(x, b, y): pass", None),
    ],
)
def test_changes_to_one_line_merge_by_words(base, ours, theirs, merged):
    for first, second in ((ours, theirs), (theirs, ours)):
        result = three_way.merge(
            *(Content(f"{each}\n".encode()) for each in (base, first, second)), path="m.py"
        )
        assert (result.content.data.decode(), bool(result.clashes)) == (
            f"{merged or first}\n",
            merged is None,
        )
