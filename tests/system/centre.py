"""A Slurm cluster whose TaskProlog is wattpath's, set up as docs/centre.md says."""

import contextlib
import re
import shutil
import socket
import tempfile
from pathlib import Path
from unittest import mock

import slurm_cluster
from harness import LIBRARIES, SYSFS_SOURCES, WATTPATH, report
from slurm_cluster import USER, running_cluster

PROLOG = LIBRARIES / "wattpath/wattpath-prolog"
OTHER_USER = "daemon"


class Centre:
    def __init__(self, cluster, folder, syslog):
        self.cluster, self.folder, self._syslog = cluster, folder, syslog
        self.wattpath = cluster.visible(WATTPATH)
        self.prolog = folder / "wattpath-prolog"

    def begin(self):
        """Gives a test an empty root, an empty log and a folder for the user's own files."""
        self.root = Path(tempfile.mkdtemp(dir=self.folder))
        self.root.chmod(0o1733)
        self.home = Path(tempfile.mkdtemp(dir=self.cluster.work))
        self.home.chmod(0o777)
        self.configure()
        self.log()

    def configure(self, **changes):
        settings = {
            "installation": self.wattpath.parents[1],
            "results": self.root,
            "syslog": self.folder / "log",
            "patience": "60s",
            "sysfs": self.cluster.folder / "quiet/sys",
            "sensors": ",".join(SYSFS_SOURCES),
            "calibration": "/nowhere",
            **changes,
        }
        file = self.prolog.with_suffix(".conf")
        file.write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
        file.chmod(0o644)

    def log(self):
        """What has been sent to the system's log since the last call."""
        messages = []
        with contextlib.suppress(BlockingIOError):
            while True:
                messages.append(self._syslog.recv(4096, socket.MSG_DONTWAIT).decode())
        return messages

    def run(self, *command, user=USER, **arguments):
        with mock.patch.object(slurm_cluster, "USER", user):
            return self.cluster.run("env", f"--chdir={self.home}", *command, **arguments)

    def batch(self, script, *options, **arguments):
        output = self.cluster.batch(script, f"--chdir={self.home}", *options, **arguments)
        self.await_jobs()
        return output

    def await_jobs(self):
        self.cluster.wait_until(lambda: not self.run("squeue", "-h").stdout, "the jobs have ended")

    def script(self, name, text):
        (self.home / name).write_text(text)
        (self.home / name).chmod(0o755)
        return self.home / name

    def directories(self, user=USER):
        return sorted(file.parent for file in (self.root / user).rglob("run.wattpath"))

    def reports(self, user=USER):
        """By their directories' names, without the job's number. It must be one job."""
        found = self.directories(user)
        names = [re.sub(r"^\d+\.", "", str(path.relative_to(self.root / user))) for path in found]
        assert len(set(names)) == len(names), found
        return dict(zip(names, map(report, found)))


@contextlib.contextmanager
def running_centre():
    slurm_cluster.skip_unless_possible()
    with tempfile.TemporaryDirectory(prefix="centre-", dir="/var/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        prolog = shutil.copy(PROLOG, folder)
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
            syslog.bind(str(folder / "log"))
            (folder / "log").chmod(0o666)
            with running_cluster(f"TaskProlog={prolog}") as cluster:
                yield Centre(cluster, folder, syslog)
