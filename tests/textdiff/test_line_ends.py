import pytest

from dibs.textdiff import line_ends


@pytest.mark.parametrize(
    ("text", "ending"),
    [("", ""), ("a\r", ""), ("\n\r", "\n"), ("a\rb\nc\r\n", "\n"), ("a\r\nb\n", "\r\n")],
)
def test_the_first_line_gives_the_ending(text, ending):
    assert line_ends.first(text) == line_ends.first(text.encode()) == ending


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_converting_leaves_a_lone_carriage_return_and_an_unended_line(ending):
    mixed, expected = "a\r\nb\rc\nd", f"a{ending}b\rc{ending}d"
    assert line_ends.converted(mixed, ending) == expected
    assert line_ends.converted(mixed.encode(), ending) == expected.encode()
    assert line_ends.are_mixed(mixed.encode())
    assert not line_ends.are_mixed(expected.encode())
