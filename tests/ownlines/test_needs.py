"""What own lines need of a neighbour's: imports go along, and definitions are asked about."""

import json
import re
from unittest import mock

import pytest

from dibs.textdiff.syntax import names
from tests.ownlines.menu import Person, committed, dibs, name, news, status

TWO = "def f():\n    return 1\n\n\ndef g():\n    return 2\n"
OLD = "def old():\n    return 1\n"
SLUG = '\n\n# For links.\n@cache\ndef slug(text):\n    return re.sub(" ", DASH, text)\n'
REST = "\n\ndef unfinished():\n    return json.dumps(1)\n"
PAGE = 'from util import slug\n\nprint(slug("a b"))\n'
NEEDED = f'import re\nfrom functools import cache\n\nDASH = "-"\n\n\n{OLD}{SLUG}'


def start(world, **files):
    for path, text in files.items():
        world.put(path.replace("__", "/").replace("_", "."), text)
    world.ok("git add -A && git commit -qm base")
    return world.agent(), world.agent()


def rewrite(agent, path, text):
    agent.read(path)
    assert not agent.write(path, text).blocked


@pytest.fixture
def helper(world):
    """One agent has a new helper among other work, and the other calls it."""
    a, b = start(world, util_py=OLD)
    rewrite(a, "util.py", f"import json\n{NEEDED}{REST}")
    b.write("page.py", PAGE)
    return a, b


GO_BODY = "\nfunc f() { fmt.Print(1) }\n\nfunc g() { fmt.Print(2) }\n"
JS_BODY = "\nexport const f = () => 1;\n\nexport const g = () => 2;\n"
IMPORTS = {
    "a line": ("m.py", "import sys\n", "import json\nimport os\nimport sys\n", "import os\nimport sys\n"),
    "a word": ("m.py", "from x import sys\n", "from x import json, os, sys\n", "from x import os, sys\n"),
    "a word of a new line": (
        "m.py",
        "import sys\n",
        "import sys\nfrom x import json, os\n",
        "import sys\nfrom x import os\n",
    ),
    "a new list": (
        "m.py",
        "import sys\n",
        "import sys\nfrom x import (\n    json,\n    os,\n)\n",
        "import sys\nfrom x import (\n    os,\n)\n",
    ),
    "a new block": (
        "m.py",
        "import sys\n",
        "import sys\nif sys:\n    import json\n    import os\n",
        "import sys\nif sys:\n    import os\n",
    ),
    "braces": (
        "m.ts",
        'import { sys } from "x";\n',
        'import { json, os, sys } from "x";\n',
        'import { os, sys } from "x";\n',
    ),
    "go": (
        "m.go",
        'package m\n\nimport "fmt"\n',
        'package m\n\nimport (\n\t"fmt"\n\t"json"\n\t"os"\n)\n',
        'package m\n\nimport (\n\t"fmt"\n\t"os"\n)\n',
    ),
}


@pytest.fixture(params=IMPORTS)
def sharing_an_import(request, world):
    path, *heads = IMPORTS[request.param]
    body = {"m.py": f"\n\n{TWO}", "m.ts": JS_BODY, "m.go": GO_BODY}[path]
    base, typed, needed = (head + body for head in heads)
    world.put(path, base)
    a, b = start(world)
    rewrite(a, path, typed.replace("1", "json.X + os.Y"))
    b.edit(path, "2", "os.Z")
    return a, b, path, needed.replace("2", "os.Z")


def test_a_needed_import_goes_along_and_the_rest_stays_its_authors(world, sharing_an_import):
    a, b, path, needed = sharing_an_import
    assert "goes along" in dibs(b, "commit -m g")
    assert (committed(world, path), news(a)) == (needed, "")
    dibs(a, "commit -m f")
    assert status(world) == []


def test_a_needed_import_survives_an_undo_and_is_then_its_users(world, sharing_an_import):
    a, b, path, needed = sharing_an_import
    dibs(a, "undo --mine --yes")
    assert world.text(path) == needed
    dibs(b, "undo --mine --yes")
    assert status(world) == []


def test_a_needed_import_is_copied_from_an_applied_branch(world, sharing_an_import):
    a, b, path, needed = sharing_an_import
    dibs(a, "commit --branch a -m f")
    dibs(b, "commit --branch b -m g")
    assert committed(world, path, "b") == needed
    assert "there are no uncommitted lines" in dibs(a, "commit -m more", 1)


def test_a_commit_is_stopped_once_over_a_definition(world, helper):
    a, b = helper
    assert f"page.py:1 uses the function slug at util.py:14, by {name(a)}" in dibs(b, "commit -m page", 2)
    assert "slug" in dibs(b, "commit -m page")
    assert committed(world, "util.py") == OLD


def test_a_new_process_finds_needs_too(helper):
    """It imports lazily, and must still find the grammars' queries."""
    done = helper[1].shell("SPAWN_DIBS=1 dibs commit -m page")
    assert (done.returncode, "the function slug" in done.stderr) == (2, True), done.stderr


def test_the_refusal_as_json(helper):
    a, b = helper
    [need] = json.loads(dibs(b, "commit -m page --json", 2))["needs"]
    assert (need["name"], need["path"], need["used_in"], need["authors"]) == (
        "slug",
        "util.py",
        "page.py",
        [name(a)],
    )


def test_with_needed_takes_the_definition_and_what_that_needs(world, helper):
    a, b = helper
    assert "`--with-needed`" in dibs(b, "commit -m page", 2)
    assert "unfinished" not in dibs(b, "diff --with-needed")
    assert b.shell("dibs try --with-needed -- python3 -B page.py").stdout == "a-b\n"
    dibs(b, "commit -m page --with-needed")
    assert committed(world, "util.py") == NEEDED
    assert "needed some of your lines in util.py" in news(a)
    dibs(a, "commit -m rest")
    assert status(world) == []


