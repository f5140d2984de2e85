"""Arrows in Perfetto, and requests in OTF2."""

import os
import struct
from collections import Counter
from pathlib import Path

import pytest
from exports import (
    arrows,
    call_around,
    kind,
    matched_messages,
    otf2_events,
    perfetto,
    rank_of,
    traced,
)
from harness import MPICH, ROOT, WATTPATH, run
from mpi_jobs import traffic


def play(mpi, scene, *words, nodes="aa"):
    return traced(mpi, nodes, mpi.compile("trace_requests.c"), scene, *words)


def sizes(events):
    return sorted(send["args"]["bytes"] for send, _ in arrows(events))


def steps(events, rank):
    """Each event of a request: its call, its kind, and the size of the request's message."""
    own = [(location, event) for location, event in events if rank_of(location) == rank]
    lengths = {
        event.request_id: event.msg_length
        for _, event in own
        if kind(event) in ("MpiIsend", "MpiIrecv")
    }
    calls, found = {}, []
    for location, event in own:
        if kind(event) == "Enter":
            calls[location] = event.region.name
        elif kind(event) == "Leave":
            calls[location] = None
        elif hasattr(event, "request_id"):
            found.append(f"{calls[location]} {kind(event)} {lengths.get(event.request_id, '-')}")
    return found


def test_every_kind_of_message(mpi):
    directory, measured = play(mpi, "kinds", nodes="ab")
    events, caveats = perfetto(directory)
    assert "arrow" not in caveats
    drawn = {
        pair[0]["args"]["bytes"]: " ".join(call_around(events, end)["name"] for end in pair)
        for pair in arrows(events)
    }
    assert drawn == {
        1: "MPI_Send MPI_Wait",
        2: "MPI_Isend MPI_Wait",
        3: "MPI_Issend MPI_Wait",
        4: "MPI_Send MPI_Recv",
        5: "MPI_Start MPI_Wait",
        6: "MPI_Send MPI_Recv",
        7: "MPI_Isend MPI_Mprobe",
        8: "MPI_Send MPI_Recv",
        9: "MPI_Send MPI_Testany",
        **dict.fromkeys(range(10, 18), "MPI_Sendrecv MPI_Sendrecv"),
    }
    events = otf2_events(directory)
    assert matched_messages(events) == traffic(measured)
    assert steps(events, 0) == [
        "MPI_Isend MpiIsend 2",
        "MPI_Issend MpiIsend 3",
        "MPI_Waitall MpiIsendComplete 2",
        "MPI_Waitall MpiIsendComplete 3",
        "MPI_Start MpiIsend 5",
        "MPI_Wait MpiIsendComplete 5",
        "MPI_Isend MpiIsend 7",
        "MPI_Request_free MpiIsendComplete 7",
    ]
    assert steps(events, 1) == [
        *(f"MPI_Irecv MpiIrecvRequest {size}" for size in "-123"),
        *(f"MPI_Wait MpiIrecv {size}" for size in "321"),
        "MPI_Wait MpiRequestCancelled -",
        "MPI_Start MpiIrecvRequest 5",
        "MPI_Wait MpiIrecv 5",
        "MPI_Irecv MpiIrecvRequest 9",
        "MPI_Testany MpiIrecv 9",
    ]


def test_sends_that_share_a_handle_end_each_in_its_own_wait(mpi):
    directory, _ = play(mpi, "shared")
    events = otf2_events(directory)
    assert steps(events, 0) == [
        *(f"MPI_Isend MpiIsend {size}" for size in "123"),
        "MPI_Wait MpiIsendComplete 3",
        "MPI_Waitall MpiIsendComplete 1",
        "MPI_Waitall MpiIsendComplete 2",
    ]
    assert [event.msg_length for _, event in events if kind(event) == "MpiSend"] == [4]
    assert sizes(perfetto(directory)[0]) == [1, 2, 3, 4]


