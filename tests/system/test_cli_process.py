"""What a program and its caller can notice of `wattpath run`: streams, status and signals."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import OPENMPI, WATTPATH, environment, report, run

# Prints its process id, then the number of each signal. SIGUSR2 ends it.
LISTENER = """
import os, signal
signal.alarm(60)
wanted = {signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2, signal.SIGRTMIN}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print(os.getpid(), flush=True)
while (number := signal.sigwait(wanted)) != signal.SIGUSR2:
    print(int(number), flush=True)
"""


def read_number(process):
    assert select.select([process.stdout], [], [], 20)[0], "the program has not answered"
    return int(process.stdout.readline())


@pytest.fixture
def listener():
    """The wattpath process, in a process group of its own, and the id of its program."""
    with subprocess.Popen(
        [WATTPATH, "run", "-q", sys.executable, "-c", LISTENER],
        env=environment(),
        stdout=subprocess.PIPE,
        bufsize=0,
        preexec_fn=os.setpgrp,
    ) as process:
        try:
            yield process, read_number(process)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def wait_for_state(pid, states):
    """X is the state of a process that is gone."""
    deadline = time.monotonic() + 20
    while True:
        state = "X"
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            state = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
        if state in states:
            return
        assert time.monotonic() < deadline, f"process {pid} stays in state {state}"
        time.sleep(0.01)


def test_streams_and_status_pass_through():
    script = "cat; echo complaint >&2; exit 42"
    process = run(WATTPATH, "run", "sh", "-c", script, stdin="a\0b\udcff", status=42)
    assert process.stdout == "a\0b\udcff"
    assert process.stderr.startswith("complaint\n") and process.stderr.count("-- wattpath") == 1


def test_quiet_prints_nothing():
    process = run(WATTPATH, "run", "--quiet", "-o", "out", "true")
    assert process.stdout + process.stderr == "" and report("out")["run"]["complete"]


def test_without_mpi_there_is_time_and_energy_but_no_efficiency():
    process = run(WATTPATH, "run", "-o", "out", "sleep", "0.2")
    result = report("out")
    assert 0.2 <= result["run"]["seconds"] < 10 and result["energy"]["joules"] > 0
    assert result["efficiency"]["time"]["parallel"] is None and result["mpi"] is None
    assert "no MPI was measured" in process.stderr


def test_death_by_a_signal_is_passed_on_and_reported():
    process = run(WATTPATH, "run", "-o", "out", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
    assert "ended by signal 15" in process.stderr and not report("out")["run"]["complete"]


@pytest.mark.parametrize(
    "prelude",
    ["", "env --ignore-signal=CHLD,PIPE --block-signal=USR1", "<&- 2>&- 7</dev/null"],
)
@pytest.mark.parametrize("probe", ["grep ^Sig[BI] /proc/self/status", "ls /proc/self/fd"])
def test_the_program_inherits_what_it_would_have(prelude, probe):
    alone = run("sh", "-fc", f"{prelude} {probe}")
    assert run("sh", "-fc", f'{prelude} "$0" run {probe}', WATTPATH).stdout == alone.stdout


def test_a_closed_standard_error_does_not_change_the_status():
    reader, writer = os.pipe()
    os.close(reader)
    status = subprocess.call([WATTPATH, "run", "true"], env=environment(), stderr=writer)
    os.close(writer)
    assert status == 0


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(listener, send):
    process, _ = listener
    # A real-time signal is queued, so a second copy cannot hide behind the first.
    for number in [signal.SIGINT, signal.SIGRTMIN, signal.SIGTERM, signal.SIGUSR1]:
        send(process.pid, number)
        assert read_number(process) == number
    os.kill(process.pid, signal.SIGUSR2)
    assert process.communicate(timeout=20)[0] == b"" and process.returncode == 0


def test_a_job_can_be_suspended_and_resumed(listener):
    process, program = listener
    os.killpg(process.pid, signal.SIGTSTP)
    for pid in [program, process.pid]:
        wait_for_state(pid, "T")
    os.killpg(process.pid, signal.SIGCONT)
    os.kill(process.pid, signal.SIGUSR2)
    assert process.wait(20) == 0


def test_killing_wattpath_kills_the_program(listener):
    process, program = listener
    process.kill()
    wait_for_state(program, "ZX")


def test_a_nested_run_only_starts_the_program():
    script = 'echo $$; exec "$0" run sh -c "echo \\$\\$"'
    process = run(WATTPATH, "run", "sh", "-c", script, WATTPATH)
    outer, inner = process.stdout.split()
    assert outer == inner
    assert process.stderr.count("-- wattpath") == 1 and len(os.listdir()) == 1


def test_the_supervisor_samples_seldom_once_a_job_measures_itself():
    script = """wakes() { awk '/^voluntary/ {n += $2} END {print n}' /proc/$PPID/task/*/status; }
        "$@" >&2; sleep 2; before=$(wakes); sleep 1; echo $(($(wakes) - before))"""
    job = [*OPENMPI.launcher(1), OPENMPI.compile("greeter.c")]
    options = ["--measure", "mpi,energy", "--interval", "1ms"]
    process = run(WATTPATH, "run", "-o", "out", *options, "sh", "-c", script, "sh", *job)
    assert 1 <= int(process.stdout) < 20


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_script_can_signal_its_own_group(shell):
    script = "trap 'echo caught' USR1; kill -s USR1 -- -$$ && echo sent; sleep 0.1"
    process = run(WATTPATH, "run", "-q", "-o", "out", shell, "-c", script)
    assert (sorted(process.stdout.split()), process.stderr) == (["caught", "sent"], "")
