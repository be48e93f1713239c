"""The one way in which a dibs command changes a checkout: its working files, its index and its refs.

A command plans a ``Job`` and hands it to ``run``, which does all of it or none.

1. Each new content is written to a draft, where git does not look.
2. The edit locks are taken, what the files hold is kept in the history, and the job is written down.
3. Each draft is swapped with its file. The draft's place then has what the file held at that very instant,
   and if that is not what the job was planned from, the job is rolled back.
4. The index changes, and last of all the refs. So the index is never behind HEAD, and a plain ``git commit``
   at any moment takes nothing back.

After an error or a kill, the job counts as done if its ref has moved, and is otherwise rolled back.
"""

from dibs.worklog.writer.execution import run
from dibs.worklog.writer.fingerprints import Fingerprint, look, read
from dibs.worklog.writer.folders import in_the_way, obstacles
from dibs.worklog.writer.git_steps import staged
from dibs.worklog.writer.interrupted import finish_interrupted
from dibs.worklog.writer.job import Copy, FileUpdate, Job, RefUpdate, Source, Stale, Stored, Written

__all__ = [
    "Copy",
    "FileUpdate",
    "Fingerprint",
    "Job",
    "RefUpdate",
    "Source",
    "Stale",
    "Stored",
    "Written",
    "finish_interrupted",
    "in_the_way",
    "look",
    "obstacles",
    "read",
    "run",
    "staged",
]
