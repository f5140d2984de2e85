"""A vendor's library that hangs or crashes as it opens costs its own sensor, and nothing else."""

import shutil
import time
from pathlib import Path

import pytest
from harmless import TOOL, build, notes_with, yielding  # noqa: F401
from harness import MPICH, WATTPATH, compile_program, report, run
from sensor_nodes import stand_in

VENDORS = {
    "likwid": ("liblikwid.so", "RAPL (LIKWID)"),
    "nvml": ("libnvidia-ml.so.1", "NVML"),
    "rocm_smi": ("librocm_smi64.so", "ROCm SMI"),
    "amd_smi": ("libamd_smi.so", "AMD SMI"),
    "hdeem": ("libhdeem.so", "HDEEM"),
}


def faulty(source, fault):
    Path("lib").mkdir(exist_ok=True)
    shutil.copy(build("faulty.so", "faulty_vendor.c"), f"lib/{VENDORS[source][0]}")
    return {"LD_LIBRARY_PATH": Path("lib").resolve(), "FAULT": fault, "WATTPATH_SENSORS": source}


def run_job(env):
    program = MPICH.compile("harmless/childless.c")
    preload = f"LD_PRELOAD={WATTPATH.parents[1]}/lib/libwattpath.so"
    MPICH.run(2, "env", preload, program, env={**env, "WATTPATH_OUTPUT": "out"})
    measured = report("out")
    assert measured["run"]["complete"] and measured["mpi"]["MPI_Barrier"]["calls"] == 2
    return measured


def is_running(pid):
    try:
        return ") Z" not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def readers_end():
    deadline = time.monotonic() + 60
    while any(map(is_running, Path("loaded-by").read_text().split())):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


@pytest.mark.parametrize("fault", ["constructor", "start"])
@pytest.mark.parametrize("source", VENDORS)
def test_a_hang(source, fault):
    measured = run_job(faulty(source, fault))
    title = VENDORS[source][1]
    assert len(notes_with(measured, f"{title} was not read: its library did not answer")) == 1
    assert not measured["counters"] and not measured["energy"]["measured"]


def test_a_crash_leaves_the_other_sensors():
    env = {**stand_in("hdeem", "libhdeem.so"), **faulty("nvml", "crash")}
    measured = run_job({**env, "WATTPATH_SENSORS": "nvml,hdeem"})
    assert len(notes_with(measured, "NVML was not read: its library crashed")) == 1
    assert [counter["name"] for counter in measured["counters"]] == ["node"]


def test_a_library_that_works_is_not_noticed_either():
    env = {**stand_in("nvml", "libnvidia-ml.so.1"), "WATTPATH_SENSORS": "nvml"}
    assert [counter["name"] for counter in run_job(env)["counters"]] == ["gpu-0", "gpu-1"]


def test_a_hang_around_a_plain_command_leaves_no_process():
    process = run(*TOOL, "echo", "ran", env=faulty("nvml", "constructor"))
    assert process.stdout == "ran\n" and process.stderr.count("NVML was not read") == 1
    assert readers_end()


@pytest.mark.parametrize("kind", ["thread", "address"])
def test_a_reader_starts_from_a_sanitized_program(kind):
    program = compile_program("mpicc.mpich", "sleeper.c", f"-fsanitize={kind}")
    command = ["setarch", "-R", program, 300]
    env = {**stand_in("nvml", "libnvidia-ml.so.1"), "WATTPATH_SENSORS": "nvml"}
    env.update(ASAN_OPTIONS="detect_leaks=0", TSAN_OPTIONS="report_bugs=0", UCX_MEM_EVENTS="no")
    if MPICH.run(1, *command, env=env, status=None).returncode != 0:
        pytest.skip(f"MPICH does not work with -fsanitize={kind} here")
    _, measured = MPICH.profile(1, "out", *command, env=env)
    assert [counter["name"] for counter in measured["counters"]] == ["gpu-0", "gpu-1"]
