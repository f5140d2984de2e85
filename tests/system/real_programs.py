"""Inputs for Debian's LAMMPS, hpcc and Quantum ESPRESSO. Each function gives the command."""

from pathlib import Path

from harness import OPENMPI, need

MELT = """
units lj
lattice fcc 0.8442
region cube block 0 10 0 10 0 10
create_box 1 cube
create_atoms 1 region cube
mass * 1
pair_style lj/cut 2.5
pair_coeff * * 1 1
velocity all create 2 4711 loop geom
neigh_modify check no delay 0 every 20
fix move all nve
thermo 500
run 1000
"""

# hpcc reads one value from each line, by position. It skips the lines that have a dash here.
HPCC_VALUES = "- - HPL.out 8 1 300 1 40 0 1 1 2 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 - 0 0 0 0"

PSEUDOPOTENTIAL = """
&input atom='Si', iswitch=3, dft='PZ', config='[Ne] 3s2 3p2' /
&inputp pseudotype=1, lloc=1, tm=.true., file_pseudopw='Si.UPF' /
2
3S 1 0 2.00 0.00 2.20 2.20
3P 2 1 2.00 0.00 2.20 2.20
"""
SILICON = """
&control pseudo_dir='.', disk_io='none' /
&system ibrav=2, celldm(1)=10.2, nat=2, ntyp=1, ecutwfc=12 /
&electrons /
ATOMIC_SPECIES
Si 28.086 Si.UPF
ATOMIC_POSITIONS alat
Si 0 0 0
Si 0.25 0.25 0.25
K_POINTS automatic
2 2 2 1 1 1
"""


def lammps():
    Path("melt.in").write_text(MELT)
    return [need("lmp"), "-in", "melt.in", "-log", "none"]


def hpcc():
    Path("hpccinf.txt").write_text("\n".join([*HPCC_VALUES.split(), ""]))
    return [need("hpcc")]


def espresso():
    Path("atom.in").write_text(PSEUDOPOTENTIAL)
    OPENMPI.run(1, need("ld1.x"), "-in", "atom.in")
    Path("silicon.in").write_text(SILICON)
    return [need("pw.x"), "-in", "silicon.in"]
