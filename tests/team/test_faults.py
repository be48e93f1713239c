"""A database that is down, hangs or drops a connection."""

import json
import socket
import threading
import time

import pytest

from dibs import cli
from dibs.errors import StoreUnavailable
from dibs.inbox import notes
from dibs.store import LEASES
from dibs.store.postgres import PostgresStore
from tests.support.agent import SpawnedAgent
from tests.support.postgres import PASSWORD
from tests.support.warm import warm_agent
from tests.support.world import TOKEN, eventually

WARNING = "Claims are not being enforced"


def make_retry_due(world):
    path = world.state / "outage.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"tried_at": _a_minute_ago()}))


def _a_minute_ago():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 60))


def test_while_it_is_down_hooks_warn_once_and_keep_the_local_protections(world, postgres, url):
    world.ok(f"dibs team join {url} && dibs claim src/auth --agent alice")
    first, second = world.agent(kind=SpawnedAgent), world.agent(kind=SpawnedAgent)
    with postgres.stopped():
        heard = first.edit(TOKEN)
        assert (heard.blocked, heard.text.count(WARNING)) == (False, 1)
        make_retry_due(world)
        assert first.edit(TOKEN, "one", "1").text == ""
        assert second.write(TOKEN, "one\ntwo\nthree\nfour\n").blocked  # it has not seen those edits
        first.begin_edit("README.md")
        assert "is writing README.md" in second.edit("README.md").text
        assert "not checked" in world.ok("dibs hook pre-commit")
        said = world.exits(1, "dibs claim docs")
        assert "cannot reach the team's database" in said
    world.ok("dibs claim docs")  # at once, and that tells the hooks too
    assert "claimed by alice" in first.edit(TOKEN).text
    assert PASSWORD not in said + heard.text + str(world.faults())


@pytest.mark.parametrize("warm", [False, True], ids=["at connecting", "in mid-query"])
def test_a_hang_is_paid_for_once_and_hooks_recover_by_themselves(world, link, warm):
    world.ok(f"dibs team join {link.url} && dibs claim src/auth --agent alice")
    agent, other = (
        warm_agent(world) if warm else world.agent(kind=SpawnedAgent),
        world.agent(kind=SpawnedAgent),
    )
    assert agent.edit(TOKEN).blocked
    link.stalled = True
    assert "did not answer in time" in agent.edit(TOKEN).text
    connections = link.connections
    assert WARNING in other.read("README.md").text
    assert agent.edit(TOKEN, "one", "1").text == ""
    assert link.connections == connections
    link.stalled = False
    make_retry_due(world)
    assert agent.edit(TOKEN).blocked
    link.stalled = True
    assert WARNING in agent.edit(TOKEN).text  # a new outage


def test_a_slow_name_is_walked_away_from(tmp_path, monkeypatch):
    answered = threading.Event()

    def resolve(*_, **__):
        answered.wait(60)
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    with pytest.raises(StoreUnavailable, match="did not answer in time"):
        PostgresStore("host=slow.invalid", "project", str(tmp_path), time.monotonic()).snapshot()
    answered.set()


def test_a_commands_failure_does_not_switch_the_hooks_off(world, url):
    world.ok(f"dibs team join {url} && dibs claim src/auth --agent alice")
    world.exits(1, "dibs claim docs", PGSSLMODE="require")  # as from a sandbox that has no way there
    assert world.agent(kind=SpawnedAgent).edit(TOKEN).blocked


def test_a_commit_whose_answer_is_lost_is_not_granted(world, link):
    world.ok(f"dibs team join {link.url}")
    link.cut_at = b"dibs.write"
    said = world.exits(1, "dibs claim docs")
    assert "unconfirmed" in said
    assert "GRANTED" not in said
    link.cut_at = None
    world.ok("dibs claim docs")
    assert len(world.json("dibs status --json")["leases"]) == 1


def test_a_running_server_and_a_waiter_outlast_a_restart(world, postgres, url, tmp_path):
    world.ok(f"dibs team join {url} --project shop && dibs claim src/auth docs --agent alice")
    agent, waiter = warm_agent(world), world.start("dibs claim docs --wait --agent bob")
    assert agent.edit(TOKEN).blocked
    eventually(lambda: world.json("dibs status --json")["waiters"])
    with postgres.stopped(crash=True):
        pass
    assert agent.edit(TOKEN).blocked
    world.ok("dibs release --agent alice")
    assert waiter.wait(30) == 0
    assert len(PostgresStore(url, "shop", str(tmp_path)).snapshot().all(LEASES)) == 1
    assert world.faults() == []


def test_what_was_sent_is_not_reported_as_failed_when_the_database_then_goes(
    world, link, monkeypatch, capsys
):
    world.ok(f"dibs team join {link.url}")
    send = notes.send

    def send_and_lose_the_database(*arguments):
        note = send(*arguments)
        link.cut_at = b"dibs."
        return note

    monkeypatch.setattr(notes, "send", send_and_lose_the_database)
    monkeypatch.chdir(world.repo)
    assert cli.main(["note", "hello", "--to", "bob"]) == 0
    assert capsys.readouterr().out == "Sent to bob.\n"
