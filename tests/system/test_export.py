"""The trace in OTF2 and for Perfetto."""

import json
import os
import pty
import subprocess
from collections import Counter
from pathlib import Path

import pytest
import real_programs
from harness import MPICH, OPENMPI, ROOT, WATTPATH, need, run
from mpi_jobs import counts, profile, traffic

FIXTURE = ROOT / "tests" / "fixtures" / "trace-1"


def traced(mpi, nodes, *command, **arguments):
    _, measured = profile(mpi, nodes, *command, options=["--trace"], **arguments)
    return max(Path().glob("results-*"), key=os.path.getmtime), measured


def otf2_events(directory):
    """Pairs of a location and an event, from an export that otf2-print finds no fault with."""
    otf2 = pytest.importorskip("otf2")
    run(WATTPATH, "export", "--otf2", "archive", directory)
    assert not run(need("otf2-print"), "--warnings-as-errors", "-A", "archive/traces.otf2").stderr
    with otf2.reader.open("archive/traces.otf2") as trace:
        return list(trace.events)


def kind(event):
    return type(event).__name__


def matched_messages(events):
    """Holds each send to its receive, and gives the messages and bytes between each two ranks."""
    sent, received, open_regions = Counter(), Counter(), {}
    for location, event in events:
        rank = int(location.group.name.split()[-1])
        if kind(event) == "MpiSend":
            sent[
                rank, event.receiver, event.communicator.name, event.msg_tag, event.msg_length
            ] += 1
        elif kind(event) in ("MpiRecv", "MpiIrecv"):
            received[
                event.sender, rank, event.communicator.name, event.msg_tag, event.msg_length
            ] += 1
        elif kind(event) == "Enter":
            open_regions.setdefault(location, []).append(event.region)
        elif kind(event) == "Leave":
            assert open_regions[location].pop() == event.region
    assert sent == received and not any(open_regions.values())
    totals = {}
    for (sender, receiver, _, _, size), number in sent.items():
        messages, volume = totals.get((sender, receiver), (0, 0))
        totals[sender, receiver] = (messages + number, volume + number * size)
    return totals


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


def test_lammps_in_otf2():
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


def test_roots_and_inter_communicators_in_otf2():
    directory, _ = traced(MPICH, "aaa", MPICH.compile("mpitrace_scenes.c"), "backwards")
    ends = [event for _, event in otf2_events(directory) if kind(event) == "MpiCollectiveEnd"]
    assert [(end.root, end.size_sent) for end in ends] == [(2, 8)] * 3
    members = [member.group.name for member in ends[0].communicator.group.members]
    assert members == ["MPI Rank 2", "MPI Rank 1", "MPI Rank 0"]
    Path("archive").rename("first")
    directory, _ = traced(MPICH, "aaaa", MPICH.compile("mpi/hazards.c"), "ignored_arguments")
    ends = [event for _, event in otf2_events(directory) if kind(event) == "MpiCollectiveEnd"]
    assert sum(end.communicator.name.startswith("Inter") for end in ends) == 4


def test_functions_in_both_formats():
    program = OPENMPI.compile("functions/sleeps.c", "-finstrument-functions", "-DUSE_MPI")
    directory, _ = traced(OPENMPI, "aa", program)
    events = otf2_events(directory)
    matched_messages(events)
    assert sum(kind(event) == "Enter" and event.region.name == "inner" for _, event in events) == 8
    phases = Counter((event["ph"], event["name"]) for event in perfetto(directory))
    assert phases["B", "inner"] == phases["E", "inner"] == 8


def perfetto(directory):
    return json.loads(run(WATTPATH, "export", "--perfetto", "-", directory).stdout)["traceEvents"]


def test_perfetto():
    directory, measured = traced(
        MPICH, ['"\\<n>'] * 2, MPICH.compile("mpitrace_scenes.c"), "late_root"
    )
    events = perfetto(directory)
    calls = [event for event in events if event["ph"] == "X"]
    assert Counter(call["name"] for call in calls) == counts(measured)
    assert sum(call["dur"] for call in calls) == pytest.approx(
        1e6 * sum(counts(measured, "seconds").values()), rel=0.01
    )
    names = {event["args"]["name"] for event in events if event["name"] == "process_name"}
    assert names == {f'rank {rank} on "\\<n>' for rank in (0, 1)}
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


def test_a_node_with_more_ranks_than_are_exported_at_once():
    program = OPENMPI.compile("../../bench/growth.c")
    directory, measured = traced(OPENMPI, "a" * 18, program, 2, 1, 1)
    events = otf2_events(directory)
    assert matched_messages(events) == traffic(measured) != {}
    ends = [event for _, event in events if kind(event) == "MpiCollectiveEnd"]
    sums = [end for end in ends if "ALLREDUCE" in str(end.collective_op)]
    assert sums and all(end.size_received == end.size_sent > 0 for end in sums)
