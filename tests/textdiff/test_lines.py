import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dibs.textdiff import lines


@given(st.sampled_from([b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE]), st.binary())
def test_any_text_file_comes_back_as_the_very_same_bytes(mark, rest):
    data = mark + rest.replace(b"\0", b"\n")
    assert lines.join(lines.split(lines.decode(data)), lines.encoding_of(data)) == data


def test_as_in_git_only_a_line_feed_ends_a_line():
    assert lines.split("a\rb\x0cc\u2028d\r\ne") == ["a\rb\x0cc\u2028d\r\n", "e"]


def test_a_nul_makes_a_file_binary_unless_it_is_part_of_utf_16():
    assert lines.decode(b"a\0b") is None
    assert lines.decode(codecs.BOM_UTF16_LE + b"a\0") == "\ufeffa"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_line_that_is_no_longer_last_gets_the_files_line_end(ending):
    assert lines.join([f"a{ending}", "b", "c"]) == f"a{ending}b{ending}c".encode()


def test_no_line_of_text_is_taken_for_a_whole_file():
    [line] = lines.whole("1234")
    assert lines.whole_content_id(line) == "1234"
    assert lines.whole_content_id("whole file 1234") == ""
