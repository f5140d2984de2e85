import pytest
from harness import MPICH, OPENMPI

pytest.register_assert_rewrite("mpi_jobs", "paper")


@pytest.fixture(params=[OPENMPI, MPICH], ids=lambda mpi: mpi.name)
def mpi(request):
    """Runs a test under each MPI."""
    return request.param


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    """Every test starts in an empty directory of its own."""
    monkeypatch.chdir(tmp_path)


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=6, help="how many random MPI programs to run")
