"""Ways in which people really set up a repository. Each is a clone, ``repo``, beside its ``origin``."""

import json
import shlex
import sys
from dataclasses import dataclass

import pytest


@dataclass(frozen=True)
class Setup:
    """The strings are shell code, or flags for git."""

    local: str = ""  # run in the clone
    tracked: str = ""  # run in origin, before its last commit
    init: str = ""
    clone: str = ""
    git: str = ""  # "oldest" or "recent", in place of the system's
    npm: tuple[str, ...] = ()
    folder: str = "repo"  # where the agent works
    folds_case: bool = False
    full: bool = False  # it needs some other program

    @property
    def marks(self):
        return [pytest.mark.full] if self.full or self.git or self.npm or self.folds_case else []


def put(path, text):
    return f"mkdir -p $(dirname {path}); printf %s {shlex.quote(text)} > {path}; "


def script(path, text):
    return put(path, f"#!/bin/sh\n{text}\n") + f"chmod +x {path}; "


def hook(name, text):
    return script(f".git/hooks/{name}", text)


def config(**settings):
    """``config(core_eol="crlf")`` sets ``core.eol``."""
    pairs = ((key.replace("_", "."), shlex.quote(value)) for key, value in settings.items())
    return "".join(f"git config {key} {value}; " for key, value in pairs)


def attributes(line):
    return put(".gitattributes", f"{line}\n")


def framework(entry):
    local = {"id": "x", "name": "x", "language": "system", "entry": entry, "files": "txt$"}
    return FORMATTER + put(
        ".pre-commit-config.yaml", json.dumps({"repos": [{"repo": "local", "hooks": [local]}]})
    )


# Every line that a seeded change writes has the word "draft".
FORMATTER = script("format.sh", 'for f; do [ -L "$f" ] || sed -i s/draft/DRAFT/ "$f"; done')
STAGED = "git diff --cached --name-only --diff-filter=AM -z -- '*.txt'"
FORMAT_STAGED = f"{STAGED} | xargs -0 ./format.sh && {STAGED} | xargs -0r git add"
# What a hook writes to $SEEN is compared too.
LOOK_AROUND = """{
  echo "$(basename "$0") ${GIT_DIR-no} ${GIT_WORK_TREE-no} ${GIT_CONFIG_PARAMETERS-no} ${GIT_OPTIONAL_LOCKS-no}"
  echo "${GIT_NO_LAZY_FETCH-no} $GIT_AUTHOR_NAME $GIT_AUTHOR_DATE $GIT_EDITOR $0 $2"
  for folder in . src src/deep; do
    (cd $folder && git rev-parse --show-prefix --abbrev-ref HEAD HEAD && git status -suno . && git ls-files)
  done
} >> "$SEEN" 2>&1; true"""
COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
BRANCH_MOVES = 'grep " refs/heads/" | sed "s/^/$1 /" >> "$SEEN"'
SCRATCH_REPOSITORY = "cd $(mktemp -d) && git init -q && git config user.name Fixture"
SUBMODULE = (
    "git init -q -b main ../library; echo one > ../library/lib.txt; git -C ../library add .; "
    "git -C ../library commit -qm library; git submodule add -q ../library vendor"
)
CHECK_OUT_AGAIN = "git ls-files -z | xargs -0 rm; git checkout -q ."
SIGNING = config(gpg_format="ssh", commit_gpgSign="true") + "git config user.signingKey $HOME/key; "
LFS = "git lfs install --local; git lfs track '*.txt' '*.bin'"

