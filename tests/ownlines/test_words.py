"""Changes part by words, each with the separators that it needs, or they are entangled."""

import ast
import itertools
import json
import random

import pytest

from dibs.ownlines.selection import Part, Reason
from dibs.worklog.blame import attribution, checkpoints
from dibs.worklog.storage.revisions import Cause
from tests.ownlines.shared_file import SharedFile

SPREAD = "def f(\n    x,\n{}):\n    pass\n"
IMPORT = "from m import (\n    x,\n{})\n"

# The base, the file after a, the file after b, and the base with b's changes alone.
APART = {
    "names at both ends": ('n = ["B"]\n', 'n = ["A", "B"]\n', 'n = ["A", "B", "C"]\n', 'n = ["B", "C"]\n'),
    "names side by side": ('n = ["C"]\n', 'n = ["A", "C"]\n', 'n = ["A", "B", "C"]\n', 'n = ["B", "C"]\n'),
    "an empty list": ("n = []\n", "n = [a]\n", "n = [a, b]\n", "n = [b]\n"),
    "before, in an empty list": ("n = []\n", "n = [a]\n", "n = [b, a]\n", "n = [b]\n"),
    "between a neighbour's items": ("f(x)\n", "f(x, a, c)\n", "f(x, a, b, c)\n", "f(x, b)\n"),
    "like defaults": (
        "f(x=None)\n",
        "f(x=None, a=None)\n",
        "f(x=None, a=None, b=None)\n",
        "f(x=None, b=None)\n",
    ),
    "two removals": ("f(x, y)\n", "f(y)\n", "f()\n", "f(x)\n"),
    "a removal beside an addition": ("f(x)\n", "f(x, a)\n", "f(a)\n", "f()\n"),
    "an addition beside a removal": ("f(x)\n", "f()\n", "f(b)\n", "f(b, x)\n"),
    "a tuple is left": ("t = (x, y)\n", "t = (x, y, a)\n", "t = (x, a)\n", "t = (x,)\n"),
    "a tuple grows": ("t = (x,)\n", "t = (x, a)\n", "t = (x, a, b)\n", "t = (x, b)\n"),
    "a name and a value": ("x = f(1)\n", "y = f(1)\n", "y = f(2)\n", "x = f(2)\n"),
    "two conditions": ("v = x or y\n", "v = x or y or a\n", "v = x or y or a or b\n", "v = x or y or b\n"),
    "an import": (
        "from m import x\n",
        "from m import a, x\n",
        "from m import a, b, x\n",
        "from m import b, x\n",
    ),
    "a spread signature": (
        "def f(x):\n    pass\n",
        SPREAD.format("    a,\n"),
        SPREAD.format("    a,\n    b,\n"),
        SPREAD.format("    b,\n"),
    ),
    "a signature that the second spreads": (
        "def f(x):\n    pass\n",
        "def f(x, a):\n    pass\n",
        SPREAD.format("    a,\n    b,\n"),
        SPREAD.format("    b,\n"),
    ),
    "a spread import": (
        "from m import x\n",
        IMPORT.format("    a,\n"),
        IMPORT.format("    a,\n    b,\n"),
        IMPORT.format("    b,\n"),
    ),
    "the last key": (
        '{\n  "x": 1\n}\n',
        '{\n  "x": 1,\n  "a": 2\n}\n',
        '{\n  "x": 1,\n  "a": 2,\n  "b": 3\n}\n',
        '{\n  "x": 1,\n  "b": 3\n}\n',
    ),
    "a key before a neighbour's last": (
        '{\n  "x": 1\n}\n',
        '{\n  "x": 1,\n  "a": 2\n}\n',
        '{\n  "x": 1,\n  "b": 3,\n  "a": 2\n}\n',
        '{\n  "x": 1,\n  "b": 3\n}\n',
    ),
    "the only keys": ("{\n}\n", '{\n  "a": 2\n}\n', '{\n  "a": 2,\n  "b": 3\n}\n', '{\n  "b": 3\n}\n'),
    "keys in an empty object": (
        "{}\n",
        '{\n  "a": 2\n}\n',
        '{\n  "a": 2,\n  "b": 3\n}\n',
        '{\n  "b": 3\n}\n',
    ),
    "the last two keys go": (
        '{\n  "x": 1,\n  "y": 2,\n  "z": 3\n}\n',
        '{\n  "x": 1,\n  "y": 2\n}\n',
        '{\n  "x": 1\n}\n',
        '{\n  "x": 1,\n  "z": 3\n}\n',
    ),
    "a word in a line that was indented": (
        "f(x)\n",
        "if a:\n    f(x)\n",
        "if a:\n    f(x, b)\n",
        "f(x, b)\n",
    ),
    "after all that was replaced": (
        "v = f(x,\n      y,\n      z)\nend()\n",
        "v = f(x)\nend()\n",
        "v = f(x)\nb()\nend()\n",
        "v = f(x,\n      y,\n      z)\nb()\nend()\n",
    ),
    "after whole lines that were replaced": (
        "v = old(x)\nif v:\n    go()\nend()\n",
        "v = new(x)\nend()\n",
        "v = new(x)\nb()\nend()\n",
        "v = old(x)\nif v:\n    go()\nb()\nend()\n",
    ),
    "CRLF": ("f(x)\r\ng()\r\n", "f(x, a)\r\ng()\r\n", "f(x, a, b)\r\ng()\r\n", "f(x, b)\r\ng()\r\n"),
    "no line end": ("f(x)", "f(x, a)", "f(x, a, b)", "f(x, b)"),
    "an item after one that lost its end": ("f(x + 1)\n", "f(x)\n", "f(x, b)\n", "f(x + 1, b)\n"),
    "the same, with a space before the bracket": (
        "v = { x + 1 }\n",
        "v = { x }\n",
        "v = { x, b }\n",
        "v = { x + 1, b }\n",
    ),
    "an item before one that lost its start": (
        "f(w,\n  await x)\n",
        "f(w, x)\n",
        "f(w, b, x)\n",
        "f(w, b,\n  await x)\n",
    ),
    "a new start beside a removed item": ("f(w, x, y)\n", "f(w, y)\n", "f(w, b * y)\n", "f(w, x, b * y)\n"),
    "an end goes beside a removed item": ("f(x + 1, y)\n", "f(x + 1)\n", "f(x)\n", "f(x, y)\n"),
    "a comma that a neighbour has put last": (
        "f(\n    x + 1\n)\n",
        "f(\n    x,\n)\n",
        "f(\n    x,\n    b,\n)\n",
        "f(\n    x + 1,\n    b,\n)\n",
    ),
    "an item and a change of layout in one write": (
        "f(x, y)\n",
        "f(\n    x,\n    y + a,\n)\n",
        "f(\n    b,\n    x,\n    y + a\n)\n",
        "f(\n    b,\n    x,\n    y\n)\n",
    ),
    "an item in a neighbour's line of a spread list": (
        "f(x, y)\n",
        "f(\n    x,\n    y,\n    a,\n)\n",
        "f(\n    x,\n    b, y,\n    a,\n)\n",
        "f(x, b, y)\n",
    ),
    "a name in a line that a neighbour has bracketed": (
        "from m import x, y\n",
        "from m import (\n    x, y, a\n)\n",
        "from m import (\n    x, b, y, a\n)\n",
        "from m import x, b, y\n",
    ),
    "a bracket that moves down twice": (
        "from m import (x)\n",
        "from m import (x,\n    a)\n",
        "from m import (x,\n    a,\n    b)\n",
        "from m import (x,\n    b)\n",
    ),
    "a new name for what was indented": (
        "def f():\n    return [\n        x,\n    ]\n",
        "def f():\n    if a:\n        return [\n            x,\n        ]\n",
        "def f():\n    if a:\n        b = [\n            x,\n        ]\n",
        "def f():\n    b = [\n        x,\n    ]\n",
    ),
    "minified": ("n=[]\n", "n=[a,c]\n", "n=[a,b,c]\n", "n=[b]\n"),
}


