"""A program keeps its OpenMP runtime, its results, and about the memory that it had."""

import pytest
from harness import run
from openmp_builds import COMPILERS, GCCS, PASSIVE, build, profile

SUMS = {
    "downwards": 5100,
    "taskloops": 5050 + 1683 + 10,
    "blocks": 4 * (1100 + 36),
    "long_taskloop": 25000,
    "wide_taskloop": 5000,
    "long_taskloop_of_tasks": 25000,
    "recursion": 12000,
    "events": 4 * 11,
    "deep_doacross": 45,
    "scan": 55 + 4950,
    "loop_of_tasks": 4950,
    "target": 4950,
}
UNFOLLOWED = {
    "long_taskloop_of_tasks": "nested tasks",
    "recursion": "nested tasks",
    "deep_doacross": "depend(sink)",
    "target": "Target constructs",
}


@pytest.mark.parametrize("compiler", GCCS)
@pytest.mark.parametrize("case", SUMS)
def test_results_stay(case, compiler):
    command = ["sh", "-c", 'ulimit -s 8192 && exec "$@"', "sh"]
    command += [build(compiler, "libgomp/results.c"), case]
    process, measured = profile(*command)
    assert process.stdout == run(*command).stdout == f"{SUMS[case]}\n"
    assert not measured["model"]["openmp_unobserved"] and measured["run"]["threads"] >= 2
    assert bool(measured["model"]["missed_clocks"]) == (case in UNFOLLOWED)
    assert any(UNFOLLOWED.get(case, "") in note for note in measured["notes"])


@pytest.mark.parametrize("case, sleeps", [("nested", 400), ("changing", 300)])
def test_threads_that_libgomp_replaces_count_once(case, sleeps):
    _, measured = profile(build("gcc", "libgomp/teams.c"), case)
    assert measured["run"]["threads"] == 4 and measured["model"]["missed_clocks"] == 0
    assert measured["ranks"][0]["useful_seconds"] >= sleeps * 0.002
    assert 0.2 <= measured["model"]["critical_path_seconds"] <= measured["run"]["seconds"]


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("case", ["run", "cancelled", "never made"])
def test_memory_follows_the_live_tasks(compiler, case):
    """Keeping a record for each of the 200,000 tasks, or for its clauses, takes 25 MB or more."""
    cancels = case != "run"
    command = [build(compiler, "openmp_task_memory.c"), *["one group"] * (case == "never made")]
    env = {"OMP_CANCELLATION": cancels}
    plain_kb, _ = map(int, run(*command, env={**PASSIVE, **env}).stdout.split())
    process, measured = profile(*command, env=env)
    peak_kb, ran = map(int, process.stdout.split())
    assert peak_kb - plain_kb < 12_000 and ran != cancels
    assert measured["run"]["threads"] == 2 and measured["model"]["missed_clocks"] == 0


def test_a_leak_checker_finds_nothing_of_wattpaths():
    program = build("gcc", "libgomp/results.c", "-fsanitize=leak")
    process, measured = profile(program, "last_dependences")
    assert (process.stdout, measured["run"]["threads"]) == ("2\n", 2)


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


@pytest.mark.parametrize("compiler", COMPILERS)
def test_short_lived_threads_leave_nothing_behind(compiler):
    def growth(output):
        before, after = (list(map(int, line.split())) for line in output.splitlines())
        return after[0] - before[0], after[1] - before[1]

    # Deferred tasks of a thread that ends can crash LLVM 14's runtime, without wattpath too.
    command = [build(compiler, "openmp_threads.c"), *["deferred"] * (compiler != "clang")]
    _, plain_bytes = growth(run(*command, env=PASSIVE).stdout)
    descriptors, heap_bytes = growth(profile(*command)[0].stdout)
    assert descriptors == 0 and heap_bytes - plain_bytes < 16_000
