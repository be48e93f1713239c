import pickle
import typing

import pytest

from dibs import lean


class Ours(lean.NamedTuple):
    x: int
    y: str = "y"


class Standard(typing.NamedTuple):
    x: int
    y: str = "y"


@pytest.mark.parametrize("point", [Ours, Standard])
def test_it_behaves_like_the_standard_one(point):
    made = point(1)
    assert (made, made.x, made.y, hash(made)) == ((1, "y"), 1, "y", hash((1, "y")))
    assert made._replace(y="z") == point(y="z", x=1) == point._make([1, "z"]) == (1, "z")
    assert (made._asdict(), point._fields, point._field_defaults) == (
        {"x": 1, "y": "y"},
        ("x", "y"),
        {"y": "y"},
    )
    assert repr(pickle.loads(pickle.dumps(made))) == f"{point.__name__}(x=1, y='y')"
    for values, named in [((), {}), ((1, 2, 3), {}), ((1,), {"x": 2}), ((1,), {"z": 2})]:
        with pytest.raises(TypeError):
            point(*values, **named)
    with pytest.raises(AttributeError):
        made.x = 2