def written(base, first, second, name="m.py"):
    file = SharedFile(name, base)
    file.write("a", first)
    file.write("b", second)
    return file


@pytest.mark.parametrize("case", APART)
def test_two_changes_to_one_line_commit_apart(case):
    base, first, both, second = APART[case]
    for order, alone in (("ab", first), ("ba", second)):
        file = written(base, first, both)
        assert file.commit(order[0]) == alone
        assert not file.own(order[0])
        assert file.commit(order[1]) == both


@pytest.mark.parametrize("case", APART)
def test_the_first_is_undone_from_beneath_the_second(case):
    base, first, both, second = APART[case]
    file = written(base, first, both)
    assert file.undo("a") == second
    assert not file.own("a")
    assert file.part("b") == second


@pytest.mark.parametrize(
    ("base", "first", "second"),
    [
        ("v = 1\n", "v = 2\n", "v = 3\n"),
        ('v = "1.2.3"\n', 'v = "2.2.3"\n', 'v = "2.2.4"\n'),
        ("f(x)\n", "f(x, a, c)\n", "f(x, a)\n"),
        ("f(x)\n", "f(x, a=1)\n", "f(x, a=1 + 2)\n"),
        ("f(x)\n", "f(x, g(a))\n", "f(x, g(a, b))\n"),
        ("f(x)\n", "f(g(x))\n", "f(g(x, b))\n"),
        ("f(x)\n", 'f(x, "a, c")\n', 'f(x, "a, b, c")\n'),
        ("v = x\n", "v = x  # a, c\n", "v = x  # a, c, b\n"),
        ("v = x\n", "v = x and a > c\n", "v = x and a + 1 > c\n"),
        ("go()\n", "go()\nv = a, c\n", "go()\nv = a, c, b\n"),
        ("x = old(1)\n", "y = new(2)\n", "y = new(2, b)\n"),
    ],
)
def test_words_that_rest_on_a_neighbours_are_entangled(base, first, second):
    file = written(base, first, second)
    assert file.tangles("a")
    assert file.tangles("b")
    assert file.commit("ab") == second


