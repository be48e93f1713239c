"""What a command may write beyond its declared targets, by the table of known programs and the scripts it runs."""

import json

import pytest

from dibs.shell import reach
from dibs.shell.command import parse
from dibs.shell.programs import known_programs

FILES = {
    "src/app.py": "",
    "docs/guide.md": "",
    "package.json": json.dumps(
        {
            "scripts": {
                "test": "node run.js",
                "fmt": "prettier --write docs",
                "gen": "node gen.js",
                "loop": "npm run loop",
            }
        }
    ),
    "gen.js": "fs.writeFileSync('src/api.ts', text)",
    "report.py": "print(open('docs/guide.md').read())",
    "bump.sh": 'sed -i s/1/2/ "$1" && git commit -am bump\n',
    "Makefile": "fmt: lock\n\t@ruff format src\nlock:\n\tuv lock\ntest:\n\t$(PYTHON) runner.py\n",
}


@pytest.fixture
def how(tmp_path):
    """The strongest way in which a command reaches a file; empty if it cannot write it."""
    root = tmp_path.resolve() / "repo[1]"
    (root / ".git").mkdir(parents=True)
    for name, text in FILES.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    (tmp_path / "secret.sh").write_text("touch docs/new.md\n")
    (root / "link.sh").symlink_to(tmp_path / "secret.sh")

    def strongest(command, path):
        found = parse(command, str(root)).reach
        kinds = ("writes", "named", "formats", "fixes", "may_write")
        return next((kind for kind in kinds if reach.matches(getattr(found, kind), str(root / path))), "")

    return strongest


@pytest.mark.parametrize(
    ("command", "path", "expected"),
    [
        ("pytest -x src/app.py", "src/app.py", ""),
        ("source .venv/bin/activate && python -m pytest | tail -5", "src/app.py", ""),
        ("uv run --with rich pytest", "src/app.py", ""),
        ("uv run pytest", "uv.lock", "writes"),
        ("timeout 60 .venv/bin/mypy src; git status", "src/app.py", ""),
        ("python manage.py test", "src/app.py", ""),
        ("python tests/test_app.py", "src/app.py", ""),
        ("make -j 4 test", "src/app.py", ""),
        ("pnpm --filter web test:unit", "src/app.py", ""),
        ("npm test", "src/app.py", ""),
        ("npm test -- -u", "src/app.py", "may_write"),
        ("npx jest", "src/__snapshots__/a.js.snap", "writes"),
        ("npx jest -u", "src/a.test.js", "may_write"),
        ("cargo test", "Cargo.lock", "writes"),
        ("cargo test", "Cargo.toml", ""),
        ("npm install", "package.json", "may_write"),
        ("npm i -D left-pad", "web/package.json", "writes"),
        ("npm i -D left-pad", "src/app.py", ""),
        ("python manage.py makemigrations", "shop/migrations/0002_a.py", "writes"),
        ("ruff check .", "src/app.py", ""),
        ("ruff check --fix .", "src/app.py", "fixes"),
        ("ruff check --fix .", "docs/guide.md", ""),
        ("ruff format --check", "src/app.py", ""),
        ("npx prettier@3 --write 'docs/**/*.md'", "docs/guide.md", "formats"),
        ("npm run fmt", "docs/guide.md", "formats"),
        ("npm run fmt", "src/app.py", ""),
        ("make fmt", "src/app.py", "formats"),
        ("make fmt", "uv.lock", "writes"),
        ("npm run gen", "src/api.ts", "named"),
        ("npm run gen", "gen.js", "may_write"),
        ("npm run loop", "src/app.py", "may_write"),
        ("python report.py", "docs/guide.md", "may_write"),
        ("python - <<'EOF'\nPath('docs/guide.md').write_text('')\nEOF", "docs/guide.md", "named"),
        ("codegen --out=src docs", "src/app.py", "named"),
        ("codegen --out=src docs", "docs/guide.md", "may_write"),
        ("sh bump.sh src/app.py", "src/app.py", "named"),
        ("sh link.sh", "docs/new.md", "may_write"),
        ("git apply <<'EOF'\n--- a/src/app.py\n+++ b/src/app.py\nEOF", "src/app.py", "named"),
        ("sed -i s/a/b/ docs/guide.md", "src/app.py", ""),
        ("git ls-files | xargs sed -i s/a/b/", "src/app.py", "may_write"),
        ('pytest > "$LOG"', "src/app.py", "may_write"),
        ("cd .. && ./anything", "src/app.py", "may_write"),
    ],
)
def test_how_a_command_reaches_a_file(how, command, path, expected):
    assert how(command, path) == expected


def test_git_is_found_by_what_runs_and_not_by_a_word(tmp_path):
    (tmp_path / "ship.sh").write_text("git -C . commit -m ship\n")
    found = parse("echo git stash; sh ship.sh", str(tmp_path)).reach
    assert found.git_runs == (("commit", "-m", "ship"),)


def test_the_table_names_options_last_and_runs_only_what_is_understood():
    for rows in known_programs._by_program().values():
        for words, entry in rows:
            are_options = [{word.startswith("-") for word in choices} for choices in words]
            assert all(len(each) == 1 for each in are_options), entry.commands
            assert are_options == sorted(are_options, key=min), entry.commands
            assert entry.runs in ("", "program", "script", "either", "target")
