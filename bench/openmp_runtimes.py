#!/usr/bin/env python3
"""Compares what wattpath adds to empty OpenMP constructs on GCC's runtime and on LLVM's.

It takes the options of overhead.py that apply to OpenMP. docs/performance.md describes the method.
"""

import argparse
import random
import statistics
import sys
import tempfile
from pathlib import Path

from overhead import BASELINE, Bench, Failure, Tool, parse_arguments, table

COMPILERS = {"libgomp": "gcc", "libomp": "clang"}

Pair = tuple[Tool, Tool]  # without and with wattpath


def measure(arguments: argparse.Namespace, scratch: Path) -> dict[str, Pair]:
    pairs = {}
    runs = []
    for runtime, compiler in COMPILERS.items():
        (scratch / runtime).mkdir()
        own = argparse.Namespace(**{**vars(arguments), "openmp": True, "compiler": compiler})
        bench = Bench(own, scratch / runtime)
        bench.compile()
        pairs[runtime] = Tool(BASELINE), Tool(f"wattpath on {runtime}", options=[])
        runs += [(bench, tool) for tool in pairs[runtime]]
    shuffler = random.Random(0)
    for _ in range(arguments.rounds):
        for bench, tool in shuffler.sample(runs, len(runs)):
            bench.run(tool)
    return pairs


def summarise(pairs: dict[str, Pair]) -> str:
    """What is added is taken within each round, since the machine's speed moves between them."""
    operations = list(pairs["libgomp"][0].samples_ns)
    rows = [["", *operations]]
    for runtime, (plain, measured) in pairs.items():
        bare, added = [], []
        for name in operations:
            rounds = zip(plain.samples_ns[name], measured.samples_ns[name])
            low, middle, high = statistics.quantiles([b - a for a, b in rounds], n=4)
            bare.append(f"{statistics.median(plain.samples_ns[name]):.0f}")
            added.append(f"{middle:.0f} ({low:.0f} to {high:.0f})")
        rows += [[f"{runtime}, {BASELINE}", *bare], [f"{runtime}, added", *added]]
    return f"Nanoseconds per operation: median (quartiles) over the rounds\n\n{table(rows)}"


def main() -> None:
    arguments = parse_arguments()
    if arguments.rounds < 2:
        sys.exit("quartiles need two rounds or more")
    if arguments.series > 1:
        sys.exit("--series is only for overhead.py")
    try:
        with tempfile.TemporaryDirectory(prefix="wattpath-bench-") as scratch:
            print(summarise(measure(arguments, Path(scratch))))
    except (Failure, OSError) as failure:
        sys.exit(f"{Path(sys.argv[0]).name}: {failure}")


if __name__ == "__main__":
    main()
