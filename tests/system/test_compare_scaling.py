"""wattpath compare, with runs of several sizes: what limits the scaling, and which code."""

from pathlib import Path

import pytest
from results_files import write_run
from stack_files import Build, write_solver, write_version
from test_compare import OTF_CPT
from test_compare_changes import by_name, compared, said
from test_cpu_wait import waiting_node


def write_base(name="n1", **arguments):
    return write_version(name, [16], 16, {"solve": 12, "setup": 4}, **arguments)


def write_unbalanced(name="n4", **arguments):
    """The same 16 s of work, of which rank 0 has 7 s."""
    sites = [("MPI_Allreduce", "solve", 50, 12), ("MPI_Recv", "halo", 70, 4)]
    return write_version(name, [7, 3, 3, 3], 8, {"solve": 12, "setup": 4}, sites, **arguments)


def test_a_study_ends_with_the_loss_that_grew_most():
    runs = write_unbalanced(), write_base(), write_version("n2", [8, 8], 9)
    text = said(*runs)
    assert text.startswith("Strong scaling of app ") and "Ideal speed-up 1.00 2.00 4.00" in text
    assert text.endswith(
        "From 1 to 4 threads (n4), the speed-up is 2.00, where 4.00 is ideal. The scaling is "
        "limited most by MPI load balance, whose loss grew by 12.0 s over all threads; it shows "
        "most in MPI_Allreduce at app.c:50 in solve."
    )
    result = compared(*runs)
    assert (result["comparison"], result["limit"]["cause"]) == ("scaling", "mpi_load_balance")
    assert [each["ideal_seconds"] for each in result["runs"]] == [16, 8, 4]
    assert [each["run"] for each in result["changes"]] == [2]


def test_a_check_against_a_larger_baseline_says_what_changed():
    text = said("--max-time", 5, write_unbalanced(), write_base(), status=3)
    assert "What changed from run 1 to run 2" in text and "MPI_Allreduce at app.c:50" in text
    assert text.endswith("Nothing is concluded about the scaling: the base is the largest run.")


def test_work_that_every_rank_repeats_is_the_limit():
    large = write_version("n4", [7] * 4, 7, {"solve": 12, "setup": 16})
    limit = compared(write_base(), large)["limit"]
    assert (limit["cause"], limit["code"]) == ("computation", "setup (app.c:11)")
    assert "computation itself, which grew by 12.0 s" in limit["summary"]


def test_the_function_that_is_waited_for_is_named():
    write_solver(sites=[Build("app", "").site("MPI_Barrier", "", 1, 6)])
    unbalanced = Path("out").rename("unbalanced")
    assert said(write_version("n1", [10]), unbalanced).endswith(
        "it shows most in MPI_Barrier in app+0x10, as threads wait for assemble (app.c:20)."
    )
    balanced = write_version("balanced", [5, 5], 5)
    assert (
        "less waiting for assemble (app.c:20), in MPI_Barrier in app+0x10, which is gone."
        in said(unbalanced, balanced)
    )


def test_weak_scaling_holds_the_code_to_the_same_work():
    large = write_version("n4", [20] * 4, 20, {"solve": 48, "setup": 32})
    result = compared("--weak", write_base(), large)
    assert [each["ideal_seconds"] for each in result["runs"]] == [16, 16]
    functions = by_name(result["changes"][0]["functions"])
    assert functions["setup"] == ("changed", 16, 32, 16) and functions["solve"][-1] == 0
    assert result["limit"]["code"] == "setup (app.c:11)"
    assert "with run 1 scaled by 4 to the same work" in said("--weak", "n1", large)


def test_good_scaling_has_no_limit():
    limit = compared(write_base(), write_version("n4", [4] * 4, 4))["limit"]
    assert limit["summary"] == "Up to 4 threads, nothing limits the scaling much."
    assert limit["cause"] is limit["code"] is None


def test_nothing_is_concluded_from_an_incomplete_run():
    cut = write_version("n8", [1] * 8, 50, finished=0)
    text = said(cut, write_base(), write_unbalanced())
    assert "3 n8 (8 x 1, incomplete)" in text and "Time 16.0 s 8.00 s >= 50.0 s" in text
    assert "Speed-up 1.00 2.00 -" in text and "From 1 to 4 threads (n4)" in text
    result = compared(cut, "n1")
    assert result["limit"]["summary"].startswith("Nothing is concluded") and not result["changes"]


def test_an_incomplete_run_is_never_the_base():
    result = compared(write_base(finished=0), write_version("n2", [8, 8], 8), write_unbalanced())
    assert [each["name"] for each in result["runs"]] == ["n2", "n4", "n1"]


def test_repeats_that_differ_as_much_allow_no_conclusion():
    runs = write_base(), write_version("slow", [4] * 4, 5), write_version("fast", [4] * 4, 4)
    result = compared(*runs)
    assert result["comparison"] == "scaling" and result["limit"]["cause"] is None
    assert "repeats of one run differ by 20%" in result["limit"]["summary"]
    assert compared(*runs[:2], write_version("same", [4] * 4, 5))["limit"]["cause"]


def test_a_smaller_step_of_a_script_may_be_the_one_that_is_scaled():
    for name, write in ("small", write_base), ("large", write_unbalanced):
        write(name)
        write_version("last", [1] * 8, 1).rename(f"{name}/job-2")
    assert compared("large", "small")["limit"]["cause"] == "mpi_load_balance"


def test_too_few_cpus_are_no_fault_of_the_code():
    write_run([waiting_node(0, 2, 5, rivals=(10, 0, 0))])
    text = said(Path("out").rename("crowded"), write_version("n1", [1], 1))
    assert "limited most by CPUs: the threads of crowded waited for one" in text


def test_no_code_is_blamed_for_a_run_that_was_short_of_cpus():
    write_run([waiting_node(0, 2, 5, rivals=(10, 0, 0))])
    runs = Path("out").rename("crowded"), write_version("alone", [5, 5], 5)
    for order in runs, runs[::-1]:
        [change] = compared(*order)["changes"]
        assert "since the threads of crowded waited for a CPU" in change["detail"]
        assert change["code"] is None


def test_other_programs_and_arguments_get_a_warning():
    other = compared(write_base(), write_unbalanced(program="other"))
    assert other["program"] is None and other["title"] == "Strong scaling"
    assert other["notes"] == ["The programs differ: n1 ran app, and n4 ran other."]
    larger = write_unbalanced("larger", command="/opt/app --cells 4")
    assert "add --weak" in said("n1", larger) and "add --weak" not in said("--weak", "n1", larger)


@pytest.mark.parametrize(
    "lb, comm, cause", [(0.5, 0.9, "load_balance"), (0.9, 0.5, "communication")]
)
def test_the_limit_of_text_reports(lb, comm, cause):
    Path("large").write_text(OTF_CPT.format(useful=1.8, pe=0.45, lb=lb, comm=comm))
    limit = compared(write_base(), "large")["limit"]
    assert (limit["cause"], limit["code"]) == (cause, None)
    assert f"grew by {14.4 if lb == 0.5 else 16.0} s" in limit["summary"]
