"""Systems unlike this one: the compiler and the C library of RHEL 8, and other processors."""

import json
import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, PROGRAMS, ROOT, need, report, run
from mpitrace_files import place

# RHEL 8 has these versions, or later ones. They are kept from one run of the tests to the next.
PACKAGES = ["sysroot_linux-64=2.28", "gcc_impl_linux-64=8", "jansson=2.14", "mpich=3.4.*=h*"]
HOME = BUILD / "glibc-2.28"
PREFIX, OLD_BUILD = HOME / "packages", HOME / "build"
OLD_GCC = PREFIX / "bin" / "x86_64-conda-linux-gnu-gcc"
OLD_LIBRARIES = PREFIX / "x86_64-conda-linux-gnu" / "sysroot" / "lib64"
# Unlike a RUNPATH, a program's RPATH also holds for its libraries, and for no other program.
OLD_LOADER = (
    f"-Wl,--dynamic-linker={OLD_LIBRARIES}/ld-linux-x86-64.so.2,"
    f"--disable-new-dtags,-rpath,{OLD_LIBRARIES}:{PREFIX}/lib"
)
TOUR = "ports/tour.c"


def fetch_packages():
    if run("uname", "-m").stdout.strip() != "x86_64":
        pytest.skip("these packages of conda-forge are for x86-64")
    micromamba, fetched = need("micromamba"), HOME / "fetched"
    if fetched.exists() and fetched.read_text() == str([PREFIX, PACKAGES]):
        return
    shutil.rmtree(HOME, ignore_errors=True)
    channel = ["--override-channels", "-c", "conda-forge"]
    create = [micromamba, "create", "-y", "-q", "-p", PREFIX, *channel, *PACKAGES]
    result = run(*create, status=None, timeout=900)
    if result.returncode != 0:
        pytest.skip(f"conda-forge did not deliver: {result.stderr.strip()[-300:]}")
    fetched.write_text(str([PREFIX, PACKAGES]))


@pytest.fixture(scope="module")
def old_build():
    """Not optimised, which is several times quicker, and without the optional libraries."""
    need("ninja")
    fetch_packages()
    settings = {
        "CMAKE_C_COMPILER": OLD_GCC,
        "CMAKE_BUILD_TYPE": "None",
        "CMAKE_EXE_LINKER_FLAGS": OLD_LOADER,
        "CMAKE_SHARED_LINKER_FLAGS": "-Wl,--disable-new-dtags",
        "CMAKE_MODULE_LINKER_FLAGS": "-Wl,--disable-new-dtags",
        "WATTPATH_MPICC": PREFIX / "bin" / "mpicc",
        "WATTPATH_PATCHING": "OFF",
        "WATTPATH_WERROR": "ON",
    }
    options = [f"-D{name}={value}" for name, value in settings.items()]
    packages = {"PKG_CONFIG_LIBDIR": PREFIX / "lib" / "pkgconfig", "PKG_CONFIG_PATH": ""}
    run("cmake", "-G", "Ninja", "-S", ROOT, "-B", OLD_BUILD, *options, env=packages)
    run("cmake", "--build", OLD_BUILD, "-j2", "--target", "src/all", env=packages, timeout=1500)
    return OLD_BUILD


def glibc_needed_by(file):
    versions = re.findall(r"Name: GLIBC_2\.(\d+)", run("readelf", "-V", file).stdout)
    return max(map(int, versions), default=0)


def test_nothing_needs_a_glibc_after_2_28(old_build):
    files = [old_build / "bin" / "wattpath", *old_build.glob("lib/**/*")]
    needed = {file.name: glibc_needed_by(file) for file in files if file.is_file()}
    assert {"wattpath", "libwattpath.so", "sensor-reader"} < set(needed)
    assert any(name.startswith("mpi-") for name in needed)
    assert {name: version for name, version in needed.items() if version > 28} == {}


