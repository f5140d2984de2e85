"""An error handler leaves an MPI call by an exception or by longjmp."""

import platform

import pytest
from mpi_jobs import counts, profile
from timing import comparing_times


@pytest.mark.skipif(platform.machine() != "x86_64", reason="return addresses have no fixed place")
@pytest.mark.parametrize("way, prefix", [("throw", "MPI"), ("jump", "MPI"), ("throw", "PMPI")])
def test_later_calls_from_deeper_frames_are_measured(mpi, way, prefix):
    names = [f"-DMPI_{name}={prefix}_{name}" for name in ("Send", "Recv")]
    _, measured = profile(mpi, "aa", mpi.compile("mpi/escapes.cpp", *names), way)
    assert (counts(measured)["MPI_Send"], counts(measured)["MPI_Comm_size"]) == (3, 2)
    useful = [rank["useful_seconds"] for rank in measured["ranks"]]
    assert useful[0] >= 0.05 and useful[1] >= 0.15
    assert measured["mpi"]["MPI_Comm_size"]["seconds"] == 0
    assert measured["model"]["missed_clocks"] > 0
    with comparing_times():
        assert measured["mpi"]["MPI_Recv"]["seconds"] == pytest.approx(0.1, abs=0.03)
