"""Makes a call count once when the host runs two hooks for it: the user's and the repository's.

Neither can simply leave the work to the other, since the host may skip one of them: a repository's hooks in a
subfolder, the user's until they are approved. So whichever comes first does it, and leaves word for its twin under a
name made from the payload. The twin repeats a refusal, and says nothing else.
"""

import hashlib
import json
import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from dibs import limits
from dibs.client import DELIVERY_FLAG
from dibs.events import Event, Moment, Verdict
from dibs.hosts import Request
from dibs.install.invocation import USER_FLAG
from dibs.system import files, locking
from dibs.workspace import VERDICTS

# The most that a host lets a hook take, and so the longest that a twin can be behind.
_TWIN_SECONDS = 30


def verdict_once(state: str, event: Event, request: Request, work_out: Callable[[], Verdict]) -> Verdict:
    """The refusal that the twin of this hook has just given for the same call, or else a new verdict."""
    folder, is_users = os.path.join(state, "local", VERDICTS, "twins"), USER_FLAG in request.flags
    if event.moment not in (Moment.BEFORE, Moment.AFTER):
        files.remove_stale(folder, time.time(), limits.HOUR)
    with ExitStack() as held:
        try:
            record = held.enter_context(
                locking.locked(os.path.join(folder, _name(request)), limits.HOOK_SECONDS)
            )
            stored = _take(record)
        except OSError:  # to count twice is better than not to check
            return work_out()
        match files.decode_record(stored):
            case {"user": bool(was_users), "at": float(at), "refusal": str(refusal)}:
                if was_users != is_users and time.time() - at < _TWIN_SECONDS:
                    return Verdict(refusal)
        verdict = work_out()
        with suppress(OSError):
            word = {"v": 1, "user": is_users, "at": time.time(), "refusal": verdict.refusal}
            os.write(record, files.encode_lines([word]))
        return verdict


def _name(request: Request) -> str:
    flags = [flag for flag in request.flags if not flag.startswith((USER_FLAG, DELIVERY_FLAG, "--pid="))]
    return hashlib.sha256(json.dumps([flags, request.payload]).encode()).hexdigest()[:32] + ".json"


def _take(record: int) -> bytes:
    """Read the record and empty it. Where calls have no ids, the next one may have the same payload."""
    if stored := os.read(record, os.fstat(record).st_size):
        os.ftruncate(record, 0)
        os.lseek(record, 0, os.SEEK_SET)
    return stored
