"""Every refusal and notice, met in a real situation and compared with the reviewed text in ``snapshot/``.

After changing a text, run this file with ``--update-snapshots`` and read the difference. A situation follows the
advice that it meets, unless the tests of that feature already do.
"""

import ast
import json
import re
from pathlib import Path
from unittest.mock import patch

import pytest

from dibs import limits
from tests.notices.scene import Scene
from tests.support.branches import add_origin, advice, commit, name_of, news, refusal, run, teammate
from tests.support.processes import announce, serve
from tests.support.world import TEXT, TOKEN, eventually

SNAPSHOT = Path(__file__).with_name("snapshot")
GUIDE, README = "docs/guide.md", "README.md"
SITUATIONS = []
SPEAKERS = (
    "hooks/*.py",
    "guards/*.py",
    "worklog/overwrite/loss_reports.py",
    "branches/loss_reports.py",
    "fleet/hints.py",
)


def situation(function):
    SITUATIONS.append(function)
    return function


def script(code):
    """A command whose effect cannot be foreseen."""
    return f'python3 -c "{code}"'


def unforeseen(command):
    return script(f"import os; os.system({command!r})")


def after(text, colon):
    """Advice that takes the rest of its line."""
    return re.search(f"{colon}: (.*)", text)[1].replace("MESSAGE", "mine")


@situation
def claims(scene, world):
    ana, ben = scene.agents()
    scene.shell(ana, "dibs claim README.md --reason intro")
    scene.agent("CY")
    ana.edit(README)
    text = ben.edit(README, "one", "1").text
    ben.edit(README, "one", "1")
    run(ben, advice(text, "dibs note").replace("MESSAGE", "'Nearly done?'"))
    run(ana, "git commit -qam intro")
    reminder = ana.event("Stop").text
    ben.edit(README, "one", "1")
    scene.shell(ben, "dibs claim README.md", 2)
    scene.shell(ben, f"dibs note --to {name_of(ana)} hello")
    run(ana, advice(reminder, "dibs release"))
    scene.shell(ben, advice(text, "dibs claim").replace("PATH", README))
    assert not ben.edit(README, "one", "1").blocked


@situation
def claims_on_commits(scene, world):
    world.ok("dibs hook install pre-commit")
    ben = scene.agent("BEN")
    ben.edit(README)
    ben.edit(GUIDE)
    world.ok("dibs claim README.md --agent alice")
    scene.shell(ben, "dibs commit -m mine", 2)
    text = scene.shell(ben, "git add -A && git commit -qm mine", 1)
    run(ben, advice(text, "git restore").replace("PATH", README) + " && git commit -qm mine")
    assert world.ok("git status -s") == " M README.md\n"
    world.ok("dibs pause")
    ben.edit(README, "one", "1")
    assert ben.edit(README, "three", "3").text == ""
    scene.add("alice runs dibs notes", world.ok("dibs notes --agent alice"))
    scene.shell(ben, "git commit -qam rest")


@situation
def claims_changing_hands(scene, world):
    world.put(".dibs/config.json", '{"shared": ["README.md"]}')
    ana, ben = scene.agents()
    scene.shell(ana, "dibs claim README.md docs --resource test-db")
    scene.shell(ben, "dibs check test-db", 2)
    scene.shell(ana, "dibs check test-db")
    scene.shell(ben, "dibs claim docs --timeout 1s", 2)
    scene.shell(ana, f"dibs handoff docs --to {name_of(ben)}")
    news(ben)
    world.ok(f"dibs release --force {name_of(ben)} --agent lead")
    news(ben)
    helper = scene.agent("HELPER", parent=ana)
    world.ok(f"dibs note --to {name_of(helper)} hello --agent lead")
    helper.end()
    news(ana)
    scene.shell(ben, f"dibs note --to {name_of(helper)} hello && dibs note --to nobody hello")


@situation
def a_script_crosses_a_claim(scene, world):
    ana, ben = scene.agents()
    run(ana, "dibs claim docs")
    text = ben.bash(script(f"open({GUIDE!r}, 'a').write('more')")).text
    assert ben.bash(script(f"open({GUIDE!r}, 'a').write('more')")).text == ""
    run(ben, advice(text, "dibs note").replace("MESSAGE", "'It was a generator.'"))
    news(ana)


