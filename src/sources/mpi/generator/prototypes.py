"""Finds the prototypes in an mpi.h that the C preprocessor has expanded."""

import re
from dataclasses import dataclass
from pathlib import Path

PROTOTYPE = re.compile(r"\bint\s+(MPIX?_\w+)\s*\(([^()]*)\)")
PARAMETER = re.compile(r"((?:const\s+)?\w+[\s*]*)\w*\s*((?:\[\d*\]\s*)*)")


@dataclass(frozen=True)
class Parameter:
    type: str
    dimensions: str

    def declare(self, name: str) -> str:
        return f"{self.type} {name}{self.dimensions}"

    @property
    def decayed(self) -> str:
        """Its type without blanks, with an array as the pointer that it is."""
        return self.type.replace(" ", "") + "*" * self.dimensions.count("[")


def read_parameter(text: str) -> Parameter:
    parts = PARAMETER.fullmatch(text)
    if not parts:
        raise SystemExit(f"mpi.h: cannot read the parameter '{text}'")
    return Parameter(parts[1].strip(), parts[2].strip())


def read_prototypes(path: Path, wanted: set[str]) -> dict[str, list[Parameter]]:
    prototypes = {}
    for name, parameters in PROTOTYPE.findall(path.read_text()):
        if name in wanted:
            texts = [text.strip() for text in parameters.split(",")]
            prototypes[name] = [read_parameter(t) for t in texts if t not in ("void", "...")]
    return prototypes


def is_open_mpi(path: Path) -> bool:
    return "ompi_mpi_comm_world" in path.read_text()
