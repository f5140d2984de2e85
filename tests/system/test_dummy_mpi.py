"""A serial library's own MPI functions run as they would alone, and are not measured."""

from pathlib import Path

import pytest
from harmless import TOOL, build, module_host, yielding  # noqa: F401
from harness import LIBRARIES, MPICH, PROGRAMS, report, run

SERIAL, PARALLEL = "./serial.so", "./parallel.so"
SOLVE, BEGIN, REDUCE, END = f"solve={SERIAL}", *(
    f"{f}={PARALLEL}" for f in ("begin", "solve", "end")
)
MARKS = "11111"


def dummy(*flags):
    """The flags that link with a dummy MPI."""
    build("libdummy.so", "dummy_mpi.c", *flags)
    return ["-L.", "-ldummy", f"-Wl,-rpath,{Path.cwd()}"]


def parallel_module(mpi):
    build("parallel.so", "parallel_module.c", "-Wl,-z,now", compiler=f"mpicc.{mpi.name}")


def calls(measured):
    counted = {name: call["calls"] for name, call in measured["mpi"].items()}
    return {name: count for name, count in counted.items() if "Init" not in name}


@pytest.mark.parametrize("scope", ["local", "lazy", "global", "deep"])
def test_a_dummy_alone(scope):
    build("serial.so", "serial_module.c", *dummy())
    process = run(*TOOL, "-q", module_host(), f"{scope}={SERIAL}", SOLVE)
    assert (process.stdout.split(), process.stderr) == ([MARKS], "")
    assert report("out")["mpi"] is None


@pytest.mark.parametrize("preloaded", ["mpitrace", "EECPT", "mpitrace wattpath"])
def test_a_dummy_under_the_other_libraries(preloaded):
    build("serial.so", "serial_module.c", *dummy())
    env = {"LD_PRELOAD": " ".join(f"{LIBRARIES}/lib{name}.so" for name in preloaded.split())}
    process = run(module_host(), f"local={SERIAL}", SOLVE, env=env)
    assert (process.stdout.split(), process.stderr) == ([MARKS], "")


ORDERS = {
    "dummy first": [f"local={SERIAL}", SOLVE, f"local={PARALLEL}", BEGIN],
    "dummy first, then a global MPI": [f"local={SERIAL}", SOLVE, f"global={PARALLEL}", BEGIN],
    "both before any call": [f"local={PARALLEL}", f"lazy={SERIAL}", SOLVE, BEGIN],
    "dummy while MPI runs": [f"local={PARALLEL}", BEGIN, f"lazy={SERIAL}", SOLVE],
    "dummy twice": [f"local={PARALLEL}", BEGIN, f"local={SERIAL}", SOLVE, f"close={SERIAL}"]
    + [f"local={SERIAL}"],
}


@pytest.mark.parametrize("order", ORDERS)
def test_a_dummy_beside_a_real_mpi(order):
    build("serial.so", "serial_module.c", *dummy())
    parallel_module(MPICH)
    steps = [*ORDERS[order], REDUCE, SOLVE, REDUCE, END]
    process, measured = MPICH.profile(2, "out", module_host(), *steps)
    assert process.stdout.split() == [MARKS, "2", MARKS, "2"] * 2
    assert calls(measured) == {"MPI_Allreduce": 4} and measured["run"]["complete"]


@pytest.mark.parametrize("scope", ["local", "global"])
def test_a_dummy_that_is_opened_after_the_same_real_call(mpi, scope):
    """Open MPI makes itself global, so there only a deep module gets its own dummy."""
    build("serial.so", "serial_module.c", *dummy("-Wl,--hash-style=sysv"), "-Wl,-z,now,-z,relro")
    parallel_module(mpi)
    opening = f"{scope if mpi is MPICH else 'deep'}={SERIAL}"
    steps = [f"local={PARALLEL}", BEGIN, REDUCE, opening, SOLVE, REDUCE, END]
    process, measured = mpi.profile(2, "out", module_host(), *steps)
    assert process.stdout.split() == ["2", MARKS, "2"] * 2
    assert calls(measured) == {"MPI_Allreduce": 4}


def test_a_dummy_inside_its_caller_beside_a_real_mpi():
    build("serial.so", "serial_module.c", PROGRAMS / "harmless/dummy_mpi.c")
    parallel_module(MPICH)
    steps = [f"local={PARALLEL}", BEGIN, REDUCE, f"lazy={SERIAL}", SOLVE, END]
    process, measured = MPICH.profile(2, "out", module_host(), *steps)
    assert process.stdout.split() == ["2", MARKS] * 2
    assert calls(measured) == {"MPI_Allreduce": 2}


def test_a_fortran_dummy_behind_a_real_mpi_is_not_counted(mpi):
    real = "-lmpich" if mpi is MPICH else "-lmpi"
    program = build(
        "p", "linked_dummy.c", "-DWITH_MPI", real, *dummy(), compiler=f"mpicc.{mpi.name}"
    )
    process, measured = mpi.profile(2, "out", program)
    assert process.stdout.split() == ["2000"] * 2
    assert calls(measured) == {"MPI_Barrier": 2}


@pytest.mark.parametrize("behind", [[], ["-Wl,--no-as-needed", "-lmpich"]], ids=["alone", "mpich"])
def test_an_openmp_program_with_a_dummy_is_a_job_without_mpi(behind):
    program = build("p", "linked_dummy.c", "-fopenmp", *dummy(), *behind, compiler="clang")
    assert run(*TOOL, program).stdout == "12001\n"
    measured = report("out")
    assert not measured["mpi"] and measured["run"]["threads"] == 2


TOOL_KINDS = pytest.mark.parametrize("kind", ["-DHAS_NAME", "-DBUILDS_NAME"])


@TOOL_KINDS
def test_a_tool_is_not_taken_for_a_dummy(kind):
    parallel_module(MPICH)
    env = {"LD_PRELOAD": Path(build("tool.so", "dlsym_tool.c", kind)).resolve()}
    steps = [f"global={PARALLEL}", BEGIN, REDUCE, END]
    process, measured = MPICH.profile(2, "out", module_host(), *steps, env=env)
    assert process.stderr.count("the tool has started") == 2
    assert calls(measured) == {"MPI_Allreduce": 2}


@TOOL_KINDS
def test_nor_is_a_tool_that_the_program_links(kind):
    parallel_module(MPICH)
    flags = ["-Wl,--no-as-needed", build("tool.so", "dlsym_tool.c", kind), "-lmpich"]
    host = build("host", "module_host.c", *flags)
    process, measured = MPICH.profile(2, "out", host, f"local={PARALLEL}", BEGIN, REDUCE, END)
    assert process.stderr.count("the tool has started") == 2
    assert calls(measured) == {"MPI_Allreduce": 2}


def test_a_dummy_may_use_dlsym_for_other_things():
    Path("names.c").write_text('const char *failed = "MPI_Init";\n')
    build("serial.so", "serial_module.c", *dummy(PROGRAMS / "harmless/module_host.c", "names.c"))
    parallel_module(MPICH)
    steps = [f"local={PARALLEL}", BEGIN, REDUCE, f"local={SERIAL}", SOLVE, END]
    process, measured = MPICH.profile(2, "out", module_host(), *steps)
    assert process.stdout.split() == ["2", MARKS] * 2
    assert calls(measured) == {"MPI_Allreduce": 2}
