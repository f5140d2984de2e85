import functools
import importlib
import inspect
import os
import time
import warnings

import pytest
from harness import MPICH, OPENMPI, environment
from timing import PARTLY_TIMED, UNTIMED, compares_times, take_failures

pytest.register_assert_rewrite("mpi_jobs", "paper", "sampled")

# For each attempt after the first: how many times longer the programs of paper.h sleep.
STRETCHES = (2, 4, 4, 8, 8)


@pytest.fixture(params=[OPENMPI, MPICH], ids=lambda mpi: mpi.name)
def mpi(request):
    """Runs a test under each MPI."""
    return request.param


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    """Every test starts in an empty directory of its own."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def browser():
    with importlib.import_module("chromium").start() as driver:
        yield driver


@pytest.fixture
def page(browser):
    """Is chromium.show. The page must not log an error."""
    yield functools.partial(importlib.import_module("chromium").show, browser)
    assert not browser.get_log("browser")


def pytest_configure():
    """A process that is started without harness.run is kept from the host's sensors too."""
    variables = environment()
    os.environ.clear()
    os.environ.update(variables)


def pytest_itemcollected(item):
    file = item.path.stem.removeprefix("test_")
    if item.get_closest_marker("idle"):
        return
    if file in UNTIMED or (file in PARTLY_TIMED and not compares_times(item.function)):
        item.add_marker("untimed")


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Runs a test again if nothing but a comparison of times has failed; see timing.py.

    A machine that stalls for milliseconds spoils a test less, the longer its program sleeps. A
    fault of ours grows with the sleeps, and spoils every attempt.
    """
    names = inspect.signature(pyfuncitem.obj).parameters
    patch = pyfuncitem.funcargs["monkeypatch"]
    for attempt, stretch in enumerate([*STRETCHES, None], start=2):
        try:
            pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names})
        finally:
            failures = take_failures()
        if not failures:
            return True
        if not stretch:
            raise failures[0]
        warnings.warn(f"attempt {attempt} follows, after: {failures[0]}")
        # Stalls come in spells.
        time.sleep(stretch)
        patch.setenv("PAPER_STRETCH", str(stretch))
        os.mkdir(f"attempt-{attempt}")
        os.chdir(f"attempt-{attempt}")


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=6, help="how many random MPI programs to run")
    parser.addoption("--stress", type=int, default=10, help="how many rounds a stress test has")
