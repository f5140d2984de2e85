#!/usr/bin/env python3
"""Measures how much longer a whole MPI job takes under wattpath, start and finish included.

docs/performance.md describes the method.
"""

import argparse
import contextlib
import json
import os
import select
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


class Job:
    """Runs in turns, and adds up their time."""

    def __init__(self, command: list[str], folder: Path) -> None:
        self.command, self.folder = command, folder
        self.launcher: subprocess.Popen[bytes] | None = None
        self.seconds = 0.0

    def signal_ranks(self, number: int) -> None:
        """Open MPI gives each rank a process group, which also holds wattpath's processes."""
        if self.launcher and self.launcher.returncode is None:
            pid = self.launcher.pid
            for rank in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(int(rank), number)

    def goes_on_after(self, seconds: float | None) -> bool:
        begin = time.monotonic()
        self.signal_ranks(signal.SIGCONT)
        if not self.launcher:
            self.folder.mkdir()
            with (self.folder / "output").open("w") as out:
                self.launcher = subprocess.Popen(
                    self.command, cwd=self.folder, env=os.environ | AS_ROOT, stdout=out, stderr=out
                )
        # Popen.wait would poll, and see the end up to 50 ms late.
        end = os.pidfd_open(self.launcher.pid)
        select.select([end], [], [], seconds)
        os.close(end)
        self.signal_ranks(signal.SIGSTOP)
        self.seconds += time.monotonic() - begin
        if self.launcher.poll():
            sys.exit(f"{self.command} failed: {(self.folder / 'output').read_text()}")
        return self.launcher.returncode is None


def take_turns(jobs: list[Job], seconds: float | None) -> None:
    try:
        while jobs:
            jobs = [job for job in jobs if job.goes_on_after(seconds)]
    finally:
        for job in jobs:
            job.signal_ranks(signal.SIGKILL)


def median_and_interval(values: list[float], form: str) -> str:
    """The order statistics that hold the true median with a probability of about 95%."""
    values = sorted(values)
    outside = max(int(len(values) / 2 - 0.98 * len(values) ** 0.5 - 0.5), 0)
    low, high = values[outside], values[-1 - outside]
    return f"{statistics.median(values):{form}} ({low:{form}} to {high:{form}})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=BUILD)
    parser.add_argument("--ranks", default="2")
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--turn", type=float, metavar="SECONDS", help="default: the whole job")
    parser.add_argument("--control", action="store_true", help="run both jobs without wattpath")
    parser.add_argument("command", nargs="+", help="after --; it runs in an empty directory")
    arguments = parser.parse_args()
    tool = str(arguments.build.resolve() / "bin" / "wattpath")
    launcher = ["mpirun", "-n", arguments.ranks]
    words = [] if arguments.control else [tool, "run", "-o", "out", "--"]
    pairs, estimates = [], []
    for index in range(arguments.rounds):
        with tempfile.TemporaryDirectory() as folder:
            bare = Job([*launcher, *arguments.command], Path(folder, "a"))
            measured = Job([*launcher, *words, *arguments.command], Path(folder, "b"))
            take_turns([bare, measured] if index % 2 else [measured, bare], arguments.turn)
            pairs.append((bare.seconds, measured.seconds))
            if words:
                report = subprocess.check_output([tool, "report", "--json", f"{folder}/b/out"])
                estimates.append(json.loads(report)["overhead"]["estimated_share"])
    print(f"without wattpath  {median_and_interval([a for a, _ in pairs], '.3f')} s")
    print(f"added             {median_and_interval([1e3 * (b - a) for a, b in pairs], '.0f')} ms")
    print(f"slower by         {median_and_interval([b / a - 1 for a, b in pairs], '.2%')}")
    if estimates:
        print(f"its own estimate  {median_and_interval(estimates, '.2%')}")


if __name__ == "__main__":
    main()
