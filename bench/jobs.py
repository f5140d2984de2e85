#!/usr/bin/env python3
"""Measures the time and memory that `wattpath jobs` takes for a centre's tree of results.

Every run in the tree is like one real run: that of the command after --, or stored results. Each
has its own manifest, and hard links to the other files. docs/performance.md describes the method.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from processes import AS_ROOT

BENCH = Path(__file__).resolve().parent
MANIFEST = "run.wattpath"
USERS, ACCOUNTS, PROGRAMS = 500, 40, 60
# A file system limits the links of a file, and files that differ are in no cache of the CPU.
RUNS_PER_COPY = 500
FORMATS = ["", "--by user", "--csv", "--json", "--html -"]

Lines = list[list[bytes]]


def read_lines(path: Path) -> Lines:
    """Without the checksum."""
    return [line.split(b"\t") for line in path.read_bytes().splitlines()[:-1]]


def write_lines(path: Path, lines: Lines) -> None:
    data = b"".join(b"\t".join(line) + b"\n" for line in lines)
    checksum = 0xCBF29CE484222325
    for byte in data:
        checksum = (checksum ^ byte) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
    path.write_bytes(data + b"end\t%016x\n" % checksum)


def spread(model: Path, wide: Path, times: int) -> None:
    """Makes the results of a run that has each node of the model that many times."""
    shutil.copytree(model, wide)
    header, run = read_lines(model / MANIFEST)
    ranks, nodes = int(run[4]), int(run[5])
    run[4:6] = b"%d" % (ranks * times), b"%d" % (nodes * times)
    write_lines(wide / MANIFEST, [header, run])
    for node in range(nodes, nodes * times):
        copy, original = divmod(node, nodes)
        lines = read_lines(model / f"node-{original}.wattpath")
        for line in lines:
            if line[0] == b"node":
                line[1:3] = b"%d" % node, b"n%d" % node
            elif line[0] in (b"rank", b"ticks"):
                line[1] = b"%d" % (int(line[1]) + copy * ranks)
        write_lines(wide / f"node-{node}.wattpath", lines)
        if (left := model / f"exit-{original}.wattpath").exists():
            shutil.copy(left, wide / f"exit-{node}.wattpath")


def plant(model: Path, root: Path, runs: int) -> None:
    """Makes ROOT/USER/JOB.STEP for each run."""
    header, run = read_lines(model / MANIFEST)
    files = [file for file in model.glob("*.wattpath") if file.name != MANIFEST]
    for number in range(runs):
        user, job = f"user{number % USERS}", str(4_000_000 + number)
        folder = root / user / f"{job}.0"
        folder.mkdir(parents=True)
        if number % RUNS_PER_COPY == 0:
            files = [shutil.copyfile(file, folder / file.name) for file in files]
        else:
            for file in files:
                os.link(file, folder / file.name)
        run[1] = b"/opt/bin/solver%d -in case%d" % (number % PROGRAMS, number)
        account = f"project{number % USERS % ACCOUNTS}"
        run[8:] = [word.encode() for word in (user, "Slurm", job, "0", "", "", account)]
        write_lines(folder / MANIFEST, [header, run])


def measure(command: list[str]) -> str:
    """The kernel counts this script's memory as the command's, where that is more."""
    with tempfile.TemporaryFile() as output:
        begin = time.monotonic()
        with subprocess.Popen(command, stdout=output) as process:
            _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds, size = time.monotonic() - begin, os.fstat(output.fileno()).st_size
    if process.returncode:
        sys.exit(f"{command} failed")
    return (
        f"{seconds:6.2f} s, {usage.ru_utime + usage.ru_stime:6.2f} s of CPU, "
        f"{usage.ru_maxrss * 1024 / 1e6:4.0f} MB, {size / 1e6:5.1f} MB of output"
    )


def measure_tree(tool: str, model: Path, runs: int, formats: list[str]) -> None:
    plant(model, Path("tree"), runs)
    listed = subprocess.check_output([tool, "jobs", "--json", "--limit", "0", "tree"])
    total = json.loads(listed)["total"]
    if total["runs"] != runs or total["damaged_runs"] or not total["wasted_joules"]:
        sys.exit(f"the list is not that of {runs} sound runs: {total}")
    nodes = [file.stat().st_size for file in model.glob("node-*.wattpath")]
    size = sum(file.stat().st_size for file in model.glob("*.wattpath"))
    print(
        f"{runs} runs of {size / 1e3:.0f} kB, with {sum(nodes) / 1e3:.0f} kB "
        f"in the files of {len(nodes)} node(s)"
    )
    for words in formats:
        figures = measure([tool, "jobs", *words.split(), "tree"])
        print(f"  jobs {words:10} {figures}", flush=True)
    shutil.rmtree("tree")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build")
    parser.add_argument("--runs", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--wide-runs", type=int, default=1000, help="how many with many nodes")
    parser.add_argument("--widen", type=int, default=64, help="how many times the model's nodes")
    parser.add_argument("--ranks", type=int, default=2, help="of the command")
    parser.add_argument("--like", type=Path, metavar="DIR", help="stored results")
    parser.add_argument("command", nargs="*")
    arguments = parser.parse_args()
    if bool(arguments.like) == bool(arguments.command):
        parser.error("give either --like or a command")
    tool = str(arguments.build.resolve() / "bin" / "wattpath")
    with tempfile.TemporaryDirectory() as folder:
        model = arguments.like.resolve() if arguments.like else Path(folder, "model")
        if arguments.command:
            job = ["mpirun", "-n", str(arguments.ranks), *arguments.command]
            subprocess.run(
                [tool, "run", "-q", "-o", model, *job],
                env=os.environ | AS_ROOT,
                stdout=subprocess.DEVNULL,
                check=True,
            )
        os.chdir(folder)
        for runs in arguments.runs:
            measure_tree(tool, model, runs, FORMATS)
        if arguments.wide_runs:
            spread(model, Path("wide"), arguments.widen)
            measure_tree(tool, Path("wide"), arguments.wide_runs, FORMATS[:1])


if __name__ == "__main__":
    main()
