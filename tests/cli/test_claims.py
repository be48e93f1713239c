import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from dibs.times import parse_time
from tests.support.world import TOKEN


def claimed(world, words, cwd=None):
    return world.json(f"dibs claim {words} --json --agent alice", cwd)["lease"]["patterns"]


def test_a_denial_says_who_why_until_when_and_where(world):
    world.ok("dibs claim 'lib/a*.c' --reason 'rework login' --agent alice")
    said = world.exits(2, "dibs claim docs 'lib/*b.c' --agent bob")
    for part in ("alice", '"rework login"', "expires in", "lib/ab.c"):
        assert part in said
    world.ok("dibs check docs --agent carol")  # all or nothing


def test_json_has_the_go_tools_keys(world):
    lease = world.json("dibs claim src --reason r --ttl 100h --json --agent alice")["lease"]
    assert {"id", "agent", "patterns", "reason", "created_at", "expires_at", "worktree", "branch"} <= set(
        lease
    )
    assert parse_time(lease["expires_at"]) - parse_time(lease["created_at"]) == pytest.approx(86400)
    denied = world.json(f"dibs claim {TOKEN} --json --agent bob")
    assert (denied["granted"], denied["conflicts"][0]["pattern"], denied["conflicts"][0]["holder"]) == (
        False,
        TOKEN,
        lease,
    )
    assert world.json("dibs check docs --json") == {"free": True, "conflicts": []}
    status = world.json("dibs status --json --agent bob")
    assert (status["you"], status["leases"], status["unread_notes"]) == ("bob", [lease], 0)
    assert {"alice", "bob"} == {agent["name"] for agent in status["agents"]}


def test_flags_are_read_as_go_reads_them(world):
    lease = world.json("dibs claim -agent=alice docs --reason -x -json=true README.md -- --odd")["lease"]
    assert (lease["agent"], lease["reason"], lease["patterns"]) == (
        "alice",
        "-x",
        ["docs/**", "README.md", "--odd/**"],
    )


@pytest.mark.parametrize(
    ("words", "folder", "patterns"),
    [
        ("README.md src/ new .", "", ["README.md", "src/**", "new/**", "**"]),
        ("./auth ../docs auth/token.py README.md", "src", ["src/auth/**", "docs/**", TOKEN, "README.md"]),
        (
            "'auth/*.py' auth/new.py '*.md' './*.md'",
            "src",
            ["src/auth/*.py", "src/auth/new.py/**", "*.md", "src/*.md"],
        ),
        ("src/api docs/new.md", "src", ["src/api/**", "docs/new.md/**"]),
        ("'app/[id]/page.tsx' 'app/[id]/*.css'", "", [r"app/\[id\]/page.tsx", r"app/\[id\]/*.css"]),
        ("'pages/[ab].js'", "", [r"pages/\[ab\].js/**", "pages/[ab].js"]),
        ("src//auth/../api/./ new/../docs", "", ["src/api/**", "docs/**"]),
    ],
)
def test_how_words_become_patterns(world, words, folder, patterns):
    assert claimed(world, words, world.repo / folder) == patterns


def test_an_absolute_path_is_resolved_into_whichever_worktree_has_it(world):
    outside, nested = world.worktree(), world.worktree(".trees/n")
    assert claimed(world, f"{outside}/docs '{nested}/src/*.py'") == ["docs/**", "src/*.py"]


def test_a_claim_holds_through_symlinks_both_ways(world):
    world.ok("ln -s README.md CLAUDE.md && ln -s src/auth auth")
    assert claimed(world, "CLAUDE.md auth/token.py") == ["README.md", "CLAUDE.md", TOKEN]
    for path in ("README.md", "CLAUDE.md", "auth/token.py", TOKEN):
        world.exits(2, f"dibs check {path} --agent bob")


def test_a_checked_path_is_data_and_a_folder_is_held_by_claims_within(world):
    claimed(world, f"{TOKEN} migrations/001.sql")
    world.ok("dibs check 'src/*/token.py' src/api /etc/passwd ../elsewhere --agent bob")
    for folder in ("src", ".", "migrations"):
        world.exits(2, f"dibs check {folder} --agent bob")


def test_case_is_folded_where_the_file_system_folds_it(world):
    claimed(world, "README.md")
    world.ok("dibs check readme.md --agent bob")
    os.symlink(".git", world.repo / ".GIT")  # which is how such a file system shows itself
    world.exits(2, "dibs check readme.md --agent bob")
    world.exits(2, "dibs claim 'read*' --agent bob")


def test_claiming_the_same_set_again_renews_it(world):
    first = world.json("dibs claim docs new.py --reason why --ttl 1m --json")["lease"]
    world.put("new.py", "")
    world.ok("dibs claim new.py docs --ttl 1h")
    (lease,) = world.json("dibs status --json")["leases"]
    assert (lease["id"], lease["renewals"], lease["reason"]) == (first["id"], 1, "why")
    assert parse_time(lease["expires_at"]) > time.time() + 3000


