#!/usr/bin/env python3
"""Measures the CPU time of the samplers, as a share of one core, on a made-up two-socket node.

docs/performance.md describes the method.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ZONES = {"0": "package-0", "0:0": "dram", "1": "package-1", "1:0": "dram"}
MERIC = {"SCOREP_METRIC_PLUGINS": "meric_plugin", "SCOREP_METRIC_MERIC_PLUGIN": "RAPL:TOTAL"}


def make_node(root: Path) -> list[int]:
    descriptors = []
    for number, name in ZONES.items():
        zone = root / "class" / "powercap" / f"intel-rapl:{number}"
        zone.mkdir(parents=True)
        (zone / "name").write_text(name)
        (zone / "max_energy_range_uj").write_text("262143328850")
        descriptors.append(os.open(zone / "energy_uj", os.O_WRONLY | os.O_CREAT))
    return descriptors


def advance(descriptors: list[int], seconds: float) -> None:
    end = time.monotonic() + seconds
    while (now := time.monotonic()) < end:
        for descriptor in descriptors:
            os.pwrite(descriptor, b"%-20d" % (now * 1e8 % 262143328850), 0)
        time.sleep(0.005)


def sampler_seconds(pid: int) -> float:
    """Of all threads but the first."""
    threads = [task for task in Path(f"/proc/{pid}/task").iterdir() if task.name != str(pid)]
    return sum(int((task / "schedstat").read_text().split()[0]) for task in threads) / 1e9


def share(build: Path, options: list[str], variables: dict[str, str], seconds: float) -> float:
    # Like /sys, it is in memory. On a disk, each reading would also journal its access time.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        descriptors = make_node(Path(folder, "sys"))
        advance(descriptors, 0.01)
        command = [
            str(build / "bin" / "wattpath"),
            "run",
            "-q",
            *options,
            "sleep",
            str(seconds + 1),
        ]
        variables = {**os.environ, **variables, "WATTPATH_SYSFS": f"{folder}/sys"}
        with subprocess.Popen(command, cwd=folder, env=variables) as process:
            advance(descriptors, seconds)
            used = sampler_seconds(process.pid)
            advance(descriptors, 1.1)
        for descriptor in descriptors:
            os.close(descriptor)
    return used / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("--seconds", type=float, default=30, help="the length of one run")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    series: dict[str, tuple[list[str], dict[str, str]]] = {
        "wattpath run": ([], {}),
        "MERIC plugin": (["--measure", "mpi"], MERIC),
    }
    shares: dict[str, list[float]] = {name: [] for name in series}
    for _ in range(arguments.rounds):
        for name, (options, variables) in series.items():
            shares[name].append(
                share(arguments.build.resolve(), options, variables, arguments.seconds)
            )
    for name, values in shares.items():
        print(f"{name:14} {100 * statistics.median(values):.3f}% of one core")


if __name__ == "__main__":
    main()
