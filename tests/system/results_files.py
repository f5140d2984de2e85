"""Writes results directories from docs/results.md alone, for runs that no test could afford."""

from pathlib import Path

SECOND, JOULE = 10**9, 10**6
MPI, EFFICIENCY, ENERGY, EVERYTHING = 1, 2, 4, 15
MEASURED, ESTIMATED = ("energy", 1, 2000, 6000, 0), ("energy", 0, 2000, 6000, 0)


def encode(field):
    data = field if isinstance(field, bytes) else str(field).encode()
    return b"".join(b"%%%02x" % c if c < 32 or c == ord("%") else bytes([c]) for c in data)


def write_lines(path, lines, run_id=1, version=1):
    data = b"wattpath\t%d\t%016x\n" % (version, run_id) + b"".join(line + b"\n" for line in lines)
    checksum = 0xCBF29CE484222325
    for byte in data:
        checksum = (checksum ^ byte) * 0x100000001B3 & (2**64 - 1)
    Path(path).write_bytes(data + b"end\t%016x\n" % checksum)


def write_file(path, records, **header):
    write_lines(path, [b"\t".join(map(encode, record)) for record in records], **header)


def rank(number, useful_seconds, chains=(7, 8, 9), seconds=10, unobserved=0):
    """A rank with one thread for each useful time, at 10 W while useful and 5 W otherwise."""
    times = [time * SECOND for time in (seconds, *chains)]
    return [("rank", number, 1, *times, 0, unobserved)] + [
        ("thread", useful * SECOND, 10 * useful * JOULE, 5 * (seconds - useful) * JOULE)
        for useful in useful_seconds
    ]


def write_run(nodes, ranks=None, measure=EVERYTHING, finished=1, command="./app", library="MPI 1"):
    """Makes the directory "out". `nodes` has a list of records for each node; None for no file."""
    Path("out").mkdir(exist_ok=True)
    ranks = ranks or sum(record[0] == "rank" for node in nodes for record in node or [])
    run = ("run", command, library, 1700000000, ranks, len(nodes), measure, finished)
    write_file("out/run.wattpath", [run])
    for index, records in enumerate(nodes):
        if records is not None:
            write_file(f"out/node-{index}.wattpath", [("node", index, f"n{index}"), *records])


def hybrid_nodes(first=MEASURED, second=MEASURED):
    """Its ladder is 14, 18, 24, 28, 32, 36, 40 in seconds; in joules, 70 more than 5 times that."""
    return [
        [
            first,
            *rank(0, [6, 4]),
            ("call", "MPI_Send", 10, 10000, 1 * SECOND),
            ("traffic", 1, 10, 10000),
            ("sizes", "MPI_Send", 512, 10, 10000, 1 * SECOND),
        ],
        [
            second,
            *rank(1, [3, 1]),
            ("call", "MPI_Send", 5, 0, 1 * SECOND),
            ("call", "MPI_Recv", 10, 10000, 3 * SECOND),
            ("traffic", 0, 5, 0),
            ("sizes", "MPI_Send", 0, 5, 0, 1 * SECOND),
        ],
    ]


def estimating(records, followed=1, uncertainty=0.5):
    """The same records, with each rank's critical path an estimate. The figures are seconds."""
    estimate = ("estimate", int(followed * SECOND), int(uncertainty * SECOND))
    return [each for one in records for each in ([one, estimate] if one[0] == "rank" else [one])]
