"""wattpath as a host of Score-P metric plugins."""

import os
from pathlib import Path

import openmp_builds
import pytest
from fake_sysfs import FakeSysfs
from harness import OPENMPI, WATTPATH, compile_program, report, run
from mpi_jobs import profile
from sensor_nodes import stand_in
from timing import comparing_times

THREAD, PROCESS, HOST, ONCE = range(4)
STRICTLY_SYNC, SYNC, ASYNC_EVENT, ASYNC = range(4)


def probe(metrics="*", **variables):
    chosen = {"SCOREP_METRIC_PLUGINS": "probe", "SCOREP_METRIC_PROBE": metrics}
    return {**stand_in("plugin", "libprobe.so"), **chosen, **variables}


def measure(nodes, *sleeps_ms, **arguments):
    return profile(OPENMPI, nodes, OPENMPI.compile("sleeper.c"), *sleeps_ms, **arguments)


def calls():
    return Path("calls").read_text().split()


@pytest.mark.parametrize(
    "scope, delivery, ranks",
    [
        (THREAD, STRICTLY_SYNC, [0, 1, 2]),
        (PROCESS, SYNC, [0, 1, 2]),
        (HOST, ASYNC_EVENT, [0, 2]),
        (HOST, ASYNC, [0, 2]),
        (ONCE, ASYNC, [0]),
    ],
)
def test_each_kind_of_plugin(scope, delivery, ranks):
    process, measured = measure("aab", 500, env=probe(SCOPE=scope, DELIVERY=delivery))
    found = {
        (m["name"], m["rank"]): (m["mean"] or m["total"], m["unit"]) for m in measured["metrics"]
    }
    assert len(found) == len(measured["metrics"]) == 3 * len(ranks)
    for rank in ranks:
        assert found["power", rank] == (pytest.approx(80), "W")
        joules, unit = found["energy", rank]
        assert unit == "J"
        with comparing_times():
            assert joules == pytest.approx(80 * measured["run"]["seconds"], rel=0.1)
        assert found["<cold>", rank] == (pytest.approx(-6), "#")
    assert (calls().count("initialize"), calls().count("finalize")) == (3, 3)
    assert calls().count("begin_mpp") == calls().count("end") == len(ranks)
    assert "Metrics of plugins" in process.stderr


def test_the_order_of_calls_around_a_program_without_mpi():
    env = probe(
        "power; energy;power", SCOREP_METRIC_PLUGINS="probe; probe", SCOREP_METRIC_PLUGINS_SEP=";"
    )
    run(WATTPATH, "run", "-o", "out", "sleep", 0.1, env=env)
    assert calls() == ["initialize", "add_counter", "add_counter", "begin", "end", "finalize"]
    assert [metric["name"] for metric in report("out")["metrics"]] == ["power", "energy"]


@openmp_builds.needs_ompt
def test_in_an_openmp_program():
    program = openmp_builds.build("clang", "openmp_places.c")
    process, measured = openmp_builds.profile(program, env=probe("power", SCOPE=PROCESS))
    assert [metric["mean"] for metric in measured["metrics"]] == [pytest.approx(80)]
    assert "wattpath:" not in process.stderr


def test_a_plugin_that_fails_costs_one_warning():
    env = probe(SCOREP_METRIC_PLUGINS="absent,probe", STAND_IN="broken")
    process, measured = measure("aab", env=env)
    assert process.stderr.count("plugin absent is not used: libabsent.so") == 1
    assert process.stderr.count("plugin probe is not used: it did not start") == 1
    assert calls().count("finalize") == 3 and not measured["metrics"]


@pytest.mark.parametrize("metric", ["power", "Energy"])
@pytest.mark.parametrize("delivery", [SYNC, ASYNC])
def test_a_metric_as_the_source_of_energy(metric, delivery):
    with FakeSysfs("sys") as sysfs:
        sysfs.zone("intel-rapl:0", "package-0", 30)
        env = probe(DELIVERY=delivery, **sysfs.environment)
        process, measured = measure("aa", 1000, 500, env=env, options=["--energy-metric", metric])
    seconds, energy = measured["run"]["seconds"], measured["energy"]
    assert energy["measured"] and not energy["at_least"]
    with comparing_times():
        assert energy["joules"] == pytest.approx(80 * seconds, rel=0.02)
        assert measured["efficiency"]["energy"]["load_balance"] == pytest.approx(0.75, abs=0.02)
        assert measured["counters"][0]["beside_joules"] == pytest.approx(30 * seconds, rel=0.05)
    assert f"Energy is that of the metric {metric.lower()}." in measured["notes"]


