"""How the waiting at sites is summed and divided, and which site each loss names."""

from pathlib import Path

import openmp_builds
import pytest
from harness import OPENMPI, ROOT, WATTPATH, run
from mpi_jobs import profile
from mpitrace_files import place
from report_schema import checked_report
from results_files import MEASURED, SECOND, rank, write_run
from timing import comparing_times

SOURCE = "mpi/sites.c"


def where(site):
    return site["file"] and f"{Path(site['file']).name}:{site['line']}"


def at(measured, name):
    (site,) = [site for site in measured["sites"] if where(site) == place(name, SOURCE)]
    return site


def named(measured):
    indices = measured["loss_sites"].items()
    return {key: measured["sites"][index] for key, index in indices if index is not None}


def parts(site):
    return site["for_work_seconds"], site["runtime_seconds"]


def prose(directory="out"):
    return " ".join(run(WATTPATH, "report", directory).stdout.split())


layouts = pytest.mark.parametrize(
    "nodes, env", [("aa", None), ("ab", None), ("ab", {"LATE_CHAINS": 1})], ids=str
)


@layouts
def test_each_loss_names_its_own_call(mpi, nodes, env):
    _, measured = profile(mpi, nodes, mpi.compile(SOURCE), "causes", env=env)
    for site in measured["sites"]:
        assert sum(parts(site)) <= site["seconds"] + 1e-8
    expected = {"mpi_load_balance": "uneven", "mpi_serialisation": "turn", "mpi_transfer": "slow"}
    with comparing_times():
        assert named(measured) == {key: at(measured, name) for key, name in expected.items()}
        assert parts(at(measured, "uneven")) == pytest.approx((0.5, 0), abs=0.05)
        assert parts(at(measured, "turn")) == pytest.approx((0.2, 0), abs=0.05)
        assert parts(at(measured, "slow"))[0] < 0.05 < parts(at(measured, "slow"))[1]


@layouts
@pytest.mark.parametrize(
    "scene, send, after", [("send", (0.3, 0), 0), ("send slowly", (0, 0.2), 0.3)]
)
def test_a_large_send_waits_for_work_only_if_its_receiver_was_working(
    nodes, env, scene, send, after
):
    _, measured = profile(OPENMPI, nodes, OPENMPI.compile(SOURCE), scene, env=env)
    with comparing_times():
        assert parts(at(measured, "large")) == pytest.approx(send, abs=0.05)
        assert parts(at(measured, "after"))[0] == pytest.approx(after, abs=0.05)
        assert named(measured)["mpi_load_balance"] == at(measured, "after" if after else "large")


def test_a_send_that_no_wait_follows_is_in_neither_part():
    _, measured = profile(OPENMPI, "aa", OPENMPI.compile(SOURCE), "send last")
    assert parts(at(measured, "large")) == (0, 0) and at(measured, "large")["seconds"] > 0.2


def test_a_note_tells_where_much_lies_past_the_listed_sites():
    _, measured = profile(OPENMPI, "aa", OPENMPI.compile(SOURCE), "hundreds")
    with comparing_times():
        assert [note for note in measured["notes"] if "summed under other places" in note]


def test_polls_before_a_receive_wait_for_work(mpi):
    _, measured = profile(mpi, "aa", mpi.compile(SOURCE), "probed")
    probe = at(measured, "probe")
    with comparing_times():
        assert probe["for_work_seconds"] > 0.8 * probe["seconds"] > 0.1
        assert named(measured)["mpi_load_balance"] == probe


@pytest.mark.parametrize("nodes", ["aa", "ab"])
def test_of_thousands_of_sites_the_heaviest_are_kept_and_the_rest_summed(nodes):
    _, measured = profile(OPENMPI, nodes, OPENMPI.compile(SOURCE), "thousands")
    assert at(measured, "late")["waits"] == 2
    for kind, calls in measured["mpi"].items():
        sites = [site for site in measured["sites"] if site["kind"] == kind]
        assert sum(site["waits"] for site in sites) == calls["calls"]
        assert sum(site["seconds"] for site in sites) == pytest.approx(calls["seconds"], abs=1e-7)
    assert measured["mpi"]["MPI_Comm_rank"]["calls"] > 4000
    assert [s for s in measured["sites"] if (s["kind"], s["module"]) == ("MPI_Comm_rank", None)]
    assert not [note for note in measured["notes"] if "lower bounds" in note]


