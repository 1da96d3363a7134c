import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close
from transformers import Trainer, TrainingArguments, XLMRobertaModel

from tests.support import HEADS, CapsuleModel, CnnModel, tiny_model

PAD = 1
# The shortest are below the kernel sizes and below k.
TEXTS = [[0], [0, 2], [0, 9, 2], [0, 7, 30, 11, 8, 2], [0, *range(10, 32), 2]]


@pytest.fixture(params=HEADS, ids=lambda model_class: model_class.config_class.model_type)
def model_class(request):
    return request.param


@pytest.fixture
def model(model_class):
    return tiny_model(model_class)


def padded(side="right", width=30):
    rows = [
        ids + [PAD] * (width - len(ids)) if side == "right" else [PAD] * (width - len(ids)) + ids
        for ids in TEXTS
    ]
    return {"input_ids": torch.tensor(rows), "attention_mask": (torch.tensor(rows) != PAD).long()}


def gradients(model):
    model.zero_grad()
    torch.manual_seed(1)
    model.train()(**padded(), labels=torch.tensor([0, 1, 1, 0, 1])).loss.backward()
    return {name: parameter.grad for name, parameter in model.named_parameters()}


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("given_as", ["ids", "ids without a mask", "embeddings"])
def test_a_text_scores_the_same_alone_and_in_a_padded_batch(model, side, given_as):
    for parameter in model.parameters():
        # Zero biases would hide padding that passes through a layer.
        parameter.data += 0.05 * torch.randn_like(parameter)
    alone = torch.cat([model(torch.tensor([ids])).logits for ids in TEXTS])
    batch = padded(side)
    if given_as == "embeddings":
        batch["inputs_embeds"] = model.get_input_embeddings()(batch.pop("input_ids"))
    elif given_as == "ids without a mask":
        del batch["attention_mask"]
    assert alone.std(dim=0).min() > 1e-2
    assert_close(model(**batch).logits, alone, atol=1e-5, rtol=0)


def test_every_weight_gets_a_gradient(model):
    for name, gradient in gradients(model).items():
        assert gradient is not None and gradient.isfinite().all(), name
        if not name.startswith("roberta.encoder"):
            assert gradient.abs().max() > 0, name


@pytest.mark.parametrize("reentrant", [False, True])
def test_gradient_checkpointing_leaves_the_gradients_as_they_are(model, reentrant):
    expected = gradients(model)
    model.activation_checkpointing_enable({"use_reentrant": reentrant})
    assert model.is_activation_checkpointing
    assert_close(gradients(model), expected)


def test_every_perturbed_tensor_survives_save_and_load(model, tmp_path):
    for parameter in model.parameters():
        parameter.data += torch.randn_like(parameter)
    model.save_pretrained(tmp_path)
    assert (tmp_path / "model.safetensors").is_file()
    assert_close(
        type(model).from_pretrained(tmp_path).state_dict(), model.state_dict(), rtol=0, atol=0
    )


def test_a_backbone_loads_whole_under_an_initialised_head(model_class, backbone):
    # In this mode, torch fills uninitialised memory with NaN.
    torch.use_deterministic_algorithms(True)
    try:
        model = model_class.from_pretrained(backbone, num_labels=3)
    finally:
        torch.use_deterministic_algorithms(False)
    assert_close(model.roberta.state_dict(), XLMRobertaModel.from_pretrained(backbone).state_dict())
    for name, parameter in model.named_parameters():
        assert parameter.isfinite().all(), name
        assert name.endswith("bias") or parameter.abs().max() > 0, name
    assert model(**padded()).logits.shape == (5, 3)


