"""The rules for ending processes, and for removing the packages that one is using. Each refuses once."""

from collections.abc import Sequence
from dataclasses import dataclass

from dibs.agents.identity import Actor
from dibs.guards.objection import Objection
from dibs.text import clip, listing


@dataclass(frozen=True)
class DoomedProcesses:
    """The processes of one owner that a command would end."""

    whose: str  # as in ``the agent host of ann``
    described: Sequence[str]  # the oldest first
    actors: Sequence[Actor] = ()  # who could end them instead


@dataclass(frozen=True)
class OwnProcesses:
    """What the caller could end instead."""

    described: Sequence[str]
    command: str
    are_matched: bool  # by its command; otherwise they are its servers


def ending(command: str, doomed: Sequence[DoomedProcesses], own: OwnProcesses, free_port: int) -> Objection:
    """``free_port`` is 0 unless the command clears a port."""
    lines = ["This would end processes that are not yours:"]
    lines += [f"  {each.whose}: {listing(each.described, 3)}" for each in doomed[:8]]
    if own.are_matched:
        lines.append(f"To end only your own, {listing(own.described, 3)}: `{own.command}`")
    elif own.described:
        lines.append(f"It matches none of yours. To end your {listing(own.described, 3)}: `{own.command}`")
    else:
        lines.append("It matches none of yours.")
    if free_port:
        lines.append(f"If you need a port, {free_port} is free.")
    lines.append("If your user asked for exactly this, repeat the command.")
    return Objection(
        "process",
        "\n".join(lines),
        # An owner's younger processes may come and go between the refusal and its repetition.
        topics=[f"end {each.whose} {each.described[0]} {command}" for each in doomed],
        if_repeated=f"Your command ends processes of others: {listing(each.whose for each in doomed)}.",
        waits_for=[actor for each in doomed for actor in each.actors],
    )


def removing_packages(command: str, folder: str, users: Sequence[tuple[Actor, str]]) -> Objection:
    """``users`` has each actor that is running something, with the name of that program."""
    running = listing(f"{actor.shown} is running {clip(program, 60)}" for actor, program in users)
    text = (
        f"This would remove installed packages from {clip(folder, 200)} while {running}, which may then fail.\n"
        "Wait until that has ended, or ask with `dibs note`. An install that only adds what is missing, such as "
        "`npm install`, is not held up.\n"
        "If it cannot wait, repeat the command."
    )
    return Objection(
        "process",
        text,
        [folder],
        topics=[f"packages {folder} {actor.key} {program} {command}" for actor, program in users],
        if_repeated=f"Your command removes packages while {running}.",
    )
