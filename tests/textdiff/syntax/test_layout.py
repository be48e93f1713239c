"""What is layout in each language and what only looks like it, as the work log and the guard judge it."""

import pytest

from dibs import limits
from dibs.textdiff import diff, edits, lines
from dibs.textdiff.diff import Hunk
from dibs.textdiff.syntax import layout, trees
from dibs.textdiff.syntax.languages import LANGUAGES

LAYOUT = [
    ("py", "x=f('a',2)", 'x = f(\n    "a",\n    2,\n)'),
    ("py", "x = a and \\\n  b or c", "x = (\n    (a and b)\n    or c\n)"),
    ("py", "for (a, b) in (c): d; e", "for a, b in c:\n    d\n    e"),
    ("py", "class A():\n  x = 1,", "class A:\n    x = (1,)"),
    ("py", "from a import b, c", "from a import (\n    b,\n    c,\n)"),
    ("py", "with a as b, c: pass", "with (\n    a as b,\n    c,\n):\n    pass"),
    ("py", "x = u'it\\'s', 0XAB, 1E5, .5, 1.  #note", 'x = "it\'s", 0xAB, 1e5, 0.5, 1.0  # note'),
    ("py", "x = (f'{a+b} '\n  '{c}')", 'x = f"{a + b} {{c}}"'),
    ("py", "def f():\n  ''' One.\n\n  Two.  \n  '''", 'def f():\n    """One.\n\n    Two.\n    """'),
    ("py", "\ufeffx = '''a\r\nb'''\r", "x = '''a\nb'''"),
    ("js", "f(x => x, {'a': 1.50}, new A)", "f((x) => x, { a: 1.5 }, new A());"),
    ("js", "x = a && b || c;\n[1].map(f);", "x = (a && b) || c\n;[1].map(f)"),
    ("js", "(function () {}());", "(function () {})();"),
    ("js", "x = `a ${b+c}` // note", "x = `a ${b + c}`; // note"),
    (
        "jsx",
        "x = <p a='1'>one two <b/></p>",
        'x = (\n  <p a="1">\n    one\n    two{" "}\n    <b />\n  </p>\n);',
    ),
    ("ts", "type S = 'up' | 'down';", 'type S =\n  | "up"\n  | "down";'),
    ("ts", "interface I { a: 1, b(): 2 }", "interface I {\n  a: 1;\n  b(): 2;\n}"),
    ("tsx", "const a = (b: B) => <i>{b}</i>", "const a = (b: B) => (\n  <i>{b}</i>\n);"),
    (
        "go",
        "func f() { if (a) { b(); c(1,2) } }",
        "func f() {\n\tif a {\n\t\tb()\n\t\tc(1,\n\t\t\t2,\n\t\t)\n\t}\n}",
    ),
    ("rs", "fn f() { g(|| a, vec![1,2]) }", "fn f() {\n    g(\n|| {\n a\n},\n vec![1, 2,],\n    )\n}"),
    ("rs", "fn f() { match a { 1 => b, _ => c } }", "fn f() { match a {\n1 => {\nb\n}\n_ => c,\n} }"),
    ("java", "class A{int[] a={1,2};}", "class A {\n  int[] a = {\n    1, 2,\n  };\n}"),
    ("c", "#include <a.h>\nint f(int*a){return*a;}", "#include <a.h>\n\nint f(int *a)\n{\n  return *a;\n}"),
    ("rb", "def f(a) g('b',[1,2]); h end", 'def f(a)\n  g("b", [\n    1,\n    2,\n  ])\n  h\nend'),
    ("css", "a>b,[c=d]{color:#FFF;top:.50PX}", 'a > b,\n[c="d"] {\n  color: #fff;\n  top: 0.5px;\n}'),
    ("json", '{"a":[1,2]}', '{\n  "a": [\n    1,\n    2\n  ]\n}'),
    ("yml", "a: |\n  b\nc: |+\n  d\n\ne: 1\nf: 2", "a: |\n  b\n\nc: |+\n    d\n\ne: 1\n\nf: 2"),
    ("yml", "a:\n- 'b'\n- |\n  c\n   d\ne: [1,2]", 'a:\n  - "b"\n  - |\n    c\n     d\ne: [\n  1, 2,\n ]'),
    ("sh", "if a;  then\n  b \nfi", "if a; then\n\n    b\r\nfi"),
    ("py", "this  is ? no Python", "this is ? no Python"),
]
CHANGES = [
    ("py", 'x = (\n    "a"\n)', 'x = (\n    "a",\n)'),
    ("py", "a[1]", "a[1,]"),
    ("py", "(a) = b", "(a,) = b"),
    ("py", "f((a, b))", "f(a, b)"),
    ("py", "assert (a, b)", "assert a, b"),
    ("py", "x = (a + b) * c", "x = a + b * c"),
    ("py", "x = (a or b).c", "x = a or b.c"),
    ("py", "x = (await a)[0]", "x = await a[0]"),
    ("py", "x = (a < b) < c", "x = a < b < c"),
    ("py", "x = 1.0", "x = 1"),
    ("py", 'x = "{a}"', 'x = f"{a}"'),
    ("py", 'x = f"{a=}"', 'x = f"{a = }"'),
    ("py", 'x = f"{a:>3}"', 'x = f"{a: >3}"'),
    ("py", 'x = "\\n"', 'x = r"\\n"'),
    ("py", 'x = """a\nb"""', 'x = """a\n\nb"""'),
    ("py", 'x = """a\nb"""', 'x = """a\n b"""'),
    ("py", "a\n(b)", "a(b)"),
    ("py", "a  # b\n(c)", "a  # b(c)"),
    ("py", "if a:\n    b\n    c", "if a:\n    b\nc"),
    ("py", "if a:\n    b\n    c", "if a:\n    b\n      c"),
    ("py", "if a:\n    b\n    c", "if a:\n      b\n    c"),
    ("py", "for a in b:\n  if c:\n    d\n  else:\n    e", "for a in b:\n  if c:\n    d\nelse:\n    e"),
    ("js", "function f() { return a }", "function f() { return\na }"),
    ("js", "a = b;\n(c).d()", "a = b\n(c).d()"),
    ("js", "a\n++b", "a++\nb"),
    ("js", "if (a);\nb()", "if (a)\nb()"),
    ("js", "for (; a;) b", "for (;; a) b"),
    ("js", "x = [a,]", "x = [a,,]"),
    ("js", "f((a, b))", "f(a, b)"),
    ("js", "f = () => ({})", "f = () => {}"),
    ("js", "(a?.b).c", "a?.b.c"),
    ("js", "new (f(1))", "new f(1)"),
    ("js", "x = /a b/", "x = /a  b/"),
    ("js", "x = `${a} ${b}`", "x = `${a}${b}`"),
    ("jsx", "x = <p><a/> <b/></p>", "x = <p><a/>\n<b/></p>"),
    ("jsx", "x = <p>a <b/></p>", "x = <p>a\n<b/></p>"),
    ("ts", "let a: (B | C)[]", "let a: B | C[]"),
    ("ts", "let a: (keyof B)[]", "let a: keyof B[]"),
    ("ts", "x = (a as B).c", "x = a as B.c"),
    ("go", "func f() { return a() }", "func f() { return\na() }"),
    ("go", "var a = `b\nc`", "var a = `b\n\tc`"),
    ("go", "//go:embed a\nvar a string", "// go:embed a\nvar a string"),
    ("rs", "const A: B = (1,);", "const A: B = (1);"),
    ("rs", "fn f() { m!(a, (1,)) }", "fn f() { m!(a, (1)) }"),
    ("rs", "fn f() { a }", "fn f() { a; }"),
    ("rs", "fn f() { g(|| { a; }) }", "fn f() { g(|| a) }"),
    ("rs", "fn f() { (a.b)() }", "fn f() { a.b() }"),
    ("java", 'class A { String a = " b"; }', 'class A { String a = "b"; }'),
    ("c", "#define A(x) x", "#define A (x) x"),
    ("c", "#define A\nint b;", "#define A int b;"),
    ("c", "int a = b + +c;", "int a = b ++ c;"),
    ("c", "char a = 'b';", 'char a = "b";'),
    ("rb", "f -1", "f - 1"),
    ("rb", "f [1]", "f[1]"),
    ("rb", "f (1).a", "f(1).a"),
    ("rb", "f a", "f\na"),
    ("rb", "a\n-b", "a -\nb"),
    ("rb", "x = '#{a}'", 'x = "#{a}"'),
    ("rb", "f { |a| a }", "f { |a,| a }"),
    ("rb", "f { |a; b| a }", "f { |a, b| a }"),
    ("rb", "def f a\nend", "def f\na\nend"),
    ("css", ".a .b { top: 0 }", ".a.b { top: 0 }"),
    ("css", "a :hover { top: 0 }", "a:hover { top: 0 }"),
    ("css", "a { top: calc(1px + 2px) }", "a { top: calc(1px +2px) }"),
    ("css", "#ABC { top: 0 }", "#abc { top: 0 }"),
    ("css", "a { top: var(--b,) }", "a { top: var(--b) }"),
    ("json", "[1]", "[1,]"),
    ("json", '["a b"]', '["a  b"]'),
    ("yml", "a:\n  b: 1", "a:\nb: 1"),
    ("yml", "a: no", 'a: "no"'),
    ("yml", "a: 'b\\n'", 'a: "b\\n"'),
    ("yml", "a: b", "a:b"),
    ("yml", "a: |\n  b\n  c", "a: |\n  b\n    c"),
    ("yml", "a: |\n  b\n  c", "a: |\n b\n  c"),
    ("yml", "a: |\n  b\n  c", "a: |\n  b\n\n  c"),
    ("yml", "a: |+\n  b\nc: 1", "a: |+\n  b\n\nc: 1"),
    ("yml", "- >2+\n  b\n\n\n- c", "- >2+\n  b\n\n\n\n- c"),
    ("yml", "a: |+\n# b\nc: 1", "a: |+\n\n# b\nc: 1"),
    ("yml", "- a\n- b", "- a\n  - b"),
    ("scss", ".a .b { top: 0 }", ".a.b { top: 0 }"),
    ("sh", "a=1", "a = 1"),
    ("sh", "a\nb", "a b"),
    ("sh", "echo 'a b'", "echo 'a  b'"),
    ("mk", "a:\n\tb", "a:\n        b"),
    ("py", "this is ? no Python", "this is? no Python"),
]


