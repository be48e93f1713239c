"""``dibs sync``."""

import os
from pathlib import Path

import pytest

from dibs import Dibs, DibsError, SyncConflict, limits
from tests.support.branches import advice, commit, events, name_of, news, refusal, run, subjects, teammate
from tests.support.world import TOKEN

pytestmark = pytest.mark.usefixtures("origin")
MERGE = "Merge branch 'main' of ../hub"
FIRST_LINE = f"sed -i s/one/MATE/ {TOKEN}"


def state(world):
    files = {
        path: path.read_bytes()
        for path in world.repo.rglob("*")
        if ".git" not in path.parts and path.is_file()
    }
    return files, world.ok("git rev-parse HEAD; git ls-files --stage")


def tell_files_apart(world):
    """Git cannot follow a rename among files that are all alike."""
    world.ok(f"for each in {TOKEN} docs/guide.md; do for n in 1 2 3; do echo $each; done >> $each; done")
    world.ok("git add -A && git commit -qm more && git push -q && git tag start")


def sync(world, *arguments, **options):
    return Dibs(world.repo).sync(*arguments, **options)


@pytest.mark.parametrize(
    ("setting", "history"),
    [
        ("", [MERGE, "mate", "start", "tax"]),
        ("git config pull.rebase true", ["mate", "start", "tax"]),
        ("git config pull.rebase true; git config branch.main.rebase false", [MERGE]),
    ],
)
def test_everyones_lines_are_carried_across_with_their_authors(world, agent, setting, history):
    world.put(TOKEN, "one\n" + "same\n" * 5 + "two\n" + "same\n" * 5 + "three\n")
    world.ok(f"git commit -qa --amend --no-edit && git push -qf; {setting}")
    teammate(world, FIRST_LINE)
    a, b, c = agent(), agent(), agent()
    a.edit(TOKEN, "two", "AAA")
    run(a, f"git add {TOKEN}")
    b.edit(TOKEN, "three", "BBB")
    b.write("new.txt")
    c.write("tax.py")
    run(c, "git add tax.py && git commit -qm tax tax.py")
    assert not run(c, "dibs sync")
    assert world.text(TOKEN).replace("same\n", "") == "MATE\nAAA\nBBB\n"
    assert world.ok(f"git show :{TOKEN}").replace("same\n", "") == "MATE\nAAA\nthree\n"
    assert world.ok("git status --porcelain") == f"MM {TOKEN}\n?? new.txt\n"
    assert sorted(subjects(world))[: len(history)] == history
    blamed = world.ok(f"dibs blame {TOKEN}").splitlines()
    for each, text in ((a, "AAA"), (b, "BBB")):
        assert any(name_of(each) in line and text in line for line in blamed), blamed
        told = news(each)
        assert (name_of(c) in told, TOKEN in told, "undid" in told) == (True, True, False)
    assert name_of(c) in refusal(a, "git reset --soft origin/main")
    assert not events(world, "drop", "take-back")


def test_renames_modes_links_and_line_ends(world):
    world.put(".gitattributes", "*.bat eol=crlf\n")
    world.put("run.bat", "one\r\ntwo\r\nthree\r\n")
    tell_files_apart(world)
    changes = [
        f"git mv {TOKEN} src/key.py",
        "sed -i s/one/MATE/ run.bat docs/guide.md",
        "chmod +x README.md && ln -s README.md link",
        "rm -r app && echo file > app && rm señales.md && mkdir señales.md && echo x > señales.md/a",
    ]
    teammate(world, " && ".join(changes))
    world.ok(f"sed -i s/three/MINE/ {TOKEN} run.bat README.md && mv docs/guide.md guide.md")
    world.ok("echo x > later.txt && git add -N later.txt")
    assert sync(world).method == "fast-forward"
    assert world.text("src/key.py").startswith("one\ntwo\nMINE\n")
    assert world.text("guide.md").startswith("MATE\ntwo\nthree\n")
    assert (world.repo / "run.bat").read_bytes() == b"MATE\r\ntwo\r\nMINE\r\n"
    assert os.readlink(world.repo / "link") == "README.md"
    expected = [
        " M README.md",
        " D docs/guide.md",
        " A later.txt",
        " M run.bat",
        " M src/key.py",
        "?? guide.md",
    ]
    assert world.ok("git status --porcelain").splitlines() == expected
    assert os.access(world.repo / "README.md", os.X_OK)


