"""A program keeps its OpenMP runtime, and that runtime's behaviour."""

from harness import run
from openmp_builds import PASSIVE, build, needs_ompt, profile

pytestmark = needs_ompt
PROGRAM = "openmp_runtime.c"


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


def test_short_lived_threads_leave_nothing_behind():
    def growth(output):
        before, after = (list(map(int, line.split())) for line in output.splitlines())
        return after[0] - before[0], after[1] - before[1]

    program = build("clang", "openmp_threads.c")
    _, plain_bytes = growth(run(program, env=PASSIVE).stdout)
    descriptors, heap_bytes = growth(profile(program)[0].stdout)
    assert descriptors == 0 and heap_bytes - plain_bytes < 16_000
