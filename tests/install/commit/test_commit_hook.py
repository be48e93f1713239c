"""The commit hook beside other people's hooks, with real git and the real hook managers."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import dibs
from tests.install.acme import snapshot
from tests.support import tools
from tests.support.conda import conda_tool
from tests.support.world import TOKEN, eventually

pytestmark = pytest.mark.full

INSTALL, UNINSTALL = "dibs hook install pre-commit", "dibs hook uninstall pre-commit"
HOOK = ".git/hooks/pre-commit"
VETO = "if git diff --cached | grep -q SECRET; then echo vetoed; exit 1; fi\n"
PRE_COMMIT = f"{sys.executable} -m pre_commit"
GO_SCRIPT = "#!/bin/sh\n# installed by dibs\nexec dibs hook pre-commit\n"


@pytest.fixture(autouse=True)
def claimed(world):
    world.put("veto.sh", f"#!/bin/sh\n{VETO}").chmod(0o755)
    world.ok("git add -A && git commit -qm veto && dibs claim docs --agent alice")


def commit(world, code, name, line="more", cwd=None, **env):
    said = world.exits(code, f"echo {line} >> {name} && git commit -qm change {name}", cwd, **env)
    world.ok(f"git checkout -q HEAD -- {name}", cwd)
    return said


def assert_both_hooks_work(world, cwd=None):
    assert commit(world, 1, "README.md", "SECRET", cwd).count("vetoed") == 1
    assert "alice" in commit(world, 1, "docs/guide.md", cwd=cwd)
    commit(world, 0, "README.md", cwd=cwd)


def assert_only_theirs_works(world):
    assert "vetoed" in commit(world, 1, "README.md", "SECRET")
    commit(world, 0, "docs/guide.md")


def setup_of(world):
    return {path: state for path, state in snapshot(world.repo).items() if not path.endswith(".md")}


def commit_hook_findings(world):
    return [f for f in world.json("dibs doctor --json")["findings"] if f["subject"] == "pre-commit"]


EARLIER_HOOKS = {
    "shell": f"cp veto.sh {HOOK}",
    "no shebang": f"tail -n 1 veto.sh > {HOOK} && chmod +x {HOOK}",
    "relative link": f"ln -s ../../veto.sh {HOOK}",
    "python with a neighbour": (
        "echo 'import os; code = os.system(\"./veto.sh\")' > .git/hooks/checks.py && "
        f"printf '#!{sys.executable} -B\\nimport checks\\nraise SystemExit(bool(checks.code))' > {HOOK} && "
        f"chmod +x {HOOK}"
    ),
    "dispatcher that goes by its name": (
        "mkdir .git/hooks/pre-commit.d && cp veto.sh .git/hooks/pre-commit.d/ && "
        "printf '#!/bin/sh\\nexec \"$0.d/veto.sh\"' > .git/hooks/all && chmod +x .git/hooks/all && "
        f"ln -s all {HOOK}"
    ),
    "dispatcher that finds its scripts": (
        "mkdir .git/hooks/pre-commit.d && cp veto.sh .git/hooks/pre-commit.d/ && "
        f"echo 'for each in $(find $0.d -type f); do $each || exit; done' > {HOOK} && chmod +x {HOOK}"
    ),
    "linked folder": "mkdir own && cp veto.sh own/pre-commit && rm -r .git/hooks && ln -s ../own .git/hooks",
    "global folder": "mkdir ~/h && cp veto.sh ~/h/pre-commit && git config --global core.hooksPath '~/h'",
}


@pytest.mark.parametrize("kind", EARLIER_HOOKS)
def test_an_earlier_hook_keeps_its_veto_and_comes_back(world, kind):
    world.ok(EARLIER_HOOKS[kind])
    before, home = setup_of(world), snapshot(world.env["HOME"])
    world.ok(INSTALL)
    assert_both_hooks_work(world, world.worktree())
    assert "up to date" in world.ok(INSTALL)
    assert snapshot(world.env["HOME"]) == home
    world.ok(UNINSTALL)
    assert setup_of(world) == before


def test_a_disabled_hook_stays_disabled_and_appended_lines_run(world):
    world.put(HOOK, "#!/bin/sh\nexit 1\n")
    world.ok(f"{INSTALL} && echo ./veto.sh >> {HOOK} && {INSTALL}")
    assert_both_hooks_work(world)
    world.ok(UNINSTALL)
    assert_only_theirs_works(world)


@pytest.mark.parametrize(
    "script", [GO_SCRIPT, f"#!/bin/sh\n{VETO}[ -f absent ] && exit 1\ndibs hook pre-commit || exit 1\n"]
)
def test_the_go_tools_hook_is_upgraded(world, script):
    world.put(HOOK, script).chmod(0o755)
    world.ok(INSTALL)
    assert not world.sh("grep -rs 'dibs hook pre-commit' .git/hooks*").stdout
    commit(world, 0, "README.md")
    assert "alice" in commit(world, 1, "docs/guide.md")
    world.ok(UNINSTALL)
    assert (world.repo / HOOK).exists() == (VETO in script)


@pytest.mark.parametrize("removed", ["lib dir/dibs", "lib dir/dibs/hook*", "lib dir/python"])
def test_a_removed_dibs_lets_commits_through_and_the_earlier_hook_run(world, removed):
    library = world.root / "lib dir"
    shutil.copytree(Path(dibs.__file__).parent, library / "dibs")
    (library / "python").symlink_to(sys.executable)
    found = f"{library}:{':'.join(sys.path)}"
    world.ok(f"cp veto.sh {HOOK} && '{library}/python' -m {INSTALL}", PYTHONPATH=found)
    assert "alice" in commit(world, 1, "docs/guide.md")
    world.ok("rm -r " + removed.replace(" ", "\\ "), world.root)
    assert world.sh("echo SECRET >> README.md && git commit -qm leak README.md").returncode == 1
    assert world.sh("git checkout -q . && echo x >> docs/guide.md && git commit -qam held").returncode == 0
    assert "cannot run" in commit_hook_findings(world)[0]["problem"]


def use_framework(world, hook):
    hook = {"id": "x", "name": "x", "language": "system", "pass_filenames": False, **hook}
    world.put(".pre-commit-config.yaml", json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]}))
    world.ok("git add -A && git commit -qm framework")


@pytest.mark.parametrize("order", ["{dibs} && {other}", "{other} && {dibs} && {other}"])
def test_the_pre_commit_framework(world, order):
    use_framework(world, {"entry": "./veto.sh"})
    world.ok(order.format(dibs=INSTALL, other=f"{PRE_COMMIT} install"))
    assert_both_hooks_work(world, world.worktree())
    assert not commit_hook_findings(world)
    world.ok(UNINSTALL)
    assert_only_theirs_works(world)


def test_the_hook_that_we_publish_for_the_framework(world):
    source = world.root / "source"
    source.mkdir()
    shutil.copy(Path(__file__).parents[3] / ".pre-commit-hooks.yaml", source)
    revision = world.ok("git init -qb main && git add -A && git commit -qm x && git rev-parse HEAD", source)
    repos = [{"repo": str(source), "rev": revision.strip(), "hooks": [{"id": "dibs"}]}]
    world.put(".pre-commit-config.yaml", json.dumps({"repos": repos}))
    world.ok(f"git add -A && git commit -qm framework && {PRE_COMMIT} install")
    assert "alice" in world.exits(1, "git rm -q docs/guide.md && git commit -qm gone")
    world.ok("git commit -qm gone", PATH="/usr/bin:/bin")


@pytest.fixture(params=["husky", "husky8"])
def husky(request, world):
    """The command that installs husky's hooks."""
    tools.provide(world, "husky")
    old = request.param == "husky8"
    script = tools.MODULES / ("husky8/lib/bin.js" if old else "husky/bin.js")
    if not script.exists():
        pytest.skip(f"{request.param} is not installed: run `npm install --prefix tests/tools`")
    start = '#!/usr/bin/env sh\n. "$(dirname -- "$0")/_/husky.sh"\n' if old else ""
    world.put(".husky/pre-commit", start + VETO).chmod(0o755)
    world.put(".husky/commit-msg", start + '! grep -q WIP "$1"\n').chmod(0o755)
    world.ok("git add -A && git commit -qm husky")
    return f"node {script} {'install' if old else ''}"


