"""`wattpath run` inside and around each launcher, on one host and on several."""

import os
import shlex
from pathlib import Path

import pytest
from harness import (
    BASE_ENVIRONMENT,
    MPICH,
    OPENMPI,
    PROGRAMS,
    WATTPATH,
    compile_program,
    need,
    report,
    run,
)

TOOL = [WATTPATH, "run", "-o", "out"]
HOSTS = ["127.0.0.2", "127.0.0.3"]


def write_script(name, text):
    Path(name).write_text(f"#!/bin/sh\n{text}\n")
    Path(name).chmod(0o755)
    return Path(name).resolve()


def check_greeter(process, directory="out"):
    result = report(directory)
    assert process.stdout.startswith("hello from 1\n") and process.stderr.count("-- wattpath") == 1
    assert result["run"]["ranks"] == 2 and result["run"]["complete"]
    assert result["traffic"] == [{"from": 1, "to": 0, "messages": 1, "bytes": 100}]
    return result


@pytest.mark.parametrize("place", ["inside", "around", "both"])
def test_behind_a_script_that_changes_directory(mpi, place):
    script = write_script("job.sh", f'cd /; {shlex.quote(str(mpi.compile("greeter.c")))}; true')
    around = TOOL if place != "inside" else []
    inside = TOOL if place != "around" else []
    process = run(*around, *mpi.launcher(2), *inside, script)
    check_greeter(process)
    assert process.stdout == "hello from 1\n"
    assert sorted(os.listdir()) == ["job.sh", "out"]


def test_all_ranks_share_the_default_directory(mpi):
    process = mpi.run(2, WATTPATH, "run", mpi.compile("greeter.c"))
    [directory] = Path().iterdir()
    check_greeter(process, directory)
    assert directory.name.startswith("wattpath-greeter-") and str(directory) in process.stderr


def test_the_launcher_gets_the_status_of_the_program(mpi):
    check_greeter(mpi.run(2, *TOOL, mpi.compile("greeter.c"), 7, status=7))


def test_a_crash_gives_an_incomplete_report():
    process = MPICH.run(2, *TOOL, MPICH.compile("greeter.c"), "crash", status=None)
    result = report("out")
    assert process.returncode != 0 and "incomplete" in process.stderr
    assert not result["run"]["complete"] and result["efficiency"]["time"]["parallel"] is None


def test_each_job_of_a_script_is_kept():
    jobs = [[*MPICH.launcher(ranks), MPICH.compile("greeter.c")] for ranks in (2, 1)]
    script = write_script("job.sh", "\n".join(shlex.join(map(str, job)) for job in jobs))
    assert run(*TOOL, script).stderr.count("-- step ") == 2
    assert [report(path)["run"]["ranks"] for path in ("out", "out/job-2")] == [2, 1]
    assert "for 2 steps" in run(WATTPATH, "report", "out").stdout


def test_ranks_without_mpi_give_one_summary(mpi):
    process = mpi.run(3, *TOOL, "echo", "word")
    assert process.stdout == "word\n" * 3 and process.stderr.count("-- wattpath") == 1
    assert "only rank 0's process" in " ".join(report("out")["notes"])


@pytest.mark.parametrize("options", [["--colour"], ["-o", "/proc/results"]], ids=["option", "path"])
def test_all_ranks_refuse_and_one_says_why(mpi, options):
    process = mpi.run(3, WATTPATH, "run", *options, "touch", "started", status=2)
    assert process.stderr.count("wattpath: ") == 1 and os.listdir() == []


def test_a_fault_of_one_rank_is_explained_and_ends_the_job():
    sound = [*TOOL, MPICH.compile("greeter.c")]
    process = MPICH.run(1, *sound, ":", "-n", 1, *TOOL, "./typo", status=127, timeout=30)
    assert "cannot run ./typo" in process.stderr


def test_an_unknown_mpi_runs_unmeasured_with_one_message():
    library = compile_program("cc", "foreign_mpi.c", "-DLIBRARY", "-shared", "-fPIC")
    run("cc", PROGRAMS / "foreign_mpi.c", library, "-o", "program")
    process = MPICH.run(2, *TOOL, "./program")
    assert process.stdout == "50000004321\n" * 2
    assert process.stderr.count(f"this program's MPI is {library}") == 1
    assert report("out")["mpi"] is None and report("out")["energy"]["joules"] > 0


