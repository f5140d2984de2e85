#!/usr/bin/env python3
"""Measures what wattpath and its peers add to small MPI or OpenMP operations.

The series run in turn, round after round, so that a machine's moods touch them all alike.
docs/performance.md describes the method.
"""

import argparse
import json
import os
import random
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Optional

BENCH = Path(__file__).resolve().parent
BASELINE = "no tool"
STATISTICS: dict[str, Callable[[list[float]], float]] = {"best": min, "median": statistics.median}

COMMON_ENVIRONMENT = {
    "OMP_NUM_THREADS": "2",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    # Open MPI binds two ranks to cores by itself; this makes MPICH do the same.
    "HYDRA_BINDING": "core",
}
TCP_ENVIRONMENT = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "MPIR_CVAR_NOLOCAL": "1",
    "UCX_TLS": "self,tcp",
    "UCX_NET_DEVICES": "lo",
    "FI_PROVIDER": "tcp",
    "FI_TCP_IFACE": "lo",
}


class Failure(Exception):
    """Something that would make the figures wrong."""


@dataclass
class Series:
    name: str
    options: Optional[list[str]] = None  # of `wattpath run`
    library: Optional[Path] = None  # of a peer
    samples_ns: dict[str, list[float]] = field(default_factory=dict)


def named(text: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value:
        raise argparse.ArgumentTypeError(f"'{text}' needs a name, '=' and a value")
    return name, value


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--peer", metavar="NAME=PATH", type=named, action="append", help="a library to preload")
    add("--also", metavar="NAME=OPTIONS", type=named, action="append", help="of wattpath run")
    add("--mpi", metavar="NAME", help="use mpicc.NAME and mpirun.NAME, such as mpich")
    add("--tcp", action="store_true", help="treat the ranks as two nodes, joined by loopback")
    add("--openmp", action="store_true", help="measure OpenMP constructs, without MPI")
    add("--paired", action="store_true", help="time each MPI call with and past the tool in turn")
    add("--workload", metavar="SOURCE", type=Path, help="prints lines 'ns OPERATION NUMBER'")
    add("--compiler", metavar="COMMAND", help="default: mpicc, or clang for OpenMP")
    add("--rounds", type=positive, default=11, help="runs of each series (default: 11)")
    add("--statistic", choices=STATISTICS, default="best", help="over the rounds (default: best)")
    add("--timeout", metavar="SECONDS", type=positive, default=120, help="for one run")
    add("--build", metavar="DIR", type=Path, default=BENCH.parent / "build")
    add("--json", metavar="FILE", type=Path, help="also save every round's figures")
    arguments = parser.parse_args()
    if arguments.openmp and (arguments.mpi or arguments.tcp):
        parser.error("--openmp runs without MPI, so --mpi and --tcp do not apply")
    if arguments.paired and (arguments.openmp or arguments.workload):
        parser.error("--paired is for the bundled MPI workload")
    if arguments.paired:
        arguments.statistic = "median"
    return arguments


def choose_series(arguments: argparse.Namespace) -> list[Series]:
    chosen = [Series(BASELINE)]
    if not arguments.openmp:
        chosen.append(Series("wattpath mpi", options=["--measure", "mpi"]))
    chosen.append(Series("wattpath full", options=["--measure", "all"]))
    for name, options in arguments.also or []:
        chosen.append(Series(f"wattpath {name}", options=shlex.split(options)))
    for name, path in arguments.peer or []:
        chosen.append(Series(name, library=Path(path).expanduser().resolve(strict=True)))
    if len({series.name for series in chosen}) < len(chosen):
        raise Failure("two series have the same name")
    return chosen


def parse_costs(output: str) -> dict[str, float]:
    lines = re.findall(r"^ns +(\S+) +(-?\d+\.?\d*)\s*$", output, re.MULTILINE)
    return {operation: float(cost_ns) for operation, cost_ns in lines}


class Bench:
    """Builds the workload and runs it. What the tools write stays in `scratch`."""

    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.arguments = arguments
        self.scratch = scratch
        self.program = str(scratch / "workload")
        self.wattpath = str((arguments.build / "bin" / "wattpath").resolve(strict=True))
        self.suffix = f".{arguments.mpi}" if arguments.mpi else ""
        self.environment = {**COMMON_ENVIRONMENT, **os.environ}
        if arguments.tcp:
            self.environment.update(TCP_ENVIRONMENT)
        if arguments.paired:
            self.environment["BENCH_PAIRED"] = "1"

    def execute(self, command: list[str]) -> str:
        with subprocess.Popen(
            command,
            cwd=self.scratch,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
        ) as process:
            try:
                output, errors = process.communicate(timeout=self.arguments.timeout)
            except subprocess.TimeoutExpired:
                # Not kill: a launcher needs the chance to take its ranks with it.
                process.terminate()
                raise Failure(f"{shlex.join(command)} ran out of time; see --timeout") from None
        # The loader only warns about a library that it cannot use.
        if process.returncode != 0 or "cannot be preloaded" in errors:
            raise Failure(f"{shlex.join(command)} failed:\n{output}{errors}")
        return output

    def compile(self) -> None:
        if self.arguments.openmp:
            # With clang every series runs on LLVM's runtime, the only one that OMPT tools see.
            compiler, flags, source = "clang", ["-fopenmp"], "openmp_constructs.c"
        else:
            compiler, flags, source = f"mpicc{self.suffix}", ["-D_GNU_SOURCE"], "mpi_operations.c"
        path = (self.arguments.workload or BENCH / source).resolve(strict=True)
        command = shlex.split(self.arguments.compiler or compiler)
        self.execute([*command, "-O2", *flags, str(path), "-o", self.program])

    def launch(self, command: list[str]) -> list[str]:
        if self.arguments.openmp:
            return command
        if not self.arguments.tcp:
            return [f"mpirun{self.suffix}", "-n", "2", *command]
        # Ranks of one node would let wattpath use shared memory, which two nodes do not have.
        first, second = (["-n", "1", "env", f"WATTPATH_NODE_NAME={n}", *command] for n in "ab")
        return [f"mpirun{self.suffix}", *first, ":", *second]

    def check_results(self, series: Series, directory: str) -> None:
        """A tool that measured nothing would look cheap."""
        report = json.loads(self.execute([self.wattpath, "report", "--json", directory]))
        run = report["run"]
        observed = run["threads"] >= 2 if self.arguments.openmp else run["ranks"] == 2
        if not (run["complete"] and observed and run["nodes"] == 1 + self.arguments.tcp):
            raise Failure(f"{series.name} did not measure the whole workload: {run}")

    def run(self, series: Series) -> None:
        with tempfile.TemporaryDirectory(dir=self.scratch) as results:
            tool = []
            if series.options is not None:
                tool = [self.wattpath, "run", "--quiet", "-o", results, *series.options, "--"]
            elif series.library:
                variables = ("LD_PRELOAD", "OMP_TOOL_LIBRARIES")
                tool = ["env", *(f"{variable}={series.library}" for variable in variables)]
            costs_ns = parse_costs(self.execute(self.launch([*tool, self.program])))
            if not costs_ns:
                raise Failure(f"{series.name}: the workload printed no 'ns OPERATION NUMBER'")
            if series.options is not None:
                self.check_results(series, results)
        for operation, cost_ns in costs_ns.items():
            series.samples_ns.setdefault(operation, []).append(cost_ns)


def measure(arguments: argparse.Namespace, all_series: list[Series]) -> None:
    with tempfile.TemporaryDirectory(prefix="wattpath-bench-") as scratch:
        bench = Bench(arguments, Path(scratch))
        bench.compile()
        # In a new order each round, so that no series always follows the same other one.
        shuffler = random.Random(0)
        for finished in range(arguments.rounds):
            if sys.stderr.isatty():
                print(f"round {finished + 1} of {arguments.rounds}", end="\r", file=sys.stderr)
            for series in shuffler.sample(all_series, len(all_series)):
                bench.run(series)
    expected = dict.fromkeys(all_series[0].samples_ns, arguments.rounds)
    for series in all_series:
        if {name: len(samples) for name, samples in series.samples_ns.items()} != expected:
            raise Failure(f"{series.name}: the workload did not time the same operations each run")


def table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )


