"""A rank that writes files or sleeps holds the others up, though it hardly computes."""

import os
import shutil
from pathlib import Path

import pytest
from harness import MPICH, OPENMPI, report, run
from sampled import ENGINES, POINTS, Spells, hotspot, on_ranks, sampling, solver, total, verdict
from test_tight_limits import stranger  # noqa: F401
from timing import comparing_times


def check_blames_output(summary, measured, routine):
    assert hotspot(measured, routine)["inclusive_seconds"] > 0
    with comparing_times():
        assert all(words in verdict(summary) for words in ("rank 0 ", routine, "I/O")), summary


@pytest.mark.parametrize(
    "language, mpi, scene, routine",
    [
        ("c", OPENMPI, "buffered", "write_buffered"),
        ("F90", MPICH, "formatted", "write_formatted"),
        ("cpp", OPENMPI, "stream", "write_table"),
    ],
    ids=["stdio", "fortran", "ofstream"],
)
def test_the_default_summary_names_the_routine_that_writes(language, mpi, scene, routine):
    process, measured = on_ranks(mpi, "aa", language, scene, [])
    check_blames_output(process.stderr, measured, routine)


@pytest.mark.parametrize("engine", ENGINES)
def test_time_in_write_and_fsync_is_the_callers(engine):
    process, measured = on_ranks(MPICH, "aa", "c", "synced", sampling(engine))
    check_blames_output(process.stderr, measured, "write_synced")
    Spells().check_shares(measured)
    Spells().check_path(measured)


@pytest.fixture
def copied_tool(stranger):  # noqa: F811
    return Path("tool/bin/wattpath").resolve()


def test_a_user_who_may_not_sample_the_kernel_is_told_too(stranger, copied_tool):  # noqa: F811
    os.chmod(".", 0o777)
    program = shutil.copy(solver(MPICH, "c"), "./solver")
    tool = [copied_tool, "run", "-o", "out", *sampling("perf", user=stranger)]
    process = run(*stranger, *MPICH.launcher(2), *tool, program, "buffered")
    measured = report("out")
    assert measured["sampling"]["engine"] == "perf"
    check_blames_output(process.stderr, measured, "write_buffered")
    Spells().check_shares(measured)


def test_a_routine_that_sleeps_has_blocked_time():
    process, measured = on_ranks(OPENMPI, "ab", "c", "sleeping", sampling("timer"))
    spells = Spells()
    spells.check_shares(measured)
    spells.check_path(measured)
    blocked = {name: hotspot(measured, name)["blocked_seconds"] for name in ("doze", "smooth")}
    assert "I/O" not in verdict(process.stderr)
    with comparing_times():
        expected = {"doze": spells.inclusive("doze"), "smooth": 0}
        assert blocked == pytest.approx(expected, abs=POINTS * total(spells.all))
        assert "doze" in verdict(process.stderr) and "sleep" in verdict(process.stderr)
