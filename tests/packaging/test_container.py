"""The Dockerfile without an engine: its install step, environment and entry point, on this machine."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.packaging.building import ROOT, mcp_tools, online

pytestmark = pytest.mark.packaging

OWNER, STRANGER = 4321, 4322
DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
AS_ROOT = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]


def instructions(name):
    return re.findall(f"(?m)^{name} (.*)", DOCKERFILE)


def as_user(uid):
    return [*AS_ROOT, "setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]


@pytest.fixture(scope="module")
def image():
    """A folder that stands for the image's root. Other users can read it, and the system's Python."""
    if not shutil.which("setpriv") or subprocess.run([*as_user(OWNER), "true"], check=False).returncode:
        pytest.skip("acting as other users takes setpriv, and root or sudo")
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    (folder / "source/packaging").mkdir(parents=True)
    for name in re.findall(r"(?m)^!(.*)", (ROOT / ".dockerignore").read_text()):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / "source" / name)
    [step] = (step for step in instructions("RUN") if "pip" in step)
    online("sh", "-c", moved(step.replace("python -m venv", "/usr/bin/python3 -m venv"), folder))
    source, target = instructions("COPY")[-1].split()
    shutil.copy(folder / "source" / source, moved(target, folder))
    yield folder
    subprocess.run([*AS_ROOT, "rm", "-rf", folder], check=True)


def moved(text, image):
    return re.sub(r"/opt/dibs|/source", lambda found: f"{image}{found[0]}", text)


@pytest.fixture
def mount(world, image):
    """A copy of the world's repository that belongs to ``OWNER``."""
    folder = shutil.copytree(world.repo, image / world.root.name)
    subprocess.run([*AS_ROOT, "chown", "-R", f"{OWNER}:{OWNER}", folder], check=True)
    return folder


def docker_run(image, *words, user=0):
    variables = moved(" ".join(instructions("ENV")), image).replace("$PATH", "/usr/bin:/bin").split()
    entry = json.loads(moved(instructions("ENTRYPOINT")[0], image))
    return [*as_user(user), "env", "-i", "HOME=/root", *variables, *entry, *words]


def test_it_works_as_the_owner_of_the_mount(world, image, mount):
    world.ok(shlex.join(docker_run(image, "claim", "src", "--agent", "alice")), mount)
    world.ok(shlex.join(docker_run(image, "run", "docs", "--", "touch", "new.txt")), mount)
    assert "new.txt" in world.ok(shlex.join(docker_run(image, "changes")), mount)
    assert "dibs_claim" in mcp_tools(docker_run(image, "mcp"), cwd=mount)
    assert {(path.stat().st_uid, path.stat().st_gid) for path in mount.rglob("*")} == {(OWNER, OWNER)}
    assert "Released" in world.ok(
        shlex.join(docker_run(image, "release", "--agent", "alice", user=OWNER)), mount
    )


def test_another_user_can_look(world, image, mount):
    assert "No uncommitted" in world.ok(shlex.join(docker_run(image, "changes", user=STRANGER)), mount)


def test_a_linked_worktree_without_its_git_folder_gets_advice(world, image):
    alone = shutil.copytree(world.worktree(), image / "alone")
    shutil.rmtree(world.repo)
    assert "mount the main checkout" in world.exits(1, shlex.join(docker_run(image, "status")), alone)
