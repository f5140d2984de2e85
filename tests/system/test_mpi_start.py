"""How the ranks find out whether all have wattpath, and when they start measuring."""

import itertools
import shlex
from pathlib import Path

import pytest
from harness import LIBRARIES, MPICH, OPENMPI, WATTPATH, report, run
from mpi_jobs import YIELDING
from test_cli_launchers import write_script
from test_scale import run_on_hosts

PLAIN = "init world finalize"
UNMEASURED = "without being measured"
# Open MPI then fetches a rank's keys only on demand, and waits for one that is missing.
UNSHARED_KEYS = ["env", "OMPI_MCA_pmix_base_collect_data=0"]
PATIENCE_S = 40


def tool(*options):
    return [WATTPATH, "run", "-q", "-o", Path("out").resolve(), *options]


def program(mpi, steps=PLAIN):
    return [mpi.compile("mpi/start.c"), *steps.split()]


def launch(mpi, commands, options=(), around=()):
    """Runs one rank for each command."""
    words = [*around, mpi.launcher(1)[0], *options]
    for command, ranks in itertools.groupby(commands):
        words += ["-n", len(list(ranks)), *command, ":"]
    process = run(*words[:-1], env=YIELDING, timeout=max(PATIENCE_S, 4 * len(commands)))
    assert process.stdout.count("right") == len(commands)
    return process


def with_tool_on(mpi, pattern, steps=PLAIN):
    """`pattern` has a "w" for each rank with wattpath, and a "-" for each without."""
    return [[*(tool() if mark == "w" else []), *program(mpi, steps)] for mark in pattern]


def on_hosts(mpi, pattern, *prefix):
    absent = "|".join(str(rank) for rank, mark in enumerate(pattern) if mark == "-") or "none"
    choose = f"""case ${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}} in
        {absent}) exec "$@";;
        *) exec {shlex.join(map(str, tool()))} "$@";;
    esac"""
    command = [write_script("choose", choose), *program(mpi, "init world settle finalize")]
    process = run_on_hosts(mpi, (2, 1, 1), *prefix, *command)
    assert process.stdout.count("right") == 4
    return process


def assert_measured(process, ranks):
    measured = report("out")
    assert UNMEASURED not in process.stderr
    assert measured["run"]["complete"] and measured["run"]["ranks"] == ranks
    assert measured["mpi"]["MPI_Allreduce"]["calls"] >= ranks


def assert_one_warning(process, words):
    assert process.stderr.count(UNMEASURED) == 1 and words in process.stderr


@pytest.mark.parametrize("pattern", ["w-", "-ww", "ww-"])
def test_a_rank_without_wattpath_is_named_once(mpi, pattern):
    process = launch(mpi, with_tool_on(mpi, pattern))
    assert_one_warning(process, f"rank {pattern.index('-')} has no wattpath")


@pytest.mark.parametrize("pattern", ["-www", "ww-w"])
def test_a_rank_without_wattpath_on_several_hosts(mpi, pattern):
    assert_one_warning(on_hosts(mpi, pattern), f"rank {pattern.index('-')} has no wattpath")


@pytest.mark.parametrize("absent", [[], [33], [0, 2]], ids=str)
def test_a_job_so_large_that_ranks_look_up_only_their_neighbours(absent):
    pattern = ["-" if rank in absent else "w" for rank in range(34)]
    process = launch(OPENMPI, with_tool_on(OPENMPI, pattern))
    if absent:
        assert_one_warning(process, f"rank {absent[0]} has no wattpath")
    else:
        assert_measured(process, 34)


def test_late_ranks_are_waited_for(mpi):
    slow = ["env", f"LD_PRELOAD={mpi.compile('mpi/slow_tool.c', '-shared', '-fPIC')}"]
    commands = [[*slow, *tool(), *program(mpi, steps)] for steps in (f"dawdle {PLAIN}", PLAIN)]
    assert_measured(launch(mpi, commands), 2)


def test_a_singleton_is_measured(mpi):
    assert_measured(run(*tool(), *program(mpi)), 1)


def test_the_preloaded_library_alone_makes_the_check_of_presence(mpi):
    preloaded = ["env", f"LD_PRELOAD={LIBRARIES / 'libmpitrace.so'}", *program(mpi)]
    assert_one_warning(launch(mpi, [program(mpi), preloaded]), "rank 0 has no wattpath")
    assert UNMEASURED not in launch(mpi, [preloaded] * 2).stderr
    assert list(Path().glob("mpi_profile.*"))


def test_the_launchers_store_outweighs_the_users_word(mpi):
    commands = [program(mpi), ["env", "-uLD_PRELOAD", *program(mpi)]]
    process = launch(mpi, commands, around=tool("--all-ranks"))
    assert_one_warning(process, "rank 1 has no wattpath")


def test_hydra_is_reached_without_a_thread():
    limit = ["sh", "-c", 'ulimit -v 1048576 && exec "$@"', "sh"]
    process = launch(MPICH, with_tool_on(MPICH, "w-"), around=limit)
    assert_one_warning(process, "rank 1 has no wattpath")


