"""The same refusals, and the same freedom, however git is configured and whichever version it is."""

import shutil
import time

import pytest

from dibs import limits
from dibs.git import run
from dibs.git.repo import discover
from tests.support.agent import Agent
from tests.support.conda import use_git
from tests.support.world import TOKEN, eventually

ROUTES = "src/api/routes.py"
ATTRIBUTE = "echo '*.py {}' > .gitattributes"
FILTER = (
    ATTRIBUTE.format("filter=f") + " && git config filter.f.clean '{}' && git config filter.f.smudge '{}'"
)
TO_CRLF = "sed -i 's/$/\\r/' src/*/*.py"
# The git, the flags of `git init`, and what is done before the first commit and after it.
SETUPS = {
    "oldest": ("oldest", "", "", ""),
    "oldest, SHA-256": ("oldest", "--object-format=sha256", "", ""),
    "oldest, sparse": ("oldest", "", "", "git sparse-checkout init --cone && git sparse-checkout set src"),
    "oldest, autocrlf": ("oldest", "", "git config core.autocrlf true", "rm -r src && git checkout src"),
    "reftable, SHA-256": ("recent", "--ref-format=reftable --object-format=sha256", "", ""),
    "no executable bits": ("oldest", "", "git config core.fileMode false && chmod +x src/*/*.py", ""),
    "sparse index": ("recent", "", "", "git sparse-checkout set --sparse-index src"),
    "LFS": ("recent", "", "git lfs install --local && git lfs track '*.py'", ""),
    "a filter": ("recent", "", FILTER.format("tr a-z b-za", "tr b-za a-z"), ""),
    "a filter that drops lines": ("recent", "", FILTER.format("sed /^output/d", "cat"), ""),
    "autocrlf, LF on disk": ("recent", "", "git config core.autocrlf yes", ""),
    "normalised, CRLF on disk": ("recent", "", f"{ATTRIBUTE.format('text')} && {TO_CRLF}", ""),
}


class Editor(Agent):
    def edit(self, name, old="two", new="2"):
        """Like an editor, this keeps the file's line ends."""
        path = self.cwd / name
        new = new.replace("\n", "\r\n") if b"\r\n" in path.read_bytes() else new

        def act():
            path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))

        return self.use("Edit", act, file_path=str(path), old_string=old, new_string=new)


def remake(world, version, flags="", before="", after=""):
    use_git(world.env, version)
    shutil.rmtree(world.repo / ".git")
    steps = [f"git init -q -b main {flags}", before, "git add -A && git commit -qm start", after]
    world.ok(" && ".join(filter(None, steps)))
    return world.agent(kind=Editor), world.agent(kind=Editor)


@pytest.fixture(params=SETUPS)
def pair(request, world):
    yield remake(world, *SETUPS[request.param])
    assert world.faults() == []


def passes(heard):
    assert not heard.blocked, heard.text
    return heard.text


@pytest.mark.full
def test_uncommitted_lines_are_defended_and_committed_ones_are_not(world, pair):
    a, b = pair
    b.edit(TOKEN, "two", "from b\noutput 1")
    for command in ("git reset --hard", "git commit -am all", "git stash", f"git checkout -- {TOKEN}"):
        assert a.bash(command).blocked, command
    passes(b.bash(f"git add {TOKEN}"))
    assert a.bash("git commit -m staged").blocked
    passes(b.bash("git commit -qm b"))
    a.read(TOKEN)
    a.edit(TOKEN, "three", "from a")
    assert b.bash("git reset --hard").blocked
    listed = world.ok("dibs changes")
    assert (a.label in listed, b.label in listed, "person" in listed) == (True, False, False), listed
    passes(a.bash("git commit -qam a"))
    a.bash("sed -i s/one/again/ src/*/*.py")
    passes(a.bash("git stash -q && git stash pop -q"))
    assert b.bash("git checkout .").blocked
    passes(a.bash("git checkout -q ."))
    assert "from b" in world.text(TOKEN)
    told = b.read(TOKEN).text
    assert "undid" not in told or "output" not in world.text(TOKEN), told


