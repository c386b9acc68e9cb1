"""Great Expectations in a process of its own. Each test starts a Python that lacks it."""

import subprocess
import sys

import psutil
import pytest

OPENING = """
import sys, psutil

from tutorlens.quality import validator

validator.may_start_processes = lambda: True
validator.start_validator()

def verdicts():
    asked = "expect_column_values_to_be_between", {"column": "0", "max_value": 5}
    found = [validator.passes(*asked, ((1,), (None,), (cell,))) for cell in (5, 6)]
    print(*found, "great_expectations" in sys.modules, flush=True)
"""


def test_it_gives_verdicts_and_is_replaced_if_it_dies():
    script = f"""{OPENING}
verdicts()
for child in psutil.Process().children():
    if "resource_tracker" not in " ".join(child.cmdline()):
        child.kill()
verdicts()
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    assert printed.splitlines() == ["True False False", "True False True"]


@pytest.mark.slow
def test_it_ends_with_a_build_that_is_killed():
    script = f"{OPENING}\nverdicts()\ninput()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with psutil.Popen([sys.executable, "-c", script], **pipes) as build:
        build.stdout.readline()
        children = build.children()
        build.kill()
    _, left = psutil.wait_procs(children, timeout=10)
    assert children
    assert [child for child in left if child.status() != psutil.STATUS_ZOMBIE] == []
