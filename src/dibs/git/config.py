"""Git's configuration, read with one call."""

import os
from collections import defaultdict

from dibs.git.repo import Repo
from dibs.git.run import git


class Config:
    """Keys are spelled as git lists them: in lower case, but for the name of a branch or a remote."""

    def __init__(self, repo: Repo) -> None:
        self._values: dict[str, list[str]] = defaultdict(list)
        for entry in os.fsdecode(git(repo.root, "config", "--list", "-z")).split("\0")[:-1]:
            key, has_value, value = entry.partition("\n")
            self._values[key].append(value if has_value else "true")

    def all(self, key: str) -> list[str]:
        return self._values.get(key, [])

    def get(self, *keys: str) -> str:
        """The value of the first of these keys that is set; empty if none is."""
        return next((self._values[key][-1] for key in keys if key in self._values), "")

    def is_on(self, *keys: str) -> bool:
        return self.get(*keys).lower() not in ("", "false", "no", "off", "0")

    def beyond(self, other: "Config") -> dict[str, str]:
        """The keys that have another value in the other configuration, or none."""
        return {key: values[-1] for key, values in self._values.items() if values[-1:] != other.all(key)[-1:]}

    def remotes(self) -> list[str]:
        return self.subsections("remote", "url")

    def subsections(self, section: str, name: str) -> list[str]:
        """Each X for which ``section.X.name`` is set."""
        keys = (key.removeprefix(f"{section}.") for key in self._values if key.startswith(f"{section}."))
        return [key.removesuffix(f".{name}") for key in keys if key.endswith(f".{name}")]
