"""Unsure changes are asked about once, and are committed or undone only when someone has adopted them."""

import random
import time

import pytest

from dibs import Dibs, DibsError, Refused
from tests.hooks.test_evidence import GUIDE, added, append, running, unsure
from tests.support.hosts.claude import Claude
from tests.support.hosts.interactive import ENTER, interactive_session
from tests.support.world import TEXT, TOKEN, eventually, opaque


@pytest.fixture
def ann(world):
    """She has a line of her own. Her script and the person have both written in another file."""
    ann = world.agent(DIBS_AGENT="ann")
    ann.edit(TOKEN)
    with running(ann, "tools/refresh"):
        world.put(GUIDE, "one\ngenerated\nby hand\ntwo\n")
    return ann


def test_commit_asks_once_and_then_leaves_out_what_was_not_adopted(world, ann):
    asked = ann.shell("dibs commit -m work")
    assert asked.returncode == 2
    assert all(part in asked.stderr for part in ("2 + generated", "3 + by hand", "5 - three"))
    done = ann.shell(f"dibs adopt --unsure {GUIDE}:2 {GUIDE}:5 && dibs commit -m work")
    assert (done.returncode, world.ok(f"git show HEAD:{GUIDE}")) == (0, "one\ngenerated\ntwo\n")
    assert f"unsure changes in {GUIDE} were left out" in done.stderr
    assert added(world, GUIDE) == {"by hand": unsure(ann)}


def test_the_advice_takes_all_of_them(world, ann):
    advice = ann.shell("dibs undo --mine --yes").stderr.partition("For all of them: ")[2].splitlines()[0]
    assert ann.shell(f"{advice} && dibs undo --mine --yes").returncode == 0
    assert world.ok("git status --porcelain") == ""


def test_a_repeated_undo_spares_them_and_try_has_them(world, ann):
    as_ann = Dibs(world.repo, agent="ann")
    assert "generated" in as_ann.try_run(["cat", GUIDE], capture_output=True, text=True).stdout
    assert GUIDE in as_ann.diff().warnings[0]
    with pytest.raises(Refused) as asked:
        as_ann.undo()
    assert [each["line"] for each in asked.value.details["unsure"]] == [2, 3, 5]
    assert as_ann.undo().paths == [TOKEN]
    assert "by hand" in world.text(GUIDE)


def test_only_a_suspect_is_asked_or_may_adopt_and_the_person_settles_any(world, ann):
    bob = world.agent(DIBS_AGENT="bob")
    bob.edit("README.md")
    as_bob, person = Dibs(world.repo, agent="bob"), Dibs(world.repo)
    assert as_bob.commit("his").paths == ["README.md"]
    for places, to in ([GUIDE], ""), ([GUIDE], "ann"), ([f"{GUIDE}:3-2"], ""), ([], ""):
        with pytest.raises(DibsError):
            as_bob.adopt_unsure(*places, to=to)
    assert [each["path"] for each in person.status().to_json()["unsure"]] == [GUIDE]
    assert f"{GUIDE} +2 -1: ann" in "\n".join(person.status().lines())
    assert person.adopt_unsure(f"{GUIDE}:3") == person.adopt_unsure("docs", to="ann") == [GUIDE]
    assert added(world, GUIDE) == {"generated": {ann.session}, "by hand": {"person"}}
    assert person.status().to_json()["unsure"] == []


def test_new_deleted_binary_and_executable_files_are_asked_about_too(world):
    ann = world.agent()
    with running(ann, "tools/refresh"):
        world.ok(f"touch empty; printf 'a\\0' > logo.png; rm {GUIDE}; chmod +x {TOKEN}")
    asked = ann.shell("dibs commit -m work").stderr
    assert all(what in asked for what in ("(created)", "(changed)", "(deleted)", "(its mode changed)"))
    assert ann.shell("dibs adopt --unsure . && dibs commit -m work").returncode == 0
    assert world.ok("git status --porcelain") == ""


def test_a_commit_names_what_changed_during_its_tests(world):
    ann = world.agent(DIBS_AGENT="ann")
    ann.edit(TOKEN)
    with running(ann, "pytest"):
        append(world, GUIDE, "by hand")
    done = Dibs(world.repo, agent="ann").commit("work")
    assert (done.paths, f"{GUIDE} changed during your tests" in done.warnings[0]) == ([TOKEN], True)


