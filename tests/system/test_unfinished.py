"""A job that is killed, or still running, has factors for the time that all ranks have saved."""

import json
import os
import shutil
import signal
import time
from pathlib import Path

import pytest
from harness import OPENMPI, ROOT, WATTPATH, compile_program, report, run
from mpi_jobs import YIELDING
from report_schema import checked_report
from results_files import JOULE, MEASURED, MPI, SECOND, write_file, write_run
from running_jobs import on_nodes, started, wait_until

PROGRAM = "mpi/two_to_one.c"


def node(index, seconds, useful, number=0, age=0, next_in=30, watts=10):
    """One unfinished rank with one thread, at an even power."""
    now, at = time.time_ns() - age * SECOND, int(seconds * SECOND)
    useful_ns, joules = int(useful * SECOND), int(watts * seconds * JOULE)
    return [
        ("saved", number, at, now, next_in * SECOND),
        MEASURED,
        ("whole", now - at, at, joules, 0, 0, 0, 0, 0, 1, 0),
        ("rank", index, 0, at, useful_ns, useful_ns, at, 0, 0),
        ("thread", useful_ns, int(watts * useful * JOULE), joules - int(watts * useful * JOULE)),
    ]


def keep(number, *nodes):
    for index, records in enumerate(nodes):
        if records:
            write_file(f"out/node-{index}.save-{number}", [("node", index, f"n{index}"), *records])


def words(*command):
    return " ".join(run(WATTPATH, *command).stdout.split())


def status(directory="out"):
    return json.loads(run(WATTPATH, "status", "--json", directory).stdout)


def test_nodes_that_were_saved_together_give_partial_factors():
    write_run([node(0, 100, 90), node(1, 100.2, 45)], finished=0)
    saved = checked_report("out")
    assert saved["run"]["partial"] and not saved["run"]["complete"]
    assert saved["efficiency"]["time"]["load_balance"] == pytest.approx(0.75)
    assert saved["largest_loss"] == "mpi_load_balance" and saved["energy"]["at_least"]
    assert saved["losses"]["mpi_load_balance"]["joules"] == pytest.approx(450, rel=0.02)
    text = words("report", "out")
    assert "Partial run" in text and "they cover the 100 s that all ranks have saved" in text
    [compared] = json.loads(run(WATTPATH, "compare", "--json", "out").stdout)["runs"]
    assert compared["parallel"] is None and not compared["complete"]


def test_nodes_of_different_moments_give_the_last_save_that_all_have():
    write_run([node(0, 3000, 55), node(1, 60, 24, number=60)], finished=0)
    assert not checked_report("out")["run"]["partial"]
    assert "no moment in common, so there are no factors" in words("report", "out")

    keep(30, node(0, 30, 10), node(1, 30, 10))
    keep(60, node(0, 60, 48), node(1, 60, 24))
    keep(2970, node(0, 2970, 55), None)
    saved = checked_report("out")
    assert saved["run"]["partial"] and saved["run"]["seconds"] == 60
    assert saved["efficiency"]["time"]["load_balance"] == pytest.approx(0.75)
    assert saved["energy"]["joules"] == pytest.approx(1200)
    assert saved["energy"]["total_joules"] == pytest.approx(30600)
    assert "Some nodes were saved later" in words("report", "out")

    Path("out/node-1.save-60").write_text("damaged")
    assert checked_report("out")["run"]["seconds"] == 30


def test_a_save_that_one_node_made_late_is_passed_over():
    write_run([node(0, 61, 48, number=60), node(1, 60, 24, number=60)], finished=0)
    keep(60, node(0, 61, 48), node(1, 60, 24))
    keep(30, node(0, 30, 10), node(1, 30, 10))
    assert report("out")["run"]["seconds"] == 30


def test_a_node_that_has_finished_waits_for_the_others():
    early = [MEASURED, ("rank", 1, 1, *[40 * SECOND] * 4, 0, 0), ("thread", 40 * SECOND, 1, 0)]
    write_run([node(0, 80, 80), early], finished=0)
    assert report("out")["efficiency"]["time"]["load_balance"] == pytest.approx(0.75)


