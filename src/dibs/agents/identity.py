"""Who is who, and whose claim lets whom in."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import lru_cache

from dibs import limits
from dibs.events import Session
from dibs.names import fingerprint
from dibs.text import clip

RUN = "run"  # the host of an actor that is one ``dibs run``

_BIRDS = (
    "auk avocet bittern bulbul condor coot crake curlew dipper dove dunlin eagle egret eider finch gannet "
    "godwit goose grebe grouse gull hawk hoopoe ibis jay junco kea kite kiwi knot lark linnet "
    "loon magpie martin merlin myna oriole osprey parrot petrel pipit plover puffin quail rail robin rook "
    "serin shrike siskin skua snipe stilt stork swan teal tern thrush toucan towhee vireo weaver wigeon"
)


@dataclass(frozen=True)
class Actor:
    """Inside a host, a session or one of its subagents. Outside one, a name."""

    name: str = ""  # the explicit name, or else the label
    named: bool = False  # whether the name is explicit
    label: str = ""
    worktree: str = ""  # where it is now
    machine: str = ""  # empty unless claims are shared with a team
    host: str = ""
    session: str = ""
    subagent: str = ""
    process: str = ""  # see ``system.process``

    @property
    def key(self) -> str:
        """What its records are filed under. A plain name is its own key, as in the Go tool."""
        if self.session:
            return _session_key(self.session, self.subagent)
        plain = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]*", self.name)
        return self.name if plain else "~" + fingerprint(self.name)

    @property
    def shown(self) -> str:
        """For people and agents to read: enough to tell it from its namesakes."""
        name = self.name if self.label in ("", self.name) else f"{self.name} ({self.label})"
        return clip(f"{name} on {self.machine}" if self.machine else name, 300)

    def answers_to(self, name: str) -> bool:
        return name in (self.name, self.label)


ACTOR_FIELDS = tuple(field.name for field in fields(Actor))


@lru_cache(maxsize=256)
def _session_key(session: str, subagent: str) -> str:
    return "@" + fingerprint(f"{session}/{subagent}")


def distinct(actors: Iterable[Actor]) -> list[Actor]:
    """Each actor once, at its first position and as it was last given."""
    return list({actor.key: actor for actor in actors}.values())


def outside_host(name: str, worktree: str, machine: str = "") -> Actor:
    label = name or worktree_name(worktree, machine)
    return Actor(label, bool(name), label, worktree, machine)


def inside_host(name: str, worktree: str, machine: str, session: Session, process: str = "") -> Actor:
    label = _readable(session.host, f"{session.id}/{session.subagent}")
    return Actor(
        name or label,
        bool(name),
        label,
        worktree,
        machine,
        session.host,
        session.id,
        session.subagent,
        process,
    )


def run_by(starter: Actor, run_id: str, process: str) -> Actor:
    """The actor of one ``dibs run``. Its command inherits only the name, so that says who started it.

    An explicit name stays as it is. Any other grows, as in ``shop-kea-1a2b/run-3f9c07``.
    """
    actor = inside_host(starter.name, starter.worktree, starter.machine, Session(RUN, run_id), process)
    parts = [starter.name, f"{RUN}-{run_id[:6]}"]
    if starter.subagent and not starter.named:
        parts.insert(0, _parents_label(starter))
    name = "/".join(parts)
    if (starter.named and not _is_run(starter)) or len(name) > limits.NAME_LENGTH:
        return actor
    return replace(actor, name=name, label=name)


def worktree_name(worktree: str, machine: str = "") -> str:
    folder = re.sub(r"[^\w.-]+", "-", os.path.basename(worktree))[:32].strip("-._")
    return _readable(folder or "worktree", machine + worktree)


def _parents_label(subagent: Actor) -> str:
    return _readable(subagent.host, f"{subagent.session}/")


def _readable(prefix: str, seed: str) -> str:
    digits = fingerprint(seed)
    return f"{prefix}-{_BIRDS.split()[int(digits[:8], 16) % 64]}-{digits[-4:]}"


def owns(caller: Actor, owner: Actor) -> bool:
    """Whether something held by ``owner`` is the caller's own, to release, renew or hand on."""
    if _strangers(caller, owner):
        return False
    if owner.session and caller.session == owner.session:
        return caller.subagent == owner.subagent
    if caller.named and owner.answers_to(caller.name):
        return True
    if owner.session or owner.named:
        return owner.name == caller.label
    return not caller.named and (caller.worktree, caller.machine) == (owner.worktree, owner.machine)


def admits(owner: Actor, caller: Actor) -> bool:
    """Whether the owner's claim lets the caller in: its own, its starter's, its parent's or its subagent's."""
    if owns(caller, owner) or started(owner, caller):
        return True
    if owner.subagent and not owner.named and _is_run(caller):
        return caller.name.startswith(f"{_parents_label(owner)}/{RUN}-")
    return not _strangers(caller, owner) and (is_parent(owner, caller) or is_parent(caller, owner))


def started(owner: Actor, caller: Actor) -> bool:
    """Whether the caller is a ``dibs run``, or inside one, that the owner started."""
    if not _is_run(caller):
        return False
    shares_worktree = not owner.session and owns(replace(caller, named=False), owner)
    return shares_worktree or f"/{owner.name}/" in f"/{caller.name}"


def _is_run(actor: Actor) -> bool:
    return "/" in actor.name and bool(re.search(f"/{RUN}-[0-9a-f]{{6}}$", actor.name))


def is_parent(parent: Actor, child: Actor) -> bool:
    return bool(child.subagent) and not parent.subagent and parent.session == child.session


def _strangers(first: Actor, second: Actor) -> bool:
    """Whether the two have different explicit names, and so are never one owner.

    An actor's label counts as its name.
    """
    differ = not first.answers_to(second.name) and not second.answers_to(first.name)
    return first.named and second.named and differ
