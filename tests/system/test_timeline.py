"""What the timeline of a traced run holds. test_timeline_page.py uses it in a browser."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import MPICH, OPENMPI, ROOT, WATTPATH, report, run
from openmp_builds import COMPILERS, PASSIVE, build, build_hybrid
from results_files import JOULE, MEASURED, SECOND, rank, write_run
from timeline_data import SOURCE, line_of, rows_of, trace_scene
from timing import comparing_times


def useful_seconds(row, stops=()):
    useful, reached = 0, row.begin
    for span in sorted([*row.events, *stops], key=lambda span: span.begin):
        useful += max(min(span.begin, row.end) - reached, 0)
        reached = max(reached, span.end)
    return useful + max(row.end - reached, 0)


def threads(rows):
    return [row for key, row in sorted(rows.items()) if key[0] == "thread"]


def check_against_the_report(rows):
    result = report("out")
    stops = {row.rank: row.events for row in rows.values() if row.kind == "stops"}
    shown = sum(useful_seconds(row, stops.get(row.rank, ())) for row in threads(rows))
    assert len(threads(rows)) == result["run"]["threads"]
    assert shown == pytest.approx(result["model"]["ladder_seconds"][0], abs=0.002)
    return result


@pytest.mark.parametrize("compiler", COMPILERS)
def test_every_thread_is_there_with_its_waits_and_lines(compiler, mpi):
    trace_scene("relay", compiler, mpi)
    rows = rows_of()
    result = check_against_the_report(rows)
    first, second = line_of("first region"), line_of("second region")
    idle = ("omp idle", None)
    for worker in rows["thread", 0, 1], rows["thread", 1, 1]:
        expected = [idle, ("omp parallel", first), idle, ("omp parallel", second), idle]
        assert [(span.name, span.line) for span in worker.events] == expected
        assert worker.events[-1].end == pytest.approx(worker.end, abs=1e-6)
    (send,) = [span for span in rows["thread", 0, 0].events if span.name == "MPI_Send"]
    assert (send.line, send.message) == (line_of("send"), (1, -1, 48))
    longest = max(threads(rows), key=lambda row: row.end - row.begin)
    assert (longest.begin, longest.end) == pytest.approx((0, result["run"]["seconds"]), abs=1e-4)
    (outer,), (overlapping,) = (rows["regions", 0, depth].events for depth in (0, 1))
    assert (outer.name, overlapping.name) == ("first", "second")
    assert outer.begin < overlapping.begin < outer.end < send.begin < overlapping.end


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_critical_path_goes_from_thread_to_thread(compiler):
    trace_scene("relay", compiler, MPICH)
    pieces = sorted(
        (span.begin, span.end - span.begin, (row.rank, row.number))
        for row in threads(rows_of())
        for span in row.path
    )
    assert all(a[0] + a[1] <= b[0] + 1e-4 for a, b in zip(pieces, pieces[1:]))
    with comparing_times():
        assert [at for _, length, at in pieces if length > 0.02] == [(0, 1), (0, 0), (1, 1), (1, 0)]
        length = report("out")["model"]["critical_path_seconds"]
        assert sum(piece[1] for piece in pieces) == pytest.approx(length, rel=0.03)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_tasks_and_locks_without_mpi(compiler):
    trace_scene("constructs", compiler)
    rows = rows_of()
    check_against_the_report(rows)
    names = {span.name for row in threads(rows) for span in row.events}
    assert names == {f"omp {word}" for word in "parallel critical barrier taskwait idle".split()}


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("scene", ["untied", "own-threads", "interrupted"])
def test_only_useful_time_is_shown_as_useful(compiler, scene):
    trace_scene(scene, compiler, flags=["-finstrument-functions"] * (scene == "interrupted"))
    check_against_the_report(rows_of())


@pytest.mark.parametrize("scene", ["callback", "stopped-by-worker"])
def test_a_call_keeps_its_time_whatever_happens_during_it(scene):
    trace_scene(scene, mpi=MPICH, flags=["-finstrument-functions"] * (scene == "callback"))
    check_against_the_report(rows_of())


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    "scene, ranks",
    [("started-in-region", 1), ("started-in-region", 2), ("started-before-tasks", 1)],
)
def test_mpi_may_start_inside_a_parallel_region(compiler, scene, ranks):
    trace_scene(scene, compiler, MPICH, ranks)
    rows = rows_of()
    result = check_against_the_report(rows)
    for worker in (row for row in threads(rows) if row.number):
        assert [span.name for span in worker.events[-2:]] == ["omp parallel", "omp idle"]
    waited = sum(
        each["threads"] * each["seconds"] - each["useful_seconds"] for each in result["ranks"]
    )
    with comparing_times():
        assert result["run"]["threads"] == 3 * ranks
        assert sum(site["seconds"] for site in result["sites"]) == pytest.approx(waited, abs=0.002)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_no_worker_idles_while_its_leader_is_in_a_region_that_is_older_than_mpi(compiler):
    trace_scene("started-in-region", compiler, MPICH, 1, flags=["-finstrument-functions"])
    (work,) = [each for each in report("out")["functions"] if each["name"] == "work"]
    with comparing_times():
        # Both workers idle for the one step after the region.
        assert work["idle_worker_seconds"] == pytest.approx(2 * 0.03, abs=0.02)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_measuring_may_start_inside_a_parallel_region(compiler):
    trace_scene("resumed-in-region", compiler, MPICH, ranks=1)
    rows = rows_of()
    check_against_the_report(rows)
    for worker in rows["thread", 0, 1], rows["thread", 0, 2]:
        assert [span.name for span in worker.events].count("omp parallel") == 2


def test_a_thread_that_is_met_while_time_stands_still_keeps_its_earlier_work():
    trace_scene("met-while-stopped", mpi=MPICH, ranks=1)
    assert check_against_the_report(rows_of())["run"]["threads"] == 2


@pytest.mark.parametrize("compiler", COMPILERS)
def test_new_workers_go_on_where_others_have_ended(compiler):
    trace_scene("nested", compiler)
    rows = threads(rows_of())
    # libgomp starts two new ones in each of the three rounds, and one may not have ended in time.
    assert 4 <= len(rows) < 8 and not any(row.is_shared for row in rows)
    assert sum(map(useful_seconds, rows)) == pytest.approx(
        report("out")["model"]["ladder_seconds"][0], abs=0.002
    )


def test_a_handler_may_finish_mpi_in_the_midst_of_a_region_call():
    for attempt in range(4):
        trace_scene("finished-by-signal", mpi=MPICH, ranks=1, directory=f"out{attempt}")
        assert report(f"out{attempt}")["run"]["complete"]


def test_a_program_that_never_starts_its_mpi_has_a_trace():
    program = build_hybrid(MPICH, "gcc", SOURCE, "-DWITH_MPI")
    run(WATTPATH, "run", "--trace", "-o", "out", program, "without", "MPI", env=PASSIVE)
    check_against_the_report(rows_of())


def test_several_processes_that_never_start_their_mpi_say_that_they_have_no_trace():
    program = build_hybrid(MPICH, "gcc", SOURCE, "-DWITH_MPI")
    MPICH.run(2, WATTPATH, "run", "--trace", "-o", "out", program, "without", "MPI", env=PASSIVE)
    assert "The trace is empty" in str(report("out")["notes"])


def test_a_job_without_mpi_gives_way_with_its_trace_and_its_note():
    pytest.importorskip("mpi4py")
    script = """import ctypes