def test_a_program_is_measured_on_glibc_2_28(old_build):
    flags = ["-g", "-O1", "-fopenmp", f"-I{PREFIX}/include", f"-L{PREFIX}/lib", OLD_LOADER]
    run(OLD_GCC, PROGRAMS / TOUR, "-o", "tour", *flags, "-lmpi", "-ldl")
    wattpath = old_build / "bin" / "wattpath"
    result = run(PREFIX / "bin" / "mpiexec", "-n", 2, wattpath, "run", "-o", "out", "./tour")
    assert result.stdout == "glibc 2.28: 240 15\n"
    own = json.loads(run(wattpath, "report", "--json", "out").stdout)
    assert (own["run"]["complete"], own["run"]["ranks"], own["run"]["threads"]) == (True, 2, 4)

    # This build has libdw, and so can name the lines.
    sites = {
        (site["kind"], f"{Path(site['file']).name}:{site['line']}"): site["waits"]
        for site in report("out")["sites"]
        if site["file"]
    }
    for call, name in [("Sendrecv", "ring"), ("Allreduce", "profiled"), ("Barrier", "handle")]:
        assert sites[f"MPI_{call}", place(name, TOUR)] == 10
    assert sites["omp critical", place("critical", TOUR)] == 10


def test_a_region_may_run_while_the_old_loader_is_locked(old_build):
    """Only a later glibc can say which library holds an address without taking that lock."""
    folder, flags = PROGRAMS / "libgomp", ["-D_GNU_SOURCE", "-O1", "-fopenmp"]
    # GCC 8 has no OpenMP 5, which another function of the file uses.
    unused = "-Domp_pause_resource_all(kind)=0"
    run(OLD_GCC, *flags, unused, "-shared", "-fPIC", folder / "module.c", "-o", "module.so")
    run(OLD_GCC, "-D_GNU_SOURCE", folder / "host.c", "-o", "host", OLD_LOADER, "-pthread", "-ldl")
    command = "./host now ./module.so call 0 region_in_callback".split()
    result = run(old_build / "bin" / "wattpath", "run", "-o", "out", *command, timeout=30)
    assert result.stdout.split() == ["3"]
    assert report("out")["run"]["threads"] == 2


class Processor:
    """Compiles for this machine, or with a cross compiler for qemu."""

    def __init__(self, name=None, emulator=None):
        self.name = name
        gcc = need(f"{name}-linux-gnu-gcc" if name else "gcc")
        self.compiler = [gcc, "-O2", "-Wall", "-Werror", "-D_GNU_SOURCE"]
        self.compiler += [f"-I{ROOT / 'src'}", f"-I{BUILD}"]
        libc = Path(run(gcc, "-print-file-name=libc.so.6").stdout.strip()).resolve()
        self.emulator = [need(f"qemu-{emulator}"), "-L", libc.parents[1]] if emulator else []

    def answers(self, program):
        lines = run(*self.emulator, program).stdout.splitlines()
        return dict(line.split(":") for line in lines)


@pytest.fixture(
    params=[(), ("aarch64", "aarch64"), ("powerpc64le", "ppc64le")],
    ids=["native", "aarch64", "ppc64le"],
)
def processor(request):
    return Processor(*request.param)


def test_forwarders_keep_the_callers_site_stack_and_arguments(processor):
    folder, source = PROGRAMS / "ports", ROOT / "src"
    common = [*processor.compiler, "-L.", "-Wl,-z,lazy,-rpath,$ORIGIN"]
    library = [*common, "-shared", "-fPIC"]
    run(*library, folder / "jumps_target.c", "-o", "libtarget.so")
    ours = [source / file for file in ("preload/jump.c", "code/imports.c", "code/module.c")]
    unused = ["-fvisibility=hidden", "-ffunction-sections", "-Wl,--gc-sections"]
    run(*library, *unused, folder / "jumps_forwarders.c", *ours, "-ltarget", "-o", "libours.so")
    run(*common, folder / "jumps.c", "-lours", "-ltarget", "-o", "jumps")
    faults = processor.answers("./jumps")
    assert len(faults) == 9
    assert faults == dict.fromkeys(faults, "")


def test_return_addresses_are_found_on_the_stack(processor):
    signed = ["-mbranch-protection=standard"] if processor.name == "aarch64" else []
    run(*processor.compiler, *signed, PROGRAMS / "ports" / "frames.c", "-o", "frames")
    answers = processor.answers("./frames")
    assert answers["a copy of the stack holds the return address"] == " yes"
    assert answers["a later call is within one that was left"] == " no"
    # POWER keeps it in the caller's frame, and there the unwinder is asked.
    if processor.name != "powerpc64le":
        assert answers["a callee is within its caller"] == " yes"