@pytest.mark.parametrize("pattern", ["ww", "w-"])
def test_one_node_needs_no_store_of_the_launchers(mpi, pattern):
    way = {"around": UNSHARED_KEYS} if mpi is OPENMPI else {"options": ["-pmi-port"]}
    process = launch(mpi, with_tool_on(mpi, pattern), **way)
    if "-" in pattern:
        assert_one_warning(process, "rank 1 has no wattpath")
    else:
        assert_measured(process, 2)


def test_several_hosts_without_a_store_are_not_measured():
    assert_one_warning(on_hosts(OPENMPI, "wwww", *UNSHARED_KEYS), "--all-ranks")


def test_the_user_can_state_that_all_ranks_have_wattpath():
    assert_measured(on_hosts(OPENMPI, "wwww", *UNSHARED_KEYS, "WATTPATH_ALL_RANKS=yes"), 4)


@pytest.mark.parametrize("is_around", [False, True])
def test_a_launcher_under_wattpath_run_stands_for_that_statement(is_around):
    # Ranks that disagree on their job's name cannot see each other, as if on two nodes.
    apart = [["env", f"PALS_APID={job}", "MPI_LOCALNRANKS=1"] for job in "ab"]
    commands = [[*prefix, *tool(), *program(MPICH)] for prefix in apart]
    process = launch(MPICH, commands, options=["-pmi-port"], around=tool() if is_around else [])
    if is_around:
        assert_measured(process, 2)
    else:
        assert_one_warning(process, "--all-ranks")


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(
    "steps",
    [
        "open self all close",
        "open all self close",
        "open open all close all close",
        "open init world all finalize close",
        "open init world close world finalize",
        "open all init world close finalize",
        "open all init world finalize all close",
        "init open all close world finalize",
        "init open world finalize all close",
    ],
)
def test_sessions_run_and_are_measured_if_the_mpi_allows(steps, ranks):
    process = launch(MPICH, with_tool_on(MPICH, "w" * ranks, steps))
    if ranks > 1 or "init" in steps or "has to call MPI_Init" not in process.stderr:
        assert_measured(process, ranks)


def test_sessions_that_never_meet():
    process = launch(MPICH, with_tool_on(MPICH, "ww", "open self close"))
    assert process.stderr.count("no communicator held all") == 1


@pytest.mark.parametrize("steps", ["open all close", "open init world all finalize close"])
def test_sessions_with_a_rank_without_wattpath(steps):
    assert_one_warning(launch(MPICH, with_tool_on(MPICH, "-ww", steps)), "rank 0 has no wattpath")


def differing(*steps):
    return launch(MPICH, [[*tool(), *program(MPICH, own)] for own in steps])


@pytest.mark.parametrize(
    "first, second",
    [
        ("open at-once close", "open at-once close"),
        ("open at-once close", "open in-turn close"),
        ("open self all close", "open all close"),
        ("open init world all close finalize", "init open world all finalize close"),
    ],
)
def test_ranks_that_take_different_ways_to_the_same_meeting(first, second):
    assert_measured(differing(first, second), 2)


@pytest.mark.parametrize("other", ["open init all finalize close", "init open all close finalize"])
def test_ranks_that_meet_in_different_calls(other):
    assert_one_warning(differing("open all init finalize close", other), "in the same order")


def test_a_session_opens_while_another_thread_is_in_init():
    steps = "open-during-init world finalize close"
    assert_measured(launch(MPICH, with_tool_on(MPICH, "ww", steps)), 2)


def test_the_variables_of_an_enclosing_launch_do_not_name_the_rank():
    outer = ["env", "OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_SIZE=2", "WATTPATH_ALL_RANKS=yes"]
    assert_measured(launch(MPICH, with_tool_on(MPICH, "ww"), around=outer), 2)


def need_open_mpi_5():
    if OPENMPI.run(1, *program(OPENMPI, "open close"), status=None).returncode:
        pytest.skip("Open MPI before 5 has no sessions, and runs one program in a launch")


@pytest.mark.parametrize("patterns, warnings", [("ww ww", 0), ("ww w-", 1), ("w- -w", 2)])
def test_programs_that_follow_each_other_in_one_launch(patterns, warnings):
    need_open_mpi_5()
    scripts = ["set -e"] * 2
    for turn, pattern in enumerate(patterns.split()):
        for rank, mark in enumerate(pattern):
            prefix = [WATTPATH, "run", "-q", "-o", f"out{turn}"] if mark == "w" else []
            scripts[rank] += "; " + shlex.join(map(str, [*prefix, *program(OPENMPI)]))
    first, second = (["sh", "-c", script] for script in scripts)
    process = OPENMPI.run(1, *first, ":", "-n", 1, *second, timeout=PATIENCE_S)
    assert process.stdout.count("right") == 4
    assert process.stderr.count(UNMEASURED) == warnings