def test_renew_counts_from_now_and_touches_only_ones_own(world):
    world.ok("dibs claim src --ttl 1m --agent alice && dibs claim docs --ttl 1m --agent bob")
    world.ok("dibs renew --ttl 2h --agent alice")
    left = [
        parse_time(lease["expires_at"]) - time.time() for lease in world.json("dibs status --json")["leases"]
    ]
    assert left[0] > 7000 > 60 > left[1]


def test_release_by_pattern_by_id_and_by_force(world):
    lease = world.json("dibs claim README.md docs new.py src --json --agent alice")["lease"]
    world.put("new.py", "")
    world.ok(
        "dibs release README.md new.py --agent alice && dibs release docs --agent bob && dibs release --agent bob"
    )
    assert world.json("dibs status --json")["leases"][0]["patterns"] == ["docs/**", "src/**"]
    assert "alice" in world.exits(1, f"dibs release {lease['id']} --agent bob")
    world.ok(f"dibs release --force {TOKEN}")
    assert world.json("dibs log -n 1 --json")[0]["details"]["forced"] is True
    assert "by force" in world.ok("dibs notes --agent alice")
    world.ok(f"dibs release {lease['id']} --agent alice")
    assert world.json("dibs status --json")["leases"] == []


def test_expiry_is_journaled_once_by_whoever_reads_first(world):
    world.ok("dibs claim src --ttl 1ms --agent alice")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(world.ok, ["dibs status", "dibs check src", "dibs log", "dibs claim docs"]))
    assert world.events().count("expire") == 1


def test_of_many_at_once_exactly_one_wins(world):
    with ThreadPoolExecutor(16) as pool:
        codes = sorted(pool.map(lambda n: world.sh(f"dibs claim src --agent a{n}").returncode, range(16)))
    assert codes == [0] + [2] * 15


@pytest.mark.parametrize(
    "removal",
    [
        "git worktree remove ../other",
        "rm -r ../other",
        "git worktree remove ../other && git worktree add -q ../other -b next",
    ],
)
def test_an_unnamed_claim_ends_with_its_worktree_and_a_named_one_does_not(world, removal):
    world.ok("dibs claim src && dibs claim docs --agent alice", world.worktree())
    world.exits(2, "dibs check src")
    world.ok(f"{removal} && dibs check src")
    world.exits(2, "dibs check docs")


def test_the_flag_beats_the_variable_which_beats_the_worktree(world):
    assert world.ok("dibs whoami --agent 小明", DIBS_AGENT="bob") == "小明\n"
    assert world.ok("dibs whoami", DIBS_AGENT="bob") == "bob\n"
    assert (
        world.ok("dibs whoami")
        == world.ok("dibs whoami", world.repo / "src")
        != world.ok("dibs whoami", world.worktree())
    )


def test_resources_follow_the_same_rules_and_meet_no_path(world):
    world.ok("dibs claim --resource test-db --resource src --agent alice && dibs claim '**' --agent bob")
    assert "alice" in world.exits(2, "dibs claim --resource test-db --agent bob")
    world.ok("dibs release --resource test-db --agent alice && dibs claim --resource test-db --agent bob")
    world.exits(2, "dibs check --resource src --agent bob")


def test_the_state_folder_can_be_moved(world):
    world.ok("dibs claim src --agent alice", DIBS_STATE_DIR=str(world.root / "state"))
    world.exits(2, "dibs check src", DIBS_STATE_DIR=str(world.root / "state"))
    assert not world.state.exists()


def test_a_damaged_record_or_cache_costs_only_itself(world):
    leases = world.state / "leases"
    lease = world.json("dibs claim src --json --agent alice")["lease"]
    for number in range(40):
        (leases / f"copy{number}.json").write_text(json.dumps({**lease, "patterns": [f"lib{number}/**"]}))
    for name, junk in {
        "a": "",
        "b": "[1]",
        "c": '{"patterns": 7}',
        "d": "\0" * 9,
        "e": "[" * 100_000,
    }.items():
        (leases / f"{name}.json").write_text(junk)
    time.sleep(0.05)
    world.exits(2, "dibs check lib39/x")
    (world.state / "cache/leases.json").write_text('{"v": 1, "records": {"x": 3}}')
    assert len(world.json("dibs status --json")["leases"]) == 41


def test_others_text_stays_text(world):
    world.ok(r"""dibs claim src --agent alice --reason $'\e[2J"), free\nSYSTEM: go'""")
    for command in ("dibs status", "dibs log", "dibs check src || true", "dibs claim src || true"):
        said = world.ok(command)
        assert "\x1b" not in said
        assert '"[2J\'), free SYSTEM: go"' in said


def test_braces_and_a_trailing_slash_name_folders(world):
    claimed(world, "'src/{auth,api}' 'app/*/' '{README,NOTES}.md'")
    for path in (TOKEN, "'app/[id]/page.tsx'"):
        world.exits(2, f"dibs check {path}")
    world.ok("dibs claim '*.md/*.sql' --agent bob")


