"""XLM-RoBERTa classifiers with the heads of Ou and Li (EVALITA 2020)."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSequenceClassification,
    XLMRobertaModel,
    XLMRobertaPreTrainedModel,
)
from transformers.modeling_outputs import SequenceClassifierOutput

# From a local folder, transformers 4 copies only the files that are imported here by name.
from .batches import Window  # noqa: F401
from .capsules import Capsules
from .configuration_onlstm_capsule import (
    XLMRobertaCnnOnLstmConfig,
    XLMRobertaHeadConfig,
    XLMRobertaOnLstmCapsuleConfig,
    XLMRobertaPoolerConfig,
)
from .convolution import WideConvolutions
from .heads import CnnOnLstmHead, OnLstmCapsuleHead
from .onlstm import OnLstm
from .onnx_model import LOADER_OPTIONS, OnnxModel, wants_onnx
from .standalone import TOKENIZER_FILES, carry_tokenizer, copy_code, remote_code_fields

# transformers 5 collects hidden states with hooks that can be neither pickled nor compiled.
_KEEPS_ITS_OWN_LAYERS = not transformers.__version__.startswith("4.")


@dataclass
class ClassifierOutputWithHeadStates(SequenceClassifierOutput):
    """The stock classifier's output, and what the head computed on the way.

    `head_states` has `master_forget` and `master_input`, each `(batch, steps, levels)`. In the
    capsule model the steps are the tokens, and it also has `couplings`, `(batch, tokens,
    capsules)`; all three are zero at padding. In the CNN model they are the k pooled positions.
    """

    head_states: dict[str, Tensor] | None = None


def _keep_layer_output(_: nn.Module, __: Any, options: dict[str, Any], output: Tensor) -> None:
    if (kept := options.get("kept_layers")) is not None:
        kept.append(output)


class XLMRobertaHeadPreTrainedModel(XLMRobertaPreTrainedModel):
    """The backbone, an optional head on its last layers, the pooler output and a linear layer."""

    config_class: ClassVar[Any] = XLMRobertaHeadConfig
    head_class: ClassVar[Any] = None
    # The loss is a batch mean, so Trainer must divide it when it accumulates gradients.
    accepts_loss_kwargs = False

    def __init__(self, config: XLMRobertaHeadConfig) -> None:
        config.check()
        super().__init__(config)
        self.num_labels = config.num_labels
        self.head = self.head_class(config) if self.head_class else None
        self.num_feature_layers = config.num_feature_layers if self.head else 1
        use_pooler = config.use_pooler_output if self.head else True
        self.roberta = XLMRobertaModel(config, add_pooling_layer=use_pooler)
        for layer in self.roberta.encoder.layer[-self.num_feature_layers : -1]:
            if _KEEPS_ITS_OWN_LAYERS:
                layer.register_forward_hook(_keep_layer_output, with_kwargs=True)
        dropout = config.classifier_dropout
        self.dropout = nn.Dropout(config.hidden_dropout_prob if dropout is None else dropout)
        width = (self.head.output_size if self.head else 0) + use_pooler * config.hidden_size
        self.classifier = nn.Linear(width, config.num_labels)
        self.post_init()

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **options: Any) -> Any:
        """Load as transformers does or, with `backend="onnx"`, as an int8 graph."""
        name = pretrained_model_name_or_path
        if not wants_onnx(options):
            return super().from_pretrained(name, *args, **options)
        if (config := options.get("config")) is None:
            where = {key: options[key] for key in LOADER_OPTIONS if key in options}
            config, left = cls.config_class.from_pretrained(
                name, return_unused_kwargs=True, **options
            )
            options = where | left
        return OnnxModel.load(name, config, options)

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, OnLstm | WideConvolutions | Capsules):
            module.reset_parameters()
        else:
            super()._init_weights(module)

    def save_pretrained(
        self, save_directory: str | Path, is_main_process: bool = True, **kwargs: Any
    ) -> None:
        """Save a folder that loads without this package, given `trust_remote_code=True`."""
        self.config.update(remote_code_fields(type(self)))
        super().save_pretrained(save_directory, is_main_process=is_main_process, **kwargs)
        if is_main_process:
            self._make_standalone(Path(save_directory))

    def _upload_modified_files(self, working_dir: str | Path, *args: Any, **kwargs: Any) -> Any:
        # With push_to_hub=True, transformers uploads before save_pretrained has returned.
        self._make_standalone(Path(working_dir))
        for name in TOKENIZER_FILES:
            if (path := Path(working_dir, name)).is_file():
                path.touch()
        return super()._upload_modified_files(working_dir, *args, **kwargs)

    def _make_standalone(self, folder: Path) -> None:
        copy_code(folder)
        carry_tokenizer(self.config, folder)

    def to_pipeline(self, tokenizer: Any, **kwargs: Any) -> Any:
        """Make the pipeline that reads long texts, as `pipeline()` does not for an object."""
        # transformers also needs this line to fetch the pipeline's file with the model's.
        from .pipeline_onlstm_capsule import WindowedTextClassificationPipeline

        return WindowedTextClassificationPipeline(
            model=self.eval(), tokenizer=tokenizer, task="text-classification", **kwargs
        )

    @property
    def lora_settings(self) -> dict[str, Any]:
        """For peft's `LoraConfig`. By itself, peft would train and save only the last layer."""
        parts = {"head": self.head, "pooler": self.roberta.pooler}
        return {
            "task_type": "SEQ_CLS",
            "target_modules": r"roberta\.encoder\..*\.(query|key|value|dense)",
            "modules_to_save": [name for name, part in parts.items() if part is not None],
        }

    def _refuse_to_lose_a_new_head(self) -> None:
        if self.head is None or type(self).__name__ in (self.config.architectures or ()):
            return
        if not any(weight.requires_grad for weight in self.head.parameters()):
            raise ValueError(
                "peft has frozen this untrained head, and would not save it. "
                "Use LoraConfig(**model.lora_settings), or list it in modules_to_save."
            )

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        position_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        labels: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        return_dict: bool | None = None,
        output_head_states: bool = False,
    ) -> SequenceClassifierOutput | tuple[Any, ...]:
        """Classify a batch. Arguments and outputs are those of transformers' stock classifier.

        With `output_head_states`, the output is a `ClassifierOutputWithHeadStates`.
        """
        if self.training and hasattr(self, "peft_config"):
            self._refuse_to_lose_a_new_head()
        mask = self._token_mask(input_ids, inputs_embeds, attention_mask)
        if position_ids is None:
            # The backbone counts left padding as positions when it is given embeddings.
            position_ids = mask.cumsum(dim=1) * mask + self.roberta.embeddings.padding_idx
        if output_attentions is None:
            output_attentions = self.config.output_attentions
        if output_hidden_states is None:
            output_hidden_states = self.config.output_hidden_states
        if return_dict is None:
            return_dict = self.config.return_dict

        layers: list[Tensor] = []
        keeping = {"kept_layers": layers} if _KEEPS_ITS_OWN_LAYERS else {}
        encoded = self.roberta(
            input_ids=input_ids,
            attention_mask=mask.long(),
            token_type_ids=token_type_ids,
            position_ids=position_ids,
            inputs_embeds=inputs_embeds,
            output_attentions=output_attentions,
            output_hidden_states=output_hidden_states or not keeping,
            return_dict=True,
            **keeping,
        )
        states = [*layers, encoded.last_hidden_state] if keeping else encoded.hidden_states
        shown: dict[str, Tensor] | None = {} if output_head_states else None
        logits = self.classifier(self.dropout(self._features(states, mask, shown)))
        output = SequenceClassifierOutput(
            loss=None if labels is None else self._loss(logits, labels.to(logits.device)),
            logits=logits,
            hidden_states=encoded.hidden_states if output_hidden_states else None,
            attentions=encoded.attentions,
        )
        if shown is not None:
            output = ClassifierOutputWithHeadStates(**output, head_states=shown)
        return output if return_dict else output.to_tuple()

    def _token_mask(
        self, input_ids: Tensor | None, inputs_embeds: Tensor | None, attention_mask: Tensor | None
    ) -> Tensor:
        if input_ids is not None and inputs_embeds is None:
            default = input_ids != self.roberta.embeddings.padding_idx
        elif inputs_embeds is not None and input_ids is None:
            default = torch.ones_like(inputs_embeds[..., 0])
        else:
            raise ValueError("Give exactly one of input_ids and inputs_embeds")
        return (default if attention_mask is None else attention_mask).bool()

    def _features(
        self, states: Sequence[Tensor], mask: Tensor, shown: dict[str, Tensor] | None
    ) -> Tensor:
        # Each row's real tokens go first, in order, so that the heads meet one kind of padding.
        length = mask.shape[1]
        order = (torch.arange(length, device=mask.device) + length * ~mask).argsort(dim=1)
        rows = torch.arange(mask.shape[0], device=mask.device).unsqueeze(1)
        tokens = torch.cat([*states[-self.num_feature_layers :]], dim=2)[rows, order]
        features = []
        if self.head is not None:
            showing = () if shown is None else (shown,)
            features.append(self.head(tokens, mask[rows, order], *showing))
        if shown and "couplings" in shown:
            back = order.argsort(dim=1)
            shown.update(
                {name: state[rows, back] * mask.unsqueeze(2) for name, state in shown.items()}
            )
        if self.roberta.pooler is not None:
            # The backbone's own pooler output reads position 0, even where that is padding.
            features.append(self.roberta.pooler(tokens[..., -self.config.hidden_size :]))
        return torch.cat(features, dim=1)

    def _loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        logits = logits.float()
        problem_type = self.config.problem_type
        if problem_type is None and self.num_labels == 1:
            problem_type = "regression"
        elif problem_type is None and labels.is_floating_point():
            problem_type = "multi_label_classification"
            warnings.warn(
                "Float labels are read as multi-label. Set problem_type="
                "'multi_label_classification', or pipelines will apply a softmax to this model.",
                stacklevel=1,
            )
        if problem_type == "regression":
            return functional.mse_loss(logits, labels.float().reshape(logits.shape))
        if problem_type == "multi_label_classification":
            return functional.binary_cross_entropy_with_logits(logits, labels.float())
        return functional.cross_entropy(logits, labels.long().reshape(-1))


