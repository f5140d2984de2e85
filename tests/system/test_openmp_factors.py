"""Each synchronisation of OpenMP gives the factors that its program has on paper."""

import pytest
from harness import OPENMPI
from openmp_builds import COMPILERS, PASSIVE, build, build_hybrid, needs_ompt, profile
from paper import Paper, flatten
from timing import comparing_times

pytestmark = needs_ompt

CASES = """regions nested barriers worksharing reduction tree_reduction critical lock nest_lock
    test_lock ordered taskwait task_at_barrier taskgroup taskloop dependences
    dependent_taskwait""".split()


def check(measured):
    paper = Paper.read()
    paper.check(measured)
    return paper


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("case", CASES)
def test_synchronisation(case, compiler):
    _, measured = profile(build(compiler, "openmp_paper.c"), case)
    paper = check(measured)
    # A tool that missed the edges would be far off.
    with comparing_times():
        assert max(paper.effects("await_openmp").values()) > 0.1 * paper.elapsed


@pytest.mark.parametrize("compiler", COMPILERS)
def test_markers(compiler):
    _, measured = profile(build(compiler, "openmp_paper.c"), "markers", options=["--stopped"])
    paper = check(measured)
    with comparing_times():
        assert measured["run"]["seconds"] == pytest.approx(paper.elapsed, abs=0.02)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("case", ["imbalance", "serialisation", "workers", "tasks", "around"])
def test_hybrid(case, compiler):
    program = build_hybrid(OPENMPI, compiler, "openmp_hybrid.c")
    _, measured = OPENMPI.profile(2, "out", program, case, env=PASSIVE)
    factors = flatten(check(measured).factors())
    with comparing_times():
        assert factors["mpi.parallel"] < 0.9 and factors["openmp.parallel"] < 0.9
