import pytest

from dibs.agents.identity import admits, inside_host, outside_host, owns, worktree_name
from dibs.errors import DibsError
from dibs.events import Session
from dibs.names import explicit_name


def session(session_id, subagent="", name="", worktree="/a"):
    return inside_host(name, worktree, "", Session("claude", session_id, subagent))


TERMINAL, ALICE, PARENT = outside_host("", "/a"), outside_host("alice", "/a"), session("s")
CHILD, NAMED = session("s", "1"), session("s", name="alice")


@pytest.mark.parametrize(
    ("owner", "caller", "relation"),
    [
        (TERMINAL, TERMINAL, "owns"),
        (TERMINAL, PARENT, "owns"),
        (TERMINAL, CHILD, "owns"),
        (TERMINAL, outside_host(TERMINAL.name, "/b"), "owns"),
        (TERMINAL, outside_host("", "/b"), "out"),
        (TERMINAL, outside_host("", "/a", "other-machine"), "out"),
        (TERMINAL, ALICE, "out"),
        (TERMINAL, NAMED, "out"),
        (ALICE, outside_host("alice", "/b"), "owns"),
        (ALICE, NAMED, "owns"),
        (ALICE, TERMINAL, "out"),
        (ALICE, PARENT, "out"),
        (ALICE, outside_host("Alice", "/a"), "out"),
        (PARENT, session("s", worktree="/b"), "owns"),
        (PARENT, outside_host(PARENT.label, "/b"), "owns"),
        (PARENT, CHILD, "let in"),
        (PARENT, session("t"), "out"),
        (PARENT, TERMINAL, "out"),
        (CHILD, PARENT, "let in"),
        (CHILD, session("s", "2"), "out"),
        (NAMED, PARENT, "owns"),
        (NAMED, ALICE, "owns"),
        (NAMED, session("t", name="alice"), "owns"),
        (NAMED, session("s", name="bob"), "out"),
        (NAMED, session("s", "1", name="bob"), "out"),
        (session("s", "1", "alice"), session("s", "2", "alice"), "out"),
    ],
)
def test_whose_claim_lets_whom_in(owner, caller, relation):
    assert ("owns" if owns(caller, owner) else "let in" if admits(owner, caller) else "out") == relation


def test_derived_names_differ_even_where_folders_share_a_name():
    names = {worktree_name(f"/src/{number}/app") for number in range(300)}
    assert len(names) == 300
    assert all(name.startswith("app-") for name in names)


def test_names_in_any_script_stay_distinct_and_are_safe_file_names():
    names = ["小明", "小红", "🦊", "🐺", "a b", "a-b", "a/b", "../x", ".", "é" * 128]
    keys = {outside_host(explicit_name(name), "/a").key for name in names}
    assert len(keys) == len(names)
    assert all(key.isascii() and "/" not in key and key[0] != "." and len(key) < 200 for key in keys)
    assert explicit_name("Jose\u0301") == explicit_name("José")


@pytest.mark.parametrize("name", ["a\nb", "\x1b[31m", "x" * 129])
def test_bad_names(name):
    with pytest.raises(DibsError, match="name"):
        explicit_name(name)
