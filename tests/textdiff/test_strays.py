"""A change stays in the block that it was made in, or the merge clashes."""

import random
import subprocess
import tempfile
import textwrap
from pathlib import Path

import pytest

from dibs.textdiff import three_way
from dibs.textdiff.content import Content
from dibs.textdiff.three_way import Clash
from dibs.textdiff.transplant import transplant

SHAPES = {
    "function": ("m.py", "def {}(x):\n{}", "    {}\n", "\n\n"),
    "decorated": ("m.py", "@wraps\ndef {}(x):\n{}", "    {}\n", ""),
    "method": ("m.py", "def {}(self):\n{}", "    {}\n", "\n"),
    "test": ("m.js", "it('does {}', () => {{\n{}}});\n", "  {};\n", "\n"),
    "receiver": ("m.go", "func (s *{}) Run() {{\n{}}}\n", "\t{}\n", "\n"),
    "rust": ("m.rs", "pub(crate) fn {}() {{\n{}}}\n", "    {};\n", "\n"),
    "no grammar": ("m.cs", "void {}()\n{{\n{}}}\n", "    {};\n", "\n"),
    "key": ("m.yml", "{}:\n{}", "  - {}\n", ""),
    "table": ("m.ini", "[{}]\n{}", "{}\n", "\n"),
}
LOAD = "def load(x):|    check(x)|    y = read(x)|    log(y)|    return y|"
FIRST = "def first():|    start()|    return 1|"


def results(base, one, other, path="m.py"):
    """What both merges give, whichever side is ours. A bar stands for a line end. None for a clash.

    The plain merge stands in for git, so a result that only it has is left out if git gives the same.
    """
    base, one, other = (Content(each.replace("|", "\n").encode()) for each in (base, one, other))
    found = []
    for ours, theirs in ((one, other), (other, one)):
        plain, moved = three_way.merge(base, ours, theirs, path=path), transplant(path, base, theirs, ours)
        is_gits = moved.clashes and not plain.clashes and plain.content.data == by_git(ours, base, theirs)
        found += [moved] if is_gits else [moved, plain]
    return {None if each.clashes else each.content.data.decode().replace("\n", "|") for each in found}


def by_git(*versions):
    with tempfile.TemporaryDirectory() as folder:
        for name, each in zip("abc", versions, strict=True):
            Path(folder, name).write_bytes(each.data)
        return subprocess.run(["git", "merge-file", "-p", *"abc"], cwd=folder, capture_output=True).stdout


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    return y", "    mine()|    return y"),
        ("    return y", "    return y|    mine()"),
        ("    return y", "    return y, x"),
        ("    log(y)|", ""),
        ("(x):", "(x, mine):"),
        ("def load", "@mine|def load"),
        ("def load", "# Mine.|def load"),
    ],
)
def test_no_change_lands_in_a_look_alike(old, new):
    alike = LOAD.replace("load", "fetch").replace("check", "connect")
    assert results(*(f"{FIRST}||{each}" for each in (LOAD, LOAD.replace(old, new), alike))) == {None}


def test_the_clash_shows_both_functions():
    mine, alike = LOAD + "    mine()|", LOAD.replace("load", "fetch").replace("check", "connect")
    texts = [f"{FIRST}||{each}".replace("|", "\n") for each in (LOAD, alike, mine)]
    base, ours, theirs = (Content(each.encode()) for each in texts)
    merged = transplant("m.py", base, theirs, ours)
    assert merged.content.data.decode() == texts[1]
    assert merged.clashes == (Clash(6, *(tuple(each.splitlines(True)[5:]) for each in texts[1:])),)


def test_the_plain_merge_takes_what_git_takes_though_blocks_swap_names():
    base = "Group('/a', func() {|\tone()|\ttwo()|\tGroup('/b', func() {|\t\tthree()|\t})|})|"
    ours = base.replace("Group('/a'", "Route('/a'").replace("one", "first")
    texts = [base, ours, base.replace("Group('/b'", "Route('/b'")]
    base, ours, theirs = (Content(each.replace("|", "\n").encode()) for each in texts)
    merged = three_way.merge(base, ours, theirs, path="m.go")
    assert (merged.content.data, merged.clashes) == (by_git(ours, base, theirs), ())


def test_a_change_follows_a_rename_where_git_would_merge_it():
    def renamed(text):
        return text.replace("load", "fetch")

    mine = LOAD.replace("log(y)", "log(y, x)")
    assert results(LOAD, mine, renamed(LOAD)) == {renamed(mine)}
    assert results(LOAD, LOAD.replace("(x):", "(x):|    mine()"), renamed(LOAD)) == {None}


