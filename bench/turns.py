"""Runs MPI jobs in short turns, so that all of them meet the same noise of the machine."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from processes import AS_ROOT, children, collectors_of, name_of


def family(pid: int) -> Iterator[int]:
    """The descendants that can be stopped. perf ends its recording if its own child stops."""
    is_perf = name_of(pid) == "perf"
    for child in children(pid):
        if not is_perf:
            yield child
        yield from family(child)


class Job:
    """Its phases are divided by `marks`, which are texts in its output. Each has its own time."""

    def __init__(self, command: list[str], folder: Path, marks: list[str], samples: bool) -> None:
        self.command, self.folder, self.marks, self.samples = command, folder, marks, samples
        self.launcher: subprocess.Popen[bytes] | None = None
        self.ranks: list[int] = []  # with the tools that they run under
        self.collectors: list[int] = []
        self.output = b""
        self.seconds = [0.0] * (len(marks) + 1)

    def signal(self, number: int) -> None:
        for pid in self.collectors + self.ranks:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def start(self) -> subprocess.Popen[bytes]:
        self.folder.mkdir()
        return subprocess.Popen(
            self.command,
            cwd=self.folder,
            env=os.environ | AS_ROOT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def has_ended(self, phase: int) -> bool:
        if phase < len(self.marks):
            return self.marks[phase].encode() in self.output
        return self.launcher is not None and self.launcher.returncode is not None

    def follow(self, launcher: subprocess.Popen[bytes], phase: int, deadline: float) -> None:
        """Popen.wait would poll, and see the end up to 50 ms late."""
        assert launcher.stdout
        output, end = launcher.stdout.fileno(), os.pidfd_open(launcher.pid)
        watched = [output, end]
        while not self.has_ended(phase) and launcher.returncode is None:
            ready = select.select(watched, [], [], max(deadline - time.monotonic(), 0))[0]
            if not ready:
                break
            if output not in ready:
                launcher.wait()
            elif text := os.read(output, 1 << 16):
                self.output += text
            else:
                watched.remove(output)
        os.close(end)

    def goes_on_after(self, phase: int, seconds: float) -> bool:
        """Gives the job one turn, or less if that completes the phase."""
        if self.has_ended(phase):
            return False
        begin = time.monotonic()
        self.signal(signal.SIGCONT)
        self.launcher = self.launcher or self.start()
        self.follow(self.launcher, phase, begin + seconds)
        if self.launcher.returncode is not None:
            self.ranks, self.collectors = [], []
        self.signal(signal.SIGSTOP)
        self.seconds[phase] += time.monotonic() - begin
        if self.launcher.returncode is None:
            self.stop_newcomers(self.launcher.pid)
        elif self.launcher.returncode or not self.has_ended(phase):
            problem = "failed" if self.launcher.returncode else f"lacks '{self.marks[phase]}'"
            sys.exit(f"{self.command} {problem}: {self.output.decode(errors='replace')}")
        return not self.has_ended(phase)

    def stop_newcomers(self, launcher: int) -> None:
        """Between turns, since the search takes longer for a job with more processes."""
        self.ranks = list(family(launcher))
        self.signal(signal.SIGSTOP)
        # A collector that ran on would work off its samples in another job's turn.
        if self.samples and len(self.collectors) < len(children(launcher)):
            self.collectors = collectors_of(self.ranks)
            self.signal(signal.SIGSTOP)


def take_turns(jobs: list[Job], seconds: float | None) -> None:
    """With marks, only what lies between them runs in turns. Without `seconds`, nothing does."""
    whole, phases = 1e6, range(len(jobs[0].seconds))
    try:
        for phase in phases:
            is_divided = len(phases) == 1 or phase not in (phases[0], phases[-1])
            turn, left = seconds if seconds and is_divided else whole, jobs
            while left:
                left = [job for job in left if job.goes_on_after(phase, turn)]
    finally:
        for job in jobs:
            job.signal(signal.SIGKILL)
