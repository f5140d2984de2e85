"""What the tests of the libraries' harmlessness share."""

import harness
import pytest
from fake_sysfs import FakeSysfs
from harness import PROGRAMS, WATTPATH, compile_program, need, run

TOOL = [WATTPATH, "run", "-o", "out"]


@pytest.fixture(autouse=True)
def no_sensors(scratch_directory, monkeypatch):
    """Hides the host's sensors. The harness drops WATTPATH_ variables that it inherits."""
    hidden = {**FakeSysfs("sys").environment, "WATTPATH_SENSORS": "powercap"}
    for name, value in {**hidden, "OMPI_MCA_mpi_yield_when_idle": 1}.items():
        monkeypatch.setitem(harness.BASE_ENVIRONMENT, name, str(value))


def build(output, source, *flags, compiler="gcc"):
    """Compiles a file of tests/programs/harmless into the working directory."""
    shared = ["-shared", "-fPIC"] if output.endswith(".so") else []
    source = PROGRAMS / "harmless" / source
    run(need(compiler), "-g", "-O2", "-D_GNU_SOURCE", *shared, source, "-o", output, *flags)
    return f"./{output}"


def module_host():
    return compile_program("gcc", "harmless/module_host.c")


def notes_with(measured, words):
    return [note for note in measured["notes"] if words in note]