def test_a_body_that_another_function_has_too_shows_no_rename():
    twin = LOAD.replace("load", "twin") + "||"
    assert results(twin + LOAD, twin + LOAD + "    mine()|", twin + LOAD.replace("load", "fetch")) == {None}


def test_a_long_class_is_renamed_with_its_mentions_of_itself():
    base = "class Old:|    kind = 'Old'|" + "".join(
        f"|    def m{n}(self):|        return {n}|" for n in range(10)
    )
    mine = base.replace("return 5", "return 55")
    assert results(base, mine, base.replace("Old", "New")) == {mine.replace("Old", "New")}


def test_a_line_of_a_deleted_function_joins_none_that_both_have_changed():
    mine = FIRST.replace("start()", "start(1)") + "||" + LOAD.replace("    log", "    mine()|    log")
    assert results(f"{FIRST}||{LOAD}", mine, FIRST + "    theirs()|") == {None}


def test_nor_is_its_new_comment_left_behind():
    assert results(f"{FIRST}||{LOAD}", f"{FIRST}||# Mine.|{LOAD}", FIRST) == {None}


def test_both_sides_may_change_the_comment_above_a_function():
    base, note = f"# One.|#|# Two.|{LOAD}", "#|# Three.|def load"
    mine = base.replace("def load", note)
    assert results(base, mine, base.replace("Two", "Second")) == {mine.replace("Two", "Second")}


def test_a_key_joins_no_other_table_of_the_same_name():
    first, second = "[[bin]]|name = 'a'|", "|[[bin]]|name = 'b'|path = 'b.rs'|"
    mine = first + second.replace("path", "test = false|path")
    assert results(first + second, mine, first.replace("'a'", "'c'"), "m.toml") == {None}


def test_a_deleted_line_does_not_come_back_with_a_moved_function():
    short = "def short():|    return 2|"
    longer = FIRST + "".join(f"    step{n}()|" for n in range(6))
    base, moved = f"{LOAD}||{longer}||{short}", f"{longer}||{LOAD}||{short}"
    assert results(base, base.replace("    log(y)|", ""), moved) == {None}


@pytest.mark.parametrize(
    ("base", "one", "other", "both"),
    [
        ("if a > 1:|  b()|", "if a > 2:|  b()|", "if a > 1:|  c()|  b()|", "if a > 2:|  c()|  b()|"),
        ("if a or b:|  c()|", "if x or b:|  c()|", "if a or y:|  c()|", "if x or y:|  c()|"),
        ("old(|  a,|)|", "new(|  a,|)|", "old(|  b,|  a,|)|", "new(|  b,|  a,|)|"),
        ("f(a)|", "with x:|  f(a)|", "f(a, b)|", "with x:|  f(a, b)|"),
        (
            "class A:|  a = 1|",
            "class A(B):|  a = 2|",
            "class A:|  a = 1|  b = 1|",
            "class A(B):|  a = 2|  b = 1|",
        ),
    ],
)
def test_a_block_stays_the_same_through_other_changes_to_its_first_line(base, one, other, both):
    assert results(base, one, other) == {both}


@pytest.mark.parametrize("shape", SHAPES)
def test_random_changes_stay_in_their_blocks(shape):
    path, block, line, gap = SHAPES[shape]

    def file(named):
        text = gap.join(block.format(name, "".join(map(line.format, body))) for name, body in named)
        return f"class K:\n{textwrap.indent(text, '    ')}" if shape == "method" else text

    def body(dice, name):
        usual = dice.sample(["check(x)", "log(x)", "save(x)"], dice.randint(1, 3))
        return dice.sample([f"{name}_work(x)", *usual], len(usual) + 1)

    merges = 0
    for seed in range(80):
        dice = random.Random(seed)
        base = [(name, body(dice, name)) for name in "abc"]
        edited, replaced = dice.randrange(3), dice.randrange(3)
        mine, theirs = list(base), list(base)
        name, lines = base[edited]
        at = dice.randint(0, len(lines))
        mine[edited] = name, [*lines[:at], "mine()", *lines[at + dice.randint(0, 1) :]]
        alike = [each.replace(f"{base[replaced][0]}_", "new_") for each in base[replaced][1]]
        instead = dice.choice([[], [("new", alike)], [("new", body(dice, "new"))]])
        theirs[replaced : replaced + 1] = instead
        both = file([*mine[:replaced], *instead, *mine[replaced + 1 :]]).replace("\n", "|")
        found = results(*map(file, (base, mine, theirs)), path)
        assert found <= ({None} if edited == replaced else {None, both}), seed
        merges += found == {both}
    assert merges > 40  # about two in three change different blocks
