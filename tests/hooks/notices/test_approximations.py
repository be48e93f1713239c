"""Where dibs looks less closely at a large change, the agent hears of it once and doctor says so."""

import pytest

from dibs.textdiff import edits
from dibs.worklog.overwrite import reverts
from tests.support.world import TEXT, TOKEN


@pytest.mark.parametrize(("module", "limit"), [(edits, "_LINES_TOKENIZED"), (reverts, "_CHANGES_FOLLOWED")])
def test_it_is_told(world, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 0)
    a, b = world.agent(), world.agent()
    a.edit(TOKEN)
    assert "less closely" in b.write(TOKEN, TEXT + "four\n").text
    assert "less closely" not in b.write(TOKEN, TEXT + "four\n").text
    assert "less closely" in world.sh("dibs doctor").stdout
