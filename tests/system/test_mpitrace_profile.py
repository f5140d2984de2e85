"""mpitrace's text profile, and the variables that shape it."""

import re
import shutil
import time
from pathlib import Path

import pytest
from harness import OPENMPI, WATTPATH, need, report, run
from mpi_jobs import YIELDING
from mpitrace_files import (
    JOB,
    LIBRARY,
    SCENES,
    calls,
    figure,
    names,
    place,
    play,
    preloaded,
    profile_text,
    rows,
    warnings,
)
from timing import comparing_times

RING_PROFILE = """\
Data for MPI rank 0 of 2:
Times from MPI_Init() to MPI_Finalize().
-----------------------------------------------------------------------
MPI Routine                        #calls     avg. bytes      time(sec)
-----------------------------------------------------------------------
MPI_Comm_rank                           1            0.0          ?.???
MPI_Comm_size                           1            0.0          ?.???
MPI_Isend                             100          483.2          ?.???
MPI_Recv                              100          483.2          ?.???
MPI_Wait                              100            0.0          ?.???
MPI_Allreduce                          10           32.0          ?.???
-----------------------------------------------------------------------
total communication time = ?.??? seconds.
total elapsed time       = ?.??? seconds.
user cpu time            = ?.??? seconds.
system time              = ?.??? seconds.
max resident set size    = ?.??? MiB.

-----------------------------------------------------------------
Message size distributions:

MPI_Isend                 #calls    avg. bytes      time(sec)
                              40           8.0          ?.???
                              60         800.0          ?.???

MPI_Recv                  #calls    avg. bytes      time(sec)
                              40           8.0          ?.???
                              60         800.0          ?.???

MPI_Allreduce             #calls    avg. bytes      time(sec)
                              10          32.0          ?.???

-----------------------------------------------------------------

Summary for all tasks:
"""


def saved_ranks():
    return [int(name.split(".")[-1]) for name in names() if name.startswith("mpi_profile.")]


def test_without_variables_it_leaves_only_profiles(mpi):
    process = play("ring", mpi=mpi)
    assert (process.stdout, process.stderr) == ("", "")
    assert names() == ["mpi_profile.42.0", "mpi_profile.42.1"]
    text = re.sub(r"MPI task .*\n", "", profile_text())
    assert re.sub(r"\d+\.\d{3}", "?.???", text).startswith(RING_PROFILE)
    assert "Summary" not in profile_text(1)


def test_rank_0_and_the_least_median_and_most_save():
    play("staggered", ranks=5)
    table = profile_text().split("switches\n")[1].splitlines()
    seconds = [float(line.split()[3]) for line in table]
    least, _, median, _, most = sorted(range(5), key=seconds.__getitem__)
    assert saved_ranks() == sorted({0, least, median, most})
    for rank, word in [(least, "minimum"), (median, "median"), (most, "maximum")]:
        assert f"MPI task {rank} of 5 had the {word} communication time." in profile_text(rank)
        assert re.search(f"{word} +communication time = .* for task {rank}", profile_text())
    with comparing_times():
        assert (least, median, most) == (3, 4, 0)
        assert seconds == pytest.approx([0.8, 0.6, 0.2, 0, 0.4], abs=0.15)


def test_many_ranks_get_a_histogram():
    play("communicators", ranks=34)
    bins = profile_text().split("#ranks\n")[1].split("\n\n")[0].splitlines()
    assert (len(bins), sum(int(line.split()[1]) for line in bins)) == (15, 34)


@pytest.mark.parametrize(
    "variables, ranks",
    [
        ({"SAVE_ALL_TASKS": "yes"}, [0, 1, 2, 3, 4]),
        ({"SAVE_ALL_TASKS": " YES\r"}, [0, 1, 2, 3, 4]),
        ({"SAVE_LIST": "2,400"}, [0, 2]),
        ({"SAVE_LIST": " 0, 3-4 ,"}, [0, 3, 4]),
    ],
)
def test_which_ranks_save(variables, ranks):
    assert not warnings(play("ring", ranks=5, **variables))
    assert saved_ranks() == ranks


def test_job_ids():
    play("ring", SLURM_JOBID=6, PBS_JOBID=77, SAVE_LIST=0, TRACE_DIR="slurm")
    assert names("slurm") == ["mpi_profile.6.0"]
    shutil.rmtree("slurm")
    play("ring", SLURM_JOBID="", PBS_JOBID="77[3].server", LSB_JOBID=5, SAVE_LIST=0)
    assert names() == ["mpi_profile.77.0"]
    Path(names()[0]).unlink()
    program = OPENMPI.compile(SCENES)
    process = preloaded(1, "sh", "-c", 'echo $$; exec "$0" ring', program, COBALT_JOBID="")
    assert names() == [f"mpi_profile.{int(process.stdout)}.0"]


