"""Jobs that a real Slurm ends at their time limit."""

import json

import pytest
from harness import MPICH, OPENMPI, WATTPATH, run
from report_schema import checked_report
from slurm_cluster import running_cluster

PLUGINS = {OPENMPI: "pmix", MPICH: "pmi2"}


def test_a_job_that_reaches_its_time_limit_reports_its_load_balance():
    """Slurm looks at limits twice a minute, so one job for each MPI runs at the same time."""
    with running_cluster() as cluster:
        jobs = {}
        for mpi, plugin in PLUGINS.items():
            program = cluster.visible(mpi.compile("mpi/two_to_one.c"))
            step = f"srun --mpi={plugin} {cluster.visible(WATTPATH)} run -o {mpi.name} {program}"
            options = ("--parsable", "-N2", "-n2", "--time=5", f"--output={mpi.name}.log")
            jobs[mpi] = cluster.run("sbatch", *options, f"--wrap={step}").stdout.strip()

        def state(mpi):
            text = run(WATTPATH, "status", "--json", cluster.work / mpi.name, status=None).stdout
            return json.loads(text or "{}")

        cluster.wait_until(lambda: all(state(mpi).get("lately") for mpi in jobs), "status shows")
        for mpi, job in jobs.items():
            assert state(mpi)["state"] == "running" and state(mpi)["run"]["job_id"] == job
            cluster.run("scontrol", "update", f"JobId={job}", "EndTime=now+3")
        cluster.wait_until(cluster.is_idle, "the jobs have reached their limits", 120)

        for mpi in jobs:
            assert "DUE TO TIME LIMIT" in (cluster.work / f"{mpi.name}.log").read_text()
            saved = checked_report(cluster.work / mpi.name)
            assert saved["run"]["partial"] and saved["run"]["nodes"] == 2
            assert saved["efficiency"]["time"]["load_balance"] == pytest.approx(0.75, abs=0.02)
            assert "extra_part" in [spot["name"] for spot in saved["hotspots"]]
