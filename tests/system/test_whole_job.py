"""The total covers start-up, exit and all steps of a script, and the cost and compare use it."""

import json
import os
import re
import shutil
import time
from pathlib import Path

import pytest
from fake_sysfs import FakeSysfs
from harness import LIBRARIES, MPICH, ROOT, WATTPATH, run
from report_schema import checked_report
from timing import comparing_times


def hot_or_not(_):
    return 300 if Path("hot").exists() else 100


def metered(*command):
    """Gives the process, and the seconds and joules from its start to its end."""
    with FakeSysfs("sys") as sysfs:
        package = sysfs.zone("intel-rapl:0", "package-0", hot_or_not, range_joules=1000)
        begin = time.monotonic()
        process = run(*command, env=sysfs.environment)
        end = time.monotonic()
    return process, end - begin, package.joules_between(begin, end)


def assert_total(result, seconds, joules):
    energy = result["energy"]
    assert energy["measured"] and not energy["at_least"]
    with comparing_times():
        # The test's own clock also sees the launcher, or the making of the report.
        unseen = seconds - result["run"]["whole_seconds"]
        assert 0 < unseen < 0.25
        assert energy["total_joules"] == pytest.approx(joules - 100 * unseen, rel=0.04)
        assert energy["extrapolated_joules"] < 0.02 * joules


@pytest.mark.parametrize("way", ["inside", "around", "preloaded"])
def test_start_up_and_exit_are_measured(way):
    tool, launcher = [WATTPATH, "run", "-o", "out"], MPICH.launcher(2)
    preload = ["env", f"LD_PRELOAD={LIBRARIES / 'libwattpath.so'}", "WATTPATH_OUTPUT=out"]
    words = {"inside": launcher + tool, "around": tool + launcher, "preloaded": launcher + preload}
    _, seconds, joules = metered(*words[way], MPICH.compile("long_edges.c"), 400, 400, 500)
    result = checked_report("out")
    assert result["run"]["whole_seconds"] > 1.3
    assert_total(result, seconds, joules)
    with comparing_times():
        assert result["run"]["seconds"] == pytest.approx(0.4, abs=0.05)
        assert result["energy"]["joules"] == pytest.approx(120, rel=0.1)


@pytest.mark.parametrize("node", ["", "WATTPATH_NODE_NAME=other"], ids=["here", "elsewhere"])
def test_a_script_has_one_total_which_the_cost_and_compare_use(node):
    job = " ".join(map(str, [node, *MPICH.launcher(2), MPICH.compile("long_edges.c"), 0, 300, 0]))
    script = f"sleep 0.5; {job}; sleep 0.5; {job}; sleep 0.5"
    tariff = ["--price", 3.6e6, "--carbon", 7.2e5]
    process, seconds, joules = metered(WATTPATH, "run", "-o", "out", *tariff, "sh", "-c", script)
    assert re.search(r"Time +[\d.]+ s for 2 steps", process.stderr)
    result = json.loads(run(WATTPATH, "report", "--json", *tariff, "out").stdout)
    total = result["energy"]["total_joules"]
    assert result["run"]["jobs"] == 2 and result["run"]["whole_seconds"] > 2.1
    with comparing_times():
        # Between jobs elsewhere, the power is known as its mean over a quarter of a second.
        assert total == pytest.approx(joules, rel=0.15 if node else 0.05)
        assert result["run"]["whole_seconds"] == pytest.approx(seconds, abs=0.25)
    assert [result["cost"]["money"], result["cost"]["co2_grams"]] == pytest.approx(
        [total, total / 5]
    )
    second = checked_report("out/job-2")
    assert second["run"]["jobs"] == 1 and second["energy"]["total_joules"] < total / 2

    runs = json.loads(run(WATTPATH, "compare", "--json", "out", "out/job-2").stdout)["runs"]
    assert [each["joules"] for each in runs] == pytest.approx(
        [total, second["energy"]["total_joules"]]
    )
    assert runs[0]["energy_delay"] == pytest.approx(total * result["run"]["whole_seconds"])

    old = shutil.copytree(ROOT / "tests" / "fixtures" / "format-1", "old")
    process = run(WATTPATH, "compare", "--json", "--max-time", "1e9", "out", old)
    assert "too old to hold a total" in process.stderr
    assert json.loads(process.stdout)["runs"][0]["joules"] == pytest.approx(
        result["energy"]["joules"] + second["energy"]["joules"]
    )

    Path("out/job-2/node-0.wattpath").write_text("damaged")
    assert checked_report("out")["energy"]["at_least"]