def test_non_blocking_and_persistent_collectives(mpi):
    events = otf2_events(play(mpi, "collectives")[0])
    start, end = "NonBlockingCollectiveRequest -", "MPI_Wait NonBlockingCollectiveComplete -"
    expected = [f"MPI_Ibcast {start}", f"MPI_Ibarrier {start}", end, end]
    assert steps(events, 0) == steps(events, 1) == expected + [f"MPI_Start {start}", end] * 2
    ends = Counter(
        (str(e.collective_op), len(e.communicator.group.members), e.size_sent, e.size_received)
        for _, e in events
        if kind(e) == "NonBlockingCollectiveComplete"
    )
    assert ends == {
        ("CollectiveOp.BARRIER", 1, 0, 0): 2,
        ("CollectiveOp.BCAST", 2, 3, 0): 1,
        ("CollectiveOp.BCAST", 2, 0, 3): 1,
        ("CollectiveOp.ALLREDUCE", 2, 5, 5): 4,
    }


def test_threads_that_take_turns_and_end_each_others_requests(mpi):
    directory, _ = play(mpi, "turns")
    events, caveats = perfetto(directory)
    threads = {send["args"]["bytes"]: (send["tid"], got["tid"]) for send, got in arrows(events)}
    assert threads == {1: (1, 1), 2: (2, 2), 3: (1, 4), 4: (3, 3), 5: (1, 1)}
    assert not caveats
    events = otf2_events(directory)
    assert steps(events, 0) == ["MPI_Isend MpiIsend 3", "MPI_Wait MpiIsendComplete 3"]
    assert steps(events, 1) == ["MPI_Irecv MpiIrecvRequest 3", "MPI_Wait MpiIrecv 3"]


@pytest.mark.parametrize(
    "scene, drawn, arrived, reason",
    [
        ("race", [1, 4], 4, "threads used the same peer and tag"),
        ("stopped", [1], 3, "stop marker"),
        ("freed_receive", [1], 2, "was freed"),
    ],
)
def test_no_arrow_where_the_pairing_is_not_known(scene, drawn, arrived, reason):
    directory, _ = play(MPICH, scene)
    events, caveats = perfetto(directory)
    assert sizes(events) == drawn
    assert sum(event["name"] == "arrival" for event in events) == arrived
    (caveat,) = caveats.splitlines()
    assert "some messages have no arrow" in caveat and reason in caveat
    assert steps(otf2_events(directory), 1) == []


def chunks(data):
    """The offset and the rank of each that belongs to a main thread."""
    offset = 512
    while offset < len(data):
        size, _, rank, thread = struct.unpack_from("<IQii", data, offset + 4)
        if thread == 0:
            yield offset, rank
        offset += 24 + size


def test_more_tags_than_fit_in_memory_and_a_trace_that_lacks_chunks():
    directory, _ = play(MPICH, "tags", 66000)
    Path("scratch").mkdir()
    events, caveats = perfetto(directory, env={"TMPDIR": Path("scratch").resolve()})
    assert len(arrows(events)) == 132000
    assert not caveats and not os.listdir("scratch")
    export = [WATTPATH, "export", "--perfetto", "t.json", directory]
    assert "$TMPDIR" in run(*export, env={"TMPDIR": "nowhere"}, status=1).stderr

    trace = directory / "node-0.trace"
    data = bytearray(trace.read_bytes())
    offsets = [offset for offset, rank in chunks(data) if rank == 1]
    trace.write_bytes(data[: offsets[1] + 100])
    events, caveats = perfetto(directory)
    assert len(arrows(events)) > 1000 and "cut short" in caveats
    data[offsets[0] + 100] ^= 1
    trace.write_bytes(data[: offsets[2]])
    events, caveats = perfetto(directory)
    assert not arrows(events) and "the trace lacks records" in caveats


def test_a_trace_of_the_first_release():
    fixture = ROOT / "tests" / "fixtures" / "trace-1"
    events, caveats = perfetto(fixture)
    assert sizes(events) == [12, 20, 24] and "too old" in caveats
    found = Counter(kind(event) for _, event in otf2_events(fixture))
    expected = {"MpiSend": 5, "MpiIsend": 0, "MpiRecv": 3, "MpiIrecvRequest": 2, "MpiIrecv": 2}
    assert {name: found[name] for name in expected} == expected
