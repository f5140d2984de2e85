"""The benchmarks' drivers, mostly on a workload of known figures. Nothing here times anything."""

import itertools
import json
import sys

import pytest
from harness import BUILD, ROOT, need, run

# Its "costs" tell which library is preloaded. The peer's grow with each run that it has had.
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
    int extra = preloaded ? 10 : 0;
    if (rank == 0 && preloaded && strstr(preloaded, "libpeer.so")) {
        FILE *runs = fopen(getenv("PEERS_RUNS"), "a");
        fputc('.', runs);
        extra = 40 * ftell(runs) * ftell(runs);
        fclose(runs);
    }
    if (rank == 0)
        printf("noise\nns first %d\nns second %d.0\n", 100 + extra, 200 + 2 * extra);
    return MPI_Finalize();
}
"""


@pytest.fixture
def bench(tmp_path):
    (tmp_path / "known.c").write_text(WORKLOAD)
    need("mpicc")
    run(need("cc"), "-shared", "-x", "c", "/dev/null", "-o", tmp_path / "libpeer.so")
    env = {"PEERS_RUNS": tmp_path / "runs"}

    def start(*options, status=0):
        driver = [sys.executable, ROOT / "bench" / "overhead.py", "--build", BUILD]
        options = ["--rounds", 1, "--workload", "known.c", *options]
        return run(*driver, *options, cwd=tmp_path, env=env, status=status)

    return start


def lines_of(process):
    return [" ".join(line.split()) for line in process.stdout.splitlines()]


def test_added_costs_and_ratios(bench, tmp_path):
    lines = lines_of(bench("--peer", "peer=libpeer.so", "--json", "all.json"))
    for line in "no tool 100 200 0", "wattpath full 110 220 30", "peer 140 280 120":
        assert line in lines
    assert "wattpath full 1.10" in lines and "peer 1.40" in lines
    assert "median of 1 interleaved runs" in lines[0]
    assert lines[-2:] == ["wattpath mpi 0.25", "wattpath full 0.25"]
    samples = json.loads((tmp_path / "all.json").read_text())
    assert samples["peer"] == {"first": [140], "second": [280]}


def test_median_and_range_over_series(bench, tmp_path):
    lines = lines_of(bench("--peer", "peer=libpeer.so", "--series", 3, "--json", "all.json"))
    assert "peer 2.60 (1.40 to 4.60)" in lines
    assert lines[-1] == "wattpath full 0.06 (0.03 to 0.25)"
    assert json.loads((tmp_path / "all.json").read_text())["peer"]["first"] == [140, 260, 460]


def test_estimates_beside_the_exact_path():
    need("mpicc")
    options = ["--estimates", "empty", 20_000, "--rounds", 1, "--build", BUILD]
    lines = lines_of(run(ROOT / "bench" / "applications.sh", *options))
    (followed,) = (line.split() for line in lines if line.startswith("followed share"))
    assert float(followed[2]) < float(followed[3]) == 1


def slowdown(script, *options, status=0):
    need("mpirun")
    driver = [sys.executable, ROOT / "bench" / "slowdown.py", "--control", "--rounds", 1]
    options = ["--ranks", 1, "--loop", "first", "last", *options]
    return run(*driver, *options, "--", "sh", "-c", script, status=status)


def test_loops_run_in_turns(tmp_path):
    loop = f"for i in $(seq 60); do echo $$ >>{tmp_path}/log; sleep 0.003; done"
    process = slowdown(f"echo first; {loop}; echo last", "--turn", 0.02)
    turns = [pid for pid, _ in itertools.groupby((tmp_path / "log").read_text().split())]
    assert len(set(turns)) == 2 and 4 < len(turns) < 80
    assert "in the loop" in process.stdout


def test_a_loop_that_never_ends_gets_no_figure():
    assert "lacks 'last'" in slowdown("echo first", status=1).stderr


def test_the_memory_of_sampling_includes_the_collector():
    options = ["--threads", 2, "--seconds", 0.1, "--build", BUILD]
    last = lines_of(run(sys.executable, ROOT / "bench" / "stack_memory.py", *options))[-1].split()
    assert float(last[3]) > 0 and 0 < float(last[5]) <= 4


def test_a_tree_of_runs_is_listed_in_each_format():
    options = ["--runs", 3, "--wide-runs", 2, "--widen", 3, "--build", BUILD]
    model = ROOT / "tests" / "fixtures" / "stacks-1"
    lines = lines_of(run(sys.executable, ROOT / "bench" / "jobs.py", "--like", model, *options))
    assert lines[0] == "3 runs of 3 kB, with 2 kB in the files of 2 node(s)"
    assert lines[6] == "2 runs of 7 kB, with 6 kB in the files of 6 node(s)"
    assert sum("s of CPU" in line for line in lines) == 6


def test_a_peer_that_does_not_load_gets_no_figure(bench):
    process = bench("--peer", "peer=known.c", status=1)
    assert "cannot be preloaded" in process.stderr and not process.stdout


def test_a_missing_peer_is_named(bench):
    assert "absent.so" in bench("--peer", "peer=absent.so", status=1).stderr
