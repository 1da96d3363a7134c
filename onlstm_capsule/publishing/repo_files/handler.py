"""Serves this model on a Hugging Face Inference Endpoint."""

from collections.abc import Mapping
from typing import Any

from transformers import pipeline


class EndpointHandler:
    """Answers an Inference Endpoint's requests with the model's own pipeline."""

    def __init__(self, path: str = "") -> None:
        self.classify = pipeline("text-classification", model=path or ".", trust_remote_code=True)

    def __call__(self, data: Mapping[str, Any]) -> list[list[dict[str, Any]]]:
        """Answer `{"inputs": text or texts}` with each text's labels and scores, best first."""
        inputs = data.get("inputs")
        texts = [inputs] if isinstance(inputs, str) else inputs
        if not (isinstance(texts, list) and all(isinstance(text, str) for text in texts)):
            raise ValueError('"inputs" must be a string or a list of strings.')
        parameters = data.get("parameters") or {}
        top_k, function = parameters.get("top_k"), parameters.get("function_to_apply")
        if top_k is not None and not (isinstance(top_k, int) and top_k > 0):
            raise ValueError(f'"top_k" must be a positive integer, got {top_k!r}.')
        if function not in (None, "softmax", "sigmoid", "none"):
            raise ValueError(
                f'"function_to_apply" must be softmax, sigmoid or none, got {function!r}.'
            )
        return self.classify(texts, top_k=top_k, function_to_apply=function)