def verdicts(extension, before, after):
    """Whether all is layout: by the whole file, and by its edits in each direction."""
    old, new, path = lines.split(before + "\n"), lines.split(after + "\n"), f"a.{extension}"
    by_edits = (edits.divide(a, b, diff.hunks(a, b), path) for a, b in ((old, new), (new, old)))
    return [layout.is_all_that_differs(old, new, path), *(all(e.layout for e in each) for each in by_edits)]


@pytest.mark.parametrize(("extension", "before", "after"), LAYOUT)
def test_what_formatters_do_is_layout(extension, before, after):
    assert verdicts(extension, before, after) == [True] * 3


@pytest.mark.parametrize(("extension", "before", "after"), CHANGES)
def test_what_changes_the_meaning_is_not(extension, before, after):
    assert verdicts(extension, before, after) == [False] * 3


@pytest.mark.parametrize(("extension", "before", "after"), LAYOUT)
def test_a_lines_tokens_are_the_same_however_they_are_asked_for(extension, before, after):
    old, new = lines.split(before + "\n"), lines.split(after + "\n")
    whole = Hunk(range(len(old)), range(len(new)))
    of_old, of_new = layout.Tokenizers(old, new, f"a.{extension}").at(whole)
    expected = of_new.tokens(whole.new)
    assert [of_new.tokens(range(at, at + 1))[0] for at in whole.new] == expected
    assert of_old.tokens_in_place_of(whole.old, new) == expected


