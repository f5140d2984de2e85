"""Samples that land in the loader, the unwinder, the allocator, fork and the end of a thread."""

import shutil

import pytest
from harmless import TOOL
from harness import report
from openmp_builds import PASSIVE
from sampled import ENGINES, build, figure, run_to_the_last_process, sampling

# Each has about 0.1 s of CPU time in a round, which a tick of 10 ms still finds.
BUSY = ["open_library", "throw_exceptions", "allocate", "trace_back"]
LEAST_SAMPLES = 20


@pytest.mark.parametrize("engine", ENGINES)
def test_a_program_in_turmoil(engine, request):
    options = ["-q", *sampling(engine, 2000)]
    program = build("turmoil.cpp", "-fopenmp", compiler="g++")
    library = build("thrower.cpp", "-shared", "-fPIC", compiler="g++")
    libraries = [shutil.copy(library, f"./lib{name}.so") for name in ("one", "two")]
    for number in range(request.config.getoption("--stress")):
        run_to_the_last_process(*TOOL, *options, program, *libraries, env=PASSIVE, timeout=30)
        measured = report("out")
        assert measured["run"]["complete"] and measured["sampling"]["engine"] == engine
        assert measured["sampling"]["samples"] >= LEAST_SAMPLES
        for name in BUSY:
            assert figure(measured, name, "inclusive_seconds") > 0, f"{name} in round {number}"
        shutil.rmtree("out")
