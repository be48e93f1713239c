"""A scripted day in live sessions. Each call says which refusal or notice it should meet, and any other is a fault."""

from collections import Counter
from itertools import zip_longest


class Day:
    def __init__(self, world, routine=()):
        """``routine`` has a part of each notice that may come at any call."""
        self.world, self.routine = world, routine
        self.counts, self.faults, self.written = Counter(), [], []

    def note(self, name, step, reply, refused="", hears=(), fails=False):
        """Compare a reply with what it should be. Returns all that dibs said in it."""
        notices = "\n".join(reply.notices)
        self.counts.update(refusals=bool(reply.refusal), notices=len(reply.notices))
        print(f"{name}: {step}", *filter(None, (reply.refusal, notices)), sep="\n    ")
        if bool(reply.refusal) != bool(refused) or refused not in reply.refusal:
            self.faults.append(f"{name}, {step}: refused with {reply.refusal!r}, expected {refused!r}")
        elif reply.failed != bool(refused or fails):
            self.faults.append(f"{name}, {step}: failed is {reply.failed}: {reply.output}")
        lines = [line for line in notices.splitlines() if not any(part in line for part in self.routine)]
        if len(lines) != len(hears) or not all(part in line for part, line in zip(hears, lines, strict=True)):
            self.faults.append(f"{name}, {step}: heard {notices!r}, expected {hears}")
        return f"{reply.refusal}\n{notices}\n{reply.output}"


class Worker:
    def __init__(self, day, rig, name, root, session):
        self.day, self.rig, self.name, self.root, self.session = day, rig, name, root, session
        self.heard, self.label = [], ""

    def prompt(self, text, **expected):
        return self._note(f"prompt {text!r}", self.session.prompt(text), **expected)

    def stop(self, **expected):
        reply = self.session.take("done")
        assert reply or not expected, f"{self.name} was let stop"
        return reply and self._note("stop", reply, **expected)

    def call(self, call, **expected):
        self.day.counts["calls"] += 1
        return self._note(
            f"{call.tool} {str([*call.input.values()][:1])[-70:]}", self.session.take(call), **expected
        )

    def sh(self, command, **expected):
        return self.call(self.rig.shell(command), **expected)

    def follow(self, command, **expected):
        self.day.counts["advice followed"] += 1
        return self.sh(command, **expected)

    def read(self, name, **expected):
        return self.call(self.rig.read(self.root / name), **expected)

    def write(self, name, content, **expected):
        return self.call(self.rig.write(self.root / name, content), **expected)

    def edit(self, name, old, new, **expected):
        self.read(name)
        return self.call(self.rig.edit(self.root / name, old, new), **expected)

    def _note(self, step, reply, **expected):
        self.heard += reply.notices
        return self.day.note(self.name, step, reply, **expected)


def take_turns(*work):
    for _ in zip_longest(*work):
        pass
