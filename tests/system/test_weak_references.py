"""A weak reference is null unless the program itself has MPI or OpenMP."""

import pytest
from harmless import build, module_host
from harness import LIBRARIES, run

RUNTIMES = {"none": ([], "00000"), "openmp": (["-lgomp"], "11000"), "mpi": (["-lmpich"], "00110")}


@pytest.mark.parametrize("preloaded", ["wattpath", "mpitrace", "wattpath EECPT"])
@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("place", ["program", "linked", "opened"])
def test_weak_references(place, runtime, preloaded):
    libraries, expected = RUNTIMES[runtime]
    flags = ["-Wl,--no-as-needed", *libraries]
    command = [build("p" if place == "program" else "weak.so", "weak_references.c", *flags)]
    if place == "linked":
        command = [build("p", "module_host.c", "-Wl,--no-as-needed", *command)]
    elif place == "opened":
        command = [module_host(), f"local={command[0]}"]
    env = {"LD_PRELOAD": " ".join(f"{LIBRARIES}/lib{name}.so" for name in preloaded.split())}
    assert run(*command).stdout.split() == [expected]
    assert run(*command, env=env).stdout.split()[:1] == [expected]
