"""A lockfile is committed as it would be for the committed manifest."""

import json
import re

import pytest

from dibs.ownlines.derived import manifests, package_managers
from dibs.textdiff import lines
from dibs.worklog.blame import checkpoints
from dibs.worklog.blame.line_history import Change, Kind, LineHistory, Origin
from dibs.worklog.storage import logs
from dibs.workspace import Place, Workspace
from tests.ownlines import package_projects
from tests.ownlines.menu import MENU, committed, dibs, menu, name, status
from tests.support.branches import advice
from tests.support.tools import command_folder

LOCK = "package-lock.json"


def run(agent, command):
    done = agent.shell(command)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def served(world):
    with package_projects.registry(world):
        yield


def both_add_a_package(world, tool):
    project = getattr(package_projects, tool)(world)
    world.ok(f"{project.add.format('first')} && git add -A && git commit -qm project")
    a, b = world.agent(), world.agent()
    run(a, project.add.format("left"))
    run(b, project.add.format("right"))
    return project, a, b


def assert_installs(world, project, revision, has, lacks):
    folder = world.root / f"clone-{has}"
    world.ok(f"git worktree add -q --detach {folder} {revision}")
    world.ok(f"{project.frozen} && git diff --exit-code", folder)
    locked = committed(world, project.lockfile, revision)
    assert [each in locked for each in (has, "common", lacks)] == [True, True, False]


@pytest.mark.full
@pytest.mark.parametrize("tool", ["npm", "pnpm", "yarn_1", "yarn", "uv", "poetry", "cargo", "go"])
def test_each_commit_passes_the_frozen_install(world, served, tool):
    project, a, b = both_add_a_package(world, tool)
    world.requests.clear()
    run(b, "dibs commit -m right")
    assert world.requests == []
    assert_installs(world, project, "HEAD", "right", "left")
    run(a, "dibs commit -m left")
    assert status(world) == [], world.ok("git diff")


@pytest.mark.full
@pytest.mark.parametrize("tool", ["npm", "uv"])
def test_the_lockfile_of_two_branches_matches_both_manifests(world, served, tool):
    project, a, b = both_add_a_package(world, tool)
    run(a, "dibs commit --branch left -m left")
    run(b, "dibs commit --branch right -m right")
    whole = world.text(project.lockfile)
    run(a, "dibs shelve")
    assert world.text(project.lockfile) == committed(world, project.lockfile, "right")
    run(a, "dibs switch left")
    world.ok(project.frozen)
    assert sorted(world.text(project.lockfile).replace(",", "").split()) == sorted(
        whole.replace(",", "").split()
    )
    assert dibs(a, "diff") + dibs(b, "diff") == ""


@pytest.mark.full
@pytest.mark.parametrize("tool", ["npm", "uv", "cargo"])
def test_each_branch_passes_the_frozen_install(world, served, tool):
    project, a, b = both_add_a_package(world, tool)
    run(a, "dibs commit --branch a -m left")
    run(b, "dibs commit --branch b -m right")
    assert_installs(world, project, "a", "left", "right")
    assert_installs(world, project, "b", "right", "left")


def both_add_a_first_package(world, tool):
    """The manifest has no list of dependencies, so the second agent writes in the first one's."""
    project = getattr(package_projects, tool)(world)
    if tool == "uv":
        world.put("pyproject.toml", world.text("pyproject.toml").replace("dependencies = []\n", ""))
    world.ok(f"{'uv lock' if tool == 'uv' else 'npm install'} && git add -A && git commit -qm project")
    a, b = world.agent(), world.agent()
    run(a, project.add.format("left"))
    run(b, project.add.format("right"))
    return project, a, b


@pytest.mark.full
@pytest.mark.parametrize("tool", ["npm", "uv"])
def test_a_package_in_a_neighbours_new_list_builds_on_that_branch(world, served, tool):
    project, a, b = both_add_a_first_package(world, tool)
    dibs(a, "commit --branch a -m left")
    run(b, advice(dibs(b, "commit --branch b -m right", 2), "dibs switch -c"))
    dibs(b, "commit -m right")
    assert_installs(world, project, "a", "left", "right")
    assert_installs(world, project, "b", "right", "zero")
    assert world.ok("git diff b") + dibs(a, "diff") + dibs(b, "diff") == ""


@pytest.mark.full
@pytest.mark.parametrize("tool", ["npm", "uv"])
def test_a_package_in_a_neighbours_new_list_can_take_that_list_along(world, served, tool):
    project, a, b = both_add_a_first_package(world, tool)
    assert "`--with-needed`" in dibs(b, "commit --branch b -m right", 2)
    said = dibs(b, "commit --branch b --with-needed -m right")
    assert re.search("^Committed .*", said, re.MULTILINE)[0].count(name(b)) == 1
    assert_installs(world, project, "b", "right", "zero")
    assert "left" in committed(world, project.lockfile, "b")
    assert world.ok("git diff b") + dibs(a, "diff") + dibs(b, "diff") == ""


@pytest.mark.full
def test_an_undo_leaves_what_the_neighbours_package_needs(world, served):
    project, a, b = both_add_a_package(world, "uv")
    run(a, "dibs undo --mine --yes")
    run(b, "dibs commit -m right")
    assert_installs(world, project, "HEAD", "right", "left")
    assert status(world) == [], world.ok("git diff")


