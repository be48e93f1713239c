"""A claim, and when two of them conflict."""

import re
import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dibs import limits
from dibs.agents import identity
from dibs.agents.identity import Actor
from dibs.globs import glob
from dibs.globs.overlap import Comparer
from dibs.store import records
from dibs.store.records import Json
from dibs.system.paths import Fold
from dibs.text import clip, listing, quoted
from dibs.times import format_duration


class Lease(NamedTuple):
    """A claim on paths and resources. A request that waits in the queue is a lease too."""

    id: str = ""
    agent: str = ""
    patterns: tuple[str, ...] = ()
    resources: tuple[str, ...] = ()
    reason: str = ""
    created_at: float = 0.0
    expires_at: float = 0.0
    renewals: int = 0
    worktree: str = ""
    branch: str = ""
    git_dir: str = ""
    worktree_added_at: float = 0.0
    ttl_ms: int = 0  # how long each renewal by an edit lasts; 0 marks a lease of the Go tool
    named: bool = False
    label: str = ""
    machine: str = ""
    host: str = ""
    session: str = ""
    subagent: str = ""
    process: str = ""  # the lease ends with this process

    @property
    def owner(self) -> Actor:
        return Actor(self.agent, *(getattr(self, field) for field in identity.ACTOR_FIELDS[1:]))

    @property
    def ttl(self) -> float:
        return self.ttl_ms / 1000 or limits.DEFAULT_TTL

    @property
    def held(self) -> list[str]:
        return [*self.patterns, *(f"resource {name}" for name in self.resources)]

    def given_to(self, actor: Actor) -> "Lease":
        fields = dict(vars(actor))
        return self._replace(agent=fields.pop("name"), **fields)

    def owned_by(self, caller: Actor) -> bool:
        return identity.owns(caller, self.owner) or self._go_tool_named(caller)

    def admits(self, caller: Actor) -> bool:
        return identity.admits(self.owner, caller) or self._go_tool_named(caller)

    def globs(self) -> Iterator[str]:
        """The lease's valid patterns. The Go tool left ``app/[id]/page.tsx`` unescaped, so it is read both ways."""
        for pattern in self.patterns:
            if glob.is_valid(pattern):
                yield pattern
            if not self.ttl_ms and "[" in pattern:
                yield from filter(glob.is_valid, [glob.escape_brackets(pattern)])

    def covers(self, path: str, fold: Fold) -> bool:
        return any(glob.matches(fold(pattern), fold(path)) for pattern in self.globs())

    def describe(self, now: float) -> str:
        """The holder, reason and time left, as in ``alice ("rework login"), expires in 29m``."""
        reason = f" ({quoted(self.reason)})" if self.reason else ""
        return f"{self.owner.shown}{reason}, expires in {format_duration(self.expires_at - now)}"

    def _go_tool_named(self, caller: Actor) -> bool:
        """Whether the Go tool made this lease for the caller. It stored the name ``my agent`` as ``my-agent``."""
        if self.ttl_ms or not caller.named:
            return False
        return self.agent == re.sub(r"[^A-Za-z0-9._-]+", "-", caller.name).strip("-._")[:64]


class Conflict(NamedTuple):
    pattern: str  # what was asked for: a pattern, a path or a resource
    holder: Lease
    example: str = ""  # a path that both cover, where one is known
    waiting: bool = False  # the holder holds nothing yet, but is ahead in the queue

    def describe(self, now: float) -> str:
        asked = clip(self.pattern, 200)
        if self.waiting:
            return f"{asked}: {self.holder.owner.shown} is ahead in the queue for {listing(self.holder.held)}"
        shared = f"; both cover {clip(self.example, 200)}" if self.example not in ("", self.pattern) else ""
        return (
            f"{asked} is claimed by {self.holder.describe(now)} (claim: {listing(self.holder.held)}{shared})"
        )

    def to_json(self) -> Json:
        return {**self._asdict(), "holder": records.dump(self.holder)}


def load_lease(key: str, stored: Json) -> Lease | None:
    """Decode a stored lease; None if it is damaged. Its id is its file's name, so a copied file has its own."""
    lease = records.load(Lease, stored)
    return lease._replace(id=key) if lease and lease.agent and lease.expires_at else None


def overlaps(wanted: Lease, held: Iterable[Lease], comparer: Comparer, fold: Fold) -> list[Conflict]:
    """The conflicts between ``wanted`` and the held leases that do not let its owner in."""
    caller = wanted.owner
    ours = [(pattern, fold(pattern), _folder_of(fold(pattern))) for pattern in wanted.globs()]
    conflicts = []
    for lease in held:
        if lease.admits(caller):
            continue
        conflicts += [Conflict(name, lease) for name in wanted.resources if name in lease.resources]
        theirs = [(each, _folder_of(each)) for each in map(fold, lease.globs())]
        for pattern, folded, folder in ours:
            near = (each for each, other in theirs if folder.startswith(other) or other.startswith(folder))
            if shared := next(filter(None, (comparer.overlap(folded, each) for each in near)), None):
                conflicts.append(Conflict(pattern, lease, shared.example))
    return conflicts


def _folder_of(pattern: str) -> str:
    """A pattern's leading folders that have no wildcard. Two patterns can overlap only if these nest."""
    start = glob.literal_start(f"{pattern}/")
    return start[: start.rfind("/") + 1]


def by_owner(leases: Iterable[Lease]) -> dict[Actor, list[Lease]]:
    grouped: dict[Actor, list[Lease]] = {}
    for lease in leases:
        grouped.setdefault(lease.owner, []).append(lease)
    return grouped


def held_by(leases: Iterable[Lease]) -> list[str]:
    return [item for lease in leases for item in lease.held]


def stem(pattern: str) -> str:
    """A pattern without the final ``/**`` that a path gets when it is claimed before it exists."""
    return pattern.removesuffix("/**")


def wait_or_ask(conflicts: list[Conflict]) -> str:
    """The end of a sentence with the two ways on from a path that another has claimed."""
    holders = {each.holder.owner.label or each.holder.agent for each in conflicts}
    name = shlex.quote(clip(holders.pop(), 200)) if len(holders) == 1 else "NAME"
    return f"wait with `dibs claim PATH --wait` by itself, or ask with `dibs note --to {name} MESSAGE`."


def describe_all(conflicts: list[Conflict], now: float, most: int = 5) -> list[str]:
    lines = [conflict.describe(now) for conflict in conflicts[:most]]
    return [*lines, f"and {len(conflicts) - most} more"] if len(conflicts) > most else lines
