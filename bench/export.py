#!/usr/bin/env python3
"""Measures the time and memory of each export, for traces of two sizes.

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


def seconds_and_mib(command: list[str]) -> tuple[float, float]:
    begin = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{command} failed")
    return time.monotonic() - begin, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build")
    parser.add_argument("--millions", type=int, nargs="+", default=[10, 100], help="of MPI calls")
    arguments = parser.parse_args()
    tool = str(arguments.build.resolve() / "bin" / "wattpath")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        subprocess.run(["mpicc", "-O2", BENCH / "exchanges.c", "-o", "exchanges"], check=True)
        for millions in arguments.millions:
            job = ["mpirun", "-n", "2", tool, "run", "-q", "--trace", "-o", "trace", "./exchanges"]
            subprocess.run(
                [*job, str(millions * 10**6 // 6)], check=True, env=os.environ | AS_ROOT
            )
            for words in [
                "export --otf2 otf2",
                "export --perfetto -",
                "export --csv -",
                "report --html -",
            ]:
                seconds, mib = seconds_and_mib([tool, *words.split(), "trace"])
                print(
                    f"{millions:4} million calls  {words:20} {seconds:6.1f} s {mib:6.1f} MiB",
                    flush=True,
                )
            shutil.rmtree("trace")
            shutil.rmtree("otf2")


if __name__ == "__main__":
    main()