def test_busy_threads_that_were_not_observed_leave_the_factors_of_mpi_alone():
    cpus = ("cpus", 4, 4, 0, 300 * SECOND, 0, 0, 0)
    write_run([[*node(0, 100, 80), cpus]], finished=0)
    time_factors = checked_report("out")["efficiency"]["time"]
    assert time_factors["parallel"] is None and time_factors["mpi"]["parallel"] == 0.8


def test_status_gives_efficiency_and_power_so_far_and_lately():
    latest = node(0, 60, 48, 60, age=7, watts=15), node(1, 60, 24, 60, age=7, watts=15)
    write_run(latest, finished=0)
    assert status()["lately"] is None
    keep(60, *latest)
    keep(30, node(0, 30, 18), node(1, 30, 18))
    now = status()
    assert now["state"] == "running" and 7 <= now["age_seconds"] < 60
    assert now["energy_basis"] == "measured"
    names = ["seconds", "parallel_efficiency", "load_balance", "communication", "watts"]
    assert [now["so_far"][name] for name in names] == pytest.approx([60, 0.6, 0.75, 0.8, 30])
    assert [now["lately"][name] for name in names] == pytest.approx([30, 0.6, 0.6, 1, 40])
    text = words("status", "out")
    assert "Load balance 0.750 0.600" in text and "Power (measured) 30.0 W 40.0 W" in text


def test_status_tells_when_a_job_has_fallen_silent_or_has_not_begun():
    write_run([node(0, 600, 48), node(1, 60, 24, age=540)], finished=0)
    assert status()["state"] == "silent" and "on 1 of 2 nodes" in words("status", "out")
    shutil.rmtree("out")
    write_run([None], ranks=1, finished=0)
    assert status()["state"] == "starting" and status()["so_far"] is None
    os.mkdir("empty")
    assert "no results yet" in run(WATTPATH, "status", "empty", status=1).stderr
    assert status(ROOT / "tests/fixtures/whole-1")["state"] == "finished"


@pytest.mark.parametrize("first", [0, 1], ids=["checkpoint", "final file"])
def test_a_job_that_died_in_finalize_does_not_pass_for_running(first):
    records = node(0, 60, 48, age=600)
    records[3] = ("rank", 0, 1, *records[3][3:])
    write_run([records[first:]], finished=0)
    assert status()["state"] == "silent" and 600 <= status()["age_seconds"] < 700


@pytest.mark.parametrize(
    "library, age, state",
    [("MPI 1", 20, "running"), ("MPI 1", 200, "silent"), ("", 200, "running"), ("", 900, "silent")],
)
def test_missing_results_are_awaited_only_for_a_while_after_the_last_finish(library, age, state):
    """Without MPI, the files are those of Slurm's tasks."""
    finished = [node(0, 60, 48, age=5000)[1:], node(1, 60, 48, age=age)[1:]]
    for records in finished:
        records[2] = (*records[2][:2], 1, *records[2][3:])
    write_run([*finished, None], ranks=3, finished=0, library=library)
    assert status()["state"] == state and age <= status()["age_seconds"] < age + 40
    assert ("cut short" in words("report", "out")) == (state == "silent")


def test_status_has_the_reports_factors_of_mpi_alone():
    records = node(0, 100, 80)
    records[3] = (*records[3][:-1], 1)
    write_run([[*records, ("thread", 0, 0, 0)]], finished=0)
    alone = report("out")["efficiency"]["time"]["mpi"]["parallel"]
    assert status()["so_far"]["parallel_efficiency"] == alone == 0.8


def has_saved(seconds, directory="out"):
    return (report(directory)["run"]["seconds"] or 0) >= seconds


def test_status_shows_a_job_within_seconds_of_its_start(mpi):
    with started(on_nodes(mpi, "aa", PROGRAM), 2) as (launcher, _):
        wait_until(lambda: status()["lately"])
        now, so_far = status(), checked_report("out")
        Path("go").touch()
        assert launcher.wait(30) == 0
    assert now["state"] == "running" and now["so_far"]["seconds"] < 20
    assert now["so_far"]["watts"] > 0 and now["lately"]["watts"] > 0
    assert now["so_far"]["load_balance"] == pytest.approx(0.75, abs=0.05)
    hotspots = {spot["name"]: spot["inclusive_seconds"] for spot in so_far["hotspots"]}
    assert hotspots["common_part"] > hotspots["extra_part"] > 0 and so_far["verdict"] is None
    assert status()["state"] == "finished" and not list(Path("out").glob("*save*"))


