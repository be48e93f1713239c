from tests.branches.conftest import agent, no_hook_broke, origin  # noqa: F401
from tests.ownlines.conftest import private_trees_go_with_the_test  # noqa: F401
