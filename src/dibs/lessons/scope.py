"""What a lesson's ``paths`` cover. People write them by hand, so they are read as a claim would be."""

import os
from contextlib import suppress

from dibs import limits
from dibs.globs import glob


def patterns(root: str, written: str) -> list[str]:
    """The globs, relative to the root, that one of a lesson's ``paths`` stands for. Raises BadPattern."""
    names = [name for name in written.split("/") if name not in ("", ".")]
    if ".." in names:
        raise glob.BadPattern(written, "contains ..; write it from the repository's root")
    if len(written) > limits.PATTERN_LENGTH:
        raise glob.BadPattern(written, f"is over {limits.PATTERN_LENGTH} characters; shorten it")
    path = "/".join(names)
    if not path:
        return ["**"]
    if glob.literal_start(path) == path:
        return [_literally(root, path)]
    glob.parse(path)
    as_glob = f"{path}/**" if written.endswith("/") else path
    could_be_a_name = "[" in path and not any(char in path for char in "*?\\")  # app/[id]/page.tsx
    return [as_glob, _literally(root, path)] if could_be_a_name else [as_glob]


def valid_patterns(root: str, written: list[str]) -> list[str]:
    """The globs of all a lesson's ``paths``, skipping bad ones. Listing the lessons reports those."""
    found = []
    for one in written:
        with suppress(glob.BadPattern):
            found += patterns(root, one)
    return found


def _literally(root: str, path: str) -> str:
    return glob.escape(path) if os.path.isfile(os.path.join(root, path)) else f"{glob.escape(path)}/**"
