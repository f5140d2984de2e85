#!/usr/bin/env python3
"""Measures what wattpath and its peers add to small MPI or OpenMP operations.

The tools run in turn, round after round, so that a machine's moods touch them all alike. A series
is one such set of rounds. docs/performance.md describes the method.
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
class Tool:
    name: str
    options: Optional[list[str]] = None  # of `wattpath run`
    library: Optional[Path] = None  # of a peer
    samples_ns: dict[str, list[float]] = field(default_factory=dict)
    slowdowns: list[float] = field(default_factory=list)  # of each paired run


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
    add("--rounds", type=positive, default=11, help="runs of each tool (default: 11)")
    add("--series", type=positive, default=1, help="how often to repeat it all (default: 1)")
    add("--statistic", choices=STATISTICS, default="median", help="of the rounds (default: median)")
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


def choose_tools(arguments: argparse.Namespace) -> list[Tool]:
    chosen = [Tool(BASELINE)]
    if not arguments.openmp:
        chosen.append(Tool("wattpath mpi", options=["--measure", "mpi"]))
    chosen.append(Tool("wattpath full", options=["--measure", "all"]))
    for name, options in arguments.also or []:
        chosen.append(Tool(f"wattpath {name}", options=shlex.split(options)))
    for name, path in arguments.peer or []:
        chosen.append(Tool(name, library=Path(path).expanduser().resolve(strict=True)))
    if len({tool.name for tool in chosen}) < len(chosen):
        raise Failure("two tools have the same name")
    return chosen


def parse_costs(output: str, word: str = "ns") -> dict[str, float]:
    lines = re.findall(rf"^{word} +(\S+) +(-?\d+\.?\d*)\s*$", output, re.MULTILINE)
    return {operation: float(cost_ns) for operation, cost_ns in lines}


def on_two_nodes(command: list[str]) -> list[str]:
    """For mpirun. Ranks of one node would let wattpath use shared memory, which two nodes lack."""
    first, second = (["-n", "1", "env", f"WATTPATH_NODE_NAME={n}", *command] for n in "ab")
    return [*first, ":", *second]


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
            # With clang every tool runs on LLVM's runtime, the only one that OMPT tools see.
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
        return [f"mpirun{self.suffix}", *on_two_nodes(command)]

    def check_results(self, tool: Tool, directory: str) -> None:
        """A tool that measured nothing would look cheap."""
        report = json.loads(self.execute([self.wattpath, "report", "--json", directory]))
        run = report["run"]
        observed = run["threads"] >= 2 if self.arguments.openmp else run["ranks"] == 2
        if not (run["complete"] and observed and run["nodes"] == 1 + self.arguments.tcp):
            raise Failure(f"{tool.name} did not measure the whole workload: {run}")

    def run(self, tool: Tool) -> None:
        with tempfile.TemporaryDirectory(dir=self.scratch) as results:
            prefix = []
            if tool.options is not None:
                prefix = [self.wattpath, "run", "--quiet", "-o", results, *tool.options, "--"]
            elif tool.library:
                variables = ("LD_PRELOAD", "OMP_TOOL_LIBRARIES")
                prefix = ["env", *(f"{variable}={tool.library}" for variable in variables)]
            output = self.execute(self.launch([*prefix, self.program]))
            printed_ns = parse_costs(output)
            if not printed_ns:
                raise Failure(f"{tool.name}: the workload printed no 'ns OPERATION NUMBER'")
            if tool.options is not None:
                self.check_results(tool, results)
        for operation, cost_ns in printed_ns.items():
            tool.samples_ns.setdefault(operation, []).append(cost_ns)
        if self.arguments.paired:
            direct_ns = sum(parse_costs(output, "direct").values())
            tool.slowdowns.append(1 + sum(printed_ns.values()) / direct_ns)


def measure(arguments: argparse.Namespace, tools: list[Tool], seed: int) -> None:
    with tempfile.TemporaryDirectory(prefix="wattpath-bench-") as scratch:
        bench = Bench(arguments, Path(scratch))
        bench.compile()
        # In a new order each round, so that no tool always follows the same other one.
        shuffler = random.Random(seed)
        for finished in range(arguments.rounds):
            if sys.stderr.isatty():
                print(f"round {finished + 1} of {arguments.rounds}", end="\r", file=sys.stderr)
            for tool in shuffler.sample(tools, len(tools)):
                bench.run(tool)
    expected = dict.fromkeys(tools[0].samples_ns, arguments.rounds)
    for tool in tools:
        if {name: len(samples) for name, samples in tool.samples_ns.items()} != expected:
            raise Failure(f"{tool.name}: the workload did not time the same operations each run")


def table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )


def costs_ns(tools: list[Tool], statistic: str) -> dict[str, list[float]]:
    """For each tool, the cost of each operation in the baseline's order."""
    return {
        tool.name: [STATISTICS[statistic](tool.samples_ns[name]) for name in tools[0].samples_ns]
        for tool in tools
    }


