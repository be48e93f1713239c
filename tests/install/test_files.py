import json
import os
import shutil
import tomllib
from dataclasses import replace

import pytest

from dibs.errors import DibsError
from dibs.install import Absent, Block, JsonHooks, Setup, committed_hooks
from dibs.install.installer import Installer
from tests.install.acme import ACME, CONFIG, PLUGIN, SETTINGS, snapshot

USERS_HOOK = {"type": "command", "command": "echo dibs hook acme"}
ORDINARY = {
    "four spaces": '{\n    "model": "café",\n    "hooks": {"End": [{"command": "true"}]}\n}\n',
    "tabs": '{\n\t"z": 1.50,\n\t"a": "\\u00e9\\/"\n}',
    "crlf and bom": '\ufeff{\r\n  "servers": {\r\n    "x": {"command": "x"}\r\n  }\r\n}\r\n',
    "one line": '{"a":[1,2],"hooks":{"Pre":[{"hooks":[{"command":"true"}]}]}}',
}
SPARSE = [
    "",
    "\n",
    "{}",
    "{ }\n",
    '{"version": 1}',
    '{"hooks": {"Pre": []}, "servers": {}}',
    '{"hooks": null}',
]


def test_a_fresh_install_leaves_nothing_to_commit_and_nothing_behind(world, site):
    before = snapshot(world.repo)
    assert ACME.install(site, dry_run=True).changes
    assert snapshot(world.repo) == before
    ACME.install(site)
    assert world.ok("git status --porcelain") == ""
    assert os.access(world.repo / PLUGIN, os.X_OK)
    assert ACME.install(site).empty
    shutil.rmtree(world.state, ignore_errors=True)
    ACME.uninstall(site)
    assert snapshot(world.repo) == before
    assert ACME.uninstall(site).empty


@pytest.mark.parametrize("text", [*ORDINARY.values(), *SPARSE])
def test_uninstall_gives_back_bytes_and_mode(world, site, text):
    world.put(SETTINGS, text).chmod(0o600)
    (world.repo / ".acme/plugins").mkdir()
    before = snapshot(world.repo)
    for options in ({}, {"shared": True}, {"mcp": False}, {}):
        ACME.install(replace(site, **options))
        assert ACME.install(replace(site, **options)).empty
    assert json.loads((world.repo / SETTINGS).read_bytes())["hooks"]["Pre"][-1]["matcher"] == "w"
    ACME.uninstall(site)
    assert snapshot(world.repo) == before


@pytest.mark.parametrize("style", ORDINARY)
def test_the_users_text_stays_as_written(world, site, style):
    path = world.put(SETTINGS, ORDINARY[style])
    ACME.install(site)
    installed = path.read_bytes().decode()
    remaining = iter(installed)
    assert all(character in remaining for character in ORDINARY[style])
    assert ("\n" in installed.replace("\r\n", "")) == (style in ("four spaces", "tabs"))


def test_what_the_user_changed_since_survives_uninstall(world, site):
    path = world.put(SETTINGS, "{}")
    ACME.install(site)
    document = json.loads(path.read_text())
    document["hooks"]["Pre"][0]["hooks"].append(USERS_HOOK)
    path.write_text(json.dumps(document))
    ACME.uninstall(site)
    assert json.loads(path.read_text()) == {
        "version": 1,
        "hooks": {"Pre": [{"matcher": "w", "hooks": [USERS_HOOK]}]},
    }


