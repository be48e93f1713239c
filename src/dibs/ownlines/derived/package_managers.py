"""For each package manager, the command that makes its lockfile match its manifests, and the files that it may see.

Nothing that is committed to a repository may make dibs run a program or contact a server. So the command runs in a
folder that has only the files named here, and only those of their settings that are known to do neither.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class PackageManager:
    """How to run one package manager. Each pattern is a regular expression for a whole file name or key."""

    lockfiles: Sequence[str]
    manifest: str
    command: Sequence[str]
    by_hand: str  # what an agent runs in its place, with the repository's settings and the network
    locked_keys: str  # the dotted keys of a manifest that bear on the lockfile
    settings: Mapping[str, str] = field(default_factory=dict)  # by file, the keys that the command may see
    reads: str = ""  # other files that it needs
    finds: str = ""  # the ends of paths that only have to exist
    forbidden_keys: str = ""  # the dotted keys with which a manifest or lockfile has it run a program
    variables: Mapping[str, str] = field(default_factory=dict)
    format_mark: str = ""  # what its lockfiles start with
    checks_packages: bool = True  # it would notice that a lockfile lacks a package which another depends on
    completes_manifest: bool = False  # it adds to the manifest and the lockfile, and chooses no versions


_NPMRC = (
    r"(@[\w.-]+:)?registry|legacy-peer-deps|(strict-peer|auto-install|dedupe-peer|resolve-peers)[\w-]*"
    r"|install-links|install-strategy|prefer-dedupe|lockfile-version|omit-lockfile-registry-resolved"
    r"|(link|prefer|inject)-workspace-packages|exclude-links-from-lockfile|lockfile-include-tarball-url"
    r"|shared-workspace-lockfile|resolution-mode|peers-suffix-max-length"
)
_PACKAGE_KEYS = (
    r"name|version|license|\w*[dD]ependencies\w*|workspaces|overrides|resolutions|pnpm|bin|engines|os|cpu|funding"
    r"|scripts\.(pre|post)?install"
)
_NODE = PackageManager(
    lockfiles=("package-lock.json", "npm-shrinkwrap.json"),
    manifest="package.json",
    command=(
        *("npm", "install", "--package-lock-only", "--offline", "--ignore-scripts"),
        *("--no-audit", "--no-fund"),
    ),
    by_hand="npm install --package-lock-only",
    locked_keys=_PACKAGE_KEYS,
    settings={".npmrc": _NPMRC},
    reads=r".*\.(tgz|tar\.gz|patch)",
    variables={"COREPACK_ENABLE_NETWORK": "0", "COREPACK_ENABLE_AUTO_PIN": "0", "NO_UPDATE_NOTIFIER": "1"},
)
_PNPM = replace(
    _NODE,
    lockfiles=("pnpm-lock.yaml",),
    checks_packages=False,
    by_hand="pnpm install --lockfile-only --no-frozen-lockfile",
    command=(
        *("pnpm", "install", "--lockfile-only", "--offline", "--ignore-scripts", "--ignore-pnpmfile"),
        *("--no-frozen-lockfile", "--config.manage-package-manager-versions=false"),
    ),
    settings={
        ".npmrc": _NPMRC,
        "pnpm-workspace.yaml": (
            r"packages|catalogs?|overrides|packageExtensions|(patched|ignoredOptional)Dependencies|peerDependencyRules"
            r"|(autoInstall|dedupePeer|resolvePeers|strictPeer)\w*|(link|prefer|inject)WorkspacePackages"
            r"|excludeLinksFromLockfile|lockfileIncludeTarballUrl|resolutionMode|peersSuffixMaxLength"
        ),
    },
    forbidden_keys=r"pnpm\.(configDependencies|executionEnv).*|pnpmfileChecksum|devEngines\..*onFail",
    variables={**_NODE.variables, "npm_config_manage_package_manager_versions": "false"},
)
_YARN_1 = replace(
    _NODE,
    lockfiles=("yarn.lock",),
    by_hand="yarn install",
    command=("yarn", "install", "--offline", "--ignore-scripts", "--ignore-engines", "--non-interactive"),
    variables={**_NODE.variables, "YARN_IGNORE_PATH": "1"},
    format_mark=r"(#.*\s+)*# yarn lockfile v1",
)
_YARN = replace(
    _YARN_1,
    command=("yarn", "install", "--mode=update-lockfile"),
    by_hand="yarn install --mode=update-lockfile",
    settings={
        ".yarnrc.yml": r"compressionLevel|packageExtensions|catalogs?|enableTransparentWorkspaces|npmRegistryServer"
    },
    variables={
        **_YARN_1.variables,
        **dict.fromkeys(
            (f"YARN_ENABLE_{each}" for each in ("NETWORK", "SCRIPTS", "TELEMETRY", "IMMUTABLE_INSTALLS")), "0"
        ),
        "YARN_ENABLE_HARDENED_MODE": "0",
        "YARN_ENABLE_OFFLINE_MODE": "1",
    },
    format_mark=r"(#.*\s+)*__metadata:",
)
_UV = PackageManager(
    lockfiles=("uv.lock",),
    by_hand="uv lock",
    manifest="pyproject.toml",
    command=("uv", "lock", "--offline", "--no-build", "--no-python-downloads", "--keyring-provider=disabled"),
    locked_keys=(
        r"project\.(name|version|dynamic|requires-python|(optional-)?dependencies)|dependency-groups"
        r"|build-system|tool\.(uv|poetry)"
    ),
    settings={
        "uv.toml": (
            r"index|(extra-)?index-url|find-links|no-index|index-strategy|exclude-newer(-package)?|resolution"
            r"|prerelease|fork-strategy|dependency-metadata|no-sources"
        )
    },
    reads=r".*\.whl",
    forbidden_keys=r"tool\.uv\.cache-dir",
)
_POETRY = replace(
    _UV,
    lockfiles=("poetry.lock",),
    by_hand="poetry lock",
    command=("poetry", "--no-plugins", "--no-interaction", "lock"),
    settings={},
    forbidden_keys=r".*dependencies\..*\.git|package\.source\.resolved_reference",
    # Poetry has no offline mode. With a proxy that has no address, it can use only its cache.
    variables={
        **dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), "http://"),
        **dict.fromkeys(("no_proxy", "NO_PROXY"), ""),
        **dict.fromkeys(("POETRY_VIRTUALENVS_CREATE", "POETRY_KEYRING_ENABLED"), "false"),
    },
)
_CARGO = PackageManager(
    lockfiles=("Cargo.lock",),
    by_hand="cargo update --workspace",
    manifest="Cargo.toml",
    command=("cargo", "update", "--workspace", "--offline"),
    locked_keys=r"package\.(name|version)|[\w-]*dependencies|target|features|workspace|patch|replace",
    settings={".cargo/config.toml": "source|patch", ".cargo/config": "source|patch"},
    reads=r"\.cargo-checksum\.json",
    finds=r"(lib|main|(bin|benches|examples|tests)/[^/]+)\.rs",
    variables={"RUSTUP_AUTO_INSTALL": "0"},
)
_GO = PackageManager(
    lockfiles=("go.sum",),
    by_hand="go mod tidy",
    manifest="go.mod",
    command=("go", "get", "-t", "./..."),
    locked_keys=".*",
    reads=r".*\.go",
    variables={
        "GOPROXY": "off",
        "GONOPROXY": "none",
        "GOSUMDB": "off",
        "GOVCS": "*:off",
        "GOTOOLCHAIN": "local",
        "GOWORK": "off",
        "GOFLAGS": "-mod=mod",
    },
    completes_manifest=True,
)
_ALL = (_NODE, _PNPM, _YARN_1, _YARN, _UV, _POETRY, _CARGO, _GO)


def of_lockfile(path: str, data: bytes) -> PackageManager | None:
    name, start = path.rpartition("/")[2], data[:1000].decode(errors="replace")
    return next((each for each in _ALL if name in each.lockfiles and re.match(each.format_mark, start)), None)