def summarise(all_series: list[Series], statistic: str, rounds: int) -> str:
    """The first series is the baseline."""
    operations = list(all_series[0].samples_ns)
    costs_ns = {
        series.name: [STATISTICS[statistic](series.samples_ns[name]) for name in operations]
        for series in all_series
    }
    added_ns = {name: sum(costs) - sum(costs_ns[BASELINE]) for name, costs in costs_ns.items()}
    rows = [["", *operations, "added"]]
    for name, costs in costs_ns.items():
        rows.append([name, *(f"{cost_ns:.0f}" for cost_ns in [*costs, added_ns[name]])])
    parts = [f"Nanoseconds per operation, {statistic} of {rounds} interleaved runs", table(rows)]

    def ratio(ours: str, peer: str) -> str:
        return f"{added_ns[ours] / added_ns[peer]:.2f}" if added_ns[peer] > 0 else "n/a"

    peers = [series.name for series in all_series if series.library]
    if peers:
        ours = [series.name for series in all_series if series.options is not None]
        rows = [["", *peers], *([name, *(ratio(name, peer) for peer in peers)] for name in ours)]
        parts += ["What wattpath adds, as a multiple of what each peer adds", table(rows)]
    return "\n\n".join(parts)


def main() -> None:
    arguments = parse_arguments()
    try:
        all_series = choose_series(arguments)
        measure(arguments, all_series)
        print(summarise(all_series, arguments.statistic, arguments.rounds))
        if arguments.json:
            samples = {series.name: series.samples_ns for series in all_series}
            arguments.json.write_text(json.dumps(samples, indent=1) + "\n")
    except (Failure, OSError) as failure:
        sys.exit(f"{Path(sys.argv[0]).name}: {failure}")


if __name__ == "__main__":
    main()
