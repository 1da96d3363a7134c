"""Running the encoder on a batch's real tokens laid end to end, so that padding costs nothing."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AttentionInterface

_ATTENTION = "within_each_text"


def _attend_within_each_text(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    dropout: float,
    scaling: float,
    text_lengths: list[int],
    **_: Any,
) -> tuple[Tensor, None]:
    """`(1, heads, tokens, head_size)`, three times, to `(1, tokens, heads, head_size)`."""
    # On a CPU, sdpa's backward pass over short texts takes five times as long as this in float32.
    parts = (part.float().split(text_lengths, dim=2) for part in (query * scaling, key, value))
    with torch.autocast(query.device.type, enabled=False):
        contexts = [
            functional.dropout((q @ k.mT).softmax(dim=-1), dropout) @ v
            for q, k, v in zip(*parts, strict=True)
        ]
    return torch.cat(contexts, dim=2).transpose(1, 2).to(query.dtype), None


@contextmanager
def packed(encoder: Any, multiple: int = 1) -> Iterator[None]:
    """Within the block, `encoder` takes and gives the same padded batches, but skips the padding.

    A filler text brings the number of tokens to a `multiple`.
    """
    masks: list[Tensor] = []

    def pack(_: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        ids, mask = args[0] if args else kwargs["input_ids"], kwargs["attention_mask"].bool()
        masks.append(mask)
        pad = encoder.embeddings.padding_idx
        positions = kwargs.get("position_ids")
        if positions is None:
            positions = encoder.embeddings.create_position_ids_from_input_ids(ids, pad)
        lengths = mask.sum(dim=1).tolist()
        filler = -sum(lengths) % multiple
        return (), kwargs | {
            "input_ids": functional.pad(ids[mask], (0, filler), value=pad)[None],
            "position_ids": functional.pad(positions[mask], (0, filler), value=pad)[None],
            "attention_mask": None,
            "text_lengths": [*lengths, filler] if filler else lengths,
        }

    def unpack(_: Any, __: Any, kwargs: dict[str, Any], output: Any) -> Any:
        mask = masks.pop()

        def padded(tokens: Tensor) -> Tensor:
            batch = tokens.new_zeros(*mask.shape, tokens.shape[2])
            return batch.index_put((mask,), tokens[0, : int(mask.sum())])

        # Both heads apply the pooler themselves.
        kept = kwargs.get("kept_layers", [])
        kept[:] = map(padded, kept)
        return type(output)(last_hidden_state=padded(output.last_hidden_state))

    AttentionInterface.register(_ATTENTION, _attend_within_each_text)
    with ExitStack() as undo:
        undo.callback(encoder.set_attn_implementation, encoder.config._attn_implementation)
        encoder.set_attn_implementation(_ATTENTION)
        undo.enter_context(encoder.register_forward_pre_hook(pack, with_kwargs=True))
        undo.enter_context(encoder.register_forward_hook(unpack, with_kwargs=True))
        yield