@situation
def locks(scene, world):
    ana, ben = scene.agents()
    _, call = ana.begin_edit(README)
    ben.edit(README)
    ana.finish(call)
    assert not ben.edit(README).blocked
    world.put(".pre-commit-config.yaml", "repos: []")
    _, call = ana.begin("Bash", command="git commit -m mine")
    ben.edit(GUIDE)
    edited = world.text(README)
    world.put(README, TEXT)
    ben.read(README)
    assert ben.read(README).text == ""
    world.put(README, edited)
    ana.finish(call)
    assert ben.read(README).text + ben.edit(GUIDE).text == ""


@situation
def overwrites(scene, world):
    ana, ben = scene.agents()
    ana.edit(README, "one", "1")
    scene.shell(ben, advice(ben.write(README, TEXT + "four\n").text, "dibs merge"))
    assert world.text(README) == "1\ntwo\nthree\nfour\n"
    ana.edit(GUIDE)
    ben.write(GUIDE, "one\nTWO\nthree\n")
    scene.shell(ben, f"dibs merge {GUIDE}", 2)
    assert not ben.write(GUIDE, "one\nTWO\nthree\n").blocked
    run(ana, advice(news(ana), "dibs restore"))
    assert "TWO" in world.ok(advice(news(ben), "dibs history show"))
    run(ana, f"rm {TOKEN}")
    ben.write(TOKEN)


@situation
def work_is_undone(scene, world):
    ana, ben = scene.agents()
    helper = scene.agent("HELPER", parent=ana)
    helper.edit(README)
    helper.end()
    world.put(GUIDE, "the person's\n")
    text = ben.bash(unforeseen("git reset -q --hard")).text
    news(ana)
    run(ben, " && ".join(re.findall("`(dibs restore.*?)`", text)))
    assert (world.text(README), world.text(GUIDE)) == ("one\n2\nthree\n", "the person's\n")
    for number in range(6):
        ana.write(f"new/{number}.txt")
    world.ok("rm -r new")
    ana.event("Stop")
    version = world.json("dibs history new/0.txt --json")[0]["id"]
    run(ana, f"dibs restore {version}")
    assert world.text("new/0.txt") == "mine\n"


@situation
def work_is_parked(scene, world):
    ana, ben = scene.agents()
    ana.edit(README)
    run(ben, unforeseen("git stash -q"))
    news(ana)
    run(ben, "git stash pop -q")
    assert world.text(README) == "one\n2\nthree\n"
    world.ok(
        "git worktree add -q ../side -b side && cd ../side && echo a > x && git add x && git commit -qm a"
    )
    commit(ben, "x")
    ben.shell("git rebase --autostash side")
    news(ana)
    ana.bash("git rebase --abort")
    run(ben, "git rebase --abort")
    assert world.text(README) == "one\n2\nthree\n"


@situation
def work_in_progress(scene, world):
    ana, ben = scene.agents()
    ana.write("calc.py", "total = sum(\n")
    ben.bash("python3 -B calc.py")
    ben.edit("calc.py", "sum(", "0")
    news(ana)


@situation
def discarding(scene, world):
    ana, ben = scene.agents()
    ana.edit(README)
    ana.write("theirs.txt")
    refusal(ben, "git reset --hard")
    run(ben, advice(refusal(ben, "git stash"), "dibs try").replace("COMMAND", "test ! -e theirs.txt"))
    ben.edit(GUIDE)
    ben.write("mine.txt")
    for command in (
        "git reset --hard",
        "git restore .",
        "git clean -fd",
        "git switch -f -c x",
        "git stash -u",
    ):
        refusal(ben, command)
    ben.edit(README, "one", "1")
    scene.shell(ben, after(refusal(ben, "git restore README.md"), "that you share"))
    ana.end()
    scene.shell(ben, advice(refusal(ben, "git restore README.md"), "dibs adopt"))
    run(ben, "git restore README.md")
    world.put(TOKEN, "the person's\n")
    refusal(ben, "git restore .")
    run(ben, advice(run(ben, "git restore ."), "dibs restore"))
    assert world.text(TOKEN) == "the person's\n"


@situation
def going_to_another_commit(scene, world):
    world.ok(f"echo more | tee -a {GUIDE} >> {TOKEN} && git commit -qam more")
    ana, ben = scene.agents()
    ana.edit(README)
    refusal(ben, "git reset --hard HEAD~")
    ana.edit(GUIDE)
    refusal(ben, "git reset --hard HEAD~")
    refusal(ben, "git checkout HEAD~ -- .")


