"""Lessons that name paths, as hooks read them."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

import dibs
from dibs.globs import glob
from dibs.lessons.by_path import PathLesson, lessons_with_paths
from tests.support.world import TOKEN


def loaded(world):
    return lessons_with_paths(str(world.repo), str(world.state))


def write_lesson(world, paths):
    world.put(".dibs/lessons/a.md", f"---\ntitle: Cached\npaths: {paths}\n---\nFlush\nit.\n")


@pytest.mark.parametrize(
    ("written", "covered"),
    [
        ("src/auth", TOKEN),
        ("src/auth/", TOKEN),
        ("./src/auth", TOKEN),
        ("/src/*/", TOKEN),
        (TOKEN, TOKEN),
        ("docs, src/{api,auth}/*.py", TOKEN),
        ("['../x', 'a{', 'src/**']", TOKEN),
        ("not/yet", "not/yet/there.py"),
        ("app/[id]", "app/[id]/page.tsx"),
    ],
)
def test_written_paths_cover_what_their_author_meant(world, written, covered):
    write_lesson(world, written)
    (found,) = loaded(world)
    assert any(glob.matches(pattern, covered) for pattern in found.paths)
    assert not any(glob.matches(pattern, "README.md") for pattern in found.paths)


def test_changes_show_at_once_and_other_files_are_passed_over(world):
    assert loaded(world) == []
    world.put(".dibs/lessons/untied.md", "About paths.")
    world.put(".dibs/lessons/broken.md", "---\npaths: [\n---\n")
    for path in (TOKEN, "README.md"):
        write_lesson(world, path)
        assert loaded(world) == [PathLesson("a", "Cached", "Flush it.", (path,))]


def test_a_linked_folder_outside_is_not_read(world):
    write_lesson(world, "src")
    world.ok("mv .dibs ../outside && ln -s ../outside .dibs")
    assert loaded(world) == []


def test_a_spawned_hook_imports_yaml_only_after_a_change(world):
    script = (
        f"import sys; sys.path.append({str(Path(dibs.__file__).parents[1])!r})\n"
        "from dibs.lessons.by_path import lessons_with_paths\n"
        "print(len(lessons_with_paths(*sys.argv[1:])), 'yaml' in sys.modules)"
    )
    command = [sys.executable, "-I", "-S", "-c", script, world.repo, world.state]
    for paths in ("src", "docs"):
        write_lesson(world, paths)
        time.sleep(0.05)  # a file is remembered once its times can be trusted
        assert [subprocess.check_output(command, text=True) for _ in range(2)] == ["1 True\n", "1 False\n"]
