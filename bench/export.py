#!/usr/bin/env python3
"""Measures the time and memory of each export, for traces of several sizes.

docs/performance.md describes the method.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BENCH = Path(__file__).resolve().parent
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def measure(command: list[str]) -> tuple[float, float, float]:
    """Seconds, CPU seconds and MiB."""
    begin = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{command} failed")
    return time.monotonic() - begin, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


EXPORTS = ["export --otf2 otf2", "export --perfetto -", "export --csv -", "report --html -"]


def measure_exports(tool: str, title: str) -> None:
    for words in EXPORTS:
        seconds, cpu_seconds, mib = measure([tool, *words.split(), "trace"])
        print(
            f"{title}  {words:20} {seconds:6.2f} s {cpu_seconds:6.2f} CPU s {mib:6.1f} MiB",
            flush=True,
        )
    shutil.rmtree("trace")
    shutil.rmtree("otf2")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build")
    parser.add_argument("--millions", type=float, nargs="+", default=[10, 100], help="of MPI calls")
    parser.add_argument(
        "--hybrid",
        action="store_true",
        help="also a parallel region, a non-blocking send and a new tag in each exchange",
    )
    parser.add_argument("--ranks", type=int, default=2)
    arguments = parser.parse_args()
    tool = str(arguments.build.resolve() / "bin" / "wattpath")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        source = BENCH / ("hybrid_exchanges.c" if arguments.hybrid else "exchanges.c")
        flags = ["-fopenmp"] if arguments.hybrid else []
        subprocess.run(["mpicc", "-g", "-O2", *flags, source, "-o", "exchanges"], check=True)
        job = ["mpirun", "-n", str(arguments.ranks), tool, "run", "-q", "--trace", "-o", "trace"]
        for millions in arguments.millions:
            exchanges = int(millions * 10**6) // (3 * arguments.ranks)
            subprocess.run(
                [*job, "./exchanges", str(exchanges)], check=True, env=os.environ | AS_ROOT
            )
            measure_exports(tool, f"{millions:4g} million calls")


if __name__ == "__main__":
    main()
