"""Agreement with IBM's mpitrace. MPITRACE_LIBRARY and MPITRACE_READSPARSE name its builds."""

import os
import re

import pytest
import real_programs
from harness import run
from mpitrace_files import LIBRARY, events, matrix, names, preloaded, profile_text, rows

# mpitrace counts the size of a receive's buffer, where wattpath counts what has arrived.
RECEIVES = {"MPI_Recv", "MPI_Sendrecv"}
WAIT = 27
# hpcc repeats its other calls until a time has passed, or until a message has come.
STEADY_IN_HPCC = "Comm_rank Comm_size Wait Bcast Barrier Reduce Gather Alltoall".split()


def peer(variable):
    return os.environ.get(variable) or pytest.skip(f"{variable} is not set")


def run_both(command, **variables):
    for folder, library in [("ours", LIBRARY), ("theirs", peer("MPITRACE_LIBRARY"))]:
        os.mkdir(folder)
        preloaded(2, *command, library=library, TRACE_DIR=folder, SAVE_ALL_TASKS="yes", **variables)
    assert names("ours") == names("theirs")


def figures(folder, rank):
    found = rows(profile_text(rank, folder))
    return {name: row[: 1 if name in RECEIVES else 2] for name, row in found.items()}


def trace(folder):
    """mpitrace has no source for a wait whose status the program ignores."""
    return [event[2:4] if event.id == WAIT else event[2:7] for event in events(f"{folder}/42.trc")]


def labels(folder):
    text = re.sub(r"MPI task .*\n", "", profile_text(0, folder))
    return list(dict.fromkeys(re.sub(r" *[\d.]*\d", "#", text).splitlines()))


def test_lammps():
    everything = ["TRACE_SEND_PATTERN", "TRACE_ALL_EVENTS", "PROFILE_BY_COMMUNICATOR"]
    run_both(real_programs.lammps(), **dict.fromkeys(everything, "yes"))
    for rank in (0, 1):
        assert figures("ours", rank) == figures("theirs", rank)
    assert labels("ours") == labels("theirs")
    assert trace("ours") == trace("theirs")

    cells = matrix("ours/send_bytes.sparse.42")
    theirs = matrix("theirs/send_bytes.sparse.42")
    assert cells.keys() == theirs.keys()
    # mpitrace also counts as sent what MPI_Sendrecv receives, which here is one int.
    received = 4 * figures("ours", 0)["MPI_Sendrecv"][0]
    for (sender, receiver), (messages, size) in cells.items():
        with_received = pytest.approx(size + received * (sender != receiver), rel=2e-7)
        assert theirs[sender, receiver] == (messages, with_received)
    read = run(peer("MPITRACE_READSPARSE"), "ours/send_bytes.sparse.42").stdout
    found = re.findall(r"rank (\d+) sent to rank (\d+) : messages = (\d+), bytes = (\d+)", read)
    assert {(int(a), int(b)): (int(n), int(size)) for a, b, n, size in found} == cells


def test_hpcc():
    run_both(real_programs.hpcc())
    for rank in (0, 1):
        ours, theirs = figures("ours", rank), figures("theirs", rank)
        # Whether hpcc ever calls MPI_Waitany depends on its timing.
        assert ours.keys() ^ theirs.keys() <= {"MPI_Waitany"}
        for name in STEADY_IN_HPCC:
            assert ours[f"MPI_{name}"] == theirs[f"MPI_{name}"], name
