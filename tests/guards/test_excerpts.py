from dibs.guards.excerpts import Excerpt, of_change
from dibs.textdiff import lines


def test_a_change_that_fits_is_shown_whole():
    assert of_change(["old\r\n"], ["new\n"], room=2) == Excerpt(["  -old", "  +new"], complete=True)


def test_where_room_is_short_the_new_lines_get_most_of_it():
    excerpt = of_change(["old\n"] * 9, ["new\n"] * 9, room=4)
    assert excerpt == Excerpt(["  -old", "  +new", "  +new", "  +new", "  (and more)"], complete=False)


def test_a_long_line_is_shown_where_it_differs():
    old, new = (f"{'x' * 500} {word} {'y' * 500}\n" for word in ("before", "after"))
    excerpt = of_change([old], [new], room=2)
    assert excerpt.complete
    assert "before" in excerpt.lines[0]
    assert "after" in excerpt.lines[1]


def test_a_long_line_with_two_distant_differences_does_not_count_as_seen():
    assert not of_change([f"a{'x' * 500}a\n"], [f"b{'x' * 500}b\n"], room=2).complete


def test_a_binary_file_never_counts_as_seen():
    assert of_change([], lines.whole("1234"), room=9) == Excerpt(
        ["  (a binary or large file)"], complete=False
    )


def test_a_line_cannot_steer_the_terminal():
    assert "\x1b" not in of_change([], ["\x1b[2J\n"], room=9).lines[0]
