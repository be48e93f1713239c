"""What is said of lockfiles and generated files, with the ways on."""

from collections.abc import Sequence

from dibs.agents.identity import distinct
from dibs.ownlines import owners
from dibs.ownlines.derived.generated_files import Derivation
from dibs.ownlines.derived.lockfiles import Lockfile
from dibs.ownlines.refusals import Refused
from dibs.text import listing, printable, shell_word
from dibs.worklog.storage.revisions import shown

_REGENERATE = "run its generator as `dibs try --keep -- COMMAND`"


def unmatched(lockfile: Lockfile, reason: str, outcome: str) -> Refused:
    folder = lockfile.path.rpartition("/")[0]
    where = f" in {printable(folder)}" if folder else ""
    command = lockfile.manager.by_hand
    return Refused(
        f"{outcome}: {printable(lockfile.path)} must match your version of {printable(lockfile.manifest)}, "
        f"without the changes by {listing(map(shown, lockfile.others))}, but {reason}.\n"
        f"To make it match yourself, run `dibs try --keep -- {command}`{where}, and then repeat this.\n"
        "To take the others' changes to those files too, add `--with-needed`.",
        {"lockfile": {"path": lockfile.path, "manifest": lockfile.manifest, "reason": reason}},
    )


def taken_whole(lockfile: Lockfile, paths: Sequence[str]) -> str:
    return (
        f"took {listing(paths)} from the checkout, with the changes by {listing(map(shown, lockfile.others))}"
    )


def topic(derivation: Derivation) -> str:
    return f"generated {derivation.path} {derivation.made.blame.log.content}"


def made_from_others_lines(found: Sequence[Derivation]) -> Refused:
    rows = [f"  {printable(each.path)}, from {_sources(each)}" for each in found[:20]]
    paths = " ".join(shell_word(each.path) for each in found[:20])
    details = [{"path": each.path, "sources": _paths(each), "authors": _authors(each)} for each in found]
    return Refused(
        "\n".join(
            [
                "Nothing was committed: these files were generated from others' uncommitted lines too.",
                *rows,
                f"To make each from your lines alone, {_REGENERATE}, and then commit.",
                f"To take them as they are, name them: `dibs commit -m MESSAGE . {paths}`, in the checkout's root.",
                "Repeated as it is, this leaves them out.",
            ]
        ),
        {"generated": details},
    )


def left_out(derivation: Derivation) -> str:
    return (
        f"left out {printable(derivation.path)}, which was generated from {_sources(derivation)}. "
        f"To make it from your lines alone, {_REGENERATE}"
    )


def regenerated(derivation: Derivation) -> str:
    return (
        f"left out the changes to {printable(derivation.path)} that were generated from your lines in "
        f"{listing(_paths(derivation))}, since no command of yours is known to have written them. "
        f"To make them yours, {_REGENERATE}"
    )


def _sources(derivation: Derivation) -> str:
    authors = distinct(author for part in derivation.sources for author in part.authors)
    return f"{listing(_paths(derivation))}, by {listing(map(shown, authors))}"


def _paths(derivation: Derivation) -> list[str]:
    return [part.blame.path for part in derivation.sources]


def _authors(derivation: Derivation) -> list[str]:
    return list(dict.fromkeys(owners.name_of(each) for part in derivation.sources for each in part.authors))
