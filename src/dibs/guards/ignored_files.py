"""The rule for ignored files: replacing or removing one that the caller did not make is refused once."""

from collections.abc import Mapping

from dibs import limits
from dibs.guards.objection import Objection
from dibs.text import listing


def check(sizes: Mapping[str, int], command: str, *, is_clean: bool) -> Objection | None:
    """``sizes`` has the files at stake, by the names that the caller knows. A file tool has no ``command``."""
    if not sizes:
        return None
    lines = [
        "This would replace or remove ignored files that you did not make, and of which git has no copy:",
        f"  {listing(sizes, 10)}",
    ]
    if is_clean:
        lines.append("To clear only build output, name its folders, or spare these with `-e PATTERN`.")
    if too_large := [path for path, size in sizes.items() if size > limits.REPLACED_FILE_BYTES]:
        lines.append(f"Too large for dibs to keep: {listing(too_large)}. Moving them aside loses nothing.")
    kept = "the rest is kept" if too_large else "the content is kept"
    if sum(size for size in sizes.values() if size <= limits.REPLACED_FILE_BYTES) > limits.REPLACED_BYTES:
        kept = f"only {limits.REPLACED_BYTES // limits.MB} MB of them can be kept"
    call = "command" if command else "write"
    lines.append(f"Unless your user asked for this, ask first. If they did, repeat the {call}: {kept}.")
    return Objection("ignored", "\n".join(lines), list(sizes), topics=[f"ignored {command} {sorted(sizes)}"])
