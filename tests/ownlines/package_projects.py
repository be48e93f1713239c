"""For each package manager, a project with only local packages: ``left`` and ``right``, which both need ``common``."""

import hashlib
import io
import json
import os
import shutil
import sys
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.conda import conda_tool
from tests.support.suites import require
from tests.support.tools import MODULES, command_folder, provide

PACKAGES = {"common": [], "left": ["common"], "right": ["common"], "first": ["zero"], "zero": []}


@dataclass(frozen=True)
class Project:
    lockfile: str
    add: str  # with {} for a package
    frozen: str  # fails unless the lockfile matches the manifest


def link(world, name, target):
    require(target and Path(target).exists(), name)
    (command_folder(world) / name).unlink(missing_ok=True)
    (command_folder(world) / name).symlink_to(target)


@contextmanager
def registry(world):
    """Serves a folder on loopback. ``world.requests`` has the path of each request."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            world.requests.append(self.path)

        def guess_type(self, path):
            return super().guess_type(path) if "." in os.path.basename(path) else "application/json"

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=world.root / "served")) as server:
        world.requests, world.registry = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield
        finally:
            server.shutdown()


def _node(world, tool, script):
    provide(world)
    link(world, tool, script)
    world.put(".gitignore", "node_modules\n.yarn\n.pnp.*\n")
    world.put("package.json", json.dumps({"name": "shop", "version": "1.0.0"}, indent=2) + "\n")
    for name, needs in PACKAGES.items():
        manifest = {"name": name, "version": "1.0.0", "dependencies": dict.fromkeys(needs, "^1.0.0")}
        data, entry = json.dumps(manifest).encode(), tarfile.TarInfo("package/package.json")
        entry.size, file = len(data), world.put(f"../served/{name}.tgz", "")
        with tarfile.open(file, "w:gz") as archive:
            archive.addfile(entry, io.BytesIO(data))
        dist = {
            "tarball": f"{world.registry}/{name}.tgz",
            "shasum": hashlib.sha1(file.read_bytes()).hexdigest(),
        }
        listed = {
            "name": name,
            "dist-tags": {"latest": "1.0.0"},
            "versions": {"1.0.0": manifest | {"dist": dist}},
        }
        world.put(f"../served/{name}", json.dumps(listed | {"time": {"1.0.0": "2020-01-01T00:00:00Z"}}))
    settings = {"registry": world.registry, "audit": "false", "update_notifier": "false"}
    world.env |= {f"npm_config_{key}": value for key, value in settings.items()}


def npm(world):
    _node(world, "npm", shutil.which("npm"))
    return Project("package-lock.json", "npm install {}", "npm ci")


def pnpm(world):
    _node(world, "pnpm", MODULES / "pnpm/bin/pnpm.cjs")
    return Project("pnpm-lock.yaml", "pnpm add {}", "pnpm install --frozen-lockfile")


def yarn_1(world):
    _node(world, "yarn", MODULES / "yarn/bin/yarn.js")
    world.env |= {"YARN_REGISTRY": world.registry, "YARN_DISABLE_SELF_UPDATE_CHECK": "true"}
    return Project("yarn.lock", "yarn add {}", "yarn install --frozen-lockfile")


def yarn(world):
    _node(world, "yarn", MODULES / "yarn4/bin/yarn.js")
    world.env |= {"YARN_NPM_REGISTRY_SERVER": world.registry, "YARN_UNSAFE_HTTP_WHITELIST": "127.0.0.1"}
    world.env |= {"YARN_ENABLE_TELEMETRY": "0", "YARN_ENABLE_IMMUTABLE_INSTALLS": "0"}
    return Project("yarn.lock", "yarn add {}", "yarn install --immutable")


def _python(world, settings):
    for name, needs in PACKAGES.items():
        file = world.put(f"../served/{name}/{name}-1.0-py3-none-any.whl", "")
        with zipfile.ZipFile(file, "w") as wheel:
            metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"
            requires = "".join(f"Requires-Dist: {each}\n" for each in needs)
            wheel.writestr(f"{name}-1.0.dist-info/METADATA", metadata + requires)
            wheel.writestr(f"{name}-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{name}-1.0.dist-info/RECORD", "")
    world.put(".gitignore", ".venv\n")
    project = '[project]\nname = "shop"\nversion = "1.0"\nrequires-python = ">=3.11"\ndependencies = []\n'
    world.put("pyproject.toml", f'{project}\n{settings}\nname = "here"\nurl = "{world.registry}"\n')


def uv(world):
    link(world, "uv", Path(sys.executable).with_name("uv"))
    _python(world, "[tool.uv]\n\n[[tool.uv.index]]\ndefault = true")
    world.env |= {"UV_PYTHON": sys.executable}
    return Project("uv.lock", "uv add {}", "uv sync --locked")


def poetry(world):
    link(world, "poetry", conda_tool("poetry", "managers"))
    _python(world, "[tool.poetry]\npackage-mode = false\n\n[[tool.poetry.source]]")
    world.env |= {"POETRY_VIRTUALENVS_CREATE": "false", "POETRY_KEYRING_ENABLED": "false"}
    return Project("poetry.lock", "poetry add --lock {}", "poetry check --lock")


def cargo(world):
    for name in ("cargo", "rustc"):
        link(world, name, conda_tool(name, "managers"))
    for name, needs in {**PACKAGES, "shop": []}.items():
        folder = "" if name == "shop" else f"vendor/{name}/"
        listed = "".join(f'{each} = "1"\n' for each in needs)
        world.put(
            f"{folder}Cargo.toml",
            f'[package]\nname = "{name}"\nversion = "1.0.0"\nedition = "2021"\n\n[dependencies]\n{listed}',
        )
        world.put(f"{folder}src/lib.rs", "")
        if folder:
            checksum = hashlib.sha256(name.encode()).hexdigest()
            world.put(f"{folder}.cargo-checksum.json", json.dumps({"files": {}, "package": checksum}))
    world.put(
        ".cargo/config.toml",
        '[source.crates-io]\nreplace-with = "here"\n\n[source.here]\ndirectory = "vendor"\n',
    )
    world.put(".gitignore", "target\n")
    add = "echo '{0} = \"1\"' >> Cargo.toml && cargo update --workspace --offline"
    return Project("Cargo.lock", add, "cargo metadata --frozen --format-version 1")


def go(world):
    link(world, "go", conda_tool("go", "managers"))
    for name, needs in PACKAGES.items():
        module, folder = f"example.com/{name}", world.root / f"proxy/example.com/{name}/@v"
        mod = f"module {module}\n\ngo 1.21\n" + "".join(
            f"require example.com/{each} v1.0.0\n" for each in needs
        )
        os.makedirs(folder)
        for file, text in {
            "list": "v1.0.0\n",
            "v1.0.0.info": '{"Version": "v1.0.0"}',
            "v1.0.0.mod": mod,
        }.items():
            (folder / file).write_text(text)
        with zipfile.ZipFile(folder / "v1.0.0.zip", "w") as archive:
            imports = "".join(f'import _ "example.com/{each}"\n' for each in needs)
            archive.writestr(f"{module}@v1.0.0/go.mod", mod)
            archive.writestr(f"{module}@v1.0.0/{name}.go", f"package {name}\n{imports}")
    world.put("go.mod", "module example.com/shop\n\ngo 1.21\n")
    world.put("zero.go", 'package shop\nimport _ "example.com/zero"\n')  # so that go.mod starts with a block
    world.env |= {
        "GOPROXY": f"file://{world.root}/proxy",
        "GOSUMDB": "off",
        "GOTOOLCHAIN": "local",
        "GOFLAGS": "-modcacherw",
    }
    add = "printf 'package shop\\nimport _ \"example.com/{0}\"\\n' > {0}.go && go mod tidy"
    return Project("go.sum", add, "go list -mod=readonly -deps ./...")
