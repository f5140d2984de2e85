"""libscorep_substrate_dynamic_filtering.so, in a real Score-P."""

import re
from collections import Counter
from pathlib import Path

import pytest
import scorep
from harness import need, run

PREFIX = "SCOREP_SUBSTRATE_DYNAMIC_FILTERING_"
SHORT = {"_Z9tail_jumpm", "_Z13several_exitsm", "_Z9recursivem"}


@pytest.fixture
def program():
    """A Score-P uses either its compiler plugin or -finstrument-functions, as it was built."""
    return scorep.build("g++", "functions/balanced.cpp", "-O2", "-pthread")


def filtered(program, env=None, **settings):
    variables = {PREFIX + name: value for name, value in settings.items()}
    variables = scorep.environment(SCOREP_SUBSTRATE_PLUGINS="dynamic_filtering", **variables)
    return run(program, env={**variables, **(env or {})})


def table(process):
    """The calls and the status of each function."""
    rows = re.findall(r"^\| (\S+) +\| +\d+ \| +(\d+) \|.*\| (\w*) +\|$", process.stderr, re.M)
    return {name: (int(calls), status) for name, calls, status in rows}


def deleted(process):
    return {name for name, (_, status) in table(process).items() if status == "deleted"}


def traced():
    text = run(need("otf2-print"), "--warnings-as-errors", "experiment/traces.otf2").stdout
    return Counter(re.findall(r'^(ENTER|LEAVE) .*Region: "(?:\w+ )*(\w+)', text, re.M))


def test_short_functions_go_and_every_enter_has_its_exit(program):
    process = filtered(program, {"SCOREP_ENABLE_TRACING": 1}, CREATE_REPORT="True")
    assert "right" in process.stdout and "Warning" not in process.stderr
    assert deleted(process) >= SHORT and table(process)["_Z10long_phasev"] == (16, "")
    events = traced()
    for name in ("tail_jump", "several_exits", "recursive"):
        assert 1000 <= events["ENTER", name] == events["LEAVE", name] < 20000
    assert events["ENTER", "long_phase"] == events["LEAVE", "long_phase"] == 16
    assert Path("experiment/profile.cubex").stat().st_size


def test_scorep_accepts_the_written_filter_file(program):
    filtered(program, CREATE_FILTER_FILE=1)
    (written,) = Path("experiment").glob("df-filter.list.*")
    written.rename("filter")
    run(program, env=scorep.environment(SCOREP_FILTERING_FILE="filter", **scorep.TRACING))
    entered = {name for _, name in traced()}
    assert "long_phase" in entered and not entered & {"tail_jump", "several_exits", "recursive"}


@pytest.mark.parametrize(
    "settings, goes, warning",
    [
        ({"THRESHOLD": 1}, False, None),
        ({"THRESHOLD": " 200 us"}, True, None),
        ({"THRESHOLD": "1ns"}, False, None),
        ({"METHOD": "Relative"}, True, None),
        ({"METHOD": "relative", "THRESHOLD": "10s"}, False, None),
        ({"METHOD": "fast"}, True, "METHOD='fast'"),
        ({"THRESHOLD": 0}, True, "THRESHOLD='0'"),
    ],
)
def test_settings(program, settings, goes, warning):
    process = filtered(program, CREATE_REPORT=1, **settings)
    assert deleted(process) & SHORT == (SHORT if goes else set())
    assert warning in process.stderr if warning else "wattpath" not in process.stderr


@pytest.mark.parametrize("continues, status", [("false", ""), ("true", "deletable")])
def test_continue_despite_failure(continues, status):
    flags = ["-O2", "-pthread", "-DSEALED", "-rdynamic", "-Wl,-z,now"]
    program = scorep.build("g++", "functions/balanced.cpp", *flags)
    process = filtered(program, CREATE_REPORT=1, CONTINUE_DESPITE_FAILURE=continues)
    assert "right" in process.stdout and not deleted(process)
    assert process.stderr.count("cannot remove instrumentation") == 1
    statuses = [table(process)[name][1] for name in SHORT]
    assert (statuses == ["deletable"] * 3) == bool(status)
