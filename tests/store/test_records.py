from dataclasses import dataclass

from hypothesis import given
from hypothesis import strategies as st

from dibs.agents.identity import Actor
from dibs.claims.lease import Lease
from dibs.store import records

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3),
)


@dataclass(frozen=True)
class Edit:
    by: Actor | None = None
    at: float = 0.0


@dataclass(frozen=True)
class File:
    path: str = ""
    edits: tuple[Edit, ...] = ()


def test_nested_records_read_back():
    file = File("f", (Edit(Actor("alice", True), 1.5), Edit()))
    assert records.load(File, records.dump(file)) == file


def test_keys_of_a_later_release_are_passed_over():
    assert records.load(Lease, {"v": 2, "id": "x", "novelty": [1]}) == Lease("x")


@given(st.dictionaries(st.sampled_from(Lease._fields), json_values))
def test_a_damaged_record_is_none_or_has_the_right_types(stored):
    lease = records.load(Lease, stored)
    assert lease is None or [*map(type, lease)] == [*map(type, Lease())]