def test_trace_dir_and_add_timestamp_apply_to_every_file():
    before = time.time()
    everything = {"TRACE_ALL_EVENTS": "yes", "TRACE_SEND_PATTERN": "yes", "SAVE_LIST": 0}
    play("ring", TRACE_DIR="a b/c", ADD_TIMESTAMP="yes", **everything)
    assert names() == ["a b"]
    stamp = names("a b/c")[0].split(".")[1]
    seconds = range(int(before), int(time.time()) + 1)
    assert stamp in [time.strftime("%m%d%H%M%S", time.localtime(second)) for second in seconds]
    forms = ["{}.trc", "mpi_profile.{}.0", "pattern.{}.0", "send_bytes.sparse.{}"]
    assert names("a b/c") == [form.format(f"42.{stamp}") for form in forms]


def test_an_unwritable_directory_costs_one_warning():
    Path("file").touch()
    process = play("ring", TRACE_DIR="file/x", TRACE_ALL_EVENTS="yes", TRACE_SEND_PATTERN="yes")
    (warning,) = warnings(process)
    assert "cannot write file/x/" in warning


def test_a_second_step_of_one_job_keeps_the_files_of_the_first():
    play("ring", TRACE_ALL_EVENTS="yes")
    first = profile_text()
    Path("mpi_profile.421.0").touch()
    (warning,) = warnings(play("communicators", SAVE_LIST=0))
    assert "mpitrace.42.earlier.1" in warning
    assert names() == ["mpi_profile.42.0", "mpi_profile.421.0", "mpitrace.42.earlier.1"]
    assert profile_text(folder="mpitrace.42.earlier.1") == first
    assert "42.trc" in names("mpitrace.42.earlier.1")
    assert "MPI_Barrier" in profile_text()


@pytest.mark.parametrize(
    "value, synchronised",
    [("yes", {"MPI_Bcast", "MPI_Allreduce"}), ("mpi_bcast, ", {"MPI_Bcast"}), ("no", set())],
)
def test_collective_barrier(value, synchronised):
    assert not warnings(play("late_root", COLLECTIVE_BARRIER=value))
    text = profile_text()
    waits = {name: rows(text)[name].seconds for name in ("MPI_Bcast", "MPI_Allreduce")}
    with comparing_times():
        assert {name for name, seconds in waits.items() if seconds < 0.15} == synchronised
        assert figure(text, "total communication time") == pytest.approx(0.6, abs=0.15)
    assert "MPI_Barrier" not in text
    if synchronised:
        expected = 0.3 * len(synchronised)
        with comparing_times():
            assert figure(text, "synchronization time") == pytest.approx(expected, abs=0.15)
    else:
        assert "synchronization" not in text


def test_profile_by_communicator():
    play("communicators", ranks=6, PROFILE_BY_COMMUNICATOR="yes")
    _, small, large = profile_text().split("Data for communicator sizes ")
    assert small.startswith("0 to 4 , avg size = 2.00:")
    assert calls(small, "   ") == {"MPI_Barrier": 3}
    assert large.startswith("5 to 8 , avg size = 6.00:")
    assert calls(large, "   ") == {"MPI_Comm_rank": 1, "MPI_Comm_size": 1, "MPI_Allreduce": 1}


def test_pcontrol_bounds_the_profile(mpi):
    play("markers", mpi=mpi)
    text = profile_text()
    assert "Times from MPI_Pcontrol(1) to MPI_Pcontrol(0)." in text
    assert calls(text) == {"MPI_Allreduce": 2}
    assert figure(text, "total elapsed time") >= figure(text, "exclusive elapsed time") + 0.299


@pytest.mark.parametrize(
    "window, expected",
    [
        ({"PROFILE_BEGIN_TIME": 0.5, "PROFILE_END_TIME": 1.7}, {"MPI_Allreduce"}),
        ({"PROFILE_BEGIN_TIME": 1.7}, {"MPI_Bcast"}),
        ({"PROFILE_END_TIME": 0.7}, {"MPI_Comm_rank", "MPI_Comm_size", "MPI_Barrier"}),
    ],
)
def test_time_window(window, expected):
    assert not warnings(play("each_second", SAVE_LIST=1, **window))
    assert set(calls(profile_text(0))) == set(calls(profile_text(1))) == expected
    assert "seconds after MPI_Init()" in profile_text()
    assert names() == ["mpi_profile.42.0", "mpi_profile.42.1"]


def test_a_window_is_saved_as_it_closes():
    window = {"PROFILE_BEGIN_TIME": 0.5, "PROFILE_END_TIME": 1.7}
    assert play("killed", ranks=3, status=None, SAVE_LIST=2, **window).returncode
    assert saved_ranks() == [0, 2]
    assert calls(profile_text(2)) == {"MPI_Allreduce": 1}


def test_a_window_that_never_opens_is_named():
    (warning,) = warnings(play("ring", PROFILE_BEGIN_TIME=500, PROFILE_END_TIME=520))
    assert "PROFILE_BEGIN_TIME" in warning
    assert not calls(profile_text())


def stacks(mpi=OPENMPI, **variables):
    """The calls of each stack, by the source lines of its frames."""
    library = mpi.compile("mpitrace_library.c", "-shared", "-fPIC")
    play("sites", library, mpi=mpi, **variables)
    found = {}
    for block in profile_text().split("call stack:\n")[1:]:
        lines = tuple(re.findall(r"source = .*/(mpitrace_.*)", block))
        found[lines] = found.get(lines, 0) + int(re.search(r"MPI_\w+ +(\d+)", block)[1])
    return found


