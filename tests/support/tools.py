"""The pinned programs from npm: ``npm install --prefix tests/tools``."""

import os
import shutil
from pathlib import Path

from tests.support.suites import require

MODULES = Path(__file__).resolve().parents[1] / "tools/node_modules"

# Looked up on import, before a test seals the PATH. `.ci/run` installs the first where the machine's is too old.
NODE = shutil.which(MODULES / ".node/bin/node") or shutil.which("node")

# These packages link their command in an install script, which is not run.
_NATIVE = {
    "claude": "@anthropic-ai/claude-code-*/claude",
    "cline": "@cline/cli-*/bin/cline",
    "droid": "@factory/cli-*/bin/droid",
    "kilo": "@kilocode/cli-*/bin/kilo",
    "opencode": "opencode-*/bin/opencode",
}


def npm_tool(name: str) -> Path:
    """The executable of a pinned tool. Skips the test where it is not installed."""
    found = MODULES.glob(_NATIVE.get(name, f".bin/{name}"))
    # The shortest name is the plain build, not "-musl" or "-baseline".
    path = min(found, key=lambda path: len(str(path)), default=None)
    return require(NODE and path, f"{name}, from `npm install --prefix tests/tools`")


def provide(world, *names: str) -> None:
    """Put ``node`` and these tools, and nothing else, on a world's sealed PATH."""
    for name in names:
        _link(world, name, npm_tool(name))
    _link(world, "node", require(NODE, "node"))


def command_folder(world) -> Path:
    """The folder that comes first on a world's PATH."""
    return Path(world.env["PATH"].split(os.pathsep)[0])


def _link(world, name, target):
    link = command_folder(world) / name
    if not link.exists():
        link.symlink_to(target)
