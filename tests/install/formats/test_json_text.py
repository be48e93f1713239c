import json
import re

from hypothesis import given
from hypothesis import strategies as st

from dibs.install.formats.json_syntax import JsonExtras, comments_in, parse
from dibs.install.formats.json_text import rewrite

keys = st.sampled_from(["a", "b", "é", '"', "}"])
values = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.sampled_from(["", ",", "]\n"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)
documents = st.dictionaries(keys, values, max_size=4)
styles = st.sampled_from(
    [{}, {"indent": 4}, {"indent": "\t"}, {"separators": (",", ":")}, {"separators": (" , ", " : ")}]
)


@given(documents, documents, styles)
def test_the_text_says_the_new_document(old, new, style):
    assert json.dumps(json.loads(rewrite(json.dumps(old, **style), new))) == json.dumps(new)


@given(documents.filter(bool), values, st.sampled_from([2, 4, "\t"]))
def test_an_addition_follows_the_files_layout_and_comes_out_cleanly(old, value, indent):
    def dump(document):
        return json.dumps(document, indent=indent, ensure_ascii=False) + "\n"

    new = {**old, "added": value}
    assert rewrite(dump(old), new) == dump(new)
    assert rewrite(dump(new), old) == dump(old)


@given(documents, documents, st.randoms(use_true_random=False))
def test_comments_anywhere_are_all_kept(old, new, random):
    gaps = ["", "", " ", "\n  ", ' // "a": [\n', "/* , */", "\n/* }\n// */\n"]
    tokens = re.findall(r'"(?:[^"\\]|\\.)*"|\w+|\S', json.dumps(old))
    text = "".join(random.choice(gaps) + token for token in [*tokens, ""])
    written = rewrite(text, new)
    assert json.dumps(parse(written, JsonExtras.COMMENTS)) == json.dumps(new)
    assert sorted(comments_in(written)) == sorted(comments_in(text))


def test_a_comment_stays_beside_what_it_is_about():
    before = '// top\n{ // all\n  // above\n  "url": "http://x" // beside\n  // below\n}\n'
    after = '// top\n{ // all\n  // above\n  "url": "http://x", // beside\n  "b": 1\n  // below\n}\n'
    assert rewrite(before, {"url": "http://x", "b": 1}) == after
    assert rewrite(after, {"url": "http://x"}) == before


def test_a_trailing_comma_stays_at_the_end():
    assert rewrite('{\n  "a": [1,],\n}', {"a": [1], "b": 2}) == '{\n  "a": [1,],\n  "b": 2,\n}'
