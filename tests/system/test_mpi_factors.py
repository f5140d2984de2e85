"""Each synchronisation of MPI gives the critical path and the factors that it has on paper."""

import pytest
from harness import MPICH, OPENMPI
from mpi_jobs import profile, traffic
from paper import Paper
from random_program import Program

ONE_NODE, TWO_NODES = "aa", "ab"
# The chains travel through shared memory within a node, and as messages between nodes.
layouts = pytest.mark.parametrize("nodes", [ONE_NODE, TWO_NODES])


def play(mpi, nodes, program, *patterns, **arguments):
    command = [mpi.compile(f"mpi/scenes_{program}.c"), *patterns]
    _, measured = profile(mpi, nodes, *command, **arguments)
    paper = Paper.read()
    assert sum(step.kind == "work" for step in paper.steps) >= 2, "no scene was played"
    paper.check(measured)
    assert measured["model"]["unmodelled_calls"] == []


@layouts
@pytest.mark.parametrize(
    "patterns", ["completion/*", "wildcard/*", "order/* probe/* request/*"], ids=lambda p: p[:5]
)
def test_receives(mpi, nodes, patterns):
    play(mpi, nodes, "messages", *patterns.split())


@layouts
@pytest.mark.parametrize("program", ["sends", "communicators", "files", "markers"])
def test_other_calls(mpi, nodes, program):
    play(mpi, nodes, program, "*")


@layouts
def test_active_target(mpi, nodes):
    play(mpi, nodes, "windows", "window/*", "active/*")


def test_locks_within_a_node(mpi):
    play(mpi, ONE_NODE, "windows", "lock/*")


def test_exclusive_locks_between_nodes_are_named(mpi):
    program = mpi.compile("mpi/scenes_windows.c")
    process, measured = profile(mpi, TWO_NODES, program, "lock/exclusive/exclusive/0")
    assert measured["model"]["unmodelled_calls"] == ["MPI_Win_lock"]
    assert "MPI_Win_lock" in process.stderr


def test_a_run_that_starts_stopped(mpi):
    env = {"STARTS_STOPPED": 1}
    play(mpi, ONE_NODE, "markers", "in_flight/*", options=["--stopped"], env=env)


@pytest.mark.parametrize(
    "nodes, patterns",
    [
        ("aa", "blocking/*/0>1 cartesian/* overlapping/*"),
        ("ab", "blocking/*/1>0 overlapping/*"),
        ("aa", "immediate/*/1>0"),
        ("ab", "immediate/*/0>1"),
        ("aa", "persistent/*/1>0"),
        ("ab", "persistent/*/0>1"),
        ("aabb", "blocking/*/3>1 cartesian/*"),
        ("abab", "inter/blocking/*/0>1 inter/immediate/[BR]*/3>1"),
        ("aaaa", "inter/immediate/*/1>0 inter/persistent/[BR]*/3>0"),
        ("aaabbb", "*/Bcast/1>5 */Reduce/5>[01] */Scan/5>0 */Allreduce/1>5 */Gatherv/5>1"),
        ("abcdefghij", "b*/Bcast/9>1 b*/Reduce/1>9 b*/Scan/1>9 b*/Scan/9>1 p*/Allreduce/9>0"),
        ("a" * 5 + "b" * 5, "inter/blocking/[BR]*/9>0 inter/immediate/Allreduce/9>[01]"),
        ("a" * 18, "b*/Bcast/1>17 b*/Reduce/17>[01] b*/Scan/17>0 i*/Allreduce/1>17"),
    ],
)
def test_collectives(mpi, nodes, patterns):
    play(mpi, nodes, "collectives", *patterns.split())


@pytest.mark.parametrize("arguments", [[], ["second"]], ids=["one", "two"])
def test_sessions(arguments):
    _, measured = MPICH.profile(2, "out", MPICH.compile("mpi/sessions.c"), *arguments)
    Paper.read().check(measured)
    assert measured["mpi"]["MPI_Send"]["calls"] == 2


def test_a_spawned_process_runs_and_is_named():
    process, measured = OPENMPI.profile(2, "out", OPENMPI.compile("mpi/spawn.c"))
    assert "the child sent 42, and we are 3" in process.stdout
    assert "MPI_Comm_spawn" in measured["model"]["unmodelled_calls"]
    assert "MPI_Comm_spawn" in process.stderr


LAYOUTS = ["aa", "ab", "aaa", "abb", "aabbcc", "aaaaa"]


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("seeds")))


def test_random_program(mpi, seed):
    nodes = LAYOUTS[seed % len(LAYOUTS)]
    program = Program(len(nodes), seed)
    program.write(steps=500)
    _, measured = profile(mpi, nodes, mpi.compile("mpi/interpreter.c"))
    Paper.read().check_path(measured)
    assert traffic(measured) == program.traffic()


@pytest.mark.parametrize("env", [None, {"LATE_CHAINS": 1}], ids=["prompt", "late"])
def test_random_program_with_preposted_synchronous_sends(mpi, seed, env):
    """A receiver that is blocked elsewhere replies late, and all later chains wait for that."""
    nodes = LAYOUTS[seed % len(LAYOUTS)]
    Program(len(nodes), seed, preposts=True).write(steps=300)
    _, measured = profile(mpi, nodes, mpi.compile("mpi/interpreter.c"), env=env)
    Paper.read().check_path(measured)
