"""Reads meanings.txt."""

import re
from dataclasses import dataclass
from pathlib import Path

ENTRY = re.compile(
    r"(?P<names>\w[\w\s]*)(?:\[(?P<traits>[\w ]*)\]\s*)?\((?P<parameters>[\w ]*)\)\n"
    r"(?P<body>(?:    .*\n)*)"
)


@dataclass(frozen=True)
class Meaning:
    traits: list[str]
    parameters: list[str]
    before: list[str]
    after: list[str]
    brief_bytes: str  # empty without a brief form
    poll_asks: str  # empty if it always does
    poll_outcome: str  # empty but for a poll


def read_meanings(path: Path) -> dict[str, Meaning]:
    """The meaning of each call, by its C name, in the order of the file."""
    meanings: dict[str, Meaning] = {}
    text = re.sub(r"^#.*\n", "", path.read_text(), flags=re.MULTILINE)
    for block in re.split(r"\n{2,}", text.strip()):
        entry = ENTRY.fullmatch(block + "\n")
        if not entry:
            raise SystemExit(f"{path}: cannot read this entry:\n{block}")
        body = [line.strip() for line in entry["body"].splitlines()] or ["..."]
        brief_bytes = body.pop()[2:] if body[-1].startswith("= ") else ""
        poll = body.pop()[2:] if body[-1].startswith("? ") else ""
        poll_asks, _, poll_outcome = poll.rpartition(" ... ")
        split = body.index("...")
        meaning = Meaning(
            (entry["traits"] or "").split(),
            entry["parameters"].split(),
            body[:split],
            body[split:][1:],
            brief_bytes,
            poll_asks,
            poll_outcome,
        )
        meanings.update({f"MPI_{name}": meaning for name in entry["names"].split()})
    return meanings
