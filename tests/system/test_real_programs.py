"""Debian's builds of real programs give their usual results, and each call counts once."""

import re
from collections import Counter
from pathlib import Path

import real_programs
from harness import OPENMPI, compile_program
from mpi_jobs import counts
from mpitrace_files import calls, preloaded, profile_text

ONE_THREAD = {"OMP_NUM_THREADS": 1, "OPENBLAS_NUM_THREADS": 1}


def physics(output):
    return re.search(r"^ *Step .*?(?=^Loop time)", output, re.M | re.S)[0]


def test_lammps():
    command = real_programs.lammps()
    plain = OPENMPI.run(2, *command)
    process, measured = OPENMPI.profile(2, "out", *command)
    assert physics(process.stdout) == physics(plain.stdout)
    totals = {"MPI_Send": 8110, "MPI_Irecv": 8110, "MPI_Sendrecv": 306, "MPI_Allreduce": 150}
    assert {name: counts(measured)[name] for name in totals} == totals
    assert measured["model"]["missed_clocks"] == 0
    assert "The largest loss is" in process.stderr


def test_hpcc_passes_its_own_checks():
    _, measured = OPENMPI.profile(2, "out", *real_programs.hpcc(), env=ONE_THREAD)
    assert "\nSuccess=1\n" in Path("hpccoutf.txt").read_text()
    assert measured["run"]["complete"] and counts(measured)["MPI_Alltoall"] > 0


def energies(output):
    return re.findall(r"total energy += +(\S+) Ry", output)


def test_quantum_espresso():
    command = real_programs.espresso()
    counter = compile_program("gcc", "fortran/counter.c", "-shared", "-fPIC")
    plain = preloaded(2, *command, library=counter, **ONE_THREAD)
    expected = Counter()
    for name, count in re.findall(r"counted (\w+) (\d+)", plain.stderr):
        expected[name] += int(count)
    assert expected["MPI_Allreduce"] > 100 and energies(plain.stdout)

    process, measured = OPENMPI.profile(2, "out", *command, env=ONE_THREAD)
    assert energies(process.stdout) == energies(plain.stdout)
    assert {name: counts(measured)[name] for name in expected} == expected

    assert energies(preloaded(2, *command, **ONE_THREAD).stdout) == energies(plain.stdout)
    assert sum(calls(profile_text(rank))["MPI_Bcast"] for rank in (0, 1)) == expected["MPI_Bcast"]
