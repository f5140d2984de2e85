"""Under `ulimit -u` and `ulimit -v`, the program gets what it would get alone."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from fake_sysfs import FakeSysfs
from harmless import TOOL, build, notes_with, yielding  # noqa: F401
from harness import BUILD, MPICH, need, report, run
from sensor_nodes import MERIC, stand_in
from timing import comparing_times

# The libraries themselves, and the least of each table.
FOOTPRINT_MIB = 20
KINDS = {
    "serial": ("gcc", [], []),
    "functions": ("gcc", ["-finstrument-functions"], []),
    "libomp": ("clang", ["-fopenmp"], []),
    "libgomp": ("gcc", ["-fopenmp"], []),
    "mpi": ("mpicc.mpich", ["-DWITH_MPI"], ["mpirun.mpich", "-n", 2]),
}


def greedy(kind):
    compiler, flags, launcher = KINDS[kind]
    return launcher, build("greedy", "greedy.c", *flags, compiler=compiler)


def limited(option, limit, *command, user=(), **env):
    script = f'ulimit {option} {limit} && exec "$@"'
    return run(*user, "bash", "-c", script, "bash", *command, env={"OMP_NUM_THREADS": 4, **env})


@pytest.fixture
def stranger(monkeypatch):
    """Becomes a user without processes, in a folder that holds a copy of wattpath."""
    if os.geteuid() != 0:
        pytest.skip("only root can become a user who has no other processes")
    uid = 2_000_000 + os.getpid()
    user = [need("setpriv"), f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]
    if run(*user, "true", status=None).returncode != 0:
        pytest.skip("there is no such user in this namespace")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        monkeypatch.chdir(folder)
        shutil.copytree(BUILD / "lib", "tool/lib")
        Path("tool/bin").mkdir()
        shutil.copy(BUILD / "bin/wattpath", "tool/bin")
        yield user


COPIED_TOOL = ["tool/bin/wattpath", "run", "-o", "out"]


@pytest.mark.parametrize("what", ["threads", "processes"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_task_is_the_programs(stranger, kind, what):
    launcher, program = greedy(kind)
    alone = limited("-u", 40, *launcher, program, what, user=stranger).stdout
    if int(alone) >= 40:
        pytest.skip("this kernel does not enforce ulimit -u")
    process = limited("-u", 40, *launcher, *COPIED_TOOL, program, what, user=stranger)
    assert process.stdout == alone
    assert process.stderr.count("wattpath:") == 1 and "ulimit -u" in process.stderr
    if kind != "serial":
        measured = report("out")
        assert measured["run"]["complete"] and len(notes_with(measured, "ulimit -u left")) == 1
        assert len(notes_with(measured, "Stacks were not sampled: ulimit -u")) == 1


def test_sensor_readers_and_plugins_give_way_too(stranger):
    launcher, program = greedy("mpi")
    env = {**stand_in("nvml", "libnvidia-ml.so.1"), "WATTPATH_SENSORS": "nvml"}
    env.update({"SCOREP_METRIC_PLUGINS": "meric_plugin", MERIC: "NVML:GPU_0"})
    alone = limited("-u", 40, *launcher, program, "threads", user=stranger)
    process = limited("-u", 40, *COPIED_TOOL, *launcher, program, "threads", user=stranger, **env)
    assert process.stdout == alone.stdout
    assert process.stderr.count("the metric plugins are not used") == 1
    measured = report("out")
    assert len(notes_with(measured, "NVML was not read: ulimit -u")) == 1
    assert not measured["counters"] and not measured["metrics"]


def test_a_generous_limit_costs_nothing(stranger):
    launcher, program = greedy("mpi")
    limit = 1024 + 2 * os.cpu_count()
    process = limited("-u", limit, *launcher, *COPIED_TOOL, program, "memory", user=stranger)
    assert "Results" in process.stderr and "ulimit" not in process.stderr


@pytest.mark.parametrize("options", [[], ["--trace"]], ids=["profile", "trace"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_address_space_is_the_programs(kind, options):
    launcher, program = greedy(kind)
    alone = limited("-v", 1 << 20, *launcher, program, "memory")
    process = limited("-v", 1 << 20, *launcher, *TOOL, *options, program, "memory")
    assert int(process.stdout) >= int(alone.stdout) - FOOTPRINT_MIB
    measured = report("out")
    assert measured["run"]["complete"]
    assert len(notes_with(measured, "ulimit -v left")) == (kind != "serial")
    assert len(notes_with(measured, "Stacks were not sampled: ulimit -v")) == 1


def test_a_trace_has_few_buffers_and_says_what_it_lacks():
    program = build("greedy", "greedy.c", "-finstrument-functions", "-fopenmp", compiler="clang")
    team = {"OMP_NUM_THREADS": 128, "OMP_STACKSIZE": "256K", "MALLOC_ARENA_MAX": 1}
    alone = limited("-v", 1 << 19, program, "memory", **team)
    process = limited("-v", 1 << 19, *TOOL, "--trace", program, "memory", **team)
    assert int(process.stdout) >= int(alone.stdout) - FOOTPRINT_MIB
    assert process.stderr.count("the trace is incomplete") == 1
    assert report("out")["run"]["threads"] == 128


def test_a_job_without_room_for_a_ledger_runs_unmeasured():
    _, program = greedy("functions")
    limit_mib = 1024 - int(limited("-v", 1 << 20, program, "memory").stdout) + FOOTPRINT_MIB
    preload = f"LD_PRELOAD={BUILD}/lib/libwattpath.so"
    process = limited("-v", limit_mib << 10, "env", preload, program, "memory")
    assert int(process.stdout) > 0
    assert process.stderr.count("wattpath:") == 1 and "not measured" in process.stderr


def test_energy_from_two_readings_is_right_and_labelled():
    with FakeSysfs("sys") as sysfs:
        sysfs.zone("intel-rapl:0", "package-0", watts=100)
        job = [*MPICH.launcher(2), *TOOL, MPICH.compile("sleeper.c"), 1500, 500]
        limited("-v", 1 << 20, *job, **sysfs.environment)
    measured = report("out")
    energy, seconds = measured["energy"], measured["run"]["seconds"]
    assert energy["measured"]
    useful = [rank["useful_joules"] for rank in measured["ranks"]]
    with comparing_times():
        assert energy["joules"] == pytest.approx(100 * seconds, rel=0.1)
        assert useful == pytest.approx(
            [50 * rank["useful_seconds"] for rank in measured["ranks"]], rel=0.1
        )
    assert len(notes_with(measured, "only at the start and the end")) == 1
