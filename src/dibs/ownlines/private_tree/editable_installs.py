"""Python's editable installs, which lead back into the checkout from wherever a command runs."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence

from dibs.system import files, paths

_SITE_PACKAGES = ("lib/python*/site-packages", "Lib/site-packages")


def import_folders(checkout: str, borrowed: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """The checkout's folders from which its virtual environments, or the active one, import."""
    environments = {
        os.path.join(checkout, os.path.dirname(path)) for path in borrowed if path.endswith("/pyvenv.cfg")
    }
    environments.update(filter(None, (env.get("VIRTUAL_ENV"), env.get("CONDA_PREFIX"))))
    found = (
        paths.relative(os.path.realpath(folder), checkout)
        for environment in sorted(environments)
        for folder in _named_in(environment)
        if paths.relative(folder, environment) is None
    )
    return list(dict.fromkeys(folder for folder in found if folder is not None))


def _named_in(environment: str) -> Iterator[str]:
    for site_packages in _SITE_PACKAGES:
        folder = os.path.join(glob.escape(environment), site_packages)
        for file in glob.glob(os.path.join(folder, "*.pth")):
            yield from filter(os.path.isabs, _text(file).splitlines())
        for file in glob.glob(os.path.join(folder, "__editable__*finder.py")):  # setuptools maps each package
            for mapping in re.findall(r"(?m)^MAPPING\b.*", _text(file)):
                yield from map(os.path.dirname, re.findall(r"': '([^']+)'", mapping))


def _text(file: str) -> str:
    return os.fsdecode(files.read_if_possible(file) or b"")
