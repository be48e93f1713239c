"""A change is seen at its place in the file, and nowhere else."""

import json

import pytest

BASE = "def f0():\n    begin()\n    check()\n    finish()\n\ndef f1():\n    begin()\n    finish()\n\nend\n"


def start_with(world, name, content):
    world.put(name, content)
    world.ok("git add -A && git commit -qm more")


@pytest.mark.parametrize(
    ("look", "seen"),
    [
        ("head -4 m.py", False),
        ("grep check m.py", False),
        ("grep -m1 -n check m.py", False),
        ("git show HEAD:m.py", False),
        ("cat copy.py; wc -l m.py", False),
        ("cut -c1-8 m.py", False),
        ("tail -6 m.py", True),
        ("sed -n 6,9p m.py", True),
        ("grep -n check m.py", True),
        ("grep -rn check .", True),
        ("grep -A3 f1 m.py", True),
        ("cat -n m.py | tail -4", True),
        ("git diff -U0", True),
        ("echo before; cat m.py; echo after", True),
    ],
)
def test_an_added_line_that_occurs_elsewhere_too(world, agent, look, seen):
    world.put("copy.py", "    begin()\n    check()\n")
    start_with(world, "m.py", BASE)
    a, b = agent(), agent()
    a.edit("m.py", "f1():\n    begin()\n", "f1():\n    begin()\n    check()\n")
    b.bash(look)
    assert b.write("m.py", "# b\n" + BASE).blocked is not seen


@pytest.mark.parametrize(("lines", "seen"), [("1,3", False), ("4,6", True)])
def test_the_range_of_a_sed_tells_two_equal_paragraphs_apart(world, agent, lines, seen):
    paragraph = "before\n{}\nafter\n"
    start_with(world, "m.txt", paragraph.format("new") + paragraph.format("old"))
    a, b = agent(), agent()
    a.edit("m.txt", "old", "new")
    b.bash(f"sed -n '{lines}p' m.txt")
    assert b.write("m.txt", "mine\n").blocked is not seen


@pytest.mark.parametrize(
    ("deleted", "look", "seen"),
    [
        ("    check()\n", "head -3 m.py", True),
        ("    check()\n", "head -2 m.py", False),
        ("    check()\n", "git diff", True),
        ("end\n", "git show HEAD:m.py", False),
        ("end\n", "cat m.py", True),
        ("def f0():\n", "git show HEAD:m.py", False),
    ],
)
def test_a_deletion_is_seen_where_the_lines_around_it_are(world, agent, deleted, look, seen):
    start_with(world, "m.py", BASE)
    a, b = agent(), agent()
    a.edit("m.py", deleted, "")
    b.bash(look)
    assert b.write("m.py", BASE.replace("f1", "mine")).blocked is not seen


def test_a_read_while_a_change_was_stashed_has_not_shown_it(world, agent):
    a, b = agent(), agent()
    a.edit("README.md", "one", "AAA")
    a.bash("git stash")
    b.read("README.md")
    a.bash("git stash pop")
    assert "+AAA" in b.write("README.md", "one\ntwo\nBBB\n").text


def test_the_start_of_a_long_line_is_not_all_of_it_and_the_refusal_shows_the_changed_part(world, agent):
    old = json.dumps({f"key{number}": f"value {number}" for number in range(500)}) + "\n"
    start_with(world, "m.json", old)
    a, b = agent(), agent()
    a.edit("m.json", '"value 400"', '"precious"')
    b.bash("head -c 1500 m.json")
    heard = b.write("m.json", old.replace('"value 1"', '"b"'))
    assert all(part in heard.text for part in ('"value 400"', '"precious"'))
    assert len(heard.text) < 900
    assert not b.write("m.json", world.text("m.json").replace('"value 1"', '"b"')).blocked


@pytest.mark.parametrize(
    ("encoding", "shown_as"),
    [("utf-16", "utf-16"), ("latin-1", "latin-1"), ("latin-1", "utf-8"), ("utf-8-sig", "utf-8-sig")],
)
def test_a_whole_read_is_seeing_in_any_encoding(world, agent, encoding, shown_as):
    start_with(world, "t.txt", "café\r\ntwo\r\n".encode(encoding))
    file, a, b = world.repo / "t.txt", agent(), agent()
    a.use("Edit", lambda: {"n": file.write_bytes("café\r\nseñor\r\n".encode(encoding))}, file_path=str(file))
    shown = file.read_bytes().decode(shown_as, "replace").replace("\r\n", "\n")
    b.use("Read", lambda: {"type": "text", "file": {"content": shown, "startLine": 1}}, file_path=str(file))
    assert not b.write("t.txt", "mine\n").blocked


def test_a_read_of_an_older_revision_shows_no_line_that_happens_to_be_in_the_same_position(world, agent):
    old = "a\nb\nx\nc\n"
    start_with(world, "m.txt", old)
    a, b = agent(), agent()
    a.edit("m.txt", "a\n", "a\ny\nx\n")
    b.read("m.txt", limit=2)
    late = {"type": "text", "file": {"content": old, "startLine": 1}}
    b.use("Read", lambda: late, file_path=str(world.repo / "m.txt"))
    assert b.write("m.txt", "a\ny\nb\nx\nc\n").blocked