def test_husky_installed_first(world, husky):
    world.ok(husky)
    before = setup_of(world)
    world.ok(f"{INSTALL} && {husky}")
    assert world.ok("git status --porcelain") == ""
    assert_both_hooks_work(world)
    world.exits(1, "git commit --allow-empty -m WIP")
    other = world.worktree()
    assert "alice" in commit(world, 1, "docs/guide.md", cwd=other)  # husky has not been set up there yet
    world.ok(husky, other)
    assert_both_hooks_work(world, other)
    assert not commit_hook_findings(world)
    world.ok(UNINSTALL)
    assert setup_of(world) == before


def test_husky_installed_later_is_noticed_and_mended(world, husky):
    world.ok(f"{INSTALL} && {husky}")
    assert INSTALL in commit_hook_findings(world)[0]["fix"]
    world.ok(INSTALL)
    assert_both_hooks_work(world)


def test_the_users_hooks_survive_a_move_of_the_repository(world):
    world.ok(f"mkdir hooks && cp veto.sh hooks/pre-commit && git config core.hooksPath hooks && {INSTALL}")
    world.repo = world.repo.rename(world.root / 'new [place] "x"')
    assert "vetoed" in commit(world, 1, "README.md", "SECRET")
    assert commit_hook_findings(world)
    world.ok(INSTALL)
    assert_both_hooks_work(world)


