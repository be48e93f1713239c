import os
import time

from dibs.system.freshness import version


def test_a_version_is_equal_only_while_nothing_can_have_changed(tmp_path, monkeypatch):
    file, missing = tmp_path / "file", tmp_path / "missing"
    paths = str(file), str(missing)
    file.write_text("one")
    written_at = os.stat(file).st_ctime

    monkeypatch.setattr(time, "time", lambda: written_at)
    assert repr(version(*paths)) != repr(version(*paths))

    monkeypatch.setattr(time, "time", lambda: written_at + 60)
    first = version(*paths)
    assert version(*paths) == first
    missing.write_text("")
    second = version(*paths)
    file.write_text("three")
    assert len({first, second, version(*paths)}) == 3
