"""The manual's commands and examples work, and it keeps up with the code."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from dibs import api, cli, limits
from dibs.claims.lease import Lease
from dibs.cli import parsing
from dibs.mcp.tools import TOOLS
from dibs.workspace import settings
from scripts import commands_page

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands_in(block):
    return [line.partition("#")[0].strip() for line in block.splitlines()]


def test_ci_runs_the_readmes_first_two_commands():
    in_ci = re.findall(r"python3 dev\.py .*", (ROOT / ".ci/run").read_text().partition("apt-get")[0])
    assert in_ci == list(commands_in(blocks("README.md", "sh")[0]))


def test_the_readmes_set_up_and_the_session_about_claims(world):
    world.put("CLAUDE.md", "")
    install, check = commands_in(blocks("README.md", "sh")[1])
    assert "claude" in world.ok(install).lower()
    world.agent()
    world.ok(f"git commit -q --allow-empty -m x && {check}")
    for command, output in re.findall(r"\$ (.*)\n([^$]*)", blocks("docs/claims.md", "console")[0]):
        said, shown = (
            re.sub(r"lease \w+|29m\d+s|30m", "", text) for text in (world.sh(command).stdout, output)
        )
        assert said == shown
    for command in re.findall(r"`(dibs (?:pause|release|uninstall)[^`]*)`", (ROOT / "README.md").read_text()):
        world.ok(command)


def test_the_python_example(world):
    (example,) = blocks("docs/python.md", "python")
    done = subprocess.run([sys.executable, "-c", example], cwd=world.repo, capture_output=True, text=True)
    assert done.stdout == "holding ('migrations/**',)\n", done.stderr
    assert world.events() == ["claim", "release", "note"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / target if target else page).read_text()
        headings = {
            re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in re.findall(r"#+ (.*)", text)
        }
        assert anchor in {"", *headings}, target


def test_the_readme_links_every_page():
    manual = (ROOT / "README.md").read_text().partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in manual] == []


def test_every_mcp_tool_and_public_name_is_in_the_manual():
    mcp, python = ((ROOT / "docs" / name).read_text() for name in ("mcp.md", "python.md"))
    assert set(re.findall(r"^\| `(dibs_\w+)`", mcp, re.MULTILINE)) == set(TOOLS)
    members = [name for name in vars(api.Dibs) if not name.startswith("_")]
    assert [name for name in (*api.__all__, *members) if not re.search(rf"`{name}\b", python)] == []


def test_the_commands_page_is_their_help():
    assert (ROOT / "docs/commands.md").read_text() == commands_page.page(), "run scripts/commands_page.py"


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/how-to/*.md")), ids=lambda page: page.name)
def test_the_commands_in_a_how_to_are_understood(page):
    known = {command.name: command for command in cli.all_commands()}
    lines = [line for block in blocks(page, "sh") for line in commands_in(block)]
    lines += re.findall(r"\| `(dibs [^`]*)`", page.read_text())
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("dibs ")]
    assert commands
    for words in commands:
        parsing.parse(known.get(" ".join(words[:2])) or known[words[0]], words)


def test_every_setting_and_lease_key_is_in_the_manual():
    reference, formats = ((ROOT / "docs" / name).read_text() for name in ("settings.md", "formats.md"))
    assert {key for key in settings.KEYS if f"| `{key}` |" not in reference} == {*settings.LOCAL_ONLY}
    assert set(Lease._fields) <= set(re.findall(r"\w+", re.search(r".*leases/ID.*", formats)[0]))


@pytest.mark.parametrize(
    ("row", "value"),
    [
        ("Patterns in a claim", f"{limits.PATTERNS_PER_CLAIM:,}"),
        ("A pattern or path", f"{limits.PATTERN_LENGTH:,}"),
        ("Alternatives", f"{limits.BRACE_EXPANSIONS:,}"),
        ("A reason", f"{limits.REASON_LENGTH:,}"),
        ("A file that is compared", f"{limits.LINES_PER_FILE:,} lines"),
        ("Versions of files", f"up to {limits.REPLACED_FILE_BYTES // limits.MB} MB"),
        ("A hook's payload", f"{limits.PAYLOAD_BYTES // limits.MB} MB"),
        (
            "Versions of files",
            f"{limits.HISTORY_AGE / limits.DAY:g} days, {limits.HISTORY_BYTES // limits.MB} MB",
        ),
        ("Versions of files", f"over {limits.HISTORY_FILE_BYTES // limits.MB} MB"),
    ],
)
def test_the_stated_limits_are_the_real_ones(row, value):
    assert value in re.search(rf"\| {row}.*", (ROOT / "docs/formats.md").read_text())[0]
