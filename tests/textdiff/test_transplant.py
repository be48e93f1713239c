"""Making a change in another version of its file."""

import random
import textwrap

import pytest

from dibs.textdiff.content import Content
from dibs.textdiff.transplant import transplant

FIRST, SECOND, THIRD = (f"def {name}():\n    one_{name}()\n    two_{name}()\n" for name in "fgh")


def merged(before, after, onto, order=None, path="log.txt", **options):
    """A bar stands for a line end. None for a clash."""
    versions = [
        None if each is None else Content(each.replace("|", "\n").encode())
        for each in (before, after, onto, order)
    ]
    result = transplant(path, *versions[:3], order=versions[3], **options)
    return None if result.clashes else result.content.data.decode().replace("\n", "|")


@pytest.mark.parametrize(
    ("before", "after", "onto", "expected"),
    [
        ("old|A|C|end|", "old|A|B|C|end|", "old|end|", "old|B|end|"),
        ("old|A1|A2|end|", "old|end|", "old|A1|B|A2|end|", "old|B|end|"),
        ("old|end|", "old|A|end|", "old|A|B|end|", "old|A|B|end|"),
        ("old|next|", "old|A|next|", "old|A|changed|", "old|A|changed|"),
        ("X|Y|", "X|new|Y|", "x|y|", "x|new|y|"),
        ("a|b|c|", "a|c|", "a|changed|c|", None),
        ("a|b|c|", "a|mine|c|", "a|theirs|c|", None),
        ("old|end|", "old|A|end|", "old|B|end|", None),
    ],
)
def test_lines(before, after, onto, expected):
    assert merged(before, after, onto) == expected


def test_insertions_at_one_place_go_by_a_version_that_has_both():
    sides = ("old|", "old|A1|A2|", "old|B|")
    assert merged(*sides, order="old|A1|A2|C|B|") == "old|A1|A2|B|"
    assert merged(*sides, order="old|A1|B|A2|") == "old|A1|B|A2|"
    assert merged(*sides, order="old|B|") is None
    assert merged(*sides, joins=True) == "old|B|A1|A2|"


def test_words_at_one_place():
    names = ("from m import a|", "from m import a, b|", "from m import a, c|")
    assert merged(*names, order="x = 1|from m import a, b, c|", path="m.py") == "from m import a, b, c|"
    assert merged(*names, order="from m import a, b, d, c|", path="m.py") == "from m import a, b, c|"
    assert merged(*names, joins=True, path="m.py") == "from m import a, c, b|"
    assert merged(*names, path="m.py") is None
    calls = ("f()|", "f(b)|", "f(c)|")
    assert merged(*calls, order="f(b, c)|", path="m.py") == "f(b, c)|"
    assert merged(*calls, joins=True, path="m.py") is None
    assert merged("f(b)|", "f(b, c)|", "f()|", path="m.py") == "f(c)|"
    assert merged("x = 1|", "x = 2|", "x = 3|", order="x = 2|", joins=True) is None


@pytest.mark.parametrize("item", ["{}", "{}=0", "{}: list[int] = f(1, 2)"])
@pytest.mark.parametrize(("before", "after", "onto"), [("", "b", "ac"), ("a", "ab", "ac"), ("", "ac", "b")])
def test_items_of_a_list_stand_as_they_do_in_that_list(item, before, after, onto):
    def function(names):
        return f"def f(x{''.join(f', {item.format(name)}' for name in names)}):|    return c, b, a|"

    assert merged(*map(function, (before, after, onto, "abc")), path="m.py") == function("abc")


