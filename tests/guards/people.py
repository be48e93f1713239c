"""The actors that the tests of the guards share. Ann is the caller, and started at ``STARTED``."""

from dibs.agents.actors import Life
from dibs.agents.identity import Actor
from dibs.worklog.overwrite.protection import Author
from dibs.worklog.storage.revisions import PERSON

STARTED = 100.0
ANN = Actor("ann", label="ann", host="claude", session="1")
BOB = Actor("bob", label="bob", host="claude", session="2")
ANNS_SUBAGENT = Actor("sub", label="sub", host="claude", session="1", subagent="a")
CALLER = Life(ANN, started_at=STARTED)

OWN = Author(ANN, live=True)
NEIGHBOUR = Author(BOB, live=True)
ENDED_EARLIER = Author(BOB, worked_at=STARTED - 1)
ENDED_SINCE = Author(BOB, worked_at=STARTED + 1)
LIVE_SUBAGENT = Author(ANNS_SUBAGENT, live=True)
ENDED_SUBAGENT = Author(ANNS_SUBAGENT, worked_at=STARTED + 1)
THE_PERSON = Author(PERSON)
