"""The shell code that every form of the commit hook shares."""

import os
import re

from dibs import client
from dibs.install import invocation
from dibs.install.plan import InstallPlan
from dibs.system import commands

FOLDER = "dibs-hooks"  # in git's common folder; not in the state folder, which may be moved or deleted


def check_function() -> str:
    """``dibs_check [--hold PID]``, which fails only if dibs itself refuses the commit."""
    argv = invocation.hook_argv("pre-commit", portable=False)
    python, launcher = (commands.join([path]) for path in (argv[0], client.LAUNCHER))
    return f"""\
dibs_check() {{
  # Exit 2 is a refusal, but it is also what Python says to a missing script.
  if [ -x {python} ] && [ -r {launcher} ]; then
    {commands.join(argv)} "$@" || [ $? -ne 2 ]
  else
    echo "dibs has been moved or removed, so claims were not checked; see \\`dibs doctor\\`" >&2
  fi
}}
"""


def checks_in(script: str) -> list[list[str]]:
    """What an installed ``dibs_check`` runs."""
    lines = re.findall(r'(?m)^ +(.* (?:-I -S .*|hook) pre-commit) "\$@"', script)
    return [commands.split(line) for line in lines]


def hook_path(plan: InstallPlan, name: str) -> str:
    return os.path.join(plan.site.repo.common_dir, "hooks", name)


def text_of(plan: InstallPlan, path: str) -> str:
    """The text of a hook script. It is empty for a symlink, since what that points to is not ours to edit."""
    content = plan.get(path)
    return content.data.decode(errors="surrogateescape") if content and not content.link else ""


def write_script(plan: InstallPlan, path: str, text: str) -> None:
    plan.write(path, text.encode(errors="surrogateescape"))
    plan.make_executable(path)
