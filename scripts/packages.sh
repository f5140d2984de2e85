# shellcheck shell=bash disable=SC2034
# The Debian packages that scripts/demo and scripts/test need, and the means to install them.

build_packages=(gcc libc6-dev make cmake pkgconf python3 libjansson-dev libdw-dev libunwind-dev
    libzydis-dev librabbitmq-dev libssl-dev libprotobuf-c-dev protobuf-c-compiler libkissfft-dev
    libopen-trace-format2-dev zlib1g-dev)
openmpi_packages=(libopenmpi-dev openmpi-bin)
lint_packages=(clang-format clang-tidy black flake8 mypy shellcheck)
test_packages=(
    ninja-build libmpich-dev mpich gfortran g++ clang libomp-dev libjemalloc2
    libcmocka-dev python3-pytest python3-pytest-xdist python3-jsonschema golang-go
    rabbitmq-server python3-pika openssl iproute2 patchelf
    munge slurmctld slurmd slurm-client acl environment-modules
    otf2-tools python3-otf2 chromium chromium-driver python3-selenium fonts-dejavu-core dpkg-dev file
    # Real programs to measure.
    lammps hpcc quantum-espresso gromacs python3-mpi4py
)

# Installs those of the named packages that are missing. Needs no privilege if none is.
install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so nothing is installed. Needed are the likes of: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "Ask an administrator to run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "Installing: ${missing[*]}" >&2
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
        apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0)
    # One unreachable source fails the update, though the others may hold all that is needed.
    "${apt[@]}" update >&2 || true
    "${apt[@]}" install -y --no-remove --no-install-recommends "${missing[@]}" >&2
    stop_new_daemons "${missing[@]}"
}

# Debian starts these for the whole network. The tests have their own, on loopback. One that was
# installed before is somebody's own, and is left alone.
stop_new_daemons() {
    [[ -d /run/systemd/system ]] || return 0
    local package units=()
    for package in "$@"; do
        case $package in
        rabbitmq-server) units+=(rabbitmq-server epmd.socket epmd) ;;
        munge | slurmctld | slurmd) units+=("$package") ;;
        esac
    done
    ((${#units[@]} == 0)) || "${as_root[@]}" systemctl disable --now "${units[@]}" >&2 || true
}
