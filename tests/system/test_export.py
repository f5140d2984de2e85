"""The trace in OTF2 and for Perfetto."""

import os
import pty
import subprocess
from collections import Counter
from pathlib import Path

import pytest
import real_programs
from exports import arrows, kind, matched_messages, mpi_calls, otf2_events, perfetto, traced
from harness import MPICH, OPENMPI, ROOT, WATTPATH, run
from mpi_jobs import counts, traffic
from random_program import Program

FIXTURE = ROOT / "tests" / "fixtures" / "trace-1"


def check_arrows(directory, measured):
    events, caveats = perfetto(directory)
    assert "arrow" not in caveats
    assert len(arrows(events)) == sum(messages for messages, _ in traffic(measured).values())


@pytest.mark.parametrize(
    "source, scene, nodes",
    [
        ("trace_scenes.c", "messages", "ab"),
        ("mpitrace_scenes.c", "backwards", "aab"),
        ("mpi/hazards.c", "threads", "aa"),
        ("mpi/hazards.c", "shared_handles", "aa"),
    ],
)
def test_every_send_has_its_receive(mpi, source, scene, nodes):
    directory, measured = traced(mpi, nodes, mpi.compile(source), scene, env={"FEW_CALLS": 1})
    assert matched_messages(otf2_events(directory)) == traffic(measured) != {}
    check_arrows(directory, measured)


def test_a_random_program(mpi):
    Program(3, seed=2).write(steps=200)
    directory, measured = traced(mpi, "aab", mpi.compile("mpi/interpreter.c"))
    otf2_events(directory)
    check_arrows(directory, measured)


def test_lammps_in_both_formats():
    directory, measured = traced(OPENMPI, "aa", *real_programs.lammps())
    events = otf2_events(directory)
    assert matched_messages(events) == traffic(measured)
    assert Counter(event.region.name for _, event in events if kind(event) == "Enter") == counts(
        measured
    )
    ends = Counter(
        str(event.collective_op) for _, event in events if kind(event) == "MpiCollectiveEnd"
    )
    assert ends["CollectiveOp.ALLREDUCE"] == 150
    watts = [event.values[0] for _, event in events if kind(event) == "Metric"]
    assert watts and 4 <= max(watts) <= 20
    check_arrows(directory, measured)


def test_roots_and_inter_communicators_in_otf2():
    directory, _ = traced(MPICH, "aaa", MPICH.compile("mpitrace_scenes.c"), "backwards")
    ends = [event for _, event in otf2_events(directory) if kind(event) == "MpiCollectiveEnd"]
    assert [(end.root, end.size_sent) for end in ends] == [(2, 8)] * 3
    members = [member.group.name for member in ends[0].communicator.group.members]
    assert members == ["MPI Rank 2", "MPI Rank 1", "MPI Rank 0"]
    directory, _ = traced(MPICH, "aaaa", MPICH.compile("mpi/hazards.c"), "ignored_arguments")
    ends = [event for _, event in otf2_events(directory) if kind(event) == "MpiCollectiveEnd"]
    assert sum(end.communicator.name.startswith("Inter") for end in ends) == 4


def test_functions_in_both_formats():
    program = OPENMPI.compile("functions/sleeps.c", "-finstrument-functions", "-DUSE_MPI")
    directory, _ = traced(OPENMPI, "aa", program)
    events = otf2_events(directory)
    matched_messages(events)
    assert sum(kind(event) == "Enter" and event.region.name == "inner" for _, event in events) == 8
    phases = Counter((event["ph"], event["name"]) for event in perfetto(directory)[0])
    assert phases["B", "inner"] == phases["E", "inner"] == 8


def test_perfetto():
    directory, measured = traced(
        MPICH, ['"\\<n>'] * 2, MPICH.compile("mpitrace_scenes.c"), "late_root"
    )
    events, _ = perfetto(directory)
    calls = mpi_calls(events)
    assert Counter(call["name"] for call in calls) == counts(measured)
    assert sum(call["dur"] for call in calls) == pytest.approx(
        1e6 * sum(counts(measured, "seconds").values()), rel=0.01
    )
    names = {event["args"]["name"] for event in events if event["name"] == "process_name"}
    assert {name for name in names if "critical path" not in name} == {
        f'rank {rank} on "\\<n>' for rank in (0, 1)
    }
    assert {event["name"] for event in events if event["ph"] == "C"} == {"estimate [W, estimated]"}


def test_nothing_is_overwritten_and_a_failure_leaves_nothing():
    Path("taken").mkdir()
    for option in ("--otf2", "--perfetto"):
        assert "File exists" in run(WATTPATH, "export", option, "taken", FIXTURE, status=1).stderr
        assert (
            "no trace"
            in run(
                WATTPATH, "export", option, "new", FIXTURE.with_name("format-1"), status=1
            ).stderr
        )
    assert os.listdir() == ["taken"]


def test_progress_shows_only_on_a_terminal():
    assert "Exporting" not in run(WATTPATH, "export", "--csv", "plain.csv", FIXTURE).stderr
    screen, terminal = pty.openpty()
    subprocess.run([WATTPATH, "export", "--csv", "t.csv", FIXTURE], stderr=terminal, check=True)
    # A terminal hands its text on in pieces.
    os.write(terminal, b"$")
    shown = b""
    while not shown.endswith(b"$"):
        shown += os.read(screen, 4096)
    assert b"\rExporting: 100%" in shown
    os.close(screen)
    os.close(terminal)


def test_a_node_with_many_ranks():
    program = OPENMPI.compile("../../bench/growth.c")
    directory, measured = traced(OPENMPI, "a" * 18, program, 2, 1, 1)
    events = otf2_events(directory)
    assert matched_messages(events) == traffic(measured) != {}
    ends = [event for _, event in events if kind(event) == "MpiCollectiveEnd"]
    sums = [end for end in ends if "ALLREDUCE" in str(end.collective_op)]
    assert sums and all(end.size_received == end.size_sent > 0 for end in sums)
