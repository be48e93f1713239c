import json
import subprocess
import sys

import pytest

from dibs.system import commands

ODD = ["a b", "it's", "$HOME", "`x`", "R&D", "é", "(x86)"]


def test_a_posix_shell_passes_every_word_on():
    argv = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))", *ODD]
    assert json.loads(subprocess.check_output(["sh", "-c", commands.never_failing(argv)])) == ODD


@pytest.mark.parametrize("argv", [["/gone/python", "x.py"], [sys.executable, "/gone/launch.py"]])
def test_a_removed_program_does_not_fail_the_line(argv):
    assert subprocess.run(["sh", "-c", commands.never_failing(argv)], check=False).returncode == 0


@pytest.mark.parametrize("shell", ["posix", "powershell"])
def test_a_line_reads_back(shell):
    argv = ["C:\\Program Files\\python.exe", "-I", *ODD]
    words = commands.split(commands.never_failing(argv, shell, "win32"))
    assert [words[0].replace("/", "\\"), *words[1:]] == argv


@pytest.mark.parametrize("line", ["a && b", "a | b", "a; b", "a > f", "a\nb", "a 'open"])
def test_anything_but_one_command_has_no_words(line):
    assert commands.split(line) == []


def test_the_native_shell_of_windows_is_powershell_and_a_line_for_cmd_still_reads():
    assert commands.never_failing(["a b", "c"], commands.native_shell("win32")) == "& 'a b' c; exit 0"
    assert commands.split('"C:\\a b\\python.exe" c || exit 0') == ["C:\\a b\\python.exe", "c"]
