"""MPI calls that would pass wattpath by are measured, or the report says why it has no factors."""

import re
from pathlib import Path

import pytest
from harmless import TOOL, build, module_host, notes_with, yielding  # noqa: F401
from harness import LIBRARIES, MPICH, OPENMPI, ROOT, WATTPATH, report, run
from mpi_jobs import counts

SONAMES = {"openmpi": "libmpi.so.40", "mpich": "libmpich.so.12"}
OWN = LIBRARIES / "libwattpath.so"
MPITRACE = LIBRARIES / "libmpitrace.so"


def make(mpi, output, source, *flags):
    wrapper = "mpif90" if source.endswith("f90") else "mpicc"
    flags = [f"-I{ROOT / 'include'}", *flags]
    return build(output, f"../bypass/{source}", *flags, compiler=f"{wrapper}.{mpi.name}")


def steps(module, *verbs):
    return [f"{verb}={module}" for verb in verbs]


def assert_measured(measured, reductions):
    assert counts(measured) == {"MPI_Allreduce": reductions}
    assert measured["run"]["complete"] and measured["model"]["missed_clocks"] == 0
    assert measured["efficiency"]["time"]["mpi"]["parallel"] > 0


def assert_no_factors(measured):
    for holder in [measured, *measured["regions"]]:
        assert not re.search(r"\d", str(holder["efficiency"]))
    assert measured["largest_loss"] is None and measured["energy"]["useful_joules"] is None
    assert "fficiency  " not in run(WATTPATH, "report", "out").stdout


@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_a_module_with_deepbind(mpi, binding):
    module = make(mpi, "work.so", "work.c", f"-Wl,-z,{binding}")
    fortran = make(mpi, "fortran.so", "work.f90", f"-Wl,-z,{binding}")
    words = [*steps(module, "deep", "begin", "solve"), *steps(fortran, "deep", "solve")]
    process, measured = mpi.profile(2, "out", module_host(), *words, f"end={module}")
    assert process.stdout.split() == ["2"] * 4
    assert_measured(measured, 4)
    assert not [site for site in measured["sites"] if "libmpi" in str(site)]


def test_a_fortran_module_with_deepbind_beside_a_dummy_mpi(mpi):
    Path("dummy.c").write_text("int MPI_Init() { return 0; } int MPI_Finalize() { return 0; }")
    run("gcc", "-shared", "-fPIC", "dummy.c", "-o", "dummy.so")
    words = steps(make(mpi, "fortran.so", "work.f90"), "deep", "begin", "solve", "end")
    process, measured = mpi.profile(2, "out", module_host(), "global=./dummy.so", *words)
    assert process.stdout.split() == ["2"] * 2
    assert_measured(measured, 2)


def test_another_mpi_that_is_opened_later_gets_no_call():
    module = make(MPICH, "work.so", "work.c", f'-DBY_HANDLE="{SONAMES["mpich"]}"')
    other = make(OPENMPI, "other.so", "work.c")
    words = [*steps(module, "local", "begin"), f"global={other}", *steps(module, "solve", "end")]
    assert_measured(MPICH.profile(2, "out", module_host(), *words)[1], 2)


def test_calls_by_handle_and_by_pmpi_name_meet_ordinary_ones(mpi):
    """Each rank has its own way. An added barrier would hang if one rank's calls went unseen."""
    ways = [f'-DBY_HANDLE="{SONAMES[mpi.name]}"', "-DBY_PMPI", "-DPLAIN"]
    words = mpi.launcher(1)[:1]
    for rank, way in enumerate(ways):
        module = make(mpi, f"work{rank}.so", "work.c", way)
        words += ["-n", 1, *TOOL, "--mpi-profile", module_host()]
        words += [*steps(module, "local", "begin", "solve", "ask", "solve", "end"), ":"]
    run(*words[:-1], env={"COLLECTIVE_BARRIER": "yes"})
    assert_measured(report("out"), 6)


def test_the_mpis_own_calls_are_not_the_programs(mpi):
    module = make(mpi, "work.so", "work.c")
    words = steps(module, "deep", "begin", "store", "end")
    _, measured = mpi.profile(2, "out", module_host(), *words, env={"OMPI_MCA_io": "romio321"})
    assert counts(measured) == {"MPI_File_open": 2, "MPI_File_write_all": 2, "MPI_File_close": 2}
    assert measured["efficiency"]["time"]["parallel"] and not notes_with(measured, "MPI was not")


@pytest.mark.parametrize("place", ["linked", "preloaded", "leaves MPI_Init"])
def test_a_tool_in_front(place):
    if place == "linked":
        tool = Path(__file__).parents[1] / "programs/bypass/tool.c"
        command, name = [make(MPICH, "app", "work.c", "-DWITH_MAIN", "-fopenmp", tool)], "app"
    else:
        tool = make(MPICH, "tool.so", "tool.c", *["-DLEAVES_INIT"] * (place != "preloaded"))
        program = make(MPICH, "app", "work.c", "-DWITH_MAIN")
        command, name = ["env", f"LD_PRELOAD={tool}:{OWN}", program], "tool.so"
    process, measured = MPICH.profile(2, "out", *command)
    assert process.stderr.count("the tool saw 2") == 2
    assert_measured(measured, 4)
    assert len(notes_with(measured, f"Another PMPI tool, in {name},")) == 1
    assert not list(Path("out").glob("job-*"))


