"""Runs jobs under libmpitrace.so, and reads its four kinds of file."""

import re
import struct
from collections import namedtuple
from pathlib import Path

from harness import LIBRARIES, OPENMPI, PROGRAMS
from mpi_jobs import YIELDING

LIBRARY = LIBRARIES / "libmpitrace.so"
# The one job id that launchers take no notice of.
JOB = {"COBALT_JOBID": 42}
SCENES = "mpitrace_scenes.c"

Row = namedtuple("Row", "calls mean_bytes seconds")
Event = namedtuple("Event", "begin end rank id source destination bytes caller outer io")


def preloaded(ranks, *command, mpi=OPENMPI, library=LIBRARY, status=0, **variables):
    settings = {"LD_PRELOAD": library, **JOB, **variables}
    words = [f"{name}={value}" for name, value in settings.items()]
    return mpi.run(ranks, "env", *words, *command, env=YIELDING, status=status)


def play(scene, *arguments, ranks=2, mpi=OPENMPI, **variables):
    return preloaded(ranks, mpi.compile(SCENES), scene, *arguments, mpi=mpi, **variables)


def warnings(process):
    lines = process.stderr.splitlines()
    return [line for line in lines if line.startswith("wattpath:") and ": wrote " not in line]


def names(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def profile_text(rank=0, folder="."):
    return Path(folder, f"mpi_profile.42.{rank}").read_text()


def rows(text, indent=""):
    found = re.findall(rf"^{indent}(MPI_\w+) +(\d+) +([\d.]+) +([\d.]+)$", text, re.M)
    return {name: Row(int(calls), float(mean), float(time)) for name, calls, mean, time in found}


def calls(text, indent=""):
    return {name: row.calls for name, row in rows(text, indent).items()}


def figure(text, label):
    return float(re.search(rf"^{label} *= ([\d.]+)", text, re.M)[1])


def events(path="42.trc"):
    return [Event(*fields) for fields in struct.iter_unpack("=2d8i", Path(path).read_bytes())]


def matrix(path="send_bytes.sparse.42"):
    """Messages and bytes, by sender and receiver."""
    cells = {}
    with open(path, "rb") as file:
        for sender in range(*struct.unpack("=i", file.read(4))):
            for _ in range(*struct.unpack("=i", file.read(4))):
                size, messages, receiver = struct.unpack("=f2i4x", file.read(16))
                cells[sender, receiver] = (messages, size)
        assert not file.read()
    return cells


def place(name, source=SCENES):
    """FILE:LINE of the line that a test program has marked."""
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if re.search(rf"place: {name}\b", line)]
    return f"{Path(source).name}:{number}"