def test_a_job_that_is_ended_names_the_code_to_change(mpi):
    options = ("--checkpoint", "500ms")
    with started(on_nodes(mpi, "aa", PROGRAM, options=options), 2) as (launcher, pids):
        wait_until(lambda: has_saved(2))
        os.kill(pids[0], signal.SIGTERM)
        launcher.wait(30)
    saved = checked_report("out")
    assert saved["run"]["partial"] and saved["verdict"]["name"] == "extra_part"
    assert saved["verdict"]["rank"] == 0 and status()["state"] == "silent"


@pytest.mark.parametrize("lost", [0, 1])
def test_a_job_that_outlives_a_node_keeps_the_last_save_of_them_all(lost):
    options = ("--checkpoint", "100ms")
    with started(on_nodes(OPENMPI, "ab", PROGRAM, options=options), 2) as (launcher, pids):
        wait_until(lambda: has_saved(2) and report("out")["run"]["partial"])
        os.kill(pids[lost], signal.SIGSTOP)
        try:
            wait_until(lambda: status()["age_seconds"] > 1.5)
            saved, kept = checked_report("out"), list(Path("out").glob("node-*.save-*"))
        finally:
            os.kill(pids[lost], signal.SIGCONT)
        Path("go").touch()
        assert launcher.wait(30) == 0
    assert len(kept) <= 9 and saved["run"]["partial"]
    assert saved["run"]["whole_seconds"] > saved["run"]["seconds"] + 1
    assert saved["efficiency"]["time"]["load_balance"] == pytest.approx(0.75, abs=0.05)


def test_a_checkpoint_labels_a_critical_path_that_is_estimated():
    options = ("--checkpoint", "200ms")
    with started(on_nodes(OPENMPI, "aa", PROGRAM, "chatter", options=options), 2) as (launcher, _):
        wait_until(lambda: (report("out")["model"]["followed_share"] or 1) < 1)
        saved = checked_report("out")
        Path("go").touch()
        assert launcher.wait(30) == 0
    assert saved["bounds"] and saved["model"]["critical_path_uncertainty_seconds"] > 0


def test_a_node_that_sees_the_directory_late_saves_from_then_on():
    """The second node finds `view/out` only once its own `view` leads to the first node's."""
    for name in ("first/view", "second"):
        os.makedirs(name)
    program = OPENMPI.compile(PROGRAM)
    tool = [WATTPATH, "run", "-q", "--checkpoint=100ms", "-o", "/proc/self/cwd/view/out"]
    command = [*OPENMPI.launcher(1), "--wdir", Path("first").resolve(), *tool, program, ":"]
    command += ["-n", 1, "--wdir", Path("second").resolve(), *tool, "--node-name=b", program]
    with started(map(str, command), 2, YIELDING) as (launcher, _):
        try:
            wait_until(lambda: has_saved(0.3, "first/view/out"))
            assert report("first/view/out")["run"]["missing_ranks"] == [[1, 1]]
            Path("second/view").symlink_to("../first/view")
            wait_until(lambda: report("first/view/out")["run"]["partial"])
        finally:
            Path("first/go").touch()
        _, errors = launcher.communicate(timeout=30)
    result = report("first/view/out")
    assert result["run"]["complete"] and "wattpath" not in errors
    assert not [note for note in result["notes"] if "checkpoint" in note]


def stuck(call, seconds):
    return [("stand", 0, 1, call, "", "", 0, seconds * SECOND, 0, 0, 0, 0)]


def test_a_deadlock_is_not_blamed_on_moving_data():
    nodes = [node(i, 100, 10) + stuck(call, 89) for i, call in enumerate(["MPI_Recv", "MPI_Send"])]
    write_run(nodes, finished=0)
    assert "in their present calls, as in a deadlock" in words("report", "out")
    assert report("out")["largest_loss"] is None and "transfer" not in words("jobs", "out")
    assert "rank 1: MPI_Send" in words("status", "out") and len(status()["standing"]["groups"]) == 2


