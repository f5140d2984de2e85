# mypy: ignore-errors
# flake8: noqa: F403, F405
# Spack's modules exist only inside Spack, and it wants their names imported with a star.
import os

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import *


class Wattpath(CMakePackage):
    """Tells where the seconds and joules of an MPI + OpenMP program went."""

    # There is no public address. Use `spack dev-build` in the source, or put its archive here.
    url = f"file://{os.getcwd()}/wattpath-0.1.0.tar.gz"
    manual_download = True

    license("BSD-3-Clause")

    version("0.1.0")

    variant("ompt", default=True, description="Observe OpenMP on LLVM's runtime too")
    variant("exports", default=True, description="Export to OTF2 and pprof")
    variant("patching", default=False, description="Remove the hooks of short functions, on x86-64")

    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("cmake@3.21:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("python@3.9:", type="build")
    depends_on("mpi")
    depends_on("jansson")
    depends_on("elfutils")
    depends_on("libunwind")
    depends_on("zydis@4", when="+patching")
    # Only its header is used.
    depends_on("llvm-openmp", type="build", when="+ompt")
    depends_on("otf2@3:", when="+exports")
    depends_on("protobuf-c", type=("build", "link"), when="+exports")
    depends_on("zlib-api", when="+exports")

    def cmake_args(self):
        header = ""
        if self.spec.satisfies("+ompt"):
            header = self.spec["llvm-openmp"].prefix.include.join("omp-tools.h")
        return [
            self.define("WATTPATH_MPICC", self.spec["mpi"].mpicc),
            self.define("WATTPATH_OMPT_HEADER", header),
            self.define_from_variant("WATTPATH_PATCHING", "patching"),
        ]
