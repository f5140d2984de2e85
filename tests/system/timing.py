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
import os

# Files that need no idle cores. scripts/test runs several of them at once. Ranks that exchange many
# messages need idle cores too: on busy ones, each message can wait for a time slice.
UNTIMED = """
    calibrate changed_directory cli_launchers cli_options cli_process closed_plugins compare_changes
    compare_page compare_scaling dummy_mpi dynamic_filtering export export_hybrid export_messages
    export_stacks filter_files finding_mpis gpus host_sensors hotspot_naming install interim
    jobs jobs_page layers libgomp_copies mpi_bypass mpi_hazards mpi_start newer_mpis notes
    older_systems openmp_runtime page_card page_figures page_hotspots page_layout page_tables report
    report_estimates report_files report_hotspots report_layout report_verdict run_owner
    sampler_harmless sampler_stress secrets sensor_check site_names slurm_launch slurm_prolog
    slurm_time_limit standing static_tls steps timeline_page unfinished usage vendor_faults
    weak_references
""".split()

# In these, only the tests that compare times need them.
PARTLY_TIMED = "html metricq mpitrace_events mpitrace_profile survival timeline".split()

_failures = []


@contextlib.contextmanager
def comparing_times():
    if "PYTEST_XDIST_WORKER" in os.environ:
        raise RuntimeError("this test compares times, and must have the cores to itself")
    try:
        yield
    except AssertionError as failure:
        _failures.append(failure)


def compares_times(test):
    """Whether a test names comparing_times, or a function of its file's that does."""
    named = [test.__globals__.get(name) for name in test.__code__.co_names]
    codes = [each.__code__ for each in [test, *named] if hasattr(each, "__code__")]
    return any("comparing_times" in code.co_names for code in codes)


def take_failures():
    """The comparisons of times that have failed since the last call."""
    taken = _failures.copy()
    _failures.clear()
    return taken
