"""Builds test programs and runs them, with and without wattpath."""

import functools
import json
import os
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WATTPATH_TEST_BUILD", ROOT / "build")).resolve()
WATTPATH = BUILD / "bin" / "wattpath"
LIBRARIES = BUILD / "lib"
PROGRAMS = ROOT / "tests" / "programs"
# Tests that run side by side compile into folders of their own.
COMPILED = BUILD / "test-programs" / os.environ.get("PYTEST_XDIST_WORKER", "alone")

# The sources that find their sensors through WATTPATH_SYSFS. The others load a vendor's library,
# or ask Slurm.
SYSFS_SOURCES = ["powercap", "perf_event", "msr", "a64fx", "cray", "hwmon"]
# These would bring in the host's settings, and its metric plugins with their sensors.
HOSTS_VARIABLES = ("WATTPATH_", "SCOREP_METRIC_")


def only_sources(sources):
    """The variables that keep wattpath and the MERIC plugin to these sources of energy."""
    names = ["WATTPATH_SENSORS", "SCOREP_METRIC_MERIC_PLUGIN_DOMAINS"]
    return dict.fromkeys(names, ",".join(sources))


BASE_ENVIRONMENT = {
    # No test sees a sensor of the host. FakeSysfs and stand_in each give it made-up ones.
    "WATTPATH_SYSFS": "/nowhere/sys",
    "WATTPATH_CALIBRATION": "/nowhere/calibration",
    **only_sources(SYSFS_SOURCES),
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    # Open MPI would choose this too, but only after 0.2 s of looking for Omni-Path adapters.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def need(program):
    """The path of a program. Skips the test if it is not installed."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def environment(**extra):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(HOSTS_VARIABLES)}
    return {**inherited, **BASE_ENVIRONMENT, **{k: str(v) for k, v in extra.items()}}


def run(*command, env=None, cwd=None, status=0, timeout=90, stdin=None):
    """Runs a command to its end. `status` is the exit status it must have; None accepts any."""
    command = [str(word) for word in command]
    with subprocess.Popen(
        command,
        env=environment(**(env or {})),
        cwd=cwd,
        stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="surrogateescape",
        start_new_session=True,
    ) as process:
        try:
            out, err = process.communicate(stdin, timeout=timeout)
        except subprocess.TimeoutExpired:
            # A launcher needs SIGTERM to take its ranks with it.
            os.killpg(process.pid, signal.SIGTERM)
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
            pytest.fail(f"{command} still ran after {timeout} s")
    if status not in (None, process.returncode):
        pytest.fail(f"{command}: {process.returncode}\n{out}\n{err}")
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def report(directory):
    return json.loads(run(WATTPATH, "report", "--json", directory).stdout)


@functools.lru_cache(maxsize=None)
def compile_program(compiler, source, *flags):
    """Compiles a file of tests/programs, once for each compiler and set of flags."""
    folder = COMPILED / "_".join([compiler, *flags]).replace("/", "_")[-200:]
    program = folder / Path(source.removeprefix("../../")).with_suffix("")
    program.parent.mkdir(parents=True, exist_ok=True)
    run(
        need(compiler),
        *("-g", "-O1", "-pthread", "-D_GNU_SOURCE", f"-I{PROGRAMS}", f"-I{ROOT / 'include'}"),
        *(PROGRAMS / source, "-o", program, *flags),
        cwd=program.parent,
    )
    return program


@dataclass(frozen=True)
class Mpi:
    name: str

    def compile(self, source, *flags):
        wrapper = {".c": "mpicc", ".cpp": "mpicxx"}.get(Path(source).suffix, "mpif90")
        return compile_program(f"{wrapper}.{self.name}", source, *flags)

    def launcher(self, ranks):
        return [need(f"mpirun.{self.name}"), "-n", ranks]

    def run(self, ranks, *command, **arguments):
        return run(*self.launcher(ranks), *command, **arguments)

    def profile(self, ranks, directory, *command, options=(), **arguments):
        """Runs a command under wattpath, and gives the process and the JSON report."""
        tool = [WATTPATH, "run", "-o", directory, *options, "--"]
        return self.run(ranks, *tool, *command, **arguments), report(directory)


OPENMPI, MPICH = Mpi("openmpi"), Mpi("mpich")
