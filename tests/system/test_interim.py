"""A command without MPI or OpenMP is saved while it runs, and so outlives SIGKILL."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from fake_sysfs import FakeSysfs
from harness import OPENMPI, WATTPATH, compile_program, environment, run
from report_schema import checked_report
from running_jobs import wait_until
from test_unfinished import status, words

AWAIT_GO = "until [ -e go$SLURM_PROCID ]; do sleep 0.05; done"
OFTEN = ["--checkpoint", "100ms"]


@contextlib.contextmanager
def running(script, options=OFTEN, **env):
    command = [WATTPATH, "run", "-q", "-o", "out", *options, "sh", "-c", script]
    with subprocess.Popen(command, env=environment(**env), start_new_session=True) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def task(rank, script=AWAIT_GO):
    """One of the two tasks of a step, by the variables that srun would give it."""
    step = {"JOB_ID": 7, "STEP_ID": 0, "STEP_NUM_TASKS": 2, "GTIDS": "0,1", "NODEID": 0}
    step |= {"PROCID": rank, "LOCALID": rank}
    return running(script, **{f"SLURM_{name}": value for name, value in step.items()})


def has_saved(rank=0):
    return Path(f"out/node-{rank}.interim").exists()


def watts_lately():
    return (status()["lately"] or {}).get("watts") or 0


def files():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


def leftovers():
    return [name for name in files() if not name.endswith(".wattpath")]


def test_status_shows_the_power_so_far_and_lately():
    with FakeSysfs("sys") as sysfs:
        package = sysfs.zone("intel-rapl:0", "package-0", watts=100)
        with running(AWAIT_GO, ["--checkpoint", "1s"], **sysfs.environment) as process:
            wait_until(has_saved)
            package.watts = 300
            wait_until(lambda: 270 < watts_lately() < 330)
            now, text = status(), words("status", "out")
            Path("go").touch()
            assert process.wait(30) == 0
    assert now["state"] == "running" and now["energy_basis"] == "measured"
    assert 100 < now["so_far"]["watts"] < 300
    assert now["so_far"]["parallel_efficiency"] is None and "efficiency" not in text
    assert not leftovers()
    assert status()["state"] == "finished"


def test_a_killed_command_keeps_its_last_checkpoint_from_later_runs():
    with running(AWAIT_GO):
        wait_until(has_saved)
    saved, before = checked_report("out"), files()
    assert not saved["run"]["complete"] and saved["run"]["seconds"] > 0
    assert saved["energy"]["total_joules"] > 0 and saved["energy"]["at_least"]
    [listed] = json.loads(run(WATTPATH, "jobs", "--json", ".").stdout)["runs"]
    assert listed["total_joules"] == pytest.approx(saved["energy"]["total_joules"])

    assert "holds no trace" in run(WATTPATH, "export", "--csv", "-", "out", status=1).stderr
    assert "earlier run" in run(WATTPATH, "run", "-o", "out", "true", status=2).stderr
    run(WATTPATH, "run", "-o", "out", "true", env={"LSB_JOBID": 9})
    assert files() == before and checked_report("out-9")["run"]["complete"]


def test_a_command_that_ignores_sigterm_is_saved_then():
    script = f"trap '' TERM; touch ready; {AWAIT_GO}"
    with running(script, ["--checkpoint", "0"]) as process:
        wait_until(Path("ready").exists)
        assert not Path("out").exists()
        process.terminate()
        wait_until(has_saved)
    assert checked_report("out")["run"]["seconds"] > 0


def test_a_job_that_starts_later_takes_the_directory():
    job = " ".join(map(str, [*OPENMPI.launcher(2), OPENMPI.compile("greeter.c")]))
    with running(f"{AWAIT_GO}; {job}; rm go; {AWAIT_GO}") as process:
        wait_until(has_saved)
        Path("go").touch()
        wait_until(lambda: not has_saved() and not Path("go").exists())
        Path("go").touch()
        assert process.wait(30) == 0
    saved = checked_report("out")
    assert saved["run"]["complete"] and saved["run"]["ranks"] == 2
    assert not leftovers()


def test_a_killed_script_has_at_least_the_total_of_its_finished_job():
    program = compile_program("gcc", "openmp_once.c", "-fopenmp")
    with running(f"{program}; touch ran; {AWAIT_GO}"):
        mark = Path("out/run.interim")
        wait_until(lambda: Path("ran").exists() and mark.exists() and mark.read_text())
    saved = checked_report("out")
    assert saved["run"]["complete"] and saved["energy"]["at_least"]
    assert "lacks its time outside its jobs" in words("report", "out")


def test_the_checkpoints_of_a_run_that_shared_the_directory_are_named():
    with running(AWAIT_GO):
        wait_until(has_saved)
    run(WATTPATH, "run", "-o", "other", "true")
    for file in Path("out").glob("*.interim"):
        file.rename(f"other/{file.name}")
    assert checked_report("other")["run"]["command"] == "true"
    assert "checkpoints of another run" in words("report", "other")


def test_a_task_that_was_killed_draws_no_power_lately():
    with task(1):
        with task(0):
            wait_until(lambda: has_saved(0) and has_saved(1) and watts_lately() > 0)
        wait_until(lambda: not watts_lately())
    assert "cover each task up to its last save" in words("report", "out")


def test_tasks_that_have_ended_stand_beside_those_that_run():
    with task(0) as first:
        wait_until(has_saved)
        assert "only 1 of 2 tasks have saved" in words("status", "out")
        with task(1) as second:
            wait_until(lambda: has_saved(1) and watts_lately() > 0)
            Path("go0").touch()
            assert first.wait(30) == 0
            now, saved = status(), checked_report("out")
            Path("go1").touch()
            assert second.wait(30) == 0
    assert now["state"] == "running" and not saved["run"]["missing_ranks"]
    assert saved["run"]["unfinished_ranks"] == [[1, 1]] and saved["energy"]["at_least"]
    assert checked_report("out")["run"]["complete"]
    assert not leftovers()
