"""A rank that polls is waiting, unless it computes between its polls."""

import csv
import io

import pytest
from harness import MPICH, OPENMPI, PROGRAMS, WATTPATH, need, run
from mpi_jobs import counts, profile
from timing import comparing_times

POLLS = "mpi/polls.c"
LOOPS = ["test", "testall", "testany", "testsome", "get_status", "iprobe", "improbe", "win_test"]
LOOPS += ["in_turn", "with_clock"]
SPINNING = {"OMPI_MCA_mpi_yield_when_idle": "0"}


def poll(mpi, milliseconds, *loops, nodes="aa", options=(), **variables):
    """The report, and how often rank 1 has called MPI_Test, and for how long it has computed."""
    command = [mpi.compile(POLLS, "-w"), milliseconds, *loops]
    process, measured = profile(mpi, nodes, *command, options=options, env=SPINNING | variables)
    polls, computed = process.stdout.split()
    return measured, int(polls), float(computed)


def assert_only_waits(measured):
    poller = measured["ranks"][1]
    assert poller["useful_seconds"] + poller["mpi"]["seconds"] == pytest.approx(
        poller["seconds"], abs=1e-4
    )
    with comparing_times():
        assert poller["useful_seconds"] < 0.12 * poller["seconds"]


def test_every_kind_of_poll_is_waiting(mpi):
    loops = LOOPS + ["parrived"] * (mpi is MPICH)
    measured, polls, _ = poll(mpi, 60, *loops)
    assert counts(measured)["MPI_Test"] == polls
    assert_only_waits(measured)
    in_mpi = sum(call["seconds"] for call in measured["mpi"].values())
    assert sum(site["seconds"] for site in measured["sites"]) == pytest.approx(in_mpi, abs=1e-4)
    balances = {r["name"]: r["efficiency"]["time"]["load_balance"] for r in measured["regions"]}
    assert set(balances) == set(loops)
    with comparing_times():
        # A single stall may fall between two polls before any has been seen within one.
        assert len([name for name, balance in balances.items() if balance > 0.57]) <= 2, balances
        assert measured["efficiency"]["time"]["serialisation"] > 0.9
        assert measured["ranks"][1]["useful_joules"] < 0.15 * measured["ranks"][1]["joules"]


def test_a_loop_that_yields_its_core_is_waiting(mpi):
    assert_only_waits(poll(mpi, 200, "with_yield")[0])


@pytest.mark.parametrize("loop", ["small_pieces", "pieces_and_yields", "bursts"])
def test_work_between_polls_stays_useful(loop):
    measured, _, computed = poll(OPENMPI, 200, loop)
    useful = measured["ranks"][1]["useful_seconds"]
    if loop == "small_pieces":
        assert useful >= computed
    with comparing_times():
        assert useful >= 0.9 * computed


@pytest.mark.parametrize("loop, is_noted", [("test", False), ("crumbs", True)])
def test_gaps_that_may_have_held_work_get_a_note(loop, is_noted):
    measured, _, _ = poll(OPENMPI, 200, loop)
    with comparing_times():
        assert any("gaps between polls" in note for note in measured["notes"]) == is_noted


def test_polls_wait_where_only_calls_are_counted(mpi):
    measured, polls, _ = poll(mpi, 100, "iprobe", "in_turn", options=["--measure", "mpi"])
    assert counts(measured)["MPI_Test"] == polls
    poller = measured["ranks"][1]
    with comparing_times():
        assert poller["mpi"]["seconds"] > 0.88 * poller["seconds"]


def test_an_estimated_path_takes_polling_for_load_balance():
    measured, _, _ = poll(
        OPENMPI, 60, *["test", "iprobe", "win_test"] * 2, nodes="ab", DENSE_START=1
    )
    assert measured["model"]["followed_share"] < 1
    assert_only_waits(measured)
    with comparing_times():
        assert measured["efficiency"]["time"]["serialisation"] > 0.9


def test_the_trace_has_the_same_time_in_polls():
    command = [OPENMPI.compile(POLLS, "-w"), 20, "test"]
    _, measured = OPENMPI.profile(2, "out", *command, options=["--trace"], env=SPINNING)
    table = csv.DictReader(io.StringIO(run(WATTPATH, "export", "--csv", "-", "out").stdout))
    tests = [row for row in table if (row["kind"], row["name"]) == ("call", "MPI_Test")]
    traced = sum(float(row["end_s"]) - float(row["begin_s"]) for row in tests)
    assert traced == pytest.approx(measured["mpi"]["MPI_Test"]["seconds"], rel=1e-3)
    abutting = sum(one["end_s"] == other["begin_s"] for one, other in zip(tests, tests[1:]))
    with comparing_times():
        assert abutting > 0.9 * len(tests)


def test_fortran(mpi):
    assert_only_waits(profile(mpi, "aa", mpi.compile("fortran/polls.f90"), env=SPINNING)[1])


def test_mpi4py():
    python = need("/usr/bin/python3")
    if run(python, "-c", "import mpi4py", status=None).returncode:
        pytest.skip("mpi4py is not installed")
    _, measured = profile(OPENMPI, "aa", python, PROGRAMS / "polls.py", env=SPINNING)
    poller = measured["ranks"][1]
    with comparing_times():
        assert poller["mpi"]["seconds"] > 0.6 * 0.3
