"""A rank counts as many threads as it had at once, and none that are a runtime's own."""

import pytest
from harness import MPICH, OPENMPI, PROGRAMS, compile_program
from mpi_jobs import counts, profile
from openmp_builds import COMPILERS, PASSIVE, build, needs_ompt
from openmp_builds import profile as profile_openmp
from test_languages import python  # noqa: F401
from timing import comparing_times


def play(scene, mpi=MPICH, nodes="a", **arguments):
    """Gives what the program has printed, and the report."""
    process, measured = profile(mpi, nodes, mpi.compile("threads/helpers.c"), scene, **arguments)
    assert_within_the_run(measured)
    return [float(word) for word in process.stdout.split()], measured


def assert_within_the_run(measured):
    seconds = measured["run"]["seconds"]
    assert measured["model"]["critical_path_seconds"] <= seconds
    for rank in measured["ranks"]:
        assert rank["useful_seconds"] <= rank["threads"] * seconds
    assert measured["energy"]["useful_joules"] <= measured["energy"]["joules"]


def helpers_useful(measured):
    """The main thread is useful all the time."""
    return measured["ranks"][0]["useful_seconds"] - measured["run"]["seconds"]


@pytest.mark.parametrize("scene", ["in_turn", "from_destructors", "c11"])
def test_one_helper_for_each_step_is_one_thread(scene):
    (worked,), measured = play(scene)
    assert measured["run"]["threads"] == 2 and helpers_useful(measured) >= worked - 0.001
    with comparing_times():
        assert measured["efficiency"]["time"]["load_balance"] > 0.9


def test_another_tool_sees_the_programs_own_thread_functions():
    tool = compile_program("gcc", "threads/pinning_tool.c", "-shared", "-fPIC")
    program = MPICH.compile("threads/helpers.c")
    preload = f'LD_PRELOAD="$LD_PRELOAD {tool}" exec "$@"'
    process, measured = profile(MPICH, "a", "sh", "-c", preload, "sh", program, "in_turn")
    assert (
        process.stderr.count(f"a thread of {program}\n") == measured["mpi"]["MPI_Barrier"]["calls"]
    )


def test_work_before_the_first_call_counts_and_pauses_do_not():
    (worked,), measured = play("with_pauses")
    (step,) = measured["regions"]
    assert measured["run"]["threads"] == 2
    assert worked - 0.001 <= helpers_useful(measured) <= step["seconds"]
    with comparing_times():
        assert step["efficiency"]["time"]["load_balance"] > 0.9


def test_threads_that_overlap_before_their_first_call_stay_apart():
    (worked,), measured = play("overlapping")
    assert measured["run"]["threads"] == 3 and helpers_useful(measured) >= worked - 0.001


def test_threads_that_only_mark_regions_do_not_count():
    _, measured = play("without_mpi", env={"MPIR_CVAR_ASYNC_PROGRESS": 1})
    assert measured["run"]["threads"] == 1 and len(measured["regions"]) == 2


def test_ended_threads_take_no_memory():
    (heap_bytes, _), measured = play("many")
    assert measured["run"]["threads"] == 2 and heap_bytes < 50_000
    assert measured["mpi"]["MPI_Barrier"]["calls"] == 1000


@pytest.mark.parametrize("nodes", ["aa", "ab"])
def test_chains_pass_through_the_helpers_of_two_ranks(nodes):
    worked, measured = play("relay", OPENMPI, nodes, options=["--exact-path"])
    assert measured["run"]["threads"] == 4 and measured["model"]["missed_clocks"] == 0
    assert measured["model"]["critical_path_seconds"] >= sum(worked) - 0.001


def test_a_thread_has_no_time_from_before_its_start_across_a_stop():
    _, measured = play("started_in_a_stop")
    assert measured["run"]["threads"] == 2
    assert helpers_useful(measured) <= measured["run"]["seconds"] - 0.1


def test_workers_that_call_mpi_as_they_end():
    program = OPENMPI.compile("threads/last_calls.cpp", "-fopenmp")
    _, measured = profile(OPENMPI, "a", program, env=PASSIVE)
    assert counts(measured) == dict.fromkeys(["MPI_Irecv", "MPI_Send", "MPI_Wait"], 9000)
    assert measured["mpi"]["MPI_Irecv"]["bytes"] == 4 * 9000


def test_std_thread():
    program = MPICH.compile("threads/helpers.cpp")
    assert profile(MPICH, "a", program)[1]["run"]["threads"] == 2


def test_python_threads(python):  # noqa: F811
    _, measured = profile(OPENMPI, "a", python, PROGRAMS / "threads" / "helpers.py")
    # Python's join returns before the thread has ended, so its end races with the next start.
    with comparing_times():
        assert measured["run"]["threads"] == 2


def play_openmp(compiler, scene):
    program = build(compiler, "threads/teams.c")
    process, measured = profile_openmp(program, scene, env={"KMP_TEAMS_THREAD_LIMIT": 4})
    assert_within_the_run(measured)
    assert measured["ranks"][0]["useful_seconds"] >= float(process.stdout) - 0.001
    return measured


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    "scene, threads", [("leaders", 4), ("leader_then_main", 4), ("reshaped", 6), ("locks", 2)]
)
def test_teams_that_come_and_go(compiler, scene, threads):
    measured = play_openmp(compiler, scene)
    assert measured["run"]["threads"] == threads and measured["model"]["missed_clocks"] == 0
    waiting = threads * measured["run"]["seconds"] - measured["ranks"][0]["useful_seconds"]
    assert sum(site["seconds"] for site in measured["sites"]) <= waiting + 0.001


@pytest.mark.parametrize("compiler", COMPILERS)
def test_teams_on_the_host(compiler):
    """GCC's runtime runs them one after the other."""
    assert play_openmp(compiler, "league")["run"]["threads"] == (4 if compiler == "clang" else 2)


@needs_ompt
@pytest.mark.parametrize("scene", ["target_dependences", "target_waits"])
def test_llvms_hidden_helpers_pass_chains_on_and_do_not_count(scene):
    measured = play_openmp("clang", scene)
    assert measured["run"]["threads"] == 2 and measured["model"]["missed_clocks"] == 0
    assert measured["model"]["critical_path_seconds"] >= 0.4
    with comparing_times():
        assert measured["ranks"][0]["useful_seconds"] == pytest.approx(0.2, abs=0.08)
