import pytest

pytest.register_assert_rewrite("tests.support.world", "tests.support.agent")
