"""Runs MPI programs on one node or as if on several, and holds the critical path to the paper."""

import itertools
import os

from harness import WATTPATH, NotTiming, report, run
from paper import Paper

# Programs that have more ranks than there are cores must not spin through whole time slices.
YIELDING = {"OMPI_MCA_mpi_yield_when_idle": "1"}
ROUNDING_S = 0.001
UNDISTURBED_S = 0.004
ATTEMPTS = 3

run_numbers = itertools.count()


def profile(mpi, nodes, *command, options=(), env=None, **arguments):
    """`nodes` has one letter for each rank, which names its node: "aa" or "ab", say."""
    directory = f"results-{next(run_numbers)}"
    words = mpi.launcher(1)[:1]
    for node, ranks in itertools.groupby(nodes):
        words += ["-n", len(list(ranks)), "env", f"WATTPATH_NODE_NAME={node}"]
        words += [WATTPATH, "run", "-o", directory, *options, "--", *command, ":"]
    process = run(*words[:-1], env={**YIELDING, **(env or {})}, **arguments)
    measured = report(directory)
    assert measured["run"]["complete"], process.stderr
    assert (measured["run"]["ranks"], measured["run"]["nodes"]) == (len(nodes), len(set(nodes)))
    return process, measured


def unplanned_seconds(paper, measured):
    """Useful time that is not on paper: between the calls, and most where a rank lost its core."""
    useful = sum(rank["useful_seconds"] for rank in measured["ranks"])
    return max(useful - sum(paper.useful_times().values()), 0)


def disturbance(run):
    return run[1]["model"]["missed_clocks"], unplanned_seconds(*run)


def profile_undisturbed(mpi, nodes, *command, **arguments):
    """Gives the paper and the report. A busy machine blunts the checks, so it gets more tries."""
    runs = []
    harmless = UNDISTURBED_S * len(nodes) * float(os.environ.get("PAPER_STRETCH", 1))
    while len(runs) < ATTEMPTS:
        _, measured = profile(mpi, nodes, *command, **arguments)
        runs.append((Paper.read(), measured))
        if disturbance(runs[-1]) < (0, harmless):
            break
    return min(runs, key=disturbance)


def check_path(paper, measured):
    """The critical path is the paper's, plus at most the useful time that is not on paper."""
    assert measured["model"]["missed_clocks"] == 0
    error = measured["model"]["critical_path_seconds"] - paper.critical_path()
    unplanned = unplanned_seconds(paper, measured)
    if not -ROUNDING_S <= error <= ROUNDING_S + unplanned:
        raise NotTiming(f"the critical path is {error} s off, with {unplanned} s not on paper")


def counts(measured, key="calls"):
    return {name: figures[key] for name, figures in measured["mpi"].items()}


def traffic(measured):
    return {(t["from"], t["to"]): (t["messages"], t["bytes"]) for t in measured["traffic"]}
