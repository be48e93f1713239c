import pytest

from dibs import limits
from tests.support.world import TEXT, TOKEN, opaque

BY_B = "BBB\ntwo\nthree\n"


@pytest.fixture
def pair(agent):
    """Two sessions, of which the second has changed a line that the first has not seen."""
    a, b = agent(), agent()
    a.read(TOKEN)
    b.edit(TOKEN, "one", "BBB")
    return a, b


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda a, b: None,
        lambda a, b: a.edit(TOKEN, "three", "AAA"),
        lambda a, b: a.read(TOKEN, offset=3, limit=1),
        lambda a, b: a.bash(f"tail -1 {TOKEN}; cat {TOKEN} > /dev/null"),
        lambda a, b: b.bash("git commit -qam mine"),
        lambda a, b: b.end(),
        lambda a, b: b.crash(),
        lambda a, b: a.bash(f"sed -i 's/$/  /' {TOKEN}"),
    ],
    ids=["nothing", "own edit", "partial read", "unseen cat", "commit", "end", "crash", "formatter"],
)
def test_a_stale_write_is_refused_with_the_diff_and_its_author(world, pair, meanwhile):
    a, b = pair
    label = b.label
    meanwhile(a, b)
    heard = a.write(TOKEN, TEXT + "four\n")
    assert heard.blocked
    assert all(part in heard.text for part in (label, "-one", "+BBB"))
    assert "BBB" in world.text(TOKEN)


@pytest.mark.parametrize(
    "look",
    [
        lambda a: a.read(TOKEN),
        lambda a: a.read(TOKEN, limit=1),
        lambda a: a.bash(f"cat {TOKEN}"),
        lambda a: a.bash("git diff"),
        lambda a: a.bash("grep -rn BBB src"),
        lambda a: a.bash("grep -rn --color=always BB src"),
        lambda a: a.bash("git diff --color"),
        lambda a: a.bash("cat src/{auth,api}/token.py"),
        lambda a: a.bash("cat src/auth/{token,other}.py"),
    ],
    ids=[
        "read",
        "its lines",
        "cat",
        "diff",
        "grep",
        "coloured grep",
        "coloured diff",
        "braces",
        "braces in the name",
    ],
)
def test_what_was_seen_may_be_replaced_and_only_its_author_hears(pair, look):
    a, b = pair
    look(a)
    assert a.write(TOKEN).text == ""
    assert "deleted uncommitted lines" in b.edit("README.md").text


@pytest.mark.parametrize(
    "act",
    [
        lambda a: a.write(TOKEN, "BBB\ntwo\nAAA\n"),
        lambda a: a.write(TOKEN, "zero\r\n    BBB;\r\n"),
        lambda a: a.edit(TOKEN, "BBB", "AAA"),
        lambda a: a.bash(f"echo AAA >> {TOKEN}"),
        lambda a: a.bash(f"cat > {TOKEN} <<'X'\nBBB\nAAA\nX"),
    ],
    ids=["keeps it", "reformats it", "names it", "appends", "here-document keeps it"],
)
def test_harmless_writes_pass_in_silence(pair, act):
    assert act(pair[0]).text == ""


@pytest.mark.parametrize(
    "command",
    [
        f"echo x > {TOKEN}",
        f"cp README.md {TOKEN}",
        f"rm {TOKEN}",
        "rm -r src",
        "mv README.md src/auth/token.py",
    ],
)
def test_a_command_that_replaces_or_removes_the_file_is_refused(pair, command):
    assert "+BBB" in pair[0].bash(command).text


def test_a_repeated_write_passes_and_the_author_is_told_how_to_get_theirs_back(world, pair):
    a, b = pair
    _, call = a.begin("Write", file_path=TOKEN, content="mine\n")
    assert a.event("PreToolUse", **call).blocked, "the same call through a second hook is no repetition"
    a.event("PostToolBatch", tool_calls=[call])
    assert not a.write(TOKEN).blocked
    told = b.edit("README.md").text
    assert "after being shown" in told
    world.ok(told.split("`")[1])
    assert world.text(TOKEN) == BY_B
    assert "overwrite" in world.events()


