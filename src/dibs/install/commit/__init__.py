"""Getting the claim check into ``git commit`` without displacing the hooks that are there.

Each hook manager rewrites its own files at will, so each needs a place for us that it will not touch:

- a plain hook is moved aside and called by ours; the pre-commit framework calls ours (``wrapper``);
- lefthook reads a script of ours before it starts (``lefthook``);
- where git looks for hooks elsewhere, as under husky, or a hook cannot be moved, ours are put in front of
  that folder (``forwarders``).
"""

from dibs.install.commit.forwarders import Forwarders, hooks_are_elsewhere
from dibs.install.commit.lefthook import Lefthook
from dibs.install.commit.wrapper import Wrapper, has_own_folder
from dibs.install.installer import Installer
from dibs.install.parts import Absent, Setup
from dibs.install.site import Site


def setup(site: Site) -> Setup:
    if hooks_are_elsewhere(site) or has_own_folder(site):
        return Setup([Absent(Wrapper()), Absent(Lefthook()), Forwarders()])
    return Setup([Absent(Forwarders()), Wrapper(), Lefthook()])


COMMIT_HOOK = Installer("pre-commit", setup)
