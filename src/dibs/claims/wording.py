"""How results read. The command line and the MCP tools say the same."""

from dibs.agents.identity import Actor
from dibs.claims.claiming import Outcome
from dibs.claims.lease import Lease, describe_all
from dibs.inbox.notes import Note
from dibs.store.records import Json
from dibs.text import clip, listing, quoted
from dibs.times import format_duration

_SHOWN = 20


def of_claim(outcome: Outcome) -> list[str]:
    if lease := outcome.lease:
        lasts = format_duration(lease.expires_at - outcome.now)
        return [
            f"GRANTED {listing(lease.held, _SHOWN)} to {lease.owner.shown} for {lasts} (lease {lease.id})."
        ]
    if outcome.deadlock:
        headline = f"waiting would be a deadlock: {' waits for '.join(outcome.deadlock)}."
        way_on = "Release what they are waiting for, then claim everything you need at once."
    else:
        headline = "the wait timed out." if outcome.timed_out else "nothing was claimed."
        way_on = "Work elsewhere for now, wait your turn, or send the holder a note."
    return [f"DENIED - {headline}", *_indented(outcome), way_on]


def of_check(outcome: Outcome) -> list[str]:
    if outcome.conflicts:
        return ["HELD by others:", *_indented(outcome)]
    if outcome.own_resources:
        return [f"YOURS: your own claim holds {listing(outcome.own_resources)}, and nothing keeps you out."]
    return ["FREE to edit."]


def of_release(released: list[Lease], actor: Actor) -> list[str]:
    def line(lease: Lease) -> str:
        whose = "" if lease.owned_by(actor) else f" from {lease.owner.shown}"
        return f"Released {listing(lease.held, _SHOWN)}{whose}."

    return [line(lease) for lease in released] or ["No claim to release."]


def of_renewal(renewed: list[Lease]) -> list[str]:
    return [f"Renewed {listing(lease.held, _SHOWN)}." for lease in renewed] or ["No claim to renew."]


def of_handoff(given: list[Lease]) -> list[str]:
    return [f"Handed {listing(lease.held, _SHOWN)} to {lease.owner.shown}." for lease in given]


def of_sending(note: Note) -> str:
    return f"Sent to {clip(note.to, 200) or 'everyone'}."


def of_event(event: Json) -> str:
    """What a journal entry says beyond its time, kind and agent."""
    details = event.get("details")
    parts: list[str] = []
    for key, value in details.items() if isinstance(details, dict) else ():
        if key in ("patterns", "paths", "resources") and isinstance(value, list):
            parts.insert(0, listing(map(str, value)))
        elif key in ("reason", "message", "command"):
            parts.append(quoted(str(value)))
        elif key not in ("lease", "from") and value:
            shown = listing(map(str, value)) if isinstance(value, list) else clip(str(value), 200)
            parts.append(clip(key, 40).replace("_", " ") + ("" if value is True else f": {shown}"))
    return "  ".join(parts)


def _indented(outcome: Outcome) -> list[str]:
    return [f"  {line}" for line in describe_all(list(outcome.conflicts), outcome.now, _SHOWN)]