def test_lines_keep_their_author_in_a_file_that_upstream_renames(world, agent):
    tell_files_apart(world)
    teammate(world, f"git mv {TOKEN} src/key.py")
    a, b = agent(), agent()
    a.edit(TOKEN, "three", "AAA")
    run(b, "dibs sync")
    assert "undid" not in news(a)
    assert "+AAA" in a.shell("dibs diff").stdout


def test_a_file_that_is_too_large_to_keep_is_brought_up_to_date(world):
    world.put("data.bin", bytes(limits.HISTORY_FILE_BYTES + 1))
    world.ok("git add -A && git commit -qm data && git push -q")
    teammate(world, "echo more >> data.bin")
    assert (sync(world).paths, world.ok("git status --porcelain")) == (["data.bin"], "")


def test_a_sparse_checkout_stays_sparse_and_a_hidden_edit_is_carried(world):
    teammate(world, f"sed -i s/one/MATE/ {TOKEN} docs/guide.md")
    world.ok(
        f"git sparse-checkout set src && git update-index --assume-unchanged {TOKEN} && sed -i s/three/3/ {TOKEN}"
    )
    sync(world)
    assert (world.text(TOKEN), (world.repo / "docs").exists()) == ("MATE\ntwo\n3\n", False)
    assert "docs" not in world.ok("git status --porcelain")


def test_a_conflict_changes_nothing_and_names_the_lines_and_their_author(world, agent):
    teammate(world, f"{FIRST_LINE} && echo x > mate.txt")
    a, b = agent(), agent()
    a.edit(TOKEN, "one", "AAA")
    b.edit(TOKEN, "three", "BBB")
    before = state(world)
    done = b.shell("dibs sync")
    assert (done.returncode, state(world)) == (2, before)
    assert f"{TOKEN}, line 1: {name_of(a)}\n" in done.stdout
    [conflict] = world.json("dibs sync --json")["conflicts"]
    assert (conflict["path"], conflict["lines"], conflict["actors"]) == (TOKEN, [[1, 1]], [name_of(a)])
    run(a, advice(done.stdout, "dibs undo").replace("PATH", TOKEN))
    run(b, "dibs sync")
    assert world.text(TOKEN) == "MATE\ntwo\nBBB\n"


@pytest.mark.parametrize("rebase", [False, True])
def test_conflicting_commits_change_nothing(world, agent, rebase):
    teammate(world, FIRST_LINE)
    a = agent()
    commit(a, TOKEN, content="AAA\ntwo\nthree\n")
    a.edit("README.md")
    before = state(world)
    with pytest.raises(SyncConflict, match=f"line 1: {name_of(a)}") as raised:
        sync(world, rebase=rebase)
    assert state(world) == before
    b = agent()
    b.edit(TOKEN, "three", "BBB")
    assert advice(str(raised.value), "dibs sync") == "dibs sync --resolve"
    with pytest.raises(SyncConflict) as raised:
        sync(world, rebase=rebase, resolve=True)
    marked = Path(raised.value.tree, TOKEN)
    assert "<<<<<<<" in marked.read_text()
    marked.write_text("both\ntwo\nthree\n")
    commit(b, "meanwhile.py")
    assert Dibs(world.repo).continue_sync().method == ("rebase" if rebase else "merge")
    assert (world.text(TOKEN), world.ok(f"git show HEAD:{TOKEN}")) == (
        "both\ntwo\nBBB\n",
        "both\ntwo\nthree\n",
    )
    assert {"mate", "meanwhile.py"} <= set(subjects(world))
    assert (sync(world).method, world.text("README.md")) == ("up-to-date", "one\n2\nthree\n")


