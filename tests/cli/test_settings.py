import pytest

from tests.support.world import TOKEN


def test_the_prefix_rule_as_a_setting_and_this_clone_overriding_the_team(world):
    world.ok("dibs config overlap prefix && dibs claim 'src/**/*.py' --agent alice")
    assert '"overlap": "prefix"' in world.text(".dibs/config.json")
    world.exits(2, "dibs claim 'src/**/*.css' --agent bob")
    world.ok("dibs config overlap exact --local && dibs claim 'src/**/*.css' --agent bob")
    world.ok("dibs config overlap --unset --local")
    assert world.ok("dibs config overlap") == "prefix\n"


@pytest.mark.parametrize(
    ("relax", "undo"), [("pause 15m", "pause off"), ("config mode warn", "config mode enforce")]
)
def test_refusals_become_journaled_warnings(world, relax, undo):
    agent = world.agent()
    world.ok(f"dibs claim src --agent alice && dibs {relax}")
    heard = agent.edit(TOKEN)
    assert not heard.blocked
    assert "alice" in heard.text
    assert world.events()[1:] == [relax.split()[0], "warn"]
    world.ok(f"dibs {undo}")
    heard = agent.edit(TOKEN)
    assert heard.blocked
    assert not any(word in heard.text for word in ("pause", "force", "DIBS_SKIP", "warn"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(world, encoding):
    world.put(".dibs/config.json", '{\r\n"ttl": "1h", "generated": "dist/**"\r\n}\r\n'.encode(encoding))
    settings = world.json("dibs config --json")
    assert (settings["ttl"], settings["generated"]) == ("1h", ["dist/**"])


@pytest.mark.parametrize(
    ("text", "cause"), [('{"mode": "warn",}', "line 1"), ("[]", "object"), ('{"mode": 1}', "mode")]
)
def test_a_broken_file_is_named_and_kept_and_the_hook_still_enforces(world, text, cause):
    world.ok("dibs claim src --agent alice")
    world.put(".dibs/config.json", text)
    world.exits(1, "dibs config")
    said = world.ok("dibs release --force docs")
    assert "config.json" in said
    assert cause in said
    assert world.agent().edit(TOKEN).blocked
    assert world.text(".dibs/config.json") == text
    assert any(cause in fault for fault in world.faults())


def test_a_committed_file_cannot_name_a_server_or_lead_outside(world):
    world.put(
        ".dibs/config.json", '{"store": "postgresql://127.0.0.1:9/x", "paused_until": "2999-01-01T00:00:00Z"}'
    )
    world.ok("dibs claim src --agent alice")
    assert world.agent().edit(TOKEN).blocked
    world.ok("echo {} > ../outside.json && ln -sf ../../outside.json .dibs/config.json")
    assert "outside" in world.exits(1, "dibs config mode warn")
    assert (world.root / "outside.json").read_text() == "{}\n"


def test_a_value_beside_unset_changes_nothing(world):
    world.exits(1, "dibs config mode warn --unset")
    assert not (world.repo / ".dibs").exists()


def test_a_change_is_reported_as_json_too(world):
    assert world.json("dibs config mode warn --json") == {"mode": "warn"}
    assert (
        world.json("dibs config mode --unset --json")
        == world.json("dibs config mode --json")
        != {"mode": "warn"}
    )
