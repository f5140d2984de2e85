import inspect
import os
import time
import warnings

import pytest
from harness import MPICH, OPENMPI, NotTiming

pytest.register_assert_rewrite("mpi_jobs", "paper")

# For each attempt of a timed test after the first.
STRETCHES = (2, 4, 4, 8, 8)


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
    """A machine that stalls for milliseconds spoils a timed test less, the longer it sleeps.

    A fault of ours grows with the sleeps, and spoils every attempt.
    """
    if not pyfuncitem.get_closest_marker("timed"):
        return None
    names = inspect.signature(pyfuncitem.obj).parameters
    patch = pyfuncitem.funcargs["monkeypatch"]
    for attempt, stretch in enumerate([*STRETCHES, None], start=2):
        try:
            pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names})
            return True
        except AssertionError as error:
            if not stretch or isinstance(error, NotTiming):
                raise
            warnings.warn(f"attempt {attempt} follows, after: {error}")
            # Stalls come in spells.
            time.sleep(stretch)
            patch.setenv("PAPER_STRETCH", str(stretch))
            os.mkdir(f"attempt-{attempt}")
            os.chdir(f"attempt-{attempt}")


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=6, help="how many random MPI programs to run")
    parser.addoption(
        "--stress", type=int, default=10, help="how often to patch under 1,000 threads"
    )
