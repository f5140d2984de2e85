"""The figures and words of both reports, for runs that are known on paper."""

import re
from pathlib import Path

import pytest
from harness import WATTPATH, run
from report_schema import checked_report
from results_files import (
    EFFICIENCY,
    ENERGY,
    ESTIMATED,
    MEASURED,
    MPI,
    SECOND,
    hybrid_nodes,
    rank,
    write_run,
)

SECONDS = [14, 18, 24, 28, 32, 36, 40]
JOULES = [140, 160, 190, 210, 230, 250, 270]


def text_report():
    text = run(WATTPATH, "report", "out").stdout
    assert max(map(len, text.splitlines())) <= 80
    return text


def prose():
    return " ".join(text_report().split())


def five(balance, serialisation, transfer):
    return {
        "parallel": balance * serialisation * transfer,
        "load_balance": balance,
        "communication": serialisation * transfer,
        "serialisation": serialisation,
        "transfer": transfer,
    }


@pytest.mark.parametrize("unit, s", [("time", SECONDS), ("energy", JOULES)])
def test_factors(unit, s):
    write_run(hybrid_nodes())
    tree = checked_report("out")["efficiency"][unit]
    assert tree.pop("mpi") == pytest.approx(five(s[1] / s[2], s[3] / s[4], s[4] / s[5]))
    assert tree.pop("openmp") == pytest.approx(five(s[0] / s[1], s[2] / s[3], s[5] / s[6]))
    assert tree == pytest.approx(five(s[0] / s[2], s[2] / s[4], s[4] / s[6]))


def test_totals():
    write_run(hybrid_nodes())
    result = checked_report("out")
    assert [result["run"][key] for key in ("ranks", "threads", "nodes", "seconds")] == [2, 4, 2, 10]
    assert result["energy"]["joules"] == 270 and result["energy"]["useful_joules"] == 140
    assert result["largest_loss"] == "mpi_load_balance"
    assert result["losses"]["mpi_load_balance"] == {"seconds": 6, "joules": 30}
    assert sum(loss["joules"] for loss in result["losses"].values()) == 270 - 140
    assert result["mpi"]["MPI_Send"] == {
        "calls": 15,
        "bytes": 10000,
        "seconds": 2,
        "sizes": [
            {"least_bytes": 0, "calls": 5, "bytes": 0, "seconds": 1},
            {"least_bytes": 512, "calls": 10, "bytes": 10000, "seconds": 1},
        ],
    }
    assert [tuple(item.values()) for item in result["traffic"]] == [(0, 1, 10, 10000), (1, 0, 5, 0)]
    assert [(item["useful_seconds"], item["joules"]) for item in result["ranks"]] == [
        (10, 150),
        (4, 120),
    ]
    assert [node["joules"] for node in result["nodes"]] == [150, 120]


def test_the_screen():
    write_run(hybrid_nodes())
    expected = """\
Command  ./app
Job      2 ranks on 2 nodes, 4 threads, MPI 1
Time     10.0 s
Energy   270 J measured (27.0 W on average), of which 140 J useful

                                                            lost            lost
Efficiency                  time      energy      thread-seconds          joules
Parallel efficiency        0.350       0.519              26.0 s           130 J
  Load balance             0.583       0.737              10.0 s          50.0 J
    MPI                    0.750       0.842              6.00 s          30.0 J
    OpenMP                 0.778       0.875              4.00 s          20.0 J
  Communication            0.600       0.704              16.0 s          80.0 J
    Serialisation          0.750       0.826              8.00 s          40.0 J
      MPI                  0.875       0.913              4.00 s          20.0 J
      OpenMP               0.857       0.905              4.00 s          20.0 J
    Transfer               0.800       0.852              8.00 s          40.0 J
      MPI                  0.889       0.920              4.00 s          20.0 J
      OpenMP               0.900       0.926              4.00 s          20.0 J
MPI alone                  0.583       0.707              14.0 s          70.0 J
OpenMP alone               0.600       0.733              12.0 s          60.0 J

Costliest MPI calls                     calls      bytes  thread-seconds  of run
  MPI_Recv                                 10    10.0 kB          3.00 s    7.5%
  MPI_Send                                 15    10.0 kB          2.00 s    5.0%

The largest loss is MPI load balance: some ranks have less work than others. It
took 15.0% of the threads' time (6.00 s) and 30.0 J.
"""
    assert text_report() == expected


@pytest.mark.parametrize("second, word", [(ESTIMATED, "estimated"), (MEASURED, "partly estimated")])
def test_estimated_energy_is_called_so_everywhere(second, word):
    write_run(hybrid_nodes(ESTIMATED, second))
    assert checked_report("out")["energy"]["measured"] is False
    for words in [f"270 J {word}", "est. joules", "an estimated 30.0 J", "Energy is estimated"]:
        assert words in prose()
    assert "measured" not in prose()


