"""Finds the processes of a job that a benchmark has started."""

from pathlib import Path

AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def read(pid: int, name: str) -> str:
    """Empty once the process has gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def name_of(pid: int) -> str:
    return read(pid, "comm").strip()


def children(pid: int) -> list[int]:
    return [int(word) for word in read(pid, f"task/{pid}/children").split()]


def collectors_of(pids: list[int]) -> list[int]:
    """A process's stack collector is no child of it, but has its id as the last argument."""
    wanted, found = set(map(str, pids)), []
    for folder in Path("/proc").glob("[0-9]*"):
        program, *arguments = read(int(folder.name), "cmdline").rstrip("\0").split("\0")
        if program.endswith("stack-collector") and wanted.intersection(arguments[-1:]):
            found.append(int(folder.name))
    return found
