import pytest

from tests.packaging.building import copy_of_project, online


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    """Each way to name dibs to an installer. The wheel is built from the sdist."""
    folder = tmp_path_factory.mktemp("built")
    clone = copy_of_project(folder / "clone")
    online("uv", "build", "--out-dir", folder, clone)
    online("git", "init", "-q", clone)
    online("git", "add", "-A", cwd=clone)
    online("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "x", cwd=clone)
    [wheel], [sdist] = folder.glob("*.whl"), folder.glob("*.tar.gz")
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{clone.as_uri()}"}
