"""Shared lines, renames and moves through the commands, with real git."""

import json

import pytest

from tests.ownlines.menu import committed, dibs, name, status
from tests.support.branches import advice

CALL = "def get(url{}):\n    return send(url)\n"
FUNCTION = "def delete(request):\n    user = load(request)\n{}    user.delete()\n"
GUARD, VIEW = "    require_admin(request)\n", "\n\ndef view(request):\n    return page(request)\n"


def start_with(world, **files):
    for stem, text in files.items():
        world.put(f"{stem}.py", text)
    world.ok("git add -A && git commit -qm base")


@pytest.fixture
def two_parameters(world, agent):
    start_with(world, m=CALL.format(""))
    a, b = agent(), agent()
    a.edit("m.py", "get(url)", "get(url, retries=3)")
    b.edit("m.py", "=3)", "=3, proxy=None)")
    return a, b


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(
    "commands", [("commit", "commit"), ("commit", "undo"), ("undo", "commit"), ("undo", "undo")]
)
def test_two_parameters_are_committed_and_undone_in_any_order(world, two_parameters, commands, first):
    kept = ["", ""]
    for who, command in zip((first, 1 - first), commands, strict=True):
        dibs(two_parameters[who], "commit -m part" if command == "commit" else "undo --mine")
        if command == "commit":
            kept[who] = (", retries=3", ", proxy=None")[who]
        assert committed(world, "m.py") == CALL.format("".join(kept))
    assert status(world) == []


def test_blame_marks_each_authors_words(world, two_parameters):
    a, b = map(name, two_parameters)
    line, *beneath = world.ok("dibs blame m.py").splitlines()[1:]
    assert [row.split(maxsplit=2) for row in beneath] == [[a, "|", ", retries=3"], [b, "|", ", proxy=None"]]
    assert [beneath[0].index("retries"), beneath[1].index("proxy")] == [
        line.index("retries"),
        line.index("proxy"),
    ]
    words = json.loads(world.ok("dibs blame m.py --json"))[1]["words"]
    assert [(each["start"], each["text"], each["labels"]) for each in words] == [
        (11, ", retries=3", [a]),
        (22, ", proxy=None", [b]),
    ]


def test_status_does_not_call_a_shared_line_entangled(world, two_parameters):
    for each in two_parameters:
        each.end()
    said = world.ok("dibs status")
    assert "+1 -1" in said
    assert "--with" not in said


@pytest.mark.parametrize("first", [0, 1])
def test_each_branch_gets_its_own_parameter(world, two_parameters, first):
    for who in (first, 1 - first):
        dibs(two_parameters[who], f"commit --branch b{who} -m part")
    found = [world.ok(f"git show b{who}:m.py") for who in (0, 1)]
    assert found == [CALL.format(", retries=3"), CALL.format(", proxy=None")]


def test_a_line_still_commits_after_a_branch_has_divided_its_function(world, agent):
    start_with(world, m="def f():\n    one()\n    two()\n")
    a, b = agent(), agent()
    a.edit("m.py", "two()\n", "two()\n    a()\n")
    b.edit("m.py", "one()\n", "one()\n\n\ndef g():\n")
    dibs(b, "commit --branch b -m divide")
    dibs(a, "commit --branch a -m add")
    assert committed(world, "m.py", "a") == "def f():\n    one()\n    two()\n    a()\n"


def test_what_is_staged_of_a_neighbours_words_stays_staged(world, two_parameters):
    world.ok("git add m.py")
    dibs(two_parameters[0], "undo --mine")
    assert world.ok("git show :m.py") == world.text("m.py") == CALL.format(", proxy=None")


def test_an_undo_brings_back_the_words_that_it_had_replaced(world, agent, two_parameters):
    c = agent()
    c.edit("m.py", "retries=3", "retries=5")
    two_parameters[1].edit("m.py", "proxy=None", "proxy=False")
    assert "more than one author" in dibs(two_parameters[0], "undo --mine", 2)
    dibs(c, "undo --mine")
    assert world.text("m.py") == CALL.format(", retries=3, proxy=False")
    dibs(two_parameters[0], "commit -m retries")
    assert committed(world, "m.py") == CALL.format(", retries=3")


def test_a_refusal_quotes_the_source_exactly(world, agent):
    start_with(world, m='x = ["B"]\n')
    a, b = agent(), agent()
    a.edit("m.py", '"B"', '"A"')
    b.edit("m.py", '"A"', '"C"')
    assert '\n    | x = ["C"]\n' in dibs(a, "commit -m a", 2)


def test_a_new_function_is_not_undone_from_around_a_neighbours_line(world, agent):
    start_with(world, m="import os\n" + VIEW)
    a, b = agent(), agent()
    a.edit("m.py", "page(request)\n", "page(request)\n\n\n" + FUNCTION.format(""))
    b.edit("m.py", "    user.delete", GUARD + "    user.delete")
    refusal = json.loads(dibs(b, "commit -m guard --json", 2))
    assert [each["reason"] for each in refusal["entangled"]] == ["inside"]
    assert not json.loads(dibs(b, "diff --json", 2))["patch"]
    assert f"--with {name(b)}" in dibs(a, "undo --mine", 2)
    dibs(a, "commit -m delete")
    dibs(b, "commit -m guard")
    assert status(world) == []