@pytest.mark.parametrize(
    ("upstream", "local"),
    [
        ("echo theirs > new", "echo mine > new"),
        ("echo theirs > .env", "echo .env > .git/info/exclude && echo mine > .env"),
        ("mkdir new && echo theirs > new/a", "echo mine > new"),
        ("echo theirs > new", "mkdir new && echo mine > new/a"),
        (f"rm {TOKEN}", f"echo mine >> {TOKEN}"),
        (FIRST_LINE, f"rm {TOKEN}"),
        (FIRST_LINE, f"sed -i s/one/staged/ {TOKEN} && git add -u && sed -i s/staged/one/ {TOKEN}"),
    ],
)
def test_nothing_that_is_in_the_way_is_overwritten(world, upstream, local):
    teammate(world, upstream)
    world.ok(local)
    before = state(world)
    with pytest.raises(SyncConflict):
        sync(world)
    assert state(world) == before


@pytest.mark.parametrize(
    ("setting", "ref", "message"),
    [
        ("git branch --unset-upstream", "", "has no upstream"),
        ("git checkout -q --detach", "", "HEAD is detached"),
        ("git remote set-url origin ../gone.git", "", "fetching origin failed"),
        ("", "nowhere", "nowhere names no commit"),
        ("", "--all", "names no commit"),
        ("git fetch -q && git merge -q --no-ff --no-commit origin/main", "", "a merge is in progress"),
        ("git commit -q --allow-empty -m x && git config pull.ff only", "", "dibs sync --merge"),
        ("git config merge.verifySignatures true", "", "no good signature"),
        ("touch .git/index.lock", "", "index.lock"),
        ("touch .git/refs/heads/main.lock", "", "main.lock"),
    ],
)
def test_an_error_is_clear_and_changes_nothing(world, setting, ref, message):
    teammate(world, f"{FIRST_LINE} && touch new && git rm -q README.md")
    world.ok(f"{setting}\nsed -i s/three/MINE/ {TOKEN}")
    before = state(world)
    with pytest.raises(DibsError, match=message):
        sync(world, ref)
    assert state(world) == before


def test_a_named_ref_is_fetched_and_a_flag_overrides_the_settings(world):
    teammate(world, FIRST_LINE, branch="next")
    world.ok("git commit -q --allow-empty -m local && git config pull.ff only")
    synced = world.json("dibs sync --merge --json origin/next")
    assert (synced["method"], synced["paths"]) == ("merge", [TOKEN])


def test_a_rebase_gives_the_commits_that_git_would(world):
    world.ok("echo same > both && git add both && git commit -qm 'also upstream'")
    world.ok(
        "git commit -q --allow-empty -m empty && git mv README.md README && git commit -qm 'subject\n\nbödy'"
    )
    world.ok(
        f"sed -i s/three/3/ {TOKEN} && git commit -qam other --author='O <o@example.com>' --date=2001-01-01"
    )
    teammate(world, f"echo same > both && {FIRST_LINE}")
    world.ok("git fetch -q && git worktree add -q --detach ../git && git -C ../git rebase -q origin/main")
    sync(world, rebase=True)
    log = "git log --format='%T %an %ae %ad %B'"
    assert world.ok(log) == world.ok(log, world.root / "git")


def test_it_waits_for_an_edit_in_flight(world, agent):
    teammate(world, FIRST_LINE)
    agent().begin_edit(TOKEN)
    with pytest.raises(DibsError, match="right now"):
        sync(world)


