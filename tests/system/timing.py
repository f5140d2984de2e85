"""Marks a comparison of times: the only kind of check that a stalling machine can spoil.

    assert measured["mpi"]["MPI_Send"]["calls"] == 2
    with comparing_times():
        assert measured["run"]["seconds"] == pytest.approx(0.4, abs=0.02)

If the marked assertion fails, the test goes on, so that its other checks are still made. If they
all hold, conftest.py runs the test again. Any other failure ends the test at once.

Only assertions belong in the block. A figure that a stall cannot move, such as a count or the
least that a sleep lasts, stays outside it.
"""

import contextlib

_failures = []


@contextlib.contextmanager
def comparing_times():
    try:
        yield
    except AssertionError as failure:
        _failures.append(failure)


def take_failures():
    """The comparisons of times that have failed since the last call."""
    taken = _failures.copy()
    _failures.clear()
    return taken
