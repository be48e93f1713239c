"""A real disk that ignores case: exFAT, on a loop device."""

import os
from contextlib import closing

import pytest

from dibs.system import paths
from dibs.worklog import writer
from dibs.workspace import Workspace
from tests.support.agent import Agent
from tests.support.branches import add_origin, teammate
from tests.support.branches import run as as_agent
from tests.support.disks import disk_that_folds_case
from tests.support.world import World


class Misspeller(Agent):
    """Tells the hooks the name that it is given, but uses the file by its stored name.

    FUSE caches each spelling of a file apart, so a write through one would not show at once through another.
    """

    def use(self, tool, act, **tool_input):
        return super().use(tool, act, **tool_input | self.spelled)

    def by_name(self, action, name, *arguments):
        self.spelled = {"file_path": name}
        heard = getattr(self, action)(paths.real(str(self.cwd / name)), *arguments)
        self.spelled = {}
        return heard


@pytest.fixture
def world(tmp_path, sealed):
    with disk_that_folds_case(tmp_path) as disk, closing(World(disk, dict(sealed))) as made:
        yield made


@pytest.mark.full
def test_a_path_takes_the_spelling_that_the_disk_has(world):
    assert paths.real(f"{world.root}/REPO/Docs/GUIDE.md") == f"{world.repo}/docs/guide.md"
    assert paths.real(f"{world.repo}/SRC/New.py") == f"{world.repo}/src/New.py"


def test_where_case_counts_each_spelling_is_a_file_of_its_own(tmp_path):
    if paths.folding(str(tmp_path)) is not str:
        pytest.skip("this needs a disk that tells cases apart")
    (tmp_path / "README").touch()
    assert paths.real(f"{tmp_path}/readme") == f"{tmp_path.resolve()}/readme"


@pytest.mark.full
def test_a_claim_covers_every_spelling(world):
    world.ok("dibs claim DOCS new.md --agent alice")
    agent = world.agent(world.root / "REPO")
    assert all(agent.write(name).blocked for name in ("docs/guide.md", "Docs/Other.md", "NEW.md"))
    assert agent.bash("rm -r Docs").blocked


@pytest.mark.parametrize(("name", "other_spelling"), [("README.md", "Readme.md"), ("new.md", "NEW.md")])
@pytest.mark.full
def test_an_edit_lock_covers_every_spelling(world, name, other_spelling):
    a, b = world.agent(), world.agent()
    a.begin("Write", file_path=name, content="a")
    assert b.write(other_spelling).blocked


@pytest.mark.full
def test_the_work_log_has_one_file_for_every_spelling(world):
    a, b = world.agent(kind=Misspeller), world.agent(kind=Misspeller)
    b.by_name("read", "readme.md")
    a.by_name("edit", "Readme.md", "two", "from a")
    assert b.by_name("write", "README.MD", "one\ntwo\nthree\nfrom b\n").blocked
    assert b.bash("git reset --hard").blocked
    b.by_name("read", "ReadMe.md")
    assert not b.by_name("write", "README.MD", "one\nfrom a\nthree\nfrom b\n").blocked
    listed = world.ok("dibs changes")
    assert a.label in listed
    assert "Readme.md" not in listed
    b.by_name("edit", "Docs/Guide.md")
    b.by_name("edit", "docs/guide.md", "one", "1")
    assert not b.bash("git checkout docs").blocked, "on this disk every file looks executable"
    assert world.faults() == []


def in_head(world):
    return world.ok("git -c core.quotePath=false ls-tree -r --name-only HEAD").splitlines()


def on_disk(world):
    return [
        os.path.relpath(os.path.join(folder, name), world.repo)
        for folder, _, names in os.walk(world.repo)
        for name in names
    ]


@pytest.mark.parametrize("renamed_first", [True, False])
@pytest.mark.full
def test_a_folder_that_the_person_spells_otherwise_keeps_gits_spelling(world, renamed_first):
    rename = "mv docs other && mv other Docs"
    if renamed_first:
        world.ok(rename)
    a, b = world.agent(), world.agent()
    a.edit("Docs/guide.md" if renamed_first else "docs/guide.md", "one", "AAA")
    if not renamed_first:
        world.ok(rename)
    a.write("Docs/new.md")
    b.edit("Docs/guide.md", "three", "BBB")
    assert "Docs" not in world.ok("dibs changes")
    assert "+AAA" in a.shell("dibs diff").stdout
    assert a.shell("dibs try -- cat docs/guide.md").stdout == "AAA\ntwo\nthree\n"
    as_agent(a, "dibs commit -m mine")
    assert [path for path in in_head(world) if path.lower().startswith("docs")] == [
        "docs/guide.md",
        "docs/new.md",
    ]
    assert world.ok("git show HEAD:docs/guide.md") == "AAA\ntwo\nthree\n"
    as_agent(b, "dibs undo --mine")
    assert (world.text("Docs/guide.md"), world.faults()) == ("AAA\ntwo\nthree\n", [])


