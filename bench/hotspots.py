#!/usr/bin/env python3
"""Compares wattpath's hottest functions with perf's, in one run of a job under both.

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
from collections.abc import Iterable
from pathlib import Path

from overhead import BENCH, positive, table
from perf_samples import useful_functions
from processes import AS_ROOT

PERF = 'exec perf record -q --no-buildid-cache -e cpu-clock:u -F 4999 -o perf.$$ -- "$@"'

Shares = dict[str, float]


def plain_name(name: str, module: str) -> str:
    """Without what the two tools spell differently: types, clones, and marks of a guess."""
    name = re.sub(r"^near |\s*\[[^\]]*\]|\(anonymous namespace\)::|^\?\?$|@.*", "", name)
    replaced = 1
    while replaced:
        name, replaced = re.subn(r"<[^<>]*>|\([^()]*\)( const)?", "", name)
    words = name.partition(".")[0].split() or ["unnamed code"]
    return f"{words[-1][-60:]} in {Path(module).name.partition('.')[0]}"


def shares_of(amounts: Iterable[tuple[str, str, float]]) -> Shares:
    sums: Shares = {}
    for name, module, amount in amounts:
        key = plain_name(name, module)
        sums[key] = sums.get(key, 0) + amount
    total = sum(sums.values())
    return {key: amount / total for key, amount in sums.items()}


def wattpath_shares(tool: str, folder: str) -> Shares:
    """perf sees no time off the CPU, so the time of stand-ins for missing stacks is left out."""
    report = json.loads(subprocess.check_output([tool, "report", "--json", f"{folder}/out"]))
    named = [each for each in report.get("hotspots") or [] if not each["stand_in"]]
    if not named:
        sys.exit(f"no stacks were sampled: {report['notes']}")
    useful_seconds = sum(rank["useful_seconds"] for rank in report["ranks"])
    named_seconds = sum(each["seconds"] for each in named)
    print(f"wattpath has functions for {named_seconds:.1f} of {useful_seconds:.1f} useful seconds")
    return shares_of((each["name"], each["module"] or "", each["seconds"]) for each in named)


def perf_shares(folder: str) -> Shares:
    counts = useful_functions(sorted(Path(folder).glob("perf.*")))
    print(f"perf has {counts.total()} samples outside MPI")
    return shares_of((name, module, count) for (name, module), count in counts.items())


def print_comparison(perf: Shares, wattpath: Shares, count: int) -> None:
    """The hottest of either tool, so there are more rows where they disagree."""
    hottest = [sorted(shares, key=shares.__getitem__)[::-1][:count] for shares in (perf, wattpath)]
    rows = [["function", "perf", "wattpath", "points"]]
    for name in dict.fromkeys(hottest[0] + hottest[1]):
        theirs, ours = perf.get(name, 0), wattpath.get(name, 0)
        rows.append([name, f"{theirs:.1%}", f"{ours:.1%}", f"{100 * (ours - theirs):+.1f}"])
    print(table(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build")
    parser.add_argument("--ranks", default="2")
    parser.add_argument("--functions", type=positive, default=5, help="how many to show")
    parser.add_argument("--options", type=shlex.split, default=[], help="of `wattpath run`")
    parser.add_argument("command", nargs="+", help="after --; it runs in an empty directory")
    arguments = parser.parse_args()
    tool = str(arguments.build.resolve() / "bin" / "wattpath")
    job = ["mpirun", "-n", arguments.ranks, "sh", "-c", PERF, "sh"]
    job += [tool, "run", "-q", "-o", "out", *arguments.options, "--", *arguments.command]
    with tempfile.TemporaryDirectory() as folder:
        ended = subprocess.run(job, cwd=folder, env=os.environ | AS_ROOT, capture_output=True)
        if ended.returncode:
            sys.exit(f"{job} failed: {(ended.stdout + ended.stderr).decode(errors='replace')}")
        print_comparison(perf_shares(folder), wattpath_shares(tool, folder), arguments.functions)


if __name__ == "__main__":
    main()
