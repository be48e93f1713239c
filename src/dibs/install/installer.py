"""From a declaration to a plan, and from a plan to the disk."""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

from dibs.errors import DibsError
from dibs.git.run import try_git
from dibs.install import user_state
from dibs.install.formats.text_blocks import MARK, Block, OwnFile
from dibs.install.invocation import is_our_server
from dibs.install.parts import Absent, Setup, SetupPart, TextPart
from dibs.install.plan import InstallPlan
from dibs.install.registration import RegistrationFailed
from dibs.install.site import File, Site
from dibs.system import paths


@dataclass(frozen=True)
class Installer:
    name: str
    declare: Callable[[Site], Setup]

    def install(self, site: Site, *, dry_run: bool = False) -> InstallPlan:
        try:
            return _carried_out(self._plan_install(site), dry_run)
        except RegistrationFailed as failure:
            plan = self._plan_install(replace(site, mcp=False))
            plan.actions.clear()  # the host's command has just failed us
            plan.notes.insert(0, f"The MCP server is not registered: {failure}. The hooks work without it.")
            return _carried_out(plan, dry_run)

    def uninstall(self, site: Site, *, dry_run: bool = False) -> InstallPlan:
        plan = InstallPlan(site)
        parts = self.every_part(site) if site.for_user else self._parts_to_remove(plan)
        for part in [*reversed(parts), self._record(site, [])]:
            part.remove(plan)
        if site.for_user and not any(plan.read(path) for path in map(os.path.realpath, user_state.markers())):
            plan.write(os.path.realpath(plan.receipts.path), None)
            plan.receipts.discard()
        return _carried_out(plan, dry_run)

    def _parts_to_remove(self, plan: InstallPlan) -> list[SetupPart]:
        """A repository's parts. One that serves every repository goes only with them, and only if it is theirs."""
        parts = self.every_part(plan.site)
        ours = [part for part in parts if not _serves_every_repository(part, plan.site)]
        if user_state.has_hooks(self.name) or not any(part.present(plan) for part in ours):
            return ours
        if any(part.present(plan) for part in parts if part not in ours):
            plan.notes.append(
                f"Where else you use dibs with {self.name}, run `dibs hook install {self.name}` again."
            )
        return parts

    def is_current(self, site: Site) -> bool:
        """Whether installing again, with the options that were used, would change nothing."""
        for shared, mcp in product((False, True), (True, False)):
            with suppress(DibsError):  # those were not the options, then
                if self.install(replace(site, shared=shared, mcp=mcp), dry_run=True).empty:
                    return True
        return False

    def is_installed(self, site: Site) -> bool:
        plan = InstallPlan(site)
        return any(part.present(plan) for part in self.every_part(site, mcp=False))

    def is_in_use(self, site: Site) -> bool:
        """Whether the host is on the PATH, has left its files here, or has had our hooks."""
        setup = self.declare(site)
        markers = [os.path.join(root, name) for root in (site.worktree, site.main) for name in setup.markers]
        at_hand = any(map(shutil.which, setup.programs)) or any(map(os.path.lexists, markers))
        return at_hand or self.was_installed(site)

    def as_installed(self, site: Site) -> Site:
        """The site with the options that the present lines were installed with, by any version."""
        plan, parts = InstallPlan(site), self.every_part(site)
        has_server = any(is_our_server(argv) for part in parts for argv in part.commands(plan))
        files = (part for part in self.every_part(site, mcp=False) if isinstance(part, TextPart))
        programs = {argv[0] for part in files for argv in part.commands(plan)}
        return replace(site, shared=programs == {"dibs"}, mcp=has_server)

    def was_installed(self, site: Site) -> bool:
        """Whether there is a record of an install. A repository's outlives ``git clean -x``."""
        if site.for_user:
            return user_state.has_hooks(self.name)
        return self._excluded(site, "").present(InstallPlan(site))

    def every_part(self, site: Site, *, mcp: bool = True) -> list[SetupPart]:
        """The parts that any choice of options would install."""
        setups = [self.declare(replace(site, shared=shared, mcp=True)) for shared in (False, True)]
        return [part for setup in setups for part in (*setup.parts, *(setup.mcp if mcp else ()))]

    def _plan_install(self, site: Site) -> InstallPlan:
        plan, setup = InstallPlan(site), self.declare(site)
        parts = [*setup.parts, *(setup.mcp if site.mcp else map(Absent, setup.mcp))]
        for part in [*parts, self._record(site, parts)]:
            part.add(plan)
        plan.notes += [
            f"Your {file.name} now names this machine's Python, so git ignores it, and would replace it if "
            "a pull brought one. To commit it, use --shared."
            for file in _machine_files(parts)
            if try_git(
                file.root, "--literal-pathspecs", "ls-files", "--others", "--exclude-standard", file.name
            )
        ]
        plan.notes += setup.steps
        return plan

    def _record(self, site: Site, parts: Sequence[SetupPart]) -> SetupPart:
        """What shows, without a look at the host's files, that it has been set up."""
        if not site.for_user:
            return self._exclusions(site, parts)
        text = f"{self.name} has dibs's hooks in its user-level settings.\n{MARK}\n"
        return OwnFile(site.home_file(user_state.marker(self.name)), text)

    def _exclusions(self, site: Site, parts: Sequence[SetupPart]) -> SetupPart:
        """Keep the files that name this machine's interpreter out of commits, in every worktree."""
        names = {paths.relative(file.target(), file.root) or file.name for file in _machine_files(parts)}
        lines = "\n".join("/" + re.sub(r"[\\*?\[]", r"\\\g<0>", name) for name in sorted(names))
        block = self._excluded(site, lines)
        return block if names else Absent(block)

    def _excluded(self, site: Site, lines: str) -> Block:
        return Block(
            site.git_file("info/exclude"), lines, f"# dibs: {self.name}", f"# dibs: end of {self.name}"
        )


def _serves_every_repository(part: SetupPart, site: Site) -> bool:
    return isinstance(part, TextPart) and part.file == site.home_file(part.file.name)


def _machine_files(parts: Sequence[SetupPart]) -> list[File]:
    files = dict.fromkeys(part.file for part in parts if isinstance(part, TextPart))
    return [file for file in files if file.in_worktree and not file.portable]


def _carried_out(plan: InstallPlan, dry_run: bool) -> InstallPlan:
    if not dry_run:
        plan.apply()
    return plan
