#!/bin/bash
# Usage: bench/applications.sh [--estimates|--hotspots|--jobs] empty|lammps|gromacs STEPS [OPTION...]
# Makes the input of a real application and hands the job and the options to slowdown.py, or to
# estimates.py, hotspots.py or jobs.py.
set -euo pipefail
bench=$(dirname "$(readlink -f "$0")")

usage() {
    sed -n '2s/^# //p' "$0" >&2
    exit 2
}

# Each of these writes its input here, and sets `job`. `loop` is what that prints around its steps.
empty() {
    mpicc -O2 "$bench/exchanges.c" -o exchanges
    job=("$PWD/exchanges" "$steps")
}

lammps() {
    cat >melt <<END
units lj
lattice fcc 0.8442
region cube block 0 10 0 10 0 10
create_box 1 cube
create_atoms 1 box
mass 1 1
velocity all create 2 4711 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1 1
neigh_modify every 20 delay 0 check no
fix move all nve
run $steps
END
    job=(lmp -in "$PWD/melt" -log none)
    loop=(--loop 'Per MPI rank memory' 'Loop time of')
}

gromacs() {
    printf '#include "oplsaa.ff/%s.itp"\n' forcefield spce >topol.top
    printf '%s\n' '[ system ]' water '[ molecules ]' >>topol.top
    printf '%s\n' "nsteps = $steps" 'dt = 0.002' 'coulombtype = PME' 'gen-vel = yes' 'gen-seed = 1' \
        >grompp.mdp
    gmx solvate -cs spc216 -box 3.5 -p topol.top -o conf.gro &>log || { cat log >&2; exit 1; }
    gmx grompp &>log || { cat log >&2; exit 1; }
    # Without -reprod, it and FFTW tune themselves by the clock, and each run does different work.
    job=(gmx_mpi mdrun -s "$PWD/topol.tpr" -ntomp 1 -reprod -noconfout)
    loop=(--loop 'starting mdrun' 'Core t (s)')
}

driver=slowdown.py
loop=()
if [[ ${1-} == --estimates || ${1-} == --hotspots || ${1-} == --jobs ]]; then
    driver=${1#--}.py
    shift
fi
(($# >= 2)) || usage
steps=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
case $1 in
empty) empty ;;
lammps) lammps ;;
gromacs) gromacs ;;
*) usage ;;
esac
[[ $driver == slowdown.py ]] || loop=()
"$bench/$driver" "${loop[@]}" "${@:3}" -- "${job[@]}"
