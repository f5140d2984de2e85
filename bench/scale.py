#!/usr/bin/env python3
"""Measures how wattpath's memory, its messages and its report grow with the number of ranks.

It needs Open MPI, which counts the messages. docs/performance.md describes the method.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

BENCH = Path(__file__).resolve().parent
RANKS_PER_NODE = 16
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1,monitoring",
    "OMPI_MCA_pml_monitoring_enable": "1",
    "OMPI_MCA_pml_monitoring_enable_output": "3",
    "OMPI_MCA_pml_monitoring_filename": "sent",
}
NAME_NODE = f'WATTPATH_NODE_NAME=$((OMPI_COMM_WORLD_RANK / {RANKS_PER_NODE})) exec "$@"'


def run_job(ranks: int, command: list[str]) -> tuple[list[int], list[int]]:
    """The largest and the mean KiB of a rank, and the messages that each rank has sent."""
    job = ["mpirun", "-n", str(ranks), "sh", "-c", NAME_NODE, "sh", *command]
    with tempfile.TemporaryDirectory() as folder:
        output = subprocess.check_output(job, cwd=folder, env=os.environ | ENVIRONMENT, text=True)
        tables = [Path(folder, f"sent.{rank}.prof").read_text() for rank in range(ranks)]
    sent = [sum(map(int, re.findall(r"^E\t.*\t(\d+) msgs", table, re.M))) for table in tables]
    return [int(word) for word in output.split()[-2:]], sent


def measure_job(ranks: int, tool: str, program: str) -> None:
    work, idle = [program, "1", "1", "1"], [program, "0", "0", "0"]
    measured = [tool, "run", "-q", "-o", "out"]
    memory = [run_job(ranks, command)[0] for command in (work, measured + work)]
    sent = [run_job(ranks, command)[1] for command in (idle, measured + idle)]
    most, mean = ((after - before) / 1024 for before, after in zip(*memory))
    messages = max(after - before for before, after in zip(*sent))
    print(
        f"{ranks:6} ranks: {mean:.2f} MiB more for a rank, {most:.2f} for the largest; "
        f"{messages} more messages from the busiest",
        flush=True,
    )


def measure_report(ranks: int, tool: str, build: Path) -> None:
    subprocess.run([build / "bench" / "many_ranks", "made-up", str(ranks)], check=True)
    for options in "", "--json", "--html -":
        begin = time.monotonic()
        size = len(subprocess.check_output([tool, "report", *options.split(), "made-up"]))
        seconds = time.monotonic() - begin
        print(f"{ranks:6} ranks: report {options:8} {seconds:.2f} s, {size / 1e6:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build")
    parser.add_argument("--ranks", type=int, nargs="*", default=[16, 64, 256], help="to run")
    parser.add_argument("--made-up", type=int, default=100_000, metavar="RANKS", help="to report")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    tool = str(build / "bin" / "wattpath")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        subprocess.run(["mpicc", "-O2", "-pthread", BENCH / "growth.c", "-o", "growth"], check=True)
        for ranks in arguments.ranks:
            measure_job(ranks, tool, f"{folder}/growth")
        measure_report(arguments.made_up, tool, build)


if __name__ == "__main__":
    main()
