"""Jobs that end badly keep their results, and results that cannot be kept leave the job alone."""

import contextlib
import itertools
import os
import shutil
import signal
from pathlib import Path

import pytest
from fake_sysfs import FakeSysfs
from harness import (
    LIBRARIES,
    MPICH,
    OPENMPI,
    WATTPATH,
    compile_program,
    need,
    report,
    run,
)
from mpi_jobs import YIELDING
from openmp_builds import needs_ompt
from running_jobs import on_nodes, started, wait_until
from sensor_nodes import stand_in
from timing import comparing_times

ENDINGS = "mpi/endings.c"
OFTEN = ("--checkpoint", "50ms")


def command(mpi, nodes, *arguments, **keywords):
    return on_nodes(mpi, nodes, ENDINGS, *arguments, **keywords)


def barriers(directory="out"):
    return (report(directory)["mpi"] or {}).get("MPI_Barrier", {}).get("calls", 0)


def check_saved(ranks, missing=()):
    saved = report("out")
    assert not saved["run"]["complete"]
    assert saved["run"]["partial"] == (saved["efficiency"]["time"]["parallel"] is not None)
    assert saved["run"]["partial"] or saved["run"]["nodes"] > 1
    assert not (missing and saved["run"]["partial"])
    assert barriers() == 10 * (ranks - len(missing))
    assert saved["run"]["seconds"] >= 0.09
    assert saved["energy"]["joules"] > 0 and saved["energy"]["at_least"]
    return saved


def segments_of(pids):
    rows = [line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]]
    return [row for row in rows if int(row[4]) in pids]


def test_a_killed_job_keeps_its_last_checkpoint(mpi):
    before = set(os.listdir("/dev/shm"))
    with started(command(mpi, "aab", "wait", options=OFTEN), 3) as (launcher, pids):
        wait_until(lambda: barriers() == 30)
        assert segments_of(pids)
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        assert launcher.wait(30) != 0
    check_saved(3)
    text = " ".join(run(WATTPATH, "report", "out").stdout.split())
    assert "(incomplete run)" in text and "MPI_Finalize was not reached by ranks 0-2." in text
    wait_until(lambda: not segments_of(pids))
    assert not [name for name in set(os.listdir("/dev/shm")) - before if "wattpath" in name]


def test_a_node_that_is_lost_before_its_first_checkpoint_is_named():
    run(*command(OPENMPI, "aab", "kill", 2), env=YIELDING, status=128 + signal.SIGKILL)
    assert check_saved(3, missing=[2])["run"]["missing_ranks"] == [[2, 2]]
    assert "no results from rank 2." in " ".join(run(WATTPATH, "report", "out").stdout.split())


def test_a_reader_never_finds_half_a_checkpoint(mpi):
    with started(command(mpi, "aa", "wait", options=("--checkpoint", "10ms")), 2) as (launcher, _):
        wait_until(barriers)
        seconds = []
        wait_until(lambda: seconds.append(report("out")["run"]["seconds"]) or len(set(seconds)) > 9)
        assert seconds == sorted(seconds)
        Path("go").touch()
        assert launcher.wait(30) == 0
    assert report("out")["run"]["complete"]
    stems = ["command", "exit-0", "node-0", "places", "run"]
    assert sorted(os.listdir("out")) == [f"{stem}.wattpath" for stem in stems]


def test_checkpoints_hold_the_energy_so_far_and_leave_the_total_alone():
    words = command(OPENMPI, "aa", "wait", options=OFTEN)
    with FakeSysfs("sys") as sysfs:
        sysfs.zone("intel-rapl:0", "package-0", watts=100, range_joules=50)
        with started(words, 2, sysfs.environment) as (launcher, _):
            wait_until(lambda: (report("out")["run"]["seconds"] or 0) > 1)
            so_far = report("out")
            Path("go").touch()
            assert launcher.wait(30) == 0
    for saved in (so_far, report("out")):
        assert saved["energy"]["measured"] and not saved["gaps"]
        with comparing_times():
            assert saved["energy"]["joules"] == pytest.approx(
                100 * saved["run"]["seconds"], rel=0.02
            )


