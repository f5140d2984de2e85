"""GROMACS, a real MPI + OpenMP program, on a box of water that the test makes."""

import itertools
import re
from pathlib import Path

import pytest
from harness import OPENMPI, need
from openmp_builds import PASSIVE
from paper import flatten

STEPS = 200
SPACING_NM = 0.31
# The water fills one half of the box along x, which is where the two ranks divide it.
MOLECULES = (8, 12, 12)
BOX_NM = (2 * 8 * SPACING_NM + 0.2, 12 * SPACING_NM, 12 * SPACING_NM)

PARAMETERS = f"""
integrator = md
nsteps = {STEPS}
dt = 0.0005
coulombtype = reaction-field
nstcalcenergy = 10
"""
TOPOLOGY = """
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
SOL {molecules}
"""


def make_input(gmx):
    shape = {"OW": (0, 0, 0), "HW1": (0.1, 0, 0), "HW2": (-0.033, 0.094, 0)}
    atoms = []
    for molecule, place in enumerate(itertools.product(*map(range, MOLECULES)), 1):
        for name, offset in shape.items():
            position = "".join(f"{0.2 + SPACING_NM * i + d:8.3f}" for i, d in zip(place, offset))
            atoms.append(f"{molecule:5}SOL  {name:>5}{len(atoms) + 1:5}{position}")
    box = " ".join(f"{side:.3f}" for side in BOX_NM)
    Path("conf.gro").write_text("\n".join(["water", str(len(atoms)), *atoms, box, ""]))
    Path("topol.top").write_text(TOPOLOGY.format(molecules=len(atoms) // len(shape)))
    Path("grompp.mdp").write_text(PARAMETERS)
    OPENMPI.run(1, gmx, "grompp")


def final_positions():
    lines = Path("confout.gro").read_text().splitlines()[2:-1]
    Path("confout.gro").unlink()
    return [float(line[at : at + 8]) for line in lines for at in (20, 28, 36)]


def test_report_names_the_largest_loss():
    gmx = need("gmx_mpi")
    make_input(gmx)
    command = [gmx, "mdrun", "-ntomp", 2, "-dd", 2, 1, 1, "-dlb", "no", "-pin", "off"]
    env = {**PASSIVE, "OMPI_MCA_mpi_yield_when_idle": 1}
    OPENMPI.run(2, *command, env=env)
    plain = final_positions()
    process, report = OPENMPI.profile(2, "out", *command, env=env)
    assert final_positions() == pytest.approx(plain, abs=0.0011)

    assert (report["run"]["ranks"], report["run"]["threads"]) == (2, 4)
    assert report["run"]["complete"]
    assert sum(call["calls"] for call in report["mpi"].values()) > 2 * STEPS
    for kind in ("time", "energy"):
        factors = flatten(report["efficiency"][kind])
        assert len(factors) == 15 and all(0 < value <= 1 for value in factors.values())
    assert report["ranks"][0]["useful_seconds"] > report["ranks"][1]["useful_seconds"]

    if report["cpu_wait"] and report["cpu_wait"]["is_largest_loss"]:
        assert "The largest loss is waiting for a CPU" in process.stderr
        return
    losses = report["losses"]
    assert report["largest_loss"] == max(losses, key=lambda cause: losses[cause]["seconds"])
    named = re.search("The largest loss is ([^:]+):", process.stderr)[1]
    assert named.lower().replace(" ", "_") == report["largest_loss"]
