from hypothesis import given
from hypothesis import strategies as st

from dibs.agents.identity import Actor
from dibs.claims.lease import Lease
from dibs.store import records
from dibs.text import printable, quoted
from dibs.worklog.authorship import Change, Seen, Tracked

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3),
)


def test_nested_records_read_back():
    tracked = Tracked("/a", "f", changes=(Change(Actor("alice", True), 1.5, seen=(Seen("bob", "f"),)),))
    assert records.load(Tracked, records.dump(tracked)) == tracked


def test_keys_of_a_later_release_are_passed_over():
    assert records.load(Lease, {"v": 2, "id": "x", "novelty": [1]}) == Lease("x")


@given(st.dictionaries(st.sampled_from(Lease._fields), json_values))
def test_a_damaged_record_is_none_or_has_the_right_types(stored):
    lease = records.load(Lease, stored)
    assert lease is None or [*map(type, lease)] == [*map(type, Lease())]


@given(st.text(st.characters() | st.sampled_from('\x1b\n\r\u202e\x9b"\ud800')))
def test_quoted_text_cannot_escape_its_quotes_or_its_line(text):
    shown = quoted(text, 50)
    assert shown.count('"') == 2
    assert len(shown) <= 52
    assert not set(shown) & set("\x1b\n\r\u202e\x9b\ud800")


def test_real_text_is_left_as_it_is():
    assert printable("می‌خواهم 👩‍💻 señal") == "می‌خواهم 👩‍💻 señal"
