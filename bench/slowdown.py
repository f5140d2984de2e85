#!/usr/bin/env python3
"""Measures how much longer an MPI job takes under wattpath, under parts of it, and under perf.

docs/performance.md describes the method.
"""

import argparse
import contextlib
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from overhead import positive, table
from turns import Job, take_turns

BUILD = Path(__file__).resolve().parents[1] / "build"

# The options of `wattpath run` in each way that uses it.
OPTIONS: dict[str, list[str]] = {
    "unsampled": ["--measure", "mpi,efficiency,energy,functions"],
    "wattpath": [],
    "timer": ["--sampler", "timer"],
}
SAMPLING = ["wattpath", "timer"]
# The inner shell is the child of perf, which must not be stopped.
PERF = (
    "exec perf record -q --no-buildid-cache --call-graph dwarf -e cpu-clock -F 97 -o perf.$$ -- "
    """sh -c '"$@"; exit $?' sh "$@" """
)
WAYS = ["bare", *OPTIONS, "perf"]
COMPARISONS = [
    *((way, "bare") for way in WAYS[1:]),
    *((way, "unsampled") for way in SAMPLING),
]

Round = dict[str, list[float]]


def words_of(way: str, tool: str) -> list[str]:
    if way in OPTIONS:
        return [tool, "run", "-o", "out", *OPTIONS[way], "--"]
    return ["sh", "-c", PERF, "sh"] if way == "perf" else []


def own_estimate(way: str, job: Job, tool: str, must_sample: bool) -> float:
    """Also stops the benchmark if the job was cheap only because it was not measured."""
    report = json.loads(subprocess.check_output([tool, "report", "--json", job.folder / "out"]))
    if not report["run"]["complete"] or (must_sample and not report.get("hotspots")):
        sys.exit(f"the '{way}' job was not measured in full: {report['notes']}")
    return float(report["overhead"]["estimated_share"])


def run_round(arguments: argparse.Namespace, estimates: dict[str, list[float]]) -> Round:
    tool = str(arguments.build.resolve() / "bin" / "wattpath")
    with tempfile.TemporaryDirectory() as folder:
        jobs = {}
        for way in random.sample(arguments.ways, len(arguments.ways)):
            words = [] if arguments.control else words_of(way, tool)
            command = ["mpirun", "-n", arguments.ranks, *words, *arguments.command]
            samples = way in SAMPLING and not arguments.control
            jobs[way] = Job(command, Path(folder, way), arguments.loop, samples)
        take_turns(list(jobs.values()), arguments.turn)
        for way in [] if arguments.control else OPTIONS.keys() & jobs.keys():
            must_sample = "unsampled" in jobs and way in SAMPLING
            estimates.setdefault(way, []).append(own_estimate(way, jobs[way], tool, must_sample))
    return {way: job.seconds for way, job in jobs.items()}


def median_and_interval(values: list[float], form: str) -> str:
    """The order statistics that hold the true median with a probability of about 95%."""
    values = sorted(values)
    outside = max(int(len(values) / 2 - 0.98 * len(values) ** 0.5 - 0.5), 0)
    low, high = values[outside], values[-1 - outside]
    return f"{statistics.median(values):{form}} ({low:{form}} to {high:{form}})"


def compare(rounds: list[Round], way: str, base: str) -> dict[str, str]:
    pairs = [(times[base], times[way]) for times in rounds]
    cells = {"in all": median_and_interval([sum(b) / sum(a) - 1 for a, b in pairs], ".2%")}
    if len(pairs[0][0]) == 1:
        return cells | {"ms": median_and_interval([1e3 * (b[0] - a[0]) for a, b in pairs], ".0f")}
    outside_ms = [1e3 * (b[0] + b[2] - a[0] - a[2]) for a, b in pairs]
    return cells | {
        "in the loop": median_and_interval([b[1] / a[1] - 1 for a, b in pairs], ".2%"),
        "ms outside it": median_and_interval(outside_ms, ".0f"),
    }


def print_results(rounds: list[Round], estimates: dict[str, list[float]]) -> None:
    ways = [way for way in WAYS if way in rounds[0]]
    print(f"{ways[0]}: {median_and_interval([sum(times[ways[0]]) for times in rounds], '.3f')} s")
    rows = {
        f"{way} over {base}": compare(rounds, way, base)
        for way, base in COMPARISONS
        if way in ways and base in ways
    }
    heads = ["added by", *next(iter(rows.values()))]
    print(table([heads, *([name, *cells.values()] for name, cells in rows.items())]))
    for way, shares in sorted(estimates.items()):
        print(f"{way}, by its own estimate: {median_and_interval(shares, '.2%')}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=BUILD)
    add("--ranks", default="2")
    add("--rounds", type=positive, default=21)
    add("--ways", nargs="+", choices=WAYS, default=["bare", "wattpath"], help="to run the job")
    add("--turn", type=float, metavar="SECONDS", help="default: the whole job")
    add("--loop", nargs=2, default=[], metavar="TEXT", help="what the job prints around its loop")
    add("--control", action="store_true", help="run the bare job in place of each way")
    add("--json", type=Path, metavar="FILE", help="also save the seconds of every round")
    add("command", nargs="+", help="after --; it runs in an empty directory")
    arguments = parser.parse_args()
    arguments.ways = sorted(set(arguments.ways))
    if not any(set(pair) <= set(arguments.ways) for pair in COMPARISONS):
        parser.error("--ways needs bare and another, or unsampled and one that samples")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    # The ranks have all cores, and a turn must end on time. The jobs do not inherit this.
    with contextlib.suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(1))
    estimates: dict[str, list[float]] = {}
    rounds = [run_round(arguments, estimates) for _ in range(arguments.rounds)]
    print_results(rounds, estimates)
    if arguments.json:
        arguments.json.write_text(json.dumps(rounds))


if __name__ == "__main__":
    main()
