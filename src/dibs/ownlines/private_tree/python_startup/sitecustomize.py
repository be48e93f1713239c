"""Run by every Python that starts under ``dibs try``, to lead its editable installs from the checkout to the tree.

That Python is the user's. It may be an old one, and cannot import dibs.
"""

import os
import sys


def _relocated(path: str, checkout: str, tree: str) -> str:
    """Installed packages stay where they are, even in an environment that lies inside the checkout."""
    real = os.path.join(os.path.realpath(path), "")
    inside = os.path.join(checkout, "")
    staying = (os.path.join(os.path.realpath(each), "") for each in (sys.prefix, sys.base_prefix, tree))
    if not os.path.isabs(path) or not real.startswith(inside):
        return path
    if any(each != inside and each.startswith(inside) and real.startswith(each) for each in staying):
        return path
    return os.path.normpath(os.path.join(tree, real[len(inside) :]))


def _relocate_all(found: object, checkout: str, tree: str) -> object:
    """Lists and dictionaries are changed in place."""
    if isinstance(found, list):
        found[:] = [_relocate_all(each, checkout, tree) for each in found]
    elif isinstance(found, dict):
        found.update({key: _relocate_all(each, checkout, tree) for key, each in found.items()})
    return _relocated(found, checkout, tree) if isinstance(found, str) else found


def _relocate_imports(checkout: str, tree: str) -> None:
    """The import hooks of setuptools, Hatch, PDM and scikit-build keep their paths in dictionaries."""
    _relocate_all(sys.path, checkout, tree)
    holders: "list[object]" = [module for name, module in sys.modules.items() if "editable" in name]  # noqa: UP037
    holders += [finder for finder in sys.meta_path if "editable" in getattr(finder, "__module__", "")]
    for holder in holders:
        for name, value in vars(holder).items():
            if isinstance(value, dict) and not name.startswith("__"):
                _relocate_all(value, checkout, tree)


def _run_the_one_that_this_hides() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [each for each in sys.path if each != here]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    if "DIBS_TRY_CHECKOUT" in os.environ:
        _relocate_imports(os.environ["DIBS_TRY_CHECKOUT"], os.environ["DIBS_TRY_TREE"])
    _run_the_one_that_this_hides()
