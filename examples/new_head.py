"""Put a head of your own on the encoder, take a training step, and save it.

python examples/new_head.py OUTPUT [BACKBONE]
"""

import sys
from typing import Any

import torch
from torch import Tensor, nn

from modeling_onlstm_capsule import XLMRobertaHeadConfig, XLMRobertaHeadPreTrainedModel
from onlstm_capsule.training.tokenizer import build_tokenizer


class AttentionConfig(XLMRobertaHeadConfig):
    model_type = "xlm-roberta-attention"

    def __init__(
        self, num_feature_layers: int = 2, use_pooler_output: bool = True, **kwargs: Any
    ) -> None:
        self.num_feature_layers = num_feature_layers
        self.use_pooler_output = use_pooler_output
        super().__init__(**kwargs)


class AttentionHead(nn.Module):
    """A weighted mean: `(batch, length, width)` and its boolean mask, to `(batch, output_size)`."""

    def __init__(self, config: AttentionConfig) -> None:
        super().__init__()
        self.output_size = config.num_feature_layers * config.hidden_size
        self.score = nn.Linear(self.output_size, 1)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        weights = self.score(tokens).masked_fill(~mask[..., None], -torch.inf).softmax(dim=1)
        return (weights * tokens).sum(dim=1)


class AttentionModel(XLMRobertaHeadPreTrainedModel):
    config_class = AttentionConfig
    head_class = AttentionHead


def main(output: str, backbone: str = "FacebookAI/xlm-roberta-base") -> None:
    tokenizer = build_tokenizer(backbone)
    model = AttentionModel.from_pretrained(backbone, id2label={0: "ok", 1: "insult"}).train()
    batch = tokenizer(
        ["Grazie mille", "Sei un idiota, sparisci"], padding=True, return_tensors="pt"
    )
    model(**batch, labels=torch.tensor([0, 1])).loss.backward()
    torch.optim.AdamW(model.parameters(), lr=3e-5).step()
    model.save_pretrained(output)
    tokenizer.save_pretrained(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
