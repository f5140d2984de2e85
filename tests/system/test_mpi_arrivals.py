"""A receive or a read that does not block counts what has arrived."""

import csv
import io

import pytest
from harness import MPICH, WATTPATH, run
from mpitrace_files import preloaded, profile_text, rows

ARRIVALS = "mpi/arrivals.c"
MODES = {"all": [], "counts": ["--measure", "mpi"], "trace": ["--trace", "--mpi-profile"]}


def play(mpi, scene, options=()):
    return mpi.profile(1, "out", mpi.compile(ARRIVALS), scene, options=options)


def sizes(measured, name):
    """Calls and bytes, by the least size of their bin."""
    call = measured["mpi"][name]
    for key in ("calls", "bytes", "seconds"):
        assert sum(size[key] for size in call["sizes"]) == pytest.approx(call[key], abs=1e-12)
    return {size["least_bytes"]: (size["calls"], size["bytes"]) for size in call["sizes"]}


def assert_trace_has_all_bytes(measured):
    table = run(WATTPATH, "export", "--csv", "-", "out").stdout
    traced = [
        row for row in csv.DictReader(io.StringIO(table)) if row["kind"] in ("call", "arrival")
    ]
    assert sum(int(row["bytes"]) for row in traced) == measured["ranks"][0]["mpi"]["bytes"]


@pytest.mark.parametrize("mode", MODES)
def test_every_kind_of_receive_and_of_completion(mpi, mode):
    _, measured = play(mpi, "messages", MODES[mode])
    assert sizes(measured, "MPI_Irecv") == {0: (4, 0), 8: (20, 160), 64: (100, 10000)}
    assert sizes(measured, "MPI_Imrecv") == {0: (1, 0), 16: (1, 24)}
    assert sizes(measured, "MPI_Startall") == {64: (2, 160)}
    assert sizes(measured, "MPI_Start") == {2: (1, 3)}
    if mpi is MPICH:
        assert sizes(measured, "MPI_Irecv_c") == {4: (1, 5)}
        assert sizes(measured, "MPI_Isendrecv") == {4: (1, 6)}
        assert sizes(measured, "MPI_Isendrecv_replace") == {8: (1, 14)}
    if mode == "trace":
        assert_trace_has_all_bytes(measured)


def test_another_thread_may_complete_it(mpi):
    assert sizes(play(mpi, "other_thread")[1], "MPI_Irecv") == {64: (100, 10000)}


def test_a_receive_counts_beside_one_that_fails():
    assert sizes(play(MPICH, "one_fails")[1], "MPI_Irecv") == {0: (1, 0), 8: (1, 8)}


def test_reads_count_what_their_status_says(mpi):
    process, measured = play(mpi, "files", ["--trace"])
    moved = {name[len("MPI_File_") :]: call["bytes"] for name, call in measured["mpi"].items()}
    assert moved["iread_at"] == moved["read_ordered"] == moved["read_ordered_begin"] == 100
    assert [moved["iread_at_all"], moved["read_at_all_begin"]] == [
        int(line) for line in process.stdout.split()
    ]
    assert_trace_has_all_bytes(measured)


def test_mpitraces_files_have_the_size_of_the_buffer():
    program = MPICH.compile(ARRIVALS)
    preloaded(1, program, "messages", mpi=MPICH)
    alone = rows(profile_text())["MPI_Irecv"][:2]
    assert alone == (125, 124 * 8000 / 125)
    options = ["--measure", "mpi", "--mpi-profile"]
    MPICH.profile(1, "out", program, "messages", options=options, env={"SLURM_JOBID": 42})
    assert rows(profile_text())["MPI_Irecv"][:2] == alone
