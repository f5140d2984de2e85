"""Writes the MPI wrappers: generate.py OUTPUT_FOLDER NAME=EXPANDED_MPI_H..."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Iterator

from meanings import Meaning, read_meanings
from parties import note_request, own_parties, stand
from prototypes import Parameter, is_open_mpi, read_prototypes

NAMES_BY_TYPE = {
    "MPI_Status*": "status",
    "MPI_Request*": "request",
    "MPI_Comm*": "new_comm",
    "MPI_Win": "window",
}
# Traits that shape only the wrapper.
WRAPPER_TRAITS = ("manual", "expects")
Header = dict[str, list[Parameter]]


@dataclass(frozen=True)
class Call:
    name: str
    plain: str
    meaning: Meaning
    parameters: list[Parameter]

    @property
    def is_manual(self) -> bool:
        return "manual" in self.meaning.traits

    @property
    def is_persistent(self) -> bool:
        return self.plain.endswith("_init")

    @property
    def has_brief(self) -> bool:
        return bool(self.meaning.brief_bytes) and not self.is_persistent

    @property
    def names(self) -> list[str]:
        """Of its parameters."""
        given = self.meaning.parameters
        return [
            given[i] if i < len(given) else NAMES_BY_TYPE.get(parameter.decayed, f"a{i}")
            for i, parameter in enumerate(self.parameters)
        ]

    @property
    def declared(self) -> str:
        return ", ".join(p.declare(name) for p, name in zip(self.parameters, self.names))

    @property
    def expects_bytes(self) -> bool:
        return "expects" in self.meaning.traits


def spellings(name: str) -> list[str]:
    """Open MPI 4 has the persistent collectives as extensions."""
    extension = [name.replace("MPI_", "MPIX_")] if name.endswith("_init") else []
    return [name, f"{name}_c", *extension]


def persistent_collectives(meanings: dict[str, Meaning], header: Header) -> Header:
    """Both spellings of each, as Open MPI 4 declares one and Open MPI 5 the other."""
    derived = {}
    for name, meaning in meanings.items():
        if "collective" in meaning.traits and name.endswith("_init"):
            stem = name.removeprefix("MPI_").removesuffix("_init")
            *operands, request = header[f"MPI_I{stem.lower()}"]
            for spelling in (name, name.replace("MPI_", "MPIX_")):
                derived[spelling] = [*operands, Parameter("MPI_Info", ""), request]
    return derived


def list_calls(meanings: dict[str, Meaning], header: Header) -> list[Call]:
    return [
        Call(name, name.removesuffix("_c"), meaning, header[name])
        for standard, meaning in meanings.items()
        for name in spellings(standard)
        if name in header
    ]


def call_ids(calls: list[Call]) -> Iterator[str]:
    yield "#pragma once\n\ntypedef enum {"
    yield from (f"    WP_{call.name}," for call in calls)
    yield "    WP_CALL_COUNT\n} wp_call_id;"


def call_table(calls: list[Call]) -> Iterator[str]:
    yield '#include "ledger/calls.h"\n\nconst wp_call_info wp_calls[WP_CALL_COUNT] = {'
    for call in calls:
        traits = [f"WP_TRAIT_{t.upper()}" for t in call.meaning.traits if t not in WRAPPER_TRAITS]
        yield f'    {{"{call.name}", {" | ".join(traits) or 0}, WP_{call.plain}}},'
    yield "};"


def without_jumps(lines: Iterable[str]) -> Iterator[str]:
    """Only jumps need the optimiser. A build for tests spares the rest most of its time."""
    yield '\n#ifdef WP_QUICK_BUILD\n#pragma GCC push_options\n#pragma GCC optimize("O0")\n#endif'
    yield from lines
    yield "#ifdef WP_QUICK_BUILD\n#pragma GCC pop_options\n#endif"


def words(count: int) -> str:
    """The parameter and argument lists of a function that passes on `count` machine words."""
    names = [f"a{i}" for i in range(count)]
    return f"({', '.join(f'wp_word {name}' for name in names) or 'void'}), ({', '.join(names)})"


def fortran_symbols(call: Call) -> Iterator[str]:
    stem = call.plain.lower()
    has_buffer = any(parameter.decayed.endswith("void*") for parameter in call.parameters)
    kinds = ["f08", "f08ts"] if has_buffer else ["f08"]
    if call.name != call.plain:
        # MPICH 4.0 spells the large-count forms in the first way, and MPICH 5 in the second.
        yield from (f"{stem}_{kind}_large_" for kind in kinds)
        yield from (f"{stem}_c_{kind}_" for kind in kinds)
        return
    yield f"{stem}_"
    yield from (f"{stem}_{kind}_" for kind in kinds)
    if call.name.startswith("MPI_Win_allocate"):
        yield f"{stem}_cptr_"


def fortran_forwarders(calls: list[Call]) -> Iterator[str]:
    for call in calls:
        # Fortran adds the error code, and a hidden length for each string.
        count = len(call.parameters) + 1 + sum("char" in p.type for p in call.parameters)
        for symbol in fortran_symbols(call):
            yield f"WP_FORWARD_FORTRAN({symbol}, {call.plain}, {words(count)})"


def forwarders(calls: list[Call]) -> Iterator[str]:
    yield '#include "preload/forward.h"\n'
    for call in calls:
        yield f"WP_FORWARD({call.name}, {call.plain}, {words(len(call.parameters))})"
    yield from without_jumps(fortran_forwarders(calls))
    for kind in ("direct", "onward"):
        yield f"\nconst wp_entry_point wp_{kind}_entries[WP_CALL_COUNT] = {{"
        yield from (f"    (wp_entry_point){kind}_{call.name}," for call in calls)
        yield "};"


def poll_question(call: Call) -> Iterator[str]:
    if call.meaning.poll_asks:
        yield f"    bool asks = {call.meaning.poll_asks};"


def poll_outcome(call: Call, error: str) -> str:
    unasked = "!asks ? WP_POLL_UNASKED : " if call.meaning.poll_asks else ""
    return f"{error} != MPI_SUCCESS ? WP_POLL_FOUND : {unasked}{call.meaning.poll_outcome}"


def brief_leave(call: Call) -> str:
    if call.meaning.poll_outcome:
        return f"wp_brief_leave_poll(WP_{call.name}, begin, {poll_outcome(call, 'error')})"
    arguments = f"WP_{call.name}, begin, error == MPI_SUCCESS ? {call.meaning.brief_bytes} : 0"
    if call.expects_bytes:
        return f"wp_brief_leave_expecting({arguments}, request)"
    return f"wp_brief_leave({arguments})"


def full_leave(call: Call) -> str:
    if call.meaning.poll_outcome:
        return f"wp_poll_leave(call, {poll_outcome(call, 'call->error')})"
    return "wp_call_leave_expecting(call)" if call.expects_bytes else "wp_call_leave(call)"


def brief_wrapper(call: Call, declared: str, real: str) -> Iterator[str]:
    yield f"\nstatic __attribute__((noinline)) int brief_{call.name}({declared})\n{{"
    if "status" in call.meaning.brief_bytes:
        yield "    WP_KEEP_STATUS(status);"
    parties = own_parties(call.name, call.meaning, call.names)
    yield f"    uint64_t begin = wp_brief_enter(WP_{call.name}, __builtin_dwarf_cfa(), {parties});"
    yield from poll_question(call)
    yield f"    int error = {real};"
    yield from note_request(call.name, call.meaning, call.names, "error")
    yield f"    {brief_leave(call)};"
    yield "    return error;\n}"


def wrapper(call: Call) -> Iterator[str]:
    names, declared = call.names, call.declared
    real = f"WP_NEXT({call.name})({', '.join(names)})"
    kind = "__attribute__((noinline)) int full" if call.has_brief else "int wrap"
    yield f"\nstatic {kind}_{call.name}({declared})\n{{"
    yield "    wp_call state, *call = &state;"
    yield f"    if (!WP_ENTER(call, WP_{call.name}))"
    yield f"        return {real};"
    if call.meaning.poll_outcome:
        yield "    wp_poll_enter(call);"
        yield from poll_question(call)
    yield from stand(call.name, call.meaning, names)
    if call.expects_bytes:
        yield "    call->counted = NULL;"
    if "request" in names:
        yield "    call->request = request;"
        yield f"    call->persistent = {str(call.is_persistent).lower()};"
    if call.meaning.before:
        lines = ["wp_call_prepare(call);", *call.meaning.before, "wp_call_dispatch(call);"]
        yield from (f"    {line}" for line in lines)
    yield f"    call->error = {real};"
    yield "    wp_call_returned(call);"
    yield from note_request(call.name, call.meaning, names, "call->error")
    yield from (f"    {line}" for line in call.meaning.after)
    yield f"    return {full_leave(call)};\n}}"
    if call.has_brief:
        yield from brief_wrapper(call, declared, real)


def choice_of_wrapper(call: Call) -> Iterator[str]:
    brief, full = (f"{form}_{call.name}({', '.join(call.names)})" for form in ("brief", "full"))
    yield f"\nstatic int wrap_{call.name}({call.declared})\n{{"
    unclaimed = "!wp_requests.count && " if "handles" in call.names else ""
    yield f"    return {unclaimed}wp_may_be_brief() ? {brief} : {full};\n}}"


def wrappers(calls: list[Call], undeclared: Header, unwrapped: list[str]) -> Iterator[str]:
    yield '#include "sources/mpi/wrappers.h"\n'
    for name, parameters in undeclared.items():
        yield f"int {name}({', '.join(parameter.declare('') for parameter in parameters)});"
    yield from without_jumps(line for call in calls if not call.is_manual for line in wrapper(call))
    for call in calls:
        if call.has_brief:
            yield from choice_of_wrapper(call)
    yield "\nconst wp_entry_point wp_wrappers[WP_CALL_COUNT] = {"
    for call in calls:
        prefix = "wp_wrap" if call.is_manual else "wrap"
        yield f"    [WP_{call.name}] = (wp_entry_point){prefix}_{call.name},"
    yield "};\n\nconst char *const wp_unwrapped_calls[] = {"
    yield from (f'    "{name}",' for name in unwrapped)
    yield "    NULL};"


def write(path: Path, lines: Iterator[str]) -> None:
    path.write_text("\n".join(["/* Generated from meanings.txt and mpi.h. */", *lines, ""]))


def main(folder: Path, libraries: list[str]) -> None:
    meanings = read_meanings(Path(__file__).with_name("meanings.txt"))
    wanted = {spelling for name in meanings for spelling in spellings(name)}
    union: Header = {}
    for library in libraries:
        name, path = library.split("=", 1)
        header = read_prototypes(Path(path), wanted)
        derived = persistent_collectives(meanings, header) if is_open_mpi(Path(path)) else {}
        undeclared = {call: derived[call] for call in derived if call not in header}
        header.update(undeclared)
        lines = wrappers(list_calls(meanings, header), undeclared, sorted(wanted - set(header)))
        write(folder / f"wrappers_{name}.c", lines)
        union.update(header)
    calls = list_calls(meanings, union)
    write(folder / "call_ids.h", call_ids(calls))
    write(folder / "calls.c", call_table(calls))
    write(folder / "forwarders.c", forwarders(calls))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