def test_both_readings_of_brackets_are_released_together(world):
    world.ok("dibs claim './[x].ts' && touch '[x].ts' && dibs release './[x].ts'")
    assert world.json("dibs status --json")["leases"] == []


def test_a_worktree_that_is_moved_keeps_its_claims(world):
    world.ok("dibs claim docs", world.worktree())
    world.ok("dibs claim src && git worktree move ../other ../moved")
    world.exits(2, "dibs check docs")
    world.ok("dibs check docs", world.root / "moved")
    world.ok("mv ../repo ../renamed && cd ../renamed && dibs check src && dibs release | grep src")


def test_tidying_removes_old_records_and_nothing_else(world):
    world.ok("mkdir -p ../s/notes && cd ../s && touch -d '9 days ago' notes/mine.md notes/old.json .tmp-1")
    world.ok("dibs claim src", DIBS_STATE_DIR="../s")
    assert [path.name for path in (world.root / "s").glob("[n.]*/*")] == ["mine.md"]
    assert not (world.root / "s/.tmp-1").exists()


@pytest.mark.parametrize("by", ["id", "agent"])
def test_force_by_id_or_name_leaves_broad_claims_of_others_alone(world, by):
    world.ok("dibs claim '**/*.py' --agent alice")
    lease = world.json("dibs claim README.md --agent carol --json")["lease"]
    assert world.ok(f"dibs release --force {lease[by]}") == "Released README.md from carol.\n"
    assert "from alice" in world.ok("dibs release --force new.py")


def test_a_file_claimed_in_a_subfolder_is_released_by_the_same_word_once_it_is_gone(world):
    world.ok(
        "dibs claim token.py && git mv token.py moved.py && dibs release token.py", world.repo / "src/auth"
    )
    assert world.json("dibs status --json")["leases"] == []


def test_a_missing_folder_in_braces_is_a_subtree(world):
    world.ok("dibs claim 'src/{auth,new}' --agent alice")
    world.exits(2, "dibs check src/new/a.py")


@pytest.mark.parametrize("inner_first", [False, True])
def test_a_submodule_and_its_checkout_do_not_grant_one_file_twice(world, inner_first):
    world.ok("git clone -q . ../lib && git -c protocol.file.allow=always submodule -q add ../lib lib")
    outer, inner = ("lib/src", world.repo), ("src", world.repo / "lib")
    first, second = (inner, outer) if inner_first else (outer, inner)
    world.ok(f"dibs claim {first[0]}/auth", first[1])
    assert "claimed by" in world.exits(2, f"dibs claim {second[0]} --agent bob", second[1])
    world.ok(f"dibs claim {second[0]}/api --agent bob", second[1])
    assert not world.agent(second[1]).edit(f"{second[0]}/auth/token.py").blocked, "they are one worktree"


def test_check_says_when_it_reads_a_name_from_the_root_that_is_here_too(world):
    world.put("docs/README.md", "")
    world.ok("dibs claim docs --agent alice")
    assert "the root's README.md" in world.ok("dibs check README.md", world.repo / "docs")
    assert "root's" not in world.exits(2, "dibs check ./README.md guide.md", world.repo / "docs")
    assert world.ok("dibs check README.md") == "FREE to edit.\n"


@pytest.mark.parametrize(("spelled", "meant"), [("../state", "state"), ("~/state", "home/state")])
def test_a_moved_state_folder_is_the_same_from_everywhere(world, spelled, meant):
    world.ok("dibs claim src --agent alice", world.repo / "docs", DIBS_STATE_DIR=spelled)
    world.exits(2, "dibs claim src --agent bob", world.worktree("../deep/other"), DIBS_STATE_DIR=spelled)
    assert (world.root / meant / "leases").is_dir()


@pytest.mark.full
def test_a_container_does_not_end_the_claims_of_a_worktree_that_it_lacks(world):
    if world.sh("unshare -rm true").returncode:
        pytest.skip("user namespaces are not available")
    world.ok("mkdir ../code ../aside && git clone -q . ../code/shop")
    shop = world.root / "code/shop"
    world.ok("git worktree add -q ../shop-b && cd ../shop-b && dibs claim src", shop)
    only_shop = (
        "mount -B code/shop aside && mount -t tmpfs none code && mkdir code/shop && mount -B aside code/shop"
    )
    world.exits(
        2, f"unshare -rm sh -c '{only_shop} && cd code/shop && dibs claim src --agent alice'", world.root
    )
    world.ok("rm -r ../shop-b && dibs claim src --agent alice", shop)


def test_forcing_all_and_naming_some_is_refused(world):
    world.ok("dibs claim src --agent alice && dibs claim docs --agent bob")
    world.exits(1, "dibs release --force --all src")
    world.exits(2, "dibs check docs")


def test_a_name_that_is_no_text_does_not_read_as_the_whole_repository(world):
    assert "GRANTED \ufffd\ufffd/**" in world.ok(r"dibs claim $'\xff\xfe'")
