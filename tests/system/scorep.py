"""A real Score-P, if `scorep` is on the PATH."""

import os
import re

from harness import LIBRARIES, PROGRAMS, need, run

TRACING = {"SCOREP_ENABLE_PROFILING": 0, "SCOREP_ENABLE_TRACING": 1}


def build(compiler, source, *flags):
    tool = [need("scorep"), *["--thread=pthread"] * ("-pthread" in flags)]
    run(*tool, need(compiler), "-g", PROGRAMS / source, *flags, "-o", "program")
    return "./program"


def environment(**variables):
    path = ":".join(filter(None, [str(LIBRARIES), os.environ.get("LD_LIBRARY_PATH")]))
    return {"LD_LIBRARY_PATH": path, "SCOREP_EXPERIMENT_DIRECTORY": "experiment", **variables}


def samples():
    """The values in the trace, by location and metric."""
    text = run(need("otf2-print"), "experiment/traces.otf2").stdout
    found = {}
    for location, name, value in re.findall(
        r'^METRIC +(\d+) .*\("(.*)" <\d+>; DOUBLE; (.*)\)', text, re.M
    ):
        found.setdefault((location, name), []).append(float(value))
    return found