class XLMRobertaCnnOnLstmForSequenceClassification(XLMRobertaHeadPreTrainedModel):
    """The paper's hate speech model: convolutions, k-max pooling and an ON-LSTM."""

    config_class = XLMRobertaCnnOnLstmConfig
    head_class = CnnOnLstmHead


class XLMRobertaOnLstmCapsuleForSequenceClassification(XLMRobertaHeadPreTrainedModel):
    """The paper's misogyny model: an ON-LSTM and capsules."""

    config_class = XLMRobertaOnLstmCapsuleConfig
    head_class = OnLstmCapsuleHead


class XLMRobertaPoolerForSequenceClassification(XLMRobertaHeadPreTrainedModel):
    """The paper's baseline: the pooler output alone."""

    config_class = XLMRobertaPoolerConfig


def register() -> None:
    """Let the Auto classes load these models from the installed code, without remote code.

    Example:
        ```python
        modeling_onlstm_capsule.register()
        model = AutoModel.from_pretrained("my-checkpoint")
        ```
    """
    for model_class in (
        XLMRobertaCnnOnLstmForSequenceClassification,
        XLMRobertaOnLstmCapsuleForSequenceClassification,
        XLMRobertaPoolerForSequenceClassification,
    ):
        config_class = model_class.config_class
        AutoConfig.register(config_class.model_type, config_class, exist_ok=True)
        for auto_class in (AutoModel, AutoModelForSequenceClassification):
            auto_class.register(config_class, model_class, exist_ok=True)
