"""A weak reference is null unless the program itself has MPI or OpenMP."""

import shutil
from pathlib import Path

import pytest
from harmless import build, module_host
from harness import LIBRARIES, need, run

PRELOADED = {"LD_PRELOAD": LIBRARIES / "libwattpath.so"}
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


def test_an_allocator_starts_before_it_is_used():
    allocator = build("allocator.so", "late_allocator.c", "-fno-builtin")
    program = build("p", "weak_references.c", "-Wl,--no-as-needed", allocator)
    assert run(program, env=PRELOADED).stdout == "00000\n"


def test_a_thread_may_open_libraries_while_the_program_starts():
    build("weak.so", "weak_references.c")
    Path("slow.c").write_text("__attribute__((constructor)) static void f(void) { usleep(100); }")
    other = "slow.so"
    run(need("gcc"), "-shared", "-fPIC", "-include", "unistd.h", "slow.c", "-o", other)
    others = [shutil.copy(other, f"./other{i}.so") for i in range(40)]
    opener = build("opener.so", "early_opener.c")
    run(need("gcc"), "-o", "p", "-Wl,--no-as-needed", *others, opener)
    for _ in range(100):
        assert set(run("./p", env=PRELOADED).stdout.split()) == {"00000"}
