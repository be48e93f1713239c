from contextlib import ExitStack

import pytest

from tests.like_git.twins import Twins
from tests.support.disks import disk_that_folds_case


@pytest.fixture
def twins(world, setup):
    """For a test that has a parameter ``setup``."""
    (temporary := world.root / "tmp").mkdir()
    world.env["TMPDIR"] = str(temporary)
    with ExitStack() as mounted:
        disk = mounted.enter_context(disk_that_folds_case(world.root)) if setup.folds_case else world.root
        yield Twins(world, setup, disk)
