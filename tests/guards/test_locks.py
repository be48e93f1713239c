from dibs.agents.calls import Locks, OpenCall, Target
from dibs.guards.locks import locked_out
from tests.guards.people import BOB


def on(*paths):
    return Locks(tuple(Target(key=path, path=path) for path in paths))


def test_only_the_files_that_both_calls_want_are_named():
    objection = locked_out(on("a.py", "b.py"), OpenCall(actor=BOB, locks=on("b.py", "c.py")))
    assert objection.paths == ["b.py"]
    assert objection.text.startswith("bob is writing b.py right now")


def test_a_lock_on_the_checkout_holds_up_every_file():
    objection = locked_out(on("a.py", "b.py"), OpenCall(actor=BOB, locks=Locks(checkout="/repo")))
    assert objection.paths == ["a.py", "b.py"]
    assert objection.text.startswith("bob is committing here")
