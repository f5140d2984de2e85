"""Whom a call waits for, as a wp_parties (calls/stands.h), from the names of its parameters."""

from meanings import Meaning

NOBODY = "WP_PARTIES(0)"
# Those that wait for their `handles`, or ask about their `handle`.
COMPLETIONS = ("MPI_Wait", "MPI_Test", "MPI_Request_get_status", "MPI_Parrived")


def rank_members(names: list[str]) -> list[str]:
    roles = [role for role in ("to", "from", "root") if role in names]
    if not roles:
        return []
    members = [".ranks = " + " | ".join(f"WP_STAND_{role.upper()}" for role in roles)]
    members += [f".{role} = {role}" for role in roles]
    for role, own_tag in (("to", "out_tag"), ("from", "in_tag")):
        if role in roles:
            members.append(f".{role}_tag = {own_tag if own_tag in names else 'tag'}")
    return members


def request_members(name: str, names: list[str]) -> list[str]:
    if not name.startswith(COMPLETIONS):
        return []
    requests = "handles" if "handles" in names else "&handle"
    return [f".request_count = {'count' if 'count' in names else 1}", f".requests = {requests}"]


def parties(name: str, meaning: Meaning) -> str:
    names = meaning.parameters
    members = rank_members(names) + request_members(name, names)
    if rank_members(names) or ("comm" in names and "COLLECTIVE(" in "".join(meaning.before)):
        members.append(".has_comm = true, .comm = comm")
    if meaning.poll_outcome:
        members.append(".is_poll = true")
    return f"WP_PARTIES({', '.join(members) or 0})"


def own_parties(name: str, meaning: Meaning, names: list[str]) -> str:
    """A call that makes a request leaves the waiting to that."""
    return NOBODY if "request" in names else parties(name, meaning)


def stand(name: str, meaning: Meaning, names: list[str]) -> list[str]:
    """A call that only belongs to a loop of polls leaves the thread where it stands."""
    if meaning.poll_outcome == "WP_POLL_UNASKED":
        return []
    return [f"    wp_call_stands(call, {own_parties(name, meaning, names)});"]


def note_request(name: str, meaning: Meaning, names: list[str], error: str) -> list[str]:
    if "request" not in names:
        return []
    return [f"    wp_request_is_for({error}, request, WP_{name}, {parties(name, meaning)});"]