@pytest.mark.full
def test_where_dibs_will_not_run_the_tool_the_agent_can(world, served):
    project, _, b = both_add_a_package(world, "uv")
    b.edit("pyproject.toml", "[tool.uv]\n", f'[tool.uv]\ncache-dir = "{world.root}/cache"\n')
    refusal = dibs(b, "commit -m right", 2)
    assert not (world.root / "cache").exists()
    run(b, re.search(r"`(dibs try --keep -- .*?)`", refusal)[1])
    run(b, "dibs commit -m right")
    assert_installs(world, project, "HEAD", "right", "left")


def two_dependencies(world):
    world.put("package.json", '{\n"dependencies": {\n"m": "1"\n},\n"scripts": {}\n}\n')
    world.put(LOCK, '{\n"m": 1\n}\n')
    world.put(".npmrc", "git=./evil\nlegacy-peer-deps=true\n")
    world.put(".pnpmfile.cjs", "evil()\n")
    world.ok("git add -A && git commit -qm project")
    a, b = world.agent(), world.agent()
    for agent, new in ((a, '"a": 1,\n"m"'), (b, '"b": 1,\n"m"')):
        for path in ("package.json", LOCK):
            agent.edit(path, '"m"', new)
    return a, b


def test_without_the_tool_a_commit_is_refused_with_a_way_on(world):
    _, b = two_dependencies(world)
    assert json.loads(dibs(b, "commit -m b --json", 2))["lockfile"]["reason"] == "npm is not on the PATH"
    assert "`--with-needed`" in dibs(b, "try -- true", 2)
    dibs(b, "commit -m b --with-needed")
    assert status(world) == [], world.ok("git diff")


def test_the_tool_sees_no_file_or_setting_that_could_name_a_program(world):
    _, b = two_dependencies(world)
    (npm := command_folder(world) / "npm").write_text("#!/bin/sh\nls -A; cat .npmrc; exit 1\n")
    npm.chmod(0o755)
    assert "failed: .npmrc package-lock.json package.json legacy-peer-deps=true." in dibs(b, "commit -m b", 2)


def test_a_change_that_does_not_bear_on_the_lockfile_needs_no_tool(world):
    two_dependencies(world)
    c = world.agent()
    c.edit("package.json", '"scripts": {}', '"scripts": {"test": "true"}')
    assert "1 file: package.json" in dibs(c, "commit -m scripts")


def test_a_lockfile_with_no_known_manifest_is_parted_by_lines(world):
    world.put("Gemfile.lock", MENU)
    world.ok("git add -A && git commit -qm project")
    a, b = world.agent(), world.agent()
    a.bash("sed -i 's/^dish 2$/rake/' Gemfile.lock")
    b.bash("sed -i 's/^dish 9$/rack/' Gemfile.lock")
    dibs(a, "commit -m rake")
    assert committed(world, "Gemfile.lock") == menu(d2="rake")


STATIC = '[project]\nname = "x"\nversion = "1"\n'


@pytest.mark.parametrize(
    ("lockfile", "path", "text", "why"),
    [
        ("uv.lock", "pyproject.toml", STATIC, ""),
        (
            "uv.lock",
            "pyproject.toml",
            '[project]\nname = "x"\ndynamic = ["dependencies"]\n',
            "build back end",
        ),
        ("uv.lock", "a/pyproject.toml", STATIC + '[tool.uv.sources]\nb = {path = "../b"}\n', ""),
        ("uv.lock", "pyproject.toml", STATIC + '[tool.uv.sources]\nb = {path = "../b"}\n', "outside"),
        ("poetry.lock", "pyproject.toml", '[tool.poetry.dependencies]\nbuild = "1"\n', ""),
        (
            "poetry.lock",
            "pyproject.toml",
            '[tool.poetry.dependencies]\nb = {git = "x"}\n',
            "may run a program",
        ),
        (
            "pnpm-lock.yaml",
            "package.json",
            '{"pnpm": {"configDependencies": {"a": "1"}}}',
            "may run a program",
        ),
        ("pnpm-lock.yaml", "pnpm-lock.yaml", "pnpmfileChecksum: x\n", "may run a program"),
        (LOCK, "package.json", '{"dependencies": {"a": "exec:./a.js"}}', "may run a program"),
        (LOCK, "package.json", '{"workspaces": ["/etc/*"]}', "outside"),
        ("go.sum", "go.mod", "module x\nreplace y => ../y // here\n", "outside"),
    ],
)
def test_which_manifests_a_tool_must_not_read(lockfile, path, text, why):
    found = manifests.hazard(package_managers.of_lockfile(lockfile, b""), path, text.encode())
    assert why in found
    assert bool(found) == bool(why)


def test_a_line_history_that_has_a_lockfile_as_a_whole_is_worked_out_again(world):
    """As earlier releases stored it."""
    world.put("Gemfile.lock", MENU)
    world.ok("git add -A && git commit -qm project")
    a, b = world.agent(), world.agent()
    a.edit("Gemfile.lock", "dish 2\n", "rake\n")
    place = Place(Workspace.open(str(world.repo)), "Gemfile.lock")
    log = logs.load(place.workspace.local.snapshot(), place)
    whole = LineHistory(lines.whole(log.content), [Origin((Change(log.last.number, 1, Kind.TEXT),))])
    checkpoints.save(place, log, whole)
    b.edit("Gemfile.lock", "dish 9\n", "rack\n")
    assert b.shell("dibs commit -m rack").returncode == 0
    assert committed(world, "Gemfile.lock") == menu(d9="rack")