@situation
def sweeping_up(scene, world):
    ana, ben = scene.agents()
    ana.edit(README)
    ben.edit(GUIDE)
    for command in ("git add -A", "git commit -am mine", "git commit -a --amend --no-edit"):
        refusal(ben, command)
    ben.edit(README, "one", "1")
    refusal(ben, "git commit -am mine")
    refusal(ben, "git add README.md")
    run(ben, "git add README.md")
    news(ana)


@situation
def during_a_merge(scene, world):
    world.ok(f"git switch -qc side && echo a > {TOKEN} && git commit -qam a && git switch -q main")
    world.ok(f"echo b > {TOKEN} && git commit -qam b")
    ana, ben = scene.agents()
    ana.edit(README)
    ben.shell("git merge side")
    refusal(ben, "git commit -am merged")
    refusal(ben, "git reset --hard")
    run(ana, "git add README.md")
    refusal(ben, "git reset --hard")
    run(ana, "git restore --staged README.md")
    run(ana, advice(refusal(ana, "git merge --abort"), "dibs note").replace("MESSAGE", "'May I?'"))
    run(ana, "git merge --abort")
    assert ben.shell(advice(news(ben), "git merge")).returncode == 1
    run(ben, "git merge --abort")
    run(ana, "git commit -qm readme -- README.md")
    ben.shell("git rebase side")
    ana.edit(GUIDE)
    refusal(ben, "git rebase --abort")


@situation
def stashes(scene, world):
    world.put(TOKEN, "the person's\n")
    world.ok("git stash -q")
    ana, ben = scene.agents()
    refusal(ben, "git stash drop")
    run(ben, advice(run(ben, "git stash drop -q"), "git stash apply"))
    assert world.text(TOKEN) == "the person's\n"
    for agent, name in ((ben, GUIDE), (ana, README)):
        agent.edit(name)
        run(agent, f"git stash -q -- {name}")
    run(ben, after(refusal(ben, "git stash pop"), "Name your own"))
    _, call = ana.begin("Bash", command="make test; git stash pop")
    refusal(ben, f"git stash -q -- {GUIDE}")
    world.ok("git stash pop")
    ana.finish(call)
    run(ben, f"git stash -q -- {GUIDE}")


@situation
def switching(scene, world):
    world.ok("git switch -qc side && git commit -q --allow-empty -m side && git switch -q main")
    ana, ben = scene.agents()
    ana.edit(README)
    refusal(ben, "git switch side")
    run(ben, "git switch side")
    news(ana)
    refusal(ana, "git commit -qam mine")
    run(ben, "git switch main")
    news(ana)
    _, call = ana.begin("Bash", command="make test && git commit -qam mine")
    refusal(ben, "git switch -qc new")
    run(ben, "git switch -qc new")
    world.ok("git commit -qam mine")
    ana.finish(call)


@situation
def branches_of_their_own(scene, world):
    add_origin(world)
    ana, ben = scene.agents()
    commit(ana, "tax.py")
    ben.edit(GUIDE)
    for command in ("git checkout --detach", "git push -q"):
        refusal(ben, command)
    run(ben, "git push -q")
    news(ana)
    run(ben, "dibs commit --branch soup -m soup")
    for command in ("git commit -m soup", "git push", "gh pr create --fill"):
        refusal(ben, command)
    for command in ("git pull", "git rebase origin/main", "git reset HEAD~1", "git revert HEAD"):
        refusal(ben, command)
    ben.event("SessionStart", source="compact")
    ana.bash("git status")


@situation
def dropping_commits(scene, world):
    add_origin(world)
    ana, ben = scene.agents()
    commit(ana, "tax.py")
    run(ana, "git push -q")
    for command in (
        "git reset --hard HEAD~",
        "git push -f origin HEAD~:main",
        "git commit -q --amend -m mine",
    ):
        refusal(ben, command)
    run(ben, unforeseen("git reset -q --hard HEAD~"))
    run(ben, unforeseen("git push -qf"))
    run(ana, advice(news(ana), "git cherry-pick"))
    run(ana, "git commit -q --allow-empty -m more && git branch side && git reset -q HEAD~")
    refusal(ben, "git branch -D side")
    run(ben, "git branch -D side")
    commit(ana, "rate.py")
    run(ben, unforeseen("git reset -q HEAD~"))
    news(ana)


