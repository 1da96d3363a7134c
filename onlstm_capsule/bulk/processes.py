"""The processes that share one input under `accelerate launch`."""

import os
from typing import Any, TypeVar

Item = TypeVar("Item")


def is_launched() -> bool:
    return "LOCAL_RANK" in os.environ and int(os.getenv("WORLD_SIZE", "1")) > 1


class Processes:
    """This process alone."""

    index, count = 0, 1
    device: str | None = None

    def gather(self, item: Item) -> list[Item]:
        """Each process's `item`, in the order of their indices. All must call it."""
        return [item]

    def close(self) -> None:
        pass


class LaunchedProcesses(Processes):
    """Waits for the other processes to start."""

    def __init__(self, on_cpu: bool) -> None:
        import torch
        from accelerate import PartialState

        forced = os.getenv("ACCELERATE_USE_CPU", "").lower() == "true"
        self.state: Any = PartialState(cpu=on_cpu or forced or not torch.cuda.is_available())
        self.index, self.count = self.state.process_index, self.state.num_processes
        self.device = "cpu" if self.state.device.type == "cpu" else str(self.state.device)

    def gather(self, item: Item) -> list[Item]:
        from accelerate.utils import gather_object

        return gather_object([item])

    def close(self) -> None:
        self.state.destroy_process_group()
