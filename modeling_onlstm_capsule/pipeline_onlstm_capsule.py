"""The text-classification pipeline, for texts of any length."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import Dataset
from transformers import TextClassificationPipeline
from transformers.pipelines.text_classification import ClassificationFunction

from .batches import CPU_BATCH_TOKENS, GPU_BATCH_TOKENS, Window, pad_batch, plan_batches
from .onnx_model import OnnxModel
from .scores import Scorer, split_windows, window_length

# Texts that are read ahead, so that their windows can be batched by length.
TEXTS_AT_ONCE = 512
# A tokenizer's arguments that only shape a batch, and so never change a result.
_SHAPING = (
    "padding", "padding_side", "pad_to_multiple_of", "return_attention_mask",
    "return_token_type_ids", "verbose",
)  # fmt: skip


class WindowedTextClassificationPipeline(TextClassificationPipeline):
    """Takes the stock pipeline's arguments and gives its results, but reads a long text in windows.

    It batches the windows of many texts by their length. A `batch_size` counts windows, and
    `max_length` sets their length. With `truncation=True` only the first is read.
    """

    def check_model_type(self, supported_models: Any) -> None:
        """Accept our classes, for which the stock check would log an error."""

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:
        # 0 stands for our own batching, since transformers would turn None into 1.
        kwargs["batch_size"] = kwargs.get("batch_size") or self._batch_size or 0
        if isinstance(inputs, str | Mapping) or not isinstance(inputs, Iterable | Dataset):
            (result,) = super().__call__([inputs], **kwargs)
            return [result] if isinstance(inputs, str) and "top_k" not in kwargs else result
        # The stock pipeline would take a `datasets` column or a tuple for a single input.
        if isinstance(inputs, Dataset) and isinstance(inputs, Sized):
            rows: Any = inputs
            inputs = (rows[index] for index in range(len(rows)))
        texts: Any = inputs
        inputs = list(texts) if isinstance(inputs, Sized) else (item for item in texts)
        return [] if inputs == [] else super().__call__(inputs, **kwargs)

    def get_iterator(
        self,
        inputs: Iterable[Any],
        num_workers: int,
        batch_size: int,
        preprocess_params: Mapping[str, Any],
        forward_params: Mapping[str, Any],
        postprocess_params: Mapping[str, Any],
    ) -> Iterator[Any]:
        """Yield each text's result, in the order of the texts."""
        # A stream may be slow, so its first results do not wait for a full read-ahead.
        count, waiting = TEXTS_AT_ONCE if isinstance(inputs, Sized) else 1, iter(inputs)
        while rows := list(islice(waiting, count)):
            by_text = self.preprocess(rows, **preprocess_params)
            logits = self._score(
                {window for text_windows in by_text for window in text_windows}, batch_size
            )
            scorer = self._scorer()
            for windows in by_text:
                text_logits = np.array([logits[window] for window in windows])
                yield self.postprocess(text_logits, scorer, **postprocess_params)
            count = min(max(2 * count, batch_size), max(TEXTS_AT_ONCE, batch_size))

    def preprocess(
        self,
        inputs: Sequence[Any],
        truncation: bool | str = False,
        max_length: int | None = None,
        add_special_tokens: bool = True,
        split_special_tokens: bool | None = None,
        **others: Any,
    ) -> list[list[Window]]:
        """Cut each text into its windows."""
        if unknown := [name for name in others if name not in _SHAPING]:
            raise ValueError(f"This pipeline reads texts in windows, and cannot obey {unknown[0]}.")
        rows = [row if isinstance(row, Mapping) else {"text": row} for row in inputs]
        if not all(isinstance(row.get("text"), str) for row in rows):
            raise ValueError('An input must be a string, or a row with a string under "text".')
        texts = [(r["text"], r["text_pair"]) if r.get("text_pair") else r["text"] for r in rows]
        splitting = {"split_special_tokens": split_special_tokens} if split_special_tokens else {}
        tokenizer, scorer = self.tokenizer, self._scorer()
        length = window_length(vars(self.model.config), max_length or tokenizer.model_max_length)
        by_text = []
        for ids in tokenizer(texts, truncation=False, verbose=False, **splitting)["input_ids"]:
            if truncation in (False, None, "do_not_truncate"):
                windows = scorer.windows(ids, tokenizer.convert_ids_to_tokens(ids), length)
            else:
                windows = split_windows(ids, length, 0)[:1]
            by_text.append([tuple(w if add_special_tokens else w[1:-1] or w) for w in windows])
        return by_text

    def _score(self, windows: Iterable[Window], batch_size: int) -> dict[Window, NDArray]:
        ordered = sorted(windows, key=lambda window: (-len(window), window))
        if batch_size:
            batches = [ordered[i : i + batch_size] for i in range(0, len(ordered), batch_size)]
        elif isinstance(self.model, OnnxModel):
            # The graph skips padding, and shares a batch out among the cores itself.
            batches = plan_batches(ordered, GPU_BATCH_TOKENS)
        else:
            on_cpu = self.device.type == "cpu"
            batches = plan_batches(ordered, CPU_BATCH_TOKENS if on_cpu else GPU_BATCH_TOKENS)
        logits: dict[Window, NDArray] = {}
        for batch in batches:
            padded = pad_batch(batch, self.model.config.pad_token_id)
            output = self.forward({name: torch.from_numpy(x) for name, x in padded.items()})
            logits.update(zip(batch, output["logits"].float().numpy(), strict=True))
        return logits

    def _forward(self, model_inputs: Any) -> dict[str, Any]:
        return {"logits": self.model(**model_inputs, return_dict=True).logits}

    def postprocess(
        self, logits: NDArray, scorer: Scorer, function_to_apply: Any = None, **selection: Any
    ) -> Any:
        """Turn the logits of one text's windows into its result."""
        config = self.model.config
        scores = scorer.scores(logits, function_to_apply and function_to_apply.value)
        if (
            selection.get("top_k", 1) == 1
            and function_to_apply is None
            and scorer.activation != "none"
        ):
            # The label that `predict` names. Where that is none, the score is the highest.
            given, is_bare = scorer.decide(scores), selection.get("_legacy", True)
            if given or is_bare:
                label = config.id2label[given[0]] if given else None
                result = {
                    "label": label,
                    "score": float(scores[given[0]] if given else scores.max()),
                }
                return result if is_bare else [result]
        return super().postprocess(
            {"logits": torch.from_numpy(scores[None])}, ClassificationFunction.NONE, **selection
        )

    def _scorer(self) -> Scorer:
        config = self.model.config
        return Scorer.from_config({**vars(config), "id2label": config.id2label})
