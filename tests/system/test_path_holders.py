"""Which ranks are named as holders of the critical path, where more hold it than it remembers."""

from harness import OPENMPI
from mpi_jobs import profile
from report_schema import checked_report
from results_files import SECOND, hybrid_nodes, write_run
from test_report import prose
from timing import comparing_times


def test_a_rank_whose_work_comes_late_and_in_pieces_is_named():
    program = OPENMPI.compile("mpi/baton.c")
    process, measured = profile(OPENMPI, "aaaabbbbcccc", program, 20, options=["--exact-path"])
    worked = dict(map(str.split, process.stdout.splitlines()))
    first, *_ = holders = measured["critical_path_ranks"]
    assert first["at_least"] and first["at_most_seconds"] >= float(worked[str(first["rank"])])
    assert holders[-1]["seconds"] >= 0.05 * measured["model"]["critical_path_seconds"]
    with comparing_times():
        assert first["rank"] == 11 and first["seconds"] <= float(worked["11"]) + 0.01


def write_holders(*holders):
    first, second = hybrid_nodes()
    write_run([[*first, *(("holder", 8 * SECOND, *each) for each in holders)], second])
    return checked_report("out")["critical_path_ranks"]


def test_a_share_that_is_not_exact_is_a_range_and_a_small_one_is_left_out():
    listed = write_holders((0, SECOND // 10, SECOND), (1, SECOND, SECOND))
    assert listed == [{"rank": 1, "seconds": 1, "at_least": True, "at_most_seconds": 2}]
    assert "(8.00 s), rank 1 holds 12 to 25%." in prose()


def test_nobody_is_named_on_a_small_share():
    assert write_holders((0, SECOND // 100, SECOND)) == []
    assert "no rank holds more than 13%." in prose()
