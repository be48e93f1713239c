import json
import os
import random
import zlib

import pytest

from dibs import health
from dibs.system import files
from dibs.worklog.storage import objects
from tests.support.world import TEXT, TOKEN


@pytest.fixture
def agent(world):
    return world.agent


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def authors(world):
    return {each["path"]: each["authors"] for each in world.json("dibs changes --json")}


def test_an_id_is_the_one_that_git_gives(world):
    assert objects.content_id(TEXT.encode()) == world.ok(f"git hash-object {TOKEN}").strip()


def test_versions_of_a_large_file_are_stored_as_deltas_and_come_back_exactly(tmp_path):
    chance, state, last = random.Random(1), str(tmp_path), ""
    text = [f"{chance.random()}\n" for _ in range(5000)]
    stored = {}
    for _ in range(30):
        text[chance.randrange(5000)] = "changed\n"
        data = "".join(text).encode()
        assert objects.put(state, objects.content_id(data), data, last)
        last, stored[objects.content_id(data)] = objects.content_id(data), data
    assert all(objects.read(state, content) == data for content, data in stored.items())
    assert size_of(tmp_path / "history") < len(data)


def test_many_edits_keep_their_authors_through_checkpoints_and_the_log_stays_short(world, agent, monkeypatch):
    monkeypatch.setattr("dibs.limits.CHANGES_PER_FILE", 16)
    a, b = agent(), agent()
    a.edit(TOKEN, "one\n", "")
    a.edit(TOKEN, "three", "three\nby a")
    b.edit(TOKEN, "two", "count 0")
    for number in range(60):
        b.edit(TOKEN, f"count {number}", f"count {number + 1}")
    blamed = [(each["text"], each["labels"]) for each in world.json(f"dibs blame {TOKEN} --json")]
    first, second = a.label, b.label
    assert blamed == [("one", [first]), ("two", [second]), ("count 60", [second]), ("by a", [first])]
    (log,) = (json.loads(path.read_text()) for path in (world.state / "local/logs").iterdir())
    assert len(log["revisions"]) < 45


@pytest.mark.parametrize("damage", [os.unlink, lambda path: path.write_bytes(b"zstd\njunk")])
def test_a_damaged_revision_costs_that_file_alone_and_doctor_shows_it(world, agent, damage):
    a, b = agent(), agent()
    a.edit(TOKEN, "one", "AAA")
    lost = objects.content_id(world.text(TOKEN).encode())
    a.edit("README.md", "one", "aaa")
    b.edit(TOKEN, "three", "BBB")
    damage(world.state / "history/objects" / lost)
    assert authors(world) == {"README.md": [a.label], TOKEN: [b.label]}
    assert [each.topic for each in health.reductions(str(world.state))] == ["damaged-revision"]
    assert TOKEN in world.sh("dibs doctor").stdout


def test_forgetting_a_file_leaves_none_of_its_text_on_the_disk(world, agent):
    session, filler = agent(), "".join(f"line {number}\n" for number in range(3000))
    for number in range(10):
        session.write("keys", f"{filler}SECRET{number}\n")
    session.write("keys", filler)
    session.bash("cp keys copy")
    session.edit(TOKEN)
    assert "11 versions" in world.ok("dibs history forget keys")
    assert {each["path"] for each in world.json("dibs history --json")} == {"copy", TOKEN}
    left = [objects.read(str(world.state), content) for content in objects.listing(str(world.state))]
    assert filler.encode() in left
    assert not any(b"SECRET" in data for data in left)


def as_format_1(world, path, *changes, seen_by=()):
    """Write what format 1 kept of a file: ``changes`` are ``(actor, before, after)``."""

    def blob(text):
        data = text.encode()
        name = f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}{zlib.adler32(data):08x}{len(data):x}"
        files.write_atomic(str(world.state / "history/blobs" / name), data)
        return name

    def actor(agent):
        lives = (json.loads(file.read_text()) for file in (world.state / "local/actors").iterdir())
        return next(life for life in lives if life["actor"]["session"] == agent.session)

    seen = [
        {"reader": file.stem, "facts": "-1"}
        for each in seen_by
        for file in (world.state / "local/actors").iterdir()
        if each.session in file.read_text()
    ]
    stored = [
        {
            "author": actor(by)["actor"],
            "at": actor(by)["worked_at"],
            "before": blob(old),
            "after": blob(new),
            "seen": seen,
        }
        for by, old, new in changes
    ]
    world.put(path, changes[-1][2])
    record = {
        "v": 1,
        "worktree": str(world.repo),
        "path": path,
        "content": stored[-1]["after"],
        "changes": stored,
    }
    files.write_record(str(world.state / f"local/files/{len(path)}.json"), record)
    version = {"id": f"{len(path):08}", "path": path, "at": stored[-1]["at"], "content": record["content"]}
    files.append_lines(str(world.state / "history/versions.jsonl"), [version])


@pytest.mark.parametrize("killed_after", [None, 0, 1, 2])
def test_format_1_migrates_with_authors_and_versions_even_if_killed(world, agent, monkeypatch, killed_after):
    reader, a, b = agent(), agent(), agent()
    as_format_1(world, TOKEN, (a, TEXT, "AAA\ntwo\nthree\n"), (b, "AAA\ntwo\nthree\n", "AAA\ntwo\nBBB\n"))
    as_format_1(world, "README.md", (b, TEXT, "one\nthree\n"), seen_by=[reader])
    steps = []

    def dying(real):
        def step(path, *rest):
            if "local/logs" in path or "local/files" in path:
                steps.append(path)
                if len(steps) > killed_after:
                    raise KeyboardInterrupt
            return real(path, *rest)

        return step

    if killed_after is not None:
        with monkeypatch.context() as patched:
            patched.setattr(files, "write_record", dying(files.write_record))
            patched.setattr(files, "remove", dying(files.remove))
            with pytest.raises(KeyboardInterrupt):
                reader.read("señales.md")
    assert authors(world) == {"README.md": [b.label], TOKEN: [b.label, a.label]}
    assert not (world.state / "local/files").exists()
    assert world.ok(f"dibs history show {len(TOKEN):08}") == "AAA\ntwo\nBBB\n"
    assert reader.write(TOKEN, TEXT).blocked
    assert not reader.write("README.md", TEXT).blocked


def test_a_file_of_a_few_bytes_can_grow_large(tmp_path):
    state, small, large = str(tmp_path), b"x\n", b"line\n" * 10_000
    assert objects.put(state, objects.content_id(small), small)
    assert objects.put(state, objects.content_id(large), large, objects.content_id(small))
    assert objects.read(state, objects.content_id(large)) == large
