"""mpitrace's event trace, send pattern and tracebacks."""

import re
import struct
from pathlib import Path

import pytest
from harness import OPENMPI
from mpi_jobs import YIELDING, traffic
from mpitrace_files import (
    JOB,
    SCENES,
    calls,
    events,
    matrix,
    names,
    place,
    play,
    profile_text,
    warnings,
)
from timing import comparing_times

RANK, SIZE, ISEND, SEND_INIT, RECV, IRECV, SENDRECV, WAIT, START = 0, 1, 6, 10, 15, 16, 17, 27, 31
BCAST, BARRIER, REDUCE, ALLREDUCE, SEEK, WRITE_AT = 33, 35, 37, 39, 130, 138
RING_EVENTS = 312


def ids(rank=0):
    return [event.id for event in events() if event.rank == rank]


def test_trace_all_events(mpi):
    play("backwards", ranks=3, mpi=mpi, TRACE_ALL_EVENTS="yes")
    found = events()
    assert found == sorted(found, key=lambda event: (event.rank, event.begin))
    assert all(0 <= event.begin <= event.end < 30 and not event.io for event in found)
    assert all(-1 not in (event.caller, event.outer) for event in found)
    turn = [(IRECV, -1, -1, 792), (START, -1, -1, -1), (WAIT, 1, -1, -1), (WAIT, -1, -1, -1)]
    assert [event[3:7] for event in found if event.rank == 0] == [
        (RANK, -1, -1, -1),
        (SIZE, -1, -1, -1),
        (SENDRECV, 1, 0, 160),
        (SEND_INIT, -1, 0, 40),
        *turn * 3,
        (REDUCE, -1, 0, 8),
    ]


def test_io_events_hold_a_64_bit_offset():
    play("file", TRACE_ALL_EVENTS="yes")
    offsets = {
        event.id: struct.unpack("=q", struct.pack("=2i", event.source, event.destination))[0]
        for event in events()
        if event.io and event.rank == 1
    }
    assert (offsets[WRITE_AT], offsets[SEEK]) == (80, 5_000_000_000)


def test_enable_tracing():
    play("markers", ENABLE_TRACING="yes")
    assert ids() == [ALLREDUCE, ALLREDUCE]


def test_enable_tracing_without_a_marker_says_so():
    (warning,) = warnings(play("ring", ENABLE_TRACING="yes"))
    assert "MPI_Pcontrol(1)" in warning and "42.trc" not in names()


def test_markers_alone_make_no_trace():
    play("markers")
    assert "42.trc" not in names()


def test_pcontrol_101_and_100_bound_the_trace_and_not_the_profile():
    play("trace_markers")
    assert ids() == ids(1) == [ALLREDUCE]
    assert {"MPI_Barrier", "MPI_Bcast"} < set(calls(profile_text()))


def test_trace_window():
    play("each_second", TRACE_BEGIN_TIME=0.5, TRACE_END_TIME=1.7)
    assert ids() == [ALLREDUCE]
    with comparing_times():
        assert all(1 <= event.begin < 1.7 for event in events())


def test_a_full_buffer_stops_and_counts_what_it_drops():
    (warning,) = warnings(play("ring", TRACE_ALL_EVENTS="yes", TRACE_BUFFER_SIZE=5 * 48 + 7))
    assert ids() == ids(1) == [RANK, SIZE, ISEND, RECV, WAIT]
    assert f" {2 * (RING_EVENTS - 5)} events were dropped" in warning
    enough = re.search(r"TRACE_BUFFER_SIZE=(\d+)", warning)[1]
    again = play("ring", TRACE_ALL_EVENTS="yes", TRACE_BUFFER_SIZE=enough, TRACE_DIR="again")
    assert not warnings(again) and len(events("again/42.trc")) == 2 * RING_EVENTS


def test_trace_disable_list():
    play("ring", TRACE_ALL_EVENTS="yes", TRACE_DISABLE_LIST="MPI_Isend, mpi_wait,Comm_rank,")
    assert set(ids()) == {SIZE, RECV, ALLREDUCE}
    assert calls(profile_text())["MPI_Isend"] == 100


@pytest.mark.parametrize(
    "band, ranks",
    [
        ({"TRACE_MIN_RANK": 1, "TRACE_MAX_RANK": 2}, {1, 2}),
        ({"TRACE_MIN_RANK": 2}, {2, 3}),
        ({"TRACE_MAX_RANK": 0}, {0}),
        ({"TRACE_ALL_TASKS": "yes"}, {0, 1, 2, 3}),
    ],
)
def test_traced_ranks(band, ranks):
    """tests/unit/test_mpitrace_plan.c has the jobs of more than 256 ranks."""
    play("ring", ranks=4, TRACE_ALL_EVENTS="yes", **band)
    assert {event.rank for event in events()} == ranks
    assert len(events()) == RING_EVENTS * len(ranks)


def test_send_pattern(mpi):
    play("backwards", ranks=3, mpi=mpi, TRACE_SEND_PATTERN="yes", SAVE_LIST=1)
    # Four messages go to the rank before, and a reduction to the last.
    assert matrix() == {
        (0, 2): (5, 208),
        (1, 0): (4, 200),
        (1, 2): (1, 8),
        (2, 1): (4, 200),
        (2, 2): (1, 8),
    }
    assert [name for name in names() if "pattern" in name] == ["pattern.42.0", "pattern.42.1"]
    head, *lines = Path("pattern.42.1").read_text().splitlines()
    host = re.fullmatch(r"MPI rank 1, host (\S+)", head)[1]
    assert lines == [
        "   dest     bytes      count     host",
        f"      0  2.000e+02         4   {host}",
        f"      2  8.000e+00         1   {host}",
    ]


def test_translate_ranks_leaves_wattpaths_own_matrix_alone():
    env = {**JOB, **YIELDING, "TRACE_SEND_PATTERN": "yes", "TRANSLATE_RANKS": "no"}
    _, measured = OPENMPI.profile(3, "out", OPENMPI.compile(SCENES), "backwards", env=env)
    assert matrix()[1, 2] == (4, 200)
    assert traffic(measured) == {(0, 2): (4, 200), (1, 0): (4, 200), (2, 1): (4, 200)}


def frames(process):
    return re.findall(r"^MPI rank 1 :  level \d+ => 0x\w+(.*)", process.stderr, re.M)


def test_traceback_abort(mpi):
    assert not frames(play("abort", mpi=mpi, status=None))
    process = play("abort", mpi=mpi, status=None, TRACEBACK_ABORT="yes")
    innermost, outer, *_ = frames(process)
    assert process.returncode
    assert " in give_up at " in innermost and place("abort") in innermost
    assert " in main at " in outer and place("main") in outer


@pytest.mark.parametrize(
    "scene, level", [("blunder", {}), ("blunder", {"WITH_THREADS": 1}), ("stray_put", {})]
)
def test_traceback_errors(mpi, scene, level):
    assert not frames(play(scene, mpi=mpi, status=None))
    process = play(scene, mpi=mpi, status=None, TRACEBACK_ERRORS="yes", **level)
    assert process.returncode and not re.search("does not hold|Assertion", process.stderr)
    assert "invalid rank" in process.stderr.lower()
    assert any(place(scene) in frame for frame in frames(process))


def test_an_error_that_the_program_handles_is_shown_once(mpi):
    process = play("forgiven", mpi=mpi, TRACEBACK_ERRORS="yes")
    assert process.stderr.count("MPI_Send returned error") == 1
    assert place("blunder") in frames(process)[0]
    assert calls(profile_text(1))["MPI_Barrier"] == 20
