from tests.branches.conftest import agent, no_hook_broke, origin  # noqa: F401
