from hypothesis import given
from hypothesis import strategies as st

from dibs.text import printable, quoted


@given(st.text(st.characters() | st.sampled_from('\x1b\n\r\u202e\x9b"\ud800')))
def test_quoted_text_cannot_escape_its_quotes_or_its_line(text):
    shown = quoted(text, 50)
    assert shown.count('"') == 2
    assert len(shown) <= 52
    assert not set(shown) & set("\x1b\n\r\u202e\x9b\ud800")


def test_real_text_is_left_as_it_is():
    assert printable("می‌خواهم 👩‍💻 señal") == "می‌خواهم 👩‍💻 señal"