def test_an_entangled_string_is_entangled_with_its_quotes():
    file = written("f(x)\n", "f(x, g(a))\n", 'f(x, g(a, "b"))\n')
    assert [each.reason for each in file.tangles("b")] == [Reason.SHARED]
    assert file.part("b").replace(",", "").replace(" ", "") == "f(x)\n"


@pytest.mark.parametrize("names", ["ab", "ba"])
@pytest.mark.parametrize("below", [{}, {"private": True}])
def test_the_author_of_a_new_object_commits_it_without_a_neighbours_key(names, below):
    def manifest(names):
        needs = {"dependencies": dict.fromkeys(sorted(names), "^1.0.0")} if names else {}
        return json.dumps({"name": "shop", **needs, **below}, indent=2) + "\n"

    file = written(manifest(""), manifest(names[0]), manifest(names), "package.json")
    assert [each.reason for each in file.tangles("b")] == [Reason.INSIDE]
    assert [file.commit("a"), file.commit("b")] == [manifest(names[0]), manifest(names)]


def test_a_third_authors_words_in_an_entangled_line_still_part():
    file = written("f(x, 1)\n", "f(x, 2)\n", "f(x, 3)\n")
    file.write("c", "f(c, x, 3)\n")
    assert file.commit("c") == "f(c, x, 1)\n"


def test_a_formatters_layout_goes_with_each_author_of_the_line():
    file = written("f(x,'s')\n", "f(x,'s','a')\n", "f(x,'s','a','b')\n")
    spread = 'f(\n    x,\n    "s",\n{})\n'
    file.write("formatter", spread.format('    "a",\n    "b",\n'), cause=Cause.COMMAND)
    assert not file.own(["formatter"])
    assert file.part("a") == spread.format('    "a",\n')
    assert file.commit("b") == spread.format('    "b",\n')
    assert file.commit("a") == file.text


def test_sorted_imports_stay_their_authors():
    base = "import m\nimport z\n"
    file = written(base, base + "import a\n", base + "import a\nimport b\n")
    file.write("sorter", "import a\nimport b\n" + base, cause=Cause.COMMAND)
    assert not file.own(["sorter"])
    assert (file.part("a"), file.commit("b")) == ("import a\n" + base, "import b\n" + base)
    assert file.commit("a") == file.text


def test_imports_that_are_joined_stay_their_authors():
    base = "import m\nfrom p import x\n"
    file = written(base, base + "from p import y\n", "from p import b\n" + base + "from p import y\n")
    file.write("sorter", "import m\nfrom p import b, x, y\n", cause=Cause.COMMAND)
    assert (file.part("a"), file.commit("b")) == (
        "import m\nfrom p import x, y\n",
        "import m\nfrom p import b, x\n",
    )
    assert file.commit("a") == file.text


def test_a_commit_takes_no_import_out_that_a_sorter_has_moved():
    base = "import z\nimport m\nimport n\n"
    file = written(base, base + "import a\n", base + "import a\nb()\n")
    file.write("sorter", "import a\nimport m\nimport n\nimport z\nb()\n", cause=Cause.COMMAND)
    assert sorted(file.commit("a").splitlines()) == ["import a", "import m", "import n", "import z"]


def test_names_that_are_sorted_within_an_import_stay_their_authors():
    file = written("from p import m\n", "from p import m, z\n", "from p import m, z, b\n")
    file.write("sorter", "from p import b, m, z\n", cause=Cause.COMMAND)
    assert [file.part("a"), file.commit("b")] == ["from p import m, z\n", "from p import b, m\n"]
    assert file.commit("a") == file.text


