"""Threads that wait for a CPU: how long, the verdict, and the estimate of their energy."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from fake_sysfs import FakeSysfs
from harness import LIBRARIES, OPENMPI, ROOT, WATTPATH, compile_program, run
from openmp_builds import PASSIVE, build, needs_ompt
from report_schema import checked_report
from results_files import MEASURED, MPI, SECOND, rank, write_run
from timing import comparing_times

CPU = min(os.sched_getaffinity(0))
ON_ONE_CPU = ["taskset", "-c", CPU]
LEAD = "The largest loss is waiting for a CPU"

counted = pytest.mark.skipif(
    not Path("/proc/self/schedstat").exists(), reason="this kernel does not count the waits"
)


def prose(text=None):
    return " ".join((text or run(WATTPATH, "report", "out").stdout).split())


def crowd(program, *steps, launcher=(), options=(), threads=1, env=None, status=0):
    """Runs on one CPU. Gives the report, and the wait that the program itself has added up."""
    command = [*ON_ONE_CPU, *launcher, WATTPATH, "run", "-o", "out", *options, program, *steps]
    variables = {**PASSIVE, "OMP_NUM_THREADS": threads, **(env or {})}
    process = run(*command, env=variables, status=status)
    return checked_report("out"), sum(map(float, re.findall(r"waited (\S+)\n", process.stdout)))


def two_ranks(mpi, *steps, **arguments):
    program = mpi.compile("crowded.c", "-DWITH_MPI", "-fopenmp")
    return crowd(program, *steps, launcher=mpi.launcher(2), **arguments)


def assert_wait(result, own_seconds):
    """The program cannot count the waits before its first step and after its last."""
    seconds = result["run"]["cpu_wait_seconds"]
    assert 0.9 * own_seconds <= seconds <= result["run"]["threads"] * result["run"]["seconds"]
    with comparing_times():
        assert seconds <= 1.15 * own_seconds + 0.05


def watts(result):
    return result["energy"]["joules"] / result["run"]["seconds"]


@counted
def test_ranks_on_one_cpu(mpi):
    result, waited = two_ranks(mpi, "team:200")
    assert_wait(result, waited)
    assert result["cpu_wait"]["is_largest_loss"] and result["largest_loss"] is None
    assert result["cpu_wait"]["cause"] == "shared_cpus"
    [shared] = result["shared_cpus"]
    assert (shared["cpus"], shared["ranks"], shared["threads"]) == (str(CPU), "0-1", 2)
    assert LEAD in prose() and f"ranks 0-1 share CPU {CPU}" in prose()
    assert "MPI transfer" not in prose() and "allocation" not in prose()
    with comparing_times():
        assert watts(result) <= 6.1


@counted
def test_threads_that_sleep_on_one_cpu_hold_one_idle_core():
    result, _ = crowd(build("gcc", "crowded.c"), "team:0", "sleep:400", threads=4)
    assert result["run"]["threads"] == 4
    with comparing_times():
        assert watts(result) == pytest.approx(2, abs=0.2)
        assert result["cpu_wait"] is None and not result["shared_cpus"]


def test_a_command_on_one_cpu_is_estimated_at_one_cores_power():
    busy = "timeout 0.3 sh -c 'while :; do :; done'"
    result, _ = crowd("sh", "-c", f"{busy} & {busy} & wait")
    assert watts(result) <= 6.1 and result["run"]["cpu_wait_seconds"] is None


def other_file(replaced, replacement):
    library = compile_program("gcc", "other_file.c", "-shared", "-fPIC")
    return {"LD_PRELOAD": library, "REPLACED": replaced, "REPLACEMENT": replacement}


def control_group(sysfs, version, controller, files):
    """Puts the job in a group below one with these files. Gives that folder, and the variables."""
    lines = (
        f"5:memory:/\n4:cpuacct,{controller}:/job/step\n0::/" if version == 1 else "0::/job/step"
    )
    folder = f"fs/cgroup/{controller if version == 1 else '.'}/job"
    paths = [sysfs.write(f"{folder}/{name}", text) for name, text in files.items()]
    membership = sysfs.write("membership", lines)
    return paths[0].parent, sysfs.environment | other_file("/proc/thread-self/cgroup", membership)


@counted
@pytest.mark.parametrize(
    "compiler, giver, version",
    [
        pytest.param("clang", "cpuset", 1, marks=needs_ompt),
        ("gcc", "cpuset", 2),
        ("gcc", "Slurm", 2),
    ],
)
def test_a_team_on_one_cpu_of_its_allocation(compiler, giver, version):
    sysfs = FakeSysfs("sys")
    sysfs.write("devices/system/cpu/online", f"0-{CPU + 63}")
    cpus = f"{CPU}-{CPU + 7}" if giver == "cpuset" else f"0-{CPU + 63}"
    name = "cpuset.effective_cpus" if version == 1 else "cpuset.cpus.effective"
    _, env = control_group(sysfs, version, "cpuset", {name: cpus})
    env["SLURM_CPUS_ON_NODE"] = 8 if giver == "Slurm" else ""
    options = ["--measure", "mpi,efficiency"]
    result, waited = crowd(
        build(compiler, "crowded.c"), "team:80", threads=4, env=env, options=options
    )
    assert_wait(result, waited)
    assert result["nodes"][0]["cpus"] == dict(online=CPU + 64, allocated=8, allowed=1, quota=None)
    assert LEAD in prose() and f"4 threads share CPU {CPU}" in prose()
    assert "leaves 7 of the 8 CPUs of its allocation idle" in prose()


@counted
def test_threads_that_end_early_keep_their_wait():
    options = ["--interval", "1s"]
    result, waited = crowd(build("gcc", "crowded.c"), "team:0", "brief:150", options=options)
    assert waited > 0.05
    assert_wait(result, waited)


@counted
def test_only_the_wait_between_the_markers_counts():
    steps = ["team:150", "sleep:200", "start", "sleep:200", "team:100", "sleep:200", "stop"]
    result, waited = two_ranks(OPENMPI, *steps, options=["--stopped", "--measure", "mpi"])
    assert_wait(result, waited)


@counted
def test_a_checkpoint_has_the_wait_so_far():
    steps, env = ["team:150", "sleep:300", "kill"], {"WATTPATH_CHECKPOINT": "50ms"}
    result, _ = crowd(build("gcc", "crowded.c"), *steps, threads=2, env=env, status=None)
    assert not result["run"]["complete"] and result["largest_loss"] is None
    with comparing_times():
        assert result["run"]["cpu_wait_seconds"] > 0.1
        assert f"2 threads share CPU {CPU}" in prose()


@counted
def test_another_process_takes_the_cpu():
    with subprocess.Popen([*map(str, ON_ONE_CPU), "sh", "-c", "while :; do :; done"]) as rival:
        try:
            result, waited = crowd(build("gcc", "crowded.c"), "team:250")
        finally:
            rival.kill()
    assert_wait(result, waited)
    assert result["cpu_wait"]["cause"] == "other_processes" and not result["shared_cpus"]


@counted
def test_a_thread_that_is_not_counted_takes_the_cpu():
    crowd(build("gcc", "crowded.c"), "team:0", "strays:200")
    [cpus] = re.findall(r"^cpus\t.*", Path("out/node-0.wattpath").read_text(), re.M)
    with comparing_times():
        assert int(cpus.split("\t")[4]) == pytest.approx(0.2 * SECOND, rel=0.25)


@counted
@pytest.mark.parametrize(
    "version, quota, throttled",
    [
        (1, {"cpu.cfs_quota_us": 50000, "cpu.cfs_period_us": 100000}, "throttled_time 3000000000"),
        (2, {"cpu.max": "50000 100000", "step/cpu.max": "max 100000"}, "throttled_usec 3000000"),
    ],
)
def test_a_quota_is_read_from_the_control_group(version, quota, throttled):
    files = {"cpu.stat": f"nr_periods 1\n{throttled.split()[0]} 0", **quota}
    folder, env = control_group(FakeSysfs("sys"), version, "cpu", files)
    later = f"nr_periods 9\n{throttled}"
    script = f"(sleep 0.2; echo '{later}' > {folder}/cpu.stat) & exec $0 team:0 sleep:500"
    result, _ = crowd("sh", "-c", script, build("gcc", "crowded.c"), env=env)
    assert result["nodes"][0]["cpus"]["quota"] == 0.5
    [cpus] = re.findall(r"^cpus\t.*", Path("out/node-0.wattpath").read_text(), re.M)
    with comparing_times():
        assert int(cpus.split("\t")[5]) == pytest.approx(3 * SECOND, rel=0.05)


@counted
def test_eecpts_report_has_the_same_verdict():
    env = {"LD_PRELOAD": LIBRARIES / "libEECPT.so", "OMP_NUM_THREADS": 3, **PASSIVE}
    process = run(*ON_ONE_CPU, build("gcc", "crowded.c"), "team:60", env=env)
    assert f"3 threads share CPU {CPU}" in prose(process.stdout)


def test_the_wait_is_unknown_without_the_kernels_count():
    env = other_file("/schedstat", "missing")
    result, _ = crowd(build("gcc", "crowded.c"), "team:20", threads=2, env=env)
    for each in (result, checked_report(ROOT / "tests" / "fixtures" / "format-1")):
        assert each["run"]["cpu_wait_seconds"] is None and each["cpu_wait"] is None
        assert each["ranks"][0]["cpu_wait_seconds"] is None


def waiting_node(first, ranks, wait, sharing=(), rivals=(0, 0, 0), useful=5):
    """Ranks that lose the rest of 10 s to transfer. `rivals` are others, uncounted, throttled."""

    def in_ns(times):
        return [int(time * SECOND) for time in times]

    records = [MEASURED]
    for number in range(first, first + ranks):
        records += rank(number, [useful], chains=(useful, useful, 10))
        records.append(("cpu-wait", *in_ns([wait, wait])))
    records.append(("cpus", 64, ranks, *in_ns(rivals), 1500, 0))
    return records + [("shared-cpus", *each[:5], *in_ns(each[5:])) for each in sharing]


@pytest.mark.parametrize(
    "wait, rivals, largest, cause, words",
    [
        (0.5, (1, 0, 0), "mpi_transfer", None, "The largest loss is MPI transfer"),
        (2, (4, 0, 0), "mpi_transfer", "other_processes", "thread of rank 0 for 20% of the run"),
        (5, (10, 0, 0), None, "other_processes", "ran on the job's CPUs for about 10.0 s"),
        (5, (1, 9, 0), None, "uncounted_threads", "other threads of the program"),
        (5, (10, 0, 9), None, "quota", "On n0, the quota is 1.5 CPUs."),
        (5, (0.1, 0, 0), None, "unbound", "Bind each thread"),
    ],
)
def test_who_took_the_cpus_of_a_job_that_is_pinned_well(wait, rivals, largest, cause, words):
    write_run([waiting_node(0, 2, wait, rivals=rivals)])
    result = checked_report("out")
    assert (result["run"]["cpu_wait_seconds"], result["largest_loss"]) == (2 * wait, largest)
    assert (result["cpu_wait"] or {}).get("cause") == cause and words in prose()


def test_a_little_sharing_does_not_hide_a_larger_loss():
    write_run([waiting_node(0, 2, 1.5, [("0", 1, "0-1", 2, 2, 3, 3, 1.5)], useful=2)])
    assert "The largest loss is MPI transfer" in prose() and "ranks 0-1 share CPU 0" in prose()


@pytest.mark.parametrize("first_shared, largest", [(0, None), (1, "mpi_load_balance")])
def test_sharing_explains_an_imbalance_only_if_the_busiest_rank_shares(first_shared, largest):
    records = [MEASURED]
    for number, useful in enumerate([10, 2, 2]):
        wait = 5 * SECOND * (number - first_shared in (0, 1))
        records += [*rank(number, [useful], chains=(useful, 10, 10)), ("cpu-wait", wait, wait)]
    ranks = f"{first_shared}-{first_shared + 1}"
    shared = ("shared-cpus", "1", 1, ranks, 2, 2, 10 * SECOND, 10 * SECOND, 5 * SECOND)
    write_run([[*records, ("cpus", 64, 2, 0, 0, 0, 0, 0), shared]])
    assert checked_report("out")["largest_loss"] == largest
    assert f"ranks {ranks} share CPU 1" in prose()


@pytest.mark.parametrize(
    "chain, loss", [(6, "mpi_serialisation"), (9, "mpi_load_balance")], ids=["turns", "imbalance"]
)
@pytest.mark.parametrize("asleep_share", [0, 0.99])
def test_ranks_that_spin_while_another_sleeps_do_not_lack_cpus(chain, loss, asleep_share):
    records = [MEASURED]
    for number, useful in enumerate([chain, 10 - chain]):
        records += rank(number, [useful], chains=(useful, 10, 10))
        records.append(("cpu-wait", 4 * SECOND, 4 * SECOND))
        records.append(("sampling", "perf", 0, 0, int(asleep_share * useful * SECOND)))
    write_run([[*records, ("cpus", 2, 2, 9 * SECOND, 0, 0, 0, 0)]])
    assert checked_report("out")["largest_loss"] == (loss if asleep_share else None)
    assert ("waiting for a CPU" in run(WATTPATH, "jobs", "out").stdout) == (not asleep_share)


@counted
def test_a_real_sleeper_is_blamed_although_the_ranks_that_wait_for_it_share_a_cpu():
    spinning = ["--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle", 0]
    tool = [*ON_ONE_CPU, WATTPATH, "run", "-o", "out"]
    OPENMPI.run(3, *spinning, *tool, OPENMPI.compile("sleeper.c"), 1000, 400, 400)
    result = checked_report("out")
    with comparing_times():
        assert result["cpu_wait"] and result["largest_loss"] == "mpi_load_balance"


def test_one_shared_cpu_holds_up_a_large_job():
    nodes = [waiting_node(64 * node, 64, 0.01) for node in range(4)]
    write_run(
        [*nodes, waiting_node(256, 2, 5, [("7", 1, "256-257", 2, 2, 10, 10, 5)])], measure=MPI
    )
    assert "Much time went to waiting for a CPU" in prose()
    write_run([*nodes, waiting_node(256, 2, 5, [("7", 1, "256-257", 2, 2, 10, 10, 5)])])
    assert LEAD in prose() and "On n4, ranks 256-257 share CPU 7" in prose()


def test_the_verdict_on_thousands_of_ranks_stays_short():
    def pairs(first):
        return [(cpu, 1, f"{first + cpu},{first + cpu + 32}", 2, 2, 10, 10, 5) for cpu in range(32)]

    write_run([waiting_node(64 * node, 64, 5, pairs(64 * node)) for node in range(32)])
    assert len(checked_report("out")["shared_cpus"]) == 1024
    verdict = run(WATTPATH, "report", "out").stdout.split("\n\n")[-1]
    assert "On n0, ranks 0,32 share CPU 0" in prose(verdict) and len(verdict.splitlines()) <= 7
    assert "1024 such groups on 32 nodes" in prose(verdict)
