import pytest

from tests.ownlines.menu import MENU, MENU_FILE


@pytest.fixture(autouse=True)
def private_trees_go_with_the_test(world, monkeypatch):
    (folder := world.root / "tmp").mkdir()
    world.env["TMPDIR"] = str(folder)
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    yield
    assert world.faults() == []


@pytest.fixture
def agent(world):
    """Starts a session, in a checkout that has the menu."""
    world.put(MENU_FILE, MENU)
    world.ok("git add -A && git commit -qm menu")
    return world.agent


@pytest.fixture
def pair(agent):
    """Two agents that have changed neighbouring lines of the menu."""
    a, b = agent(), agent()
    a.edit(MENU_FILE, "dish 5\n", "AAA\n")
    b.edit(MENU_FILE, "dish 6\n", "BBB\n")
    return a, b
