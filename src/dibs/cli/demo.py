"""demo: two real processes share one line in a scratch repository, and each gets a pull request merged."""

import json
import os
import shlex
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import PIPE, CompletedProcess, Popen, run

from dibs.cli.command import OK, Call, Command, Flag, Group
from dibs.errors import DibsError
from dibs.git.run import git
from dibs.system.console import styled

_FILE = "menu.py"
_START = 'MENU = ["tea", "cake"]\n'
_EDITS = {"alice": ('"cake"', '"cake", "soup"'), "bob": ('"tea"', '"juice", "tea"')}
_BRANCHES = {"alice": "soup", "bob": "juice"}
_ATTEMPTS = 5
_DIBS = [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-m", "dibs"]


def _demo(call: Call) -> int:
    if call.options.play:
        return _play(*call.options.play.split("|"), hooked=not call.options.unprotected)
    with tempfile.TemporaryDirectory(prefix="dibs-demo-") as scratch:
        os.environ["TMPDIR"] = scratch  # so that the private trees go with it
        print(f"Two agents, alice and bob, share a checkout. Each adds a dish to the one line of {_FILE}.")
        _heading("1. Without dibs, they edit at the same moment")
        _race(_repository(scratch, "without"), "--unprotected")
        repo = _repository(scratch, "with")
        _heading("2. With dibs, each switches to a branch of its own, and they edit at the same moment")
        for name, branch in _BRANCHES.items():
            _dibs(repo, name, "switch", "-c", branch)
        if not _race(repo):
            raise DibsError(
                "one of the demo's edits did not land; run it again, and report this if it recurs"
            )
        _deliver(repo)
        _merge(repo, os.path.join(scratch, "forge"))
    print("\nTo protect your own repository, install dibs and run this in it: dibs init --all")
    return OK


def _deliver(repo: str) -> None:
    _heading("3. Each tries its own change alone. Here `git grep` stands in for the tests")
    for name in _BRANCHES:
        _dibs(repo, name, "try", "--", "git", "grep", "-h", "MENU")
    _heading("4. Each commits, and pushes a branch that has only its own words")
    print("   dibs calls each agent by its session's label, which starts with the name of its host.")
    for name, branch in _BRANCHES.items():
        _commit_and_push(repo, name, f"Add {branch}")
    _heading("5. A reviewer asks which soup. alice edits again, and her fix goes to her branch")
    _run(repo, "demo", "--play", 'alice|"soup"|"miso soup"', stdin="\n")
    _commit_and_push(repo, "alice", "Say which soup")


def _merge(repo: str, forge: str) -> None:
    _git(repo, "clone", "-q", f"{repo}.git", forge)
    _heading("6. soup is squashed into main upstream. bob syncs, which moves his branch onto that")
    _squash(forge, "soup")
    _dibs(repo, "bob", "sync", "--rebase")
    _git(repo, "push", "-q", "--force-with-lease", "origin", "juice")
    _heading("7. juice is squashed too. After a sync, main has both, and the checkout is clean")
    _squash(forge, "juice")
    _dibs(repo, "bob", "sync")
    _show("main", _git(repo, "show", f"main:{_FILE}"))
    if left := _git(repo, "status", "--porcelain"):
        raise DibsError(f"the demo's checkout still has changes: {left.strip()}")


def _repository(scratch: str, name: str) -> str:
    """A checkout, with a bare repository beside it as its remote."""
    repo = os.path.join(scratch, name)
    _git(scratch, "init", "-q", "-b", "main", name)
    _git(scratch, "init", "-q", "-b", "main", "--bare", f"{name}.git")
    Path(repo, _FILE).write_text(_START)
    _git(repo, "add", _FILE)
    _git(repo, "commit", "-qm", "Start")
    _git(repo, "remote", "add", "origin", f"{repo}.git")
    _git(repo, "push", "-qu", "origin", "main")
    return repo


def _commit_and_push(repo: str, name: str, message: str) -> None:
    branch = _BRANCHES[name]
    _dibs(repo, name, "commit", "-m", message)
    _git(repo, "push", "-q", "origin", branch)
    _show(f"origin/{branch}", _git(repo, "show", f"origin/{branch}:{_FILE}"))


def _squash(forge: str, branch: str) -> None:
    _git(forge, "fetch", "-q")
    _git(forge, "merge", "--squash", f"origin/{branch}")
    _git(forge, "commit", "-qm", f"Add {branch}")
    _git(forge, "push", "-q")


def _race(repo: str, *flags: str) -> bool:
    """Have two processes make their edits at once. Returns whether both are in the file."""
    with ExitStack() as running:
        commands = ([*_DIBS, "demo", "--play", "|".join((name, *_EDITS[name])), *flags] for name in _EDITS)
        players = [
            running.enter_context(Popen(each, cwd=repo, env=_env(), stdin=PIPE, stdout=PIPE))
            for each in commands
        ]
        for player in players:
            assert player.stdout
            player.stdout.readline()  # it is ready
        for player in players:
            assert player.stdin
            player.stdin.close()  # go
    text = Path(repo, _FILE).read_text()
    lost = [name for name, (_, new) in _EDITS.items() if new not in text]
    _show(_FILE, text)
    if lost:
        print(styled(f"   {lost[0]}'s edit is lost.", "red"))
    else:
        print(styled("   Both edits are there.", "green"))
    return not lost


def _play(name: str, old: str, new: str, *, hooked: bool) -> int:
    """Edit the file as an agent's host does: ask the hook, read, write, tell the hook."""
    tool_input = {"file_path": os.path.abspath(_FILE), "old_string": old, "new_string": new}

    def hook(event: str) -> None:
        """A refused call is made again, as an agent would if its wait for the other's edit ran out."""
        payload = {
            "hook_event_name": event,
            "session_id": name,
            "tool_name": "Edit",
            "tool_input": tool_input,
        }
        for _ in range(_ATTEMPTS if hooked else 0):
            with suppress(DibsError):
                _run(".", "hook", "claude", "--agent", name, stdin=json.dumps(payload))
                return
        if hooked:
            raise DibsError(f"the hook did not let {name} edit {_FILE}")

    hook("SessionStart")
    text = Path(_FILE).read_text()  # with no hook to wait for, both have read before either writes
    print("ready", flush=True)
    sys.stdin.readline()
    if hooked:
        hook("PreToolUse")
        text = Path(_FILE).read_text()
        time.sleep(0.4)  # a real host's gap is milliseconds; this one makes the other's edit wait
    Path(_FILE).write_text(text.replace(old, new))
    hook("PostToolUse")
    return OK


def _heading(text: str) -> None:
    print(styled(f"\n{text}", "bold"), flush=True)


def _show(place: str, content: str) -> None:
    print(f"   {place} has: {content.strip()}")


def _dibs(repo: str, name: str, command: str, *words: str) -> None:
    """Run a command as an agent, and show it with what it printed."""
    print(f"   {name}> {shlex.join(['dibs', command, *words])}")
    done = _run(repo, command, "--agent", name, *words)
    print(*(f"     {line}" for line in (done.stderr + done.stdout).splitlines()), sep="\n")


def _run(repo: str, *words: str, stdin: str = "") -> CompletedProcess[str]:
    command = [*_DIBS, *words]
    done = run(command, cwd=repo, env=_env(), input=stdin, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise DibsError(f"the demo's `dibs {words[0]}` failed: {(done.stderr + done.stdout).strip()}")
    return done


def _git(repo: str, *words: str) -> str:
    return git(repo, *words, env=_env()).decode()


def _env() -> dict[str, str]:
    """The environment without the user's own dibs name, store, agent session and git settings."""
    theirs = ("DIBS_", "CLAUDE", "CODEX_", "COPILOT_", "CURSOR_", "GEMINI_", "OPENCODE", "GIT_")
    identity = {
        f"GIT_{role}_{part}": "demo" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
    }
    kept = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    return kept | identity | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


COMMANDS = [
    Command(
        "demo",
        "Watch two agents share one line, from the first edit to the merge, in a scratch repository.",
        "dibs demo",
        _demo,
        "",
        (Flag("--play", "", "NAME|OLD|NEW"), Flag("--unprotected", "")),
        group=Group.SETUP,
    )
]
