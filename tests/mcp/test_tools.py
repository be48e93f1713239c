"""Each tool, through a real server."""

import pytest

from tests.support.warm import Server, text_of
from tests.support.world import TOKEN, eventually

pytestmark = pytest.mark.full


@pytest.fixture
def alice(world):
    return Server(world, None, "--agent", "alice")


def waiters(world):
    return world.json("dibs status --json --agent onlooker")["waiters"]


def test_claims_are_shared_with_the_command_line(world, alice):
    world.ok("dibs claim docs --agent bob --reason 'new guide'")
    assert alice.call("dibs_check", paths=["docs/guide.md"]).startswith("HELD")
    denial = alice.call("dibs_claim", patterns=["src", "docs/guide.md"])
    assert denial.startswith("DENIED")
    assert 'bob ("new guide")' in denial

    granted = alice.call("dibs_claim", patterns=["src", "app"], resources=["test-db"], ttl="2h", reason=None)
    assert granted.startswith("GRANTED")
    assert "for 2h" in granted
    world.exits(2, "dibs claim --resource test-db --agent bob")
    assert "(yours)" in alice.call("dibs_status")
    assert alice.call("dibs_renew", ttl="1h").startswith("Renewed")

    alice.call("dibs_release", patterns=["app"], resources=["test-db"])
    world.ok("dibs claim app --resource test-db --agent bob")
    world.exits(2, f"dibs check {TOKEN} --agent bob")
    alice.call("dibs_release", all=True)
    world.ok(f"dibs check {TOKEN} --agent bob")


def test_a_handoff_carries_its_note(world, alice):
    alice.call("dibs_claim", patterns=["src"], resources=["port"])
    alice.call("dibs_handoff", patterns=["src"], resources=["port"], to="bob", note="tests are next")
    assert alice.call("dibs_check", paths=[TOKEN]).startswith("HELD")
    assert "tests are next" in world.ok("dibs notes --agent bob")
    assert "you hold no claim" in alice.error("dibs_handoff", patterns=["docs"], to="bob")


def test_notes(world, alice):
    assert alice.call("dibs_notes") == "No notes."
    alice.call("dibs_note", message="only for you", to="bob")
    assert "only for you" in world.ok("dibs notes --agent bob")
    assert "only for you" not in world.ok("dibs notes --agent carol")

    world.ok("dibs note $'schema \\e[2Jchanged' --agent bob")
    heard = alice.call("dibs_notes")
    assert "New: Note from bob" in heard
    assert "\x1b" not in heard
    assert "New:" not in alice.call("dibs_notes")


def test_lessons(world, alice):
    body = "Flush the rateLimiter.\n\nThen restart."
    alice.call("dibs_lesson_add", title="Tokens are cached", body=body, tags=["auth"], paths=["src/auth"])
    world.put(".dibs/lessons/broken.md", b"\xff\x00")
    found = alice.call("dibs_lesson_search", query="limiter", limit=1)
    assert found.startswith("[tokens-are-cached]")
    assert "broken.md" in found
    assert alice.call("dibs_lesson_show", slug="tokens-are-cached").endswith(body)
    assert "Tokens are cached" in alice.call("dibs_claim", patterns=[TOKEN])


def test_errors_say_what_to_fix(world, alice):
    for tool, arguments, advice in [
        ("dibs_claim", {}, "give `patterns`"),
        ("dibs_claim", {"patterns": "src"}, "`patterns` as a list of strings"),
        ("dibs_claim", {"patterns": [1]}, "`patterns` as a list of strings"),
        ("dibs_claim", {"patterns": ["src"], "ttl": "soon"}, "like 90s"),
        ("dibs_claim", {"patterns": ["src"], "wait": True}, "`wait` as a string"),
        ("dibs_claim", {"patterns": ["/etc"]}, "outside"),
        ("dibs_release", {"pattern": ["src"]}, "it takes patterns, resources, all"),
        ("dibs_release", {"force": True}, "no argument `force`"),
        ("dibs_check", {}, "needs `paths`"),
        ("dibs_note", {"message": " "}, "empty"),
        ("dibs_lesson_show", {"slug": "../../README"}, "no lesson"),
    ]:
        assert advice in alice.error(tool, **arguments)
    assert world.json("dibs status --json")["leases"] == []


def test_a_wait_ends_with_the_claim_or_at_its_limit(world, alice):
    world.ok("dibs claim src --agent bob")
    assert "timed out" in alice.call("dibs_claim", patterns=["src"], wait="100ms")
    reply = alice.begin("dibs_claim", patterns=["src"], wait="1m")
    eventually(lambda: waiters(world))
    assert "alice waits for bob" in alice.call("dibs_status")
    world.ok("dibs release --agent bob")
    assert text_of(reply).startswith("GRANTED")


def test_a_cancelled_wait_leaves_the_queue_and_never_keeps_the_claim(world, alice):
    for release_at_once in (False, True):
        world.ok("dibs claim src --agent bob")
        reply = alice.begin("dibs_claim", patterns=["src"], wait="1m")
        eventually(lambda: waiters(world))
        alice.notify("notifications/cancelled", requestId=reply.id)
        if release_at_once:
            world.ok("dibs release --agent bob")
        eventually(lambda: not waiters(world))
    eventually(lambda: not world.json("dibs status --json")["leases"])


def test_the_end_of_input_ends_a_wait_and_the_server(world, alice):
    world.ok("dibs claim src --agent bob")
    alice.begin("dibs_claim", patterns=["src"], wait="10m")
    eventually(lambda: waiters(world))
    alice.process.stdin.close()
    assert alice.process.wait(20) == 0
    assert not list(world.state.glob("waiters/*.json"))


def test_a_long_note_can_be_read_whole_after_it_was_marked_read(world, alice):
    world.ok(f"dibs note '{'x' * 3000} the end' --agent bob && dibs notes --agent alice")
    assert "the end" in alice.call("dibs_notes")


def test_a_server_that_cannot_see_the_callers_folder_still_acts_for_it(world, alice):
    """As in a container, where the repository has another path."""
    agent = world.agent(world.worktree())
    _, call = agent.begin("mcp__dibs__dibs_claim", patterns=["src"])
    agent.cwd.rename(world.root / "unseen")
    assert alice.call(
        "dibs_claim", {"claudecode/toolUseId": call["tool_use_id"]}, patterns=["src"]
    ).startswith("GRANTED")
    agent.cwd = world.repo
    assert not agent.edit(TOKEN).blocked
    assert world.agent().edit(TOKEN).blocked