@pytest.mark.parametrize("stuck_seconds, loss", [(89, "standstill"), (5, "cpu_wait")])
def test_a_standstill_is_neither_transfer_nor_a_lack_of_cpus(stuck_seconds, loss):
    crowded = [("cpu-wait", 80 * SECOND, 80 * SECOND), ("cpus", 2, 1, 80 * SECOND, 0, 0, 0, 0)]
    nodes = [node(i, 100, 10) + stuck("MPI_Recv", stuck_seconds) + crowded for i in range(2)]
    write_run(nodes, finished=0)
    saved, [row] = checked_report("out"), json.loads(words("jobs", "--json", "out"))["runs"]
    assert saved["largest_loss"] is None and row["largest_loss"] == loss
    assert saved["standing"]["is_standstill"] == (loss == "standstill")
    assert saved["cpu_wait"]["is_largest_loss"] == (loss == "cpu_wait")
    for command in ("report", "jobs"):
        assert ("a standstill" in words(command, "out")) == (loss == "standstill")
    write_run(nodes, finished=0, measure=MPI)
    assert checked_report("out")["cpu_wait"]["is_largest_loss"] == (loss == "cpu_wait")


@pytest.mark.parametrize("call, is_named", [("MPI_Wait", False), ("MPI_Barrier", True)])
def test_a_loss_is_not_blamed_on_a_site_while_a_longer_wait_goes_on_elsewhere(call, is_named):
    waited = 10 * SECOND
    site = ("site", "MPI_Barrier", "/app", "", 64, 5, waited, 0, 0, waited, 0, 0)
    stand = ("stand", 0, 1, call, "/app", "", 64, 70 * SECOND, 0, 0, 0, 0)
    write_run([node(0, 100, 100), [*node(1, 100, 20), stand, site]], finished=0)
    assert ("shows most in MPI_Barrier" in words("report", "out")) == is_named


def test_the_ranks_stand_where_each_node_last_saw_them():
    write_run([node(0, 3000, 55) + stuck("MPI_Recv", 2900), node(1, 60, 24)], finished=0)
    keep(60, node(0, 60, 48) + stuck("MPI_Send", 1), node(1, 60, 24))
    for command in ("report", "status"):
        assert "MPI_Recv" in words(command, "out") and "MPI_Send" not in words(command, "out")


def with_own_threads(*arguments):
    program = compile_program("gcc", "own_threads.c", "-fopenmp", "-rdynamic")
    command = [WATTPATH, "run", "-q", "-o", "out", "--checkpoint", "10ms", program, *arguments]
    return started(command, 0)


def test_no_checkpoint_reads_the_environment_even_if_it_fails():
    with with_own_threads() as (process, _):
        wait_until(Path("out/node-0.wattpath").exists)
        os.rename("out", "moved")
        assert "cannot write results" in process.stderr.readline()
        Path("go").touch()
        assert process.wait(30) == 0


def test_checkpoints_are_not_the_bytes_of_a_program_whose_main_thread_has_left():
    with with_own_threads("leave") as (process, _):
        wait_until(lambda: Path("out/node-0.wattpath").exists() and has_saved(0.3))
        Path("go").touch()
        assert process.wait(30) == 0
    [rank] = report("out")["ranks"]
    assert rank["written_bytes"] == 0 and rank["read_bytes"] < 10_000


def test_checkpoints_keep_no_memory():
    def resident_kib(pid):
        return int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0])

    def saves():
        return max(
            (int(path.name.split("-")[-1]) for path in Path().glob("out/*.save-*")), default=0
        )

    options = ("--checkpoint", "10ms", "--measure", "mpi,efficiency")
    with started(on_nodes(OPENMPI, "ab", PROGRAM, options=options), 2) as (launcher, pids):
        wait_until(lambda: saves() > 50)
        before = resident_kib(pids[0])
        wait_until(lambda: saves() > 250)
        growth = resident_kib(pids[0]) - before
        Path("go").touch()
        assert launcher.wait(30) == 0
    assert growth < 100
