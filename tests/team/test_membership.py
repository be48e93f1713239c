"""Joining, leaving, and how clones find their project."""

import json
import re
import sys

import pytest

from tests.support.agent import SpawnedAgent
from tests.support.postgres import PASSWORD, free_port, skewed, sql, via
from tests.support.world import TOKEN, eventually


def held(world, cwd=None, **env):
    return sorted(
        each for lease in world.json("dibs status --json", cwd, **env)["leases"] for each in lease["patterns"]
    )


def project(world, cwd=None, **env):
    return world.json("dibs team status --json", cwd, **env)["project"]


def test_every_kind_of_owner_keeps_its_claim_through_joining_and_leaving(world, clone, url):
    far, session = clone(), world.agent()
    world.ok("dibs claim docs && dibs claim README.md --agent alice")
    assert session.shell("dibs claim src/auth").returncode == 0
    everything = held(world)
    for command, seen_afar in ((f"join {url}", everything), ("leave", [])):
        assert "3 claims" in world.ok(f"dibs team {command}")
        assert (held(world), held(world, far, DIBS_STORE=url)) == (everything, seen_afar)
        assert world.ok("dibs renew") == "Renewed docs/**.\n"
        assert world.ok("dibs whoami").strip() in world.exits(2, "dibs check docs --agent bob")
        assert world.ok("dibs renew --agent alice") == "Renewed README.md.\n"
        assert not session.write(TOKEN).blocked
        assert session.write("README.md").blocked
    assert world.json("dibs team status --json") == {"joined": False}
    assert "no team" in world.ok("dibs team leave")


def test_a_conflicting_part_is_reported_and_the_rest_moves(world, clone, url):
    world.ok(f"dibs team join {url} && dibs claim {TOKEN} --agent bob --resource db", clone())
    world.ok("dibs claim src/auth docs --agent alice --resource db")
    said = world.ok(f"dibs team join {url}")
    assert "src/auth/** is claimed by bob" in said
    assert "db is claimed by bob" in said
    assert held(world) == ["docs/**", TOKEN]
    assert "ended part of your claim: src/auth/**" in world.ok("dibs notes --agent alice")
    assert world.events().count("deny") == 2
    world.ok("dibs team leave")
    assert held(world) == ["docs/**"]


def test_claims_keep_their_time_across_clocks(world, url):
    clock = skewed(-7200)
    world.ok("dibs claim docs --ttl 90m", **clock)
    for command in (f"join {url}", "leave"):
        assert re.search("expires in 1h(30|29)m", world.ok(f"dibs team {command} && dibs status", **clock))


def test_joining_again_changes_the_url_but_strands_no_claim(world, url):
    world.ok(f"dibs team join {url} --project one && dibs claim docs")
    world.ok(f"dibs team join '{url}?sslmode=disable'")
    assert (project(world), held(world)) == ("one", ["docs/**"])
    assert "dibs team leave" in world.exits(1, f"dibs team join {url} --project two")


def test_a_failed_join_changes_nothing(world, url):
    world.ok("dibs claim docs")
    assert "refused" in world.exits(1, f"dibs team join {via(url, free_port())}")
    assert "password authentication failed" in world.exits(1, f"dibs team join {url.replace(PASSWORD, 'x')}")
    assert (world.json("dibs team status --json")["joined"], held(world)) == (False, ["docs/**"])


def test_a_clone_can_leave_a_database_that_is_gone(world, postgres, url):
    world.ok(f"dibs team join {url}")
    with postgres.stopped():
        assert "cannot reach" in world.exits(1, "dibs team status")
        assert "stand until they expire" in world.ok("dibs team leave")
        world.ok("dibs claim docs")


@pytest.mark.parametrize("joined", [False, True])
def test_the_store_is_not_switched_under_a_waiter(world, url, joined):
    world.ok(f"dibs team join {url}" if joined else "true")
    world.ok("dibs claim docs --agent alice")
    world.start("dibs claim docs --wait --agent bob")
    eventually(lambda: world.json("dibs status --json")["waiters"])
    assert "bob" in world.exits(1, "dibs team leave" if joined else f"dibs team join {url}")
    assert world.json("dibs team status --json")["joined"] == joined


def test_clones_meet_at_the_root_commit_whatever_they_have_checked_out(world, clone, url):
    root = world.ok("git rev-parse HEAD").strip()
    orphan = "git checkout -q --orphan pages && git commit -qm pages"
    world.ok(f"{orphan} && git checkout -q main && git merge -q --allow-unrelated-histories pages")
    far = clone()
    world.ok(orphan, far)
    assert [project(world, each, DIBS_STORE=url) for each in (world.repo, far)] == [root, root]