def launcher_on_two_hosts(mpi):
    """Its remote shell stays on this machine, with a new host name and a bare environment."""
    unshare = [need("unshare"), "--uts", *(["--map-root-user"] if os.geteuid() else [])]
    if run(*unshare, "true", status=None).returncode != 0:
        pytest.skip("this user cannot make a namespace")
    kept = [f"{name}={value}" for name, value in BASE_ENVIRONMENT.items()]
    shell = write_script(
        "remote-shell",
        'while [ "${1#-}" != "$1" ]; do shift; done\n'
        "host=$1; shift\n"
        f'exec env -i PATH="$PATH" HOME="$HOME" {shlex.join(kept + unshare)} '
        'sh -c "hostname $host && $*"',
    )
    if mpi.name.startswith("openmpi"):
        options = ["--mca", "plm_rsh_agent", shell, "--mca", "plm_rsh_no_tree_spawn", 1, "--host"]
    else:
        options = ["-launcher", "ssh", "-launcher-exec", shell, "-localhost", "127.0.0.1", "-hosts"]
    return [*mpi.launcher(2), *options, ",".join(HOSTS)]


def check_two_hosts(process):
    result = check_greeter(process)
    assert [(node["name"], node["ranks"]) for node in result["nodes"]] == [(h, 1) for h in HOSTS]
    assert result["run"]["measure"] == ["mpi", "energy"]


@pytest.mark.parametrize("place", ["inside", "around"])
def test_ranks_on_other_hosts(mpi, place):
    tool, launcher = [*TOOL, "--measure", "mpi,energy"], launcher_on_two_hosts(mpi)
    words = launcher + tool if place == "inside" else tool + launcher
    check_two_hosts(run(*words, mpi.compile("greeter.c")))


# The first lines of a job's script, and the options that it gives to mpirun.
USERS_WAYS = {
    "x": ("", "-x OWN -x WATTPATH_NOTE=users"),
    "mca-option": ("", "--mca mca_base_env_list 'OWN;WATTPATH_NOTE=users'"),
    "mca-variable": ("export OMPI_MCA_mca_base_env_list='OWN;WATTPATH_NOTE=users'", ""),
    "tune-file": ("echo '-x OWN -x WATTPATH_NOTE=users' >tuning", "--tune tuning"),
}


def check_forwarding(mpi, launcher, way, around=(), env=None):
    """The user's variables arrive, and so do wattpath's, unless the user gives one a value."""
    wanted = '[ "$OWN $WATTPATH_NOTE $ASAN_OPTIONS" = "kept users verify_asan_link_order=0" ]'
    greeter = shlex.quote(str(mpi.compile("greeter.c")))
    write_script("rank.sh", f"{wanted} && exec {greeter}")
    preparation, options = USERS_WAYS[way]
    job = write_script(
        "job.sh", f"{preparation}\n{shlex.join(map(str, launcher))} {options} ./rank.sh"
    )
    variables = {"OWN": "kept", "WATTPATH_NOTE": "ours", "WATTPATH_MEASURE": "mpi,energy"}
    check_two_hosts(run(*around, *TOOL, job, env=variables | (env or {})))


@pytest.mark.parametrize("way", USERS_WAYS)
def test_open_mpi_still_forwards_the_users_variables(way):
    check_forwarding(OPENMPI, launcher_on_two_hosts(OPENMPI), way)


def test_a_batch_script_is_no_rank():
    check_forwarding(OPENMPI, launcher_on_two_hosts(OPENMPI), "x", env={"SLURM_PROCID": "0"})


def test_open_mpis_list_may_stand_in_a_parameter_file():
    Path("parameters").write_text("mca_base_env_list = OWN\n")
    greeter = shlex.quote(str(OPENMPI.compile("greeter.c")))
    script = write_script("rank.sh", f'[ "$OWN" = kept ] && exec {greeter}')
    variables = {"OWN": "kept", "WATTPATH_MEASURE": "mpi,energy"}
    variables["OMPI_MCA_mca_base_param_files"] = Path("parameters").resolve()
    check_two_hosts(run(*TOOL, *launcher_on_two_hosts(OPENMPI), script, env=variables))
