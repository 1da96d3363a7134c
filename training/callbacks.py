"""What happens around the Trainer's steps: progress, checkpoints and the clock."""

import logging
import math
import time
from typing import Any

from tqdm import tqdm
from transformers import TrainerCallback

from onlstm_capsule.errors import InputError

logger = logging.getLogger(__name__)


class Progress(TrainerCallback):
    """A bar and each epoch's score, on standard error. The stock bar logs to standard output."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """Open the progress bar."""
        self.bar = tqdm(
            desc="Training",
            total=state.max_steps,
            initial=state.global_step,
            unit="step",
            mininterval=2,
            smoothing=0.02,
            disable=not state.is_world_process_zero,
        )

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """Move the bar on."""
        self.bar.update()

    def on_prediction_step(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """Show that validation is under way."""
        self.bar.set_postfix_str("validating")

    def on_log(self, args: Any, state: Any, control: Any, logs: Any, **kwargs: Any) -> None:
        """Show the latest loss or validation score."""
        if "loss" in logs:
            self.bar.set_postfix_str(f"loss {logs['loss']:.3f}", refresh=False)
        if "eval_score" in logs:
            self.bar.set_postfix_str("", refresh=False)
            self.bar.clear()
            logger.info(
                "Epoch %d: validation score %.4f, loss %.4f",
                round(state.epoch),
                logs["eval_score"],
                logs["eval_loss"],
            )

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """Close the bar."""
        self.bar.close()


class MidEpochCheckpoints(TrainerCallback):
    """Saves every so many steps, besides at each epoch's end."""

    def __init__(self, steps: int) -> None:
        self.steps = steps

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """Ask for a checkpoint when one is due within an epoch."""
        # A save at an epoch's last step, ahead of its validation, would resume past that.
        if not float(state.epoch).is_integer() and state.global_step < state.max_steps:
            control.should_save = state.global_step % self.steps == 0
        else:
            control.should_save = False


class StopIfDiverged(TrainerCallback):
    """Ends a run whose loss is no longer a number."""

    def on_log(self, args: Any, state: Any, control: Any, logs: Any, **kwargs: Any) -> None:
        """Raise if a logged loss is not finite."""
        if not all(math.isfinite(logs.get(key, 0)) for key in ("loss", "eval_loss")):
            raise InputError(
                f"Training diverged: by step {state.global_step}, the loss is not a number. "
                "Start again with --overwrite, and a lower training.learning_rate."
            )


class Stopwatch(TrainerCallback):
    """Stamps log entries with the seconds trained. They are checkpointed, so resuming adds up."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """Start the clock, from where a resumed run had left it."""
        earlier = state.log_history[-1]["seconds"] if state.log_history else 0.0
        self.start = time.monotonic() - earlier

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """Add the time so far to the log's latest entry."""
        state.log_history[-1]["seconds"] = round(time.monotonic() - self.start, 1)
