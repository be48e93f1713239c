import pytest

from dibs.events import TextReplacement
from dibs.textdiff import diff, edits, hunks, lines, spans
from dibs.textdiff.diff import Hunk
from dibs.textdiff.spans import Span

THREE, TWO = ["x\n"] * 3, ["x\n"] * 2


def deletion_of(at):
    return [Hunk(range(at, at + 1), range(at, at))]


@pytest.mark.parametrize("at", range(3))
def test_among_equal_lines_the_editing_tool_says_which_one_went(at):
    assert hunks.find(THREE, TWO, [Span(at, 1, 0)], cost=lambda _: 0) == deletion_of(at)


@pytest.mark.parametrize("at", range(3))
def test_with_no_word_from_the_tool_the_cheapest_one_went(at):
    assert hunks.find(THREE, TWO, [], cost=lambda span: int(at not in span)) == deletion_of(at)


def test_lines_that_are_indented_anew_are_one_hunk_with_what_they_were():
    old, new = ["go()\n", "\n"], ["\n", "if x:\n", "    go()\n", "\n"]
    apart = [Hunk(range(1), range(0)), Hunk(range(2, 2), range(1, 4))]
    assert hunks.gathered(old, new, apart) == [Hunk(range(1), range(3))]
    old, new = (["a\n", *side, "z\n", "\n", end] for side, end in ((old, "1\n"), (new, "2\n")))
    assert hunks.find(old, new, [], cost=lambda _: 0)[0] == Hunk(range(1, 2), range(1, 4))


def test_spans_that_do_not_explain_the_whole_difference_are_ignored():
    old, new = list("abc"), list("AbC")
    assert hunks.find(old, new, [Span(0, 1, 1)], cost=len) == diff.hunks(old, new)


@pytest.mark.parametrize(
    ("before", "after", "kinds"),
    [
        ("call(a, b);\n", "call(\n  a,\n  b\n);\n", ["layout"]),
        ("a();\n", "a();\n\n", ["layout"]),
        ("total = price * count;\n", "total = price * amount;\n", ["rewords"]),
        ("total = price * count;\n", "log(hello);\ntotal = price * amount;\n", ["new", "rewords"]),
        ("total = price * count;\n", "return nothing;\n", ["new"]),
        ('say("a b");\n', 'say("a  b");\n', ["rewords"]),
    ],
)
def test_a_hunk_is_divided_into_what_was_reformatted_reworded_and_written(before, after, kinds):
    old, new = lines.split(before), lines.split(after)
    found = edits.divide(old, new, diff.hunks(old, new), "a.c")
    assert ["layout" if each.layout else "rewords" if each.rewords else "new" for each in found] == kinds


@pytest.mark.parametrize(
    ("text", "replacements", "expected"),
    [
        ("a\nb\nb\n", [TextReplacement("b", "c\nd")], [Span(1, 1, 2)]),
        ("a\nb\nb\n", [TextReplacement("b\n", "", everywhere=True)], [Span(1, 1, 0), Span(2, 1, 0)]),
        ("a\r\nb\r\nc\r\n", [TextReplacement("b\nc\n", "d\n")], [Span(1, 2, 1)]),
        ("a b\n", [TextReplacement("b", "y\nz"), TextReplacement("a", "x")], [Span(0, 1, 2)]),
        ("a\n", [TextReplacement("a", "b"), TextReplacement("missing", "c")], []),
    ],
)
def test_the_lines_that_replacements_touch(text, replacements, expected):
    assert list(spans.of_replacements(text, replacements)) == expected
