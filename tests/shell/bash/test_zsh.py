import shutil
from pathlib import Path

import pytest

from dibs.events import Dialect, Write
from dibs.shell.command import parse
from tests.support.suites import require
from tests.support.world import TOKEN

HIDDEN, ROUTES = "src/.hidden/token.py", "src/api/routes.py"
# Each command, and the files that were there before it which it changes or removes.
CHANGED = {
    "rm **/token.py": {TOKEN},
    "rm src/**/*.py": {TOKEN, ROUTES},
    "rm -f src/**": set(),
    "rm **/token.py(D)": {TOKEN, HIDDEN},
    "setopt GLOB_DOTS; rm **/token.py": {TOKEN, HIDDEN},
    "rm -r *.nothing(N) src/*(.N) docs/*(.)": {"docs/guide.md"},
    "rm -r src/a*(/)": {TOKEN, ROUTES},
    "rm src/(auth|nothing)/*": {TOKEN},
    "sed -i s/one/1/ **/r*.py": {ROUTES},
    f"echo x >! {TOKEN}": {TOKEN},
    f"echo x >!{TOKEN}": {TOKEN},
    f"echo x >>! {TOKEN}": {TOKEN},
    f"echo x >>| {TOKEN}": {TOKEN},
    f"echo x &>! {TOKEN}": {TOKEN},
    f"echo x >&! {TOKEN}": {TOKEN},
    f"echo x >>& {TOKEN}": {TOKEN},
    f"echo '>! {TOKEN}' \"*(.) >! {TOKEN}\" 2>&1": set(),
    "echo x > src/*/*.py": {TOKEN, ROUTES},
    f"true &!\nrm {TOKEN}": {TOKEN},
    f"noglob rm {TOKEN}": {TOKEN},
    "noglob rm -f src/*/*.py": set(),
    "noglob rm app/[id]/page.tsx": {"app/[id]/page.tsx"},
    f"nocorrect rm {TOKEN}": {TOKEN},
    f"repeat 1 rm {TOKEN}": {TOKEN},
    f"=rm {TOKEN}": {TOKEN},
    f"f='{TOKEN} {ROUTES}'; rm -f $f": set(),
    "f='src/*/*.py'; rm -f $f": set(),
    f"f=({TOKEN} {ROUTES}); rm $f": {TOKEN, ROUTES},
    f'f=({TOKEN} {ROUTES}); rm -f "$f"': set(),
    f"rm $(echo {TOKEN} {ROUTES})": {TOKEN, ROUTES},
    "f=src/auth/token.txt; rm $f:r.py": {TOKEN},
    'f=src/api/a/routes.py; rm "${f:h:h}/$f:t"': {ROUTES},
    "for f (src/*/*.py) rm $f": {TOKEN, ROUTES},
    f"echo looking for x in logs; rm {TOKEN}": {TOKEN},
    "true; for d in src; do for f ($d/*/*.py) rm $f; done": {TOKEN, ROUTES},
    "for f (**/*.py); do rm $f; done": {TOKEN, ROUTES},
    "for f (**/*.py)\ndo rm $f\ndone": {TOKEN, ROUTES},
    "for f (**/*.py) { echo $f; rm $f }": {TOKEN, ROUTES},
    "for f in **/*.py; sed -i 's/one/1/' $f": {TOKEN, ROUTES},
    "for f in **/*.py; # each\ndo rm $f; done": {TOKEN, ROUTES},
    "for f in **/*.py; \\\n do rm $f; done": {TOKEN, ROUTES},
    "foreach f (src/*/*.py) rm $f; end": {TOKEN, ROUTES},
    f"foreach f (\n{TOKEN}\n*.nothing(N))\n  echo end\n  rm $f\nend\nrm {ROUTES}": {TOKEN, ROUTES},
    "foreach d ($(echo src)); foreach f ($d/*/*.py) rm $f; end; end > /dev/null": {TOKEN, ROUTES},
    "foreach f (**/*.py) do rm $f; done": {TOKEN, ROUTES},
    "foreach f (**/*.py) { rm $f }": {TOKEN, ROUTES},
    "foreach f in **/*.py\nrm $f\nend": {TOKEN, ROUTES},
    "for f in **/*.py\ndo rm $f; done": {TOKEN, ROUTES},
    f"end=({TOKEN}); case end in\n end) rm $end;; esac": {TOKEN},
    f"cp =(echo x) {TOKEN}": {TOKEN},
    f"mv =(sed s/one/1/ {ROUTES}) {ROUTES}": {ROUTES},
    f"diff =(cat {ROUTES}) =(rm {TOKEN})": {TOKEN},
    f"cat < =(pwd) > {TOKEN}": {TOKEN},
    f"test -f nothing || {{ echo '}}'; rm {TOKEN} }}": {TOKEN},
    f"{{ {{ rm {TOKEN}; }} }}; {{\n  rm {ROUTES}\n}}": {TOKEN, ROUTES},
    f"f() {{ rm $1; }}; (f {TOKEN})": {TOKEN},
    "bash -c 'rm -f **/token.py'": set(),
    "bash -c 'shopt -s globstar; rm **/token.py'": {TOKEN},
}


