"""The demo, and the solver that it measures."""

import re
import shutil

import pytest
from harness import BUILD, OPENMPI, ROOT, need, run


@pytest.mark.skipif(BUILD != ROOT / "build", reason="the demo would make a build of its own")
def test_the_demo_prints_a_report():
    output = run(ROOT / "scripts" / "demo", 200, timeout=600).stdout
    shutil.rmtree(ROOT / re.search(r"wattpath report (build/demo-\w+)", output)[1])
    assert "converged after" in output and "The largest loss is" in output
    assert re.search(r"Load balance +[01]\.\d{3} +[01]\.\d{3} ", output)
    assert re.search(r"MPI_Allreduce +\d", output)


@pytest.mark.parametrize("options", [[], ["--balanced"]], ids=["by-rows", "by-cells"])
def test_the_solver_finds_the_exact_solution(options):
    run(need("mpicc.openmpi"), ROOT / "examples" / "wedge.c", "-lm", "-o", "wedge")
    output = OPENMPI.run(3, "./wedge", 24, *options).stdout
    assert float(re.search(r"converged .* largest error (\S+)", output)[1]) < 1e-9