def test_totals_with_a_gap_say_at_least():
    nodes = hybrid_nodes()
    nodes[1].append(("gap", "package-0", "was frozen", 1, 2 * SECOND, 3 * SECOND, 1))
    write_run(nodes)
    result = checked_report("out")
    assert result["energy"]["at_least"]
    assert [node["at_least"] for node in result["nodes"]] == [False, True]
    assert "Energy at least 270 J measured, of which at least 140 J useful" in prose()
    assert "lost, at least" in prose() and "and at least 30.0 J" in prose()
    assert "package-0 on n1 was frozen for 3.00 s, from 2.00 s on" in prose()


def test_a_counter_beside_the_job_is_never_added():
    nodes = hybrid_nodes()
    for node in nodes:
        node.append(("counter", "psys", 0, 400 * 10**6))
    nodes[0].append(("gap", "psys", "was reset", 0, 0, SECOND, 1))
    write_run(nodes)
    energy = checked_report("out")["energy"]
    assert energy["joules"] == 270 and not energy["at_least"]
    assert "Beside psys at least 800 J" in prose()


def test_other_jobs_on_the_packages_are_mentioned():
    write_run(hybrid_nodes(second=("energy", 1, 0, 0, 8 * SECOND)))
    assert "Other jobs had 8.00 s of CPU time on the same packages of n1" in prose()


@pytest.mark.parametrize("measure", [MPI, EFFICIENCY, ENERGY, EFFICIENCY | ENERGY])
def test_what_was_not_measured_is_null(measure):
    write_run(hybrid_nodes(), measure=measure)
    result = checked_report("out")
    both = measure == EFFICIENCY | ENERGY
    assert (result["mpi"] is not None) == (result["traffic"] is not None) == (measure == MPI)
    assert (result["energy"]["joules"] is not None) == bool(measure & ENERGY)
    assert (result["efficiency"]["time"]["parallel"] is not None) == bool(measure & EFFICIENCY)
    assert (result["efficiency"]["energy"]["parallel"] is not None) == both
    assert (result["energy"]["useful_joules"] is not None) == both
    assert result["functions"] is None
    assert bool(re.search(r"\d J\b", prose())) == bool(measure & ENERGY)


def test_unobserved_openmp_has_no_factors():
    write_run([[MEASURED, *rank(0, [6], chains=(6, 8, 10), unobserved=1)]])
    result = checked_report("out")
    for tree in result["efficiency"].values():
        assert set(tree["openmp"].values()) == {None} and tree["mpi"]["parallel"] < 1
        assert tree["parallel"] is None
    assert "Efficiency (MPI alone)" in prose()
    assert result["losses"]["openmp_transfer"] == {"seconds": None, "joules": None}
    assert "OpenMP could not be observed" in prose()


def test_an_unfinished_run_claims_no_efficiency():
    write_run([hybrid_nodes()[0], None], ranks=5, finished=0)
    result = checked_report("out")
    assert not result["run"]["complete"] and result["run"]["missing_ranks"] == [[1, 4]]
    assert result["efficiency"]["time"]["parallel"] is None and result["energy"]["at_least"]
    assert "no results from ranks 1-4" in prose() and "Efficiency" not in prose()


def test_a_run_that_saved_nothing_has_no_figures():
    write_run([None], ranks=2, finished=0)
    result = checked_report("out")
    assert result["run"]["seconds"] is None and result["energy"]["joules"] is None
    assert "Time unknown" in prose()


def test_an_inexact_critical_path_is_owned_up_to():
    write_run([[MEASURED, ("unmodelled", "MPI_Win_lock"), *rank(0, [6])]])
    assert checked_report("out")["model"]["unmodelled_calls"] == ["MPI_Win_lock"]
    assert "does not follow waiting in MPI_Win_lock" in prose()


def test_sums_do_not_overflow():
    call = ("call", "MPI_Send", 2**53 + 1, 2**63 - 1, SECOND)
    write_run([[record for n in range(3) for record in (*rank(n, [6]), call)]])
    send = checked_report("out")["mpi"]["MPI_Send"]
    assert send["calls"] == 3 * (2**53 + 1) and send["bytes"] == pytest.approx(3 * 2**63)


def test_the_users_text_stays_text():
    write_run(hybrid_nodes(), command='./åpp "100%"\t\\\n\x1b[2J'.encode() + b"\xff")
    assert checked_report("out")["run"]["command"] == './åpp "100%"\t\\\n\x1b[2J\\xff'
    assert text_report().startswith('Command  ./åpp "100%"\ufffd\\\ufffd\ufffd[2J\\xff\n')


def test_many_ranks_fit_on_one_screen():
    gap = ("gap", "package-0", "was frozen", 1, 0, SECOND, 1)
    write_run(
        [
            [MEASURED, gap, *[line for n in range(20) for line in rank(20 * node + n, [6])]]
            for node in range(1000)
        ]
    )
    text = text_report()
    assert len(text.splitlines()) <= 30
    assert "20000 ranks on 1000 nodes" in text and "n0 and 999 other nodes" in text


def test_a_full_disk_is_an_error():
    write_run(hybrid_nodes())
    assert Path("/dev/full").is_char_device()
    process = run("sh", "-c", '"$0" report --json out >/dev/full', WATTPATH, status=1)
    assert "No space left" in process.stderr
