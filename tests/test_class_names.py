"""A class name means one thing in the whole source."""

import re
from collections import defaultdict
from pathlib import Path

import dibs


def test_no_two_modules_define_a_class_of_one_name():
    modules = defaultdict(list)
    for file in Path(dibs.__file__).parent.rglob("*.py"):
        for name in re.findall(r"(?m)^class (\w+)", file.read_text(encoding="utf-8")):
            modules[name].append(file.name)
    assert "Actor" in modules
    assert {name: files for name, files in modules.items() if files[1:]} == {}