def cost_table(tools: list[Tool], statistic: str) -> str:
    costs = costs_ns(tools, statistic)
    rows = [["", *tools[0].samples_ns, "added"]]
    for name, own in costs.items():
        added_ns = sum(own) - sum(costs[BASELINE])
        rows.append([name, *(f"{cost_ns:.0f}" for cost_ns in [*own, added_ns])])
    return table(rows)


def ratio_over_series(parts_and_wholes: list[tuple[float, float]]) -> str:
    """The median, and the range if there are several series."""
    if any(whole <= 0 for _, whole in parts_and_wholes):
        return "n/a"
    ratios = [part / whole for part, whole in parts_and_wholes]
    spread = f" ({min(ratios):.2f} to {max(ratios):.2f})" if len(ratios) > 1 else ""
    return f"{statistics.median(ratios):.2f}{spread}"


def summarise(all_series: list[list[Tool]], arguments: argparse.Namespace) -> str:
    """A ratio is taken within each series, since the machine's speed moves between them."""
    statistic, parts, totals_ns = arguments.statistic, [], []
    for number, tools in enumerate(all_series, start=1):
        title = f"Nanoseconds per operation, {statistic} of {arguments.rounds} interleaved runs"
        parts += [title + (f", series {number}" if len(all_series) > 1 else "")]
        parts += [cost_table(tools, statistic)]
        totals_ns.append({name: sum(own) for name, own in costs_ns(tools, statistic).items()})

    def slowdown(name: str) -> str:
        if arguments.paired:
            runs = [tool.slowdowns for tools in all_series for tool in tools if tool.name == name]
            return ratio_over_series([(statistics.median(own), 1) for own in runs])
        return ratio_over_series([(ns[name], ns[BASELINE]) for ns in totals_ns])

    def share(name: str, peer: str) -> str:
        added = [(ns[name] - ns[BASELINE], ns[peer] - ns[BASELINE]) for ns in totals_ns]
        return ratio_over_series(added)

    over = f": median (range) of {len(all_series)} series" if len(all_series) > 1 else ""
    ours = [tool.name for tool in all_series[0] if tool.options is not None]
    peers = [tool.name for tool in all_series[0] if tool.library]
    rows = [[name, slowdown(name)] for name in [*ours, *peers]]
    parts += [f"The total time, as a multiple of no tool's{over}", table(rows)]
    if peers:
        rows = [["", *peers], *([name, *(share(name, peer) for peer in peers)] for name in ours)]
        parts += [f"What wattpath adds, as a multiple of what each peer adds{over}", table(rows)]
    return "\n\n".join(parts)


def save_samples(all_series: list[list[Tool]], path: Path) -> None:
    """The rounds of one series follow those of the one before."""
    samples: dict[str, dict[str, list[float]]] = {}
    for tools in all_series:
        for tool in tools:
            for operation, own in tool.samples_ns.items():
                samples.setdefault(tool.name, {}).setdefault(operation, []).extend(own)
    path.write_text(json.dumps(samples, indent=1) + "\n")


def main() -> None:
    arguments = parse_arguments()
    try:
        all_series = [choose_tools(arguments) for _ in range(arguments.series)]
        for number, tools in enumerate(all_series):
            measure(arguments, tools, seed=number)
        print(summarise(all_series, arguments))
        if arguments.json:
            save_samples(all_series, arguments.json)
    except (Failure, OSError) as failure:
        sys.exit(f"{Path(sys.argv[0]).name}: {failure}")


if __name__ == "__main__":
    main()
