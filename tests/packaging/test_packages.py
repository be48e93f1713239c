"""Each package, by each installer, outside the checkout and under a path with spaces."""

import sys
import zipfile

import pytest

import dibs
from tests.packaging.building import (
    ROOT,
    assert_harmless,
    assert_protected,
    assert_served,
    copy_of_project,
    online,
    protect,
    route,
    use,
)

pytestmark = pytest.mark.packaging


class Pip:
    def __init__(self, folder):
        self.program = folder / "bin/dibs"
        self._pip = (sys.executable, "-m", "pip", "--python", folder / "bin/python")
        online(sys.executable, "-m", "venv", "--without-pip", folder)

    def install(self, source, **env):
        online(*self._pip, "install", "--upgrade", "--no-compile", source, **env)

    def uninstall(self):
        online(*self._pip, "uninstall", "--yes", "pydibs")


class Pipx:
    def __init__(self, folder):
        self.program = folder / "bin/dibs"
        self._env = {f"PIPX_{name}": str(folder / name.lower()) for name in ("HOME", "MAN_DIR")}
        self._env["PIPX_BIN_DIR"] = str(folder / "bin")

    def install(self, source):
        online("pipx", "install", "--force", source, **self._env)

    def uninstall(self):
        online("pipx", "uninstall", "pydibs", **self._env)


class UvTool:
    def __init__(self, folder):
        self.program = folder / "bin/dibs"
        self._env = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}

    def install(self, source):
        online("uv", "tool", "install", "--force", "--python", sys.executable, source, **self._env)

    def uninstall(self):
        online("uv", "tool", "uninstall", "pydibs", **self._env)


each_installer = pytest.mark.parametrize("kind", [Pip, Pipx, UvTool])


@pytest.fixture(scope="session")
def next_version(tmp_path_factory):
    folder = tmp_path_factory.mktemp("next")
    module = copy_of_project(folder / "clone") / "src/dibs/__init__.py"
    module.write_text(module.read_text().replace(dibs.__version__, "99.0"))
    online("uv", "build", "--wheel", "--out-dir", folder, folder / "clone")
    return next(folder.glob("*.whl"))


def installed(world, kind, source):
    installer = kind(world.root / "my tools")
    installer.install(source)
    use(world, installer.program)
    assert dibs.__version__ in world.ok("dibs version")
    protect(world)
    assert "my tools" in world.text(".claude/settings.local.json")
    return installer


@each_installer
@pytest.mark.parametrize("source", ["sdist", "git"])
def test_it_installs_from_source_and_does_its_job(world, sources, kind, source):
    installed(world, kind, sources[source])
    assert_protected(world)
    assert route(world) == "client"


def test_without_a_compiler_python_forwards_and_an_upgrade_brings_the_client(world, sources, next_version):
    installer = Pip(world.root / "my tools")
    installer.install(sources["git"], CC="no-such-compiler", PIP_NO_CACHE_DIR="1")
    use(world, installer.program)
    protect(world)
    assert_protected(world)
    assert_served(world)
    assert route(world) == "python"
    installer.install(next_version)
    assert_served(world)
    assert route(world) == "client"


@each_installer
def test_a_wheels_hooks_work_survive_an_upgrade_and_are_harmless_after_removal(
    world, sources, next_version, kind
):
    installer = installed(world, kind, sources["wheel"])
    assert_protected(world)
    assert_served(world)
    installer.install(next_version)
    assert "99.0" in world.ok("dibs version")
    assert_protected(world)
    installer.uninstall()
    assert_harmless(world)


def test_the_wheel_has_the_files_that_are_not_python(sources):
    every = (ROOT / "src/dibs").rglob("*.*")
    files = (path for path in every if path.suffix != ".py" and path.parent.name != "__pycache__")
    wanted = {path.relative_to(ROOT / "src").as_posix() for path in files}
    with zipfile.ZipFile(sources["wheel"]) as wheel:
        assert {"dibs/py.typed", "dibs/client/dibs-hook", *wanted} <= set(wheel.namelist())
    assert not sources["wheel"].name.endswith("-any.whl"), "a wheel with a compiled client names its platform"
