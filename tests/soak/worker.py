"""One agent: a Claude Code session that claims, edits and talks at random, and checks each answer."""

import fcntl
import json
import os
import random
import traceback
from dataclasses import replace

from dibs import Denied, Dibs, client
from dibs.agents import callers
from dibs.client.protocol import HookRun
from dibs.errors import StoreUnavailable
from dibs.events import Session
from dibs.server import answering
from dibs.worklog import uncommitted
from dibs.worklog.storage.revisions import PERSON
from dibs.workspace import Workspace
from tests.soak import lines
from tests.soak.board import AREAS, COMMAND_FILES, SHARED_FILES, is_running
from tests.support.agent import heard_in

UMASK = client.current_umask()
SPELLINGS = ("area{}", "area{}/*.py", "**/area{}/file.py", "area{}/file.py")


class Worker:
    def __init__(self, board, slot, seed):
        self.board, self.slot, self.chance = board, slot, random.Random(seed)
        os.environ.update(CLAUDE_CODE_SESSION_ID=seed, CLAUDE_PID=str(os.getpid()))
        self.dibs, self.session, self.held = Dibs(board.repo), seed, {}

    def run(self):
        weights = {self.claim: 22, self.release: 22, self.check: 14, self.edit_own: 18, self.edit_shared: 10}
        weights |= {
            self.edit_lines: 12,
            self.edit_area: 6,
            self.renew: 3,
            self.claim_briefly: 3,
            self.note: 1.5,
            self.run_command: 2,
        }
        self.event("SessionStart")
        while not self.board.stop.value:
            (operation,) = self.chance.choices(list(weights), weights.values())
            disk_era = self.board.disk_era.value
            try:
                operation()
            except StoreUnavailable as error:
                if disk_era == self.board.disk_era.value and disk_era % 2 == 0:
                    self.board.write("VIOLATION", f"the store failed for no reason: {error}")
            except Exception:
                self.board.write("VIOLATION", traceback.format_exc())
            self.board.done[self.slot] += 1
        self.event("SessionEnd")

    def event(self, name, **call):
        payload = {"hook_event_name": name, "session_id": self.session, "cwd": str(self.board.repo), **call}
        words, delivery, stdin = ["claude", "--json"], os.urandom(8).hex(), json.dumps(payload).encode()
        run = HookRun([*client.COMMAND, *words], payload["cwd"], dict(os.environ), UMASK, delivery, stdin)
        if output := client.forward(run):
            self.board.served[self.slot] += 1
            return heard_in(output.stdout.decode())
        answer = answering.answer_run(words, run)
        if answer.follow_up:
            answer.follow_up()
        return heard_in(answer.stdout)

    def claim(self):
        area = self.chance.randrange(AREAS)
        if area in self.held or len(self.held) > 1:
            return self.release()
        try:
            claim = self.dibs.claim(self.chance.choice(SPELLINGS).format(area), ttl="24h")
        except Denied:
            return self.board.write("denied")
        rival = self.board.holder[area]
        if is_running(rival) and not self.board.is_damaged(f"held-by-{rival}-{area}."):
            self.board.write("VIOLATION", f"area {area} was granted while process {rival} held it")
        self.held[area], self.board.holder[area] = claim.lease, os.getpid()
        return self.board.write("granted")

    def release(self):
        if not self.held:
            return
        area = self.chance.choice(list(self.held))
        if self.board.holder[area] == os.getpid():
            self.board.holder[area] = 0
        lease = self.held.pop(area)
        if not self.dibs.release(lease.id) and not self.board.is_damaged(lease.id):
            self.board.write("VIOLATION", f"the acknowledged claim {lease.id} was lost")

    def claim_briefly(self):
        try:
            self.dibs.claim(f"brief/{self.chance.randrange(5)}", ttl="50ms")
        except Denied:
            self.board.write("denied")

    def renew(self):
        self.dibs.renew("24h") if self.chance.random() < 0.5 else self.dibs.release("brief/0", "brief/1")

    def check(self):
        if self.held and self.dibs.check(f"area{next(iter(self.held))}/file.py"):
            area, lease = next(iter(self.held.items()))
            if not self.board.is_damaged(lease.id):
                self.board.write("VIOLATION", f"two owners overlap on area {area}")
        elif self.chance.random() < 0.05:
            self.dibs.status()

    def note(self):
        self.board.write("noted", self.dibs.note("hello", to=self.chance.choice(["", "nobody"])).id)

    def run_command(self):
        """Run the tests or a script beside the others' commands. The script writes a file, or the person saves it."""
        command, name = self.chance.choice(["make test", "tools/gen"]), self.chance.choice(COMMAND_FILES)
        by_person = command == "make test" or self.chance.random() < 0.5
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "shell"}
        era, line = self.board.era.value, f"n{self.chance.getrandbits(64)}\n"
        if (heard := self.event("PreToolUse", **call)).blocked:
            self.board.write("VIOLATION", f"a harmless command was blocked: {heard.text}")
        with self.board.ledger.with_name(name.replace("/", "-")).open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            lines.replace_file(self.board.repo / name, line, self.board.ledger.with_name(f"draft{self.slot}"))
            self.event("PostToolUse", **call)
            blames = uncommitted.blame_files(Workspace.open(str(self.board.repo)), PERSON, [name], save=False)
        # Those who replaced the same committed line earlier are behind it too.
        named = {
            author.session
            for blame in blames
            for each in blame.lines
            if each.present
            for author in blame.authors(replace(each, revisions=each.revisions[:1]))
        }
        if era == self.board.era.value and era % 2 == 0:
            self.board.write("saved" if by_person else "scripted")
            cannot_be = {self.session} if command == "make test" else set()
            if (PERSON.session if by_person else self.session) not in named or named & cannot_be:
                self.board.write("VIOLATION", f"wrong authors during `{command}` of {self.session}: {named}")

    def edit(self, path, write=None, **change):
        """Returns the refusal, if any. ``write`` stands for the tool, and runs while the file is locked."""
        change = {"file_path": path, "old_string": "x", "new_string": "y", **change}
        call = {"tool_name": "Edit", "tool_input": change, "tool_use_id": str(self.chance.random())}
        if (heard := self.event("PreToolUse", **call)).blocked:
            self.board.write("blocked")
            return heard.text
        (write or self.scribble)(path)
        self.event("PostToolUse", **call)
        self.board.write("edited")
        return ""

    def scribble(self, path):
        (self.board.repo / path).write_text(f"{self.chance.random()}\n")

    def edit_lines(self):
        name = self.chance.choice(lines.FILES)
        with lines.ledger_of(self.board, name) as ledger:
            after, change = lines.changed(ledger.lines, self.session, self.chance)

            def write(path):
                ledger.announce(after)
                ledger.lines = after
                lines.replace_file(self.board.repo / path, ledger.text, ledger.path.with_suffix(".draft"))

            if (refusal := self.edit(name, write, **change)) and "right now" not in refusal:
                self.board.write("VIOLATION", f"an edit that names its text was blocked: {refusal}")
            elif not refusal and self.chance.random() < 0.25:
                self.compare_authors(name, ledger)

    def compare_authors(self, name, ledger):
        workspace = Workspace.open(str(self.board.repo))
        caller = callers.of_session(workspace, None, Session("claude", self.session))
        for blame in uncommitted.blame_files(workspace, caller, [name], save=False):
            present = [line for line in blame.lines if line.present]
            found = [[line.text, blame.authors(line)[0].session] for line in present]
            compared = [(ours, theirs) for ours, theirs in zip(ledger.lines, found, strict=False) if ours[1]]
            if compared and ledger.era == self.board.era.value and ledger.era % 2 == 0:
                self.board.write("attributed")
                if len(found) != len(ledger.lines) or any(ours != theirs for ours, theirs in compared):
                    self.board.write("VIOLATION", f"wrong authors in {name}: {found}, not {ledger.lines}")

    def edit_own(self):
        if refusal := self.edit(f"own/{self.slot}.py"):
            self.board.write("VIOLATION", f"an edit that nobody contests was blocked: {refusal}")

    def edit_area(self):
        area = self.chance.randrange(AREAS)
        refusal = self.edit(f"area{area}/file.py")
        if "claimed by" in refusal and area in self.held and not self.board.is_damaged(self.held[area].id):
            self.board.write("VIOLATION", f"its own claim stopped an agent: {refusal}")
        if refusal and "claimed by" not in refusal and "right now" not in refusal:
            self.board.write("VIOLATION", f"blocked by accident: {refusal}")

    def edit_shared(self):
        board, number, era = self.board, self.chance.randrange(SHARED_FILES), self.board.era.value

        def expect_to_be_alone(path):
            self.scribble(path)
            rival, rivals_era = board.writer[number], board.writer_era[number]
            if era % 2 == 0 and era == rivals_era == board.era.value and is_running(rival):
                board.write("VIOLATION", f"two processes held the lock on shared file {number}")
            board.writer_era[number], board.writer[number] = era, os.getpid()
            os.sched_yield()
            if board.writer[number] == os.getpid():
                board.writer[number] = 0

        refusal = self.edit(f"shared/{number}.py", expect_to_be_alone)
        if refusal and "right now" not in refusal:
            board.write("VIOLATION", f"blocked by accident: {refusal}")
