"""The pure core against an independent ledger, on files made of a few lines that repeat."""

import random
from dataclasses import dataclass

import pytest

from dibs.agents.identity import Actor
from dibs.textdiff import lines
from dibs.textdiff.spans import Span
from dibs.worklog.blame import attribution, line_authors
from dibs.worklog.blame.line_history import LineHistory, locate
from dibs.worklog.overwrite.unseen import Unseen
from dibs.worklog.storage import objects
from dibs.worklog.storage.revisions import Cause, FileLog, Revision

ALPHABET = ["}\n", "x += 1;\n", "return x;\n", "lock();\n", "\n"]


class File:
    """A log and its line history, with no disk."""

    def __init__(self, base, name="a.c"):
        self.base, self.log, self.history = base, FileLog(path=name), LineHistory()
        self.write("", base, cause=Cause.GIT)

    def write(self, author, text, spans=(), cause=Cause.TOOL):
        revision = Revision(cause=cause, content=objects.content_id(lines.join(text)), spans=tuple(spans))
        self.log = self.log.with_revision(revision, [Actor(author)] if author else [])
        self.history = attribution.apply(
            self.history, self.log.last, text, self.log.by_number(), self.log.path
        )

    def blame(self):
        history, base = locate(self.history, self.base, [self.history.mask_at(1)])
        return line_authors.blame(history, base, self.log.by_number())

    def authors(self):
        """Each changed line as ``+text`` or ``-text``, with those behind it."""
        return [
            (
                "-+"[line.present] + line.text.strip(),
                *dict.fromkeys(each.authors[0] for each in line.revisions),
            )
            for line in self.blame()
            if line.changed
        ]

    def undone_by(self, writer, text):
        others = {each.number for each in self.log.revisions if each.authors not in ((), (writer,))}
        return Unseen(self.log, self.history, writer, others).undone_by(text)


@dataclass(eq=False)
class Entry:
    text: str
    added_by: str = ""
    deleted_by: str = ""


def edit(chance, file, ledger, author):
    """Insert, delete or move a few lines, as an editing tool that says where."""
    present = [entry for entry in ledger if not entry.deleted_by]
    at = chance.randrange(len(present) + 1)
    kind = chance.choice(["insert", "delete", "move"])
    taken = [] if kind == "insert" else present[at : at + chance.randint(1, 2)]
    for entry in taken:
        entry.deleted_by = author
    present = [entry for entry in present if not entry.deleted_by]
    if taken:
        file.write(author, [entry.text for entry in present], [Span(at, len(taken), 0)])
    if kind != "delete":
        texts = [entry.text for entry in taken] or chance.choices(ALPHABET, k=chance.randint(1, 3))
        new, at = [Entry(text, author) for text in texts], chance.randrange(len(present) + 1)
        index = ledger.index(present[at]) if at < len(present) else len(ledger)
        ledger[index:index] = new
        file.write(author, [entry.text for entry in ledger if not entry.deleted_by], [Span(at, 0, len(new))])


@pytest.mark.parametrize("seed", range(150))
def test_every_line_and_deletion_has_the_author_that_the_ledger_has(seed):
    chance = random.Random(seed)
    base = [Entry(text) for text in chance.choices(ALPHABET, k=14)]
    file, ledger = File([entry.text for entry in base]), list(base)
    for _ in range(8):
        edit(chance, file, ledger, chance.choice("abc"))
    found, present = file.blame(), [entry for entry in ledger if not entry.deleted_by]
    for line, entry in zip([line for line in found if line.present], present, strict=True):
        assert line.text == entry.text
        if line.changed:
            # Who puts back a line that it has just deleted leaves it its first author's.
            put_back = (
                each for each in ledger if (each.text, each.deleted_by) == (entry.text, entry.added_by)
            )
            assert line.revisions[0].authors[0] in {entry.added_by, *(each.added_by for each in put_back)}
    for line, entry in zip([line for line in found if line.in_base], base, strict=True):
        assert line.text == entry.text
        if line.changed:
            # The line may have been put back since, and deleted again.
            again = {
                each.deleted_by
                for each in ledger
                if (each.text, each.added_by) == (entry.text, entry.deleted_by)
            }
            assert {entry.deleted_by, *again} & {each.authors[0] for each in line.revisions}
    assert sum(1 if line.present else -1 for line in found if line.changed) == len(present) - len(base)


def changed(chance, block):
    new = list(block)
    while new == block:
        at = chance.randrange(len(new) + 1)
        new[at : at + chance.randint(0, 2)] = chance.choices(ALPHABET[:4], k=chance.randint(0, 2))
    return new


@pytest.mark.parametrize("seed", range(300))
def test_a_stale_write_undoes_a_change_and_one_that_keeps_it_does_not(seed):
    chance = random.Random(seed)
    blocks = [chance.choices(ALPHABET[:4], k=6) for _ in range(3)]
    theirs, mine = chance.sample(range(3), 2)
    new = {at: changed(chance, blocks[at]) for at in (theirs, mine)}

    def text(*edited):
        return [
            line for at in range(3) for line in [f"void f{at}() {{\n", *(new if at in edited else blocks)[at]]
        ]

    file = File(text())
    file.write("neighbour", text(theirs))
    assert file.undone_by("writer", text(mine))
    assert not file.undone_by("writer", text(mine, theirs))


