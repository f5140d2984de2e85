"""Relative paths keep their meaning when the program changes its directory."""

import json
from pathlib import Path

import pytest
import sensor_nodes
from harmless import build, module_host, yielding  # noqa: F401
from harness import BUILD, MPICH, report, run

MODULE = "./parallel.so"
STEPS = [f"local={MODULE}", "cd=elsewhere", *(f"{f}={MODULE}" for f in ("begin", "solve", "end"))]


@pytest.fixture(autouse=True)
def relative_installation(scratch_directory):
    Path("tool").symlink_to(BUILD)
    Path("elsewhere").mkdir()


def preloaded(name, *flags, **env):
    build("parallel.so", "parallel_module.c", "-O0", *flags, compiler="mpicc.mpich")
    command = ["env", f"LD_PRELOAD=tool/lib/lib{name}.so", module_host(), *STEPS]
    process = MPICH.run(2, *command, env=env)
    assert "wattpath:" not in process.stderr
    return process


def test_results_and_places():
    preloaded("wattpath", WATTPATH_OUTPUT="out")
    measured = report("out")
    assert measured["mpi"]["MPI_Allreduce"]["calls"] == 2
    assert "parallel_module.c" in json.dumps(measured["sites"])
    assert not list(Path("elsewhere").iterdir())


def test_a_filter_file_and_the_names_of_functions():
    Path("rules").write_text("SCOREP_REGION_NAMES_BEGIN EXCLUDE end SCOREP_REGION_NAMES_END\n")
    settings = {"WATTPATH_OUTPUT": "out", "WATTPATH_FILTER_FILE": "rules"}
    preloaded("wattpath", "-finstrument-functions", **settings)
    called = {f["name"] for f in report("out")["functions"] if f["calls"]}
    assert "solve" in called and "end" not in called


def test_the_sensor_reader_and_a_plugin():
    env = sensor_nodes.stand_in("nvml", "libnvidia-ml.so.1")
    plugin = {"SCOREP_METRIC_PLUGINS": "meric_plugin", sensor_nodes.MERIC: "NVML:GPU_0"}
    preloaded("wattpath", WATTPATH_OUTPUT="out", **env, **plugin)
    assert [metric["name"] for metric in report("out")["metrics"]] == ["NVML:GPU_0"]


def test_mpitrace_writes_where_the_program_is():
    preloaded("mpitrace")
    (profile,) = Path("elsewhere").glob("mpi_profile.*.0")
    assert "MPI_Allreduce" in profile.read_text()


def test_eecpt():
    assert "Parallel Efficiency" in preloaded("EECPT").stdout


@pytest.mark.parametrize("starter", ["program", "bash"])
def test_a_program_that_is_started_elsewhere_is_still_preloaded(starter):
    child = "grep -q libmpitrace.so /proc/self/maps"
    command = {
        "program": [module_host(), "cd=elsewhere", f"sh={child}"],
        "bash": ["bash", "-c", f"cd elsewhere && {child}"],
    }[starter]
    env = {"LD_PRELOAD": "libm.so.6:tool/lib/libmpitrace.so libresolv.so.2"}
    assert run(*command, env=env).stderr == ""