@situation
def taking_back_commits(scene, world):
    world.ok("git worktree add -q ../side -b side")
    ana, ben = scene.agent("ANA"), scene.agent("BEN", world.root / "side")
    commit(ben, GUIDE)
    commit(ana, "tax.py")
    refusal(ben, "git reset -q --soft main && git commit -qm squashed")
    cy = scene.agent("CY")
    run(ben, "git merge -q --no-edit main && git update-ref refs/heads/main HEAD")
    cy.edit(README)
    run(cy, advice(refusal(cy, "git commit -qam stale"), "git diff"))
    run(cy, "git commit -qam readme")
    commit(ana, "rate.py")
    world.ok("git read-tree HEAD~")
    refusal(cy, "git commit -qm stale")
    cy.bash(unforeseen("git commit -qm stale"))
    news(ana)


@situation
def worktrees(scene, world):
    world.put("db/001_users.sql", "users\n")
    world.ok("git add -A && git commit -qm db && git worktree add -q ../side -b side")
    ana, ben = scene.agent("ANA", world.root / "side"), scene.agent("BEN")
    ana.edit(README)
    ana.edit(GUIDE)
    ana.write("db/002_coupons.sql")
    scene.shell(ben, "dibs claim docs")
    run(ben, advice(ben.edit(README, "two", "TWO").text, "dibs note").replace("MESSAGE", "'Which is it?'"))
    ben.write("db/002_refunds.sql")
    ana.event("Stop")
    assert "dibs note" not in ben.edit(GUIDE, "two", "TWO").text
    scene.shell(ben, "dibs conflicts", 2)
    refusal(ben, "git worktree remove -f ../side")
    run(ana, "git commit -qam mine && git clean -qf")
    refusal(ben, "git worktree remove ../side")
    ana.edit(TOKEN)
    run(ben, unforeseen("git worktree remove -f ../side"))
    ana.cwd = world.repo
    news(ana)


@situation
def own_lines(scene, world):
    ana, ben = scene.agents()
    ana.edit(README, "two", "two apples")
    ben.edit(README, "two apples", "two pears")
    text = scene.shell(ben, "dibs commit -m mine", 2)
    run(ben, f"dibs commit -m both {advice(text, '--with')}")
    ana.edit(GUIDE)
    world.ok(f"dibs undo {name_of(ana)} --yes")
    news(ana)


@situation
def upstream(scene, world):
    add_origin(world)
    teammate(world, "echo four >> README.md")
    ana, ben = scene.agents()
    ana.edit(README, "one", "1")
    text = ben.bash("git pull --ff-only").text
    assert ben.bash("git pull --ff-only").text == ""
    run(ben, advice(text, "dibs sync"))
    news(ana)
    assert world.text(README) == "1\ntwo\nthree\nfour\n"


@situation
def lessons_and_limits(scene, world):
    world.ok("dibs lesson add 'Keys rotate' --body 'Never cache a token.' --paths src/auth")
    ben = scene.agent("BEN")
    ben.edit(TOKEN)
    count = limits.UNTRACKED_FILES + 1
    ben.bash(script(f"import os; os.mkdir('out'); [open(f'out/{{n}}', 'w') for n in range({count})]"))
    world.put(".gitignore", "out\n")
    assert ben.bash("make").text == ""
    (world.repo / ".git/index").write_text("damaged")
    refusal(ben, "git reset --hard")


@situation
def reduced_protection(scene, world):
    ana, ben = scene.agents()
    ana.edit(README)
    with patch.object(limits, "HOOK_SECONDS", 0):
        ben.write(README)
    world.ok("cd .git/dibs/local && rm -r calls && touch calls")
    ben.edit(GUIDE)
    world.ok("cd .git/dibs/local && rm calls && rm -r logs && touch logs")
    ben.edit(TOKEN)
    world.ok("rm .git/dibs/local/logs")
    world.put(".git/dibs/config.json", json.dumps({"store": f"postgresql:///team?host={world.root}/none"}))
    with patch("dibs.store.postgres._LEAST_WAIT", 30):  # or a slow machine would give a timeout as the reason
        ben.edit(TOKEN, "one", "1")
        assert ben.edit(TOKEN, "three", "3").text == ""


