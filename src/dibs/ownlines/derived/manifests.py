"""Reading a package manager's files: what in them bears on the lockfile, and what is unsafe to show it. No I/O."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterator
from typing import Any

import tomlkit
import yaml

from dibs.ownlines.derived.package_managers import PackageManager
from dibs.text import clip

_PATH_KEYS = {"path", "directory", "editable", "virtual", "members", "workspace", "workspaces", "packages"}
_PATH_IN_TEXT = re.compile(r"(?:^|[\s@])(?:file|link|portal):(?://)?(\S+)|^(\.\.[/\\]\S*|/\w\S*)$")
_ABSOLUTE = re.compile(r"[/\\~$]|[A-Za-z]:")
_RUNS_A_PROGRAM = re.compile(r"(^|@)(exec|runtime):|@\s*git[+@]")
_UNREADABLE = (ValueError, RecursionError, yaml.YAMLError)


def locked_part(manager: PackageManager, data: bytes | None) -> object:
    """What must change in a manifest for its lockfile to change."""
    try:
        found = _leaves(_parsed(manager.manifest, data or b""))
        pattern = re.compile(rf"({manager.locked_keys})(\.|$)")
        return sorted((keys, value) for keys, value in found if pattern.match(".".join(keys)))
    except _UNREADABLE:
        return data


def with_only(keys: str, path: str, data: bytes) -> bytes:
    """A settings file without its other keys."""
    if path.endswith(".npmrc"):
        lines = data.decode(errors="replace").splitlines()
        allowed = (line for line in lines if re.fullmatch(keys, line.partition("=")[0].strip()))
        return "\n".join(allowed).encode()
    try:
        kept = {key: value for key, value in _parsed(path, data).items() if re.fullmatch(keys, str(key))}
    except (*_UNREADABLE, AttributeError):
        return b""
    return (yaml.safe_dump(kept) if path.endswith((".yaml", ".yml")) else tomlkit.dumps(kept)).encode()


def hazard(manager: PackageManager, path: str, data: bytes) -> str:
    """Why the manager must not read this file; empty if it may."""
    try:
        parsed = _parsed(path, data)
        leaves = list(_leaves(parsed))
    except _UNREADABLE:
        return "does not parse"
    if path.endswith("pyproject.toml") and _needs_a_build(manager, parsed):
        return "leaves its metadata to a build back end, which is a program"
    for keys, value in leaves:
        dotted = ".".join(keys)
        if dotted and re.fullmatch(manager.forbidden_keys, dotted):
            return f"has the key {clip(dotted, 100)}, which may run a program"
        if path.endswith(manager.manifest) and not re.match(manager.locked_keys, dotted):
            continue
        if _RUNS_A_PROGRAM.search(value):
            return f"names {clip(value, 100)}, which may run a program"
        if _leads_outside(path, keys, value):
            return f"names {clip(value, 100)}, which is outside the repository"
    return ""


def _needs_a_build(manager: PackageManager, pyproject: dict[str, Any]) -> bool:
    match manager.command[0], pyproject:
        case "poetry", {"tool": {"poetry": _}}:
            return False
        case _, {"project": {"name": _, "version": _} as project}:
            return bool(project.get("dynamic"))
        case "uv", {"tool": {"uv": {"workspace": _}}}:  # the root of a workspace need not be a package
            return "project" in pyproject or "build-system" in pyproject
    return True


def _leads_outside(path: str, keys: tuple[str, ...], value: str) -> bool:
    """Whether the value is a path outside the repository. A wheel or an npm archive is allowed, as it is not built."""
    named = _PATH_IN_TEXT.search(value)
    target = (named[1] or named[2]) if named else value if keys and keys[-1] in _PATH_KEYS else ""
    if not target or re.search(r"\.(whl|tgz)\b", target) or {"find-links", "registry", "index"} & {*keys}:
        return False
    within = posixpath.normpath(posixpath.join(posixpath.dirname(path), target.replace("\\", "/")))
    return bool(_ABSOLUTE.match(target)) or within.partition("/")[0] == ".."


def _parsed(path: str, data: bytes) -> Any:
    text = data.decode("utf-8-sig")
    if path.endswith(".json"):
        return json.loads(text)
    if path.endswith((".yaml", ".yml")):
        return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    if path.endswith(("go.mod", "go.sum", "yarn.lock")):
        return re.sub(r'"|(?<!\S)//.*', " ", text).split()
    return tomllib.loads(text)


def _leaves(value: object, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each text or number in a document, with the keys above it."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, (*keys, str(key)))
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, keys)
    else:
        yield keys, str(value)