def test_a_newer_change_stops_the_repetition(pair):
    a, b = pair
    assert a.write(TOKEN).blocked
    b.edit(TOKEN, "three", "CCC")
    heard = a.write(TOKEN)
    assert "+CCC" in heard.text
    assert "BBB" not in heard.text


def test_a_long_change_is_shown_in_part_and_can_be_read_in_parts(agent):
    a, b, c = agent(), agent(), agent()
    b.write("new.py", "".join(f"line{number}\n" for number in range(100)))
    assert a.write("new.py").text.count("\n") < 30
    assert a.write("new.py", "another\n").blocked, "most of it is still unseen"
    assert not a.write("new.py", "another\n").blocked
    a.write("new.py", "".join(f"row{number}\n" for number in range(100)))
    c.read("new.py", limit=60)
    c.read("new.py", offset=50)
    assert not c.write("new.py").blocked


def test_deletions_of_lines_and_files_are_protected(agent):
    a, b = agent(), agent()
    b.edit(TOKEN, "two\n", "")
    b.bash("rm README.md")
    assert "-two" in a.write(TOKEN, TEXT + "four\n").text
    assert "deleted" in a.write("README.md", TEXT).text


def test_what_was_there_before_the_writer_started(agent):
    parent, neighbour, gone = agent(), agent(), agent()
    parent.edit(TOKEN)
    neighbour.edit("README.md")
    gone.edit("docs/guide.md")
    gone.end()
    child = parent.subagent()
    parent.edit("señales.md")
    refused = [
        name for name in (TOKEN, "README.md", "docs/guide.md", "señales.md") if child.write(name).blocked
    ]
    assert refused == [TOKEN, "README.md", "señales.md"]


@pytest.mark.parametrize("name", ["web/package-lock.json", "gen/api.py", "dist/a/b.js", "pb/a.py"])
def test_generated_files_raise_no_refusal(world, agent, name):
    world.ok("dibs config generated 'gen/**' '**/package-lock.json' dist/ pb")
    a, b = agent(), agent()
    b.write(name, "theirs\n")
    assert a.write(name).text == b.edit(TOKEN).text == ""


def test_binary_and_large_files_are_guarded_whole(world, agent, monkeypatch):
    monkeypatch.setattr(limits, "HISTORY_FILE_BYTES", 1000)
    a, b = agent(), agent()
    b.write("logo.png", "\0\1")
    b.write("big.txt", "x\n" * 1000)
    assert "binary or large" in a.write("logo.png").text
    assert a.write("big.txt").blocked
    assert not a.write("big.txt").blocked


def authors(world):
    return {change["path"]: change["authors"] for change in world.json("dibs changes --json")}


def test_force_frees_authorship(world, pair):
    world.ok(f"dibs release --force {pair[1].label}")
    assert authors(world) == {TOKEN: ["outside"]}
    assert not pair[0].bash("git reset --hard").blocked


def test_changes_lists_uncommitted_files_by_author(world, agent):
    a = agent()
    a.bash("echo alone > first.txt && sed -i s/two/2/ docs/guide.md && sort README.md | split - by-a-program")
    b = agent()
    a.edit("README.md", "one", "AAA")
    b.edit("README.md", "three", "BBB")
    b.edit(TOKEN)
    b.bash(f"git commit -qm done {TOKEN}")
    world.put(TOKEN, "a person's\none\n2\nthree\n")
    mine, theirs = a.label, b.label
    assert authors(world) == {
        "README.md": [theirs, mine],
        "docs/guide.md": [mine],
        "first.txt": [mine],
        "by-a-programaa": [mine, "outside"],
        TOKEN: ["outside"],
    }
    assert b.shell("dibs changes --mine").stdout.count(" M ") == 2  # README.md, under each of its authors


