"""Which cmdlet or program a command's first word means."""

import ntpath
import re


def _aliases(listing: str) -> dict[str, str]:
    groups = (entry.split("|") for entry in listing.split())
    return {alias: names[-1] for names in groups for alias in names}


_EVERYWHERE = _aliases(
    "%|foreach|foreach-object ?|where|where-object cd|chdir|sl|set-location clc|clear-content copy|cpi|copy-item "
    "del|erase|rd|ri|remove-item dir|gci|get-childitem echo|write-output epcsv|export-csv fl|format-list "
    "ft|format-table gc|type|get-content gi|get-item gl|pwd|get-location iex|invoke-expression "
    "irm|invoke-restmethod iwr|invoke-webrequest measure|measure-object mi|move|move-item ni|new-item "
    "popd|pop-location pushd|push-location ren|rni|rename-item rvpa|resolve-path sajb|start-job "
    "saps|start-process select|select-object sls|select-string md|mkdir "
    "gps|get-process spps|stop-process"
)
# Elsewhere these are the system's own programs. Only Windows PowerShell 5 has ``sc``.
_ON_WINDOWS = _aliases(
    "ac|add-content cat|get-content cp|copy-item diff|compare-object ls|get-childitem mv|move-item "
    "rm|rmdir|remove-item sc|set-content sleep|start-sleep sort|sort-object start|start-process tee|tee-object "
    "write|write-output kill|stop-process ps|get-process"
)
_VERBS = (
    "add|clear|compare|convertfrom|convertto|copy|expand|export|foreach|format|get|group|import|invoke|join|measure|"
    "move|new|out|pop|push|remove|rename|resolve|select|set|sort|split|start|stop|tee|test|where|write"
)


def cmdlet(word: str, platform: str) -> str:
    """The cmdlet's full name in lower case. Empty if the word names a program."""
    name = word.lower()
    name = _EVERYWHERE.get(name, name)
    if platform == "win32":
        name = _ON_WINDOWS.get(name, name)
    is_cmdlet = re.fullmatch(rf"({_VERBS})-[a-z]+", name) or (name == "mkdir" and platform == "win32")
    return name if is_cmdlet else ""


def program(word: str, platform: str) -> str:
    """The word as Bash would have it. Windows ignores case, and installs git in a folder called ``cmd``."""
    if platform != "win32":
        return word
    folder, name = ntpath.split(word)
    is_installed = not folder or (ntpath.isabs(folder) and ntpath.basename(folder).lower() in ("bin", "cmd"))
    return name.lower() if is_installed else word.replace("\\", "/")
