import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dibs.worklog import diff
from dibs.worklog.content import Content
from dibs.worklog.facts import facts_of, seen_in


def undoes(before, after, proposed, *, current=..., by_hand=False):
    facts = facts_of(Content(before), Content(after), by_hand=by_hand)
    now = Content(after if current is ... else current)
    return any(fact.undone(now, Content(proposed)) for fact in facts)


FUNCTIONS = "def a():\n    x()\n    return None\n\ndef b():\n    y()\n"

# Each is a change. Writing the first text again undoes it, and adding to the second does not.
CHANGES = {
    "changed line": ("one\ntwo\n", "BBB\ntwo\n"),
    "added line": ("one\ntwo\n", "one\nnew\ntwo\n"),
    "deleted line": ("one\ntwo\nthree\n", "one\nthree\n"),
    "shorter number": ("x = 10\n", "x = 1\n"),
    "shorter line": ("return a + b\n", "return a\n"),
    "commented out": ("run()\n", "# run()\n"),
    "uncommented": ("# run()\n", "run()\n"),
    "repeated line": (FUNCTIONS, FUNCTIONS + "    return None\n"),
    "one of two equal lines deleted": (FUNCTIONS + "    return None\n", FUNCTIONS),
    "one of many equal lines added": ("x\n" * 50, "x\n" * 51),
    "swapped lines": ("first()\nsecond()\nend\n", "second()\nfirst()\nend\n"),
    "precedence": ("y = a + b * c\n", "y = (a + b) * c\n"),
    "other brackets": ("y = (a + b) * c\n", "y = a + (b * c)\n"),
    "nesting": ("for x:\n    a()\n    b()\n", "for x:\n    a()\nb()\n"),
    "version": ("v = 1.10\n", "v = 1.1\n"),
    "case": ("Name\n", "name\n"),
    "other scripts": ("你好\n", "再见\n"),
    "emptied": ("one\n", ""),
}


@pytest.mark.parametrize(("before", "after"), CHANGES.values(), ids=CHANGES)
def test_a_stale_write_undoes_a_change_and_a_merged_one_does_not(before, after):
    assert undoes(before, after, "mine\n" + before)
    assert not undoes(before, after, "mine\n" + after)
    assert not undoes(before, after, after + "mine\n")


@pytest.mark.parametrize(
    "reformatted",
    [
        'call(alpha, "x", beta)\nend\n',
        "call(\n    alpha,\n    'x',\n    beta,\n)\nend\n",
        "\tcall( alpha , 'x' , beta );\r\n\r\nend\r\n",
        "end\ncall(alpha, 'x', beta)  # moved, and explained\n",
    ],
)
def test_a_write_may_reformat_the_change_that_it_keeps(reformatted):
    assert not undoes("end\n", "call(alpha,'x',beta)\nend\n", reformatted)


def test_a_formatters_pass_is_no_change_but_indentation_by_hand_is():
    before, after = "if x:\n  a = 'q'\nb\n", 'if x:\n    a = "q"\nb\n'
    assert not undoes(before, after, before)
    assert undoes(before, after, before, by_hand=True)
    assert not undoes(before, after, after + "c\n", by_hand=True)


def test_a_change_that_is_no_longer_in_the_file_cannot_be_undone():
    assert not undoes("one\n", "BBB\n", "mine\n", current="CCC\n")


def test_deleting_a_line_that_only_looks_like_theirs_is_free():
    after = "def a():\n    return None\n\ndef b():\n    y()\n    return None\n"
    assert not undoes(
        "def a():\n    return None\n\ndef b():\n    y()\n", after, after[after.index("def b") :]
    )


def test_files_that_come_and_go():
    assert undoes(None, "theirs\n", "mine\n")
    assert not undoes(None, "theirs\n", "theirs\nmine\n")
    assert undoes(None, "theirs\n", None)
    assert undoes("old\n", None, "old\n")
    assert not undoes(None, "", "mine\n")