@pytest.fixture
def renamed(world, agent):
    start_with(world, lib="def old():\n    pass\n")
    a, b = agent(), agent()
    a.write("use.py", "from lib import old\n\nold()\n")
    b.bash("sed -i s/old/new/g lib.py use.py")
    return a, b


def test_the_renamer_commits_at_once_and_the_neighbour_after_it(world, renamed):
    a, b = renamed
    refusal = dibs(a, "commit -m use", 2)
    assert f"once the rename by {name(b)} is committed" in refusal
    dibs(b, "commit -m rename")
    assert status(world) == ["?? use.py"]
    dibs(a, "commit -m use")
    assert (committed(world, "use.py"), status(world)) == ("from lib import new\n\nnew()\n", [])


def test_a_rename_is_undone_in_the_neighbours_lines_too(world, renamed):
    dibs(renamed[1], "undo --mine")
    assert (world.text("use.py"), status(world)) == ("from lib import old\n\nold()\n", ["?? use.py"])


def test_a_rename_is_no_loss(renamed):
    assert "restore" not in renamed[0].read("lib.py").text


def test_a_name_that_is_changed_only_in_a_neighbours_lines_is_entangled(world, agent):
    start_with(world, lib="def old():\n    pass\n")
    a, b = agent(), agent()
    a.write("use.py", "from lib import old\n")
    b.edit("use.py", "old", "new")
    assert "more than one author" in dibs(a, "commit -m use", 2)


@pytest.fixture
def moved(world, agent):
    start_with(world, app=FUNCTION.format("") + VIEW)
    a, b = agent(), agent()
    a.edit("app.py", "    user.delete", GUARD + "    user.delete")
    b.read("app.py")
    b.write("admin.py", FUNCTION.format(GUARD))
    b.edit("app.py", FUNCTION.format(GUARD), "")
    return a, b


def test_a_line_that_is_moved_to_another_file_stays_its_authors(world, moved):
    a, b = moved
    assert f"once the move of its code by {name(b)} is committed" in dibs(a, "commit -m guard", 2)
    dibs(b, "commit -m move")
    assert committed(world, "admin.py") == FUNCTION.format("")
    dibs(a, "commit -m guard")
    assert status(world) == []


def test_undoing_the_move_puts_the_line_back_and_half_of_it_is_refused(world, moved):
    assert "name that file too" in dibs(moved[1], "undo --mine admin.py", 2)
    dibs(moved[1], "undo --mine")
    assert (world.text("app.py"), status(world)) == (FUNCTION.format(GUARD) + VIEW, [" M app.py"])


@pytest.mark.parametrize("draft", ["", GUARD])
def test_code_from_an_old_commit_is_its_movers_but_the_persons_draft_in_it_is_not(world, agent, draft):
    world.put("app.py", FUNCTION.format("") + VIEW)
    world.ok("git add -A && GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git commit -qm base")
    world.put("app.py", FUNCTION.format(draft) + VIEW)
    a = agent()
    a.read("app.py")
    a.write("admin.py", FUNCTION.format(draft))
    a.edit("app.py", FUNCTION.format(draft), "")
    dibs(a, "commit -m move")
    assert committed(world, "admin.py") == FUNCTION.format("")
    assert status(world) == ([" M admin.py"] if draft else [])


def test_a_committed_line_that_is_moved_is_the_movers(world, agent):
    start_with(world, app=FUNCTION.format("") + VIEW)
    a, b = agent(), agent()
    a.edit("app.py", "    user.delete", GUARD + "    user.delete")
    dibs(a, "commit -m guard")
    b.write("admin.py", FUNCTION.format(GUARD))
    b.edit("app.py", FUNCTION.format(GUARD), "")
    dibs(b, "commit -m move")
    assert status(world) == []


@pytest.mark.parametrize("is_on_a_branch", [False, True])
def test_a_key_in_a_neighbours_new_table_lands_in_no_other(world, agent, is_on_a_branch):
    old, table = '[package]\nname = "x"\n', '\n[dependencies]\na = "1"\n'
    world.put("Cargo.toml", old)
    start_with(world)
    a, b, c = agent(), agent(), agent()
    a.edit("Cargo.toml", old, old + table)
    b.edit("Cargo.toml", table, f'{table}b = "2"\n')
    c.edit("Cargo.toml", 'b = "2"\n', 'b = "2"\n\n# Its own.\n[features]\nc = []\n')
    if is_on_a_branch:
        dibs(a, "commit --branch first -m a")
    said = dibs(b, "commit --branch second -m b", 2)
    if is_on_a_branch:
        dibs(b, advice(said, "dibs switch").removeprefix("dibs "))
    dibs(c, "commit --branch third -m c")
    assert committed(world, "Cargo.toml", "third") == f"{old}\n# Its own.\n[features]\nc = []\n"
    dibs(b, "commit -m b" if is_on_a_branch else "commit --branch second --with-needed -m b")
    assert committed(world, "Cargo.toml", "second") == f'{old}{table}b = "2"\n'
