"""What a push would do to the remote's branches, as far as the remote-tracking branches here tell."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dibs.branches.refs import DETACHED, HEADS, REMOTES
from dibs.git.config import Config
from dibs.shell.ref_steps import Push


@dataclass(frozen=True)
class PushedRef:
    ref: str  # the remote-tracking branch that stands for the remote's
    source: str  # a revision; empty if the branch is deleted
    forced: bool


def updates(push: Push, config: Config, branch: str, refs: Iterable[str]) -> list[PushedRef]:
    """``branch`` is the one that is checked out, and ``refs`` are the full names of all that exist."""
    remote = remote_of(push, config, branch)
    prefix = HEADS if remote == "." else f"{REMOTES}{remote}/"
    local, there = (
        [ref.removeprefix(start) for ref in refs if ref.startswith(start)] for start in (HEADS, prefix)
    )
    mirrors = "mirror" in push.options or config.is_on(f"remote.{remote}.mirror")
    prunes, leased = mirrors or "prune" in push.options, {*map(_branch_name, push.leased)}
    found = []
    for refspec in _refspecs(push, config, remote, branch, mirrors):
        forced = mirrors or refspec.startswith("+") or "force" in push.options
        for source, name in _pairs(refspec.removeprefix("+"), branch, local, there, prunes):
            found.append(PushedRef(prefix + name, source, forced or not source or name in leased))
    return found


def remote_of(push: Push, config: Config, branch: str) -> str:
    keys = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
    named = push.remote or config.get(*keys) or "origin"
    by_address = (name for name in config.remotes() if named in config.all(f"remote.{name}.url"))
    return next(by_address, named)


def _refspecs(push: Push, config: Config, remote: str, branch: str, mirrors: bool) -> list[str]:
    if "delete" in push.options:
        return [f":{name}" for name in push.refspecs]
    if mirrors or "all" in push.options:
        return [f"{HEADS}*"]
    if push.refspecs or "tags" in push.options:
        return list(push.refspecs)
    upstream = config.get(f"branch.{branch}.merge")
    to_upstream = f"HEAD:{upstream}" if upstream else "HEAD"
    by_mode = {"nothing": [], "matching": [":"], "upstream": [to_upstream], "tracking": [to_upstream]}
    return config.all(f"remote.{remote}.push") or by_mode.get(config.get("push.default"), ["HEAD"])


def _pairs(
    refspec: str, branch: str, local: list[str], there: list[str], prunes: bool
) -> Iterator[tuple[str, str]]:
    """Each revision that a refspec pushes, with the name of the remote's branch."""
    source, _, destination = refspec.partition(":")
    name = _branch_name(destination or (branch if source in ("HEAD", "@") else source))
    if refspec == ":":
        yield from ((HEADS + each, each) for each in local if each in there)
    elif "*" in source:
        pushed = {name.replace("*", part): each for each, part in _matching(_branch_name(source), local)}
        yield from ((HEADS + each, target) for target, each in pushed.items())
        yield from (("", each) for each, _ in _matching(name, there) if prunes and each not in pushed)
    elif name != DETACHED and not name.startswith("refs/"):
        yield source, name


def _matching(pattern: str, names: list[str]) -> Iterator[tuple[str, str]]:
    """The names that fit a pattern with one ``*``, each with the part that the ``*`` stands for."""
    start, _, end = pattern.partition("*")
    fitting = (name for name in names if name.startswith(start) and name.endswith(end))
    return ((name, name.removeprefix(start).removesuffix(end)) for name in fitting)


def _branch_name(ref: str) -> str:
    return "*" if ref == "refs/*" else ref.removeprefix(HEADS).removeprefix("heads/")