def test_missing_samples_of_the_source_are_a_gap():
    _, measured = measure(
        "aa", 1500, env=probe(STAND_IN="gap"), options=["--energy-metric", "power"]
    )
    (gap,) = measured["gaps"]
    assert gap["counter"] == "power" and measured["energy"]["at_least"]
    with comparing_times():
        assert gap["seconds"] == pytest.approx(0.5, abs=0.02)
        assert measured["energy"]["joules"] == pytest.approx(80, rel=0.05)


@pytest.mark.parametrize(
    "nodes, scope, metric, reason",
    [
        ("aa", HOST, "watts", "no plugin has it"),
        ("aa", HOST, "<cold>", "neither of power nor of energy"),
        ("aa", PROCESS, "power", "of one process"),
        ("ab", ONCE, "power", "several nodes"),
    ],
)
def test_a_metric_that_cannot_be_the_source(nodes, scope, metric, reason):
    env = probe(SCOPE=scope, **FakeSysfs("sys").environment)
    _, measured = measure(nodes, 100, env=env, options=["--energy-metric", metric])
    assert not measured["energy"]["measured"]
    assert any(reason in note for note in measured["notes"])


def test_somebody_elses_plugin():
    """FILEPARSER_PLUGIN_DIRECTORY holds a build of score-p/scorep_plugin_fileparser."""
    variable = "FILEPARSER_PLUGIN_DIRECTORY"
    env = {
        "LD_LIBRARY_PATH": os.environ.get(variable) or pytest.skip(f"{variable} is not set"),
        "SCOREP_METRIC_PLUGINS": "fileparser_plugin",
        "SCOREP_METRIC_FILEPARSER_PLUGIN": "uptime:double@/proc/uptime+c=0;r=0;p",
        "SCOREP_METRIC_FILEPARSER_PLUGIN_PERIOD": 10000,
    }
    (metric,) = measure("aa", 500, env=env)[1]["metrics"]
    assert metric["samples"] > 10
    with comparing_times():
        assert metric["most"] - metric["least"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("with_mpi", [False, True])
def test_a_plugin_ends_before_its_destructors(with_mpi):
    if with_mpi:
        command = [*OPENMPI.launcher(1), OPENMPI.compile("mpi/endings.c"), "at-exit"]
    else:
        command = [compile_program("gcc", "functions/late.c", "-finstrument-functions")]
    run(WATTPATH, "run", "-o", "out", *command, env=probe("power", STAND_IN="statics"))
    assert calls()[calls().index("end") :][:3] == ["end", "finalize", "destructor"]
    assert report("out")["metrics"][0]["mean"] == pytest.approx(80)


def test_a_running_total_that_is_reset_or_frozen():
    tool = [WATTPATH, "run", "--energy-metric", "energy", "-o"]
    process = run(*tool, "reset", "sleep", 1, env=probe("energy", STAND_IN="reset"))
    with comparing_times():
        assert report("reset")["metrics"][0]["total"] == pytest.approx(80, rel=0.1)
    assert "fell at times" in process.stderr
    run(*tool, "frozen", "sleep", 1.3, env=probe("energy", STAND_IN="frozen"))
    assert report("frozen")["energy"]["at_least"]
    with comparing_times():
        assert report("frozen")["gaps"][0]["seconds"] == pytest.approx(0.7, abs=0.05)


@pytest.mark.parametrize("nodes", ["aa", "ab"])
def test_sites_regions_and_functions_get_the_joules_of_a_metric(nodes):
    program = OPENMPI.compile("regions.c", "-finstrument-functions")
    options = ["--energy-metric", "power"]
    _, measured = profile(OPENMPI, nodes, program, "phases", env=probe(), options=options)
    rank_watts = 80 * len(set(nodes)) / 2
    (whole,) = (region for region in measured["regions"] if region["name"] == "all")
    (main,) = (function for function in measured["functions"] if function["name"] == "main")
    site = measured["sites"][0]
    assert all(region["joules"] > 0 for region in measured["regions"])
    with comparing_times():
        assert whole["joules"] == pytest.approx(2 * rank_watts * whole["seconds"], rel=0.05)
        assert main["joules"] == pytest.approx(rank_watts * main["seconds"], rel=0.05)
        assert site["joules"] == pytest.approx(rank_watts * site["seconds"], rel=0.05)