@pytest.mark.full
@pytest.mark.parametrize("setup", [name for name in SETUPS if "crlf" in name.lower()])
def test_line_ends_that_git_ignores_are_nobodys_change(world, setup):
    a, b = remake(world, *SETUPS[setup])
    b.bash(f"printf 'b\\nb\\r\\n' >> {TOKEN}")
    passes(b.bash("git commit -qam mixed"))
    a.read(TOKEN)
    a.edit(TOKEN, "one", "from a")
    passes(a.bash("git commit -qam a"))
    passes(a.bash(f"rm {ROUTES}"))
    passes(a.bash(f"git checkout {ROUTES}"))
    b.edit(TOKEN, "two", "from b")
    world.ok("git stash -q && git stash pop -q")
    assert b.label in a.bash("git reset --hard").text
    passes(b.bash("git reset --hard"))


@pytest.mark.full
def test_each_commits_and_undoes_its_own_lines(world, pair):
    a, b = pair
    before = (world.repo / TOKEN).read_bytes()
    a.edit(TOKEN, "one", "from a")
    b.edit(TOKEN, "three", "from b")
    world.put(".git/hooks/pre-commit", f"#!/bin/sh\ngit rev-parse HEAD && ! grep 'from b' {TOKEN}").chmod(
        0o755
    )
    for agent, command in ((a, "dibs commit -m a"), (b, "dibs undo --mine")):
        done = agent.shell(command)
        assert done.returncode == 0, done.stdout + done.stderr
    assert (world.repo / TOKEN).read_bytes() == before.replace(b"one", b"from a")
    assert world.ok("git diff HEAD --stat 2>/dev/null") == ""


@pytest.mark.full
def test_a_binary_file_and_a_squash(world, pair):
    a, b = pair
    b.bash(f"printf 'b\\0' > {TOKEN} && git add {TOKEN}")
    assert a.bash("git commit -m staged").blocked
    time.sleep(1)  # commits are dated in whole seconds
    passes(b.bash("git commit -qm b"))
    a.read(TOKEN)
    passes(a.bash(f"printf 'a\\0' >> {TOKEN}"))
    passes(a.bash(f"git restore {TOKEN}"))
    a.edit(ROUTES)
    passes(a.bash("git commit -qam a"))
    if a.bash("git reset -q HEAD~2").blocked:  # once, as it takes in a live actor's commit
        passes(a.bash("git reset -q HEAD~2"))
    passes(a.bash("git commit -qam squashed"))


@pytest.mark.full
def test_a_staged_version_can_be_restored_as_it_was_on_disk(world, pair):
    a, _ = pair
    world.ok(
        f"sed -i s/two/staged/ {TOKEN} && git add {TOKEN} && cp {TOKEN} ../staged && sed -i s/staged/x/ {TOKEN}"
    )
    assert a.bash("git reset --hard").blocked
    passes(a.bash("git reset --hard"))
    kept = []
    for version in world.json(f"dibs history {TOKEN} --json"):
        world.ok(f"dibs restore {version['id']}")
        kept.append((world.repo / TOKEN).read_bytes())
    assert (world.root / "staged").read_bytes() in kept


@pytest.mark.full
@pytest.mark.parametrize("version", ["oldest", "recent"])
@pytest.mark.parametrize("flag", ["assume-unchanged", "skip-worktree"])
def test_a_hidden_edit_is_defended_exactly_where_git_would_take_it(world, version, flag):
    a, b = remake(world, version, after=f"git update-index --{flag} {TOKEN}")
    b.edit(TOKEN, "two", "from b")
    commands = [
        *("git reset --hard", "git checkout .", f"git restore {TOKEN}", "git checkout -f", "git stash"),
        *("git stash -- src", "git add -A", f"git add {TOKEN}", "git commit -am x", "git commit -m x src"),
    ]
    a.edit(ROUTES)
    for number, command in enumerate(commands):
        copy = shutil.copytree(world.repo, world.root / str(number), ignore=shutil.ignore_patterns("dibs"))
        world.sh(command, copy)
        takes_it = "from b" not in (copy / TOKEN).read_text() or "from b" in world.ok(
            f"git show :{TOKEN}", copy
        )
        heard, call = a.begin("Bash", command=command)
        a.finish(call)
        assert heard.blocked == takes_it, (command, heard.text)
    assert b.label in world.ok("dibs changes")
    b.edit("README.md")
    assert b.shell("dibs commit -m b").returncode == 0
    assert world.ok("git show --format= --name-only") == "README.md\n"


@pytest.mark.full
def test_the_persons_hidden_edit_is_not_taken_for_safe_in_a_stash(world):
    a, _ = remake(
        world, "recent", after=f"git update-index --assume-unchanged {TOKEN} && echo mine >> {TOKEN}"
    )
    passes(a.bash("git stash"))
    a.edit(ROUTES)
    assert TOKEN in a.bash("git stash").text
    assert "mine" in world.text(TOKEN)


