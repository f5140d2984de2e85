"""Each synchronisation of OpenMP gives the factors that its program has on paper."""

import pytest
from harness import OPENMPI
from openmp_builds import COMPILERS, GCCS, NEWER_GCC, PASSIVE, build, build_hybrid, profile, sibling
from paper import Paper, flatten
from timing import comparing_times

CASES = """regions nested barriers worksharing reduction tree_reduction critical named_critical lock
    nest_lock test_lock ordered ordered_nowait combined copyprivate cancel_parallel
    cancel_loop""".split()
TASK_CASES = """taskwait task_at_barrier taskgroup taskloop taskloop_nogroup dependences
    dependent_taskwait undeferred depobj detach task_reduction cancel_taskgroup""".split()


def check(measured):
    paper = Paper.read()
    paper.check(measured)
    return paper


def check_edges(program, case):
    _, measured = profile(program, case, env={"OMP_CANCELLATION": "cancel" in case})
    paper = check(measured)
    # A tool that missed the edges would be far off.
    with comparing_times():
        assert max(paper.effects("await_openmp").values()) > 0.1 * paper.elapsed


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("case", CASES)
def test_synchronisation(case, compiler):
    check_edges(build(compiler, "openmp_paper.c"), case)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("case", TASK_CASES)
def test_tasks(case, compiler):
    check_edges(build(compiler, "openmp_paper_tasks.c"), case)


@pytest.mark.parametrize("compiler", GCCS)
@pytest.mark.parametrize("case", ["doacross", "ordered_skipped", "split_region"])
def test_what_only_libgomp_tells(case, compiler):
    check_edges(build(compiler, "openmp_paper.c"), case)


@pytest.mark.parametrize("compiler", [NEWER_GCC])
def test_dependence_on_all_memory(compiler):
    check_edges(build(compiler, "openmp_paper_tasks.c"), "all_memory")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_copy_constructors_are_useful(compiler):
    check_edges(build(sibling(compiler, "g++"), "openmp_paper_copies.cpp"), "copies")


@pytest.mark.parametrize("compiler", GCCS)
def test_a_taskloop_that_libgomp_runs_at_once(compiler):
    check_edges(build(sibling(compiler, "g++"), "openmp_paper_copies.cpp"), "long_loop")


@pytest.mark.parametrize("compiler", GCCS)
def test_fortran(compiler):
    steps = build(compiler, "fortran/paper_steps.c", "-c")
    program = build(sibling(compiler, "gfortran"), "fortran/openmp_paper.f90", str(steps))
    check(profile(program)[1])


@pytest.mark.parametrize("compiler", COMPILERS)
def test_markers(compiler):
    _, measured = profile(build(compiler, "openmp_paper.c"), "markers", options=["--stopped"])
    paper = check(measured)
    with comparing_times():
        assert measured["run"]["seconds"] == pytest.approx(paper.elapsed, abs=0.02)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    "case", ["imbalance", "serialisation", "workers", "overlap", "tasks", "around"]
)
def test_hybrid(case, compiler):
    program = build_hybrid(OPENMPI, compiler, "openmp_hybrid.c")
    _, measured = OPENMPI.profile(2, "out", program, case, env=PASSIVE)
    factors = flatten(check(measured).factors())
    with comparing_times():
        assert factors["mpi.parallel"] < 0.9 and factors["openmp.parallel"] < 0.9


@pytest.mark.parametrize("case", ["serialisation", "workers", "overlap", "tasks"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_chains_that_come_late_reach_every_thread(case, compiler):
    program = build_hybrid(OPENMPI, compiler, "openmp_hybrid.c")
    check(OPENMPI.profile(2, "out", program, case, env={**PASSIVE, "LATE_CHAINS": 1})[1])
