"""Each rank's bytes read and written, and its peak memory."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from fake_sysfs import FakeSysfs
from harness import MPICH, OPENMPI, ROOT, WATTPATH, compile_program, report, run
from mpi_jobs import profile
from report_schema import checked_report
from results_files import MEASURED, rank, write_run

KEYS = ("read_bytes", "written_bytes", "peak_memory_bytes")
MIB = 2**20
# An MPI reads and writes a few bytes of its own, and a checkpoint's reading is not of one instant.
SLACK = 3000


def figures(result, key):
    return [each[key] for each in result["ranks"]]


def check_known(result):
    assert figures(result, "read_bytes") == pytest.approx([500_000, 1_000_000], abs=SLACK)
    assert figures(result, "written_bytes") == pytest.approx([1_000_000, 2_000_000], abs=SLACK)
    first, second = figures(result, "peak_memory_bytes")
    assert second - first == pytest.approx(32 * MIB, abs=6 * MIB)


def usage_line(directory="out"):
    text = " ".join(run(WATTPATH, "report", directory).stdout.split())
    return text.partition("Usage ")[2]


@pytest.mark.parametrize("mpi, way", [(OPENMPI, "stdio"), (MPICH, "pwrite"), (MPICH, "child")])
def test_known_bytes_and_memory(mpi, way):
    check_known(profile(mpi, "aa", mpi.compile("usage.c"), way)[1])


def test_sensors_checkpoints_and_the_trace_are_not_the_programs():
    options = ("--trace", "--checkpoint", "10ms", "--interval", "1ms")
    with FakeSysfs("sys") as sysfs:
        sysfs.zone("intel-rapl:0", "package-0", watts=100)
        program = MPICH.compile("usage.c")
        _, result = MPICH.profile(
            2, "out", program, "calls", options=options, env=sysfs.environment
        )
    assert Path("out/node-0.trace").stat().st_size > MIB
    assert max(figures(result, "read_bytes") + figures(result, "written_bytes")) < SLACK


def test_a_killed_job_keeps_them_in_its_checkpoint():
    tool = [WATTPATH, "run", "-q", "-o", "out", "--checkpoint", "20ms"]
    words = [*OPENMPI.launcher("2"), *tool, OPENMPI.compile("usage.c"), "pwrite", "wait"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as launcher:
        pids = [int(launcher.stdout.readline()) for _ in range(2)]
        # The first of these checkpoints may have begun before the ranks were ready.
        times, deadline = set(), time.monotonic() + 30
        while len(times) < 3 and time.monotonic() < deadline:
            times.add(report("out")["run"]["seconds"])
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    check_known(checked_report("out"))
    assert "wrote at least 3.00 MB (67% by rank 1)" in usage_line()


def test_a_command_that_is_measured_from_outside():
    script = "dd if=/dev/zero of=/dev/null bs=32M count=2 iflag=fullblock status=none; true"
    run(WATTPATH, "run", "-o", "out", "sh", "-c", script)
    read, written, peak = (checked_report("out")["ranks"][0][key] for key in KEYS)
    assert written == 64 * MIB and 0 < read - 64 * MIB < 100_000
    assert 32 * MIB < peak < 44 * MIB


def test_bytes_are_unknown_without_the_kernels_count():
    stand_in = compile_program("gcc", "other_file.c", "-shared", "-fPIC")
    env = {"LD_PRELOAD": stand_in, "REPLACED": "/io", "REPLACEMENT": "missing"}
    run(WATTPATH, "run", "-o", "out", "true", env=env)
    read, written, peak = (checked_report("out")["ranks"][0][key] for key in KEYS)
    assert read is None and written is None and peak > 0
    assert usage_line().startswith("peak RAM ")


def test_older_results_have_none():
    directory = ROOT / "tests" / "fixtures" / "format-1"
    assert {each[key] for each in checked_report(directory)["ranks"] for key in KEYS} == {None}
    assert not usage_line(directory)


def using(number, *usage):
    return [*rank(number, [5]), ("usage", *usage)]


def test_the_line_has_totals_and_the_ranks_with_the_most():
    write_run([[MEASURED, *using(0, 0, 3 * 10**9, 10**6), *using(1, 12, 10**9, 2 * 10**6)]])
    line = "Usage    read 12 B, wrote 4.00 GB (75% by rank 0); peak RAM 2.00 MB (rank 1)"
    assert line in run(WATTPATH, "report", "out").stdout.splitlines()


def test_the_line_says_what_is_missing_and_what_may_be_messages():
    write_run([[MEASURED, *using(0, 5, 7, 1000)], [MEASURED, *using(1, "", "", 2000)]])
    assert usage_line().startswith(
        "read at least 5 B, wrote at least 7 B (100% by rank 0), which can include MPI's messages "
        "over TCP; peak RAM 2.00 kB (rank 1)"
    )