ctypes.CDLL(None).wattpath_region_mark(b"early", ctypes.c_size_t(5), 1)
from mpi4py import MPI
MPI.COMM_WORLD.Barrier()"""
    OPENMPI.profile(2, "out", sys.executable, "-c", script, options=["--trace"])
    rows = rows_of()
    for number in 0, 1:
        assert "MPI_Barrier" in [span.name for span in rows["thread", number, 0].events]
        assert [span.name for span in rows["regions", number, 0].events] == ["early"]
    assert not list(Path("out").glob("job-*")) and "covers only" not in str(report("out")["notes"])


def test_stop_markers_lengthen_the_axis_and_are_no_useful_time():
    trace_scene("paused", mpi=MPICH, ranks=1)
    rows, times = rows_of(), report("out")["run"]
    (stop,) = rows["stops", 0, 0].events
    assert stop.end - stop.begin == pytest.approx(times["stopped_seconds"], abs=1e-6)
    assert times["stopped_seconds"] >= 0.09
    for row in threads(rows):
        assert row.end == pytest.approx(times["seconds"] + times["stopped_seconds"], abs=1e-6)
        assert [span.name for span in row.events].count("omp parallel") == (2 if row.number else 4)
        assert all(span.end <= stop.begin or span.begin >= stop.end for span in row.path)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_killed_job_ends_with_the_barrier_that_it_is_stuck_in(compiler):
    tool = [WATTPATH, "run", "--trace", "--quiet", "-o", "out", "--"]
    command = [*tool, build(compiler, SOURCE), "stuck"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        job.send_signal(signal.SIGTERM)
    main, worker = threads(rows_of())
    last = worker.events[-1]
    assert (last.name, last.line) == ("omp barrier (unfinished)", line_of("stuck"))
    assert main.end >= 0.06


def test_a_trace_of_the_last_release_has_a_timeline():
    rows = threads(rows_of(ROOT / "tests" / "fixtures" / "trace-1"))
    assert rows and all(row.events and row.begin == 0 and not row.path for row in rows)


def power(*nodes):
    write_run([[MEASURED, *records, *rank(index, [5])] for index, records in enumerate(nodes)])
    steps = report("out")["power"]
    at = [next(step for step in steps if step["end_seconds"] > time) for time in (1, 5, 9)]
    return [(step["watts"] and round(step["watts"]), step["at_least"]) for step in at]


def intervals(*triples):
    return [("power", a * SECOND, b * SECOND, joules * JOULE) for a, b, joules in triples]


def gap(begin, seconds, spells=1):
    return ("gap", "package-0", "was frozen", 1, begin * SECOND, seconds * SECOND, spells)


def test_power_without_samples_is_unknown_and_not_zero():
    frozen = [gap(3, 4), *intervals((0, 3, 30), (3, 8, 10), (8, 10, 20))]
    assert power(frozen) == [(10, False), (None, False), (10, False)]
    assert power(frozen, intervals((0, 10, 70))) == [(17, False), (7, True), (17, False)]


def test_power_with_a_counter_missing_is_a_lower_bound():
    course = intervals((0, 3, 30), (3, 5, 10), (5, 7, 10), (7, 10, 30))
    assert power([gap(3, 4), *course]) == [(10, False), (5, True), (10, False)]
    assert power([gap(3, 2, spells=2), *course]) == [(10, False), (5, True), (10, True)]
