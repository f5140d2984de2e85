"""Shares of the useful time, and the excess on the critical path, that are known on paper."""

import signal
from pathlib import Path

import pytest
from fake_sysfs import FakeSysfs
from harness import MPICH, OPENMPI, WATTPATH, report
from mpitrace_files import place
from openmp_builds import build_hybrid, needs_ompt
from sampled import (
    OPTIMISED,
    POINTS,
    Spells,
    alone,
    bare,
    build,
    check_all,
    figure,
    hotspot,
    on_ranks,
    run_to_the_last_process,
    sampling,
    solver,
    total,
    verdict,
)
from timing import comparing_times

TEN_WATTS = ["--idle-watts", 10, "--busy-watts", 10]


def named(value):
    return getattr(value, "name", None)


def with_libomp(*values):
    return pytest.param(*values, marks=needs_ompt)


def check_blamed(process, measured, name, pattern):
    spells, found = Spells(), measured["verdict"]
    with comparing_times():
        assert found and name in verdict(process.stderr)
        assert (bare(found["name"]), found["pattern"]) == (name, pattern)
        assert found["activity"] == "computing"
        error = POINTS * total(spells.path)
        assert found["seconds"] == pytest.approx(spells.excess(name), abs=error)


# Any two of the five choices meet in some row.
@pytest.mark.parametrize(
    "language, mpi, nodes, engine, scene",
    [
        ("c", OPENMPI, "aa", "perf", "fixed"),
        ("c", MPICH, "ab", "timer", "moving"),
        ("cpp", OPENMPI, "ab", "perf", "moving"),
        ("cpp", MPICH, "aa", "timer", "fixed"),
        ("F90", OPENMPI, "aa", "timer", "moving"),
        ("F90", MPICH, "ab", "perf", "fixed"),
    ],
    ids=named,
)
def test_unbalanced_ranks(language, mpi, nodes, engine, scene):
    process, measured = on_ranks(mpi, nodes, language, scene, [*sampling(engine), *TEN_WATTS])
    assert measured["sampling"]["engine"] == engine
    spells = check_all(measured, f"solver.{language}")
    check_blamed(process, measured, "assemble", "one_rank" if scene == "fixed" else "ranks_in_turn")
    assemble = hotspot(measured, "assemble")
    with comparing_times():
        assert spells.excess("assemble") > 0.2 * total(spells.path)
        assert assemble["joules"] == pytest.approx(10 * assemble["seconds"], rel=0.05)
        assert assemble["excess_joules"] == pytest.approx(20 * assemble["excess_seconds"], rel=0.05)
        if scene == "moving":
            assert measured["efficiency"]["time"]["load_balance"] > 0.97
        else:
            assert "rank 1 " in verdict(process.stderr)


@pytest.mark.parametrize("mpi, engine", [(OPENMPI, "perf"), (MPICH, "timer")], ids=named)
def test_a_moving_imbalance_where_the_path_is_only_estimated(mpi, engine):
    process, measured = on_ranks(mpi, "ab", "c", "dense", sampling(engine))
    spells = Spells()
    with comparing_times():
        assert measured["sampling"]["path_estimated"]
        for name in ["assemble", "smooth"]:
            found = [figure(measured, name, key) for key in ("path_seconds", "excess_seconds")]
            expected = [spells.on_path(name), spells.excess(name)]
            assert found == pytest.approx(expected, abs=POINTS * total(spells.path)), name
    check_blamed(process, measured, "assemble", "ranks_in_turn")
    assert measured["verdict"]["estimated"]


@pytest.mark.parametrize(
    "language, compiler, waiting, engine, scene",
    [
        ("c", "gcc", "active", "timer", "fixed"),
        with_libomp("c", "clang", "passive", "perf", "moving"),
        ("cpp", "g++", "passive", "timer", "moving"),
        with_libomp("cpp", "clang++", "active", "timer", "fixed"),
        ("F90", "gfortran", "active", "perf", "moving"),
    ],
)
def test_unbalanced_threads(language, compiler, waiting, engine, scene):
    program = solver(compiler, language)
    process, measured = alone(program, scene, options=sampling(engine), waiting=waiting)
    assert measured["sampling"]["engine"] == engine
    check_all(measured, f"solver.{language}")
    check_blamed(process, measured, "assemble", "one_thread")


@pytest.mark.parametrize(
    "compiler, mpi, engine",
    [("gcc", None, "perf"), ("gcc", MPICH, "timer"), with_libomp("clang", OPENMPI, "perf")],
    ids=named,
)
def test_serial_code_between_parallel_regions(compiler, mpi, engine):
    if mpi:
        program = build_hybrid(mpi, compiler, "stacks/regions.c", *OPTIMISED, "-DWITH_MPI")
        process, measured = mpi.profile(1, "out", program, 120, options=sampling(engine))
    else:
        program = build("regions.c", "-fopenmp", compiler=compiler)
        process, measured = alone(program, 120, options=sampling(engine))
    check_all(measured, "regions.c")
    check_blamed(process, measured, "reorder", "serial_code")


