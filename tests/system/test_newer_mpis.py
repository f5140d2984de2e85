"""A short check under conda-forge's Open MPI 5 and MPICH 5, and a stand-in for Cray's MPI.

A second build of wattpath is made from those. The usual one knows only the system's MPIs.
"""

import os
import shlex
import shutil
from pathlib import Path

import conda_mpis
import cray_stand_in
import pytest
from conda_mpis import FOLDER, MPICH_5, MPICH_5_ABI, OPENMPI_5
from harness import MPICH, OPENMPI, ROOT, WATTPATH, compile_program, need, report, run
from mpi_jobs import YIELDING, counts
from test_cli_launchers import USERS_WAYS, check_forwarding, launcher_on_two_hosts, write_script
from test_languages import BINDINGS, RELAY_CALLS, relay
from test_mpi_start import assert_one_warning, program
from test_scale import run_on_hosts
from test_trace import need_namespace

NEWER_CALLS = "versions/newer_calls.c"

# Calls and bytes, summed over both ranks.
QUERIES = {"MPI_Comm_rank": (2, 0), "MPI_Comm_size": (2, 0)}
OF_OPEN_MPI_4 = QUERIES | {
    "MPIX_Allreduce_init": (2, 0),
    "MPI_Start": (2, 16),
    "MPI_Wait": (2, 0),
    "MPI_Request_free": (2, 0),
}
OF_OPEN_MPI_5 = QUERIES | {
    "MPI_Allreduce_init": (2, 0),
    "MPI_Psend_init": (1, 0),
    "MPI_Precv_init": (1, 0),
    "MPI_Pready_range": (1, 0),
    "MPI_Isendrecv": (2, 48),
    "MPI_Start": (4, 48),
    "MPI_Wait": (6, 0),
    "MPI_Request_free": (4, 0),
}
OF_MPICH_4 = OF_OPEN_MPI_5 | {"MPI_Bcast_c": (2, 32)}
OF_MPICH_5 = OF_MPICH_4 | {
    "MPI_Comm_attach_buffer": (2, 0),
    "MPI_Comm_flush_buffer": (2, 0),
    "MPI_Comm_detach_buffer": (2, 0),
    "MPI_Bsend": (2, 8),
    "MPI_Irecv": (2, 8),
    "MPI_Request_get_status_all": (2, 0),
    "MPI_Request_get_status_some": (2, 0),
    "MPI_Wait": (8, 0),
}

# PRRTE needs an interface other than loopback. This one leads nowhere.
NETWORK = """ip link set lo up && ip link add near type veth peer name far &&
ip address add 10.9.9.1/24 dev near && ip link set near up && ip link set far up && exec "$@"
"""


@pytest.fixture(autouse=True)
def commands_of_the_mpis(monkeypatch):
    monkeypatch.setenv("PATH", f"{conda_mpis.COMMANDS}:{os.environ['PATH']}")


@pytest.fixture(scope="module", autouse=True)
def prefixes():
    return conda_mpis.prepare()


@pytest.fixture(scope="module")
def newer(prefixes):
    """The command of a build that has found Open MPI 4 and 5, MPICH 5 and the stand-in."""
    wrappers = [need("mpicc.openmpi"), *(prefix / "bin/mpicc" for prefix in prefixes)]
    wrappers.append(cray_stand_in.make(FOLDER / "cray"))
    options = [
        f"-DWATTPATH_MPICC={';'.join(map(str, wrappers))}",
        "-DWATTPATH_WERROR=ON",
        "-DCMAKE_BUILD_TYPE=Unoptimised",
        # Inlining would take most of the time of this build.
        "-DCMAKE_C_FLAGS=-DWP_QUICK_BUILD -Dalways_inline=unused -pipe",
        "-DCMAKE_RULE_MESSAGES=OFF",
        "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=OFF",
    ]
    build = FOLDER / "build"
    chosen = run(need("cmake"), "-S", ROOT, "-B", build, *options, timeout=300).stdout
    assert f"libmpi.so.40, from {wrappers[1]}" in chosen
    backends = [f"mpi-{name}" for name in ("mpi-40", "mpi-12", "mpi_abi-1", "mpi_nvidia-12")]
    targets = ["--target", "libwattpath", *backends]
    run("cmake", "--build", build, "--parallel", 2, *targets, timeout=1500)
    # The command knows no MPI, and takes the libraries that lie beside it.
    (build / "bin").mkdir(exist_ok=True)
    return shutil.copy(WATTPATH, build / "bin")


@pytest.fixture(params=["usual", "newer"])
def either(request):
    """One is built from the header of Open MPI 4, and the other from that of Open MPI 5."""
    return WATTPATH if request.param == "usual" else request.getfixturevalue("newer")


def tool(wattpath):
    return [wattpath, "run", "-o", "out", "--measure", "mpi,efficiency,energy"]


def measure(wattpath, mpi, *command):
    """The calls and bytes of a job of two ranks, which must have a complete report."""
    process = mpi.run(2, *tool(wattpath), *command, env=YIELDING)
    measured = report("out")
    assert measured["run"]["complete"] and measured["run"]["ranks"] == 2, process.stderr
    assert measured["model"]["missed_clocks"] == 0 and "wattpath: " not in process.stderr
    assert 0 < measured["efficiency"]["time"]["parallel"] <= 1
    return {name: (call["calls"], call["bytes"]) for name, call in measured["mpi"].items()}


@pytest.mark.parametrize(
    "mpi, expected", [(OPENMPI, OF_OPEN_MPI_4), (OPENMPI_5, OF_OPEN_MPI_5)], ids=["4", "5"]
)
def test_either_build_counts_the_calls_of_either_open_mpi(either, mpi, expected):
    assert measure(either, mpi, mpi.compile(NEWER_CALLS)) == expected