@pytest.mark.filterwarnings("ignore:Float labels")
@pytest.mark.parametrize(
    ("fields", "labels", "loss"),
    [
        ({"num_labels": 3}, torch.tensor([0, 2, 1, -100, 2]), functional.cross_entropy),
        ({"num_labels": 5}, torch.eye(5), functional.binary_cross_entropy_with_logits),
        (
            {"num_labels": 5, "problem_type": "multi_label_classification"},
            torch.eye(5, dtype=torch.long),
            lambda logits, y: functional.binary_cross_entropy_with_logits(logits, y.float()),
        ),
        (
            {"num_labels": 1},
            torch.arange(5.0),
            lambda logits, y: (logits[:, 0] - y).square().mean(),
        ),
        ({"num_labels": 5, "problem_type": "regression"}, torch.eye(5), functional.mse_loss),
    ],
)
def test_labels_choose_the_loss_as_in_a_stock_classifier(model_class, fields, labels, loss):
    output = tiny_model(model_class, **fields)(**padded(), labels=labels)
    assert_close(output.loss, loss(output.logits, labels))


def test_inferring_multi_label_warns_that_the_config_does_not_say_so(model):
    with pytest.warns(UserWarning, match="problem_type"):
        model(**padded(), labels=torch.ones(5, 2))


def test_hidden_states_and_attentions_come_only_on_request(model_class):
    model = tiny_model(model_class, attn_implementation="eager")
    assert list(model(**padded())) == ["logits"]
    output = model(**padded(), output_hidden_states=True, output_attentions=True)
    assert [state.shape for state in output.hidden_states] == [(5, 30, 16)] * 5
    assert [weights.shape for weights in output.attentions] == [(5, 2, 30, 30)] * 4
    (logits,) = model(**padded(), return_dict=False)
    assert_close(logits, output.logits)


def test_ids_and_embeddings_together_are_refused(model):
    with pytest.raises(ValueError, match="exactly one"):
        model(**padded(), inputs_embeds=torch.zeros(5, 30, 16))


@pytest.mark.parametrize("autocast", [True, False])
def test_bf16_is_close_to_fp32_and_trains(model, autocast):
    expected = model(**padded()).logits
    model.to(torch.float32 if autocast else torch.bfloat16)
    with torch.autocast("cpu", torch.bfloat16, enabled=autocast):
        output = model(**padded(), labels=torch.tensor([0, 1, 1, 0, 1]))
    output.loss.backward()
    assert output.logits.dtype == torch.bfloat16
    assert_close(output.logits.float(), expected, atol=0.1, rtol=0)
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


@pytest.mark.parametrize("model_class", [CnnModel, CapsuleModel])
@pytest.mark.parametrize("layers", [1, 3])
def test_the_ablations_change_what_the_head_reads(model_class, layers):
    model = tiny_model(model_class, num_feature_layers=layers, use_pooler_output=False)
    seen = []
    model.head.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    output = model(**padded(), output_hidden_states=True)
    assert_close(seen[0], torch.cat(output.hidden_states[5 - layers :], dim=2))
    assert model.classifier.in_features == model.head.output_size
    assert all(gradient is not None for gradient in gradients(model).values())


def test_a_batch_of_8_steps_like_4_accumulated_batches_of_2(model_class, tmp_path):
    rows = [{"input_ids": [0, 5 + i, 20 + i, 2], "labels": i % 2} for i in range(8)]
    no_dropout = dict.fromkeys(
        ["hidden_dropout_prob", "attention_probs_dropout_prob", "classifier_dropout"], 0.0
    )
    weights = []
    for size in (8, 2):
        model = tiny_model(model_class, **no_dropout)
        arguments = TrainingArguments(
            tmp_path,
            per_device_train_batch_size=size,
            gradient_accumulation_steps=8 // size,
            max_steps=1,
            optim="sgd",
            learning_rate=1.0,
            max_grad_norm=0,
            save_strategy="no",
            use_cpu=True,
        )
        Trainer(model, arguments, train_dataset=rows).train()
        weights.append(model.state_dict())
    assert not torch.equal(weights[0]["classifier.bias"], torch.zeros(2))
    assert_close(weights[0], weights[1], atol=1e-5, rtol=0)