@pytest.mark.parametrize("compiler", openmp_builds.COMPILERS)
def test_a_parallel_loop_is_one_row_and_each_loss_names_its_construct(compiler):
    _, measured = openmp_builds.profile(openmp_builds.build(compiler, "openmp_sites.c"))
    sites = measured["sites"]
    (loop,) = [site for site in sites if "after_serial_code" in (site["function"] or "")]
    (last,) = [site for site in sites if site["kind"] == "omp idle"]
    assert (loop["kind"], last["module"]) == ("omp parallel", None)
    with comparing_times():
        assert sites[0] == loop == named(measured)["openmp_load_balance"]
        assert (*parts(loop), loop["idle_seconds"]) == pytest.approx((0.44, 0, 0.22), abs=0.05)
        assert (sites[1]["function"], sites[1]["kind"]) == ("uneven", "omp parallel")
        assert (*parts(sites[1]), sites[1]["idle_seconds"]) == pytest.approx((0.3, 0, 0), abs=0.05)
        assert parts(last) == pytest.approx((0.15, 0), abs=0.05)
        assert named(measured)["openmp_serialisation"]["kind"] == "omp critical"
        assert "of the waiting is for the region to begin" in prose()
        assert "workers idle after their last parallel region" in prose()


def site(kind, address, seconds, *more):
    """`more` is the idle time, that for work, the runtime's own, and the busiest's for work."""
    times = [int(time * SECOND) for time in more]
    return ("site", kind, "/app" if address else "", "", address, 1, seconds * SECOND, 0, *times)


def addresses(measured):
    return {key: site["address"] + 1 for key, site in named(measured).items()}


@pytest.mark.parametrize("order", [1, -1])
def test_a_barrier_at_which_many_wait_for_one_is_no_serialisation(order):
    """Rank 0 works for 6 s and waits 1 s for the others' work. They wait 5 s more than it does."""
    busy = [*rank(0, [6], (6, 7, 10)), site("MPI_Recv", 1, 1, 0, 1, 0, 1)]
    idle = [
        [*rank(n, [1], (1, 7, 10)), site("MPI_Barrier", 2, 6, 0, 6, 0, 6)] for n in range(1, 10)
    ]
    own = site("MPI_Send", 3, 3, 0, 0, 3, 0)
    write_run([[MEASURED, *node, own] for node in [busy, *idle][::order]])
    assert addresses(checked_report("out")) == {
        "mpi_load_balance": 2,
        "mpi_serialisation": 1,
        "mpi_transfer": 3,
    }
    assert "It shows most in MPI_Barrier in app+0x1." in prose()


def test_a_relay_whose_busiest_rank_never_waits_names_the_receive():
    ranks = [*rank(0, [5], (5, 5, 5), seconds=5), *rank(1, [4], (4, 9, 9), seconds=9)]
    write_run([[MEASURED, *ranks, site("MPI_Recv", 1, 5, 0, 5, 0, 0)]])
    assert addresses(checked_report("out")) == {"mpi_serialisation": 1}


def test_a_loss_that_no_listed_site_has_part_in_names_none():
    ranks = [*rank(0, [6], (6, 6, 10)), *rank(1, [2], (2, 6, 10))]
    sites = [site("MPI_Barrier", 2, 4, 0, 4, 0.01, 0), site("MPI_Send", 0, 8, 0, 0, 8, 0)]
    write_run([[MEASURED, *ranks, *sites]])
    assert addresses(checked_report("out")) == {"mpi_load_balance": 2}
    assert "MPI_Send at other places" in prose() and "It shows" not in prose()


def test_a_leaders_time_in_mpi_is_no_wait_for_a_region_to_begin():
    """Of the worker's 7 s, 5 are for the leader's MPI and 0.5 for its serial code."""
    region = site("omp parallel", 1, 7, 5.5, 2, 0, 0)
    write_run([[MEASURED, *rank(0, [3, 1], (3, 3, 3), seconds=3), region]])
    assert "where 25% of the waiting is for the region to begin" in prose()


def test_results_without_the_division_name_no_site():
    measured = checked_report(ROOT / "tests" / "fixtures" / "format-1")
    assert not named(measured) and {parts(site) for site in measured["sites"]} == {(None, None)}


def test_stored_rows_of_one_region_are_added_up():
    sites = [site("omp parallel", 1, 3), site("omp parallel", 2, 2), site("omp idle", 2, 2)]
    write_run([[MEASURED, *rank(0, [9, 2], (9, 9, 9)), *sites]], library="")
    rows = [(s["kind"], s["seconds"], s["idle_seconds"]) for s in checked_report("out")["sites"]]
    assert rows == [("omp parallel", 4, 2), ("omp parallel", 3, 0)]
