"""What ``parse`` tells beyond effects: the programs, the paths, and whether a command only reads."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from dibs.shell.command import parse
from dibs.shell.mentions import Mentions
from dibs.shell.scope import UNKNOWN
from tests.support.commands import HARMLESS, WRITING

FILES = ["utils.py", "src/api/utils.py", "src/auth/utils.py", "src/auth/a b.txt", ".git/HEAD"]

READING = [
    "ls | wc -l",
    "git -C a diff 2>&1",
    "sed -n '1,9p' a",
    "rg 'a>b' >/dev/null",
    "bash -lc 'cat a'",
    'for f in src/*/*.py; do echo "$f"; cat $f; done',
    "(cd src && timeout 5 grep -r x .)",
    "diff <(sort a) $(ls)",
    "[ -f a ] && cat a",
    "cat <<'EOF'\n$(rm a)\nEOF",
]
MAY_WRITE = [
    "sed -n '1w a' b",
    "find . -delete",
    "git diff --output=a",
    "sort -ro a b",
    "git branch -D a",
    "git diff $OPTION",
    "GIT_EXTERNAL_DIFF=./tool git diff",
    "ls > $OUT",
    "ls > /dev/$X",
    "$PROGRAM a",
    "./cat a",
    "bash script.sh",
    "curl example | sh",
    "nohup ls",
    "ls\necho 'never closed",
    "ls\nif then fi (",
    "cat <<EOF\n$(make (a))\nEOF",
    "echo ${x:-`make`}",
    '[ "$(make)" = a ]',
    '[[ -n "$(make)" && -f a ]]',
    "(( $(make) ))",
    "f() { ls; } > a; f",
    "ls; " + "$(" * 9999,
]


@pytest.fixture
def root(tmp_path):
    root = tmp_path.resolve() / "repo"
    for name in FILES:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("import os\n")
    return root


def test_only_reads_is_certain(root):
    assert [text for text in READING if not parse(text, str(root)).only_reads] == []
    assert [text for text in WRITING + MAY_WRITE if parse(text, str(root)).only_reads] == []


@pytest.mark.parametrize(
    ("text", "detaches"),
    [("make &", True), ("sh -c 'make & ls'", True), ("a && b 2>&1 &> c", False), ("echo 'a & b'", False)],
)
def test_detaching(root, text, detaches):
    assert parse(text, str(root)).detaches is detaches


@pytest.mark.parametrize(
    ("text", "program"),
    [
        ("/usr/bin/git -C src -c a=b --no-pager stash pop", ("git", "stash", "pop")),
        ("timeout 5 env A=1 bash -c 'dibs claim \"a b\"'", ("dibs", "claim", "a b")),
        ("dibs run src -- make", ("dibs", "run", "src", "--", "make")),
        ("dibs run src -- make", ("make",)),
        ("for n in 1 2; do ./tool $n; done", ("./tool", "2")),
        ("find src/api -name '*.py' -exec black {} +", ("black", "src/api/utils.py")),
        ("find . -mtime 1 -execdir black {} ';'", ("black", UNKNOWN)),
        ("ls | xargs -I % black %", ("black", UNKNOWN)),
        ("echo a b | xargs -J % cp % %.d", ("cp", "a", "b", "%.d")),
        ("echo a b | xargs -J % black", ("black", "a", "b")),
        ("x=$(git rev-parse HEAD)", ("git", "rev-parse", "HEAD")),
    ],
)
def test_programs(root, text, program):
    assert program in parse(text, str(root)).programs


@pytest.mark.parametrize(
    "selection",
    [
        ".",
        "src utils.py missing -type f",
        "-P src -type d",
        ". -type l",
        ". -iname 'UTILS.*'",
        ". -mindepth 1 -maxdepth 2",
        "src/ -maxdepth 0 -name src",
        ". -path './src/a*' -prune",
        ". -name auth -type d -prune",
    ],
)
def test_find_selects_what_the_real_one_does(root, selection):
    (root / "src/link").symlink_to("auth")
    listed = subprocess.check_output(["sh", "-c", f"find {selection}; true"], cwd=root, text=True)
    programs = parse(f"find {selection} -exec tool {{}} +", str(root)).programs
    assert sorted(each[1] for each in programs if each[0] == "tool") == sorted(listed.splitlines()) != []


def test_an_excerpt_is_all_that_the_command_prints(root):
    assert parse("sed -n '4,6p' 'src/auth/a b.txt'", str(root)).excerpt == ("src/auth/a b.txt", 4)
    assert parse("sed -n '4,$p' a", str(root)).excerpt == parse("sed -n 4p a", str(root)).excerpt == ("a", 4)
    assert parse("sed -n '$p' a", str(root)).excerpt is None
    others = ("sed -n 4,6p a b", "sed -n 4,6p a | tail -1", "cd src; sed -n 4,6p a", "sed -n 4,6p a > b", "")
    assert [text for text in others if parse(text, str(root)).excerpt] == []


def test_quoted_text_is_no_program(root):
    assert parse("echo 'a; git stash'", str(root)).programs == (("echo", "a; git stash"),)


@pytest.mark.parametrize(
    ("text", "existing"),
    [
        ("cat src/{api,auth}/utils.py", ["src/api/utils.py", "src/auth/utils.py"]),
        ("d=src/auth; cat $d/*.txt", ["src/auth/a b.txt"]),
        ("(cd src/api && cat utils.py); wc < utils.py", ["src/api", "src/api/utils.py", "utils.py"]),
        ("git -C src -C auth diff utils.py", ["src", "src/auth", "src/auth/utils.py"]),
        ("cd src && git show HEAD:utils.py", ["src", "utils.py"]),
        ("tool --config=utils.py", ["utils.py"]),
        ("find src/auth -iname 'UTILS.*'", ["src/auth", "src/auth/utils.py"]),
        ("grep -rh --include='*.py' x src/api", ["src/api", "src/api/utils.py"]),
        ("rg -g '*.{txt,md}' x", ["src/auth/a b.txt"]),
        ("""python3 -c 'print(open("src/api/utils.py").read(), "src")' """, ["src/api/utils.py"]),
        ("cd src; uv run python - <<E\n# it's\nopen('auth/a b.txt')\nE", ["src", "src/auth/a b.txt"]),
        ("cat <<E\n'utils.py'\nE", []),
        ("cd $WHERE && cat utils.py > /dev/null", []),
    ],
)
def test_paths(root, text, existing):
    named = parse(text, str(root)).paths
    assert [path for path in named if os.path.exists(path)] == [str(root / name) for name in existing]


@pytest.mark.parametrize(
    ("text", "output", "mentioned"),
    [
        ("cat utils.py", "", False),
        ("cat src/*/utils.py", "", True),
        ("cat $SOURCES/auth/utils.py", "", True),
        ("cat $SOURCES/api/utils.py", "", False),
        ("cd src && grep -r import .", "./auth/utils.py:import os", True),
        ("cd src/api && grep -r import .", "./utils.py:import os", False),
        ("git diff", "+++ b/src/auth/utils.py", True),
    ],
)
def test_mentions(root, text, output, mentioned):
    mentions = Mentions(parse(text, str(root)), output, str(root))
    assert mentions.may_have("src/auth/utils.py")
    assert (str(root / "src/auth/utils.py") in mentions) is mentioned


def test_threads_get_the_same_answers(root):
    texts = HARMLESS + WRITING
    alone = [parse(text, str(root)) for text in texts]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda text: parse(text, str(root)), texts)) == alone
