"""Two agents that take one number in a numbered folder."""

import pytest

from dibs.conflicts.numbered_names import clashes, next_free
from tests.support.branches import name_of, news, run

COUPONS, REFUNDS = "db/0003_coupons.sql", "db/0003_refunds.sql"


@pytest.mark.parametrize(
    ("ours", "theirs", "established", "clash"),
    [
        ("0003_a.sql", "0003_b.sql", "0001_x.sql 0002_y.sql __init__.py", True),
        ("0001_a.py", "0001_b.py", "", True),
        ("ADR-012-a.md", "ADR-012-b.md", "ADR-011-x.md", True),
        ("V2_1__a.sql", "V2_1__b.sql", "V2__x.sql", True),
        ("12-a.md", "12-b.md", "11-x.md", True),
        ("002_a.up.sql", "002_b.up.sql", "001_x.up.sql 001_x.down.sql", True),
        ("06_a.py", "06_b.py", "01_p.py 02_q.py 02_r.py 03_s.py 04_t.py 05_u.py", True),
        ("ADR-101-a.md", "ADR-101-b.md", "ADR-100-x.md", True),
        ("adr-11-a.md", "adr-11-b.md", "adr-10-x.md", True),
        ("0003.a.sql", "0003.b.sql", "0002.x.sql", True),
        ("003.do.a.sql", "003.do.b.sql", "002.do.x.sql 002.undo.x.sql", True),
        ("3. Use a.md", "3. Use b.md", "2. Use x.md", True),
        ("003.do.a.sql", "003.undo.a.sql", "002.do.x.sql", False),
        ("003.up.sql", "003.down.sql", "", False),
        ("05-12-2025-a.md", "05-01-2026-b.md", "04-01-2025-x.md", False),
        ("V2025_01_02__a.sql", "V2025_01_02__b.sql", "V2025_01_01__x.sql", False),
        ("v2_client.py", "v2_routes.py", "v1_client.py", False),
        ("V2_1__a.sql", "V2_2__b.sql", "V2__x.sql", False),
        ("002_a.up.sql", "002_a.down.sql", "001_x.up.sql", False),
        ("002_a_up.sql", "002_a_down.sql", "", False),
        ("2025-03-01-a.md", "2025-03-01-b.md", "2024-01-01-x.md", False),
        ("20250301_a.md", "20250301_b.md", "20250300_x.md", False),
        ("01-c.conf", "01-d.conf", "01-a.conf 01-b.conf", False),
        ("02-c.conf", "02-d.conf", "01-a.conf 01-b.conf", False),
        ("50-a.conf", "50-b.conf", "10-x.conf 20-y.conf", False),
        ("404.html", "404.css", "403.html", False),
        ("utf8_a.py", "utf8_b.py", "utf7_a.py", False),
    ],
)
def test_which_names_clash(ours, theirs, established, clash):
    assert clashes([ours], [theirs], established.split()) == [(ours, theirs)] * clash


@pytest.mark.parametrize(
    ("ours", "others", "free"),
    [
        ("0003_a.sql", "0007_x.sql ADR-020-x.md", "0008"),
        ("ADR-099-a.md", "", "ADR-100"),
        ("9-a.md", "", "10"),
        ("V1.3__a.sql", "V1.5__x.sql V2__y.sql V2.9__z.sql", "V1.6"),
        ("V2_1__a.sql", "V2__x.sql", "V2_2"),
    ],
)
def test_the_next_free_number_is_spelled_like_the_taken_one(ours, others, free):
    assert next_free(ours, others.split()) == free


def test_a_new_folder_of_numbered_pairs_raises_nothing():
    frames = [f"{number:05}_{side}.png" for number in range(5000) for side in ("left", "right")]
    assert clashes(frames, frames, []) == []


@pytest.fixture(autouse=True)
def folder(request, world):
    if "agent" in request.fixturenames:
        for name in ("0001_users", "0002_orders"):
            world.put(f"db/{name}.sql", f"-- {name}\n")
        world.ok("git add -A && git commit -qm schema")


@pytest.mark.parametrize("where", ["one checkout", "two worktrees", "committed in another"])
def test_both_are_told_once_and_the_next_number_settles_it(world, agent, where):
    first, second = agent(None if where == "one checkout" else world.worktree()), agent()
    assert first.write(COUPONS).text == ""
    if where.startswith("committed"):
        run(first, "git add db && git commit -qm coupons")
    heard = second.write(REFUNDS, "refunds\n").text
    assert f"same number as {COUPONS} by {name_of(first)}" in heard
    assert "0004 is free" in heard
    assert REFUNDS in news(first)
    assert second.write(REFUNDS, "more\n").text + news(first) == ""
    assert world.exits(2, "dibs conflicts").count("same number as") == 1
    assert run(second, f"mv {REFUNDS} db/0004_refunds.sql") == ""
    world.ok("dibs conflicts")


def test_a_generators_folder_counts_and_a_prompt_renumbering_spares_the_first(world, agent):
    first, second = agent(world.worktree()), agent()
    first.write("db/0003_coupons/up.sql")
    make = "python3 -c \"import os; d = 'db/0003' + '_refunds'; os.mkdir(d); open(d + '/up.sql', 'w').write('x')\""
    assert "same number as db/0003_coupons" in run(second, make)
    run(second, "mv db/0003_refunds db/0004_refunds")
    assert news(first) == ""


def test_a_renamed_entry_and_an_agents_own_pair_raise_nothing(world, agent):
    world.worktree()
    alone = agent()
    assert run(alone, "git mv db/0002_orders.sql db/0002_purchases.sql") == ""
    world.ok("dibs conflicts")
    assert alone.write(COUPONS).text + alone.write(REFUNDS).text == ""


def test_a_number_below_the_highest_is_taken_too_if_another_agent_has_just_made_it(agent):
    first, second = agent(), agent()
    first.write(COUPONS)
    first.write("db/0004_vouchers.sql")
    run(first, "git add db && git commit -qm two")
    assert "0005 is free" in second.write(REFUNDS).text


def test_a_pair_that_was_committed_is_listed_once_and_is_no_habit_of_the_folder(world, agent):
    first, second = agent(), agent()
    first.write(COUPONS)
    second.write(REFUNDS)
    world.ok("git add db && git commit -qm both")
    world.worktree()
    assert world.exits(2, "dibs conflicts").count("same number as") == 1
    first.write("db/0004_a.sql")
    assert "0005 is free" in second.write("db/0004_b.sql").text


def test_one_agents_committed_pair_is_a_habit_of_the_folder(world, agent):
    first, second = agent(), agent()
    first.write(COUPONS)
    first.write(REFUNDS)
    run(first, "git add db && git commit -qm pair")
    world.ok("dibs conflicts")
    assert second.write("db/0003_third.sql").text == ""


def test_only_the_first_of_three_is_told_to_keep_its_number(agent):
    first, second, third = agent(), agent(), agent()
    first.write(REFUNDS)
    second.write(COUPONS)
    [heard] = third.write("db/0003_vouchers.sql").text.splitlines()
    assert f"same number as {REFUNDS}" in heard
    assert (news(first).count("Keep yours"), news(second)) == (2, "")


def test_the_up_and_the_down_of_a_migration_are_one_notice(agent):
    first, second = agent(), agent()
    for direction in ("up", "down"):
        first.write(f"db/0003_coupons.{direction}.sql")
    heard = [second.write(f"db/0003_refunds.{direction}.sql").text for direction in ("up", "down")]
    assert ("".join(heard).count("Renumber"), news(first).count("Keep yours")) == (1, 1)