@pytest.mark.parametrize(
    ("extension", "top", "item", "bottom"),
    [
        ("py", "class A:\n", "    def f(a):\n        return g('b', a + 1)\n", "c = 1\n"),
        ("json", "[\n", '  {"a": "b",\n   "c": 1},\n', "  2\n]\n"),
        ("yml", "a:\n", "  - c: 1\n    d: 'b'\n", "e: 2\n"),
        ("js", "f(() => {\n", "  g('b',\n    1)\n", "})\n"),
    ],
)
def test_other_lines_are_read_in_their_place_without_parsing_the_whole_file(
    monkeypatch, extension, top, item, bottom
):
    old = lines.split(top + item * 500 + bottom)
    place, other = range(501, 503), lines.split(item.replace("b", "other"))
    before, after = layout.Tokenizers(old, [*old[:501], *other, *old[503:]], f"a.{extension}").at(
        Hunk(place, place)
    )
    parsed, parse = [], trees.parse
    monkeypatch.setattr(
        trees, "parse", lambda language, source: parsed.append(source) or parse(language, source)
    )
    assert before.tokens_in_place_of(place, other) == after.tokens(place)
    assert [len(each) < 1000 for each in parsed] == [True]


def test_an_error_elsewhere_in_the_file_does_not_matter():
    rest = "\n\n\ndef g():\n    pass\n\n\ndef h():\n    return 1 ? 2"
    assert verdicts("py", "x='a'" + rest, 'x = "a"' + rest)[1:] == [True, True]


def test_in_a_file_too_large_to_parse_only_spacing_is_layout(monkeypatch):
    monkeypatch.setattr(limits, "PARSED_BYTES", 3)
    assert verdicts("py", "x = 'a'", 'x = "a"') == [False] * 3
    assert verdicts("py", "x = 'a'", "x  = 'a'") == [True] * 3


def test_lines_that_are_only_added_or_deleted_are_not_parsed(monkeypatch):
    monkeypatch.delattr(trees, "parse")
    old, new = ["a = 1\n"], ["a = 1\n", "b = 2\n"]
    assert not any(each.layout for each in edits.divide(old, new, diff.hunks(old, new), "a.py"))
    assert not any(each.layout for each in edits.divide(new, old, diff.hunks(new, old), "a.py"))


@pytest.mark.parametrize("extension", ["py", "js", "json", "yml"])
def test_deep_nesting_is_no_trouble(extension):
    assert verdicts(extension, "[" * 2000 + "1" + "]" * 2000, "[" * 2000 + "2" + "]" * 2000) == [False] * 3


@pytest.mark.parametrize(
    ("extension", "text"),
    [
        ("yml", "".join(" " * depth + "a:\n" for depth in range(300))),
        ("yml", "- " * 300),
        ("py", "".join(" " * depth + "if a:\n" for depth in range(600)) + " " * 600),
    ],
    ids=["mappings", "sequences", "blocks"],
)
def test_indentation_too_deep_for_a_grammar_is_not_given_to_it(extension, text):
    assert verdicts(extension, text + "'a'", text + '"a"') == [False] * 3


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda each: each.extensions)
def test_every_grammar_loads(language):
    assert not trees.parse(language, b"\n").root_node.has_error
