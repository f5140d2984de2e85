"""A stand-in for Cray's programming environment: MPICH under another name, and a wrapper.

The wrapper answers as public logs show Cray's cc to do. None of this has run on a Cray.
"""

import shlex
import shutil
from pathlib import Path

from harness import need, run

SONAME = "libmpi_nvidia.so.12"
WRAPPER = """#!/bin/sh
case $1 in
--cray-print-opts=all) echo {options};;
*) echo "cc: error: unrecognized command-line option '$1'" >&2; exit 1;;
esac
"""


def system_mpich():
    """Its library, and the folder of its header."""
    words = shlex.split(run(need("mpicc.mpich"), "-show").stdout)
    include, folder = (next(w[2:] for w in words if w.startswith(kind)) for kind in ("-I", "-L"))
    return Path(folder, "libmpich.so"), Path(include)


def copy_renamed(library, folder):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(library, folder / SONAME)
    # Some versions of patchelf mix the two up if they come in one call.
    run(need("patchelf"), "--set-soname", SONAME, folder / SONAME)
    run("patchelf", "--set-rpath", library.parent, folder / SONAME)
    (folder / "libmpi_nvidia.so").symlink_to(SONAME)


def make(prefix):
    """Gives the wrapper. The library is in lib, and the header in include."""
    wrapper = prefix / "cc"
    if wrapper.exists():
        return wrapper
    shutil.rmtree(prefix, ignore_errors=True)
    library, include = system_mpich()
    copy_renamed(library, prefix / "lib")
    (prefix / "include").symlink_to(include)
    # The library for GPUs comes first, and is no MPI.
    run("gcc", "-shared", "-xc", "/dev/null", "-o", prefix / "lib" / "libmpi_gtl_cuda.so")
    options = [f"-I{prefix}/include", f"-L{prefix}/lib", "-lmpi_gtl_cuda"]
    options += [
        f"-Wl,--as-needed,-l{name},--no-as-needed" for name in ("sci_nvidia_mpi", "mpi_nvidia")
    ]
    wrapper.write_text(WRAPPER.format(options=shlex.quote(shlex.join(options))))
    wrapper.chmod(0o755)
    return wrapper
