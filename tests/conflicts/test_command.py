"""``dibs conflicts``, as typed."""

from tests.support.world import TOKEN


def test_it_names_files_lines_branches_and_agents(world, other):
    world.ok(f"dibs claim docs --agent alice && sed -i s/one/A/ {TOKEN}")
    world.ok(f"dibs claim app --agent bob && sed -i s/three/B/ {TOKEN}", other)
    assert world.json("dibs conflicts --json") == []
    assert "No conflicts" in world.ok("dibs conflicts")

    world.ok(f"sed -i 's/one/B\\nB/' {TOKEN}", other)
    said = world.exits(2, "dibs conflicts")
    assert f"main in {world.repo} (alice)\n    with other in {other} (bob)" in said
    assert f"{TOKEN}: content, line 1 against lines 1-2" in said
    assert world.json("dibs conflicts --json", other / "src") == [
        {
            "ours": {"worktree": str(other), "branch": "other", "agents": ["bob"]},
            "theirs": {"worktree": str(world.repo), "branch": "main", "agents": ["alice"]},
            "files": [{"path": TOKEN, "kind": "content", "our_lines": [[1, 2]], "their_lines": [[1, 1]]}],
        }
    ]


def test_a_submodules_own_checkout_is_found_from_its_linked_worktree(world):
    world.ok("git clone -q . ../lib && git -c protocol.file.allow=always submodule -q add ../lib lib")
    world.ok(
        "git -C lib worktree add -q ../../linked && echo a > lib/README.md && echo b > ../linked/README.md"
    )
    assert "README.md" in world.exits(2, "dibs conflicts", world.root / "linked")


def test_the_folder_that_holds_a_bare_repositorys_worktrees_is_not_one_of_them(world):
    world.ok("git clone -q --bare . ../nest/.bare && echo 'gitdir: ./.bare' > ../nest/.git")
    world.ok("git worktree add -q main main && git worktree add -q feature", world.root / "nest")
    assert "warning" not in world.ok("dibs conflicts", world.root / "nest/main")