def test_words_keep_their_authors_through_a_stash_and_a_pull():
    file = written("f(x)\n", "f(x, a)\n", "f(x, a, b)\n")
    for text in ("f(x)\n", "f(x, a, b)\n", "g(x, a, b)\n"):
        file.write("", text, cause=Cause.GIT)
    file.base = "g(x)\n"
    assert (file.part("a"), file.part("b")) == ("g(x, a)\n", "g(x, b)\n")


OLD, NEW = "def view(r):\n    show(r)\n", "\n\n@route\ndef delete(r):\n    load(r)\n{}    drop(r)\n"


@pytest.mark.parametrize("name", ["m.py", "m.unknown"])
def test_a_line_in_a_neighbours_new_function_needs_just_that_function(name):
    file = written(
        "import x\n" + OLD,
        "import y\n" + OLD + NEW.format(""),
        "import y\n" + OLD + NEW.format("    b()\n"),
        name,
    )
    [tangle], own = file.tangles("b"), file.own("b")
    assert (tangle.reason, tangle.text) == (Reason.INSIDE, "    b()")
    assert (own | Part(own.blame, tangle.needs)).content().data.decode() == "import x\n" + OLD + NEW.format(
        "    b()\n"
    )
    file.commit("a")
    assert file.commit("b") == file.text


@pytest.mark.parametrize(("line", "is_apart"), [("    use(b)\n", True), ("    use(r)\n", False)])
def test_a_last_line_belongs_to_the_function_above_only_if_it_uses_that_ones_new_parameter(line, is_apart):
    mine = OLD.replace("view(r)", "view(r, b)")
    file = written(OLD, OLD + NEW.format(""), mine + NEW.format("") + line)
    assert (not file.tangles("b")) == is_apart
    assert file.part("b") == mine + line


def test_a_line_beneath_a_signature_that_a_neighbour_has_changed_is_apart():
    file = written(OLD, OLD.replace("view", "index"), OLD.replace("view", "index") + "    b()\n")
    assert file.commit("b") == OLD + "    b()\n"


def test_a_part_that_does_not_parse_is_entangled():
    file = written("if x:\n    one()\n", "if x:\n    one()\n    a()\n", "if x:\n    a()\n")
    [tangle] = file.tangles("b")
    assert (tangle.reason, [each.name for each in tangle.authors]) == (Reason.SYNTAX, ["b", "a"])
    file.commit("a")
    assert file.commit("b") == file.text


def test_a_very_long_line_is_read_as_words_only_near_its_changes():
    base = "".join(f"f{at}(x);" for at in range(5000)) + "\n"
    first = base.replace("f2500(x)", "f2500(x,a)")
    file = written(base, first, first.replace("(x,a)", "(x,a,b)").replace("f40(", "g40("), "m.min")
    assert len(file.blame().pieces) < 5000
    assert file.commit("b") == base.replace("f2500(x)", "f2500(x,b)").replace("f40(", "g40(")
    assert file.commit("a") == file.text


def test_words_keep_their_authors_when_old_lines_are_dropped_from_the_history():
    file = written("f(x)\n", "f(x, 1)\n", "f(x, 1)\nb()\n")

    def drop_old_lines():
        in_base = file.history.mask_at(1)
        file.history = attribution.compacted(file.history, in_base, file.log.by_number(), 99, 1000)

    for author, line in (("a", "f(x, a)"), ("b", "f(x, a, 2)"), ("b", "f(x, a, b)")):
        file.write(author, f"{line}\nb()\n")
        drop_old_lines()
    assert (file.part("a"), file.part("b")) == ("f(x, a)\n", "f(x, b)\nb()\n")


def test_a_line_that_is_reworded_without_end_keeps_few_forms_and_gives_away_no_word(monkeypatch):
    monkeypatch.setattr("dibs.limits.CHANGES_PER_FILE", 4)
    file = written("f(x)\n", "f(x, a)\n", "f(x, a, b)\n")
    for number in range(30):
        file.write("b", f"f(x, a, b{number})\n")
        file.history = attribution.compacted(
            file.history, file.history.mask_at(1), file.log.by_number(), 99, 1000
        )
    file.write("a", "g(x, a, b29)\n")
    assert len(file.history.texts) < 10
    assert file.tangles("b")
    assert file.part("b") == "f(x)\n"
    assert file.commit("ab") == "g(x, a, b29)\n"