def foreseen(command, repo, dialect=Dialect.ZSH):
    writes = [each for each in parse(command, str(repo), dialect).effects if isinstance(each, Write)]
    return {
        name for name in files_in(repo) if any((repo / name).is_relative_to(each.path) for each in writes)
    }


def files_in(repo):
    found = (path for path in Path(repo).rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(repo)): path.read_text() for path in found}


@pytest.fixture
def repo(world):
    world.put(HIDDEN, "one\n")
    return shutil.copytree(world.repo, world.root / "plain", ignore=shutil.ignore_patterns(".git"))


def test_what_zsh_changes_is_foreseen(repo):
    assert {command: foreseen(command, repo) for command in CHANGED} == CHANGED


@pytest.mark.full
def test_a_real_zsh_changes_just_that(world, repo):
    require(shutil.which("zsh"), "zsh")
    before = files_in(repo)
    for number, (command, expected) in enumerate(CHANGED.items()):
        copy = shutil.copytree(repo, world.root / str(number))
        world.sh('zsh -fc "$COMMAND"', copy, COMMAND=command)
        after = files_in(copy)
        assert {name for name in before if after.get(name) != before[name]} == expected, command


def test_bash_reads_them_otherwise_unless_it_starts_zsh(repo):
    assert foreseen("rm **/token.py", repo, Dialect.BASH) == set()
    assert foreseen(f"echo x >! {TOKEN}", repo, Dialect.BASH) == set()
    assert foreseen("zsh -lc 'rm **/token.py'", repo, Dialect.BASH) == {TOKEN}


def test_installed_packages_do_not_use_up_the_bounds_before_the_sources(repo, monkeypatch):
    monkeypatch.setattr("dibs.shell.bounds.FOLDER_ENTRIES", 40)
    for number in range(50):
        (repo / f"node_modules/{number}").mkdir(parents=True)
    assert foreseen("rm **/*.py", repo) == {TOKEN, ROUTES}
    assert parse("rm **/*.py", str(repo), Dialect.ZSH).is_past_bounds


def test_the_programs_of_macos(repo):
    expected = {
        "trash -v src/auth": {TOKEN},
        "trash -l": set(),
        "npx rimraf src/auth": {TOKEN},
        f"gio trash {TOKEN}": {TOKEN},
        f"ditto README.md {TOKEN}": {TOKEN},
        f"ditto {TOKEN} src/api": set(),
        "ditto --norsrc src/.hidden src/auth": {TOKEN},
        "ditto -c -k src/auth README.md": {"README.md"},
        f"xcrun git rm {TOKEN}": {TOKEN},
        f"xcrun -sdk macosx rm -fv {TOKEN}": {TOKEN},
        f"xcrun --find rm {TOKEN}": set(),
        "arch -x86_64 rm -rfv src/auth": {TOKEN},
    }
    assert {command: foreseen(command, repo) for command in expected} == expected


@pytest.mark.parametrize(
    ("env", "is_zsh"),
    [
        ({"SHELL": "/bin/zsh"}, True),
        ({"SHELL": "/bin/bash"}, False),
        ({"SHELL": "/bin/zsh", "CLAUDE_CODE_SHELL": "/bin/bash"}, False),
    ],
)
def test_the_hook_reads_a_command_as_the_users_shell_will(world, env, is_zsh):
    world.ok("dibs claim src/auth --agent alice")
    heard, _ = world.agent(**env).begin("Bash", command="rm **/token.py")
    assert heard.blocked == is_zsh
