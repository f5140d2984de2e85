"""Whole runs against a made-up /sys tree, whose true energy is known."""

import os
import re
from pathlib import Path

import pytest
from fake_sysfs import FakeSysfs
from timing import comparing_times
from harness import OPENMPI, WATTPATH, need, report, run


def read_work(rank):
    lines = Path(f"times-{rank}").read_text().splitlines()
    return [tuple(map(float, line.split())) for line in lines]


def ladder_on_paper(work, joules_between):
    """Rungs 0, 2, 4 and 6 in joules, from each rank's spells of work between barriers."""
    begin, end = min(spells[0][0] for spells in work), max(spells[-1][1] for spells in work)
    lengths = [[stop - start for start, stop in spells] for spells in work]
    longest_rank = max(map(sum, lengths))
    critical_path = sum(map(max, zip(*lengths)))
    share = joules_between(begin, end) / len(work)
    ladder = [0.0] * 4
    for spells, useful in zip(work, map(sum, lengths)):
        useful_joules = sum(joules_between(*spell) for spell in spells) / len(work)
        waiting_watts = (share - useful_joules) / (end - begin - useful)
        for k, rung in enumerate([useful, longest_rank, critical_path, end - begin]):
            ladder[k] += useful_joules + (rung - useful) * waiting_watts
    return ladder


def test_changing_power_with_wraps_and_overlapping_zones(mpi):
    def package_watts(_):
        return 200 if Path("hot").exists() else 20

    program = mpi.compile("heated_phases.c")
    with FakeSysfs("sys") as sysfs:
        wraps = {"range_joules": 90, "start_joules": 60}
        package = sysfs.zone("intel-rapl:0", "package-0", package_watts, **wraps)
        sysfs.zone("intel-rapl-mmio:0", "package-0", package_watts, **wraps)
        sysfs.zone("intel-rapl:0:0", "core", lambda at: 0.7 * package_watts(at))
        dram = sysfs.zone("intel-rapl:0:1", "dram", 5)
        sysfs.zone("intel-rapl:1", "psys", 300)
        sysfs.zone("intel-rapl:2", "package-1", 50)
        process, result = mpi.profile(2, "out", program, env=sysfs.environment)

    useful, balanced, chained, total = ladder_on_paper(
        [read_work(0), read_work(1)],
        lambda *span: package.joules_between(*span) + dram.joules_between(*span),
    )
    assert total > 2 * wraps["range_joules"]
    assert result["energy"]["measured"] and not result["energy"]["at_least"]
    with comparing_times():
        assert result["energy"]["joules"] == pytest.approx(total, rel=0.02)
        assert result["energy"]["useful_joules"] == pytest.approx(useful, abs=0.02 * total)
    expected = {
        "parallel": useful / total,
        "load_balance": useful / balanced,
        "communication": balanced / total,
        "serialisation": balanced / chained,
        "transfer": chained / total,
    }
    factors = result["efficiency"]["energy"]
    with comparing_times():
        assert {key: factors[key] for key in expected} == pytest.approx(expected, abs=0.02)
        # Otherwise a copy of the time factors would pass.
        assert max(abs(factors[key] - result["efficiency"]["time"][key]) for key in expected) > 0.04

    counted = {counter["name"] for counter in result["counters"] if counter["counted_joules"]}
    beside = {counter["name"] for counter in result["counters"] if counter["beside_joules"]}
    assert (counted, beside) == ({"package-0", "package-0/dram"}, {"psys", "package-1"})
    assert "estimated" not in process.stderr


def test_a_frozen_counter_is_a_gap():
    program = OPENMPI.compile("heated_phases.c")
    with FakeSysfs("sys") as sysfs:
        sysfs.zone("intel-rapl:0", "package-0", lambda _: 0 if Path("hot").exists() else 100)
        process, result = OPENMPI.profile(2, "out", program, env=sysfs.environment)
    assert result["energy"]["measured"] and result["energy"]["at_least"]
    [gap] = result["gaps"]
    assert (gap["counter"], gap["reason"]) == ("package-0", "was frozen")
    with comparing_times():
        assert gap["seconds"] == pytest.approx(0.9, abs=0.3)
    assert re.search(r"Energy +at least", process.stderr)


def test_a_program_without_mpi_is_metered_from_outside():
    with FakeSysfs("sys") as sysfs:
        sysfs.zone("intel-rapl:0", "package-0", 100)
        run(WATTPATH, "run", "-o", "out", "sleep", "1", env=sysfs.environment)
    result = report("out")
    assert result["energy"]["measured"]
    with comparing_times():
        assert result["energy"]["joules"] == pytest.approx(100 * result["run"]["seconds"], rel=0.1)


def test_without_a_sensor_energy_is_estimated_from_the_given_watts():
    Path("sys").mkdir()
    options = ["--sysfs", "sys", "--idle-watts", "10", "--busy-watts", "10"]
    process, result = OPENMPI.profile(1, "out", OPENMPI.compile("heated_phases.c"), options=options)
    assert result["energy"]["measured"] is False
    with comparing_times():
        assert result["energy"]["joules"] == pytest.approx(10 * result["run"]["seconds"], rel=0.05)
    assert re.search(r"Energy +[\d.]+ J estimated", process.stderr)


def bound_by_permissions():
    """What goes in front of a command so that file permissions hold for it, even under root."""
    if os.geteuid() != 0:
        return []
    dropped = "-dac_override,-dac_read_search"
    prefix = [need("setpriv"), f"--bounding-set={dropped}", f"--inh-caps={dropped}"]
    if run(*prefix, "true", status=None).returncode != 0:
        pytest.skip("root cannot give up its right to read every file")
    return prefix


@pytest.mark.parametrize("command", ["sensors", "run without MPI", "run with MPI"])
def test_forbidden_rapl_comes_with_advice_for_the_administrator(command):
    words = {
        "sensors": [WATTPATH, "sensors"],
        "run without MPI": [WATTPATH, "run", "true"],
        "run with MPI": [*OPENMPI.launcher(2), WATTPATH, "run", OPENMPI.compile("greeter.c")],
    }[command]
    with FakeSysfs("sys") as sysfs:
        sysfs.zone("intel-rapl:0", "package-0", 100).path.chmod(0)
        process = run(*bound_by_permissions(), *words, env=sysfs.environment)
    text = " ".join((process.stdout + process.stderr).split())
    assert text.count("An administrator can allow it with 'chmod a+r") == 1
    assert "estimated" in text and "J measured" not in text