@pytest.mark.full
@pytest.mark.parametrize("setup", ["LFS", "oldest"])
def test_a_file_that_is_too_large_to_keep_is_its_last_writers(world, setup):
    a, b = remake(world, *SETUPS[setup])
    b.bash(f"truncate -s {limits.HISTORY_FILE_BYTES + 1} {TOKEN}")
    assert a.bash("git commit -qam all").blocked
    passes(b.bash("git commit -qam b"))
    for command in ("git checkout -q .", "git commit -qam a"):
        passes(a.bash(f"echo more >> {TOKEN}"))
        assert b.bash("git reset --hard").blocked
        passes(a.bash(command))


@pytest.mark.full
def test_lfs_is_never_asked_to_fetch(world):
    asked = world.root / "asked"
    agent = f"git config lfs.customtransfer.t.path touch && git config lfs.customtransfer.t.args {asked}"
    after = (
        f"{agent} && git config lfs.https://127.0.0.1:1/.standalonetransferagent t && rm -r .git/lfs/objects"
    )
    before = "git lfs install --local && git lfs track '*.py' && git config -f .lfsconfig lfs.url https://127.0.0.1:1/"
    before += f" && echo unique >> {TOKEN}"  # or `git status` may store its object again, from an equal file
    remake(world, "recent", before=before, after=f"{after} && rm {TOKEN}")
    assert TOKEN in world.ok("dibs changes")
    assert not asked.exists()
    world.sh(f"git cat-file --filters HEAD:{TOKEN}")
    assert asked.exists(), "git itself would have"


@pytest.mark.full
@pytest.mark.parametrize(
    "spelling",
    [
        "true",
        "sed -i 's/bare = true/Bare = yes ; a comment/' config",
        "sed -i 's/bare = true/bare/' config",
        "git -C ../../w1 sparse-checkout set src",
    ],
)
def test_a_bare_repository_is_no_checkout(world, spelling):
    remake(world, "recent", after="git clone -q --bare . ../b/.git && git -C ../b worktree add -q ../w1 main")
    world.ok(spelling, world.root / "b/.git")
    assert discover(str(world.root / "w1")).other_checkouts() == []
    assert "left out" not in world.ok("dibs conflicts", world.root / "w1")


def test_submodules_are_found_however_their_paths_are_written(world):
    world.put(".gitmodules", '[submodule "a"]\n\tPath = "lib/a b" # quoted\n[other]\n\tpath = docs\n')
    assert discover(str(world.repo)).submodules() == ["lib/a b"]


@pytest.mark.full
@pytest.mark.parametrize(
    ("version", "flags", "before"),
    [("recent", "--ref-format=reftable", ""), ("oldest", "", "git config core.preferSymlinkRefs true")],
)
def test_the_branch_is_followed_and_an_ordinary_edit_starts_no_git(
    world, monkeypatch, version, flags, before
):
    a, _ = remake(world, version, flags, before, after="git worktree add -q ../other && git switch -qc first")
    repo = discover(str(world.repo))
    for command, branch in (
        ("true", "first"),
        ("git switch -q --detach", "HEAD"),
        ("git switch -q main", "main"),
    ):
        world.ok(command)
        assert repo.branch() == branch
    eventually(lambda: repo.head_version() == repo.head_version())  # once the files' times have settled
    version = repo.head_version()
    world.ok("git commit -q --allow-empty -m next")
    eventually(lambda: repo.head_version() == repo.head_version())
    assert repo.head_version() != version
    time.sleep(0.05)  # a file that has only just been written is not trusted
    a.edit(TOKEN, "one", "1")
    monkeypatch.setattr(run, "subprocess", None)
    passes(a.edit(TOKEN))
    assert world.faults() == []


@pytest.mark.full
@pytest.mark.parametrize(("version", "flags"), [("recent", "--ref-format=reftable"), ("oldest", "")])
def test_a_commit_that_hides_edits_frees_the_checkout_once_it_has_landed(world, version, flags):
    a, b = remake(world, version, flags, before="touch .lintstagedrc")
    a.begin("Bash", command="git commit --allow-empty -m x && make test")
    assert b.edit(TOKEN).blocked
    world.ok("git commit -q --allow-empty -m x")
    passes(b.edit(TOKEN))