@pytest.mark.parametrize(
    ("after", "shown", "seen"),
    [
        ("BBB\ntwo\nthree\nfour\n", "BBB\n", True),
        ("BBB\ntwo\nthree\nfour\n", "three\n", False),
        ("BBB\ntwo\nthree\nfour\n", "f.py:1:BBB\n", True),
        ("BBB\ntwo\nthree\nfour\n", "one\ntwo\nthree\nfour\n", False),
        ("one\nthree\nfour\n", "one\nthree\n", True),
        ("one\nthree\nfour\n", "three\nfour\n", False),
        ("one\nthree\nfour\n", "one\ntwo\nthree\nfour\n", False),
        ("one\nthree\nfour\n", " one\n-two\n three\n", True),
        ("two\nthree\nfour\n", "-one\n two\n three\n four\n", True),
        ("one\ntwo\nthree\n", "one\ntwo\nthree\nfour\n", False),
        ("one\nthree\nfour\n", "one\nthree\nfour\nanother file\ntwo\n", True),
    ],
)
def test_a_change_is_seen_when_its_lines_are_shown(after, shown, seen):
    facts = facts_of(Content("one\ntwo\nthree\nfour\n"), Content(after), by_hand=False)
    assert (seen_in(dict(enumerate(facts)), Content(after), Content(shown)) == (1 << len(facts)) - 1) is seen


lines = st.lists(st.sampled_from("abcdefgh"), max_size=25)


@settings(max_examples=300)
@given(lines, lines)
def test_hunks_turn_the_old_lines_into_the_new(old, new):
    patched = list(old)
    for hunk in reversed(diff.hunks(old, new)):
        patched[hunk.old.start : hunk.old.stop] = new[hunk.new.start : hunk.new.stop]
    assert patched == new


@settings(max_examples=1000)
@given(lines, lines)
def test_every_change_is_undone_by_going_back_and_none_by_staying(old, new):
    before, after = "\n".join(old), "\n".join(new)
    assert undoes(before, after, before) == (old != new)
    assert not undoes(before, after, after)


def test_literals_may_be_respelled():
    assert not undoes("", "x = [0xff, 1E-5, .5, 5., u'a', F'b']\n", 'x = [0xFF, 1e-5, 0.5, 5.0, "a", f"b"]\n')


@pytest.mark.parametrize("edited", [("b", "c"), ("B", "c"), ("b", "C"), ("B", "C")])
def test_a_line_that_also_occurs_elsewhere_outlives_edits_to_its_neighbours(edited):
    before, after = (f"on: true\na\non: false\n{{}}\non: {value}\n{{}}\n" for value in ("false", "true"))
    change = (before.format("b", "c"), after.format("b", "c"))
    assert undoes(*change, before.format(*edited), current=after.format(*edited))
    assert not undoes(*change, after.format("x", "y"), current=after.format(*edited))


@pytest.mark.parametrize("name", ["precedence", "other brackets", "nesting"])
def test_brackets_and_nesting_count_beside_another_change(name):
    before, after = CHANGES[name]
    change = (f"n = 1\n{before}", f"n = 3\n{after}")
    assert undoes(*change, f"n = 3\n{before}")
    assert not undoes(*change, f"n = 3\n{after}mine\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("if x:\n  a = 'q'\n  if y:\n    b()\n", 'if x:\n    a = "q"\n    if y:\n        b()\n'),
        ("f(a,\n  b)\n", "f(\n    a,\n    b,\n)\n"),
    ],
)
def test_formatting_does_not_count_beside_another_change(before, after):
    assert not undoes(f"n = 1\n{before}", f"n = 3\n{after}", f"n = 3\n{before}")


def test_a_new_line_that_is_spelled_like_the_old_one_undoes_no_nesting():
    before, after = (f"n = {n}\n{text}" for n, text in enumerate(CHANGES["nesting"]))
    assert not undoes(before, after, after + "for y:\n    b()\n")


def test_the_brackets_that_wrapping_takes_are_no_change():
    joined, wrapped = "x = a if b else c\n", "x = (\n    a\n    if b\n    else c\n)\n"
    assert not undoes(joined, wrapped, joined)
    assert not undoes(wrapped, joined, wrapped)
