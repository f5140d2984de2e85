"""A site is in the function that holds its line, wherever the compiler has put that code."""

import re

import pytest
from harness import OPENMPI, run
from mpitrace_files import place, preloaded, profile_text
from openmp_builds import PASSIVE, build, needs_ompt, profile

SOURCE = "names/inlined.cpp"
BUILDS = [
    "g++",
    "g++ -flto",
    "g++ -gsplit-dwarf",
    pytest.param("clang++", marks=needs_ompt),
    pytest.param("clang++ -O0 -gdwarf-4", marks=needs_ompt),
]


def program(compiler, *flags):
    wrapper = run("mpicc.openmpi", "-show").stdout.split()
    mpi = [word for word in wrapper if word[:2] in ("-I", "-L", "-l")]
    return build(compiler, SOURCE, *mpi, "-DOMPI_SKIP_MPICXX", "-O2", *flags)


def sites(command):
    _, measured = OPENMPI.profile(1, "out", command, env=PASSIVE)
    return {site["kind"]: site for site in measured["sites"] if site["module"]}


def check(found):
    names = {kind: site["function"] for kind, site in found.items()}
    assert names["MPI_Barrier"] == "grid::Halo::exchange(int)"
    assert names["MPI_Comm_size"] == "void grid::count<double>(double)"
    # GCC records no parameters in the name of a static function.
    assert names["MPI_Comm_rank"] in ("grid::locate", "grid::locate()")
    assert names["omp parallel"] == names["omp barrier"] == names["MPI_Bcast"] == "grid::sweep(int)"
    assert names["MPI_Allreduce"] == "main"
    assert f"inlined.cpp:{found['omp parallel']['line']}" == place("region", SOURCE)


@pytest.mark.parametrize("build_with", BUILDS)
def test_inlined_and_outlined_code(build_with):
    check(sites(program(*build_with.split())))


def test_a_construct_after_an_inlined_call_has_the_line_of_that_call():
    source = "names/borrowed_lines.c"
    _, measured = profile(build("gcc", source, "-O2"))
    found = {site["kind"]: site for site in measured["sites"]}
    for kind, mark in [("omp ordered", "before_ordered"), ("omp taskgroup", "before_end")]:
        assert found[kind]["function"] == "main"
        assert f"borrowed_lines.c:{found[kind]['line']}" == place(mark, source)


def test_with_a_separate_debug_file():
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", program("g++"), "copy.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=copy.debug", program("g++"), "copy")
    check(sites("./copy"))


def test_without_debug_information_a_parallel_region_has_its_function():
    run("objcopy", "--strip-debug", program("g++"), "copy")
    assert sites("./copy")["omp parallel"]["function"] == "grid::sweep(int)"


def test_an_instrumented_function_keeps_its_own_name_and_line():
    _, measured = OPENMPI.profile(1, "out", program("g++", "-finstrument-functions"), env=PASSIVE)
    lines = {function["name"]: function["line"] for function in measured["functions"]}
    assert f"inlined.cpp:{lines['grid::locate()']}" == place("locate", SOURCE)
    assert {"main", "void grid::count<double>(double)"} <= lines.keys()


def test_fortran():
    flags = ["-DUSE_MPI", "-O2", "-fwhole-program"]
    found = sites(OPENMPI.compile("names/routines.F90", *flags))
    assert {kind: site["function"].rstrip("_") for kind, site in found.items()} == {
        "MPI_Barrier": "solver::mix",
        "MPI_Comm_size": "inner",
        "MPI_Comm_rank": "free_step",
        "MPI_Bcast": "MAIN",
    }


def test_the_call_sites_of_mpitrace():
    preloaded(1, program("g++"), PROFILE_BY_CALL_SITE="yes")
    assert re.search(
        r"function = grid::Halo::exchange\(int\)\n.*\n.*\n +MPI_Barrier", profile_text()
    )
