"""A sensor that is part of no figure brings neither a warning nor advice."""

from pathlib import Path

import pytest
from fake_sysfs import FakeSysfs
from harness import WATTPATH, report, run
from results_files import ESTIMATED, MEASURED, SECOND, hybrid_nodes, write_run
from sensor_nodes import TWO_SOCKETS, listing, stand_in
from test_energy import bound_by_permissions
from test_sensors import msr_devices, perf_events


def summary_of_a_run(env, prefix=()):
    process = run(*prefix, WATTPATH, "run", "-o", "out", "sleep", 0.05, env=env)
    return " ".join(process.stderr.split())


def test_a_frozen_sensor_beside_the_packages():
    with FakeSysfs("sys") as sysfs:
        sysfs.zone("intel-rapl:1", "psys", 0)
        assert "psys" not in summary_of_a_run(sysfs.environment)
    assert [gap["counter"] for gap in report("out")["gaps"]] == ["psys"]


@pytest.mark.parametrize(
    "energy, counter, shown, is_noted",
    [
        (MEASURED, "psys", "gpu-0", False),
        (MEASURED, "package-1", "psys", False),
        (MEASURED, "gpu-1/memory", "gpu-1", False),
        (ESTIMATED, "package-0", "psys", False),
        (MEASURED, "psys", "psys", True),
        (MEASURED, "gpu-10", "gpu-2", True),
    ],
)
def test_a_gap_is_noted_only_where_a_figure_has_it(energy, counter, shown, is_noted):
    nodes = hybrid_nodes(energy, energy)
    nodes[0].append(("gap", counter, "was frozen", 0, 0, SECOND, 1))
    nodes[1].append(("counter", shown, 0, 10**6))
    write_run(nodes)
    assert any(note.startswith("Gap") for note in report("out")["notes"]) == is_noted


@pytest.mark.parametrize(
    "events, is_advised", [({"energy-psys": 5}, False), ({"energy-pkg": 2}, True)]
)
def test_advice_needs_a_package_to_unlock(events, is_advised):
    sysfs = FakeSysfs("sys")
    sysfs.processor("Intel", 6, 0x55, TWO_SOCKETS[:2])
    perf_events(sysfs, "power", 20, events)
    msr_devices(2)
    Path("dev/cpu/0/msr").chmod(0)
    env = {**sysfs.environment, **stand_in("kernel"), "STAND_IN": "paranoid"}
    prefix = bound_by_permissions()
    for text in (summary_of_a_run(env, prefix), listing(env, prefix=prefix)[1]):
        assert ("perf_event_paranoid" in text) == ("administrator" in text) == is_advised


def test_no_advice_where_another_sensor_gives_the_packages():
    with FakeSysfs("sys") as sysfs:
        sysfs.processor("AMD", 0x19, 1, TWO_SOCKETS[:2])
        sysfs.zone("intel-rapl:0", "package-0", 100)
        perf_events(sysfs, "power", 20, {"energy-pkg": 2})
        perf_events(sysfs, "power_core", 21, {"energy-core": 1})
        env = {**sysfs.environment, **stand_in("kernel"), "STAND_IN": "paranoid"}
        assert "administrator" not in listing(env)[1] + summary_of_a_run(env)


def test_no_advice_on_a_meter_of_the_whole_node():
    sysfs = FakeSysfs("sys")
    sysfs.write("class/hwmon/hwmon0/name", "power_meter")
    sysfs.write("class/hwmon/hwmon0/device/power1_average", 300 * 10**6).chmod(0)
    text = summary_of_a_run(sysfs.environment, bound_by_permissions())
    assert "administrator" not in text and "Gap" not in text
