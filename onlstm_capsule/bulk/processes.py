"""The processes that share one input under `accelerate launch`."""

import os
from typing import Any, TypeVar

Item = TypeVar("Item")


def is_launched() -> bool:
    """Tell whether this is one of several processes that a launcher started."""
    return "LOCAL_RANK" in os.environ and int(os.getenv("WORLD_SIZE", "1")) > 1


class Processes:
    """This process alone."""

    index, count = 0, 1
    device: str | None = None

    def gather(self, item: Item) -> list[Item]:
        """Collect each process's `item`, in the order of their indices. All must call it."""
        return [item]

    def close(self) -> None:
        """Leave the group of processes, if there is one."""


class LaunchedProcesses(Processes):
    """Waits for the other processes to start."""

    def __init__(self, on_cpu: bool) -> None:
        # Imported later, it would keep the group alive, whose threads then abort the exit.
        import torch.distributed.nn
        from accelerate import PartialState

        forced = os.getenv("ACCELERATE_USE_CPU", "").lower() == "true"
        self.state: Any = PartialState(cpu=on_cpu or forced or not torch.cuda.is_available())
        self.index, self.count = self.state.process_index, self.state.num_processes
        self.device = "cpu" if self.state.device.type == "cpu" else str(self.state.device)

    def gather(self, item: Item) -> list[Item]:
        """Collect each process's `item` through Accelerate."""
        from accelerate.utils import gather_object

        return gather_object([item])

    def close(self) -> None:
        """Leave the group of processes."""
        self.state.destroy_process_group()
