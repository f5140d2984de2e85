"""Runs MPI programs on one node or as if on several."""

import itertools

from harness import WATTPATH, report, run

# Programs that have more ranks than there are cores must not spin through whole time slices.
YIELDING = {"OMPI_MCA_mpi_yield_when_idle": "1"}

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


def counts(measured, key="calls"):
    return {name: figures[key] for name, figures in measured["mpi"].items()}


def traffic(measured):
    return {(t["from"], t["to"]): (t["messages"], t["bytes"]) for t in measured["traffic"]}
