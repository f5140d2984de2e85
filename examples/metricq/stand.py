"""Starts a broker, a stand-in for MetricQ's manager and a simulated meter, all on loopback.

Then it runs the command, or a shell, with the variables of the MetricQ plugin set.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Iterator

import broker
import manager

BUILD = Path(__file__).resolve().parents[2] / "build"
PLUGIN = "SCOREP_METRIC_METRICQ_PLUGIN"


@dataclass
class Meter:
    follow: str = "wedge"
    rate: float = 151000
    offset: float = 0.7
    drift: float = 100
    noise: float = 5
    gaps: float = 0


HELP = {
    "follow": "the name of the processes whose load it shows",
    "rate": "samples a second",
    "offset": "seconds by which its clock is ahead",
    "drift": "parts per million by which its clock gains",
    "noise": "its standard deviation in watts",
    "gaps": "the share of chunks that it loses",
}


@contextmanager
def metering(build: Path, url: str, metric: str, meter: Meter) -> Iterator[float]:
    """Gives the Unix time from which its clock drifts."""
    values = [str(getattr(meter, field.name)) for field in fields(meter)]
    command = [str(build / "examples" / "metricq-meter"), f"source-{metric}", metric, *values]
    with broker.running(command, {"METRICQ_SERVER": url}, stdout=subprocess.PIPE) as process:
        assert process.stdout
        yield int(process.stdout.readline()) / 1e9


def main() -> int:
    parser = argparse.ArgumentParser("scripts/metricq-stand", description=__doc__)
    for field in fields(Meter):
        kind = str if field.name == "follow" else float
        text = f"{HELP[field.name]} (default: {field.default})"
        parser.add_argument(f"--{field.name}", type=kind, default=field.default, help=text)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    given = vars(parser.parse_args())
    command = given.pop("command") or [os.environ.get("SHELL", "sh")]
    with tempfile.TemporaryDirectory() as folder, broker.start(Path(folder)) as server:
        with manager.start(server.url), metering(BUILD, server.url, "stand.power", Meter(**given)):
            variables = {
                "SCOREP_METRIC_PLUGINS": "metricq_plugin",
                PLUGIN: "stand.power",
                f"{PLUGIN}_SERVER": server.url,
                f"{PLUGIN}_TIMEOUT": "1 hour",
            }
            print("The metric stand.power is there until this ends:", *command, file=sys.stderr)
            return subprocess.call(command, env={**os.environ, **variables})


if __name__ == "__main__":
    sys.exit(main())