def test_a_search_shows_lines_too(pair):
    a, _ = pair
    _, call = a.begin("Grep", pattern="B+", output_mode="content")
    a.event("PostToolBatch", tool_calls=[{**call, "tool_response": f"{TOKEN}:1:BBB"}])
    assert a.write(TOKEN, "one\nmine\n").text.count("+BBB") == 0


@pytest.mark.parametrize("move", [f"git mv {TOKEN} moved.py", "mv src/auth src/moved"])
def test_a_moved_file_keeps_its_authors(world, pair, move):
    a, b = pair
    a.read(TOKEN)
    assert a.bash(move).text == b.edit("README.md").text == ""
    b.bash("git commit -qm mine README.md")
    assert b.label in a.bash("git clean -fd && git reset --hard").text


def test_an_agents_own_formatter_leaves_it_the_author(world, agent):
    a, b = agent(), agent()
    a.edit(TOKEN, "two", "two = 'a' 'b'; c; d; e; f; g; h; i; j")
    assert a.bash(opaque(f"sed -i s/a...b/ab/ {TOKEN}")).text == ""
    assert "'ab'" in world.text(TOKEN)
    assert b.bash("git checkout .").blocked


def test_a_change_that_was_taken_back_does_not_return(world, agent):
    a, b = agent(), agent()
    b.edit(TOKEN, "two", "BBB")
    a.read(TOKEN)
    b.bash(f"git checkout {TOKEN}")
    a.edit(TOKEN, "two", "AAA")
    assert authors(world) == {TOKEN: [a.label]}
    assert not a.write(TOKEN, TEXT).blocked


def test_what_a_lone_agent_writes_through_the_shell_is_its_own(world, agent):
    world.put("gen.sh", "echo x >> $1")
    a = agent()
    a.bash(
        "sed -i s/two/2/ src/*/*.py && echo x >> 'my notes.md' && mv docs manual && sh gen.sh README.md 2>&1"
    )
    outside = [path for path, names in authors(world).items() if names != [a.label]]
    assert outside == ["gen.sh"]


OPTIONS = "options = dict(timeout=1, retries=1)\nend\n"


@pytest.mark.parametrize(
    ("theirs", "edit", "stale", "keeping"),
    [
        (
            ("t=1", "t=30"),
            ("s=1", "s=5"),
            OPTIONS.replace("s=1", "s=5"),
            "options = dict(timeout=30, retries=7)\nend\n",
        ),
        (
            ("t=1", "t=1, log=True"),
            ("(", "(a=1, "),
            OPTIONS.replace("(", "(a=1, "),
            "options = dict(log=True, timeout=1)\nend\n",
        ),
        (
            ("end", "admin = get_user(2)\nend"),
            ("get_user", "fetch"),
            OPTIONS,
            OPTIONS.replace("end", "admin = fetch(2)\nmine"),
        ),
    ],
    ids=["another value", "another argument", "a rename"],
)
def test_editing_the_rest_of_a_line_leaves_the_change_in_it_protected(
    world, agent, theirs, edit, stale, keeping
):
    world.put(TOKEN, OPTIONS)
    world.ok("git commit -qam options")
    a, b, c = agent(), agent(), agent()
    a.edit(TOKEN, *theirs)
    b.edit(TOKEN, *edit)
    assert b.bash(f"git checkout {TOKEN}").blocked
    assert a.label in b.write(TOKEN, stale).text
    c.read(TOKEN)
    assert not c.begin("Write", file_path=TOKEN, content=stale)[0].blocked
    c.end()
    assert a.label not in agent().write(TOKEN, keeping).text


def test_a_committed_line_that_another_goes_on_editing_is_no_longer_uncommitted_work(world, agent):
    a, b = agent(), agent()
    a.edit(TOKEN, "two", "admin = get_user(2)")
    b.edit(TOKEN, "get_user", "fetch")
    world.ok("git commit -qam both")
    b.edit(TOKEN, "fetch", "load")
    assert b.bash(f"git checkout {TOKEN}").text == ""


