"""How many threads to compute on."""

import os


def default_threads() -> int:
    """Count the threads to use: `OMP_NUM_THREADS`, or the cores within the CPU quota."""
    if (asked := os.getenv("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    from joblib import cpu_count

    return cpu_count()


def limit_torch_threads() -> None:
    """Keep torch's threads within the process's CPU quota.

    torch counts the machine's cores, and a quota would then throttle its threads in turn.
    """
    import torch

    torch.set_num_threads(min(torch.get_num_threads(), default_threads()))


def let_idle_threads_sleep() -> None:
    """Call it before torch is imported, which is when OpenMP reads this.

    By default they spin, and starve the thread that they wait for if another process has a core.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
