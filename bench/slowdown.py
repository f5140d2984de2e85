#!/usr/bin/env python3
"""Measures how much longer a whole MPI job takes under wattpath, start and finish included.

docs/performance.md describes the method.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def seconds_of(command: list[str]) -> float:
    begin = time.monotonic()
    subprocess.run(command, check=True, env=os.environ | AS_ROOT, capture_output=True)
    return time.monotonic() - begin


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
    parser.add_argument("command", nargs="+", help="after --; it runs in this directory")
    arguments = parser.parse_args()
    tool = str(arguments.build.resolve() / "bin" / "wattpath")
    launcher = ["mpirun", "-n", arguments.ranks]
    pairs, estimates = [], []
    for index in range(arguments.rounds):
        with tempfile.TemporaryDirectory() as results:
            times = [0.0, 0.0]
            for measured in (index % 2, 1 - index % 2):
                words = [tool, "run", "-o", results, "--"] if measured else []
                times[measured] = seconds_of([*launcher, *words, *arguments.command])
            report = json.loads(subprocess.check_output([tool, "report", "--json", results]))
        pairs.append(times)
        estimates.append(report["overhead"]["estimated_share"])
    print(f"without wattpath  {median_and_interval([bare for bare, _ in pairs], '.3f')} s")
    print(f"added             {median_and_interval([1e3 * (b - a) for a, b in pairs], '.0f')} ms")
    print(f"slower by         {median_and_interval([b / a - 1 for a, b in pairs], '.2%')}")
    bare, with_tool = (sorted(series)[: max(len(series) // 4, 1)] for series in zip(*pairs))
    print(f"quickest quarter  {statistics.mean(with_tool) / statistics.mean(bare) - 1:.2%}")
    print(f"its own estimate  {median_and_interval(estimates, '.2%')}")


if __name__ == "__main__":
    main()
