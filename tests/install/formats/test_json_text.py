import json

from hypothesis import given
from hypothesis import strategies as st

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