@pytest.mark.parametrize("compiler, engine", [("gcc", "perf"), with_libomp("clang", "timer")])
def test_a_balanced_team_has_no_excess_though_only_one_thread_is_in_main(compiler, engine):
    program = build("regions.c", "-fopenmp", compiler=compiler)
    process, measured = alone(program, 0, options=sampling(engine))
    spells = check_all(measured, "regions.c")
    main = hotspot(measured, "main")
    worst = max(measured["hotspots"], key=lambda spot: spot["excess_seconds"])
    with comparing_times():
        assert max(main["excess_seconds"], worst["excess_seconds"]) < POINTS * total(spells.path)
        assert measured["verdict"] is None and not verdict(process.stderr)


@pytest.mark.parametrize("compiler", ["gcc", with_libomp("clang")])
@pytest.mark.parametrize(
    "scene, comment", [("serial", "serial"), ("callee", "serial"), ("critical", "critical")]
)
def test_the_verdict_names_the_line_that_was_waited_for(compiler, scene, comment):
    program = build("lines.c", "-fopenmp", compiler=compiler)
    _, measured = alone(program, scene, options=sampling("timer"), waiting="passive")
    with comparing_times():
        found = measured["verdict"]
        assert found and f"lines.c:{found['line']}" == place(comment, "stacks/lines.c")


def test_the_verdict_names_no_line_where_two_lead_to_one_parallel_region():
    program = build("lines.c", "-fopenmp", "-fno-optimize-sibling-calls")
    _, measured = alone(program, "twice", options=sampling("timer"), waiting="passive")
    with comparing_times():
        found = measured["verdict"]
        assert found and (found["name"], found["line"]) == ("twice", None)


def test_of_two_callers_of_one_function_the_unbalanced_one_is_blamed():
    process, measured = on_ranks(OPENMPI, "aa", "c", "shared", sampling("timer"))
    check_all(measured, "solver.c")
    check_blamed(process, measured, "boundary", "one_rank")


@pytest.mark.parametrize(
    "mpi, engine, start", [(OPENMPI, "timer", []), (MPICH, "perf", ["--stopped"])], ids=named
)
def test_time_between_markers_is_left_out(mpi, engine, start):
    _, measured = on_ranks(mpi, "aa", "c", "marked", [*sampling(engine), *start])
    check_all(measured, "solver.c")
    with comparing_times():
        assert figure(measured, "set_up", "inclusive_seconds") < 0.01


def test_joules_follow_the_power_of_each_phase():
    with FakeSysfs("sys") as sysfs:
        package = sysfs.zone(
            "intel-rapl:0", "package-0", lambda _: 200 if Path("hot").exists() else 20
        )
        options = [*sampling("timer"), "--interval", "10ms"]
        _, measured = on_ranks(MPICH, "a", "c", "heated", options, env=sysfs.environment)
    assert measured["energy"]["measured"]
    expected = {s.stack[-1]: package.joules_between(s.begin, s.end) for s in Spells().all}
    found = {name: hotspot(measured, name)["joules"] for name in expected}
    with comparing_times():
        assert expected["heat"] > 0.7 * sum(expected.values())
        assert found == pytest.approx(expected, abs=POINTS * sum(expected.values()))


def test_a_few_samples_give_no_verdict():
    process, measured = on_ranks(MPICH, "aa", "c", "brief", [])
    with comparing_times():
        assert measured["efficiency"]["time"]["load_balance"] < 0.7
        assert measured["sampling"]["engine"] and figure(measured, "assemble", "seconds") > 0
        assert measured["verdict"] is None and not verdict(process.stderr)


@pytest.mark.parametrize("mpi, engine", [(OPENMPI, "perf"), (MPICH, "timer")], ids=named)
def test_a_killed_job_has_the_hotspots_of_its_checkpoint(mpi, engine):
    tool = [WATTPATH, "run", "-o", "out", "--checkpoint", "50ms", *sampling(engine)]
    command = [*mpi.launcher(2), *tool, solver(mpi, "c"), "killed"]
    process, _ = run_to_the_last_process(*command, status=None)
    assert process.returncode not in (0, -signal.SIGALRM)
    measured, spells = report("out"), Spells()
    assert not measured["run"]["complete"] and measured["verdict"] is None
    for name in ("assemble", "smooth"):
        spot = hotspot(measured, name)
        assert spot["path_seconds"] is None and spot["excess_seconds"] is None
        with comparing_times():
            error = POINTS * total(spells.all)
            assert spot["seconds"] == pytest.approx(spells.inclusive(name), abs=error)