@pytest.mark.parametrize("mpi", [MPICH_5, MPICH_5_ABI], ids=lambda mpi: mpi.name)
def test_the_calls_of_mpich_5(newer, mpi):
    made = measure(newer, mpi, mpi.compile(NEWER_CALLS))
    assert made.pop("MPI_Request_get_status_any")[0] >= 2 and made == OF_MPICH_5


@pytest.mark.parametrize("binding", BINDINGS)
@pytest.mark.parametrize("mpi", [OPENMPI_5, MPICH_5], ids=lambda mpi: mpi.name)
def test_each_fortran_call_counts_once(newer, mpi, binding):
    assert measure(newer, mpi, relay(mpi, binding)) == RELAY_CALLS


def test_fortrans_large_counts_have_their_site_in_the_program(newer):
    made = measure(newer, MPICH_5, MPICH_5.compile("versions/large_counts.f90"))
    assert made == {"MPI_Bcast_c": (2, 32), "MPI_Win_allocate_c": (2, 0), "MPI_Win_free": (2, 0)}
    sites = report("out")["sites"]
    assert sites and not [site for site in sites if "libmpi" in str(site)]


@pytest.mark.parametrize("mpi", [OPENMPI_5, MPICH_5, MPICH_5_ABI], ids=lambda mpi: mpi.name)
def test_a_program_with_sessions_alone(newer, mpi):
    wattpath = WATTPATH if mpi is OPENMPI_5 else newer
    made = measure(wattpath, mpi, mpi.compile("mpi/sessions.c"))
    assert made["MPI_Send"] == made["MPI_Recv"] == (2, 8)
    assert made["MPI_Comm_create_from_group"] == (2, 0)


@pytest.mark.parametrize("mpi", [OPENMPI_5, MPICH_5], ids=lambda mpi: mpi.name)
def test_a_rank_without_wattpath_is_named_once(newer, mpi):
    app = mpi.compile(NEWER_CALLS)
    process = mpi.run(1, *tool(newer), "-q", app, ":", "-n", 1, app, env=YIELDING)
    assert_one_warning(process, "rank 1 has no wattpath")


def cray_program(header):
    libraries = [f"-L{FOLDER}/cray/lib", "-lmpi_nvidia", "-Wl,--allow-shlib-undefined"]
    return compile_program("gcc", NEWER_CALLS, f"-I{header}", *libraries)


def test_the_stand_in_for_crays_mpi(newer):
    app = cray_program(FOLDER / "cray/include")
    assert measure(newer, MPICH, "env", f"LD_LIBRARY_PATH={FOLDER}/cray/lib", app) == OF_MPICH_4


def test_calls_that_are_newer_than_the_build_are_not_lost_silently(newer, prefixes):
    """MPICH 5 takes the place of the MPICH 4 that the back end was built from."""
    later, prefix = Path("later").resolve(), prefixes[1]
    cray_stand_in.copy_renamed(prefix / "lib/libmpi.so", later)
    libraries = [f"-L{later}", f"-Wl,-rpath,{later}", "-lmpi_nvidia"]
    includes = [f"-I{prefix}/include", f"-I{ROOT}/tests/programs"]
    run(
        "gcc",
        *includes,
        ROOT / "tests/programs" / NEWER_CALLS,
        *libraries,
        "-D_GNU_SOURCE",
        "-oapp",
    )
    MPICH_5.run(2, *tool(newer), "./app")
    measured = report("out")
    assert counts(measured)["MPI_Bsend"] == 2
    assert measured["efficiency"]["time"]["parallel"] is None
    assert "app uses MPI_Comm_attach_buffer" in " ".join(measured["notes"])


@pytest.mark.parametrize("way", USERS_WAYS)
def test_open_mpi_5_takes_wattpath_and_the_users_variables_to_other_hosts(way):
    need("ip")
    private = need_namespace(*(["--map-root-user"] if os.geteuid() else []), "--net")
    launcher = launcher_on_two_hosts(OPENMPI_5)
    check_forwarding(OPENMPI_5, launcher, way, around=[*private, "sh", "-c", NETWORK, "sh"])


# On busy cores, Open MPI itself may lose the first fence of a second program, and hang.
@pytest.mark.idle
def test_open_mpi_5_shows_who_has_wattpath_across_hosts_and_programs():
    """Two programs follow each other in one launch, and the second lacks wattpath on rank 2."""
    plain = shlex.join(map(str, program(OPENMPI_5)))
    tool = f"{shlex.quote(str(WATTPATH))} run -q -o"
    # Open MPI itself may give a second program the addresses of the first, so that sends nothing.
    silent = shlex.join(map(str, program(OPENMPI_5, "init finalize")))
    second = f"[ $OMPI_COMM_WORLD_RANK = 2 ] && exec {silent}; {tool} second {silent}"
    script = write_script("job.sh", f"set -e; {tool} out {plain}; sleep 0.5; {second}")
    process = run_on_hosts(OPENMPI_5, (1, 1, 1), script)
    assert process.stdout.count("right") == 6
    assert_one_warning(process, "rank 2 has no wattpath")
    assert (report("out")["run"]["nodes"], counts(report("out"))["MPI_Allreduce"]) == (3, 3)


def test_a_session_that_outlasts_finalize_on_one_rank_of_open_mpi_5():
    first, second = (
        [*tool(WATTPATH), *program(OPENMPI_5, steps)]
        for steps in ("open init world close finalize", "init open world finalize close")
    )
    OPENMPI_5.run(1, *first, ":", "-n", 1, *second, env=YIELDING)
    measured = report("out")
    assert measured["run"]["complete"] and counts(measured)["MPI_Allreduce"] == 2
    assert "session was still open" in " ".join(measured["notes"])
