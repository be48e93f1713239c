"""For one agent alone, ``dibs sync`` leaves what ``git pull`` would."""

import zlib
from dataclasses import replace

import pytest

from tests.like_git.changes import FILES, Changes
from tests.like_git.setups import SETUPS, SUBMODULE, Setup, attributes, config, every_setup, hook, put, script
from tests.like_git.twins import Unwatched

NOTE = 'echo "$(basename "$0") $(git rev-parse --abbrev-ref HEAD HEAD) $(ls)" >> "$SEEN"'
NOTE_ARGUMENTS = f'{NOTE}; echo "$@" >> "$SEEN"'
AFTERWARDS = hook("post-merge", f"{NOTE_ARGUMENTS}; touch installed") + hook("post-rewrite", 'cat >> "$SEEN"')
UNHOOKED = "git -c core.hooksPath=/dev/null -c commit.gpgSign=false"
MOVE_SUBMODULE = "git -C vendor commit -q --allow-empty -m more"

PULL_SETUPS = {
    "hooks of a pull": Setup(
        AFTERWARDS
        + hook("pre-rebase", NOTE_ARGUMENTS)
        + hook("post-checkout", 'echo "$@" >> "$SEEN"')
        + "".join(hook(name, NOTE) for name in ("pre-merge-commit", "commit-msg"))
    ),
    "hooks of a pull in the configuration": Setup(
        config(hook_note_command='echo >> "$SEEN" note $#; true')
        + "".join(
            f"git config --add hook.note.event {name}; "
            for name in ("pre-rebase", "pre-merge-commit", "post-merge", "post-rewrite", "post-commit")
        ),
        git="recent",
    ),
    "pre-rebase veto": Setup(hook("pre-rebase", "exit 1")),
    "failing post-merge hook": Setup(hook("post-merge", "exit 1")),
    "hook that needs an ignored tool": Setup(
        script("node_modules/lint", 'echo Linted >> "$1"') + hook("commit-msg", 'node_modules/lint "$1"'),
        put(".gitignore", "node_modules\n"),
    ),
    "merge driver in the repository": Setup(
        config(merge_both_driver="./both.sh %A %B"),
        attributes("menu.txt merge=both") + script("both.sh", 'cat "$2" >> "$1"'),
    ),
    "merge options": Setup(config(branch_main_mergeOptions="--no-ff --signoff -Xtheirs", merge_log="true")),
    "never fast-forward": Setup(config(pull_ff="false")),
    "identity by branch": Setup(
        put("../main.config", "[user]\nname = On Main\n")
        + "git config includeIf.onbranch:main.path ../../main.config"
    ),
    "upstream by address": Setup(config(branch_main_remote="../origin")),
    "branches and notes follow a rebase": Setup(
        config(rebase_updateRefs="true", notes_rewriteRef="refs/notes/commits")
        + "git commit -q --allow-empty -m lower; git branch lower; git notes add -m note"
    ),
    "submodule that is updated": Setup(config(submodule_recurse="true"), SUBMODULE, clone="--recursive"),
}
# Sync needs a newer git than the oldest.
EVERY_SETUP = {name: each for name, each in SETUPS.items() if name != "oldest git"} | PULL_SETUPS
QUICK = ("hooks of a pull", "sparse partial clone")


def pull(agent):
    """If a hook or a conflict stops git, it leaves the job half done. dibs changes nothing."""
    return agent.shell(f"git pull || {{ {UNHOOKED} rebase --abort || git reset -q --merge; false; }}")


def commit(agent, message):
    agent.world.ok(f"{UNHOOKED} commit -qam {message} --no-verify --allow-empty", agent.cwd)


@pytest.mark.parametrize("method", ["fast-forward", "merge", "rebase"])
@pytest.mark.parametrize(
    "setup", every_setup({name: replace(each, full=name not in QUICK) for name, each in EVERY_SETUP.items()})
)
def test_sync_leaves_what_git_pull_would(request, twins, setup, method):
    """Both sides commit to menu.txt, and each to files of its own. One more file has an uncommitted line."""
    world, seed = twins.world, zlib.crc32(request.node.name.encode())
    mate, local = twins.upstream(), world.agent(kind=Unwatched)
    # Git refuses to touch a file with a hidden edit, where dibs carries that.
    far = [] if "--skip-worktree" in setup.local else ["far/away.txt"]
    Changes(mate, seed, [*FILES[2:5], *far]).make()
    world.ok("sed -i '1i upstream' menu.txt && echo new > far/new.txt && git add -A", mate.cwd)
    if "submodule" in setup.tracked:
        world.ok(f"{MOVE_SUBMODULE} && git -C vendor push -q origin HEAD:refs/heads/next", mate.cwd)
    commit(mate, "upstream")
    if method != "fast-forward":
        # Two versions of a file in LFS never merge.
        world.ok(f"echo local >> {'far/off.txt' if 'lfs' in setup.tracked else 'menu.txt'}")
        commit(local, "first")
        Changes(local, seed, FILES[1:2]).make(0)
        commit(local, "second")
        # Git's rebase would drop what a filter hides in this file, and dibs keeps it.
        world.ok(f"rm '{FILES[1]}' && git restore '{FILES[1]}'")
    world.ok(f"git config pull.rebase {str(method == 'rebase').lower()}; : > $SEEN")
    # Git itself rebases only a clean checkout, and the hooks of dibs's merge see nobody's uncommitted lines.
    if method != "rebase" and "SEEN" not in setup.local + setup.tracked:
        world.ok(f"echo uncommitted >> '{FILES[5]}'")
    if "detach" in setup.local:  # git fetches before it finds that there is no upstream
        world.ok("git fetch -q")
    # Where git's own hooks folder is relative, it spells a hook's path by how the command was started.
    twins.questions["what the hooks saw"] = r'sed "s|[^ ]*/hooks/||" "$SEEN"'
    twins.questions["ORIG_HEAD"] = 'test "$(git rev-parse HEAD)" = "$WAS" || git rev-parse ORIG_HEAD'
    world.env["WAS"] = world.ok("git rev-parse HEAD").strip()
    twins.compare(pull, lambda agent: agent.shell("dibs sync"))