def git_hook(world, name, text):
    world.put(f".git/hooks/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)


@pytest.mark.parametrize("method", ["merge", "rebase"])
def test_a_kill_while_git_makes_the_commits_changes_nothing(world, method):
    teammate(world, FIRST_LINE)
    world.ok(f"git commit -q --allow-empty -m local && sed -i s/three/MINE/ {TOKEN}")
    git_hook(world, "prepare-commit-msg", f"kill -9 $PPID $(cat {world.root}/pid)")
    before = state(world)
    world.start(f"sh -c 'echo $$ > ../pid; exec dibs sync --{method}'").wait()
    assert (state(world), world.ok("git status --porcelain")) == (before, f" M {TOKEN}\n")
    world.ok("rm .git/hooks/prepare-commit-msg")
    assert sync(world, rebase=method == "rebase").method == method
    assert world.text(TOKEN) == "MATE\ntwo\nMINE\n"


def test_a_save_while_the_commits_are_made_is_carried_too(world):
    teammate(world, FIRST_LINE)
    world.ok("git commit -q --allow-empty -m local")
    git_hook(world, "commit-msg", f"echo SAVED >> {world.repo}/{TOKEN}; echo checked")
    assert sync(world).output == "checked"
    assert world.text(TOKEN) == "MATE\ntwo\nthree\nSAVED\n"


def test_a_hook_that_cleans_up_in_a_merge_meets_no_uncommitted_line(world):
    teammate(world, FIRST_LINE)
    world.ok("git commit -q --allow-empty -m local && echo MINE | tee -a README.md new.txt")
    git_hook(world, "pre-merge-commit", "git checkout -q . && git clean -qfd")
    sync(world)
    assert world.ok("git status --porcelain") == " M README.md\n?? new.txt\n"


def test_no_merge_driver_judges_uncommitted_or_staged_lines(world):
    world.ok("git config merge.theirs.driver 'cp %B %A' && echo '* merge=theirs' > .git/info/attributes")
    teammate(world, FIRST_LINE)
    world.ok(f"sed -i s/three/STAGED/ {TOKEN} && git add -u && echo MINE >> {TOKEN}")
    sync(world)
    assert world.text(TOKEN) == "MATE\ntwo\nSTAGED\nMINE\n"
    assert world.ok(f"git show :{TOKEN}") == "MATE\ntwo\nSTAGED\n"


def strip_outputs(world):
    world.ok(
        "git config filter.strip.clean 'sed s/.OUTPUT//' && echo '* filter=strip' > .git/info/attributes"
    )


def test_what_a_clean_filter_hides_from_git_is_carried(world):
    teammate(world, FIRST_LINE)
    strip_outputs(world)
    assert world.ok(f"sed -i 's/three/& OUTPUT/' {TOKEN} && git add -u && git status --porcelain") == ""
    sync(world)
    assert world.text(TOKEN) == "MATE\ntwo\nthree OUTPUT\n"


def test_a_conflict_with_what_a_filter_hides_has_a_way_on(world):
    teammate(world, FIRST_LINE)
    strip_outputs(world)
    world.ok(f"sed -i 's/one/& OUTPUT/' {TOKEN} && git add -u")
    world.ok(advice(world.exits(2, "dibs sync"), "mv "))
    sync(world)
    assert (world.text(TOKEN)[:4], world.text(f"{TOKEN}.before-sync")[:10]) == ("MATE", "one OUTPUT")


def test_no_uncommitted_byte_enters_gits_objects(world):
    tell_files_apart(world)
    teammate(world, FIRST_LINE)
    world.ok(
        f"git commit -q --allow-empty -m local && mv {TOKEN} key.py && echo SECRET | tee -a key.py id README.md"
    )
    sync(world)
    assert world.text("key.py").startswith("MATE")
    assert "SECRET" not in world.ok("git cat-file --batch-all-objects --batch")


def test_only_files_that_change_are_counted(world):
    teammate(world, f"sed -i s/one/MATE/ {TOKEN} README.md docs/guide.md && touch docs/new.md")
    world.ok("git sparse-checkout set --cone src && sed -i s/one/MATE/ README.md")
    assert sync(world).paths == [TOKEN]
    assert (world.ok("git status --porcelain"), (world.repo / "docs").exists()) == ("", False)


def test_a_staged_rename_and_a_file_with_other_line_ends_get_upstreams_lines(world):
    tell_files_apart(world)
    teammate(world, f"{FIRST_LINE} README.md")
    world.ok(f"git config core.autocrlf true && git mv {TOKEN} key.py && echo MINE >> README.md")
    sync(world)
    assert (world.repo / "README.md").read_bytes() == b"MATE\ntwo\nthree\nMINE\n"
    assert world.ok("git show :key.py").startswith("MATE")
    assert world.sh("git status --porcelain").stdout == f" M README.md\nR  {TOKEN} -> key.py\n"


def test_a_file_is_checked_out_by_the_attributes_that_come_with_it(world):
    teammate(world, "echo '*.bat eol=lf' > .gitattributes")
    sync(world)
    teammate(world, "echo '*.bat eol=crlf' > .gitattributes && echo new > run.bat")
    sync(world)
    assert (world.repo / "run.bat").read_bytes() == b"new\r\n"


def test_a_branch_with_no_commit_gets_its_first(world):
    world.ok("git init -q -b main ../new && cd ../new && git remote add origin ../hub.git && touch mine")
    new = world.root / "new"
    assert Dibs(new).sync("origin/main").method == "fast-forward"
    assert world.ok("git status --porcelain", new) == "?? mine\n"


def test_merges_are_rebased_where_git_is_set_to(world):
    world.ok("git switch -qc side && touch side && git add side && git commit -qm side && git switch -q main")
    world.ok("git merge -q --no-ff --no-edit side && git config pull.rebase merges")
    teammate(world, FIRST_LINE)
    sync(world)
    assert subjects(world, "--first-parent") == ["Merge branch 'side'", "mate", "start"]


def test_commits_that_upstream_has_rewritten_are_not_brought_back(world):
    world.ok("touch dropped && git add dropped && git commit -qm dropped && git push -q")
    world.ok("touch own && git add own && git commit -qm own && git -C ../hub.git branch -f main main~")
    sync(world, rebase=True)
    assert subjects(world) == ["own", "start"]


def test_a_neighbours_commit_during_the_merge_is_merged_too(world):
    teammate(world, FIRST_LINE)
    world.ok("git commit -q --allow-empty -m local")
    neighbour = f"cd {world.repo} && env -u GIT_INDEX_FILE git commit -q --allow-empty -m neighbour"
    git_hook(world, "pre-merge-commit", f"rm {world.repo}/.git/hooks/pre-merge-commit; {neighbour}")
    sync(world)
    assert subjects(world, "--first-parent") == [MERGE, "neighbour", "local", "start"]


def test_lines_in_the_way_of_a_submodules_update_stay_and_have_a_way_on(world):
    world.ok("git config --global protocol.file.allow always && git clone -q . ../library")
    world.ok("git submodule add -q ../library vendor && git commit -qm vendor && git push -q")
    world.ok(f"{FIRST_LINE} && git commit -qam more", world.root / "library")
    teammate(world, "git submodule update -q --init --remote")
    world.ok(f"git config submodule.recurse true && sed -i s/three/MINE/ vendor/{TOKEN}")
    assert "dibs sync COMMIT" in world.exits(1, "dibs sync")
    world.ok("dibs sync $(git -C .. rev-parse HEAD:vendor)", world.repo / "vendor")
    assert world.text(f"vendor/{TOKEN}") == "MATE\ntwo\nMINE\n"


@pytest.mark.parametrize("upstreams", [r"added\nTWO", r"TWO\nadded"])
def test_a_line_that_upstream_has_too_is_not_written_twice(world, upstreams):
    teammate(world, f"sed -i 's/two/{upstreams}/' {TOKEN}")
    world.ok(f"sed -i 's/two/{upstreams.replace('TWO', 'two')}/' {TOKEN}")
    with pytest.raises(SyncConflict):
        sync(world)


def test_a_file_whose_incoming_version_is_staged_stays_as_it_is(world):
    teammate(world, f"{FIRST_LINE} && git rm -q README.md")
    world.ok(f"{FIRST_LINE} && git add -u && git rm -q --cached README.md && sed -i s/MATE/MINE/ {TOKEN}")
    assert sync(world).paths == []
    assert world.ok("git status --porcelain") == f" M {TOKEN}\n?? README.md\n"


def test_a_commit_with_a_path_that_leads_out_of_the_checkout_is_refused(world):
    inner = "$(printf '160000 commit %s\\toutside\\n' $(git rev-parse HEAD) | git mktree)"
    tree = f"$( (git ls-tree HEAD; printf '040000 tree %s\\t..\\n' {inner}) | git mktree)"
    commit_id = world.ok(f"git commit-tree -p HEAD -m odd {tree}").strip()
    with pytest.raises(DibsError, match="invalid path"):
        sync(world, commit_id)
    assert not (world.root / "outside").exists()
