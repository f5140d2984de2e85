"""Runs whose critical path was followed only in windows."""

from pathlib import Path

import pytest
from harness import ROOT, WATTPATH, run
from report_schema import checked_report
from results_files import MEASURED, MPI, SECOND, estimating, hybrid_nodes, rank, write_run
from test_compare import runs
from test_report import prose, text_report


def write_hybrid(**estimate):
    """Its path is 8 s, between a most useful time of 6 s and an end at 10 s."""
    write_run([estimating(node, **estimate) for node in hybrid_nodes()])


def mpi_rank(number, path, useful=6):
    return rank(number, [useful], chains=(useful, path, 10))


def test_the_uncertainty_in_json():
    write_hybrid()
    result = checked_report("out")
    model, bounds = result["model"], result["bounds"]
    assert model["followed_share"] == pytest.approx(0.1)
    assert (model["critical_path_seconds"], model["critical_path_uncertainty_seconds"]) == (8, 0.5)
    assert model["factor_uncertainty"] == {
        "time": pytest.approx({"serialisation": 6 / 7.5 - 6 / 8, "transfer": 0.05}),
        "energy": pytest.approx({"serialisation": 190 / 220 - 190 / 230, "transfer": 10 / 270}),
    }
    ends = [bounds["least"], bounds["most"]]
    assert [end["critical_path_seconds"] for end in ends] == [7.5, 8.5]
    times = [end["efficiency"]["time"] for end in ends]
    assert [time["serialisation"] for time in times] == pytest.approx([6 / 8.5, 6 / 7.5])
    assert [time["communication"] for time in times] == pytest.approx([0.6, 0.6])
    assert [time["mpi"]["transfer"] for time in times] == pytest.approx([0.75, 1])
    assert [end["losses"]["mpi_serialisation"]["seconds"] for end in ends] == [2, 6]
    assert [end["losses"]["transfer"]["joules"] for end in ends] == pytest.approx([30, 50])
    assert not {"mpi_load_balance", "openmp_serialisation"} & ends[0]["losses"].keys()
    assert bounds["could_be_larger"] == ["mpi_transfer", "openmp_transfer"]


@pytest.mark.parametrize("fixture", ["format-1", "trace-1"])
def test_a_run_without_the_record_is_exact(fixture):
    directory = ROOT / "tests" / "fixtures" / fixture
    result = checked_report(directory)
    model = result["model"]
    assert (model["followed_share"], model["critical_path_uncertainty_seconds"]) == (1, 0)
    assert model["factor_uncertainty"]["time"] == {"serialisation": 0, "transfer": 0}
    assert result["bounds"] is None and result["critical_path_ranks"]
    assert "--exact-path" not in run(WATTPATH, "report", directory).stdout


def test_a_run_without_factors_has_no_estimate():
    write_run([estimating(node) for node in hybrid_nodes()], measure=MPI)
    result = checked_report("out")
    assert result["model"]["followed_share"] is None and result["bounds"] is None
    assert "--exact-path" not in prose()


def test_the_path_is_a_mean_of_the_ranks_that_could_hold_it():
    ranks = [
        *estimating(mpi_rank(0, 8), 1, 0.5),
        *estimating(mpi_rank(1, 9), 3, 1),
        *mpi_rank(2, 6),
    ]
    write_run([[MEASURED, *ranks]])
    result = checked_report("out")
    model = result["model"]
    assert model["critical_path_seconds"] == pytest.approx(8.2)
    assert model["critical_path_uncertainty_seconds"] == pytest.approx(9 - 8.2)
    assert model["followed_share"] == pytest.approx((0.1 + 0.3 + 1) / 3)
    assert result["efficiency"]["time"]["openmp"]["transfer"] == 1
    assert "openmp_transfer" not in result["bounds"]["least"]["losses"]
    assert (
        "It took an estimated 22.0% of the threads' time (6.60 s; between 4.80 s and 9.00 s) and an"
        " estimated 33.0 J (between 24.0 J and 45.0 J). Within the estimate's uncertainty, MPI"
        " transfer could be larger."
    ) in prose()


