import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dibs.errors import DibsError
from dibs.times import format_duration, format_time, parse_duration, parse_time


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90s", 90), ("30m", 1800), ("1h30m", 5400), ("1.5h", 5400), (".5s", 0.5), ("300ms", 0.3), ("0", 0)],
)
def test_durations(text, seconds):
    assert parse_duration(text) == pytest.approx(seconds)


@pytest.mark.parametrize(
    "text", ["", "soon", "30", "-5m", "1h 30m", "m", "1e3s", "nans", "٣m", "9" * 500 + "h"]
)
def test_what_is_no_duration(text):
    with pytest.raises(DibsError, match="not a duration"):
        parse_duration(text)


@settings(max_examples=1000)
@given(st.text("0123456789.hmsnuµd+- ", max_size=12))
def test_any_text_is_a_finite_duration_or_a_clear_error(text):
    try:
        seconds = parse_duration(text)
    except DibsError:
        return
    assert 0 <= seconds < float("inf")


@given(st.integers(0, 3599))
def test_short_durations_read_back(seconds):
    assert parse_duration(format_duration(seconds)) == seconds


def test_times_of_the_go_tool():
    assert format_time(parse_time("2026-12-25T19:23:11.358582228+02:00")) == "2026-12-25T17:23:11.358582Z"
