"""State that the Go tool wrote, with its dates moved to now."""

import re
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.world import TOKEN

WRITTEN = datetime(2026, 12, 25, 17, 23, 11, tzinfo=UTC)


@pytest.fixture
def lease_file(world):
    shutil.copytree(Path(__file__).parents[1] / "data/go-state", world.state)
    shift = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=1) - WRITTEN

    def moved(found):
        return f"{datetime.fromisoformat(found[0]) + shift:%Y-%m-%dT%H:%M:%S}"

    for file in list(world.state.rglob("*.json*")):
        file.write_text(re.sub(r"2026-12-25T\d\d:\d\d:\d\d", moved, file.read_text()))
        if file.parent.name == "notes":
            stamp, rest = file.name.split("-")
            file.rename(file.with_name(f"{int(stamp) + round(shift.total_seconds()) * 10**9:020d}-{rest}"))
    return world.state / "leases/fef10508.json"


def test_it_opens_whole(world, lease_file):
    assert "rework login" in world.exits(2, f"dibs check {TOKEN} --agent bob")
    assert world.events() == ["claim", "deny", "note"]
    assert {"alice", "bob"} <= {agent["name"] for agent in world.json("dibs status --json")["agents"]}
    unread = {
        name: world.json(f"dibs notes --json --agent {name}")["unread"] for name in ("alice", "bob", "carol")
    }
    assert (unread["alice"], unread["bob"]) == ([], [])
    assert [(note["from"], note["message"]) for note in unread["carol"]] == [
        ("alice", "token format changes today")
    ]
    world.ok("dibs release src/auth --agent alice")
    assert not lease_file.exists()


def test_its_lease_stays_the_own_of_its_name_and_of_its_worktree(world, lease_file):
    text = lease_file.read_text().replace('"/repo"', f'"{world.repo}"').replace("alice", "my-agent")
    lease_file.write_text(text)
    world.ok(f"dibs renew && dibs check {TOKEN} && dibs check {TOKEN} --agent 'my agent'")
    assert not world.agent().edit(TOKEN).blocked
    world.exits(2, f"dibs check {TOKEN}", world.worktree())
    world.ok("dibs claim src/auth")
    assert [lease["renewals"] for lease in world.json("dibs status --json")["leases"]] == [2]


def test_its_unescaped_brackets_cover_the_file(world, lease_file):
    lease_file.write_text(lease_file.read_text().replace("src/auth/**", "app/[id]/page.tsx"))
    world.exits(2, "dibs check 'app/[id]/page.tsx' --agent bob")
