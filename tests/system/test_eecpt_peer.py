"""The time factors of OTF-CPT's own test programs, under OTF-CPT and under libEECPT.so.

OTFCPT_SOURCE names a checkout of OTF-CPT, and OTFCPT_LIBRARY its library, built for Open MPI.
With pytest -s, each case prints both tools' factors.
"""

import os
import re
from pathlib import Path

import pytest
from eecpt_report import LIBRARY, MAIN_HEADING, TIME_HEADING, factors
from harness import OPENMPI, need, run
from openmp_builds import PASSIVE, needs_ompt
from paper import TOLERANCE
from timing import comparing_times

SOURCE, PEER = (os.environ.get(f"OTFCPT_{name}") for name in ("SOURCE", "LIBRARY"))
pytestmark = [
    pytest.mark.skipif(not (SOURCE and PEER), reason="OTFCPT_SOURCE or OTFCPT_LIBRARY is not set"),
    needs_ompt,
]
TESTS, PEER = Path(SOURCE or "").resolve() / "tests", Path(PEER or "").resolve()
PROGRAMS = sorted(TESTS.glob("*/[om][mp][pi]-*.[cf]*")) if SOURCE else [Path("none")]


def build(source):
    # The OpenMP programs sleep many times, and the MPI programs once or twice.
    openmp = source.name.startswith("omp")
    flags = [f"-I{TESTS}", f"-DWORK={40000 if openmp else 100000}", "-DLB_FAK=1", "-DUB_FAK=1"]
    if source.suffix == ".f90":
        run(need("gcc"), *flags, "-c", "-xc", TESTS / "expected-metrics.h", "-o", "metrics.o")
        compiler = [need("mpif90.openmpi"), "-cpp", source.with_name("m_time.f90"), "metrics.o"]
    else:
        compiler = [need("clang"), "-fopenmp"] if openmp else [need("mpicc.openmpi")]
    run(*compiler, *flags, source, "-o", "program")


def measure(source, size, library, heading):
    command = ["env", f"OMP_TOOL_LIBRARIES={library}"]
    if source.name.startswith("omp"):
        command += [f"OMP_NUM_THREADS={size}"]
    else:
        command = [*OPENMPI.launcher(size), *command, f"LD_PRELOAD={library}"]
    options = "stopped=1 barrier=1 metric_factor=1000"
    text = run(*command, "./program", env={**PASSIVE, "OTFCPT_OPTIONS": options}).stdout
    return {name: value / 1000 for name, value in factors(text, heading).items()}


def leaves(found):
    return " ".join(f"{found[name]:.3f}" for name in ("load_balance", "serialisation", "transfer"))


def expected_by_program(size):
    """OTF-CPT has no Fortran before Open MPI 4.1.6, but its programs print what it should find."""
    text = OPENMPI.run(size, "./program").stdout
    labels = {"load_balance": "LB", "serialisation": "SE", "transfer": "TE", "parallel": "PE"}
    return {
        name: int(re.search(rf"(\d+) < {key} ", text)[1]) / 1000 for name, key in labels.items()
    }


@pytest.mark.parametrize("size", [2, 4])
@pytest.mark.parametrize("source", PROGRAMS, ids=lambda path: path.name)
def test_time_factors_agree(source, size):
    build(source)
    is_c = source.suffix == ".c"
    theirs = measure(source, size, PEER, MAIN_HEADING) if is_c else expected_by_program(size)
    ours = measure(source, size, LIBRARY, TIME_HEADING)
    ours = {name: ours[name] for name in theirs}
    apart = max(abs(ours[name] - theirs[name]) for name in ours)
    print(f"\n| {source.name} | {size} | {leaves(theirs)} | {leaves(ours)} | {apart:.3f} |")
    # The two runs are separate, and a sleep may overshoot in either.
    with comparing_times():
        assert ours == pytest.approx(theirs, abs=TOLERANCE)
