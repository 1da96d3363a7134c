import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model

from tests.support import HEADS, CnnModel, tiny_tokenizer

BATCH = tiny_tokenizer()(["oggi sole", "casa pioggia mare"], padding=True, return_tensors="pt")
LABELS = torch.tensor([0, 1])


@pytest.mark.parametrize("model_class", HEADS)
def test_peft_trains_saves_and_gives_back_the_head(backbone, tmp_path, model_class):
    model = model_class.from_pretrained(backbone, **HEADS[model_class])
    wrapped = get_peft_model(model, LoraConfig(r=2, **model.lora_settings)).train()
    wrapped(**BATCH, labels=LABELS).loss.backward()
    torch.optim.Adam(wrapped.parameters(), lr=0.05).step()
    wrapped.save_pretrained(tmp_path / "peft")
    expected = wrapped.eval()(**BATCH).logits

    fresh = model_class.from_pretrained(backbone, **HEADS[model_class])
    loaded = PeftModel.from_pretrained(fresh, tmp_path / "peft")
    torch.testing.assert_close(loaded(**BATCH).logits, expected)
    loaded.merge_and_unload().save_pretrained(tmp_path / "merged")
    merged = model_class.from_pretrained(tmp_path / "merged")
    torch.testing.assert_close(merged(**BATCH).logits, expected)


def test_only_a_trained_head_may_be_frozen_by_peft(backbone, trained):
    def loss(folder):
        plain = LoraConfig(task_type="SEQ_CLS", target_modules=["query"])
        return (
            get_peft_model(CnnModel.from_pretrained(folder), plain)
            .train()(**BATCH, labels=LABELS)
            .loss
        )

    with pytest.raises(ValueError, match="lora_settings"):
        loss(backbone)
    assert loss(trained["haspeede2"]).requires_grad
