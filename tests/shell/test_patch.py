import random

import pytest

from dibs.events import Write
from dibs.shell.patch import parse

PATCH = """*** Begin Patch
*** Add File: new.txt
+*** Delete File: text
*** Update File: b.txt
*** Move to: moved/b 2.txt
@@
 *** Delete File: context
-one
+two
*** Delete File: c.txt
*** End Patch
"""


@pytest.mark.parametrize(
    "text", [PATCH, PATCH.replace("\n", "\r\n"), f"<<'EOF'\n{PATCH}EOF\n", f"\n  {PATCH}  "]
)
def test_every_header_is_a_write_and_no_body_line_is(text):
    assert parse(text) == (
        Write("new.txt", "replace", "*** Delete File: text\n"),
        Write("b.txt", "edit"),
        Write("moved/b 2.txt", "replace"),
        Write("c.txt", "remove"),
    )


def test_damaged_patches_never_raise():
    chance = random.Random(1)
    for _ in range(1000):
        text = PATCH[: chance.randrange(len(PATCH))] + PATCH[chance.randrange(len(PATCH)) :]
        assert all(write.path for write in parse(text))


def test_each_hunk_of_an_update_says_what_it_replaces():
    (write,) = parse(
        "*** Update File: a\n@@ def f\n x\n-one\n+two\n@@\n y\n+z\n*** End of File\n*** End Patch\n"
    )
    assert [(each.old, each.new) for each in write.replacements] == [
        ("x\none\n", "x\ntwo\n"),
        ("y\n", "y\nz\n"),
    ]
