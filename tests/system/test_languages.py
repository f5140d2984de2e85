"""Fortran's three bindings, and Python, which loads MPI late."""

import pytest
from harness import OPENMPI, PROGRAMS, need, run
from mpi_jobs import counts, profile, traffic
from mpitrace_files import calls, place, preloaded, profile_text
from timing import comparing_times

RELAY = "fortran/relay.F90"
BINDINGS = ["HEADER", "MODULE", "F08"]
# Calls and bytes, summed over both ranks.
RELAY_CALLS = {
    "MPI_Comm_rank": (2, 0),
    "MPI_Send": (1, 12),
    "MPI_Recv": (1, 12),
    "MPI_Allreduce": (2, 16),
    "MPI_Allgather": (2, 8),
    "MPI_Bcast": (2, 32),
    "MPI_Irecv": (4, 56),
    "MPI_Isend": (2, 40),
    "MPI_Ssend": (2, 16),
    "MPI_Waitall": (2, 0),
    "MPI_Waitany": (2, 0),
    "MPI_Comm_dup": (2, 0),
    "MPI_Comm_free": (2, 0),
    "MPI_File_open": (2, 0),
    "MPI_File_write_at_all": (2, 8),
    "MPI_File_close": (2, 0),
}


def relay(mpi, binding):
    flags = ["-ffree-line-length-none", "-fallow-argument-mismatch", "-w", f"-D{binding}"]
    return mpi.compile(RELAY, *flags)


def assert_one_after_the_other(measured):
    assert measured["model"]["missed_clocks"] == 0
    assert measured["model"]["critical_path_seconds"] >= 0.399
    with comparing_times():
        assert measured["efficiency"]["time"]["serialisation"] < 0.7


@pytest.mark.parametrize("nodes", ["aa", "ab"])
@pytest.mark.parametrize("binding", BINDINGS)
def test_each_fortran_call_counts_once_and_feeds_the_critical_path(mpi, binding, nodes):
    plain = mpi.run(2, relay(mpi, binding))
    process, measured = profile(mpi, nodes, relay(mpi, binding))
    assert process.stdout.count("index") == 2
    assert sorted(process.stdout) == sorted(plain.stdout)
    assert {name: (call["calls"], call["bytes"]) for name, call in measured["mpi"].items()} == (
        RELAY_CALLS
    )
    assert traffic(measured) == {(0, 1): (3, 40), (1, 0): (2, 28)}
    assert_one_after_the_other(measured)


@pytest.mark.parametrize("binding", BINDINGS)
def test_a_fortran_call_site_is_in_the_program(mpi, binding):
    preloaded(2, relay(mpi, binding), mpi=mpi, PROFILE_BY_CALL_SITE="yes")
    assert calls(profile_text())["MPI_Irecv"] == 2
    (block,) = [part for part in profile_text().split("call stack:")[1:] if "MPI_Send " in part]
    assert place("send", RELAY) in block


@pytest.fixture
def python():
    python = need("/usr/bin/python3")
    if run(python, "-c", "import mpi4py", status=None).returncode:
        pytest.skip("mpi4py is not installed")
    return python


def test_mpi4py(python):
    plain = OPENMPI.run(2, python, PROGRAMS / "relay.py")
    process, measured = profile(OPENMPI, "aa", python, PROGRAMS / "relay.py")
    assert process.stdout == plain.stdout == f"{[0] * 3 + [16] * 7} {{'from': 1}}\n"
    made = counts(measured)
    assert (made["MPI_Send"], made["MPI_Recv"], made["MPI_Allreduce"]) == (1, 1, 10)
    assert (made["MPI_Isend"], made["MPI_Mrecv"]) == (2, 2)
    assert_one_after_the_other(measured)


def test_mpi4py_under_mpitraces_name(python):
    preloaded(2, python, PROGRAMS / "relay.py")
    assert calls(profile_text(1))["MPI_Allreduce"] == 5
