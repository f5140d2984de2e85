#!/usr/bin/env python3
"""Compares the factors that wattpath estimates with those that --exact-path gives.

The job runs on two ranks that count as two nodes, joined by TCP on loopback, in the two ways in
turn. docs/performance.md describes the method.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from overhead import BENCH, COMMON_ENVIRONMENT, TCP_ENVIRONMENT, on_two_nodes, positive, table

WAYS: dict[str, list[str]] = {"default": [], "--exact-path": ["--exact-path"]}

Figures = dict[str, float]


def run_job(wattpath: str, options: list[str], command: list[str]) -> Figures:
    environment = {**COMMON_ENVIRONMENT, "OMP_NUM_THREADS": "1", **os.environ, **TCP_ENVIRONMENT}
    job = ["mpirun", *on_two_nodes([wattpath, "run", "-q", "-o", "out", *options, "--", *command])]
    with tempfile.TemporaryDirectory(prefix="wattpath-bench-") as folder:
        subprocess.run(job, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
        report = json.loads(
            subprocess.check_output([wattpath, "report", "--json", f"{folder}/out"])
        )
    if not report["run"]["complete"] or report["run"]["nodes"] != 2:
        sys.exit(f"the job was not measured in full, on two nodes: {report['run']}")
    factors, model = report["efficiency"]["time"], report["model"]
    most_useful_s = model["critical_path_seconds"] * factors["serialisation"]
    return {
        "seconds": report["run"]["seconds"],
        "followed share": model["followed_share"],
        "load balance": factors["load_balance"],
        "communication": factors["communication"],
        "serialisation": factors["serialisation"],
        "transfer": factors["transfer"],
        "path / most useful time": model["critical_path_seconds"] / most_useful_s,
        "its uncertainty": (model.get("critical_path_uncertainty_seconds") or 0) / most_useful_s,
    }


def median_and_range(values: list[float], form: str) -> str:
    spread = f" ({min(values):{form}} to {max(values):{form}})" if len(values) > 1 else ""
    return f"{statistics.median(values):{form}}{spread}"


def summarise(rounds: list[dict[str, Figures]]) -> str:
    """The difference is taken within each round, since the machine's speed moves between them."""
    rows = [["", *WAYS, "difference"]]
    for name in rounds[0]["default"]:
        default, exact = ([runs[way][name] for runs in rounds] for way in WAYS)
        difference = median_and_range([a - b for a, b in zip(default, exact)], "+.3f")
        rows.append([name, *(median_and_range(own, ".3f") for own in (default, exact)), difference])
    return f"Median (range) of {len(rounds)} rounds\n\n{table(rows)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", metavar="DIR", type=Path, default=BENCH.parent / "build")
    parser.add_argument("--rounds", type=positive, default=5, help="runs of each way (default: 5)")
    parser.add_argument("command", nargs="+", help="after --; it runs in an empty directory")
    arguments = parser.parse_args()
    wattpath = str(arguments.build.resolve() / "bin" / "wattpath")
    rounds = []
    try:
        for index in range(arguments.rounds):
            ways = sorted(WAYS, reverse=index % 2 == 1)
            rounds.append({way: run_job(wattpath, WAYS[way], arguments.command) for way in ways})
    except (subprocess.CalledProcessError, OSError) as failure:
        sys.exit(f"{Path(sys.argv[0]).name}: {failure}")
    print(summarise(rounds))


if __name__ == "__main__":
    main()