def test_a_history_that_was_stored_by_whole_lines_parts_by_words():
    """As release 0.3 wrote it."""
    stored = (
        rb'{"v": 2, "lines": ["f(x)\n", "f(x, a)\n", "f(x, a, b)\n"], "runs": ['
        rb"[1, [[1, 0, 0], [2, 1, 1]], [], [], false], [1, [[2, 1, 1], [3, 1, 1]], [], [], false], "
        rb'[1, [[3, 1, 1]], [[2, 1, 1]], [], false]], "committed": ""}'
    )
    file = written("f(x)\n", "f(x, a)\n", "f(x, a, b)\n")
    file.history = checkpoints._decoded(stored)
    assert (file.part("a"), file.part("b")) == ("f(x, a)\n", "f(x, b)\n")


def test_lines_of_different_authors_are_not_read_as_words():
    file = written("one\ntwo\n", "ONE\ntwo\n", "ONE\nTWO\n", "m.txt")
    assert file.blame().pieces == list(file.blame().lines)


STYLES = {
    "call": ("m.py", lambda items: f"f({', '.join(f'{each}=None' for each in items)})\n"),
    "strings": ("m.py", lambda items: f"names = {json.dumps(items)}\n"),
    "object": ("m.json", lambda items: json.dumps(dict.fromkeys(items, 1), indent=2) + "\n"),
    "wrapped": (
        "m.py",
        lambda items: (
            f"f({', '.join(items)})\n"
            if len(items) < 5
            else "f(\n" + "".join(f"    {each},\n" for each in items) + ")\n"
        ),
    ),
}


def items_in(text):
    found = ast.parse(text).body[0].value
    if isinstance(found, ast.Call):
        return sorted([*(each.id for each in found.args), *(each.arg for each in found.keywords)])
    return sorted(ast.literal_eval(found))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("style", STYLES)
def test_any_order_of_commits_ends_in_the_file_and_any_order_of_undos_in_the_base(style, seed):
    """Three authors add items to one list, and remove the base's or their own. A ledger knows who did which."""
    chance, fresh, (name, spelled) = random.Random(seed), itertools.count(), STYLES[style]
    base = [f"base{at}" for at in range(chance.randrange(5))]
    items, added, removed, edits = list(base), {}, {}, []
    for author in chance.choices("abc", k=6):
        own = [each for each in items if added.get(each, author) == author]
        if own and chance.random() < 0.3:
            items.remove(gone := chance.choice(own))
            removed[gone] = author
        else:
            items.insert(chance.randint(0, len(items)), new := f"new{next(fresh)}")
            added[new] = author
        edits.append((author, spelled(items)))

    def expected(authors):
        every = [*base, *(each for each, author in added.items() if author in authors)]
        return sorted(each for each in every if removed.get(each, "-") not in authors)

    order = chance.sample("abc", 3)
    for is_commit in (True, False):
        file = SharedFile(name, spelled(base))
        for author, text in edits:
            file.write(author, text)
        for done, author in enumerate(order, 1):
            found = file.commit(author) if is_commit else file.undo(author)
            assert items_in(found) == expected(order[:done] if is_commit else order[done:]), edits
        assert file.base == file.text


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("style", ["call", "wrapped"])
def test_items_that_grow_and_shrink_beside_others_that_come_and_go_stay_whole(style, seed):
    """Each of three authors changes one item, so no two change the same."""
    chance = random.Random(seed)
    base = [f"start{at} * base{at} + end{at}" for at in range(4)]
    places, changes = chance.sample(range(4), 3), {}
    for author, at in zip("abc", places, strict=True):
        shorter = [base[at].partition(" * ")[2], base[at].partition(" + ")[0]]
        longer = [f"{author} / {base[at]}", f"{base[at]} - {author}"]
        choices = [[], [author, base[at]], [base[at], author], *([each] for each in shorter + longer)]
        changes[at] = author, chance.choice(choices)

    def items(authors):
        made = {at: new for at, (author, new) in changes.items() if author in authors}
        return [each for at, item in enumerate(base) for each in made.get(at, [item])]

    def spelled(authors):
        if style == "call" or len(items(authors)) < 4:
            return f"f({', '.join(items(authors))})\n"
        return "f(\n" + "".join(f"    {each},\n" for each in items(authors)) + ")\n"

    order = chance.sample("abc", 3)
    for is_commit in (True, False):
        file = SharedFile("m.py", spelled(""))
        for done, author in enumerate("abc", 1):
            file.write(author, spelled("abc"[:done]))
        for done, author in enumerate(order, 1):
            found = ast.parse(file.commit(author) if is_commit else file.undo(author)).body[0].value.args
            expected = items(order[:done] if is_commit else order[done:])
            assert sorted(map(ast.unparse, found)) == sorted(expected), changes
        assert file.base == file.text
