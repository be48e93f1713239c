"""For a repository whose hooks live elsewhere: ``core.hooksPath``, or a ``.git/hooks`` that is a link.

That folder is committed, regenerated, missing from new worktrees or shared with other repositories, so we
never write to it. Git is pointed at a folder of ours, whose scripts each hand over to their namesake there.

The pointer is an ``includeIf`` at the end of ``.git/config``. It outranks the setting that husky rewrites on
every ``npm install``. If the repository moves or our folder goes, it lapses and the user's hooks carry on.

``git lfs install`` writes four hooks, and fails if it finds another script in their place. So until the user has
a hook of their own by such a name, ours is a link to its place in their folder, which git-lfs writes through.
"""

import os
import re
from dataclasses import dataclass

from dibs.errors import DibsError
from dibs.git.run import split_z, try_git
from dibs.install.commit.script import FOLDER, check_function, checks_in
from dibs.install.commit.wrapper import retire_go_hook
from dibs.install.formats.text_blocks import MARK, OwnFile
from dibs.install.parts import SetupPart, TextPart
from dibs.install.plan import FileState, InstallPlan
from dibs.install.site import Site
from dibs.system import files, paths

_USUAL = """
    applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg
    pre-rebase post-rewrite pre-auto-gc sendemail-validate pre-receive update post-receive post-update
    p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit
"""
_OF_LFS = "pre-push post-checkout post-commit post-merge"
_LFS_LINE = "^#!|git[- ]lfs|^$"  # every line of its hooks matches this, in Python and in grep
# Forwarded only if the user has them: these run very often, or change what git does just by being there.
_RARE = "reference-transaction post-index-change push-to-checkout proc-receive"

# Run through a link, a hook that the user has added since would look for its neighbours in our folder.
_REPLACE_LINKS = f"""\
for name in {_OF_LFS}; do
  if [ -L "$ours/$name" ] && grep -qsvE '{_LFS_LINE}' "$theirs/$name"; then
    rm "$ours/$name" && cp "$ours/pre-rebase" "$ours/$name"
  fi
done
"""

_INCLUDE = re.compile(rf'^\[includeIf "gitdir:.*"\]\r?\n\tpath = {FOLDER}/config\r?\n', re.MULTILINE)


def hooks_are_elsewhere(site: Site) -> bool:
    return _their_folder(site, site.worktree) != os.path.join(site.repo.common_dir, "hooks")


class Forwarders(SetupPart):
    def add(self, plan: InstallPlan) -> None:
        site = plan.site
        scope = try_git(site.worktree, "config", "--show-scope", "core.hooksPath") or b""
        if scope.startswith(b"worktree"):
            raise DibsError(
                "this worktree sets its own core.hooksPath, which dibs cannot get in front of; "
                "run `git config --worktree --unset core.hooksPath` and try again"
            )
        folders = [_their_folder(site, root) for root in site.worktrees]
        for name in _USUAL.split():
            _forwarder(site, name).add(plan)
        for name in _OF_LFS.split():
            _share_with_lfs(plan, name, folders)
        for name in _RARE.split():
            if any(os.path.exists(os.path.join(folder, name)) for folder in folders):
                _forwarder(site, name).add(plan)
        for part in _pointer(site):
            part.add(plan)
        inside = paths.relative(os.path.join(_their_folder(site, site.worktree), "pre-commit"), site.worktree)
        if inside and not (hook := site.file(inside, site.worktree)).portable:
            retire_go_hook(plan, hook.path)

    def remove(self, plan: InstallPlan) -> None:
        for name in _OF_LFS.split():
            path = _forwarder(plan.site, name).file.path
            if _is_ours(plan.get(path)):
                plan.put(path, None)
        names = (_USUAL + _RARE).split()
        for part in (*_pointer(plan.site), *(_forwarder(plan.site, name) for name in names)):
            part.remove(plan)

    def present(self, plan: InstallPlan) -> bool:
        return any(part.present(plan) for part in _pointer(plan.site))

    def commands(self, plan: InstallPlan) -> list[list[str]]:
        return checks_in(_forwarder(plan.site, "pre-commit").text(plan))


@dataclass(frozen=True)
class _Include(TextPart):
    """Our ``includeIf`` sections in .git/config. They have no marker comments, since git may drop those."""

    git_dir: str

    def added(self, text: str) -> str:
        pattern = re.sub(r"[\\*?\[]", r"\\\g<0>", self.git_dir.replace(os.sep, "/"))
        # The second condition is for linked worktrees.
        conditions = [_quoted(f"gitdir:{pattern}{below}") for below in ("", "/worktrees/")]
        ours = "".join(f"[includeIf {condition}]\n\tpath = {FOLDER}/config\n" for condition in conditions)
        _, found, later = text.partition(ours)
        if found and "hookspath" not in later.lower():
            return text
        return self.removed(text).removesuffix("\n") + "\n" + ours

    def removed(self, text: str) -> str:
        return _INCLUDE.sub("", text)


def _pointer(site: Site) -> list[SetupPart]:
    folder = site.git_file(FOLDER).path.replace(os.sep, "/")
    return [
        OwnFile(site.git_file(f"{FOLDER}/config"), f"# {MARK}\n[core]\n\thooksPath = {_quoted(folder)}\n"),
        _Include(site.git_file("config"), site.repo.common_dir),
    ]


def _forwarder(site: Site, name: str) -> OwnFile:
    check = (
        f"{check_function()}dibs_check --hold $$ || exit 1\n{_REPLACE_LINKS}" if name == "pre-commit" else ""
    )
    script = f"""\
#!/bin/sh
# {MARK}
# It hands over to the hook that git would run without dibs.
ours=$(dirname "$0")
theirs=$(git config --path --get-all core.hooksPath | grep -v '/{FOLDER}$' | tail -n 1)
theirs=${{theirs:-$ours/../hooks}}
{check}\
hook=$theirs/$(basename "$0")
[ ! -x "$hook" ] || exec "$hook" "$@"
"""
    return OwnFile(site.git_file(f"{FOLDER}/{name}"), script, executable=True)


def _share_with_lfs(plan: InstallPlan, name: str, folders: list[str]) -> None:
    """Install a hook that git-lfs also writes: as a link to the user's, or else as a forwarder.

    It is a forwarder if the user's hook does more than call git-lfs, and on Windows, where few users may make links.
    """
    forwarder, theirs = _forwarder(plan.site, name), [os.path.join(folder, name) for folder in folders]
    path = forwarder.file.path
    if not _is_ours(plan.get(path)):  # `git lfs install --force` has replaced a forwarder
        return
    lines = (line for hook in theirs for line in (files.read_if_possible(hook) or b"").splitlines())
    if os.name == "posix" and all(re.search(_LFS_LINE.encode(), line) for line in lines):
        plan.put(path, FileState(os.fsencode(theirs[0]), link=True))
    elif plan.read(path) != forwarder.content.encode():
        plan.put(path, FileState(forwarder.content.encode(), 0o755))


def _is_ours(content: FileState | None) -> bool:
    return content is None or content.link or MARK.encode() in content.data


def _their_folder(site: Site, worktree: str) -> str:
    """Where git would look for hooks without us, as a real path."""
    settings = split_z(try_git(worktree, "config", "-z", "--path", "--get-all", "core.hooksPath") or b"")
    theirs = [path for path in settings if not path.endswith(f"/{FOLDER}")]
    return os.path.realpath(os.path.join(worktree, theirs[-1]) if theirs else site.git_file("hooks").path)


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
