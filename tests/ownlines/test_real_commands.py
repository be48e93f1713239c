"""An agent that works alone runs a command that writes. Its commit then holds all of it, with no question asked."""

import sys
from pathlib import Path

import pytest

from tests.support.suites import full
from tests.support.world import TOKEN

FILES = {
    ".gitignore": "__pycache__/\nnode_modules/\n.*_cache/\n",
    "app/untidy.py": "import sys\nimport os\nx = {  'a':1 }\nprint( sys.argv,x )\n",
    "data.json": '{"b": 1, "a": [1, 2]}\n',
    "fix.patch": f"--- a/{TOKEN}\n+++ b/{TOKEN}\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n",
    "Makefile": "version:\n\techo 1.2 > VERSION\n",
    "package.json": '{"name": "app", "version": "1.0.0", "scripts": {"gen": "node tools/gen.js"}}\n',
    "tools/gen.js": "require('fs').writeFileSync('src/routes.json', JSON.stringify([1]))\n",
    "tools/gen.py": "from pathlib import Path\n(Path('src') / 'api' / 'table.py').write_text(str(2 ** 8))\n",
    "tools/stamp.sh": "date > stamp.txt\n",
}
ARCHIVE = "tar cf ../kit.tar --transform s/^src/kit/ src && python3 -m zipfile -c ../kit.zip src/auth"
COMMANDS = [
    f"sed -i s/two/2/ {TOKEN} README.md",
    "grep -rl two src docs | xargs sed -i s/two/deux/",
    "find . -name '*.md' -exec sed -i /two/d {} +",
    'for f in docs/*.md; do mv "$f" "${f%.md}.txt"; done',
    "awk '{print NR, $0}' README.md > tmp && mv tmp README.md",
    "cp -r src/auth src/login && rm -r docs",
    f"git mv {TOKEN} src/key.py && git rm -q README.md",
    "git apply fix.patch",
    "tar xf ../kit.tar",
    "chmod +x tools/stamp.sh && ln -s README.md index.md",
    "sh tools/stamp.sh",
    "python3 tools/gen.py",
    "python3 -m json.tool --sort-keys data.json sorted.json",
    "python3 -m zipfile -e ../kit.zip vendor",
    f"python3 - <<'EOF'\np = '{TOKEN}'\ns = open(p).read().upper()\nopen(p, 'w').write(s)\nEOF",
    "python3 - <<'EOF'\nimport pathlib\nfor p in pathlib.Path('src').rglob('*.py'):\n"
    "    p.write_text(p.read_text().replace('two', 'zwei'))\nEOF",
    "python3 - <<'EOF'\nfor n in range(3):\n    open(f'docs/page_{n}.md', 'w').write(str(n * 7))\nEOF",
    "python3 -c \"import json; d = json.load(open('data.json')); d['c'] = 3; json.dump(d, open('data.json', 'w'))\"",
    full("ruff check --fix --select F,I app"),
    full("ruff format app"),
    full("node tools/gen.js"),
    full("npm run gen"),
    full("npm pkg set scripts.test=jest"),
    full("npm install --offline"),
]


def prepare(world, files=FILES):
    for name, text in files.items():
        world.put(name, text)
    world.ok(f"{ARCHIVE} && git add -A && git commit -qm tools")


@pytest.mark.parametrize("command", COMMANDS)
def test_the_commit_after_a_command_is_whole(world, command):
    prepare(world)
    (Path(world.env["HOME"]) / "bin/ruff").symlink_to(Path(sys.executable).with_name("ruff"))
    agent = world.agent()
    assert agent.shell(command).returncode == 0
    assert world.ok("git status --porcelain")
    done = agent.shell("dibs commit -m work")
    assert done.returncode == 0, done.stdout + done.stderr
    assert not world.ok("git status --porcelain")
