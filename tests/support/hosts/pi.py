"""Pi. It has no subagents."""

from tests.support.hosts.rig import Rig
from tests.support.hosts.script import call


class Pi(Rig):
    name = "pi"
    hook_file = ".pi/extensions/dibs.js"
    has_subagents = False
    quiet = ("PI_OFFLINE=1",)

    def __init__(self, world):
        super().__init__(world)
        self.configure(".pi/agent/trust.json", {str(world.repo): True})

    def launch(self, url):
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "dummy"}
        self.configure(
            ".pi/agent/models.json", {"providers": {"mock": {**provider, "models": [{"id": "mock"}]}}}
        )
        return ["--provider", "mock", "--model", "mock", "-p", "go"], {}

    def read(self, name):
        return call("read", path=name)

    def read_lines(self, name, first, last):
        return call("read", path=name, offset=first, limit=last - first + 1)

    def write(self, name, content="mine\n"):
        return call("write", path=name, content=content)

    def edit(self, name, old="two", new="2"):
        return call("edit", path=name, edits=[{"oldText": old, "newText": new}])

    def shell(self, command):
        return call("bash", command=command)

    def mcp(self, tool, **arguments):
        return call(f"mcp__dibs__{tool}", **arguments)
