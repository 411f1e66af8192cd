"""The time and peak memory of a whole process."""

import subprocess
import sys
from typing import NamedTuple

# Linux hands a parent's peak on to its child, so a small process in between measures it.
_MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
# Status 1 means that a row was unusable.
assert subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode in (0, 1)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run_python(*arguments: object) -> Cost:
    command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode or "Traceback" in done.stderr:
        sys.exit(done.stderr)
    return Cost(*map(float, done.stdout.split()))


def run_firstread(*arguments: object) -> Cost:
    return run_python("-m", "firstread", *arguments)
