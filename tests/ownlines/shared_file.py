"""One file that several authors edit, commit and undo, with no disk and no git."""

from dibs.agents.identity import Actor
from dibs.events import TextReplacement
from dibs.ownlines import selection, soundness
from dibs.textdiff import lines, spans
from dibs.textdiff.content import Content
from dibs.worklog.blame import attribution, checkpoints, line_authors, passages
from dibs.worklog.blame.line_history import LineHistory
from dibs.worklog.storage import objects
from dibs.worklog.storage.revisions import Cause, FileLog, Revision
from dibs.worklog.uncommitted import FileBlame


class SharedFile:
    def __init__(self, name, base):
        self.base, self.text, self.log, self.history = base, "", FileLog(path=name), LineHistory()
        self.write("", base, cause=Cause.GIT)

    def write(self, author, text, found=(), cause=Cause.TOOL):
        revision = Revision(cause=cause, content=objects.content_id(text.encode()), spans=found)
        self.text, self.log = text, self.log.with_revision(revision, [Actor(author)] if author else [])
        known = self.log.by_number()
        self.history = attribution.apply(self.history, self.log.last, lines.split(text), known, self.log.path)

    def edit(self, author, old, new):
        assert self.text.count(old) == 1, self.text
        found = spans.of_replacements(self.text, [TextReplacement(old, new)])
        self.write(author, self.text.replace(old, new), found)

    def blame(self):
        base, known = self.base.encode(), self.log.by_number()
        history, mask = checkpoints.find_version(
            self.history, self.log, objects.content_id(base), lines.split(self.base)
        )
        found = passages.by_words(history, line_authors.blame(history, mask, known), known, lambda *_: False)
        return FileBlame(self.log, history, found, Content(base), Content(self.text.encode()))

    def own(self, authors):
        return selection.own(self.blame(), lambda actor: actor.name in authors)

    def part(self, authors):
        return self.own(authors).content().data.decode()

    def tangles(self, authors):
        own = self.own(authors)
        return list(selection.tangles(own.blame, lambda actor: actor.name in authors)) or soundness.tangles(
            own
        )

    def commit(self, authors):
        assert not self.tangles(authors)
        self.base = self.part(authors)
        return self.base

    def undo(self, authors):
        assert not self.tangles(authors)
        self.write("", self.own(authors).rest().content().data.decode(), cause=Cause.GIT)
        return self.text
