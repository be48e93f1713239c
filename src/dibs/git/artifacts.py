"""Telling, among ignored files, those that a tool can make again: build output, caches, logs and installed packages."""

import os
import re
from collections.abc import Collection, Iterable
from functools import lru_cache

_BUILD_FOLDERS = {
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", "htmlcov"),
    *(".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".vite", ".nyc_output", "coverage"),
    *("build", "_build", "dist", "out", "target", "obj", ".gradle", ".cache"),
}
_BUILD_ENDINGS = (".pyc", ".o", ".obj", ".class", ".tsbuildinfo", ".eslintcache", ".coverage", ".log")
# A command may need these, and yet nothing is lost with them.
_OTHER_FOLDERS = {
    *("node_modules", "bower_components", "jspm_packages", ".yarn", ".pnpm-store", "vendor", "deps"),
    *("_deps", "venv", ".venv", "site-packages", "__pypackages__", ".eggs", ".pixi", ".bundle", "Pods"),
    *("Carthage", ".terraform", ".direnv", ".dart_tool", ".build", ".stack-work", "dist-newstyle"),
    *("elm-stuff", "zig-out", "DerivedData", "CMakeFiles", "Debug", "Release", "_site", ".docusaurus"),
    *(".angular", ".astro", ".output", ".expo", "storybook-static", "playwright-report", "test-results"),
    *("TestResults", ".ipynb_checkpoints", "generated", "__generated__", "gen", "log", "logs", "pids"),
}
_OTHER_FOLDER_NAMES = re.compile(r"(.*[._-])?caches?|.*\.(egg-info|dist-info|dSYM)|(cmake-)?build[-_].*")
_OTHER_FILE_NAMES = re.compile(
    r".*\.(pyo|pyd|so|dylib|dll|exe|a|lib|pdb|d|wasm|jar|war|whl|egg|gem|beam|rlib|gcda|gcno|profraw|lcov|map)"
    r"|.*\.(min\.js|min\.css|aux|toc|fls|fdb_latexmk|synctex\.gz|pid|sock|lock|tmp|sw[op]|orig|rej)"
    r"|.*\.log\.[\d.]+(gz)?|.*cache|.*-(wal|shm|journal)|.*(_pb2|_pb2_grpc)\.pyi?|.*[._](pb|gen|generated|g)\.\w+"
    r"|\.coverage\..*|(coverage|junit)\.\w+|lcov\.info|nohup\.out|\.pnp\..*|\.DS_Store|Thumbs\.db|desktop\.ini"
    r"|tags|TAGS|compile_commands\.json|next-env\.d\.ts"
)
# These are common names for sources too, so they count only for the very folder that git ignores.
_OUTPUT_IF_IGNORED = re.compile(
    r"(.*/)?(lib|lib64|bin|es|esm|cjs|site|staticfiles|cdk\.out|public/(assets|packs))/"
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# A folder that holds one of these is a tool's.
MARKS = (*_ENVIRONMENT_MARKS, "CACHEDIR.TAG", "CMakeCache.txt")
_CREDENTIALS = re.compile(r"\.env(\..*)?|.*\.(env|pem|key|p12|jks|keystore)")
# The compiled file's ending, and those of the sources that may lie beside it.
_SOURCES = {
    ".js": (".ts", ".tsx", ".coffee"),
    ".d.ts": (".ts", ".tsx"),
    ".css": (".scss", ".sass", ".less"),
    ".pdf": (".tex",),
    ".mo": (".po",),
    ".c": (".pyx",),
}
_PROGRAM_HEADERS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ\x90\0")
_GENERATED_MARK = re.compile(rb"@generated|Code generated .* DO NOT EDIT|[#@] sourceMappingURL=")


def is_build_output(name: str) -> bool:
    """Whether a file or folder of this name is made from the project's own sources, or by running them."""
    return name in _BUILD_FOLDERS or name.endswith(_BUILD_ENDINGS) or name.startswith("bazel-")


def is_made_by_an_installer(folder: str, names: Collection[str]) -> bool:
    """``names`` are those of the folder's entries."""
    return os.path.basename(folder) == "node_modules" or any(mark in names for mark in _ENVIRONMENT_MARKS)


def is_replaceable_folder(name: str) -> bool:
    return is_build_output(name) or name in _OTHER_FOLDERS or bool(_OTHER_FOLDER_NAMES.fullmatch(name))


def without_output_folders(ignored: Iterable[str]) -> list[str]:
    """``ignored`` are the outermost ignored paths, with a slash after each folder."""
    return [path for path in ignored if not _OUTPUT_IF_IGNORED.fullmatch(path)]


def is_credentials(path: str) -> bool:
    return bool(_CREDENTIALS.fullmatch(path.rpartition("/")[2]))


@lru_cache(maxsize=2048)  # a server is asked about the same files around every command
def is_replaceable_file(path: str) -> bool:
    """Judges by the path from the worktree's root. Credentials do not count, even in a folder such as ``build``."""
    *folders, name = path.split("/")
    if is_credentials(path):
        return False
    is_named_so = name.endswith(_BUILD_ENDINGS) or bool(_OTHER_FILE_NAMES.fullmatch(name))
    return is_named_so or any(map(is_replaceable_folder, folders))


def is_compiled(file: str, sample: bytes) -> bool:
    """Whether a file's content, or a source beside it, shows it to be a tool's. ``sample`` has its two ends."""
    if sample.startswith(_PROGRAM_HEADERS) or _GENERATED_MARK.search(sample):
        return True
    return any(
        os.path.exists(file.removesuffix(ending) + source)
        for ending, sources in _SOURCES.items()
        if file.endswith(ending)
        for source in sources
    )
