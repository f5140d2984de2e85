import inspect
import os
import warnings

import pytest
from harness import MPICH, OPENMPI, WrongStatus

pytest.register_assert_rewrite("mpi_jobs", "paper")


@pytest.fixture(params=[OPENMPI, MPICH], ids=lambda mpi: mpi.name)
def mpi(request):
    """Runs a test under each MPI."""
    return request.param


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    """Every test starts in an empty directory of its own."""
    monkeypatch.chdir(tmp_path)


def pytest_configure(config):
    config.addinivalue_line("markers", "timed: holds measured times to a program's sleeps")


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """A machine that stalls for milliseconds spoils one run. A fault of ours spoils all three."""
    if not pyfuncitem.get_closest_marker("timed"):
        return None
    names = inspect.signature(pyfuncitem.obj).parameters
    for attempt in (2, 3, None):
        try:
            pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names})
            return True
        except AssertionError as error:
            # A command that ends with the wrong status is no matter of timing.
            if not attempt or isinstance(error, WrongStatus):
                raise
            warnings.warn(f"attempt {attempt} follows, after: {error}")
            os.mkdir(f"attempt-{attempt}")
            os.chdir(f"attempt-{attempt}")


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=6, help="how many random MPI programs to run")
    parser.addoption(
        "--stress", type=int, default=10, help="how often to patch under 1,000 threads"
    )
