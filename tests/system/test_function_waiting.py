"""Functions are ranked by their useful time, and their waiting stands beside it."""

import re
from collections import Counter

import openmp_builds
import pytest
from harness import OPENMPI, WATTPATH, run
from report_schema import checked_report
from results_files import EVERYTHING, JOULE, MEASURED, MPI, SECOND, rank, write_run
from timing import comparing_times

SOURCE, HOOKS = "functions/waits.c", "-finstrument-functions"
ROUNDING_S = 0.001


def measured_and_slept(process):
    slept = Counter()
    for name, seconds in re.findall(r"^(\w+) ([\d.]+)$", process.stdout, re.M):
        slept[name] += float(seconds)
    report = checked_report("out")
    found = {function["name"]: function for function in report["functions"]}
    for name, function in found.items():
        assert function["useful_seconds"] >= slept[name] - ROUNDING_S
        parts = function["useful_seconds"] + function["waiting_seconds"]
        assert parts == pytest.approx(function["exclusive_seconds"])
    return report, found, slept


def total(found, key):
    return sum(function[key] for function in found.values())


def test_the_function_that_keeps_the_others_waiting_comes_first(mpi):
    process, _ = mpi.profile(2, "out", mpi.compile(SOURCE, HOOKS))
    report, found, _ = measured_and_slept(process)
    assert found["straggle"]["waiting_seconds"] == 0
    in_mpi = sum(call["seconds"] for call in report["mpi"].values())
    assert total(found, "waiting_seconds") == pytest.approx(in_mpi, abs=ROUNDING_S)
    for function in found.values():
        parts = function["useful_joules"] + function["waiting_joules"]
        assert parts == pytest.approx(function["exclusive_joules"], abs=1e-9)
        assert function["useful_joules"] <= function["joules"]
    assert not [note for note in report["notes"] if "Functions were measured" in note]
    energy = report["energy"]
    with comparing_times():
        assert list(found) == ["straggle", "meet", "main"]
        assert re.search(r"useful +waiting.*\n +straggle ", process.stderr)
        for name in ("meet", "main"):
            assert found[name]["waiting_seconds"] == pytest.approx(0.1, abs=0.04)
        assert total(found, "useful_joules") == pytest.approx(energy["useful_joules"], rel=0.05)
        waiting = energy["joules"] - energy["useful_joules"]
        assert total(found, "waiting_joules") == pytest.approx(waiting, rel=0.1)


def test_a_rank_that_did_not_measure_its_functions_is_named():
    tool, program = [WATTPATH, "run", "-o", "out"], OPENMPI.compile(SOURCE, HOOKS)
    OPENMPI.run(1, *tool, program, ":", "-n", 1, *tool, "--measure", "mpi,efficiency", program)
    assert "only 1 of 2 ranks, and not on rank 1." in " ".join(checked_report("out")["notes"])


@pytest.mark.parametrize("inside, is_blamed", [(8, False), (4, True)])
def test_gcc_is_blamed_only_for_the_time_of_ranks_that_measured_functions(inside, is_blamed):
    function = ("function", "/app", "", 64, 1, *[inside * SECOND] * 2, 0, 0, 0, 0, 0, 0, 0, 0)
    write_run([[MEASURED, *rank(0, [4, 4]), ("profiled", 1), *rank(1, [5, 5]), function]])
    blame = [note[:6] for note in checked_report("out")["notes"] if "GCC" in note]
    assert blame == ["4.00 s"] * is_blamed


def test_a_thread_that_starts_late_has_only_its_own_waits():
    process, _ = OPENMPI.profile(2, "out", OPENMPI.compile(SOURCE, HOOKS), env={"THREAD": 1})
    report, found, _ = measured_and_slept(process)
    in_mpi = sum(call["seconds"] for call in report["mpi"].values())
    assert total(found, "waiting_seconds") == pytest.approx(in_mpi, abs=ROUNDING_S)


@pytest.mark.parametrize("compiler", openmp_builds.COMPILERS)
def test_openmp_and_its_idle_workers(compiler):
    process, _ = openmp_builds.profile(openmp_builds.build(compiler, SOURCE, HOOKS))
    _, found, slept = measured_and_slept(process)
    assert found["alone"]["waiting_seconds"] == found["share"]["idle_worker_seconds"] == 0
    assert found["alone"]["idle_worker_seconds"] >= 2 * slept["alone"] - ROUNDING_S
    assert "workers that were idle" in process.stderr
    with comparing_times():
        assert list(found)[:2] == ["share", "alone"]
        assert found["alone"]["idle_worker_seconds"] == pytest.approx(2 * slept["alone"], abs=0.02)
        assert found["together"]["waiting_seconds"] == pytest.approx(0.09, abs=0.04)
        assert found["together"]["useful_seconds"] < 0.02


def write_functions(is_split, measure=EVERYTHING, useful=(3,)):
    """The function at 0x1 has 9 s, of which it waits 8. That at 0x2 works for 2 s."""
    records = []
    for address, seconds, waiting in [(1, 9, 8), (2, 2, 0)]:
        old = ("function", "", "", address, 1, *[seconds * SECOND] * 2, *[seconds * JOULE] * 2, 0)
        added = (waiting * SECOND, 0, (seconds - waiting) * JOULE, waiting * JOULE, 0)
        records.append(old + added * is_split)
    write_run([[MEASURED, *rank(0, useful), *records]], measure=measure)


@pytest.mark.parametrize("is_split, measure", [(False, EVERYTHING), (True, MPI | 8)])
def test_results_without_the_waiting_say_so(is_split, measure):
    write_functions(is_split, measure)
    found = checked_report("out")["functions"]
    assert [(f["name"], f["useful_seconds"], f["waiting_joules"]) for f in found] == [
        ("0x1", None, None),
        ("0x2", None, None),
    ]
    assert "These times include waiting" in run(WATTPATH, "report", "out").stdout


def test_the_table():
    write_functions(True)
    rows = r"0x2 +1 +2.00 s +2.00 s +0 s +2.00 J\n +0x1 +1 +9.00 s +1.00 s +8.00 s +1.00 J\n"
    assert re.search(rows, run(WATTPATH, "report", "out").stdout)


@pytest.mark.parametrize("useful, notes", [((2, 1), 0), ((2, 5), 1)])
def test_a_note_gives_the_workers_time_that_is_in_no_function(useful, notes):
    write_functions(True, useful=useful)
    assert (
        " ".join(checked_report("out")["notes"]).count("4.00 s of useful time lay in no") == notes
    )
