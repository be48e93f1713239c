"""``dibs lesson``, as typed."""

import json

import pytest


def test_add_list_show_search(world):
    said = world.ok(
        "dibs lesson add Tokens are cached --tags 'auth, ci' --agent alice", stdin="\ufeffFlush it.\r\n"
    )
    assert ".dibs/lessons/tokens-are-cached.md" in said
    world.ok("dibs lesson add Later --body Text --paths ./auth '../*.md'", world.repo / "src")
    later, first = world.json("dibs lesson list --json")
    assert later["paths"] == ["src/auth/**", "*.md"]
    assert (first["tags"], first["agent"], first["body"]) == (["auth", "ci"], "alice", "Flush it.")
    assert world.json("dibs lesson show tokens-are-cached --json") == first
    (hit,) = world.json("dibs lesson search flushing -n 1 --json")
    assert (hit["lesson"], hit["snippet"]) == (first, "Flush it.")
    assert world.json("dibs lesson search absent --json") == []


def test_warnings_go_to_stderr_and_text_stays_text(world):
    world.put(".dibs/lessons/bad.md", "---\ntitle: a: b\n---\n")
    world.put(".dibs/lessons/loud.md", '---\ntitle: "\\e[2JLoud"\ntags: ["\\e[2J"]\n---\n\x1b[2Jbody')
    done = world.sh("dibs lesson list --json")
    assert (done.returncode, len(json.loads(done.stdout))) == (0, 1)
    assert "bad.md" in done.stderr
    for command in ("list", "show loud", "search 2Jbody"):
        said = world.ok(f"dibs lesson {command}")
        assert "Loud" in said
        assert "\x1b" not in said


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("dibs lesson add Title", "--body"),
        ("yes | dibs lesson add Title", "over 256 KB"),
        (r"printf 'caf\351' | dibs lesson add Title", "UTF-8"),
        ("dibs lesson add Title --body B --paths /", "outside"),
        ("dibs lesson show ../../README", "no lesson"),
        ("dibs lesson search x -n many", "whole number"),
    ],
)
def test_mistakes_name_their_cause_and_save_nothing(world, command, cause):
    assert cause in world.exits(1, command)
    assert not (world.repo / ".dibs/lessons").exists()


def test_tags_and_paths_may_be_repeated_or_have_commas(world):
    world.ok("dibs lesson add T --body B --tags a,b --tags c --paths 'docs,src/*.{c,h}'")
    (lesson,) = world.json("dibs lesson list --json")
    assert (lesson["tags"], lesson["paths"]) == (["a", "b", "c"], ["docs/**", "src/*.{c,h}"])


@pytest.mark.parametrize("name", ["LOUD.MD", "long.markdown", "folder/deep.md"])
def test_what_looks_like_a_lesson_but_is_not_loaded_is_named(world, name):
    world.put(f".dibs/lessons/{name}", "text")
    assert f"{name.partition('/')[0]} is passed over" in world.ok("dibs lesson list")
