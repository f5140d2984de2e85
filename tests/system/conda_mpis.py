"""Open MPI 5 and MPICH 5 from conda-forge, under the names that the harness calls an MPI by."""

import functools
import shlex
import shutil

import pytest
from harness import BUILD, Mpi, need, run

FOLDER = BUILD / "newer-mpis"
# It holds mpicc.NAME, mpif90.NAME and mpirun.NAME.
COMMANDS = FOLDER / "bin"
OPENMPI_5, MPICH_5, MPICH_5_ABI = Mpi("openmpi5"), Mpi("mpich5"), Mpi("mpich5-abi")

# From GCC 15 on, Fortran modules have a format that an older gfortran cannot read.
PACKAGES = {"openmpi": ["openmpi=5", "libgfortran5<15"], "mpich": ["mpich=5", "libgfortran5<15"]}
OPENMPI_SETTINGS = [
    # PRRTE's daemons refuse the loopback interface.
    "-uOMPI_MCA_oob_tcp_if_include",
    "PRTE_MCA_rmaps_default_mapping_policy=slot:oversubscribe",
    "PRTE_MCA_hwloc_default_binding_policy=none",
]


def install(name):
    """The folder of an environment, which is kept for the next run."""
    prefix = FOLDER / name
    if not (prefix / "installed").exists():
        shutil.rmtree(prefix, ignore_errors=True)
        command = [need("micromamba"), "create", "--quiet", "--yes", "--prefix", prefix]
        channel = ["--override-channels", "--channel", "conda-forge"]
        process = run(*command, *channel, *PACKAGES[name], status=None, timeout=600)
        if process.returncode != 0:
            pytest.skip(f"conda-forge gave no {PACKAGES[name][0]}: {process.stderr[-400:]}")
        (prefix / "installed").touch()
    return prefix


def write_command(name, *words):
    COMMANDS.mkdir(parents=True, exist_ok=True)
    (COMMANDS / name).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
    (COMMANDS / name).chmod(0o755)


def name_commands(mpi, prefix, settings=(), options=()):
    """The wrappers get the system's compilers, in place of conda's."""
    compilers = ["OMPI_CC=gcc", "OMPI_FC=gfortran", "MPICH_CC=gcc", "MPICH_FC=gfortran"]
    for wrapper in ("mpicc", "mpif90"):
        words = [prefix / "bin" / wrapper, f"-Wl,-rpath,{prefix / 'lib'}", *options]
        write_command(f"{wrapper}.{mpi.name}", "env", *compilers, *words)
    write_command(f"mpirun.{mpi.name}", "env", *settings, prefix / "bin" / "mpirun")


@functools.lru_cache(maxsize=None)
def prepare():
    """Gives the folders of Open MPI and of MPICH."""
    need("micromamba")
    openmpi, mpich = install("openmpi"), install("mpich")
    name_commands(OPENMPI_5, openmpi, settings=OPENMPI_SETTINGS)
    name_commands(MPICH_5, mpich)
    name_commands(MPICH_5_ABI, mpich, options=["-mpi-abi"])
    return openmpi, mpich
