"""The user and the batch job that results name, from each scheduler's variables."""

import os
import pwd
from pathlib import Path
from urllib.parse import unquote

import pytest
from harness import MPICH, WATTPATH, need, run

FIELDS = "user scheduler job_id step_id array_job_id array_task_id account".split()
SLURM = {"SLURM_JOB_ID": "812", "SLURMD_NODENAME": "n1"}


def owner(directory):
    """The last fields of the manifest's run record."""
    record = Path(directory, "run.wattpath").read_text().split("\n")[1].split("\t")
    return dict(zip(FIELDS, map(unquote, record[8:])))


@pytest.mark.parametrize(
    "variables, expected",
    [
        ({}, ["", "", "", "", "", ""]),
        ({"SLURM_JOB_ID": "812"}, ["Slurm", "812", "", "", "", ""]),
        ({**SLURM, "PBS_JOBID": "812"}, ["Slurm", "812", "batch", "", "", ""]),
        ({**SLURM, "SLURM_STEP_ID": "4294967290"}, ["Slurm", "812", "interactive", "", "", ""]),
        ({"PBS_JOBID": "7.pbs", "PBS_ACCOUNT": "a\tb"}, ["PBS", "7.pbs", "", "", "", "a\tb"]),
        ({"PBS_JOBID": "7[12].pbs"}, ["PBS", "7[12].pbs", "", "7[].pbs", "12", ""]),
        ({"LSB_JOBID": "9", "LSB_JOBINDEX": "0"}, ["LSF", "9", "", "", "", ""]),
        (
            {"LSB_JOBID": "9", "LSB_JOBINDEX": "3", "LSB_PROJECT_NAME": "fusion"},
            ["LSF", "9[3]", "", "9", "3", "fusion"],
        ),
    ],
    ids="none salloc batch interactive pbs pbs-array lsf lsf-array".split(),
)
def test_each_scheduler_is_understood(variables, expected):
    run(WATTPATH, "run", "-o", "out", "true", env=variables)
    assert list(owner("out").values())[1:] == expected


def test_an_mpi_job_names_its_owner_whatever_the_variables_claim():
    variables = {"USER": "other", "SLURM_JOB_USER": "other", "SLURM_JOB_UID": os.getuid() + 1}
    MPICH.profile(1, "out", MPICH.compile("greeter.c"), env={**variables, "LSB_JOBID": "9"})
    assert owner("out")["user"] == pwd.getpwuid(os.getuid()).pw_name
    assert owner("out")["job_id"] == "9"


@pytest.mark.parametrize(
    "variables, user",
    [
        ({"USER": "ada"}, "ada"),
        ({"USER": "root"}, "54321"),
        ({"USER": "ada", "SUDO_USER": "ada"}, "54321"),
        ({"USER": "ada", "SLURM_JOB_USER": "grace", "SLURM_JOB_UID": "54321"}, "grace"),
    ],
)
def test_a_user_that_only_a_name_service_knows(variables, user):
    stranger = [need("unshare"), "--map-user=54321"]
    if run(*stranger, "true", status=None).returncode != 0:
        pytest.skip("this user cannot make a namespace")
    run(*stranger, WATTPATH, "run", "-o", "out", "true", env=variables)
    assert owner("out")["user"] == user