def test_an_older_version_does_not_show_a_deletion(agent):
    a, b = agent(), agent()
    b.edit(TOKEN, "two\n", "")
    a.bash(f"git show HEAD:{TOKEN}")
    assert "-two" in a.write(TOKEN, TEXT + "four\n").text


def test_indentation_by_hand_stays_protected_beside_a_later_edit(agent):
    a, b = agent(), agent()
    b.edit(TOKEN, "one", "    one")
    b.edit(TOKEN, "three", "BBB")
    a.read(TOKEN, offset=3)
    assert "+    one" in a.write(TOKEN, "one\ntwo\nBBB\n").text


def test_a_resumed_actor_has_not_seen_what_changed_while_it_was_away(agent):
    parent = agent()
    child = parent.subagent()
    child.read(TOKEN)
    child.end()
    parent.edit(TOKEN, "one", "BBB")
    child.event("SubagentStart")
    assert "+BBB" in child.write(TOKEN, TEXT + "four\n").text


@pytest.mark.parametrize("neighbours", [0, 1])
def test_a_parent_may_remove_an_ended_subagents_file_but_not_overwrite_it_unseen(agent, neighbours):
    parent, *_ = [agent() for _ in range(1 + neighbours)]
    child = parent.subagent()
    child.write("scratch.py")
    child.edit(TOKEN, "one", "BBB")
    child.end()
    assert parent.bash("rm scratch.py").text == ""
    assert "+BBB" in parent.bash(f"echo mine > {TOKEN}").text


def test_a_file_that_is_edited_as_it_is_moved_keeps_its_authors(world, agent):
    a, b = agent(), agent()
    a.edit(TOKEN, "two", "a b c d e f g h")
    b.read(TOKEN)
    b.bash(f"mv {TOKEN} moved.py && sed -i s/three/3/ moved.py")
    assert a.label in b.bash("git clean -fd").text


@pytest.mark.parametrize(
    "command",
    [
        "for n in a b; do echo x > src/$n.py; done",
        f'f={TOKEN}; sed -i s/one/1/ "$f"',
        "find docs -name '*.md' -exec sed -i s/one/1/ {} +",
    ],
)
def test_a_lone_agents_loops_make_it_the_author_too(agent, command):
    agent().bash(command)
    assert agent().bash("git reset --hard && git clean -fd").blocked


@pytest.mark.parametrize(
    ("look", "seen"),
    [
        ("cat src/api/utils.py", False),
        ("git show HEAD:src/api/utils.py", False),
        ("grep -rn import src/api", False),
        ("cat utils.py", False),
        ("(cd src/api && cat utils.py)", False),
        ("cat src/auth/utils.py", True),
        ("cat $PWD/src/auth/utils.py", True),
        ("cat src/*/utils.py", True),
        ("(cd src/auth && cat utils.py)", True),
        ("(cd src/api && cat ../auth/utils.py)", True),
        ("grep -rn import .", True),
        ("git diff", True),
        ("git -C docs diff", True),
        ("git -c diff.mnemonicPrefix=true diff", True),
        ("find src/auth -name utils.py -exec cat {} +", True),
        ("grep -rh --include=utils.py '' src/auth", True),
        ("for f in src/auth/*; do echo ---$f---; cat $f; done", True),
        ("for f in src/api/*; do echo [$f]; cat $f; done", False),
    ],
)
def test_a_file_of_the_same_name_does_not_show_the_change(world, agent, look, seen):
    for name, text in (
        ("utils.py", "import os\n"),
        ("src/api/utils.py", "import os\n"),
        ("src/auth/utils.py", "x\n"),
    ):
        world.put(name, text)
    world.ok("git add -A && git commit -qm utils")
    a, b = agent(), agent()
    a.edit("src/auth/utils.py", "x", "import os\nx")
    b.bash(look)
    assert b.write("src/auth/utils.py", "y\n").blocked is not seen


