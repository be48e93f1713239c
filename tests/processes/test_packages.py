import pytest

from dibs.processes.package_users import folders_emptied_by
from dibs.shell.command import parse
from tests.support.processes import announce, serve


@pytest.fixture
def agents(world):
    world.put(".git/info/exclude", "node_modules/\n.venv/\n")
    for name in (
        "node_modules/left/index.js",
        "node_modules/.cache/a",
        "web/node_modules/a/b.js",
        ".venv/pyvenv.cfg",
    ):
        world.put(name, "x\n")
    return world.agent(DIBS_AGENT="ann"), world.agent()


def test_removal_under_a_running_command_is_refused_once(agents):
    ann, bob = agents
    _, call = ann.begin("Bash", command="npm test")
    for command in (
        "npm ci",
        "rm -rf node_modules/*",
        "mv node_modules ../x",
        "git clean -fdx",
        "pnpm remove left",
    ):
        assert ") is running npm" in announce(bob, command).text, command
    for command in ("npm install", "rm -rf node_modules/.cache", "rm -rf .venv", "npm ci --dry-run"):
        assert not announce(bob, command).blocked, command
    assert not announce(ann, "npm ci").blocked
    assert not announce(bob, "npm ci").blocked
    assert "is removing installed packages from node_modules" in ann.finish(call)
    assert not announce(bob, "rm -rf node_modules").blocked


def test_only_a_command_that_may_need_them_counts(agents):
    ann, bob = agents
    ann.begin("Bash", command="git status && sleep 100")
    ann.begin("Bash", command="cd src && npm test")
    ann.begin("Bash", command="timeout 600 pytest")
    assert not announce(bob, "rm -rf web/node_modules").blocked
    for command in ("rm -rf .venv", "uv venv --clear", "python3 -m pip uninstall -y left"):
        assert "is running pytest" in announce(bob, command).text, command


@pytest.mark.parametrize(
    ("command", "folders"),
    [
        (".venv/bin/pip uninstall left", [".venv"]),
        ("env/bin/python -m pip uninstall left", ["env"]),
        ("source env/bin/activate && pip uninstall left", ["env"]),
        ("/usr/bin/pip uninstall left", []),
        ("pip3.12 uninstall left", [".venv"]),
        ("uv pip uninstall left", [".venv"]),
        ("uv sync", []),
        ("uv sync --frozen --all-extras", []),
        ("uv sync --reinstall", [".venv"]),
        ("uv sync --reinstall --dry-run", []),
        ("cd / && uv --directory $OLDPWD sync --reinstall-package=left", [".venv"]),
        ("uv run --reinstall pytest", [".venv"]),
        ("uv run ./setup --reinstall", []),
        ("uv pip install --reinstall left", [".venv"]),
        ("uv tool install --reinstall left", []),
        ("env/bin/pip install --force-reinstall left", ["env"]),
        ("pip install --force-reinstall --target out left", []),
        ("pip install left", []),
        ("uv venv -c", [".venv"]),
        ("npm run clean", ["node_modules"]),
        ("make fresh", ["node_modules"]),
        ("make test", []),
        ("dibs try -- npm ci", []),
        ("pdm remove left", [".venv"]),
        ("npm r left", ["node_modules"]),
        ("yarn workspace web remove left", ["node_modules"]),
        ("yarn workspace web add left", []),
    ],
)
def test_which_folder_a_package_manager_removes_from(world, command, folders):
    for name in ("node_modules/left/index.js", ".venv/pyvenv.cfg", "env/pyvenv.cfg"):
        world.put(name, "x\n")
    world.put("package.json", '{"scripts": {"clean": "rm -rf dist src node_modules"}}')
    world.put(
        "Makefile", "fresh:\n\tnpm ci\ntest: node_modules\n\tjest\nnode_modules: package.json\n\tnpm ci\n"
    )
    emptied = folders_emptied_by(parse(command, str(world.repo)))
    assert emptied == [str(world.repo / name) for name in folders]


def test_a_command_in_the_background_counts_while_its_process_runs(world, agents):
    ann, bob = agents
    server = serve(world, ann)
    assert announce(bob, "rm -rf node_modules").blocked
    server.process.kill()
    server.process.wait()
    assert not announce(bob, "npm ci").blocked
