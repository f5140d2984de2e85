"""libscorep_substrate_dynamic_filtering.so, in a real Score-P."""

import re
from collections import Counter
from pathlib import Path

import pytest
import scorep
from harness import need, run

PREFIX = "SCOREP_SUBSTRATE_DYNAMIC_FILTERING_"
# Score-P's own instrumentation, and the compiler's.
WAYS = {
    "plugin": ([], []),
    "hooks": (["--nocompiler"], ["-finstrument-functions", "-lscorep_adapter_compiler_event"]),
}
SHORT = {"_Z7advancem", "_Z4foldPmm"}


def build(way, source="../../bench/short_functions.cpp", compiler="g++"):
    options, flags = WAYS[way]
    return scorep.build(
        compiler, source, "-O2", "-pthread", *flags, options=["--thread=pthread", *options]
    )


def filtered(program, **settings):
    variables = {PREFIX + name: value for name, value in settings.items()}
    return run(
        program, env=scorep.environment(SCOREP_SUBSTRATE_PLUGINS="dynamic_filtering", **variables)
    )
