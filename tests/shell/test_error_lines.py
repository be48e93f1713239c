import pytest

from dibs.shell.command import parse
from dibs.shell.error_lines import in_output


def complains_of_calc(output, command="make", failed=False):
    return any("calc" in line for line in in_output(parse(command, "/"), output, failed=failed))


@pytest.mark.parametrize(
    "output",
    [
        'Traceback (most recent call last):\n  File "/r/calc.py", line 2\nSyntaxError: never closed',
        "calc.py:1:8: F401 `os` imported but unused",
        "calc.py:4: error: Incompatible return value",
        "src/calc.ts(3,7): error TS2322: no",
        "error[E0425]: cannot find value\n --> src/calc.rs:2:5",
        "/r/src/calc.js\n  1:7  error  'x' is never used",
        "\x1b[33m[warn]\x1b[0m src/calc.js",
        "Would reformat: calc.py",
        "FAILED tests/test_calc.py::test_total",
        "--- FAIL: TestTotal\n    calc_test.go:12: got 2",
    ],
)
def test_complaints(output):
    assert complains_of_calc(output)


@pytest.mark.parametrize(
    "output",
    [
        "tests/test_calc.py ....\n4 passed, 0 failed",
        " create mode 100644 calc/errors.py",
        "compiled calc.py with no errors",
        "calc.py:3:def total():",
    ],
)
def test_mere_mentions(output):
    assert not complains_of_calc(output)


@pytest.mark.parametrize(
    "line",
    [
        "tests/test_calc.py ...   [ 50%]",
        "PASS src/calc.test.js",
        " M calc.py",
        "\tmodified:   calc.py",
        "\tcalc.py",
        "calc.py     12      0   100%",
    ],
)
def test_a_failure_elsewhere_is_not_about_every_file_that_is_listed(line):
    assert not complains_of_calc(f"{line}\nFAILED other.py", failed=True)


@pytest.mark.parametrize(
    "command", ["grep -rn error .", "dibs try -- make", "dibs try -- make | tail", "git diff"]
)
def test_what_is_searched_or_tried_apart_is_no_complaint(command):
    assert not complains_of_calc("calc.py:1:2: error", command, failed=True)


def test_where_a_failure_has_a_position_a_line_without_one_is_no_complaint():
    assert not complains_of_calc("cc -c calc.c\nother.c:3: unknown type", failed=True)
    assert complains_of_calc("calc.rb:2: undefined method `ok'", failed=True)


def test_beside_dibs_another_program_can_still_complain():
    assert complains_of_calc("calc.py:4: error: no", "make && dibs commit -m done", failed=True)
    assert not complains_of_calc("calc.py  +1 -0", "dibs changes; make", failed=True)