@pytest.mark.parametrize("order", ["{dibs} && {lfs}", "{lfs} && {dibs} && {lfs}"])
def test_git_lfs_installs_its_hooks_in_the_users_folder(world, order):
    (tools.command_folder(world) / "git-lfs").symlink_to(conda_tool("git-lfs"))
    world.ok("mkdir own && cp veto.sh own/pre-commit && git config core.hooksPath own")
    world.ok(order.format(dibs=INSTALL, lfs="git lfs install --local"))
    assert_both_hooks_work(world)
    assert not commit_hook_findings(world)
    world.ok(
        "git lfs track '*.bin' && echo big > a.bin && git add a.bin .gitattributes && git commit -qm big"
    )
    world.ok("git init -q --bare ../remote && git push -q file://$PWD/../remote main")
    assert list((world.root / "remote/lfs/objects").glob("*/*/*")), "its pre-push hook has sent the content"
    world.ok(UNINSTALL)
    assert "git lfs pre-push" in world.text("own/pre-push")
    assert not (world.repo / ".git/dibs-hooks").exists()


@pytest.mark.parametrize("next_step", ["git commit -q --allow-empty -m next", INSTALL])
def test_a_hook_that_is_added_later_runs_in_its_own_folder(world, next_step):
    world.ok(f"mkdir own && git config core.hooksPath own && {INSTALL}")
    script = '#!/bin/sh\necho "ran in $(dirname "$0")"\n'
    world.put("own/post-checkout", script).chmod(0o755)
    assert "ran in" in world.ok("git checkout -q -b first")
    assert "ran in own\n" in world.ok(f"{next_step} && git checkout -q -b second")
    assert not commit_hook_findings(world)
    world.ok(UNINSTALL)
    assert world.text("own/post-checkout") == script


@pytest.fixture
def lefthook(world):
    tools.provide(world, "lefthook")
    world.put("lefthook.yml", "pre-commit:\n  commands:\n    veto:\n      run: ./veto.sh\n")
    world.ok("git add -A && git commit -qm lefthook")


@pytest.mark.usefixtures("lefthook")
@pytest.mark.parametrize("order", ["{dibs} && {other}", "{other} && {dibs}"])
def test_lefthook(world, order):
    world.ok(order.format(dibs=INSTALL, other="lefthook install"))
    assert str(world.root) not in world.ok("git diff")
    assert_both_hooks_work(world, world.worktree())
    assert not commit_hook_findings(world)
    world.ok("git commit -qam rc")
    later = world.worktree("../later")
    world.ok("lefthook install", later)
    assert "alice" in commit(world, 1, "docs/guide.md", cwd=later)
    world.ok(f"{UNINSTALL} && git diff --exit-code HEAD~ lefthook.yml")
    assert_only_theirs_works(world)


@pytest.mark.usefixtures("lefthook")
def test_lefthook_keeps_the_users_own_rc(world):
    world.ok("echo 'rc: ./mine.sh' >> lefthook.yml && git commit -qam rc && lefthook install")
    assert "rc file" in world.ok(INSTALL)
    assert world.ok("git status --porcelain") == ""
    assert "alice" in commit(world, 1, "docs/guide.md")


@pytest.mark.parametrize("manager", ["pre-commit", "lint-staged"])
def test_edits_wait_while_a_hook_manager_hides_unstaged_work(world, manager):
    started, finish = world.root / "started", world.root / "finish"
    world.put("slow.sh", f"#!/bin/sh\ntouch {started}\nuntil [ -f {finish} ]; do sleep 0.05; done\n").chmod(
        0o755
    )
    if manager == "pre-commit":
        use_framework(world, {"entry": "./slow.sh"})
        world.ok(f"{PRE_COMMIT} install && {INSTALL}")
    else:
        tools.provide(world, "husky", "lint-staged")
        world.put("package.json", json.dumps({"lint-staged": {"*.md": "./slow.sh"}}))
        world.put(".husky/pre-commit", "lint-staged\n")
        world.ok(f"git add -A && git commit -qm lint && husky && {INSTALL}")
    agent = world.agent()
    world.ok("echo x >> README.md && git add README.md")
    committing = world.start("git commit -qm slow")
    try:
        eventually(started.exists)
        assert agent.edit(TOKEN).blocked
    finally:
        finish.touch()
    assert committing.wait() == 0
    assert not agent.edit(TOKEN).blocked
