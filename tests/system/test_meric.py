"""libmeric_plugin.so, in wattpath's own host and in Score-P."""

import csv
import io
from pathlib import Path

import pytest
import scorep
import sensor_nodes
from fake_sysfs import FakeSysfs
from harness import OPENMPI, WATTPATH, run
from mpi_jobs import profile
from timing import comparing_times
from sensor_nodes import MERIC, assert_watts, mean_watts, meric, stand_in


@pytest.fixture
def node():
    with FakeSysfs("sys") as sysfs:
        sensor_nodes.intel(sysfs)
        yield {**sysfs.environment, **stand_in("nvml", "libnvidia-ml.so.1")}


def complaints(process):
    return [line for line in process.stderr.splitlines() if line.startswith("wattpath:")]


def test_merics_spellings_and_totals(node):
    watts = {
        "RAPL:package_0": 100,
        "RAPL:PCKG_1": 200,
        "RAPL:MSR_PKG_ENERGY_STATUS_0": 100,
        "RAPL:RAM_1": 20,
        "RAPL:MSR_DRAM_ENERGY_STATUS_0": 20,
        "RAPL:TOTAL": 340,
        "NVML:1": 300,
        "NVML:GPU_0": 200,
        "TOTAL:TOTAL": 840,
    }
    process, measured = meric(node, " , ".join(watts) + ",", seconds=2)
    assert_watts(mean_watts(measured), watts, rel=0.06)
    with comparing_times():
        assert mean_watts(measured)["RAPL:TOTAL"] == pytest.approx(340, rel=0.02)
    assert not complaints(process)


def test_wildcards_take_neither_totals_nor_the_model(node):
    _, measured = meric(node, "rapl:package_*, *:dram_0", seconds=0.1)
    assert set(mean_watts(measured)) == {"RAPL:package_0", "RAPL:package_1", "RAPL:dram_0"}
    _, measured = meric(node, "*", seconds=0.1)
    assert len(measured["metrics"]) == 9
    assert set(mean_watts(meric(node, "*:TOTAL", 0.1)[1])) == {
        "RAPL:TOTAL",
        "NVML:TOTAL",
        "TOTAL:TOTAL",
    }


def test_the_model_only_by_name():
    watts = {"WATTPATH_IDLE_WATTS": 10, "WATTPATH_BUSY_WATTS": 10}
    sysfs = FakeSysfs("sys")
    sysfs.processor("Intel", 6, 0x55, sensor_nodes.TWO_SOCKETS)
    assert not meric(sysfs.environment, "TOTAL:TOTAL,*", seconds=0.1)[1]["metrics"]
    _, measured = meric({**sysfs.environment, **watts}, "MODEL:estimate")
    with comparing_times():
        assert mean_watts(measured)["MODEL:estimate"] >= 39


def test_domains(node):
    process, measured = meric(node, "TOTAL:TOTAL,NVML:0", DOMAINS="rapl, RAPI,")
    assert_watts(mean_watts(measured), {"TOTAL:TOTAL": 340}, rel=0.02)
    domain, counter = complaints(process)
    assert "'RAPI'" in domain
    assert "no counter 'NVML:0'. Known are RAPL:package_0, " in counter


@pytest.mark.parametrize(
    "settings, samples, warning",
    [
        ({}, 20, None),
        ({"INTERVAL_US": 100000}, 10, None),
        ({"INTERVAL_US": "20ms", "INTERVAL_MS": 500}, 50, None),
        ({"INTERVAL_MS": " 250\r"}, 4, None),
        ({"INTERVAL_MS": 20000}, 0, "for 20 ms, use SCOREP_METRIC_MERIC_PLUGIN_INTERVAL_US"),
        ({"INTERVAL_US": 0}, 20, "ignoring SCOREP_METRIC_MERIC_PLUGIN_INTERVAL_US=0"),
    ],
)
def test_intervals(node, settings, samples, warning):
    process, measured = meric(node, "RAPL:package_0", seconds=1.01, **settings)
    # How many intervals fit into the run, and how many of them the sampler slept through.
    with comparing_times():
        assert samples <= measured["metrics"][0]["samples"] <= samples + 1
    assert_watts(mean_watts(measured), {"RAPL:package_0": 100}, rel=0.02)
    assert [warning in line for line in complaints(process)] == [True] * bool(warning)


def test_wraps_are_seen_whatever_the_interval(node):
    _, measured = meric(node, "RAPL:package_0", seconds=3.2, INTERVAL_MS=5000)
    assert measured["metrics"][0]["samples"] == 1
    assert_watts(mean_watts(measured), {"RAPL:package_0": 100}, rel=0.02)


def test_verbose(node):
    assert "this node has RAPL:dram_1" in meric(node, "RAPL:TOTAL", 0.1, VERBOSE="Info")[0].stderr
    assert not complaints(meric(node, "RAPL:nothing", 0.1, VERBOSE="ERROR")[0])


def test_once_for_each_node_into_the_results_and_the_trace(node):
    env = {**node, "SCOREP_METRIC_PLUGINS": "meric_plugin", MERIC: "RAPL:package_0"}
    program = OPENMPI.compile("sleeper.c")
    _, measured = profile(OPENMPI, "aa", program, 1000, env=env, options=["--trace"])
    (metric,) = measured["metrics"]
    with comparing_times():
        assert metric["total"] == pytest.approx(100 * measured["run"]["seconds"], rel=0.02)
    (directory,) = Path().glob("results-*")
    table = csv.DictReader(io.StringIO(run(WATTPATH, "export", "--csv", "-", directory).stdout))
    traced = [row for row in table if row["name"] == "RAPL:package_0"]
    assert sum(float(row["value"]) for row in traced) == pytest.approx(metric["total"])
    with comparing_times():
        assert float(traced[-1]["end_s"]) == pytest.approx(1, abs=0.1)


def test_in_scorep_with_the_manuals_settings():
    program = scorep.build("mpicc.openmpi", "sleeper.c")
    settings = {MERIC: "RAPL:package_0", f"{MERIC}_DOMAINS": "RAPL,", f"{MERIC}_INTERVAL_MS": 20000}
    env = scorep.environment(SCOREP_METRIC_PLUGINS="meric_plugin", **settings, **scorep.TRACING)
    with FakeSysfs("sys") as sysfs:
        package = sysfs.zone(
            "intel-rapl:0", "package-0", lambda time: 100 + 50 * (time % 1 < 0.5), 400
        )
        for interval, least in [({}, 1), ({f"{MERIC}_INTERVAL_US": 20000}, 190)]:
            process = OPENMPI.run(
                2, program, 4000, 4000, env={**env, **sysfs.environment, **interval}
            )
            (values,) = scorep.samples().values()
            known = package.joules_between(*map(float, process.stdout.split()))
            print(f"{len(values)} samples, {sum(values):.1f} J of {known:.1f} J")
            with comparing_times():
                assert len(values) >= least and sum(values) == pytest.approx(known, rel=0.02)
            assert process.stderr.count("_INTERVAL_US") == (not interval)
