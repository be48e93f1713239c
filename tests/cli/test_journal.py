import json

from dibs import Dibs, journal, limits
from dibs.workspace import Workspace


def test_filters(world):
    world.ok("dibs claim src --agent alice; dibs claim src/api --agent bob; dibs claim docs --agent bob")
    world.ok("dibs release --agent alice")

    def events(flags):
        return [(event["event"], event["agent"]) for event in world.json(f"dibs log {flags} --json")]

    assert events("--by bob") == [("deny", "bob"), ("claim", "bob")]
    assert events("--path src/auth/token.py") == [("claim", "alice"), ("release", "alice")]
    assert events("--by bob --path src -n 1") == [("deny", "bob")]


def test_follow_prints_events_as_they_happen(world):
    world.ok("dibs note first")
    follower = world.start("dibs log --follow --json")
    assert json.loads(follower.stdout.readline())["details"]["message"] == "first"
    world.ok("dibs note second")
    assert json.loads(follower.stdout.readline())["details"]["message"] == "second"


def test_rotation_is_bounded_and_a_follower_misses_nothing(world, monkeypatch):
    monkeypatch.setattr(limits, "JOURNAL_FILE_BYTES", 1000)
    workspace, agent = Workspace.open(str(world.repo)), Dibs(world.repo)
    followed, cursor = journal.recent(workspace, 0)
    for number in range(100):
        agent.note(str(number))
        if number % 9 == 0:
            events, cursor = journal.since(workspace, cursor)
            followed += events
    assert [int(event["details"]["message"]) for event in followed] == list(range(100))
    assert len(list(world.state.glob("journal*"))) <= limits.JOURNAL_FILES
    kept = [int(event["details"]["message"]) for event in agent.log(None)]
    assert 10 < len(kept) < 100
    assert kept == list(range(100 - len(kept), 100))
