"""A whole file of ours, and a marked block in someone else's."""

import json
import re
from dataclasses import dataclass

from dibs.install.parts import TextPart, Unexpected, newline_of
from dibs.install.plan import InstallPlan

MARK = "Written by dibs, which will replace or remove this file."


@dataclass(frozen=True)
class OwnFile(TextPart):
    """A file that is wholly ours. ``content`` must have ``MARK`` in a comment.

    In a plugin, the line ``const HOOK = [...]`` gives the command that it runs.
    """

    content: str
    executable: bool = False

    def __post_init__(self) -> None:
        if MARK not in self.content:
            raise ValueError(f"without MARK, {self.file.name} could never be removed")

    def add(self, plan: InstallPlan) -> None:
        super().add(plan)
        if self.executable:
            plan.make_executable(self.file.target())

    def added(self, text: str) -> str:
        if self.removed(text):
            raise Unexpected("is someone else's file, in the place that ours needs")
        return text if text.replace("\r\n", "\n") == self.content else self.content

    def removed(self, text: str) -> str:
        return "" if MARK in text else text

    def commands(self, plan: InstallPlan) -> list[list[str]]:
        lines = re.findall(r"(?m)^const HOOK = (\[.*\])\r?$", self.text(plan)) if self.present(plan) else []
        try:
            return [argv for line in lines if (argv := [str(word) for word in json.loads(line)])]
        except ValueError:
            return []


@dataclass(frozen=True)
class Block(TextPart):
    """Lines between two marker lines, appended to the file at first and then updated in place."""

    body: str
    begin: str = "# dibs: begin"
    end: str = "# dibs: end"

    def added(self, text: str) -> str:
        found = self._find(text)
        newline = newline_of(found[0] if found else text)
        block = newline.join([self.begin, *self.body.splitlines(), self.end, ""])
        if found:
            rest = self.removed(newline + text[found.end() :]).removeprefix(newline)  # less any copies
            return text[: found.start()] + block + rest
        if not text:
            return block
        return text + (newline if text.endswith("\n") else 2 * newline) + block

    def removed(self, text: str) -> str:
        while found := self._find(text):
            before, after = text[: found.start()], text[found.end() :]
            if not after.partition("\n")[0].strip():  # else the blank line still parts two paragraphs
                before = re.sub(r"(?<=\n)\r?\n\Z", "", before)
            text = before + after
        return text

    def _find(self, text: str) -> re.Match[str] | None:
        begin, end = (rf"^{re.escape(marker)}[ \t]*(?:\r?\n|\Z)" for marker in (self.begin, self.end))
        found = re.search(rf"{begin}(?:(?!{begin}).*\n)*?{end}", text, re.MULTILINE)
        if not found and re.search(begin, text, re.MULTILINE):
            raise Unexpected(f"has the line `{self.begin}` but no `{self.end}` after it")
        return found
