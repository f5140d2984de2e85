"""Reads the exports of a trace, and holds them to the rules of their formats."""

import json
import os
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from harness import WATTPATH, need, run
from mpi_jobs import profile

REQUEST_ENDS = {
    "MpiIsend": ("MpiIsendComplete", "MpiRequestCancelled"),
    "MpiIrecvRequest": ("MpiIrecv", "MpiRequestCancelled"),
    "NonBlockingCollectiveRequest": ("NonBlockingCollectiveComplete",),
}


def traced(mpi, nodes, *command, **arguments):
    _, measured = profile(mpi, nodes, *command, options=["--trace"], **arguments)
    return max(Path().glob("results-*"), key=os.path.getmtime), measured


def kind(event):
    return type(event).__name__


def rank_of(location):
    return int(location.group.name.split()[-1])


def check_nesting(events):
    """Regions, teams and forks of each location."""
    opened = defaultdict(list)
    for location, event in events:
        name = kind(event)
        what = getattr(event, "region", None) or getattr(event, "thread_team", None) or "fork"
        if name in ("Enter", "ThreadTeamBegin", "ThreadFork"):
            opened[location].append(what)
        elif name in ("Leave", "ThreadTeamEnd", "ThreadJoin"):
            assert opened[location].pop() == what
    assert not any(opened.values())


def check_requests(events):
    lives = defaultdict(list)
    for location, event in events:
        if hasattr(event, "request_id"):
            lives[rank_of(location), event.request_id].append(kind(event))
    for start, end in lives.values():
        assert end in REQUEST_ENDS[start]


def otf2_events(directory):
    """Pairs of a location and an event, from an export that otf2-print finds no fault with."""
    otf2 = pytest.importorskip("otf2")
    shutil.rmtree("archive", ignore_errors=True)
    run(WATTPATH, "export", "--otf2", "archive", directory)
    assert not run(need("otf2-print"), "--warnings-as-errors", "-A", "archive/traces.otf2").stderr
    with otf2.reader.open("archive/traces.otf2") as trace:
        events = list(trace.events)
    check_nesting(events)
    check_requests(events)
    return events


def matched_messages(events):
    """Holds each send to its receive, and gives the messages and bytes between each two ranks."""
    sent, received = Counter(), Counter()
    for location, event in events:
        rank = rank_of(location)
        if kind(event) in ("MpiSend", "MpiIsend"):
            sent[
                rank, event.receiver, event.communicator.name, event.msg_tag, event.msg_length
            ] += 1
        elif kind(event) in ("MpiRecv", "MpiIrecv"):
            received[
                event.sender, rank, event.communicator.name, event.msg_tag, event.msg_length
            ] += 1
    assert sent == received
    totals = {}
    for (sender, receiver, _, _, size), number in sent.items():
        messages, volume = totals.get((sender, receiver), (0, 0))
        totals[sender, receiver] = (messages + number, volume + number * size)
    return totals


def perfetto(directory, **arguments):
    """The events, and the caveats."""
    process = run(WATTPATH, "export", "--perfetto", "-", directory, **arguments)
    return json.loads(process.stdout)["traceEvents"], process.stderr


def arrows(events):
    """Pairs of a send and an arrival, which agree in all that they say of their message."""
    ends = {"flow_out": {}, "flow_in": {}}
    for event in events:
        if "bind_id" in event:
            (side,) = ends.keys() & event.keys()
            assert event["ph"] == "X" and event["bind_id"] not in ends[side]
            ends[side][event["bind_id"]] = event
    sends, arrivals = ends.values()
    pairs = [(sends[key], arrivals[key]) for key in sends if key in arrivals]
    for send, arrival in pairs:
        sent, got = send["args"], arrival["args"]
        assert (send["pid"] - 1, sent["to"]) == (got["from"], arrival["pid"] - 1)
        assert (sent["to_tag"], sent["bytes"]) == (got["from_tag"], got["bytes"])
    return pairs


def nanoseconds(event):
    begin = round(1000 * event["ts"])
    return begin, begin + round(1000 * event.get("dur", 0))


def mpi_calls(events):
    return [event for event in events if event["name"].startswith("MPI_")]


def call_around(events, mark):
    at = nanoseconds(mark)[0]
    (call,) = [
        call
        for call in mpi_calls(events)
        if (call["pid"], call["tid"]) == (mark["pid"], mark["tid"])
        and at in range(*nanoseconds(call))
    ]
    return call
