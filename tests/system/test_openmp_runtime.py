"""LLVM's OpenMP runtime stands in for GCC's only where that is safe."""

import signal
from pathlib import Path

import pytest
from harness import run
from openmp_builds import PASSIVE, build, needs_ompt, profile

pytestmark = needs_ompt
PROGRAM = "openmp_runtime.c"


def test_libomp_stands_in_with_gccs_defaults_and_says_so():
    program = build("gcc", PROGRAM)
    plain = run(program).stdout
    process, measured = profile(program, env={"OMP_WAIT_POLICY": ""})
    assert plain.startswith("libgomp: 2 threads")
    assert process.stdout == plain.replace("libgomp", "libomp")
    assert process.stderr.count("--keep-libgomp") == 1
    assert measured["run"]["threads"] == 2
    assert any("libomp" in note for note in measured["notes"])


@pytest.mark.parametrize(
    "flags, options, reason",
    [
        ([], ["--keep-libgomp"], ""),
        (["-DONLY_IN_LIBGOMP"], [], "needs GOMP_target_ext"),
        (["-DLOADS_PLUGINS"], [], "--force-libomp"),
        ([], ["--libomp", "/nowhere/libomp.so"], "/nowhere/libomp.so cannot be loaded"),
    ],
)
def test_where_libgomp_stays_there_are_no_openmp_factors(flags, options, reason):
    program = build("gcc", PROGRAM, *flags)
    process, measured = profile(program, options=options)
    assert process.stdout == run(program).stdout
    assert reason in process.stderr
    assert set(measured["efficiency"]["time"]["openmp"].values()) == {None}
    assert any("OpenMP" in note and "observe" in note for note in measured["notes"])
    assert measured["efficiency"]["time"]["parallel"] is None and "1.000" not in process.stderr


def test_a_program_built_for_libomp_is_left_as_it_is():
    program = build("clang", PROGRAM)
    process, _ = profile(program)
    assert process.stdout == run(program).stdout and "libgomp" not in process.stderr


def test_workers_keep_their_large_stacks():
    command = ["sh", "-c", 'ulimit -s 262144 && exec "$0" deep', build("gcc", "openmp_places.c")]
    assert profile(*command)[1]["run"]["threads"] == 2


def test_each_thread_keeps_its_floating_point_state():
    program = build("gcc", "openmp_rounding.c", "-Wl,--no-as-needed", "-lm")
    process, measured = profile(program)
    assert measured["run"]["threads"] == 3
    assert process.stdout == run(program).stdout == "raised\nup up\ndown down\nup down up\n"


def test_a_program_may_end_with_pthread_exit():
    measured = profile(build("gcc", "openmp_places.c", "-DLEAVES"), timeout=20)[1]["run"]
    assert measured["complete"] and "openmp_places" in measured["command"]


def test_tasks_in_threads_that_end_keep_libgomp():
    process, _ = profile(build("gcc", "openmp_threads.c"), "deferred")
    assert "libgomp stays" in process.stderr and "may make tasks in a thread" in process.stderr


def test_the_stand_in_leaves_no_file_when_it_is_killed():
    command = ["sh", "-c", 'echo $$ && exec "$0"', build("gcc", "openmp_until_killed.c")]
    process, measured = profile(*command, status=-signal.SIGTERM)
    assert measured["run"]["threads"] == 2
    assert not list(Path("/dev/shm").glob(f"__KMP_REGISTERED_LIB_{int(process.stdout)}_*"))


def test_force_libomp():
    process, _ = profile(build("gcc", PROGRAM, "-DLOADS_PLUGINS"), options=["--force-libomp"])
    assert process.stdout.startswith("libomp:")


def test_a_later_library_that_needs_libgomp_keeps_it():
    library = build("gcc", PROGRAM, "-DONLY_IN_LIBGOMP", "-shared", "-fPIC", "-Dmain=unused")
    program = build("gcc", PROGRAM, "-Wl,--no-as-needed", "-lgomp", str(library))
    process, _ = profile(program)
    assert process.stdout == run(program).stdout
    assert "libgomp stays" in process.stderr


def test_short_lived_threads_leave_nothing_behind():
    def growth(output):
        before, after = (list(map(int, line.split())) for line in output.splitlines())
        return after[0] - before[0], after[1] - before[1]

    program = build("clang", "openmp_threads.c")
    _, plain_bytes = growth(run(program, env=PASSIVE).stdout)
    descriptors, heap_bytes = growth(profile(program)[0].stdout)
    assert descriptors == 0 and heap_bytes - plain_bytes < 16_000