def test_profile_by_call_site(mpi):
    found = stacks(mpi, PROFILE_BY_CALL_SITE="yes")
    assert found[(place("inner"),)] == 6
    assert found[(place("library", "mpitrace_library.c"),)] == 1
    assert "function = inner\n" in profile_text()
    assert "function = meet_in_library\n" in profile_text()


def test_profile_by_call_stack(mpi):
    found = stacks(mpi, PROFILE_BY_CALL_STACK="yes")
    assert found[tuple(map(place, ["inner", "outer", "first", "main"]))] == 2
    assert found[tuple(map(place, ["inner", "outer", "second", "main"]))] == 3
    assert found[tuple(map(place, ["inner", "third", "main"]))] == 1


def test_traceback_level():
    found = stacks(PROFILE_BY_CALL_SITE="yes", TRACEBACK_LEVEL=2)
    assert (found[(place("outer"),)], found[(place("third"),)]) == (5, 1)
    assert "traceback level = 2" in profile_text()


def test_io_has_its_own_time(mpi):
    play("file", mpi=mpi)
    text = profile_text()
    assert rows(text)["MPI_File_write_at"][:2] == (1, 80)
    assert {name for name in calls(text) if "File" not in name} == {
        "MPI_Comm_rank",
        "MPI_Comm_size",
    }
    io_seconds = sum(row.seconds for name, row in rows(text).items() if "File" in name)
    assert figure(text, "total MPI-IO time") == pytest.approx(io_seconds, abs=0.003)
    assert "average MPI-IO time" in text


@pytest.mark.parametrize(
    "variables, named",
    [
        ({"SAVE_LIST": "0,x,3-1"}, "SAVE_LIST's 'x', '3-1'"),
        ({"COLLECTIVE_BARRIER": "MPI_Bcast,MPI_Send"}, "COLLECTIVE_BARRIER's 'MPI_Send'"),
        ({"TRACE_DISABLE_LIST": "MPI_Iprob"}, "TRACE_DISABLE_LIST's 'MPI_Iprob'"),
        ({"PROFILE_BEGIN_TIME": 20, "PROFILE_END_TIME": 10}, "PROFILE_END_TIME and PROFILE_BEGIN"),
        ({"TRACE_BEGIN_TIME": 20, "TRACE_END_TIME": 10}, "TRACE_END_TIME and TRACE_BEGIN_TIME"),
        ({"TRACE_MIN_RANK": 2, "TRACE_MAX_RANK": 1}, "TRACE_MAX_RANK and TRACE_MIN_RANK"),
        ({"TRACE_BUFFER_SIZE": "lots"}, "TRACE_BUFFER_SIZE"),
        ({"SAVE_ALL_TASKS": "maybe"}, "SAVE_ALL_TASKS"),
    ],
)
def test_a_mistyped_value_costs_one_warning(variables, named):
    (warning,) = warnings(play("ring", ranks=3, **variables))
    assert named in warning
    assert calls(profile_text())["MPI_Isend"] == 100


def test_decimal_points_whatever_the_programs_locale():
    Path("comma").write_text('LC_NUMERIC\ndecimal_point ","\ngrouping -1\nEND LC_NUMERIC\n')
    run(need("localedef"), "-c", "-i", "./comma", "./de", status=None)
    play("in_locale", LOCPATH=Path.cwd(), LC_ALL="", LC_NUMERIC="de")
    assert rows(profile_text())["MPI_Isend"].mean_bytes == 483.2


@pytest.mark.parametrize(
    "options, variables",
    [(["--save-list", "1"], {}), ([], {"SAVE_LIST": 1}), (["--mpi-profile"], {})],
)
def test_the_same_under_wattpath_run(options, variables):
    env = {**JOB, **YIELDING, **variables}
    OPENMPI.profile(2, "out", OPENMPI.compile(SCENES), "ring", options=options, env=env)
    assert calls(profile_text(1))["MPI_Isend"] == 100
    assert report("out")["mpi"]["MPI_Isend"]["calls"] == 200


def test_wattpath_run_writes_none_unasked():
    OPENMPI.profile(2, "out", OPENMPI.compile(SCENES), "trace_markers", env=JOB)
    assert names() == ["out"]


def test_beside_wattpath_run_each_call_counts_once():
    command = [WATTPATH, "run", "-o", "out", OPENMPI.compile(SCENES), "ring"]
    preloaded(2, *command, SAVE_LIST=0)
    assert calls(profile_text())["MPI_Isend"] == 100
    assert report("out")["mpi"]["MPI_Isend"]["calls"] == 200


def test_linked_into_the_program():
    flags = ("-Wl,--no-as-needed", str(LIBRARY), f"-Wl,-rpath,{LIBRARY.parent}")
    OPENMPI.run(2, OPENMPI.compile(SCENES, *flags), "ring", env=JOB)
    assert calls(profile_text())["MPI_Isend"] == 100
