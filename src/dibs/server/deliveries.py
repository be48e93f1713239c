"""Makes a hook count once when its client asks twice, because the first server died before it could answer.

Working out a verdict that says something has effects: a refusal is journaled and passes when repeated, and a
note is marked as read. So such a verdict is saved before it is sent, under the id that the client gave the run.
An empty verdict needs no saving, since taking a lock or recording a file again changes nothing.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress

from dibs import limits
from dibs.events import Verdict
from dibs.system import files
from dibs.workspace import VERDICTS


def verdict_once(state: str, delivery: str, work_out: Callable[[], Verdict]) -> Verdict:
    """The verdict that was saved for this run of a hook, or else a new one."""
    if not delivery:
        return work_out()
    folder = os.path.join(state, "local", VERDICTS)
    path = os.path.join(folder, f"{delivery.encode().hex()[:128]}.json")
    match files.decode_record(files.read_if_possible(path) or b""):
        case {"refusal": str(refusal), "context": str(context)}:
            return Verdict(refusal, context)
    verdict = work_out()
    if verdict.refusal or verdict.context:
        with suppress(OSError):
            record = {"v": 1, "refusal": verdict.refusal, "context": verdict.context}
            # It may quote any file that this user can read, and only this user's client will ask again.
            files.write_atomic(path, files.encode_lines([record]), files.PRIVATE, shared=False)
            files.remove_stale(folder, time.time(), limits.MINUTE)
    return verdict
