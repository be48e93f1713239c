"""The build hook that compiles the hook's client, for wheels and for installs from source or in place.

Without a compiler, a shell script takes the client's place and leaves the forwarding to Python. So the hook
lines that one install wrote still work after an upgrade to the other kind. Windows gets neither.
"""

import os
import platform
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PROGRAM = "dibs/client/dibs-hook"
SCRIPT = '#!/bin/sh\n# No C compiler was found when dibs was built, so Python forwards the hook.\nexec "$@"\n'


class BuildClient(BuildHookInterface):
    def initialize(self, version, build_data):
        self._scratch = tempfile.TemporaryDirectory()
        if sys.platform == "win32":
            return
        in_source = Path(self.root, "src", PROGRAM)
        program = in_source if version == "editable" else Path(self._scratch.name, in_source.name)
        program.unlink(missing_ok=True)
        if tag := compile_client(in_source.with_suffix(".c"), program):
            build_data.update(pure_python=False, tag=f"py3-none-{tag}")
        else:
            self.app.display_warning("No working C compiler, so hooks will use the slower Python client.")
            program.write_text(SCRIPT)
            program.chmod(0o755)
        if version != "editable":
            build_data["force_include"][str(program)] = PROGRAM
        build_data["shared_scripts"][str(program)] = program.name  # on the PATH, for the Claude Code plugin

    def finalize(self, version, build_data, artifact_path):
        self._scratch.cleanup()


def compile_client(source, program):
    """The tag of the platforms that the program runs on; empty if it could not be compiled."""
    machine = platform.machine()
    # A static program starts sooner, and needs no particular C library.
    if sys.platform == "linux" and run_compiler(source, program, "-static", "-s"):
        return f"manylinux_2_17_{machine}.musllinux_1_1_{machine}.linux_{machine}"
    if sys.platform == "darwin":
        compiled = run_compiler(
            source, program, "-arch", "arm64", "-arch", "x86_64", "-mmacosx-version-min=10.13"
        )
        return "macosx_10_13_universal2" if compiled else ""
    return (
        sysconfig.get_platform().replace("-", "_").replace(".", "_") if run_compiler(source, program) else ""
    )


def run_compiler(source, program, *options):
    command = [*shlex.split(os.environ.get("CC") or "cc"), "-O2", *options, "-o", program, source]
    try:
        return subprocess.run(command, check=False).returncode == 0
    except OSError:
        return False
