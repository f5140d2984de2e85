"""Reads a report of libEECPT.so or of OTF-CPT, as users' scripts do: by its labels."""

import re

from harness import LIBRARIES

LIBRARY = LIBRARIES / "libEECPT.so"
MAIN_HEADING = "----------------POP metrics----------------"
TIME_HEADING = "-------------POP metrics: time-------------"

FIVE = {
    "parallel": "Parallel Efficiency",
    "load_balance": "Load Balance",
    "communication": "Communication Efficiency",
    "serialisation": "Serialisation Efficiency",
    "transfer": "Transfer Efficiency",
}
# From the names of paper.flatten to the labels, in the report's order.
LABELS = {
    f"{part}{name}": f"{prefix}{label}"
    for part, prefix in (("", ""), ("mpi.", "MPI "), ("openmp.", "OMP "))
    for name, label in FIVE.items()
}


def factors(text, heading):
    assert text.count(heading + "\n") == 1, text
    block = text.split(heading + "\n")[1].split("-" * 16)[0]
    rows = [line.strip().split(":") for line in block.splitlines()]
    assert [label for label, _ in rows] == list(LABELS.values())
    return {name: float(value) for name, (_, value) in zip(LABELS, rows)}


def figures(text):
    """The lines that start with an arrow."""
    return dict(re.findall(r"^=> (.+?): +(.+)$", text, re.MULTILINE))