def test_a_shallow_or_empty_clone_is_asked_for_the_name(world, clone, url):
    world.ok("git commit -qm more --allow-empty && git init -q ../empty")
    world.ok("dibs claim docs --agent alice", DIBS_STORE=url, DIBS_PROJECT="shop")
    for folder, cause in ((clone(flags="--depth 1"), "shallow"), (world.root / "empty", "no commit")):
        assert cause in world.exits(1, f"dibs team join {url}", folder)
        assert "DIBS_PROJECT" in world.exits(1, "dibs claim x", folder, DIBS_STORE=url)
        assert "DIBS_PROJECT" in world.agent(folder, SpawnedAgent, DIBS_STORE=url).greeting
        assert held(world, folder, DIBS_STORE=url, DIBS_PROJECT="other") == []
        world.ok(f"dibs team join {url} --project shop", folder)
        assert held(world, folder) == ["docs/**"]


def test_a_submodule_is_a_project_of_its_own(world, clone, url):
    world.ok(f"git -c protocol.file.allow=always submodule add -q {clone()} vendor")
    world.env |= {"DIBS_STORE": url, "DIBS_PROJECT": "shop"}
    world.ok("dibs claim README.md --agent alice && dibs check vendor/README.md --agent bob")
    assert project(world, world.repo / "vendor") == "shop/vendor"


def test_the_environment_takes_precedence_and_says_so(world, url):
    assert "DIBS_STORE" in world.exits(1, "dibs team leave", DIBS_STORE=url)
    assert "DIBS_STORE" in world.exits(1, f"dibs team join {url}", DIBS_STORE=url + "x")
    assert "DIBS_PROJECT" in world.exits(1, f"dibs team join {url} --project a", DIBS_PROJECT="b")


def test_a_committed_url_is_never_used(world, link):
    world.put(".dibs/config.json", json.dumps({"store": link.url, "project": "p"}))
    world.ok("dibs claim docs && dibs team status")
    world.agent().edit(TOKEN)
    assert link.connections == 0


def test_the_password_is_in_one_private_file_and_nowhere_else(world, url):
    agent = world.agent()
    world.ok("dibs claim docs --agent alice")
    said = agent.shell(f"dibs team join {url} && python3 -c \"open('docs/guide.md', 'w')\"").stdout
    for command in (
        "team status",
        "team status --json",
        "config",
        "config --json",
        "doctor",
        "log",
        "status",
    ):
        done = world.sh(f"dibs {command}")
        said += done.stdout + done.stderr
    said += world.exits(1, f"dibs team status {url}") + world.exits(1, f"dibs team join x --url={url}")
    assert "cross" in world.events()
    assert PASSWORD not in said + str(
        sql(url, "SELECT body FROM dibs.events UNION SELECT body FROM dibs.records")
    )
    holding = [
        path for path in world.state.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()
    ]
    assert [(path.name, path.stat().st_mode & 0o777) for path in holding] == [("config.json", 0o600)]


def test_pgpass_and_service_files_work_as_in_libpq(world, postgres, url):
    home = world.root / "home"
    (home / ".pgpass").write_text(f"*:*:*:*:{PASSWORD}\n")
    (home / ".pgpass").chmod(0o600)
    (home / ".pg_service.conf").write_text(f"[dibs]\nhost=127.0.0.1\nport={postgres.port}\nuser=team\n")
    world.ok("dibs team join service=dibs dbname=team && dibs claim docs")
    assert held(world, DIBS_STORE=url) == ["docs/**"]
    assert "SSL was required" in world.exits(1, "dibs team join service=dibs sslmode=require")


def test_a_missing_psycopg_is_named(world, url):
    script = (
        "import sys; sys.modules['psycopg'] = None; from dibs import cli; sys.exit(cli.main(sys.argv[1:]))"
    )
    assert "pydibs[postgres]" in world.exits(1, f'{sys.executable} -c "{script}" team join {url}')


def test_a_copy_of_a_clone_is_another_machine(world, url):
    world.ok(f"dibs team join {url} && dibs claim src && cp -a . ../copy")
    world.ok("dibs team leave", world.root / "copy")
    assert held(world) == ["src/**"]


def test_a_named_claim_goes_with_the_clone_that_renewed_it(world, far):
    for folder in (world.repo, far):
        world.ok("dibs claim src --agent ci", folder)
    world.ok("dibs team leave")
    assert held(world, far) == ["src/**"]


def test_purging_leaves_the_team_first(world, far):
    world.ok("dibs claim src && dibs uninstall --purge")
    assert held(world, far) == []
    assert not world.state.exists()


def test_a_name_may_be_copied_as_it_is_shown(world, far):
    world.ok("dibs claim docs", far)
    shown = world.ok("dibs status", far).partition("\n")[0].partition("go by ")[2].rstrip(".")
    world.ok(f"dibs claim src && dibs handoff src --to '{shown}' && dibs note hello --to '{shown}'")
    assert "Released src" in world.ok("dibs release src", far)
    assert "hello" in world.ok("dibs notes", far)
