"""Lesson files: as people save them, as the Go tool wrote them, and broken."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from hypothesis import assume, given
from hypothesis import strategies as st

from dibs.errors import DibsError
from dibs.lessons import library
from dibs.lessons.lesson import Lesson, parse, render

CLEAN = (
    "---\ntitle: Webhook retries\ntags: [ci, http]\ncreated: 2026-03-01T00:00:00Z\n---\n\nBack off.\nTwice.\n"
)
BOMB = "a: &a [x, x]\n" + "".join(f"{b}: &{b} [*{a}, *{a}]\n" for a, b in zip("abcde", "bcdef", strict=True))


@pytest.fixture
def root(tmp_path):
    (tmp_path / "repo/.dibs/lessons").mkdir(parents=True)
    return tmp_path / "repo"


def put(root, slug, content):
    (root / f".dibs/lessons/{slug}.md").write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n\n" + CLEAN.replace("\n", "  \n", 5),
        CLEAN.replace("[ci, http]", "ci, http"),
        CLEAN.replace(" [ci, http]", "\n    - ci\n    - http"),
        CLEAN.replace("T00:00:00Z", ""),
        CLEAN.replace("T00:00:00Z", "T02:00:00.000000000+02:00"),
        CLEAN.replace("title", "extra: {a: [b, {c: d}]}\nagent: null\nTitle"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(root, saved):
    put(root, "a", saved)
    assert library.load(str(root)) == library.Library([parse("a", CLEAN)[0]], [])


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Only a body.", "some slug"),
        ("# A heading\n\nBody.", "A heading"),
        ("---\n---\nBody.", "some slug"),
        ("---\ntitle: no\n---\n", "no"),
        ("---\ntitle: 1.10\n---\n", "1.10"),
    ],
)
def test_titles(text, title):
    assert parse("some-slug", text)[0].title == title


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("---\ntags: a\ntitle: a: b\n---\nx", "invalid YAML on line 3"),
        ("---\ntitle: a\nx", "never ends"),
        ("---\n- a\n---\nx", "not a list of fields"),
        (f"---\n{BOMB}---\nx", "alias"),
        ("---\ntags: " + "[" * 900 + "]" * 900 + "\n---\nx", "not a list of fields"),
        ("---\nv: 2\n---\nx", "newer format"),
        ("---\ntags: " + "[" * 30_000 + "\n---\nx", "; "),  # which fault comes first depends on libyaml
        ("", "is empty"),
        ("x" * 300_000, "over 256 KB"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.encode("utf-16-le"), "UTF-8"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_broken_file_is_named_and_the_rest_load(root, content, cause):
    put(root, "good", CLEAN)
    put(root, "bad", content)
    found = library.load(str(root))
    (warning,) = found.warnings
    assert [lesson.slug for lesson in found.lessons] == ["good"]
    assert warning.startswith(".dibs/lessons/bad.md ")
    assert cause in warning
    with pytest.raises(DibsError, match=cause):
        library.find(str(root), "bad")


def test_a_bad_date_or_path_costs_only_that_field(root):
    put(root, "a", "---\ncreated: 01/02/2026\npaths: 'src/{a'\n---\nBody.")
    found = library.load(str(root))
    (lesson,), (date, path) = found.lessons, found.warnings
    assert lesson.body == "Body."
    assert "date" in date
    assert "never closed" in path


def test_newest_first_across_time_zones_and_undated_last(root):
    put(root, "a", "Undated.")
    put(root, "b", "---\ncreated: 2026-03-01T12:00:00+09:00\n---\n")
    put(root, "c", "---\ncreated: 2026-03-01T05:00:00Z\n---\n")
    put(root, "._c", b"\0\5\x16\7")
    found = library.load(str(root))
    assert ([lesson.slug for lesson in found.lessons], found.warnings) == (["c", "b", "a"], [])


def test_only_regular_files_inside_the_worktree_are_read(root):
    folder = root / ".dibs/lessons"
    (root / ".git").mkdir()
    for name, target in {"in": "notes.md", "out": "../private.md", "git": ".git/config"}.items():
        (root / target).write_text(name)
        (folder / f"{name}.md").symlink_to(root / target)
    os.mkfifo(folder / "pipe.md")
    found = library.load(str(root))
    assert ([lesson.body for lesson in found.lessons], len(found.warnings)) == (["in"], 3)
    with pytest.raises(DibsError, match="no lesson"):
        library.find(str(root), "../../../private")


def test_nothing_is_written_through_a_link(root, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (root / ".dibs/lessons/a.md").symlink_to(outside / "a.md")
    assert library.add(str(root), "A", "Body.").slug == "a-2"
    (root / ".dibs").rename(root / "moved")
    (root / ".dibs").symlink_to(outside)
    with pytest.raises(DibsError, match="leads out"):
        library.add(str(root), "B", "Body.")
    assert "leads out" in library.load(str(root)).warnings[0]
    assert not list(outside.iterdir())


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("Don't retry auth_guard (v2.1)!", "don-t-retry-auth-guard-v2-1"),
        ("word " * 30, "word-" * 11 + "word"),
        ("../../Señales", "senales"),
        ("迁移前释放锁", "迁移前释放锁"),
        ("???", "lesson"),
        ("NUL", "nul-lesson"),
    ],
)
def test_slugs(root, title, slug):
    added = library.add(str(root), title, "Body.")
    assert added.slug == slug
    assert library.find(str(root), slug) == library.find(str(root), added.file) == added


def test_simultaneous_adds_all_survive(root):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: library.add(str(root), "Same", str(n)), range(120)))
    assert sorted(int(lesson.body) for lesson in library.load(str(root)).lessons) == list(range(120))


@pytest.mark.parametrize(
    "change",
    [
        {"title": " "},
        {"title": "x" * 301},
        {"body": "\n"},
        {"body": "x" * 300_000},
        {"body": "caf\udce9"},
        {"paths": ["../x"]},
        {"tags": [f"tag{n}" for n in range(4000)]},
    ],
)
def test_a_lesson_that_would_not_load_is_not_saved(root, change):
    with pytest.raises(DibsError):
        library.add(str(root), **{"title": "T", "body": "B", **change})
    assert not list((root / ".dibs/lessons").iterdir())


@given(st.text().filter(str.isprintable) | st.sampled_from(["---", "null", "no", "a: b", "*x", "2026-01-01"]))
def test_any_words_survive_a_round_trip_and_other_yaml_readers(words):
    words = " ".join(words.split())
    assume(words)
    lesson = Lesson("s", words, f"---\n{words}", (words,), (words,), words)
    assert parse("s", render(lesson)) == (lesson, [])
    assert yaml.safe_load(render(lesson).split("\n---\n")[0])["title"] == words
