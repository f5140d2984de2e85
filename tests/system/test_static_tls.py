"""Allocators, sanitizers and other users of initial-exec TLS keep their room for it."""

from pathlib import Path

import pytest
from harmless import TOOL, build, module_host, yielding  # noqa: F401
from harness import MPICH, report, run

JEMALLOC = "libjemalloc.so.2"


@pytest.fixture
def jemalloc():
    if run("true", env={"LD_PRELOAD": JEMALLOC}).stderr:
        pytest.skip("jemalloc is not installed")
    return ["-Wl,--no-as-needed", f"-l:{JEMALLOC}"]


def test_jemalloc_linked_and_preloaded(jemalloc):
    assert run(*TOOL, build("linked", "allocating.c", *jemalloc)).stdout == "done\n"
    plain = build("plain", "allocating.c")
    assert run(*TOOL[:2], plain, env={"LD_PRELOAD": JEMALLOC}).stdout == "done\n"


def test_jemalloc_with_mpi(mpi, jemalloc):
    _, measured = mpi.profile(2, "out", mpi.compile("sleeper.c", *jemalloc))
    assert measured["mpi"]["MPI_Barrier"]["calls"] == 2


def test_a_linked_library_with_much_of_it():
    library = Path(build("tls.so", "static_tls.c", "-DTLS_BYTES=1000000")).resolve()
    program = build(
        "p", "greedy.c", "-DWITH_MPI", "-Wl,--no-as-needed", library, compiler="mpicc.mpich"
    )
    assert MPICH.profile(2, "out", program, "memory")[1]["run"]["complete"]


def test_the_largest_module_that_opens_alone_still_opens():
    def opens(size, *prefix):
        module = build("tls.so", "static_tls.c", f"-DTLS_BYTES={size}")
        steps = [f"local={module}", f"solve={module}"]
        return run(*prefix, module_host(), *steps, status=None).stdout.split() == ["7"]

    size = 0
    for step in (4096, 2048, 1024, 512, 256, 128):
        size += step * opens(size + step)
    # The alignment of the libraries before it decides about the last 64 bytes.
    assert size and opens(size - 64, *TOOL)


def sanitized(kind):
    # ThreadSanitizer needs fixed addresses on a kernel with much randomness in them.
    command = ["setarch", "-R", build("p", "allocating.c", f"-fsanitize={kind}")]
    if run(*command, status=None).returncode != 0:
        pytest.skip(f"-fsanitize={kind} does not work here")
    return command


@pytest.mark.parametrize("kind", ["thread", "leak", "address"])
def test_a_sanitizer_finds_nothing_of_ours(kind):
    process = run(*TOOL, "-q", *sanitized(kind))
    assert (process.stdout, process.stderr) == ("done\n", "")
    assert report("out")["run"]["complete"]


@pytest.mark.parametrize("kind", ["leak", "address"])
def test_a_sanitizer_still_finds_the_programs_leak(kind):
    process = run(*TOOL, *sanitized(kind), "leak", status=None)
    assert process.returncode != 0 and "LeakSanitizer: detected memory leaks" in process.stderr
