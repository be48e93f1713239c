"""Making paths that lead into the checkout lead into a private tree."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass

from dibs.system import paths


@dataclass(frozen=True)
class Relocation:
    copies: Mapping[str, str]  # by real folder, the one that stands in for it

    def of_path(self, path: str) -> str | None:
        """None if it lies in none of the folders. Links above it are followed, but it may itself be a link."""
        folder, name = os.path.split(os.path.normpath(path))
        for spelled in (os.path.join(os.path.realpath(folder), name), os.path.realpath(path)):
            for original, copy in self.copies.items():
                if (inside := paths.relative(spelled, original)) is not None:
                    return os.path.normpath(os.path.join(copy, inside))
        return None

    def of_text(self, text: str) -> str:
        """For a script or a variable, in which a path may stand anywhere."""
        originals = "|".join(map(re.escape, self.copies))
        whole_name = rf"(?<![\w.-])(?:{originals})(?=[/\\:;\"'\r\n]|\Z)"
        return re.sub(whole_name, lambda found: self.copies[found[0]], text)