@pytest.mark.parametrize(
    "old",
    [
        {"command": "dibs hook acme"},
        {"command": "/usr/local/bin/dibs hook acme || true"},
        {"command": "uv run dibs hook acme"},
        {"command": "'/old venv/python' -I -S '/old venv/dibs/launch.py' acme || true"},
        {"command": '"C:\\Old Python\\python.exe" -I -S C:\\lib\\dibs\\launch.py acme || exit 0'},
        {"command": "python3", "args": ["-m", "dibs", "hook", "acme"]},
        {"bash": "dibs hook acme pre || true"},
        {"type": "mcp_tool", "server": "dibs", "tool": "gate"},
    ],
)
def test_an_older_entry_is_upgraded_and_its_neighbours_stay(world, site, old):
    theirs = [USERS_HOOK, {"command": "dibs hook acme && make lint"}, {"command": "dibs hook other"}, "odd"]
    path = world.put(SETTINGS, json.dumps({"hooks": {"Pre": [{"hooks": [old, *theirs]}], "Gone": [old]}}))
    ACME.install(site)
    hooks = json.loads(path.read_text())["hooks"]
    assert [group["hooks"] for group in hooks["Pre"]] == [theirs, hooks["End"]]
    assert "Gone" not in hooks
    ACME.uninstall(site)
    assert json.loads(path.read_text())["hooks"] == {"Pre": [{"hooks": theirs}]}


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        (SETTINGS, '{\n// mine\n"a": 1}', "comment on line 2"),
        (SETTINGS, '{"a": 1,}', "not valid JSON"),
        (SETTINGS, "[]", "JSON object"),
        (SETTINGS, "[" * 100_000, "too deeply"),
        (SETTINGS, '{"a": 1, "a": 2}', "twice"),
        (SETTINGS, '{"hooks": []}', "not an object"),
        (SETTINGS, '{"hooks": {"Pre": {}}}', "not a list"),
        (SETTINGS, '{"servers": {"dibs": {"command": "other"}}}', "does not run"),
        (SETTINGS, "{}".encode("utf-16"), "UTF-8"),
        (CONFIG, "a = ", "not valid TOML"),
        (CONFIG, "servers = 1", "not a table"),
        (CONFIG, "servers = {x = {}}", "inline"),
        (PLUGIN, "#!/bin/sh\nmine\n", "someone else's"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_that_we_do_not_understand_is_left_alone(world, site, name, content, reason):
    world.put(name, content)
    before = snapshot(world.repo)
    with pytest.raises(DibsError, match=reason):
        ACME.install(site)
    assert ACME.uninstall(site).empty
    assert snapshot(world.repo) == before


@pytest.mark.parametrize(
    "text",
    [
        "# mine\nmodel = 'x'",
        "a = 1\r\n\r\n[servers.x]\r\ncommand = 'x' # why\r\n\r\n[z]\r\n\r\n\r\n",
        "\ufeffa=1\n",
    ],
)
def test_toml_round_trips(world, site, text):
    path = world.put(CONFIG, text)
    ACME.install(site)
    assert tomllib.loads(path.read_text("utf-8-sig"))["servers"]["dibs"]["args"][-1] == "mcp"
    ACME.install(replace(site, shared=True))
    ACME.uninstall(site)
    assert path.read_bytes() == text.encode()


def test_toml_keeps_what_the_user_put_in_and_after_our_table(world, site):
    theirs = "# about z\n[z]\nk = 1\n"
    path = world.put(
        CONFIG, f"a = 1\n\n[servers.dibs]\ncommand = 'dibs'\nargs = ['mcp']\nmine = 5\n\n{theirs}"
    )
    ACME.install(site)
    assert "mine = 5" in path.read_text()
    ACME.uninstall(site)
    assert path.read_text() == f"a = 1\n\n{theirs}"


def test_a_tracked_file_gets_the_portable_command(world, site):
    path = world.put(SETTINGS, "{}")
    world.ok("git add -A && git commit -qm settings")
    ACME.install(site)
    assert json.loads(path.read_text())["hooks"]["End"][0]["command"] == "{ dibs hook acme || true; }"
    assert world.ok("git status --porcelain") == f" M {SETTINGS}\n"
    assert not committed_hooks(site.file(SETTINGS), "acme")
    world.ok("git commit -qam hooks")
    assert committed_hooks(site.file(SETTINGS), "acme")
    ACME.uninstall(site)
    assert not committed_hooks(site.file(SETTINGS), "acme")


def test_a_link_inside_the_worktree_is_written_through(world, site):
    world.put("tools/settings.json", "{}")
    world.ok(f"mkdir .acme && ln -s ../tools/settings.json {SETTINGS}")
    before = snapshot(world.repo)
    ACME.install(site)
    assert (world.repo / SETTINGS).is_symlink()
    assert "launch.py" in world.text("tools/settings.json")
    ACME.uninstall(site)
    assert snapshot(world.repo) == before


def test_a_hard_link_follows_the_file_in_and_out(world, site):
    copy = world.root / "dotfiles.json"
    os.link(path := world.put(SETTINGS, "{}"), copy)
    ACME.install(site)
    assert "launch.py" in copy.read_text()
    ACME.uninstall(site)
    assert copy.samefile(path)
    assert copy.read_text() == "{}"


def test_two_hard_links_to_one_file_take_the_same_edit(world, site):
    os.link(world.put("one", "mine\n"), world.repo / "two")
    blocks = [Block(site.committed_file(name), "ours") for name in ("one", "two")]
    installer = Installer("notes", lambda _: Setup(blocks))
    installer.install(site)
    assert world.text("two").count("ours") == 1
    installer.uninstall(site)
    assert (world.repo / "one").samefile(world.repo / "two")
    assert world.text("two") == "mine\n"


def test_a_hard_linked_git_hook_is_moved_and_not_written_over(world):
    script, hook = world.put("check.sh", "#!/bin/sh\ntrue\n"), world.repo / ".git/hooks/pre-commit"
    world.ok("chmod +x check.sh && mkdir -p .git/hooks && ln check.sh .git/hooks/pre-commit")
    world.ok("dibs hook install pre-commit")
    assert "dibs" in hook.read_text()
    assert script.read_text() == "#!/bin/sh\ntrue\n"
    script.write_text("#!/bin/sh\necho edited\n")
    assert "edited" in world.ok("git commit --allow-empty -m x 2>&1")
    world.ok("dibs hook uninstall pre-commit")
    assert hook.samefile(script)


@pytest.mark.parametrize("target", ["../elsewhere", ".git/hooks"])
def test_a_link_out_of_the_worktree_is_not_followed(world, site, target):
    world.ok(f"mkdir -p {target} && ln -s {target} .acme")
    before = snapshot(world.root)
    with pytest.raises(DibsError, match="leads out"):
        ACME.install(site)
    assert snapshot(world.root) == before


def test_a_failed_write_undoes_the_others(world, site):
    world.put(SETTINGS, "{}")
    world.put(".acme/plugins", "a file where a folder is needed")
    before = snapshot(world.repo)
    with pytest.raises(DibsError, match="nothing was changed"):
        ACME.install(site)
    assert snapshot(world.repo) == before


def test_hooks_move_between_the_local_and_the_shared_file(world, site):
    def setup(site):
        local, shared = site.file("local.json"), site.committed_file("shared.json")
        ours, other = (shared, local) if site.shared else (local, shared)
        table = {"Pre": [{"command": ours.hook_command("acme")}]}
        return Setup([JsonHooks(ours, "acme", table), Absent(JsonHooks(other, "acme"))])

    installer = Installer("acme", setup)
    for shared, name in ((False, "local.json"), (True, "shared.json"), (False, "local.json")):
        installer.install(replace(site, shared=shared))
        assert [path.name for path in world.repo.glob("*.json")] == [name]
        assert world.ok("git status --porcelain") == ("?? shared.json\n" if shared else "")


@pytest.mark.parametrize("text", ["one", "one\n", "one\r\n\r\n", "caf\udce9\n"])
def test_a_block_is_updated_in_place(world, site, text):
    def installer(body):
        return Installer("notes", lambda site: Setup([Block(site.committed_file("notes"), body)]))

    original = text.encode(errors="surrogateescape")
    path = world.put("notes", original)
    installer("old").install(site)
    installer("new").install(site)
    assert path.read_bytes().split()[1:] == b"# dibs: begin new # dibs: end".split()
    installer("new").uninstall(site)
    assert path.read_bytes() == original
