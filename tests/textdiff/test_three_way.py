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