def test_a_tool_behind_sees_what_it_would_have_seen(mpi):
    env = {"LD_PRELOAD": Path(make(mpi, "tool.so", "tool.c", "-DTALKS")).resolve()}
    plain, deep = (make(mpi, name, "work.c") for name in ("plain.so", "deep.so"))
    words = [*steps(plain, "local", "begin", "solve"), *steps(deep, "deep", "solve")]
    process = run(*TOOL, module_host(), *words, f"end={plain}", env=env)
    assert "the tool saw 1" in process.stderr
    assert_measured(report("out"), 2)
    assert not notes_with(report("out"), "PMPI")


def test_fortran_and_a_tool_behind_in_a_job_that_is_not_measured():
    tool = Path(make(MPICH, "tool.so", "tool.c")).resolve()
    words = steps(make(MPICH, "fortran.so", "work.f90"), "global", "begin", "solve", "end")
    first = ["env", f"LD_PRELOAD={OWN}:{tool}", module_host(), *words]
    process = MPICH.run(1, *first, ":", "-n", 1, module_host(), *words)
    assert process.stdout.split() == ["2"] * 2 and "rank 1 has no wattpath" in process.stderr


def test_ranks_with_different_libraries_run_unmeasured():
    program = make(MPICH, "app", "work.c", "-DWITH_MAIN")
    one, other = (["env", f"LD_PRELOAD={path}", program] for path in (OWN, MPITRACE))
    assert MPICH.run(1, *one, ":", "-n", 1, *other).stderr.count("different libraries") == 1


def unreachable_on_rank_1(*tool, env=None):
    """A program that is built for gprof hides the loading of its modules from wattpath."""
    hidden = build("host", "module_host.c", "-pg", "-rdynamic")
    plain, deep = (make(MPICH, name, "work.c", "-Wl,-z,now") for name in ("plain.so", "deep.so"))
    words = [f"global={plain}", f"deep={deep}", f"begin={plain}"]
    words += [f"solve={plain}", f"solve={deep}", f"end={deep}"]
    ranks = ["-n", 1, *tool, module_host(), *words, ":", "-n", 1, *tool, hidden, *words]
    return run(MPICH.launcher(1)[0], *ranks, env=env)


def test_a_module_that_cannot_be_reached_costs_the_factors():
    unreachable_on_rank_1(*TOOL)
    measured = report("out")
    assert measured["run"]["complete"] and counts(measured) == {"MPI_Allreduce": 3}
    assert "deep.so calls the MPI" in measured["notes"][0]
    assert measured["notes"][0].endswith("(Only rank 1.)")
    assert_no_factors(measured)


def test_the_other_libraries_say_so_too():
    preload = ["env", f"LD_PRELOAD={MPITRACE}"]
    process = unreachable_on_rank_1(*preload, env={"COLLECTIVE_BARRIER": "yes"})
    assert process.stderr.count("rank 1 may lack calls: deep.so") == 1
    text = unreachable_on_rank_1("env", f"LD_PRELOAD={LIBRARIES}/libEECPT.so").stdout
    assert "deep.so" in text and "Load Balance" not in text


@pytest.fixture(scope="module")
def static_program(tmp_path_factory):
    flags = run("pkg-config", "--static", "--libs-only-l", "mpich", status=None).stdout.split()
    if not flags or not list(Path("/usr/lib").glob("*/libmpich.a")):
        pytest.skip("there is no static MPICH")
    program = tmp_path_factory.mktemp("static") / "static-app"
    flags = ["-l:libmpich.a", *(flag for flag in flags if flag != "-lmpich"), "-s"]
    make(MPICH, str(program), "work.c", "-DWITH_MAIN", "-fopenmp", "-Wl,--as-needed", *flags)
    return program


@pytest.mark.parametrize("options", [[], ["--measure", "mpi,energy"]], ids=["OpenMP", "outside"])
def test_a_static_mpi_does_not_pass_for_a_serial_program(static_program, options):
    process, measured = MPICH.profile(1, "out", "sh", "-c", static_program, options=options)
    assert "wattpath: MPI was not measured" in process.stderr
    assert len(notes_with(measured, "MPI is linked statically into static-app")) == 1
    assert measured["mpi"] is None
    assert_no_factors(measured)


def test_a_static_mpi_is_found_without_the_library_too(static_program):
    run(*TOOL, *MPICH.launcher(1), "env", "-u", "LD_PRELOAD", static_program)
    assert notes_with(report("out"), "MPI is linked statically into static-app")


def test_the_results_say_why_a_job_was_not_measured():
    program = make(MPICH, "app", "work.c", "-DWITH_MAIN")
    run(*MPICH.launcher(1), *TOOL, program, ":", "-n", 1, program)
    assert notes_with(report("out"), "Rank 1 has no wattpath")


def test_a_serial_program_gets_no_such_note():
    run(*TOOL, "bash", "-c", f"{WATTPATH} --version; true")
    assert not notes_with(report("out"), "static")
