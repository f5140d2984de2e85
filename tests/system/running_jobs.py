"""Jobs that a test looks at while they run. Their ranks say "ready", and end at the file "go"."""

import contextlib
import itertools
import subprocess
import time
from pathlib import Path

from harness import WATTPATH, environment
from mpi_jobs import YIELDING


def on_nodes(mpi, nodes, source, *arguments, options=(), directory="out"):
    """The command for a rank on each of `nodes`, whose names are its letters."""
    words = mpi.launcher(1)[:1]
    for node, ranks in itertools.groupby(nodes):
        words += ["-n", len(list(ranks)), "env", f"WATTPATH_NODE_NAME={node}", WATTPATH, "run"]
        words += ["-q", "-o", directory, *options, mpi.compile(source), *arguments, ":"]
    return [str(word) for word in words[:-1]]


@contextlib.contextmanager
def started(words, ranks, env=None):
    """Gives the launcher, and the process of each rank once all are ready."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    env = environment(**{**YIELDING, **(env or {})})
    with subprocess.Popen(words, env=env, text=True, **streams) as launcher:
        try:
            ready = sorted(launcher.stdout.readline().split() for _ in range(ranks))
            yield launcher, [int(line[2]) for line in ready]
        finally:
            Path("go").touch()


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
