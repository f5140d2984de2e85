"""The benchmark's driver, on workloads that print known figures. Nothing here times anything."""

import json
import sys

import pytest
from harness import BUILD, ROOT, need, run

# Its "costs" tell which library is preloaded.
WORKLOAD = r"""
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *preloaded = getenv("LD_PRELOAD");
    int extra = !preloaded ? 0 : strstr(preloaded, "libpeer.so") ? 40 : 10;
    if (rank == 0)
        printf("noise\nns first %d\nns second %d.0\n", 100 + extra, 200 + 2 * extra);
    return MPI_Finalize();
}
"""


@pytest.fixture
def bench(tmp_path):
    (tmp_path / "known.c").write_text(WORKLOAD)
    need("mpicc")

    def start(*options, status=0):
        driver = [sys.executable, ROOT / "bench" / "overhead.py", "--build", BUILD]
        options = ["--rounds", 1, "--workload", "known.c", *options]
        return run(*driver, *options, cwd=tmp_path, status=status)

    return start


def test_added_costs_and_ratios(bench, tmp_path):
    run(need("cc"), "-shared", "-x", "c", "/dev/null", "-o", tmp_path / "libpeer.so")
    output = bench("--peer", "peer=libpeer.so", "--json", "all.json").stdout
    lines = [" ".join(line.split()) for line in output.splitlines()]
    for line in "no tool 100 200 0", "wattpath full 110 220 30", "peer 140 280 120":
        assert line in lines
    assert lines[-2:] == ["wattpath mpi 0.25", "wattpath full 0.25"]
    samples = json.loads((tmp_path / "all.json").read_text())
    assert samples["peer"] == {"first": [140], "second": [280]}


def test_a_peer_that_does_not_load_gets_no_figure(bench):
    process = bench("--peer", "peer=known.c", status=1)
    assert "cannot be preloaded" in process.stderr and not process.stdout


def test_a_missing_peer_is_named(bench):
    assert "absent.so" in bench("--peer", "peer=absent.so", status=1).stderr