SETUPS = {
    "plain": Setup(),
    "oldest git": Setup(hook("pre-commit", FORMAT_STAGED), FORMATTER, git="oldest"),
    "reftable and SHA-256": Setup(
        hook("pre-commit", FORMAT_STAGED),
        FORMATTER,
        init="--object-format=sha256",
        clone="--ref-format=reftable",
        git="recent",
    ),
    "detached HEAD": Setup(hook("pre-commit", "true") + "git checkout -q --detach"),
    "linked worktree": Setup(
        hook("pre-commit", FORMAT_STAGED) + "git worktree add -q --track -b linked ../linked origin/main",
        FORMATTER,
        folder="linked",
    ),
    "git folder elsewhere": Setup(
        script("../elsewhere/hooks/pre-commit", FORMAT_STAGED) + "git config core.worktree $PWD",
        FORMATTER,
        clone="--separate-git-dir=elsewhere",
    ),
    "identity by folder": Setup(
        hook("pre-commit", 'git config user.name >> "$SEEN"')
        + put("../work.config", "[user]\nname = At Work\n")
        + 'git config "includeIf.gitdir:$PWD/.git.path" ../../work.config'
    ),
    "message settings": Setup(
        config(commit_cleanup="strip", i18n_commitEncoding="ISO-8859-1", commit_verbose="true")
    ),
    "the person's untracked and ignored files": Setup(
        put("notes.md", "mine\n")
        + put(".env", "KEY=1\n")
        + hook("pre-commit", 'cat notes.md .env >> "$SEEN"'),
        put(".gitignore", ".env\n"),
    ),
    # Hooks
    "hooks that look around": Setup("".join(hook(name, LOOK_AROUND) for name in COMMIT_HOOKS)),
    "message hooks": Setup(
        hook("prepare-commit-msg", 'echo "Branch: $(git branch --show-current)" >> "$1"')
        + hook("commit-msg", 'git interpret-trailers --in-place --trailer "Tree: $(git write-tree)" "$1"')
    ),
    "pre-commit veto": Setup(hook("pre-commit", "exit 1")),
    "commit-msg veto": Setup(hook("commit-msg", "exit 1")),
    "reference-transaction veto": Setup(hook("reference-transaction", "! grep -q refs/heads/main")),
    "reference-transaction hook": Setup(hook("reference-transaction", BRANCH_MOVES)),
    "failing post-commit hook": Setup(hook("post-commit", "git tag made; exit 1")),
    "hook that is not executable": Setup(put(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")),
    "hook that formats": Setup(hook("pre-commit", FORMAT_STAGED), FORMATTER),
    "hook that formats and does not stage": Setup(
        hook("pre-commit", "./format.sh *.txt src/*.txt"), FORMATTER
    ),
    "hook that changes folder": Setup(hook("pre-commit", "cd src && git add -u .")),
    "hook that finds the root by its own path": Setup(
        hook("pre-commit", f'cd "$(dirname "$0")/../.." && {FORMAT_STAGED}'), FORMATTER
    ),
    "hook that finds the root by following links": Setup(
        hook("pre-commit", f'cd -P "$(dirname "$0")/../.." && {FORMAT_STAGED}'), FORMATTER
    ),
    "file watcher": Setup(
        hook("watch", "printf 'token\\0/\\0'")
        + config(core_fsmonitor=".git/hooks/watch")
        + hook("pre-commit", FORMAT_STAGED),
        FORMATTER,
    ),
    "hook that generates and removes": Setup(
        hook("pre-commit", "git ls-files > MANIFEST; git rm -qf --ignore-unmatch far/away.txt; git add -A")
    ),
    "hook that leaves a report": Setup(hook("pre-commit", f"{STAGED} > report.out")),
    "hook that makes a scratch repository": Setup(hook("pre-commit", SCRATCH_REPOSITORY)),
    "hooks that pass a note in the git folder": Setup(
        hook("pre-commit", "echo note > .git/note") + hook("post-commit", 'cat .git/note >> "$SEEN"')
    ),
    "tracked hooks folder": Setup(
        config(core_hooksPath="githooks"), FORMATTER + script("githooks/pre-commit", FORMAT_STAGED)
    ),
    "hooks in the configuration": Setup(
        config(hook_tidy_event="pre-commit", hook_tidy_command=f"{FORMAT_STAGED}; cd src && git add -u .")
        + config(hook_off_event="pre-commit", hook_off_command="false", hook_off_enabled="false")
        + config(hook_moves_event="reference-transaction", hook_moves_command="./moves.sh")
        + config(hook_look_command="./look.sh")
        + "".join(f"git config --add hook.look.event {name}; " for name in COMMIT_HOOKS),
        FORMATTER + script("look.sh", LOOK_AROUND) + script("moves.sh", BRANCH_MOVES),
        git="recent",
    ),
    "husky": Setup("husky", FORMATTER + put(".husky/pre-commit", FORMAT_STAGED), npm=("husky",)),
    "lint-staged": Setup(
        "husky",
        FORMATTER
        + put(".husky/pre-commit", "lint-staged\n")
        + put("package.json", json.dumps({"lint-staged": {"*.txt": "./format.sh"}})),
        npm=("husky", "lint-staged"),
    ),
    "lefthook": Setup(
        "lefthook install",
        FORMATTER
        + put(
            "lefthook.yml",
            "pre-commit:\n  commands:\n    format:\n      glob: '*.txt'\n"
            "      run: ./format.sh {staged_files}\n      stage_fixed: true\n",
        ),
        npm=("lefthook",),
    ),
    "pre-commit framework that checks": Setup(
        f"{sys.executable} -m pre_commit install", framework("true"), full=True
    ),
    "pre-commit framework that fixes": Setup(
        f"{sys.executable} -m pre_commit install", framework("./format.sh"), full=True
    ),
    # Drivers, filters and line ends
    "union merge": Setup(tracked=attributes("*.txt merge=union")),
    "merge driver": Setup(config(merge_theirs_driver="cp %B %A"), attributes("*.txt merge=theirs")),
    "diff driver": Setup(
        config(diff_none_textconv="true", diff_external="false"), attributes("*.txt diff=none")
    ),
    "filter": Setup(
        config(filter_rot_clean="tr a-z b-za", filter_rot_smudge="tr b-za a-z") + CHECK_OUT_AGAIN,
        attributes("*.txt filter=rot"),
    ),
    "filter that drops lines": Setup(
        config(filter_strip_clean="sed /draft.*[05]$/d", filter_strip_smudge="cat"),
        attributes("*.txt filter=strip"),
    ),
    "autocrlf": Setup(clone="--config core.autocrlf=true"),
    "eol attribute": Setup(tracked=attributes("*.txt text eol=crlf")),
    "ident": Setup(tracked=attributes("*.txt ident") + "echo '$Id$' | tee -a *.txt src/*.txt"),
    "LFS": Setup(f"{LFS}; {CHECK_OUT_AGAIN}", LFS, git="recent"),
    # Clones and indexes
    "submodule": Setup(
        hook("pre-commit", "cat vendor/lib.txt && git add -A"), SUBMODULE, clone="--recursive"
    ),
    "sparse clone": Setup(hook("pre-commit", "git add -u") + "git sparse-checkout set --cone src docs"),
    "sparse index": Setup(
        hook("pre-commit", "git add -u") + "git sparse-checkout set --sparse-index src docs", git="recent"
    ),
    "partial clone": Setup(
        hook("pre-commit", 'git show HEAD~:menu.txt >> "$SEEN"'), clone="--filter=blob:none"
    ),
    "sparse partial clone": Setup(
        hook("pre-commit", "git add -u") + "git sparse-checkout set --cone src docs",
        clone="--filter=blob:none --sparse",
    ),
    "shallow clone": Setup(clone="--depth=1"),
    "split index": Setup(
        hook("pre-commit", "git add -u") + config(core_splitIndex="true") + "git update-index --split-index"
    ),
    "many files": Setup(config(feature_manyFiles="true") + "git update-index --index-version 4"),
    "hidden edits": Setup(
        "git update-index --skip-worktree far/away.txt; git update-index --assume-unchanged far/off.txt; "
        "echo mine | tee -a far/*"
    ),
    "no executable bits": Setup(config(core_fileMode="false")),
    "signing with ssh": Setup(SIGNING + "ssh-keygen -q -t ed25519 -N '' -f ~/key", full=True),
    "signing with a missing key": Setup(SIGNING, full=True),
    "disk that ignores case": Setup(hook("pre-commit", "git add -u"), folds_case=True),
}


def every_setup(table=SETUPS):
    """Parameters for a test."""
    return [pytest.param(setup, id=name, marks=setup.marks) for name, setup in table.items()]
