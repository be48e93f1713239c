"""Every host that can be run against a scripted model."""

from tests.support.hosts.claude import Claude
from tests.support.hosts.cline import Cline
from tests.support.hosts.codex import Codex
from tests.support.hosts.copilot import Copilot
from tests.support.hosts.droid import Droid
from tests.support.hosts.gemini import Gemini
from tests.support.hosts.kilo import Kilo
from tests.support.hosts.opencode import OpenCode
from tests.support.hosts.pi import Pi
from tests.support.hosts.qwen import Qwen

RIGS = [Claude, Codex, Gemini, OpenCode, Copilot, Cline, Qwen, Droid, Kilo, Pi]
