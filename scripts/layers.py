#!/usr/bin/python3
"""Usage: scripts/layers.py [BUILD]

Checks the shape of src/ in a finished build: a folder includes and calls only the folders before it
in src/CMakeLists.txt, no files depend on each other in a circle, and no folder has too many files.
"""

import graphlib
import json
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

FILE_LIMIT = 30
# For each file: the files that it depends on, each with one reason.
Graph = dict[Path, dict[Path, str]]


def includes(source: Path) -> Graph:
    return {
        file: {
            source / name: "includes it"
            for name in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE)
            if (source / name).is_file()
        }
        for file in source.rglob("*.[ch]")
    }


def symbols(build: Path, source: Path) -> Iterator[tuple[Path, str, bool]]:
    """Each file of src/ with each of our own symbols that it names, and whether it defines it."""
    for unit in json.loads((build / "compile_commands.json").read_text()):
        file, words = Path(unit["file"]), shlex.split(unit["command"])
        compiled = Path(unit["directory"], words[words.index("-o") + 1]).resolve()
        if source not in file.parents or (build / "tests").resolve() in compiled.parents:
            continue
        listing = subprocess.check_output(["nm", "--extern-only", "-P", compiled], text=True)
        for name, kind in re.findall(r"^((?:wp|wattpath)_\w+) (\w)", listing, re.MULTILINE):
            yield file, name, kind not in "Uwv"


def calls(build: Path, source: Path) -> Graph:
    named = list(symbols(build, source))
    homes = defaultdict(set)
    for file, name, defines in named:
        if defines:
            homes[name].add(file)
    graph: Graph = defaultdict(dict)
    for file, name, defines in named:
        if not defines:
            graph[file].update({home: f"uses its {name}" for home in homes[name]})
    return graph


def upward_edges(graph: Graph, order: list[Path]) -> Iterator[str]:
    place = {folder: number for number, folder in enumerate(order)}
    for file, others in sorted(graph.items()):
        for other, reason in sorted(others.items()):
            if place.get(other.parent, -1) > place.get(file.parent, len(order)):
                yield f"{file} is below {other}, but {reason}"


def circles(graph: Graph) -> Iterator[str]:
    rest = {file: dict(others) for file, others in graph.items()}
    while True:
        try:
            graphlib.TopologicalSorter(rest).prepare()
            return
        except graphlib.CycleError as error:
            ring = error.args[1][::-1]
        steps = (f"{file} -> {other}: {rest[file][other]}" for file, other in zip(ring, ring[1:]))
        yield "\n    ".join(["a circle:", *steps])
        del rest[ring[0]][ring[1]]


def faults(build: Path, source: Path) -> Iterator[str]:
    listed = re.findall(r"^ *wp_\w+\(([\w/]+)[ )]", (source / "CMakeLists.txt").read_text(), re.M)
    order = [source / name for name in listed]
    for folder in sorted({file.parent for file in source.rglob("*.[ch]")}):
        if folder not in order:
            yield f"{folder} has no place in src/CMakeLists.txt"
        if (count := len(list(folder.glob("*.[ch]")))) > FILE_LIMIT:
            yield f"{folder} has {count} files; split it at {FILE_LIMIT}"
    for graph in includes(source), calls(build, source):
        yield from upward_edges(graph, order)
        yield from circles(graph)


def main() -> int:
    build = Path(sys.argv[1] if len(sys.argv) > 1 else "build")
    home = re.search(
        r"^CMAKE_HOME_DIRECTORY:\w+=(.+)", (build / "CMakeCache.txt").read_text(), re.M
    )
    assert home, "every cache of CMake names its source"
    source = Path(home[1], "src")
    found = [fault.replace(f"{source}/", "") for fault in faults(build, source)]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