@pytest.mark.parametrize("seed", range(3))
def test_adopting_some_lines_gives_just_those_whatever_came_before_and_after(world, seed):
    chance, ann, bob = random.Random(seed), world.agent(DIBS_AGENT="ann"), world.agent()
    lines, expected = TEXT.splitlines(), {}
    for number in range(4):
        with running(ann, "tools/refresh"):
            for text in (f"{word}{number}" for word in ("alpha", "beta", "gamma")):
                lines.insert(chance.randint(0, len(lines)), text)
                expected[text] = unsure(ann)
            world.put(GUIDE, "\n".join([*lines, ""]))
        bob.read(GUIDE, offset=2, limit=3)
        bob.edit(GUIDE, "two\n", f"two\nhis{number}\n")
        lines, expected[f"his{number}"] = world.text(GUIDE).splitlines(), {bob.session}
        chosen = chance.sample([text for text, who in expected.items() if len(who) > 1], 2)
        Dibs(world.repo).adopt_unsure(*(f"{GUIDE}:{lines.index(text) + 1}" for text in chosen), to="ann")
        expected |= {text: {ann.session} for text in chosen}
        assert added(world, GUIDE) == expected


@pytest.mark.full
def test_in_claude_code_a_save_during_the_tests_stays_and_an_unsure_change_is_adopted_by_mcp(world):
    world.put("tools/test.sh", "touch ../testing; until [ -e ../saved ]; do sleep 0.1; done\n")
    claude = Claude(world)
    world.ok("git add -A && git commit -qm tests && dibs hook install claude")
    world.start(
        "sh -c 'until [ -e ../testing ]; do sleep 0.1; done; echo private > notes.md; touch ../saved'"
    )
    ask, commit = (claude.mcp("dibs_commit", message="work", branch="feature") for _ in range(2))
    run = claude.run(
        [
            *(claude.read(TOKEN), claude.edit(TOKEN), claude.shell("sh tools/test.sh")),
            claude.shell(opaque("date > made.txt")),
            *(ask, claude.mcp("dibs_adopt", unsure=["made.txt:1"]), commit, claude.mcp("dibs_undo")),
        ]
    )
    assert "adopt --unsure made.txt\n" in run.text(ask)
    assert "notes.md changed during your tests" in run.text(commit)
    assert world.ok("git diff --name-only main feature").split() == ["made.txt", TOKEN]
    assert world.text("notes.md") == "private\n"


@pytest.mark.full
@pytest.mark.parametrize("command", ["", f"sed -i s/two/2/ {TOKEN}"], ids=["edit", "command"])
def test_in_claude_code_a_save_during_a_permission_prompt_stays(world, command):
    world.ok("dibs hook install claude --no-mcp")
    claude, person, ended = Claude(world), Dibs(world.repo), []
    change = claude.shell(command) if command else claude.edit(TOKEN)

    def states():
        return {
            each["label"]: each["waits_for"] for each in person.status().to_json()["agents"] if each["host"]
        }

    with interactive_session(claude, [claude.read(TOKEN), change, lambda: ended.append(True)]) as press:
        assert eventually(lambda: "permission" in states().values(), 200)
        if command:
            time.sleep(4)  # longer than the command could have taken by itself
        append(world, TOKEN, "by hand")
        append(world, GUIDE, "by hand")
        assert eventually(lambda: press(ENTER) and eventually(lambda: ended, 2), 200)
        [label] = states()
    assert "2\n" in world.text(TOKEN)
    world.sh(f"dibs undo {label} --yes; dibs undo {label} --yes")
    assert (world.text(TOKEN), world.text(GUIDE)) == (TEXT + "by hand\n",) * 2


@pytest.mark.full
def test_in_claude_code_a_save_that_a_write_replaces_after_its_prompt_can_be_restored(world):
    world.ok("dibs hook install claude --no-mcp")
    claude, person, ended = Claude(world), Dibs(world.repo), []
    with interactive_session(claude, [claude.write("notes.md"), lambda: ended.append(True)]) as press:
        assert eventually(lambda: any(each["waits_for"] for each in person.status().to_json()["agents"]), 200)
        world.put("notes.md", "by hand\n")
        assert eventually(lambda: press(ENTER) and eventually(lambda: ended, 5), 200)
    assert world.text("notes.md") == "mine\n"
    [saved] = [
        each for each in world.json("dibs history notes.md --json") if each["size"] == len("by hand\n")
    ]
    world.ok(f"dibs restore {saved['id']}")
    assert world.text("notes.md") == "by hand\n"
