"""Reads perf's flat samples of a rank, and names those of its useful time with binutils."""

import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

# Open MPI's libraries and components, MPICH's, their transports, and wattpath's own.
MPI = re.compile(
    r"/(lib(mpi|open-|mca_|pmix|uc[mpst]|fabric|event|hwloc|wattpath)[^/]*|mca_[^/]*)$"
    r"|/wattpath/mpi-"
)
# Both MPI and the program call these.
COMMON = re.compile(r"/(libc\.so|libc-|libpthread|ld-)[^/]*$|^\[")
OWN_THREADS = ("wattpath", "stack-collector")

MAPPING = re.compile(r"MMAP2? (\d+)/\d+: \[(\w+)\((\w+)\) @ (\w+)[^\]]*\]: \S+ (.*)")
SAMPLE = re.compile(r"\s*(.*?)\s+(\d+)/(\d+)\s+([0-9a-f]+)\s*")

Place = tuple[str, int]


def output_of(*command: str | Path, text: str = "") -> str:
    return subprocess.check_output(command, input=text, text=True, errors="replace")


def samples(data: Path) -> Iterator[tuple[str, Place]]:
    """Each one's thread, file, and offset in that file."""
    mappings: dict[str, list[tuple[range, int, str]]] = {}
    script = output_of("perf", "script", "-i", data, "-F", "comm,pid,tid,ip", "--show-mmap-events")
    for line in script.splitlines():
        if found := MAPPING.search(line):
            start, size, offset = (int(number, 16) for number in found.group(2, 3, 4))
            mapping = (range(start, start + size), offset - start, found[5])
            mappings.setdefault(found[1], []).insert(0, mapping)
        elif (found := SAMPLE.fullmatch(line)) and found[1] not in OWN_THREADS:
            address, known = int(found[4], 16), mappings.get(found[2], [])
            places = ((path, address + shift) for span, shift, path in known if address in span)
            yield found[3], next(places, ("[unknown]", 0))


def useful_samples(data: Path) -> Iterator[Place]:
    """Without stacks, a sample in the C library goes with its thread's last one elsewhere."""
    is_useful: dict[str, bool] = {}
    for thread, place in samples(data):
        if not COMMON.search(place[0]):
            is_useful[thread] = not MPI.search(place[0])
        if is_useful.get(thread):
            yield place


def functions_at(path: str, offsets: list[int]) -> list[str]:
    """The innermost inlined function, or the symbol before code that has none of its own."""
    if not Path(path).is_file():
        return ["??"] * len(offsets)
    loads = re.findall(r"LOAD +(\w+) +(\w+)", output_of("readelf", "-lW", path))
    starts = sorted((int(offset, 16), int(address, 16)) for offset, address in loads)
    addresses = [
        next(hex(offset - start + address) for start, address in starts[::-1] if start <= offset)
        for offset in offsets
    ]
    return output_of("addr2line", "-fCe", path, text="\n".join(addresses)).splitlines()[::2]


def useful_functions(files: list[Path]) -> Counter[tuple[str, str]]:
    """The number of samples for each function and file."""
    places = Counter(place for data in files for place in useful_samples(data))
    counts: Counter[tuple[str, str]] = Counter()
    for path in {path for path, _ in places}:
        offsets = [offset for module, offset in places if module == path]
        for offset, name in zip(offsets, functions_at(path, offsets), strict=True):
            counts[name, path] += places[path, offset]
    return counts