def test_try_says_so_before_it_runs(helper):
    a, b = helper
    done = b.shell("dibs try -- sh -c 'echo ran >&2'")
    assert re.fullmatch(
        rf"dibs: warning: page.py:1 uses the function slug .* by {name(a)}.*\nran\n", done.stderr
    )


def test_a_definition_on_a_branch_can_be_built_on(world, helper):
    a, b = helper
    dibs(a, "commit --branch slugs -m slugs")
    advice = re.search(r"`dibs (switch -c NAME --base slugs)`", dibs(b, "commit -m page", 2))[1]
    dibs(b, advice.replace("NAME", "page"))
    assert "slug at" not in dibs(b, "commit -m page")
    assert b.shell("dibs try --branch page -- python3 -B page.py").stdout == "a-b\n"


def test_a_definition_can_be_taken_from_a_branch(world, helper):
    a, b = helper
    dibs(a, "commit --branch slugs -m slugs")
    dibs(b, "commit --branch page -m page --with-needed")
    assert committed(world, "util.py", "page") == NEEDED
    assert "there are no uncommitted lines" in dibs(a, "commit -m more", 1)


def test_an_undo_says_so_first_and_tells_the_user(world, helper):
    a, b = helper
    assert f"uses the function slug at util.py:14, in a line by {name(b)}" in dibs(a, "undo --mine --yes", 2)
    assert "slug" in world.text("util.py")
    dibs(a, "undo --mine --yes")
    assert (world.text("util.py"), "has undone a definition" in news(b)) == (OLD, True)


def test_the_advice_before_an_undo_keeps_the_definition(world, helper):
    a, b = helper
    assert "`dibs commit --with-needed`" in dibs(a, "undo --mine --yes", 2)
    dibs(b, "commit --with-needed -m page")
    dibs(a, "undo --mine --yes")
    assert (world.text("util.py"), status(world)) == (NEEDED, [])


def test_a_preview_of_an_undo_says_so_too(world, helper):
    assert "slug" in dibs(Person(world), f"undo {name(helper[0])} --dry-run --json")


def test_with_needed_takes_a_renames_other_uses_but_no_new_work(world):
    a, b = start(world, util_py=OLD, user_py="from util import old\n\nold()\n")
    a.bash("sed -i s/old/new/ util.py user.py")
    a.write("more.py", "print(1)\n")
    b.write("page.py", "import util\n\nutil.new()\n")
    dibs(b, "commit -m page", 2)
    dibs(b, "commit -m page --with-needed")
    assert status(world) == ["?? more.py"]


def test_with_needed_takes_just_what_is_entangled(world):
    a, b = start(world, m_py=TWO)
    a.edit("m.py", "return 1", "return 1 + 10")
    a.edit("m.py", "return 2", "return 20")
    b.edit("m.py", "+ 10", "+ 11")
    assert "`--with-needed`" in dibs(b, "commit -m mine", 2)
    dibs(b, "commit -m mine --with-needed")
    assert committed(world, "m.py") == TWO.replace("1", "1 + 11")


def test_a_name_that_a_package_passes_on_goes_along(world):
    world.put("shop/__init__.py", "")
    a, b = start(world, shop__util_py=TWO)
    rewrite(a, "shop/__init__.py", "from .util import f\nfrom .util import g\n")
    b.write("page.py", "from shop import g\n\ng()\n")
    dibs(b, "commit -m page")
    assert committed(world, "shop/__init__.py") == "from .util import g\n"


def test_a_part_of_a_new_go_file_keeps_its_package(world):
    a, b = start(world, main_go="package shop\n\nfunc f() int { return 1 }\n")
    needed = 'package shop\n\nimport "os"\n\nfunc pid() int { return os.Getpid() }\n'
    a.write("pid.go", f"{needed}\nfunc other() {{}}\n")
    b.edit("main.go", "1", "pid()")
    dibs(b, "commit -m pid --with-needed")
    assert committed(world, "pid.go") == needed


@pytest.mark.parametrize(
    ("theirs", "mine"),
    [
        ("def total():\n    return 1\n", "def mine(total):\n    return total\n"),
        ("def total():\n    return 1\n", 'def mine(cart):\n    return cart.total(), "total"  # total\n'),
        ("def sum(items):\n    return 1\n", "def mine():\n    return sum([])\n"),
    ],
)
def test_a_word_that_a_neighbour_also_wrote_is_no_need(world, theirs, mine):
    a, b = start(world, m_py=TWO)
    a.edit("m.py", "def f", f"{theirs}\n\ndef f")
    b.edit("m.py", "def g", f"{mine}\n\ndef g")
    assert "uses" not in dibs(b, "commit -m mine")


def test_a_definition_that_has_only_moved_is_no_need(world):
    a, b = start(
        world,
        a_go="package shop\n\nfunc one() int { return 1 }\n",
        b_go="package shop\n",
        c_go="package shop\n",
    )
    rewrite(a, "b.go", world.text("a.go"))
    rewrite(a, "a.go", "package shop\n")
    b.edit("c.go", "shop\n", "shop\n\nvar x = one()\n")
    dibs(b, "commit -m mine")


def test_nothing_is_parsed_for_an_agent_alone(world):
    a, _ = start(world, util_py=OLD)
    rewrite(a, "util.py", NEEDED)
    a.write("page.py", PAGE)
    with mock.patch.object(names, "find", side_effect=AssertionError):
        dibs(a, "commit -m page page.py")