@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize("way", ["abort", "exit", "terminate"])
def test_any_rank_that_ends_saves_its_node_at_once(mpi, way, rank):
    process = run(*command(mpi, "aa", way, rank, options=("--checkpoint", 0)), status=None)
    assert process.returncode != 0
    check_saved(2)


def process_state(pid):
    """Its letter, and its parent."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]


def ancestors(pid, eldest):
    while pid != eldest:
        pid = int(process_state(pid)[1])
        assert pid > 1
        yield pid


def test_a_time_limit_saves_every_node(mpi):
    with started(command(mpi, "aabb", "wait"), 4) as (launcher, pids):
        # Both nodes have one daemon here, which would answer the first death by killing the other.
        parents = {parent for pid in pids for parent in ancestors(pid, launcher.pid)}
        for parent in parents:
            os.kill(parent, signal.SIGSTOP)
        try:
            for pid in pids:
                os.kill(pid, signal.SIGTERM)
            wait_until(lambda: all(process_state(pid)[0] == "Z" for pid in pids))
        finally:
            for parent in parents:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(parent, signal.SIGCONT)
        launcher.wait(30)
    check_saved(4)


def alone(way, status):
    """Without a launcher, which would translate the status."""
    Path("go").touch()
    return run(WATTPATH, "run", "-q", "-o", "out", MPICH.compile(ENDINGS), way, status=status)


@pytest.mark.parametrize(
    "way, status, last_words",
    [
        ("terminate", -signal.SIGTERM, ""),
        ("late-handler", 42, ""),
        ("clean-up", -signal.SIGTERM, "cleaned up\n"),
    ],
)
def test_the_program_ends_as_it_has_chosen(way, status, last_words):
    assert alone(way, status).stdout.partition("\n")[2] == last_words
    check_saved(1)


@pytest.mark.parametrize(
    "way, last_words", [("early-handler", "caught 15\n"), ("ignore", ""), ("child", "")]
)
def test_a_program_that_outlives_the_signal_is_measured_to_its_end(way, last_words):
    assert alone(way, 0).stdout.partition("\n")[2] == last_words
    assert report("out")["run"]["complete"]


@needs_ompt
def test_a_program_without_mpi_is_saved_too():
    program = compile_program("clang", "openmp_until_killed.c", "-fopenmp")
    run(WATTPATH, "run", "-q", "-o", "out", program, status=-signal.SIGTERM)
    saved = report("out")
    assert not saved["run"]["complete"] and saved["run"]["threads"] == 2
    assert saved["run"]["seconds"] >= 0.1


def warnings_of(stderr):
    return [line for line in stderr.splitlines() if line.startswith("wattpath")]


@pytest.mark.parametrize("taken", [False, True])
def test_a_removed_directory_costs_one_warning(mpi, taken):
    with started(command(mpi, "aab", "wait", options=("--checkpoint", 0)), 3) as (launcher, _):
        shutil.rmtree("out")
        if taken:
            run(WATTPATH, "run", "-o", "out", "true")
            others = report("out")
        Path("go").touch()
        _, stderr = launcher.communicate(timeout=30)
    [warning] = warnings_of(stderr)
    assert launcher.returncode == 0
    assert ("another run has taken it" if taken else "No such file") in warning
    assert not taken or report("out") == others


def test_exhausted_descriptors_cost_one_warning(mpi):
    Path("go").touch()
    process = run(*command(mpi, "aa", "descriptors", options=OFTEN), env=YIELDING)
    [warning] = warnings_of(process.stderr)
    assert "Too many open files" in warning


def private_mounts():
    private = [need("unshare"), "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if run(*private, "mount", "-t", "tmpfs", "none", ".", status=None).returncode:
        pytest.skip("no file system can be mounted here")
    return private


def test_a_full_disk_costs_one_warning(mpi):
    private = private_mounts()
    mount = "mkdir -p disk && mount -t tmpfs -o size=64k none disk"
    script = f"""{mount} || exit
        "$@" | {{ read line; read line; cat /dev/zero > disk/filler; sleep 0.3; touch go; cat; }}
        status=${{PIPESTATUS[0]}}; cp -r disk/out out; exit $status"""
    words = command(mpi, "ab", "wait", options=OFTEN, directory="disk/out")
    process = run(*private, "bash", "-c", script, "bash", *words, env=YIELDING)
    assert any("No space left" in line for line in warnings_of(process.stderr))
    assert len(set(warnings_of(process.stderr))) == len(warnings_of(process.stderr)) <= 2
    assert not report("out")["run"]["complete"]


def test_a_disk_that_is_full_from_the_start_does_not_cost_the_job():
    script = 'mount -t tmpfs -o nr_inodes=1 none . && cd "$PWD" && "$@"'
    process = run(*private_mounts(), "sh", "-c", script, "sh", WATTPATH, "run", "echo", "ran")
    assert process.stdout == "ran\n" and "No space left" in process.stderr


def test_a_node_that_cannot_write_is_not_refused():
    script = (
        'mount -t tmpfs -o ro none "$PWD" && OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2 "$@"'
    )
    words = [WATTPATH, "run", "-o", Path("out").resolve(), "echo", "ran"]
    assert run(*private_mounts(), "sh", "-c", script, "sh", *words).stdout == "ran\n"


def test_a_limit_on_address_space_leaves_the_first_rank_its_room():
    Path("go").touch()
    words = command(OPENMPI, "a" * 24, "allocate", 0)
    run("bash", "-c", 'ulimit -v 2000000 && exec "$@"', "bash", *words, env=YIELDING)
    assert report("out")["run"]["complete"]


def test_a_sensor_that_hangs_costs_only_its_own_data():
    env = {**stand_in("nvml", "libnvidia-ml.so.1"), "STAND_IN": "hung"}
    job = [*OPENMPI.launcher(2), OPENMPI.compile("sleeper.c"), 1000]
    run(WATTPATH, "run", "-o", "out", *job, env=env, timeout=30)
    saved = report("out")
    assert saved["run"]["complete"] and {gap["counter"] for gap in saved["gaps"]} == {
        "gpu-0",
        "gpu-1",
    }


def test_two_runs_in_one_directory_each_keep_their_own():
    inner = f"env -u WATTPATH_OUTER_RUN '{WATTPATH}' run -q -o out true"
    process = run(WATTPATH, "run", "-o", "out", "sh", "-c", inner)
    assert report("out")["run"]["command"] == "true" and "Command  true" not in process.stderr
    assert report("out/job-2")["run"]["command"].startswith("sh -c")
    assert "jobs of other runs" in run(WATTPATH, "compare", "out").stderr


def test_a_password_in_the_command_is_not_stored():
    word = "SERVER=amqp://me:se@cret@host:5672/"
    run(WATTPATH, "run", "-o", "plain", "true", word)
    OPENMPI.profile(1, "mpi", OPENMPI.compile("sleeper.c"), 1, word)
    for directory in ("plain", "mpi"):
        assert report(directory)["run"]["command"].endswith(" SERVER=amqp://me:*******@host:5672/")


def test_no_hook_of_shared_memory_is_called():
    run(WATTPATH, "run", "-o", "out", compile_program("gcc", "hooked_shm.c", "-rdynamic"))
    assert [region["name"] for region in report("out")["regions"]] == ["work"]


@pytest.mark.parametrize("first, second", itertools.permutations(["wattpath", "mpitrace"]))
def test_of_two_libraries_only_the_first_measures(first, second):
    # Its OpenMP runtime has each library's constructor enter the job, the second's first.
    program = OPENMPI.compile("sleeper.c", "-fopenmp", "-Wl,--no-as-needed", "-lgomp")
    preload = f"LD_PRELOAD={LIBRARIES}/lib{first}.so:{LIBRARIES}/lib{second}.so"
    OPENMPI.run(2, "env", preload, "WATTPATH_OUTPUT=out", program, 1, 1)
    assert Path("out").exists() == (first == "wattpath")
    assert any(Path().glob("mpi_profile.*")) == (first == "mpitrace")
    if first == "wattpath":
        assert report("out")["run"]["ranks"] == 2
