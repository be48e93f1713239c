"""Kilo's CLI, which is built on OpenCode."""

from tests.support.hosts.opencode import OpenCode
from tests.support.hosts.script import call


class Kilo(OpenCode):
    name = "kilo"
    hook_file = ".kilo/plugins/dibs.js"
    quiet = (*(each.replace("OPENCODE", "KILO") for each in OpenCode.quiet), "KILO_TELEMETRY_LEVEL=off")

    def launch(self, url):
        _, variables = super().launch(url)
        return ["run", "--auto", "go"], {"KILO_CONFIG_CONTENT": variables["OPENCODE_CONFIG_CONTENT"]}

    def other_shells(self, command):
        return [call("background_process", action="start", command=command)]
