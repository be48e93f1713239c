"""Factory's Droid."""

import json

from tests.support.hosts.rig import Rig
from tests.support.hosts.script import call


class Droid(Rig):
    name = "droid"
    hook_file = ".factory/settings.json"
    deferred = r"Deferred tools:\\n(.*?)\\n</system-reminder>"
    has_subagents = False  # they need its daemon, which does not start here
    quiet = ("FACTORY_DROID_AUTO_UPDATE_ENABLED=false",)

    def launch(self, url):
        model = {
            "model": "mock",
            "displayName": "mock",
            "baseUrl": f"{url}/v1",
            "apiKey": "dummy",
            "provider": "generic-chat-completion-api",
        }
        settings = self.home / ".factory/settings.json"  # which may hold user-level hooks
        present = json.loads(settings.read_text()) if settings.exists() else {}
        self.configure(".factory/settings.json", {**present, "customModels": [model]})
        return ["exec", "--auto", "high", "-m", "custom:mock-0", "go"], {}

    def read(self, name):
        return call("Read", file_path=self.path(name))

    def read_lines(self, name, first, last):
        return call("Read", file_path=self.path(name), offset=first, limit=last - first + 1)

    def write(self, name, content="mine\n"):
        return call("Create", file_path=self.path(name), content=content)

    def edit(self, name, old="two", new="2"):
        return call("Edit", file_path=self.path(name), old_str=old, new_str=new)

    def shell(self, command):
        return call("Execute", command=command, summary="run", riskLevel="low", riskLevelReason="a test")

    def mcp(self, tool, **arguments):
        return call(f"dibs___{tool}", **arguments)
