"""Builds tests/programs/mpi/watcher.h around a back end's imports, and reads what it has seen.

    profile(mpi, "ab", *watched(mpi), program)
    assert not Seen.read().violations()
"""

import functools
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from harness import COMPILED, LIBRARIES, PROGRAMS, need, run

# These neither communicate nor change the object that they are asked about.
LOCAL_QUERIES = {
    f"PMPI_{name}"
    for name in """
    Comm_rank Comm_size Comm_group Comm_remote_size Comm_remote_group Comm_test_inter
    Topo_test Cartdim_get Cart_shift Graph_neighbors Graph_neighbors_count
    Dist_graph_neighbors Dist_graph_neighbors_count Win_get_group File_get_group
    Group_size Group_rank Group_translate_ranks Group_difference
    Type_size Type_size_x Get_count Get_elements_x Request_get_status Test_cancelled
    """.split()
}

HANDLE = r"(?:const )?MPI_(Comm|Win|File|Request|Message|Group|Datatype)\b"
# A function with such a name is given a handle by its address. The others put a new one there.
TAKES_A_HANDLE = r"_(Test|Wait|Start|Cancel)|_(free|commit|close|disconnect)$"
# MPI makes a communicator for each window and file.
HAS_A_COMMUNICATOR = {"Comm", "Win", "File"}


def backend(mpi):
    """The back end that is linked to the same library as this MPI's programs are."""

    def mpi_libraries(path):
        return set(re.findall(r"NEEDED +(libmpi\S+)", run(need("objdump"), "-p", path).stdout))

    wanted = mpi_libraries(mpi.compile("mpi/objects.c"))
    (path,) = (p for p in (LIBRARIES / "wattpath").glob("mpi-*.so") if mpi_libraries(p) & wanted)
    return path


def imported_functions(path):
    """For each function of MPI that a library imports: where in it the loader puts the address."""
    symbols = run(need("nm"), "--dynamic", "--undefined-only", "--format=sysv", path).stdout
    names = re.findall(r"^(P?MPIX?_\w+).*\| *(?:FUNC|NOTYPE)\|", symbols, re.M)
    relocations = run(need("objdump"), "--dynamic-reloc", path).stdout
    offsets = {name: re.findall(rf"^(\w+) \w+ +{name}\b", relocations, re.M) for name in names}
    assert offsets and all(offsets.values()), offsets
    return offsets


def prototype(function, header):
    """The type of a function's result, and the declarations of its parameters by their names."""
    result, parameters = re.search(rf"(\w+)\s+{function}\s*\(([^()]*)\)", header).groups()
    declarations = [" ".join(text.split()) for text in parameters.split(",") if text != "void"]
    return result, {re.search(r"(\w+)(\[\d*\])*$", text)[1]: text for text in declarations}


def uses_of_handles(function, parameters):
    """For each parameter with handles: what the function does to them, and how to find them."""
    for name, declaration in parameters.items():
        if not (handle := re.match(HANDLE, declaration)):
            continue
        kind, first = handle[1], next(iter(parameters))
        receives_message = kind == "Message" and function.endswith("recv")
        if "[" in declaration or name.startswith("array_of"):
            assert first.endswith("count"), f"the watcher cannot tell the length of {name}"
            yield "CHANGES", kind, name, name, first
        elif "*" not in declaration:
            yield "READS", kind, name, f"&{name}", "1"
        elif re.search(TAKES_A_HANDLE, function) or receives_message:
            yield "CHANGES", kind, name, name, "1"
        else:
            yield "MAKES", kind, name, name, "1"


def wrapper(index, function, header):
    result, parameters = prototype(function, header)
    uses = list(uses_of_handles(function, parameters))
    makes = any(use == "MAKES" and kind in HAS_A_COMMUNICATOR for use, kind, *_ in uses)
    real = f"((__typeof__(&{function}))functions[{index}].real)"
    return [
        f"static {result} watch_{function}({', '.join(parameters.values()) or 'void'}) {{",
        "bool on_foreign = false;",
        *(f"BEFORE_{use}({', '.join(rest)});" for use, *rest in uses),
        f"count_call(&functions[{index}], on_foreign, {int(makes)});",
        f"{result} result = {real}({', '.join(parameters)});",
        *(f"AFTER_{use}({', '.join(rest)});" for use, *rest in uses),
        "return result; }",
    ]


def watcher_source(path, header):
    # The back end of Open MPI 4 also has weak references to what only Open MPI 5 defines.
    declared = set(re.findall(r"(\w+)\s*\(", header))
    imports = {name: at for name, at in imported_functions(path).items() if name in declared}
    lines = ['#include "mpi/watcher.h"', f'const char backend_path[] = "{path}";']
    for index, function in enumerate(imports):
        lines += wrapper(index, function, header)
    lines += ["watched_function functions[] = {"]
    lines += [f'{{"{function}", watch_{function}}},' for function in imports]
    lines += ["{0}};", "const import imports[] = {"]
    for index, offsets in enumerate(imports.values()):
        lines += [f"{{0x{offset}, &functions[{index}]}}," for offset in offsets]
    return "\n".join([*lines, "{0}};", ""])


@functools.lru_cache(maxsize=None)
def watched(mpi):
    """The words to put between wattpath and a program."""
    compiler = need(f"mpicc.{mpi.name}")
    header = run(compiler, "-E", "-P", "-D_GNU_SOURCE", PROGRAMS / "mpi" / "watcher.h").stdout
    source = COMPILED / f"watcher-{mpi.name}.c"
    text = watcher_source(backend(mpi), header)
    source.write_text(text)
    library = source.with_suffix(".so")
    run(compiler, "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{PROGRAMS}", source, "-o", library)
    return "sh", "-c", 'LD_PRELOAD="$0:$LD_PRELOAD" exec "$@"', library


@dataclass
class Seen:
    """The back end's calls after start-up, by function, over all ranks."""

    ranks: int = 0
    on_own: Counter = field(default_factory=Counter)
    on_the_programs: Counter = field(default_factory=Counter)
    communicators_made: Counter = field(default_factory=Counter)

    @classmethod
    def read(cls):
        seen = cls()
        for path in Path().glob("watched.*"):
            seen.ranks += 1
            for function, *figures in map(str.split, path.read_text().splitlines()):
                calls, on_foreign, made = map(int, figures)
                seen.on_own += Counter({function: calls - on_foreign})
                seen.on_the_programs += Counter({function: on_foreign})
                seen.communicators_made += Counter({function: made})
            path.unlink()
        return seen

    def violations(self):
        touching = sorted(set(self.on_the_programs) - LOCAL_QUERIES)
        return [
            *(f"{function} on an object of the program's" for function in touching),
            *(f"{function} makes a communicator" for function in sorted(self.communicators_made)),
        ]
