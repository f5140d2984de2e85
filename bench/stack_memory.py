#!/usr/bin/env python3
"""Measures the memory that sampling stacks adds, in a run and in one ten times as long.

docs/performance.md describes the method.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from overhead import BENCH, positive, table
from processes import collectors_of, read
from slowdown import OPTIONS

MIB = 2**20


class Sizes(NamedTuple):
    """In bytes."""

    program: int
    collector: int
    rings: int
    results: int


def memory_of(pid: int) -> tuple[int, int]:
    """Its proportional set size without its perf rings, and those: the kernel keeps them whole."""
    ordinary = rings = 0
    pattern = r"^([0-9a-f]+-.*)\nSize: +(\d+) kB$(?s:.*?)^Pss: +(\d+) kB"
    for head, size_kib, pss_kib in re.findall(pattern, read(pid, "smaps"), re.M):
        if "[perf_event]" in head:
            rings += 1024 * int(size_kib)
        else:
            ordinary += 1024 * int(pss_kib)
    return ordinary, rings


def peak_above_present(pid: int) -> int:
    """What it has given back, as after a checkpoint."""
    kib = dict(re.findall(r"^(VmHWM|VmRSS):\s+(\d+) kB", read(pid, "status"), re.M))
    return 1024 * (int(kib["VmHWM"]) - int(kib["VmRSS"]))


def measure(tool: str, options: list[str], command: list[str], threads: int) -> Sizes:
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
    with tempfile.TemporaryDirectory() as folder:
        words = [tool, "run", "-q", "-o", folder, *options, "--", *command]
        pipe = subprocess.PIPE
        with subprocess.Popen(words, env=environment, stdin=pipe, stdout=pipe) as job:
            assert job.stdout
            pid = int(job.stdout.readline())
            program, rings = memory_of(pid)
            program += peak_above_present(pid)
            collectors = [memory_of(collector) for collector in collectors_of([pid])]
        report = json.loads(subprocess.check_output([tool, "report", "--json", folder]))
        if "stacks" in report["run"]["measure"] and not report.get("hotspots"):
            sys.exit(f"no stacks were sampled: {report['notes']}")
        results = sum(file.stat().st_size for file in Path(folder).iterdir())
    # A ring that both processes have mapped is there once.
    rings = max(rings, sum(sizes[1] for sizes in collectors))
    return Sizes(program, sum(sizes[0] for sizes in collectors), rings, results)


def row(threads: int, seconds: float, sampled: Sizes, unsampled: Sizes) -> list[str]:
    parts = [sampled.program - unsampled.program, sampled.collector, sampled.rings]
    sizes = [*parts, sum(parts) / threads, sampled.results]
    return [str(threads), f"{seconds:g}", *(f"{size / MIB:.2f}" for size in sizes)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build")
    parser.add_argument("--threads", type=positive, nargs="+", default=[1, 16])
    parser.add_argument("--seconds", type=float, default=5, help="of the shorter run")
    parser.add_argument("--options", type=shlex.split, default=[], help="of `wattpath run`")
    arguments = parser.parse_args()
    tool = str(arguments.build.resolve() / "bin" / "wattpath")
    rows = [["threads", "seconds", "program", "collector", "rings", "for each thread", "results"]]
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/many_stacks"
        build = ["gcc", "-O2", "-g", "-fopenmp", str(BENCH / "many_stacks.c"), "-o", program]
        subprocess.run(build, check=True)
        for threads in arguments.threads:
            unsampled = measure(tool, OPTIONS["unsampled"], [program, "0.2"], threads)
            for seconds in arguments.seconds, 10 * arguments.seconds:
                sampled = measure(tool, arguments.options, [program, str(seconds)], threads)
                rows.append(row(threads, seconds, sampled, unsampled))
    print(f"MiB that sampling adds, and MiB of results\n{table(rows)}")


if __name__ == "__main__":
    main()
