#!/usr/bin/env python3
"""Measures what the function profile and its filtering cost, under wattpath and under Score-P.

docs/performance.md describes the method.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BENCH = Path(__file__).resolve().parent
Series = dict[str, tuple[list[str], dict[str, str]]]


def call(command: list[str], variables: dict[str, str]) -> str:
    done = subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed: {done.stderr}")
    return done.stdout


def best_seconds(series: Series, rounds: int) -> dict[str, float]:
    """Prints each series as a multiple of the first."""
    best, sums = dict.fromkeys(series, float("inf")), set()
    for _ in range(rounds):
        for name in random.sample(list(series), len(series)):
            words = call(*series[name]).split()
            best[name] = min(best[name], float(words[words.index("seconds") + 1]))
            sums.add(words[words.index("sum") + 1])
    if len(sums) != 1:
        sys.exit(f"the results differ: {sums}")
    for name, seconds in best.items():
        print(f"{name:32} {seconds:7.3f} s {seconds / next(iter(best.values())):7.2f} x")
    return best


def under_wattpath(build: Path, source: Path, rounds: int) -> None:
    compiler = ["g++", "-O2", "-pthread", str(source)]
    call([*compiler, "-o", "plain"], {})
    call([*compiler, "-finstrument-functions", "-o", "hooked"], {})
    call([*compiler, "-finstrument-functions", "-S", "-o", "floor.s"], {})
    code = re.sub(r"call\s__cyg_profile.*", ".nops 5", Path("floor.s").read_text())
    Path("floor.s").write_text(re.sub(r"jmp\s__cyg_profile.*", "ret; .nops 4", code))
    call(["g++", "-pthread", "floor.s", "-o", "floor"], {})
    tool = str(build / "bin" / "wattpath")
    series: Series = {
        "not instrumented": (["./plain"], {}),
        "no-ops for hooks: the floor": (["./floor"], {}),
        "empty hooks": (["./hooked"], {}),
        "wattpath": ([tool, "run", "-q", "./hooked"], {}),
        "wattpath --filter=no": ([tool, "run", "-q", "--filter=no", "./hooked"], {}),
    }
    best = best_seconds(series, rounds)

    def calls(*options: str) -> dict[str, int]:
        call([tool, "run", "-q", "-o", f"out{len(options)}", *options, "./hooked"], {})
        report = json.loads(call([tool, "report", "--json", f"out{len(options)}"], {}))
        return {function["name"]: function["calls"] for function in report["functions"]}

    print(f"long_phase kept {calls()['long_phase(unsigned long)']} calls")
    calls_of_a_thread = sum(calls("--filter=no").values()) / 2
    added_ns = 1e9 * (best["wattpath --filter=no"] - best["not instrumented"]) / calls_of_a_thread
    print(f"an unfiltered call costs {added_ns:.1f} ns")


def under_scorep(build: Path, source: Path, rounds: int) -> None:
    """Score-P does not survive exceptions, so they are taken out."""
    Path("calm.cpp").write_text(re.sub(r"throw \w+;", ";", source.read_text()))
    call(["scorep", "--thread=pthread", "g++", "-O2", "-pthread", "calm.cpp", "-o", "scored"], {})
    kept = "INCLUDE main* *long_phase*"
    Path("by-hand").write_text(
        f"SCOREP_REGION_NAMES_BEGIN EXCLUDE * {kept} SCOREP_REGION_NAMES_END\n"
    )
    common = {"SCOREP_EXPERIMENT_DIRECTORY": "experiment"}
    path = f"{build / 'lib'}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    plugin = {"SCOREP_SUBSTRATE_PLUGINS": "dynamic_filtering", "LD_LIBRARY_PATH": path}
    series: Series = {
        "Score-P, a filter file": (["./scored"], {**common, "SCOREP_FILTERING_FILE": "by-hand"}),
        "Score-P, dynamic filtering": (["./scored"], {**common, **plugin}),
    }
    best_seconds(series, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build")
    parser.add_argument("--workload", type=Path, default=BENCH / "short_functions.cpp")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--scorep", action="store_true", help="use the `scorep` on the PATH")
    arguments = parser.parse_args()
    build, source = arguments.build.resolve(), arguments.workload.resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        (under_scorep if arguments.scorep else under_wattpath)(build, source, arguments.rounds)


if __name__ == "__main__":
    main()
