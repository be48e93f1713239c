"""Cline's CLI."""

from dataclasses import replace

from tests.support.hosts.rig import Rig
from tests.support.hosts.script import call, prompt_for


class Cline(Rig):
    name = "cline"
    hook_file = ".cline/plugins/dibs.js"
    hears_at_stop = False
    quiet = ("CLINE_NO_AUTO_UPDATE=1", "CLINE_SESSION_BACKEND_MODE=local")

    def launch(self, url):
        self.world.ok(f"cline auth -p openai-compatible -k dummy -m mock -b {url}/v1")
        return ["--act", "--auto-approve", "true", "do it"], {}

    def read(self, name):
        return call("read_files", files=[{"path": self.path(name)}])

    def read_lines(self, name, first, last):
        return call("read_files", files=[{"path": self.path(name), "start_line": first, "end_line": last}])

    def write(self, name, content="mine\n"):
        return call("editor", path=self.path(name), new_text=content)

    def edit(self, name, old="two", new="2"):
        return call("editor", path=self.path(name), old_text=old, new_text=new)

    def shell(self, *commands):
        return call("run_commands", commands=list(commands))

    def mcp(self, tool, **arguments):
        return call(f"dibs__{tool}", **arguments)

    def subagent(self, name, script):
        start = call("spawn_agent", systemPrompt="Work.", task=prompt_for(name))
        return replace(start, subagent=name, script=script)
