"""``lefthook install`` rewrites lefthook's hook, but makes it read the file that the setting ``rc`` names."""

import re

import yaml

from dibs.install.commit.script import FOLDER, check_function, checks_in, hook_path, text_of, write_script
from dibs.install.formats.text_blocks import MARK, Block, OwnFile
from dibs.install.parts import SetupPart
from dibs.install.plan import InstallPlan
from dibs.install.site import File

_CONFIGS = [
    f"{stem}.{suffix}" for stem in ("lefthook", ".lefthook", ".config/lefthook") for suffix in ("yml", "yaml")
]
_SCRIPT = f"{FOLDER}/lefthook.sh"

# The same on every machine, and where there is no such file lefthook skips it.
_RC = f'"$(git rev-parse --git-common-dir)/{_SCRIPT}"'
_SETTING = f"rc: '{_RC}'"

# Stands in for the setting until lefthook next writes its hook.
_STOPGAP = f"[ ! -f {_RC} ] || . {_RC} # dibs\n"


def wrote(hook: str) -> bool:
    return "call_lefthook" in hook


class Lefthook(SetupPart):
    def add(self, plan: InstallPlan) -> None:
        path = hook_path(plan, "pre-commit")
        hook, settings = text_of(plan, path), _settings(plan)
        if not wrote(hook) and not settings:
            self.remove(plan)
            return
        _script(plan).add(plan)
        if wrote(hook) and _SCRIPT not in hook:
            write_script(plan, path, re.sub(r"(?<=\n)", _STOPGAP, hook, count=1))
        if not settings or not _accepts(settings[0], plan):
            plan.notes.append(
                f"`lefthook install` will drop the check unless lefthook's rc file has: {_STOPGAP.strip()}"
            )
        elif not settings[0].present(plan):
            settings[0].add(plan)
            plan.notes.append(
                f"Commit {settings[0].file.name}, so that `lefthook install` keeps the check in every "
                "worktree. The new line does nothing where dibs is not installed."
            )

    def remove(self, plan: InstallPlan) -> None:
        if not self.present(plan):  # a teammate's committed setting is not ours to take
            return
        for part in (_script(plan), *_settings(plan)):
            part.remove(plan)
        path = hook_path(plan, "pre-commit")
        if _STOPGAP in (hook := text_of(plan, path)):
            write_script(plan, path, hook.replace(_STOPGAP, ""))

    def present(self, plan: InstallPlan) -> bool:
        return _script(plan).present(plan)

    def commands(self, plan: InstallPlan) -> list[list[str]]:
        return checks_in(_script(plan).text(plan))


def _script(plan: InstallPlan) -> OwnFile:
    text = f"""\
# {MARK}
# Each of lefthook's hooks reads it first.
{check_function()}\
if [ "${{0##*/}}" = pre-commit ]; then dibs_check --hold $$ || exit 1; fi
"""
    if any(_accepts(setting, plan) for setting in _settings(plan)):
        text += f"""\
# From a worktree that lacks the rc setting, lefthook would rewrite every worktree's hooks without it.
grep -qs {_SCRIPT} {" ".join(_CONFIGS)} || export LEFTHOOK_NO_AUTO_INSTALL=1
"""
    return OwnFile(plan.site.git_file(_SCRIPT), text)


def _settings(plan: InstallPlan) -> list[Block]:
    blocks = [Block(File(plan.site.main, name, portable=True), _SETTING) for name in _CONFIGS]
    return [block for block in blocks if block.text(plan)]


def _accepts(setting: Block, plan: InstallPlan) -> bool:
    """Whether the file has no ``rc`` of the user's, and stays valid with ours at its end."""
    theirs = setting.removed(setting.text(plan))
    try:
        before, after = yaml.safe_load(theirs) or {}, yaml.safe_load(setting.added(theirs))
    except (yaml.YAMLError, ValueError, RecursionError):
        return False
    return isinstance(before, dict) and "rc" not in before and isinstance(after, dict) and "rc" in after
