"""The text-classification pipeline, for texts of any length."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

import torch
from transformers import TextClassificationPipeline
from transformers.pipelines.base import ChunkPipeline
from transformers.pipelines.text_classification import ClassificationFunction

from .scores import Scorer, split_windows, window_length


class WindowedTextClassificationPipeline(TextClassificationPipeline, ChunkPipeline):
    """The stock pipeline's arguments and results, with a long text read in overlapping windows.

    `batch_size` counts windows, and `max_length` sets their length. With `truncation=True`
    only the first is read.
    """

    def check_model_type(self, supported_models: Any) -> None:
        """The stock check logs an error for any class outside transformers' own list."""

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:
        # The stock pipeline would take a `datasets` column or a tuple for a single input.
        if isinstance(inputs, Iterable) and not isinstance(inputs, str | Mapping):
            inputs = list(inputs) if isinstance(inputs, Sized) else (item for item in inputs)
            if inputs == []:
                return []
        return super().__call__(inputs, **kwargs)

    def preprocess(
        self,
        inputs: Any,
        truncation: bool | str = False,
        max_length: int | None = None,
        padding: bool | str = False,
    ) -> Iterator[dict[str, Any]]:
        """Yield a text's windows. `padding` is ignored, since it never changes a result."""
        row = inputs if isinstance(inputs, Mapping) else {"text": inputs}
        if not isinstance(row.get("text"), str):
            raise ValueError('An input must be a string, or a row with a string under "text".')
        length = window_length(
            vars(self.model.config), max_length or self.tokenizer.model_max_length
        )
        ids = self.tokenizer(row["text"], row.get("text_pair"), truncation=False, verbose=False)
        if truncation in (False, None, "do_not_truncate"):
            pieces = self.tokenizer.convert_ids_to_tokens(ids["input_ids"])
            windows = self._scorer().windows(ids["input_ids"], pieces, length)
        else:
            windows = split_windows(ids["input_ids"], length, 0)[:1]
        for number, window in enumerate(windows, start=1):
            input_ids = torch.tensor([window])
            yield {
                "input_ids": input_ids,
                "attention_mask": torch.ones_like(input_ids),
                "is_last": number == len(windows),
            }

    def _forward(self, model_inputs: Any) -> dict[str, Any]:
        is_last = model_inputs.pop("is_last")
        return {"logits": self.model(**model_inputs, return_dict=True).logits, "is_last": is_last}

    def postprocess(
        self, model_outputs: Any, function_to_apply: Any = None, **selection: Any
    ) -> Any:
        logits = torch.cat([window["logits"] for window in model_outputs]).float().numpy()
        config, scorer = self.model.config, self._scorer()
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
