"""What the tests of the libraries' harmlessness share."""

import pytest
from harness import PROGRAMS, WATTPATH, compile_program, need, run

TOOL = [WATTPATH, "run", "-o", "out"]


@pytest.fixture(autouse=True)
def yielding(monkeypatch):
    """These jobs may have more ranks than there are cores."""
    monkeypatch.setenv("OMPI_MCA_mpi_yield_when_idle", "1")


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