PAUSE = "sleep 1.1"  # FUSE remembers a name for a second
RENAMES = [
    ("mv README.md Readme.md", "README.md", "Readme.md"),
    ("git mv README.md Readme.md", "README.md", "Readme.md"),
    ("mv README.md other && mv other Readme.md", "README.md", "Readme.md"),
    (f"mv docs other && {PAUSE} && mv other Docs", "docs/guide.md", "Docs/guide.md"),
    (f"git mv docs other && {PAUSE} && git mv other Docs", "docs/guide.md", "Docs/guide.md"),
    ("mv señales.md other && mv other seÑales.md", "señales.md", "seÑales.md"),
]


@pytest.mark.parametrize(("rename", "old", "new"), RENAMES)
@pytest.mark.full
def test_an_agent_commits_its_rename_by_case_without_a_neighbours_lines(world, rename, old, new):
    a, b = world.agent(), world.agent()
    as_agent(a, rename)
    b.edit(new, "one", "BBB")
    b.edit(new, "three", "3")
    as_agent(a, "dibs commit -m rename")
    assert (old in in_head(world), world.ok(f"git show HEAD:{new}")) == (False, "one\ntwo\nthree\n")
    as_agent(b, "dibs commit -m lines")
    assert (world.ok(f"git show HEAD:{new}"), world.ok("git status --short")) == ("BBB\ntwo\n3\n", "")


@pytest.mark.full
def test_a_rename_by_case_is_the_agents_though_no_time_on_the_disk_shows_it(world):
    a = world.agent()
    for path in (world.repo / "README.md", world.repo):
        os.utime(path, (1e9, 1e9))
    as_agent(a, "mv README.md Readme.md")
    as_agent(a, "dibs commit -m rename")
    assert ("README.md" in in_head(world), "Readme.md" in in_head(world)) == (False, True)


@pytest.mark.parametrize(("old", "new"), [("README.md", "Readme.md"), ("docs/guide.md", "Docs/guide.md")])
@pytest.mark.parametrize("uncommitted", ["", "MINE\n"])
@pytest.mark.full
def test_sync_follows_upstreams_rename_by_case(world, old, new, uncommitted):
    add_origin(world)
    world.ok("git clone -q ../hub.git ../mate")
    world.ok(f"{move_in_index(old, new)} && git commit -qm case && git push -q", world.root / "mate")
    a, b = world.agent(), world.agent()
    if uncommitted:
        a.edit(old, "three\n", f"three\n{uncommitted}")
    as_agent(b, "dibs sync")
    assert (old in on_disk(world), new in on_disk(world)) == (False, True)
    assert world.text(new) == f"one\ntwo\nthree\n{uncommitted}"
    assert ("+MINE" in a.shell("dibs diff").stdout, "rename" in b.shell("dibs diff").stdout) == (
        bool(uncommitted),
        False,
    )


def move_in_index(old, new):
    add = f"git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:{old}),{new}"
    return f"git update-index --force-remove {old} && {add}"


@pytest.mark.full
def test_sync_carries_lines_in_a_folder_that_is_spelled_otherwise(world):
    add_origin(world)
    teammate(world, "sed -i s/one/MATE/ docs/guide.md && echo new > docs/new.md")
    world.ok("mv docs other && mv other Docs")
    agent = world.agent()
    agent.edit("Docs/guide.md", "three", "MINE")
    as_agent(agent, "dibs sync")
    assert (world.text("Docs/guide.md"), world.text("Docs/new.md")) == ("MATE\ntwo\nMINE\n", "new\n")


@pytest.mark.full
def test_the_writer_reads_a_file_as_it_is_now_by_any_spelling(world):
    workspace = Workspace.open(str(world.repo))
    os.lstat(world.repo / "DOCS/guide.md")  # FUSE now has the old size for this spelling
    world.put("docs/guide.md", "a longer text than the one before\n")
    assert writer.read(workspace, "DOCS/guide.md").data == b"a longer text than the one before\n"
    assert writer.look(workspace, "DOCS/guide.md") == writer.look(workspace, "docs/guide.md")


@pytest.mark.full
def test_sync_does_not_overwrite_a_new_file_with_one_of_another_spelling(world):
    add_origin(world)
    teammate(world, "echo theirs > NEW.md")
    world.put("new.md", "mine\n")
    world.exits(2, "dibs sync")
    assert world.text("new.md") == "mine\n"


@pytest.mark.parametrize(("rename", "old", "new"), RENAMES)
@pytest.mark.full
def test_an_agent_undoes_its_rename_by_case_and_a_neighbours_lines_stay(world, rename, old, new):
    a, b = world.agent(), world.agent()
    b.edit(old, "one", "BBB")
    world.put("docs/notes.txt", "the person's\n")
    as_agent(a, rename)
    as_agent(a, "dibs undo --mine")
    assert (old in on_disk(world), new in on_disk(world)) == (True, False)
    as_agent(b, "dibs commit -m lines")
    assert (world.ok(f"git show HEAD:{old}"), world.ok("git status --short")) == (
        "BBB\ntwo\nthree\n",
        "?? docs/notes.txt\n",
    )