@situation
def overlapping_commands(scene, world):
    ana, ben = scene.agents()
    commit(ana, "tax.py")
    ana.edit(README)
    world.ok("dibs claim docs --agent alice")
    running = [(each, each.begin("Bash", command="make")[1]) for each in (ben, scene.agent("CY"))]
    world.ok(f"git reset -q --hard HEAD~ && echo more >> {GUIDE}")
    for each, call in running:
        each.finish(call)
    news(ana)
    scene.add("alice runs dibs notes", world.ok("dibs notes --agent alice"))
    scene.shell(ben, "dibs commit -m mine", 2)
    commit(ana, "rate.py")
    world.ok("git reset -q HEAD~")
    ana.event("Stop")


@situation
def binary_files(scene, world):
    ana, ben = scene.agents()
    run(ana, r"printf '\0a' > logo.png")
    refusal(ben, r"printf '\0b' > logo.png")
    run(ben, r"printf '\0b' >> logo.png")
    scene.shell(ben, "dibs commit -m mine", 2)


@situation
def a_rebase_stops(scene, world):
    world.ok("git switch -qc side && echo a > tax.py && git add -A && git commit -qm a && git switch -q main")
    ana, ben = scene.agents()
    commit(ana, "tax.py", content="b\n")
    ben.shell("git rebase side")
    text = refusal(ben, "git rebase --skip")
    ben.write("tax.py", "a\nb\n")
    run(ben, f"git add tax.py && GIT_EDITOR=true {advice(text, 'git rebase')}")
    assert (world.ok("git show HEAD:tax.py"), news(ana)) == ("a\nb\n", "")


@situation
def sync_meets_a_conflict(scene, world):
    add_origin(world)
    teammate(world, "sed -i s/two/TWO/ README.md")
    ana, ben = scene.agents()
    ana.edit(README)
    run(ana, advice(scene.shell(ben, "dibs sync", 2), "dibs undo").replace("PATH", README))
    commit(ben, README)
    scene.shell(ben, "dibs sync", 2)


@situation
def stale_after_a_pull(scene, world):
    add_origin(world)
    teammate(world, "sed -i s/two/TWO/ README.md docs/guide.md")
    ana, ben = scene.agents()
    ben.read(README)
    ben.read(GUIDE)
    run(ana, "git pull -q")
    run(ben, advice(ben.write(README, TEXT + "four\n").text, "dibs merge"))
    assert world.text(README) == "one\nTWO\nthree\nfour\n"
    ben.bash(script(f"open({GUIDE!r}, 'w').write({TEXT + 'four'!r})"))
    ana.edit(README, "four\n", "")
    news(ben)


@situation
def stale_after_an_own_commit(scene, world):
    ana = scene.agent("ANA")
    ana.read(README)
    ana.edit(README)
    world.ok("git commit -qam everything")
    run(ana, advice(ana.write(README, TEXT + "four\n").text, "dibs merge"))
    assert world.text(README) == "one\n2\nthree\nfour\n"


@situation
def waiting_in_line(scene, world):
    ana, ben = scene.agents()
    run(ana, "dibs claim docs")
    world.ok("dibs claim src --agent alice")
    waiter = world.start("dibs claim docs app --wait --agent alice")
    eventually(lambda: list(world.state.glob("waiters/*.json")))
    news(ana)
    scene.shell(ben, "dibs claim app", 2)
    scene.shell(ana, "dibs claim src --wait", 2)
    ben.write("src/new.py")
    ben.edit(README)
    world.ok("dibs claim README.md --agent carol")
    scene.shell(ben, "dibs undo --mine", 2)
    scene.shell(ana, "dibs release")
    assert waiter.wait(60) == 0


@situation
def ignored_files(scene, world):
    world.put(".gitignore", ".env\nvar/\n")
    world.ok("git add -A && git commit -qm ignore")
    world.put(".env", "KEY=1\n")
    for name, size in (("monday", 60), ("tuesday", 70), ("year", 200)):
        world.put(f"var/{name}.sql", "x" * size)
    ana, ben = scene.agents()
    ana.write(".env", "KEY=\n")
    run(ana, advice(ana.bash(unforeseen("rm .env")).text, "dibs restore"))
    ben.bash("echo plan > var/plan")
    ana.bash(unforeseen("rm var/plan"))
    ben.event("Stop")
    with patch.object(limits, "REPLACED_FILE_BYTES", 100):
        ana.bash("rm -r var")
    with patch.multiple(limits, REPLACED_FILE_BYTES=100, REPLACED_BYTES=100, IGNORED_FILE_BYTES=10):
        for _ in range(2):
            ana.bash("git clean -fdx")