def test_an_edge_that_no_sensor_covers_is_extrapolated_and_labelled():
    with FakeSysfs("sys") as sysfs:
        sysfs.write("class/hwmon/hwmon0/name", "power_meter")
        sysfs.write("class/hwmon/hwmon0/device/power1_average", 200 * 10**6)
        program = MPICH.compile("long_edges.c"), 400, 500, 400
        elsewhere = ["env", "WATTPATH_NODE_NAME=other"]
        process, _ = MPICH.profile(1, "out", *elsewhere, *program, env=sysfs.environment)
    result = checked_report("out")
    energy, said = result["energy"], " ".join(process.stderr.split())
    assert energy["measured"] and energy["extrapolated_joules"] > 100
    assert "of the total is extrapolated" in said and "is estimated from CPU time" in said
    with comparing_times():
        assert energy["joules"] == pytest.approx(200 * result["run"]["seconds"], rel=0.05)
        assert energy["total_joules"] == pytest.approx(
            200 * result["run"]["whole_seconds"], rel=0.1
        )


def test_the_estimate_covers_the_edges_and_gives_a_range():
    process, _ = MPICH.profile(1, "out", MPICH.compile("long_edges.c"), 300, 300, 300, "burn")
    result = checked_report("out")
    least, most = result["energy"]["total_joules_range"]
    assert least < result["energy"]["total_joules"] < most
    assert re.search(r"Energy +[\d.]+ J estimated \([\d.]+ m?J to [\d.]+ J;", process.stderr)
    with comparing_times():
        assert result["energy"]["total_joules"] == pytest.approx(6 * 0.9, rel=0.15)


@pytest.mark.parametrize("program", ["mpi", "other"])
def test_two_hardware_threads_are_estimated_as_one_core(program):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    tool = [WATTPATH, "run", "-o", "out", "--idle-watts", 2, "--busy-watts", 6]
    burner = [MPICH.compile("long_edges.c"), 0, 600, 0, "burn"]
    script = "timeout 0.6 yes >/dev/null & timeout 0.6 yes >/dev/null; wait"
    words = (
        [*MPICH.launcher(2), *tool, *burner] if program == "mpi" else [*tool, "sh", "-c", script]
    )
    with FakeSysfs("sys") as sysfs:
        for cpu in cpus:
            path = f"devices/system/cpu/cpu{cpu}/topology/thread_siblings_list"
            sysfs.write(path, ",".join(map(str, cpus)))
        run("taskset", "-c", ",".join(map(str, cpus)), *words, env=sysfs.environment)
    result = checked_report("out")
    with comparing_times():
        assert result["energy"]["joules"] == pytest.approx(6 * result["run"]["seconds"], rel=0.08)


def test_work_beside_a_job_is_in_the_total():
    script = 'timeout 0.7 yes >/dev/null & "$0" 0 600 0; wait'
    run(WATTPATH, "run", "-o", "out", "sh", "-c", script, MPICH.compile("long_edges.c"))
    with comparing_times():
        assert checked_report("out")["energy"]["total_joules"] > 0.85 * 6 * 0.7


def test_a_first_step_that_saves_nothing_leaves_a_lower_bound():
    script = '"$0" 0 9000 0 & while [ ! -e hot ]; do sleep 0.01; done; kill -9 $!; "$0" 0 300 0'
    run(WATTPATH, "run", "-o", "out", "sh", "-c", script, MPICH.compile("long_edges.c"))
    energy, second = (checked_report(each)["energy"] for each in ("out", "out/job-2"))
    assert energy["at_least"] and energy["total_joules"] > second["total_joules"] > 0


def test_inside_a_launcher_what_other_ranks_may_hide_is_labelled():
    program = MPICH.compile("long_edges.c")
    process, _ = MPICH.profile(2, "late", program, 0, 0, 900)
    with comparing_times():
        assert re.search(r"Energy +at least", process.stderr)
    assert not checked_report("late")["energy"]["at_least"]
    _, result = MPICH.profile(2, "wrapped", "sh", "-c", 'sleep 0.7; "$0" 0 0 0', program)
    assert result["energy"]["at_least"] and "only rank 0's processes" in str(result["notes"])
