"""Whether a text parses, and what encloses the word ``HERE`` in it."""

import pytest

from dibs.textdiff.syntax import trees
from dibs.textdiff.syntax.nesting import CodeBlock, CommaList, Nesting


def around(path, text, kind):
    at = text.index("HERE")
    return [each for each in Nesting(path, text).around(range(at, at + 4)) if isinstance(each, kind)]


@pytest.mark.parametrize(
    ("path", "text", "items", "may_end_in_comma"),
    [
        (
            "a.py",
            "é = 'ü\udce9'\ndef f(\n    a=(1, 2),  # b, c\n    HERE,\n): pass\n",
            ["a=(1, 2)", "HERE"],
            True,
        ),
        ("a.py", "from a import b as c, HERE\n", ["b as c", "HERE"], False),
        ("a.py", "from a import (b, HERE,)\n", ["b", "HERE"], True),
        ("a.ts", "import { a, HERE } from 'b'\n", ["a", "HERE"], True),
        ("a.json", '\ufeff{\r\n"a": "b, c",\r\n"d": "HERE"\r\n}', ['"a": "b, c"', '"d": "HERE"'], False),
        ("a.rs", "fn f() { vec![a + 1, HERE.b] }\n", ["a + 1", "HERE.b"], True),
        ("a.java", "class A { int a = f(b, HERE); }\n", ["b", "HERE"], False),
    ],
)
def test_a_list_has_its_items_and_commas(path, text, items, may_end_in_comma):
    [found] = around(path, text, CommaList)
    assert [text[each.start : each.stop] for each in found.items] == items
    assert found.commas[0] == found.items[0].stop
    assert found.may_end_in_comma == may_end_in_comma


def test_a_tuple_needs_a_comma_for_a_single_item_and_a_call_does_not():
    found = around("a.py", "f(a, (b, HERE))\n", CommaList)
    assert [each.single_item_needs_comma for each in found] == [True, False]


@pytest.mark.parametrize(
    ("path", "text", "openings"),
    [
        ("a.py", "def f(): pass\ndef g():\n    if a:\n        HERE\n", ["if a:", "def g():"]),
        ("a.js", "class A { f() { HERE } }\n", ["f()", "class A"]),
        ("a.go", "func f() {\n\tswitch a {\n\tcase 1:\n\t\tHERE()\n\t}\n}\n", ["case 1:", "func f()"]),
        ("a.rs", "impl A { fn f() { HERE } }\n", ["fn f()", "impl A"]),
        ("a.java", "class A { void f() { HERE(); } }\n", ["void f()", "class A"]),
        ("a.c", "int f() { HERE; }\n", ["int f()"]),
        ("a.rb", "class A\n  def f\n    HERE\n  end\nend\n", ["def f", "class A"]),
        ("a.css", "a { top: HERE }\n", ["a"]),
        ("a.json", '{"a": {"HERE": 1}}', ['"a":', ""]),
        ("a.yml", "a:\n  b:\n    HERE: 1\n", ["b:", "a:"]),
        ("a.py", "def f(:\n    HERE\n", []),
        ("a.txt", "def f():\n    HERE\n", []),
    ],
)
def test_blocks_come_from_the_innermost_outwards(path, text, openings):
    found = around(path, text, CodeBlock)
    assert [text[each.opening.start : each.opening.stop].strip() for each in found] == openings
    assert all(text.index("HERE") in each.body for each in found)


@pytest.mark.parametrize(
    ("path", "sound", "broken"),
    [
        ("a.py", "\ufeffdef f():\r\n    '\\d'\r\n", "def f():\n"),
        ("a.py", "a\nb\n", "a\n    b\n"),
        ("a.py", "def f(a, b=1): pass\n", "def f(a=1, b): pass\n"),
        ("a.json", '{"a": 1}', '{"a": 1,}'),
        ("a.json", '{"a": 1, "b": 2}', '{"a": 1 "b": 2}'),
        ("a.toml", 'a = ["b", "c"]\n', 'a = ["b" "c"]\n'),
        ("a.yml", "a: [b]\n", "a: [b\n"),
        ("a.tsx", "f(<a />, b)\n", "f(<a /> b)\n"),
        ("a.go", "func f() {}", "func f() {"),
        ("a.rs", "fn f() { a(); b() }\n", "fn f() { a() b() }\n"),
        ("a.c", "#define A 1", "int a = ;"),
    ],
)
def test_whether_a_text_parses(path, sound, broken):
    assert trees.parses(path, sound)
    assert not trees.parses(path, broken)


def test_no_text_is_known_to_parse_in_a_language_without_a_grammar():
    assert not trees.parses("a.txt", "a\n")