@situation
def large_files(scene, world):
    ana = scene.agent("ANA")
    with patch.multiple(limits, HISTORY_FILE_BYTES=20, REPLACED_FILE_BYTES=30):
        ana.bash("seq 100 > all.txt")
    world.ok("rm all.txt")
    ana.event("Stop")
    with patch.multiple(limits, UNTRACKED_FILES=2, REMOVED_FILES=200):
        ana.bash(unforeseen("mkdir many && cd many && seq 201 | xargs touch"))
        ana.bash("git clean -fdq")
    with patch("dibs.textdiff.edits._LINES_TOKENIZED", 0):
        ana.edit(GUIDE)
        scene.agent("BEN").write(GUIDE, TEXT)


@situation
def gits_own_folder(scene, world):
    ana, ben = scene.agents()
    ana.bash("rm -rf .git")
    ben.begin("Bash", command="git commit --allow-empty -m wait")
    world.put(".git/index.lock", "")
    ana.bash("rm .git/index.lock")


@situation
def processes_and_packages(scene, world):
    ana, ben = scene.agents()
    world.put(".git/info/exclude", "node_modules/\n")
    world.put("node_modules/left/index.js", "")
    anas = serve(world, ana)
    announce(ben, f"kill {anas.pid} {ana.process.pid} {ben.process.pid}")
    bens = serve(world, ben, anas.word)
    for command in (f"fuser -k {anas.port}/tcp", *[f"pkill -f {anas.word}"] * 2, "npm ci", "npm ci"):
        announce(ben, command)
    ben.bash(f"echo port {anas.port} is in use; false")
    ana.event("Stop")
    for whose, server in (("ANAS", anas), ("BENS", bens)):
        scene.rename(server.name, "node")
        scene.rename(server.word, "shop")
        scene.rename(server.pid, f"{whose}_PID")
        scene.rename(server.port, f"{whose}_PORT")
    for agent in (ana, ben):
        scene.rename(agent.process.pid, "HOST_PID")
    scene.rename(int(ben.shell("dibs run docs -- printenv DIBS_PORT").stdout), "FREE_PORT")


@situation
def one_side_of_a_conflict(scene, world):
    world.put("menu.txt", "".join(f"{number}\n" for number in range(20)))
    world.ok("git add -A && git commit -qm menu")
    ana, ben = scene.agent("ANA"), scene.agent("BEN", world.worktree())
    run(ana, "sed -i 's/^2$/soup/; s/^15$/pie/' menu.txt && git commit -qam 'soup and pie'")
    ben.bash("sed -i 's/^2$/salad/' menu.txt && git commit -qam salad; git merge main")
    for _ in range(2):
        ben.bash("git checkout --ours menu.txt")
    ana.event("Stop")


@pytest.mark.parametrize("play", SITUATIONS, ids=lambda play: play.__name__)
def test_what_is_said(world, pytestconfig, play):
    scene = Scene(world)
    play(scene, world)
    reviewed = SNAPSHOT / f"{play.__name__}.txt"
    if pytestconfig.getoption("update_snapshots"):
        reviewed.write_text(scene.transcript())
    assert scene.transcript() == reviewed.read_text()
    assert len(world.faults()) == (play is reduced_protection)


def test_every_text_of_the_hooks_is_in_the_snapshot():
    reviewed = "".join(path.read_text() for path in SNAPSHOT.iterdir())
    sources = (path for pattern in SPEAKERS for path in Path(limits.__file__).parent.glob(pattern))
    assert [phrase for path in sources for phrase in phrases_in(path) if phrase not in reviewed] == []


def phrases_in(source):
    """The stretches of four words or more in a module's strings, apart from its docstrings."""
    nodes = list(ast.walk(ast.parse(source.read_text())))
    docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    parts = (part for text in texts if isinstance(text, str) for part in re.split(r"\n|\{\}", text))
    return [part.strip() for part in parts if len(part.split()) >= 4]
