"""The peak memory of each model's first use, and of a server that reloads an adapted model.

python benchmarks/memory.py

The encoders must be downloaded already. Each figure adds up a process and its children.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

COMMAND = [sys.executable, "-m", "onlstm_capsule"]


def peak_during(pid: int, wait: Callable[[], object]) -> str:
    """Sample a process's memory until `wait` returns."""
    peak, start = 0, time.perf_counter()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(wait)
        while not waiting.done():
            with suppress(psutil.Error):
                family = [parent := psutil.Process(pid), *parent.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in family))
            time.sleep(0.02)
    return f"{peak / 1e9:.2f} GB | {time.perf_counter() - start:.0f} s"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ONLSTM_CAPSULE_CACHE"] = f"{folder}/cache"
        for model in ("moderation-small", "moderation", "moderation-large"):
            command = [*COMMAND, "predict", model, "--text", "ciao"]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
                print(f"| First use of {model} | {peak_during(child.pid, child.wait)} |")
            if child.returncode:
                sys.exit(child.returncode)

        def adapt(threshold: str) -> None:
            options = ["--threshold", threshold, "--output", f"{folder}/site", "--overwrite"]
            subprocess.run([*COMMAND, "adapt", "moderation", *options], check=True)

        adapt("threat=0.3")
        command = [*COMMAND, "serve", str(Path(folder, "site")), "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:

            def wait_for(start: str) -> str:
                return next(line for line in server.stderr or () if line.startswith(start))

            try:
                wait_for("Serving")
                adapt("threat=0.2")
                server.send_signal(signal.SIGHUP)
                print(f"| A reload | {peak_during(server.pid, lambda: wait_for('Loaded'))} |")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
