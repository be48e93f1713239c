from dibs.agents.identity import outside_host
from dibs.inbox import alerts
from dibs.store.files import FileStore
from tests.support.world import TOKEN


def test_with_nothing_to_say_nothing_is_said(agent):
    first, second = agent(), agent()
    assert first.greeting == second.greeting == first.subagent().greeting == first.edit(TOKEN).text == ""


def test_a_newcomer_hears_who_it_is_who_holds_what_and_the_last_notes(world, agent):
    world.ok(
        "dibs claim docs --reason why --agent alice; for n in $(seq 8); do dibs note n$n --agent alice; done"
    )
    parent = agent()
    for newcomer in (parent, parent.subagent()):
        assert all(part in newcomer.greeting for part in (newcomer.label, 'alice ("why")', '"n8"', "3 older"))
        assert newcomer.edit(TOKEN).text == ""


def test_each_note_reaches_each_addressee_once(world, agent):
    a, b = agent(), agent()
    a.shell(f"dibs note everyone && dibs note --to {b.label} private && dibs note --to carol hers")
    world.ok("for n in $(seq 12); do dibs note burst$n.; done")
    heard = "".join(b.edit(TOKEN).text for _ in range(3))
    times = {"everyone": 1, "private": 1, "hers": 0, "burst1.": 1, "burst12.": 1}
    assert {word: heard.count(word) for word in times} == times
    assert "everyone" not in a.edit(TOKEN).text
    notes = world.json("dibs notes --json --agent carol")
    assert [note["message"] for note in notes["unread"][:2]] == ["everyone", "hers"]
    assert world.json("dibs notes --json --agent carol") == {**notes, "unread": []}


def test_a_note_is_not_used_up_where_the_model_cannot_hear_it(world, agent):
    session = agent()
    world.ok("dibs claim src --agent alice && dibs note important --agent alice")
    session.event("Stop")
    session.begin_edit(TOKEN)
    assert "important" in session.edit("README.md").text


def test_a_lesson_is_shown_once_on_a_claim_or_an_edit(world, agent):
    world.ok("dibs lesson add 'Tokens are cached' --body 'Flush it.' --paths 'src/auth/**'")
    claimer, editor = agent(), agent()
    assert "Flush it." in claimer.shell("dibs claim src && dibs release").stdout
    assert claimer.edit(TOKEN).text == editor.edit("README.md").text == ""
    assert editor.edit(TOKEN, "one", "1").text.count("Flush it.") == 1
    assert editor.edit(TOKEN, "three", "3").text == ""


def test_a_coming_merge_conflict_is_told_once_and_a_claim_mentions_it(world, agent):
    a, b = agent(), agent(world.worktree())
    a.edit(TOKEN, "one", "AAA")
    assert b.edit(TOKEN, "three", "BBB").text == ""
    heard = b.edit(TOKEN, "one", "BBB")
    assert not heard.blocked
    assert all(part in heard.text for part in ("conflict", a.label, "branch main", "line 1"))
    assert b.edit(TOKEN, "BBB", "CCC").text == ""
    assert TOKEN in b.shell("dibs claim src").stdout


def test_a_conflict_is_news_again_after_a_merge(world, agent):
    a, b = agent(), agent(world.worktree())
    a.edit(TOKEN, "one", "AAA")
    assert "will now conflict" in b.edit(TOKEN, "one", "BBB").text
    assert b.edit(TOKEN, "BBB", "BB").text == ""
    world.ok("git commit -qam settled")
    b.bash("git checkout . && git merge main")
    a.edit(TOKEN, "three", "AAA")
    assert "will now conflict" in b.edit(TOKEN, "three", "BBB").text


def test_a_note_passed_over_arrives_once_the_agent_takes_that_name(world, agent):
    world.ok("dibs note --to bob 'for bob' --agent alice")
    session = agent()
    assert session.greeting == session.edit(TOKEN).text == ""
    assert "for bob" in session.bash("dibs claim docs --agent bob").text


def test_a_holder_of_many_claims_hears_once_of_a_denial_and_once_of_force(world):
    world.ok("for n in 1 2 3; do dibs claim lib$n --agent alice; done; dibs claim docs --agent carol")
    world.exits(2, "dibs claim '**' --agent bob || dibs claim '**' --agent bob")
    claims = "lib1/**, lib2/**, lib3/**"
    assert world.json("dibs notes --json --agent alice")["alerts"] == [
        f"bob was denied **, which your claim on {claims} covers. Release it as soon as you are done."
    ]
    world.ok("dibs release --force --all --agent bob")
    for name, held in (("alice", claims), ("carol", "docs/**")):  # Carol has nothing left to release
        alerts = world.json(f"dibs notes --json --agent {name}")["alerts"]
        assert alerts == [f"bob released your claim on {held} by force."]


def test_an_alert_that_two_calls_find_is_heard_by_one(world):
    world.exits(2, "dibs claim docs --agent alice && dibs claim docs --agent bob")
    store = FileStore(str(world.state))
    found = alerts.waiting(store.snapshot(), outside_host("alice", str(world.repo)))
    for expected in (1, 0):
        with store.transaction() as transaction:
            assert len(alerts.take(transaction, found)) == expected


def test_a_refusal_does_not_swallow_the_news_of_the_edit_before_it(world, agent):
    agent(world.worktree()).edit(TOKEN, "two", "theirs")
    world.ok("dibs claim docs --agent alice")
    batching = agent()
    batching.begin_edit(TOKEN)
    world.put(TOKEN, "one\n2\nthree\n")
    heard, _ = batching.begin_edit("docs/guide.md")
    assert heard.blocked
    assert "will now conflict" in heard.text


def test_a_note_to_a_run_reaches_whoever_started_it(world, agent):
    starter, other = agent(), agent()
    run = starter.shell("dibs run src -- printenv DIBS_AGENT").stdout.strip()
    world.ok(f"dibs note --to {run} hurry --agent carol")
    assert ["hurry" in each.edit("README.md", "", "").text for each in (starter, other)] == [True, False]


def test_a_note_to_a_subagent_that_ends_goes_to_its_parent_and_a_later_sender_is_told(world, agent):
    parent = agent()
    child = parent.subagent()
    label = child.label
    assert "ended" not in world.ok(f"dibs note --to {label} early --agent carol")
    child.end()
    assert "early" in parent.edit(TOKEN).text
    assert f"has ended.\nIts parent {parent.label}" in world.ok(f"dibs note --to {label} late --agent carol")