def written(name, *versions):
    """A file whose first version is committed. Each later one is ``(author, text)``, or ``text`` from git."""
    file = File(lines.split(versions[0]), name)
    for version in versions[1:]:
        author, text = ("git", version) if isinstance(version, str) else version
        file.write(author, lines.split(text), cause=Cause.GIT if author == "git" else Cause.COMMAND)
    return file.authors()


def test_a_formatter_takes_only_the_lines_that_had_no_author():
    formatted = 'x = 1\nf(\n    "a",\n    2,\n)\n'
    assert written("a.py", "x=1\n", ("a", "x=1\nf('a',2)\n"), ("fmt", formatted)) == [
        ("-x=1", "fmt"),
        ("+x = 1", "fmt"),
        *((f"+{line}", "a") for line in ("f(", '"a",', "2,", ")")),
    ]


@pytest.mark.parametrize(
    ("name", "line", "changed_to"),
    [
        ("a.py", 'SEP = ","\n', 'SEP = ";"\n'),
        ("a.py", 'SEP = "a b"\n', 'SEP = "a  b"\n'),
        ("a.py", "if x:\n    a()\n    b()\n", "if x:\n    a()\nb()\n"),
        ("a.yml", "a:\n  b: 1\n", "a:\nb: 1\n"),
        ("a.py", "x = (a + b) * c\n", "x = a + b * c\n"),
        ("a.py", "x = (1,)\n", "x = (1)\n"),
    ],
)
def test_what_changes_the_meaning_is_no_layout(name, line, changed_to):
    assert ("b", "a") in [authors[1:] for authors in written(name, "", ("a", line), ("b", changed_to))]


def test_authors_outlast_a_stash_and_its_pop_by_someone_else():
    base, edited = "x\nx\ny\n", "x\nx\nx\n"
    assert written("a.txt", base, ("a", edited), base, ("b", edited)) == [("-y", "a"), ("+x", "a")]


def test_a_line_that_is_moved_stays_its_authors_too():
    assert ("+mine()", "b", "a") in written(
        "a.c", "1\n2\n3\n", ("a", "mine()\n1\n2\n3\n"), ("b", "1\n2\n3\nmine()\n")
    )


@pytest.mark.parametrize(
    "data", [b"a\r\nb\nc", b"", b"\n", b"caf\xe9\r", "ñ\r\nx".encode("utf-16"), b"\xef\xbb\xbfa\x0cb\n"]
)
def test_lines_give_back_the_very_bytes(data):
    assert lines.join(lines.split(lines.decode(data)), lines.encoding_of(data)) == data


def test_a_rewrite_too_large_to_follow_closely_is_still_attributed_and_defended(monkeypatch):
    monkeypatch.setattr("dibs.textdiff.edits._LINES_TOKENIZED", 3)
    monkeypatch.setattr("dibs.worklog.overwrite.reverts._CHANGES_FOLLOWED", 1)
    base = ["x\n", "a\n", "x\n", "b\n", "x\n", "c\n", "d\n", "e\n"]
    theirs = [text.replace("x", "y") for text in base]
    file = File(base)
    file.write("neighbour", theirs)
    assert file.authors() == [("-x", "neighbour"), ("+y", "neighbour")] * 3
    assert len(file.undone_by("writer", [*base, "mine\n"])) == 3
    assert not file.undone_by("writer", [*theirs, "mine\n"])


def after_a_neighbours_script(name, base, theirs):
    file = File(lines.split(base), name)
    file.write("neighbour", lines.split(theirs), cause=Cause.COMMAND)
    return file


@pytest.mark.parametrize(
    ("name", "base", "theirs"),
    [
        ("a.css", ".card .title { color: red }\n", ".card.title { color: red }\n"),
        ("a.css", ".card.title { color: red }\n", ".card .title { color: red }\n"),
        ("a.scss", ".card .title { color: red }\n", ".card.title { color: red }\n"),
        ("a.scss", ".card.title { color: red }\n", ".card .title { color: red }\n"),
        ("a.py", 'NAMES = (\n    "red"\n)\n', 'NAMES = (\n    "red",\n)\n'),
        ("a.py", "x = a + b * red\n", "x = (a + b) * red\n"),
    ],
)
def test_a_change_that_looks_like_layout_is_defended_also_in_a_line_that_is_edited(name, base, theirs):
    file = after_a_neighbours_script(name, base, theirs)
    assert file.undone_by("writer", lines.split(base + "\n"))
    assert file.undone_by("writer", lines.split(base.replace("red", "blue")))


@pytest.mark.parametrize(
    ("name", "added", "reformatted"),
    [
        ("a.py", "x = f('a',b) and \\\n  c\n", 'x = (\n    f("a", b)\n    and c\n)\n'),
        ("a.js", "f(x => 'a')\n", 'f(\n  (x) => "a",\n);\n'),
        ("a.cpp", "int* a = f( b,\n    c );\n", "int *a = f(b, c);\n"),
        ("a.md", "One two\nthree four.\n", "One two three\nfour.\n"),
    ],
)
def test_a_change_that_is_reformatted_is_kept(name, added, reformatted):
    file = after_a_neighbours_script(name, "start\n", "start\n" + added)
    assert not file.undone_by("writer", lines.split("start\n" + reformatted))
    assert file.undone_by("writer", ["start\n", "other\n"])
