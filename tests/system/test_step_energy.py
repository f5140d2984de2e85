"""The tasks of a step without MPI each meter themselves, and get the node's joules once."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from fake_sysfs import FakeSysfs
from harness import WATTPATH, run
from report_schema import checked_report
from timing import comparing_times

BURN = "import time\nend = time.monotonic() + 1.5\nwhile time.monotonic() < end: pass"
STEP = {
    "SLURM_JOB_ID": 7,
    "SLURM_STEP_ID": 0,
    "SLURM_STEP_NUM_TASKS": 3,
    "SLURM_GTIDS": "0,1,2",
    "SLURM_NODEID": 0,
}


def test_three_unequal_tasks_on_a_node_of_their_own():
    programs = [["sleep", 0.5], [sys.executable, "-c", BURN], ["sleep", 2.5]]
    with FakeSysfs("sys") as sysfs, ThreadPoolExecutor() as pool:
        sysfs.zone("intel-rapl:0", "package-0", 100)

        def task(rank):
            env = {**sysfs.environment, **STEP, "SLURM_PROCID": rank, "SLURM_LOCALID": rank}
            return run(WATTPATH, "run", "-o", "out", *programs[rank], env=env).stderr

        assert "".join(pool.map(task, range(3))).count("-- wattpath") == 1
    result = checked_report("out")
    assert result["run"]["complete"] and result["run"]["nodes"] == len(result["nodes"]) == 1
    assert len(result["counters"]) == 1 and result["energy"]["measured"]
    with comparing_times():
        watts = result["energy"]["total_joules"] / result["run"]["whole_seconds"]
        assert watts == pytest.approx(100, rel=0.1)