@pytest.mark.parametrize(
    ("path", "whole", "item", "between"),
    [
        ("m.py", "x = 1|{}", "||def {}():|    work()|    return 1|", ""),
        ("m.js", "x = 1;|{}", "|function {}() {{|  return 1;|}}|", ""),
        ("p.toml", "needs = [{}]|", '|    "{}",', "|"),
    ],
)
@pytest.mark.parametrize(("after", "onto"), [("b", "ad"), ("b", "d"), ("d", "b")])
def test_blocks_that_look_alike_each_stay_whole(path, whole, item, between, after, onto):
    def file(names):
        return whole.format("".join(map(item.format, sorted(names))) + (between if names else ""))

    assert merged(*map(file, ("", after, onto, "abcd")), path=path) == file(after + onto)


@pytest.mark.parametrize("in_a_class", [False, True])
@pytest.mark.parametrize(("line_end", "last"), [("\n", "\n"), ("\r\n", "\r\n"), ("\n", "")])
def test_functions_keep_their_decorators_and_blank_lines(in_a_class, line_end, last):
    bodies = [
        "return 1",
        "work()|    return 1",
        "x = 1||    return x",
        '"""Doc.||    More.|    """|    return x',
    ]

    def file(functions, *sides):
        texts = [text for text, side in functions if side in ("base", *sides)]
        text = ("|" if in_a_class else "||").join(texts).replace("|", "\n")
        text = f"class K:\n{textwrap.indent(text, '    ')}" if in_a_class else text
        return text.removesuffix("\n").replace("\n", line_end) + last

    for seed in range(60):
        dice = random.Random(seed)
        functions = [
            (f"{dice.choice(['', '@wraps|'])}def {name}():|    {dice.choice(bodies)}|", side)
            for name, side in zip("abcdef", dice.sample(["base", "mine", "theirs"] * 2, 6), strict=True)
        ]
        base, mine, theirs, both = (
            file(functions, *sides) for sides in ((), ["mine"], ["theirs"], ["mine", "theirs"])
        )
        rebased = merged(base, mine, theirs, both, path="m.py")
        placed, shelved = merged(theirs, both, base, path="m.py"), merged(mine, base, both, path="m.py")
        assert [rebased, placed, shelved] == [each.replace("\n", "|") for each in (both, mine, theirs)], seed


def test_a_line_follows_its_function_through_a_rename_or_a_split_but_not_into_a_stranger():
    def with_mine(text):
        return text.replace("    two_g()\n", "    two_g()\n    mine()\n")

    both = f"{FIRST}\n\n{SECOND}"
    for onto in (
        both.replace("def g", "def renamed"),
        both.replace("    two_g", "\n\ndef rest():\n    two_g"),
    ):
        assert merged(both, with_mine(both), onto, path="m.py") == with_mine(onto).replace("\n", "|")
    assert merged(both, with_mine(both), f"{FIRST}\n\n{THIRD}", path="m.py") is None


def test_a_line_in_a_block_that_is_not_there_lands_in_no_other():
    both = f"{FIRST}\n\n{SECOND}"
    assert merged(both, both.replace("    two_g", "    mine()\n    two_g"), FIRST, path="m.py") is None
    between = merged(f"{both}\n\n{THIRD}", f"{both}\n\nMINE = 1\n\n\n{THIRD}", FIRST, path="m.py")
    assert between == f"{FIRST}\n\nMINE = 1\n".replace("\n", "|")


@pytest.mark.parametrize("path", ["m.py", "m.txt"])
def test_a_line_at_the_end_of_such_a_block_does_not_either(path):
    both = f"{FIRST}\n\n{SECOND}"
    assert merged(both, f"{both}    mine()\n", FIRST, path=path) is None


def test_a_last_key_after_another_branchs_last_key_gets_its_comma():
    def listing(*keys):
        return Content(("{\n" + ",\n".join(f'  "{key}": 1' for key in keys) + "\n}\n").encode())

    merged = transplant("p.json", listing("a", "b"), listing("a", "b", "c"), listing("a"))
    assert (merged.content, merged.clashes) == (listing("a", "c"), ())
    merged = transplant("p.json", listing(*"a"), listing(*"ab"), listing(*"ad"), order=listing(*"abcd"))
    assert (merged.content, merged.clashes) == (listing(*"abd"), ())