@pytest.mark.parametrize("folder", ["../other", "../an other"])
def test_a_command_shows_a_change_in_another_worktree(world, agent, folder):
    there = world.worktree(folder)
    a, b = agent(there), agent()
    a.edit(TOKEN)
    b.bash(f"cat '{there / TOKEN}'")
    assert not b.write(there / TOKEN).blocked


def test_an_editors_formatter_is_not_blamed_on_a_neighbours_running_tests(world, agent):
    a, b = agent(), agent()
    a.shell("dibs claim src/auth")
    _, tests = b.begin("Bash", command="npm test")
    _, call = a.begin_edit("src/auth/f.js")
    world.put("src/auth/f.js", "f = x => x\n")
    a.event("PostToolUse", **call)
    world.put("src/auth/f.js", "f = (x) => x;\n")
    assert a.event("PostToolBatch", tool_calls=[call]).text == b.finish(tests) == ""
    assert b.bash("git add src/auth/f.js").blocked


@pytest.mark.parametrize("read", [False, True])
def test_the_name_of_a_scratch_file_is_free_to_one_who_never_saw_it(agent, read):
    a, b = agent(), agent()
    a.write("repro.py", "one\n")
    if read:
        b.read("repro.py")
    a.bash("git commit -qm empty --allow-empty && git add README.md && touch .git/index")
    a.bash("rm repro.py")
    assert b.write("repro.py", "two\n").blocked is read


def test_an_escaped_name_shows_its_file(agent):
    a, b = agent(), agent()
    a.edit("app/[id]/page.tsx")
    b.bash(r"cat app/\[id\]/page.tsx")
    assert not b.write("app/[id]/page.tsx").blocked


def test_a_script_that_at_once_undoes_an_indentation_is_no_formatter(world, agent):
    a, b = agent(), agent()
    _, script = b.begin("Bash", command="./regenerate")
    a.edit(TOKEN, "two", "    two")
    world.put(TOKEN, TEXT)
    assert "undid" in b.finish(script)


def test_a_removed_line_is_not_safe_in_a_commit_from_before_its_file(world, agent):
    world.put("new.py", TEXT)
    world.ok("git add -A && git commit -qm new")
    a, b = agent(), agent()
    a.edit("new.py", "two\n", "")
    assert "undid" in b.bash(opaque("git checkout .")).text


@pytest.mark.parametrize(
    ("path", "line", "wrapped"),
    [
        ("ways.ts", "type S = 'up' | 'down' | 'left';\n", 'type S =\n  | "up"\n  | "down"\n  | "left";\n'),
        (
            "ways.py",
            "from ways import up, down, left\n",
            "from ways import (\n    down,\n    left,\n    up,\n)\n",
        ),
    ],
)
def test_a_line_stays_its_authors_when_anothers_formatter_wraps_it(world, agent, path, line, wrapped):
    world.put(path, TEXT)
    world.ok("git add -A && git commit -qm ways")
    a, b = agent(), agent()
    b.write(path, line + TEXT)
    _, formatting = a.begin("Bash", command="make format")
    world.put(path, wrapped + TEXT)
    assert a.finish(formatting) == ""
    assert a.bash("git checkout .").blocked
    assert a.write(path, TEXT + "mine\n").blocked
    assert not agent().write(TOKEN, wrapped + TEXT + "mine\n").blocked


@pytest.mark.parametrize(
    ("name", "line"),
    [("api/{id}.yaml", "BBB"), ("api/{a,b}.yaml", "BBB"), ("snapshot.txt", "\x1b[31merror\x1b[0m")],
)
def test_braces_in_a_name_and_colours_in_a_file_are_read_as_they_are(agent, name, line):
    a, b = agent(), agent()
    b.write(name, f"{line}\n")
    a.bash(f"cat '{name}'")
    assert not a.write(name).blocked
