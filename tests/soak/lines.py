"""Files of a few lines repeated many times, and a ledger outside dibs of who wrote each line."""

import fcntl
import json
import random
from contextlib import contextmanager
from dataclasses import dataclass

FILES = [f"lines/{number}.txt" for number in range(3)]
COMMITTED = "top of the lines\nbottom of the lines\n"
TEXTS = ["return x\n", "x += 1\n", "flush()\n", "end\n", "else\n", "x = None\n"]
LONGEST = 40


@dataclass
class Ledger:
    """One file's lines as ``[text, session]``. The session is empty where dibs could not have known it."""

    path: object
    era: int
    lines: list

    @property
    def text(self):
        return "".join(text for text, _ in self.lines)

    def announce(self, lines):
        """Call before writing the file. If its writer is killed, the file tells which of the two versions holds."""
        replace_file(self.path, json.dumps([self.era, self.lines, lines]), self.path.with_suffix(".draft"))


@contextmanager
def ledger_of(board, name):
    """Also keeps other agents out of the file, since dibs's own lock may rightly lapse across a fault."""
    path = board.ledger.with_name(name.replace("/", "-"))
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        text, era = (board.repo / name).read_text(), board.era.value
        known = json.loads(path.read_text()) if path.exists() else [era, unknown(COMMITTED)]
        lines = next(each for each in known[1:] if "".join(line for line, _ in each) == text)
        yield Ledger(path, era, lines if known[0] == era and era % 2 == 0 else unknown(text))


def unknown(text):
    return [[line, ""] for line in text.splitlines(keepends=True)]


def changed(lines, session, chance):
    """The lines with one added or deleted, and the Edit that does so.

    That line differs from both its neighbours, so only one diff is right. Deleting leaves equal lines side by side.
    A session adds some texts and deletes the others, since putting back what one deleted restores its author.
    """
    own = random.Random(session).sample(TEXTS, 3)
    texts = [text for text, _ in lines]
    loose = [at for at in range(1, len(lines) - 1) if texts[at] not in (texts[at - 1], texts[at + 1], *own)]
    if loose and chance.random() < len(lines) / LONGEST:
        start = chance.choice(loose)
        stop, added = start + 1, []
    else:
        start = stop = chance.randrange(1, len(lines))
        added = [[chance.choice([each for each in own if each not in texts[start - 1 : start + 1]]), session]]
    for context in range(1, len(lines) + 1):  # as an agent does, quote lines until the text is unique
        before, after = "".join(texts[max(start - context, 0) : start]), "".join(texts[stop : stop + context])
        old, whole = before + "".join(texts[start:stop]) + after, "".join(texts)
        if whole.find(old) == whole.rfind(old):
            break
    new = before + "".join(text for text, _ in added) + after
    return [*lines[:start], *added, *lines[stop:]], {"old_string": old, "new_string": new}


def replace_file(path, text, draft):
    """In one step, so that a kill leaves no half of it."""
    draft.write_text(text)
    draft.replace(path)
