"""Two agents that take one number in a numbered folder."""

import pytest

from dibs.conflicts.numbered_names import clashes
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