def test_an_estimate_never_passes_for_the_whole():
    write_hybrid(followed=10, uncertainty=0)
    assert checked_report("out")["model"]["followed_share"] < 1
    assert "followed for 99.9% of the run" in prose()


def test_the_screen():
    write_hybrid()
    expected = """\
Parallel efficiency        0.350       0.519              26.0 s           130 J
  Load balance             0.583       0.737              10.0 s          50.0 J
    MPI                    0.750       0.842              6.00 s          30.0 J
    OpenMP                 0.778       0.875              4.00 s          20.0 J
  Communication            0.600       0.704              16.0 s          80.0 J
    Serialisation est.     0.750       0.826              8.00 s          40.0 J
      95% interval   0.705-0.800 0.791-0.864       6.00 s-10.0 s   30.0 J-50.0 J
      MPI est.             0.875       0.913              4.00 s          20.0 J
      OpenMP               0.857       0.905              4.00 s          20.0 J
    Transfer est.          0.800       0.852              8.00 s          40.0 J
      95% interval   0.750-0.850 0.814-0.889       6.00 s-10.0 s   30.0 J-50.0 J
      MPI est.             0.889       0.920              4.00 s          20.0 J
      OpenMP est.          0.900       0.926              4.00 s          20.0 J
MPI alone est.             0.583       0.707              14.0 s          70.0 J
OpenMP alone est.          0.600       0.733              12.0 s          60.0 J
"""
    assert expected in text_report()
    assert "It took 15.0% of the threads' time (6.00 s) and 30.0 J. Within" in prose()
    assert "followed for 10% of the run. It is 8.00 s +- 500 ms long" in prose()
    assert "'wattpath run --exact-path' follows all of the run." in prose()


def test_nobody_is_said_to_hold_the_path():
    first, second = hybrid_nodes()
    holder = ("holder", 8 * SECOND, 0, 8 * SECOND)
    write_run([[*first, holder], second])
    assert "rank 0 holds 100%" in prose()
    write_run([[*first, holder], estimating(second)])
    assert "holds" not in prose() and checked_report("out")["critical_path_ranks"] is None


def region(name, useful):
    """It lasts 5 s, and its path is 4 s."""
    times = [time * SECOND for time in (5, useful, 4, 5)]
    return [("region", name, 1, 0, 0, *times, 0), ("region-thread", useful * SECOND, 0, 0)]


def test_regions_get_the_bounds_that_are_certain():
    first = [*mpi_rank(0, 8), *region("turns", 2), *region("uneven", 4)]
    second = [*mpi_rank(1, 8), *region("turns", 2), *region("uneven", 0)]
    write_run([estimating([MEASURED, *first, *second])])
    turns = checked_report("out")["regions"][0]
    trees = [part["efficiency"]["time"] for part in (turns, *turns["bounds"].values())]
    assert [tree["serialisation"] for tree in trees] == pytest.approx([0.5, 0.4, 1])
    assert [tree["transfer"] for tree in trees] == pytest.approx([0.8, 0.4, 1])
    assert "~serialisation uneven" in prose() and "- load balance ~ Estimated" in prose()


def test_compare():
    write_run(hybrid_nodes())
    Path("out").rename("exact")
    write_hybrid()
    exact, estimated = runs("exact", "out")
    keys = ["followed_share", "serialisation_uncertainty", "transfer_uncertainty"]
    assert [exact[key] for key in keys] == [1, 0, 0]
    assert [estimated[key] for key in keys] == pytest.approx([0.1, 0.05, 0.05])
    assert estimated["mpi_parallel_uncertainty"] == pytest.approx(0.75 * (7 / 7.5 - 7 / 9))
    text = " ".join(run(WATTPATH, "compare", "exact", "out").stdout.split())
    assert "Serialisation 0.750 0.750 estimated, +- - 0.050 Transfer" in text
    assert "Critical path followed all est., 10%" in text
    assert "est" not in run(WATTPATH, "compare", "exact", "exact").stdout


def test_a_rank_has_one_estimate():
    write_run([estimating(estimating(rank(0, [6])))])
    assert "a second 'estimate' record" in run(WATTPATH, "report", "out", status=1).stderr
