"""The order in which training examples form batches."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from torch.utils.data import Sampler

STEPS_SORTED_TOGETHER = 50


class EpochSampler(Sampler[int]):
    """An order that depends on the seed and the epoch alone, so that a resumed run repeats it.

    transformers' own length-grouped sampler draws from the global generator, which is in
    another state when a run resumes in mid-epoch.
    """

    def __init__(
        self,
        lengths: Sequence[int],
        examples_per_step: int,
        group_by_length: bool,
        seed: int,
        current_epoch: Callable[[], int],
    ) -> None:
        self.lengths = np.asarray(lengths)
        self.examples_per_step = examples_per_step
        self.group_by_length = group_by_length
        self.seed = seed
        self.current_epoch = current_epoch

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[int]:
        generator = np.random.default_rng([self.seed, self.current_epoch()])
        order = generator.permutation(len(self))
        if self.group_by_length:
            # The one short batch stays last, or it would shift the bounds of all after it.
            whole = order[: len(self) - len(self) % self.examples_per_step]
            pool_size = self.examples_per_step * STEPS_SORTED_TOGETHER
            for start in range(0, len(whole), pool_size):
                pool = whole[start : start + pool_size]
                pool[:] = pool[np.argsort(self.lengths[pool], kind="stable")]
            generator.shuffle(whole.reshape(-1, self.examples_per_step))
        return iter(order.tolist())
