"""Timing a whole process, from its start to its exit."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

PREDICT = (sys.executable, "-m", "onlstm_capsule", "predict")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def measure_command(*command: object) -> Cost:
    """The caller must be small, since a child's peak memory starts from its parent's."""
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            errors.seek(0)
            sys.exit(errors.read())
    return Cost(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))
