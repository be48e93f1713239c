"""Whichever Python a command starts, it imports the project from the tree, and nothing is said."""

import sys

import pytest

# As setuptools does it: a hook at the end of ``sys.meta_path``, with a table of absolute paths.
FINDER = """import importlib.util, sys
MAPPING = {{"shop": "{}/src/shop"}}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
sys.meta_path.append(Finder)
"""


@pytest.fixture
def tax(world, agent):
    """Makes an environment, and returns what a command prints for an agent whose neighbour has changed the tax."""
    world.put("src/shop/__init__.py", "PRICE = 1\n\nTAX = 1\n")
    world.put("check.py", "import dependency, shop\nprint(shop.PRICE, shop.TAX)\n")
    world.put(".gitignore", ".venv\n__pycache__\n")
    world.ok("git add -A && git commit -qm shop")
    a, b = agent(), agent()
    a.edit("src/shop/__init__.py", "PRICE = 1", "PRICE = 2")
    b.edit("src/shop/__init__.py", "TAX = 1", "TAX = 99")

    def tax(where, how, command, before=""):
        environment = (world.repo / where).resolve()
        world.ok(f"{sys.executable} -m venv --without-pip {environment}")
        (site,) = environment.glob("lib/python*/site-packages")
        world.put(site / "dependency/__init__.py", "")
        world.put(site / "__editable___shop_finder.py", FINDER.format(world.repo) * (how == "hook"))
        world.put(
            site / "shop.pth", "import __editable___shop_finder\n" if how == "hook" else f"{world.repo}/src\n"
        )
        world.put(environment / "bin/check", f"#!{environment}/bin/python\n{world.text('check.py')}").chmod(
            0o755
        )
        assert world.ok(f"{environment}/bin/check") == "2 99\n"
        return world.exits(0, f"ENV={environment}; {before} dibs try -- {command}", **a.env)

    return tax


@pytest.mark.parametrize("how", ["path", "hook"])
@pytest.mark.parametrize(
    ("where", "command", "before"),
    [
        (".venv", ".venv/bin/python -I check.py", ""),
        (".venv", "sh -c 'PYTHONPATH=. check'", ". .venv/bin/activate;"),
        (".venv", 'sh -c "$ENV/bin/python check.py"', ""),
        ("../env", "../env/bin/python -I check.py", ""),
        ("../env", 'sh -c "$ENV/bin/check"', ""),
    ],
)
def test_the_project_is_imported_from_the_tree(tax, where, how, command, before):
    assert tax(where, how, command, before) == "2 1\n"


def test_the_users_own_sitecustomize_still_runs(world, tax):
    world.put("../custom/sitecustomize.py", "print('custom')\n")
    said = tax("../env", "path", 'env X=1 sh -c "$ENV/bin/check"', f"PYTHONPATH={world.root}/custom")
    assert said.endswith("custom\n2 1\n")
    assert said.count("custom") == 2  # once for dibs itself


def test_poetry_is_given_the_environment_that_it_has_for_the_checkout(world, tax):
    """The stand-in does as Poetry does: it knows an environment by the project's path, unless one is active."""
    poetry = f"""#!/bin/sh
    [ "$PWD" = {world.repo} ] && VIRTUAL_ENV={world.root}/env
    if [ "$1" = env ]; then echo "$VIRTUAL_ENV"; else shift; exec "$VIRTUAL_ENV/bin/$@"; fi
    """
    world.put("../tools/poetry", poetry).chmod(0o755)
    assert tax("../env", "path", "poetry run python -I check.py", f"PATH={world.root}/tools:$PATH") == "2 1\n"
