"""The keys of a recipe, their types and their limits."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


# Not strict floats, since YAML reads 5e-5 as a string.
Number = Annotated[float, BeforeValidator(_refuse_boolean), Field(ge=0, allow_inf_nan=False)]
Offset = Annotated[
    float, BeforeValidator(_refuse_boolean), Field(ge=-100, le=100, allow_inf_nan=False)
]
Rate = Annotated[Number, Field(gt=0)]
Share = Annotated[Number, Field(lt=1)]
Part = Annotated[Rate, Field(le=1)]
Whole = Annotated[int, Field(strict=True, ge=0)]
Count = Annotated[int, Field(strict=True, gt=0)]
Name = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]

CUSTOM, FACEBOOK, TEMPLATES = "custom", "haspeede-facebook", "ami-templates"
# As a teacher, the model that the stage before made.
EARLIER_STAGE = "earlier-stage"
TABLE_KEYS = (
    "validation_file",
    "test_file",
    "text_column",
    "id_column",
    "label_columns",
    "encoding",
    "sheet",
    "multi_label",
    "neutral_label",
    "label_map",
)

SetOfTweets = Literal["later", "longer", "news", "topic"]
HeldOutSet = Literal[SetOfTweets, "facebook"]
_HELD_OUT_SETS = {"haspeede2": get_args(HeldOutSet), "ami": ("longer", "topic")}

CopyKind = Literal["plain", "swapped", "quoted", "negated", "disguised"]
MixedCopyKind = Literal[
    "plain", "swapped", "disguised", "named", "names", "emoji", "hashtag", "joined", "replied",
    "wrapped", "combined", "slurs",
]  # fmt: skip
Architecture = Literal["auto", "cnn_onlstm", "onlstm_capsule", "pooler", "stock", "ensemble"]
Precision = Literal["auto", "fp32", "bf16"]


class Section(BaseModel):
    """A part of a recipe. It cannot be changed, and refuses a key that it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class HeadSettings(Section):
    """Fields of the model's config. One that is left out keeps the paper's value."""

    num_feature_layers: Count | None = None
    use_pooler_output: bool | None = None
    conv_kernel_sizes: Annotated[list[Count], Field(min_length=1)] | None = None
    conv_channels: Count | None = None
    k_max: Count | None = None
    onlstm_hidden_size: Count | None = None
    onlstm_levels: Count | None = None
    num_capsules: Count | None = None
    capsule_dim: Count | None = None
    routing_iterations: Count | None = None
    classifier_dropout: Share | None = None


class ModelSettings(Section):
    """The recipe's `model` section: the architecture, its encoder and how it reads texts."""

    architecture: Architecture
    backbone: str = "FacebookAI/xlm-roberta-base"
    layers: Count | None = None
    max_length: Annotated[Count, Field(ge=8)] = 128
    window_overlap: Share | None = None
    sentence_window: Annotated[Count, Field(ge=8)] | None = None
    lowercase: bool | None = None
    latin_only: bool | None = None
    head: HeadSettings = HeadSettings()
    members: Annotated[list[Name], Field(min_length=2)] | None = None
    margin: Annotated[Number, Field(le=100)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.architecture == "ensemble") != bool(self.members):
            raise ValueError("members and the architecture ensemble go together")
        if self.margin is not None and not self.members:
            raise ValueError("only an ensemble has a margin")
        return self


class AdapterSettings(Section):
    """The recipe's `adapter` section: low-rank factors on each layer that is not frozen."""

    rank: Count = 16
    alpha: Rate = 32


class MixedCorpus(Section):
    """What a run takes from one corpus. `labels` maps the spec's labels to the model's."""

    rows: Count | None = None
    weight: Annotated[Rate, Field(le=100)] = 1
    balanced: bool = False
    max_characters: Count | None = None
    labels: Annotated[dict[Name, Name], Field(min_length=1)] | None = None
    copies: dict[MixedCopyKind, Part] | None = None
    validation_rows: Whole | None = None
    folder: Name | None = None
    optional: bool = False
    unlabelled: bool | None = None
    label_share: Annotated[Number, Field(le=1)] | None = None


class DataSettings(Section):
    """The recipe's `data` section: the corpora, and how they are split."""

    corpus: Name | None = None
    labels: Annotated[list[Name], Field(min_length=1)] | None = None
    mixture: dict[Name, MixedCorpus | None] | None = None
    validation: Annotated[list[Name], Field(min_length=1)] | None = None
    sources: Annotated[list[Literal["tweets", "facebook"]], Field(min_length=1)] = ["tweets"]
    folds: Annotated[Count, Field(ge=2)] = 5
    fold: Count | Literal["all"] = 1
    split_seed: Annotated[Whole, Field(lt=2**32)] = 0
    group_repeats: bool = True
    hold_out: Annotated[list[HeldOutSet], Field(min_length=1)] | None = None
    focus: SetOfTweets | None = None
    copies: Annotated[dict[CopyKind, Part], Field(min_length=1)] | None = None
    templates: bool | Literal["auto"] | None = None
    add_facebook: bool | None = None
    max_train_rows: Count | None = None
    score_test: bool = True
    validation_file: Name | None = None
    test_file: Name | None = None
    text_column: Name | None = None
    id_column: Name | None = None
    label_columns: list[Name] | None = None
    encoding: str | None = None
    sheet: Name | None = None
    multi_label: bool | None = None
    neutral_label: Name | None = None
    label_map: dict[Name, Name] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.corpus is None and not ((self.mixture or self.validation) and self.labels):
            raise ValueError("give a corpus, or else a mixture and the labels to learn from it")
        if self.corpus is None and (self.copies or self.max_train_rows):
            raise ValueError("without a corpus, give copies and rows for each mixed one")
        if self.labels and self.corpus == CUSTOM:
            raise ValueError("the custom corpus takes its labels from the table")
        if self.labels and len({label.casefold() for label in self.labels}) < len(self.labels):
            raise ValueError("a label is given twice")
        if self.fold != "all" and self.fold > self.folds:
            raise ValueError(f"fold must be 1 to {self.folds} or all, got {self.fold}")
        if self.corpus != "haspeede2" and self.sources != ["tweets"]:
            raise ValueError(f"only the haspeede2 corpus has other sources, got {self.sources}")
        if self.corpus != "ami" and self.templates is True:
            raise ValueError("only the ami corpus has templates")
        if self.add_facebook and self.corpus != "haspeede2":
            raise ValueError("only the haspeede2 corpus has Facebook comments to add")
        if self.add_facebook and "facebook" in [*self.sources, *(self.hold_out or ())]:
            raise ValueError("with add_facebook, facebook cannot be in sources or hold_out")
        for kind in ("quoted", "negated"):
            if kind in (self.copies or {}) and (
                self.labels or self.corpus not in ("haspeede2", "ami")
            ):
                raise ValueError(f"{kind} copies change labels, so they need haspeede2 or ami")
        held = [(name, "hold out") for name in self.hold_out or ()]
        for name, purpose in (*held, (self.focus, "focus on")):
            if name and name not in _HELD_OUT_SETS.get(self.corpus or "", ()):
                raise ValueError(f"the {self.corpus} corpus has no set {name} to {purpose}")
            if name in self.sources:
                raise ValueError(f"{name} cannot be in both sources and hold_out")
        given = [key for key in TABLE_KEYS if getattr(self, key) is not None]
        if self.corpus != CUSTOM and given:
            raise ValueError(f"{given[0]} applies only to the custom corpus")
        return self

    @property
    def folded_corpora(self) -> list[str]:
        """Those whose rows are cut into folds."""
        names = {"tweets": self.corpus, "facebook": FACEBOOK}
        return [name for source in dict.fromkeys(self.sources) if (name := names[source])]

    @property
    def mixed_corpora(self) -> dict[str, MixedCorpus]:
        """`mixture`, with the corpora that `templates` and `add_facebook` are short for."""
        parts = {}
        if self.templates and self.corpus == "ami":
            parts[TEMPLATES] = MixedCorpus(optional=self.templates == "auto")
        if self.add_facebook:
            parts[FACEBOOK] = MixedCorpus()
        return parts | {name: part or MixedCorpus() for name, part in (self.mixture or {}).items()}

    @property
    def chosen_folds(self) -> list[int]:
        """The numbers of the folds to train."""
        return list(range(1, self.folds + 1)) if self.fold == "all" else [self.fold]


class TrainingSettings(Section):
    """The recipe's `training` section: the optimiser, its schedule and the calibration."""

    seed: Annotated[Whole, Field(lt=2**32)] = 42
    epochs: Count = 3
    batch_size: Count = 16
    gradient_accumulation_steps: Count = 1
    learning_rate: Rate = 3e-5
    head_learning_rate: Rate | None = None
    layer_decay: Part | None = None
    schedule: Literal["linear", "cosine", "constant"] = "linear"
    warmup_share: Share = 0.1
    weight_decay: Number = 0.01
    max_grad_norm: Number = 1.0
    class_weights: Literal["balanced"] | dict[Name, Rate] | None = None
    logit_offsets: dict[Name, Offset] | None = None
    freeze_word_embeddings: bool = True
    frozen_layers: Annotated[int, Field(strict=True)] = 0
    encoder_dropout: bool | None = None
    group_by_length: bool = False
    truncate: bool | None = None
    fit_thresholds: bool | None = None
    miss_weight: Rate | None = None
    gradient_checkpointing: bool = False
    precision: Precision = "auto"
    checkpoint_steps: Count = 100
    arguments: dict[Name, Any] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.frozen_layers and not self.freeze_word_embeddings:
            raise ValueError(
                "frozen_layers also freezes the embeddings below them; "
                "set it to 0 to train the word embeddings"
            )
        return self


class DistillationSettings(Section):
    """The recipe's `distillation` section: the teachers, and how much they count."""

    teacher: Name | Annotated[list[Name], Field(min_length=1)]
    teacher_weights: list[Rate] | None = None
    ngram_weight: Rate | None = None
    label_share: Annotated[Number, Field(le=1)] | None = None
    splices_per_row: Annotated[Number, Field(le=100)] = 2
    temperature: Rate = 2.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        teachers = 1 if isinstance(self.teacher, str) else len(self.teacher)
        if self.teacher_weights is not None and len(self.teacher_weights) != teachers:
            raise ValueError(f"teacher_weights needs {teachers} numbers, one for each teacher")
        return self


class Stage(Section):
    """The keys that one stage sets, each in place of the recipe's."""

    data: dict[str, Any] | None = None
    training: dict[str, Any] | None = None
    distillation: dict[str, Any] | None = None


class Recipe(Section):
    """Everything that decides a run's result, but for the data itself."""

    name: str
    guided_by: str | None = None
    model: ModelSettings
    data: DataSettings
    training: TrainingSettings = TrainingSettings()
    adapter: AdapterSettings | None = None
    distillation: DistillationSettings | None = None
    stages: Annotated[list[Stage], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.stages:
            if any(stage.data.fold == "all" for stage in self.stage_recipes()):
                raise ValueError("a recipe with stages trains one fold, so data.fold cannot be all")
            if EARLIER_STAGE in self.stage_recipes()[0].teachers:
                raise ValueError(f"the first stage has no {EARLIER_STAGE} to teach it")
            return self
        learns = self.data.corpus or self.data.mixture
        if self.model.members and (learns or self.adapter or self.distillation):
            raise ValueError("an ensemble learns nothing, so it takes only data.validation")
        if not (self.model.members or learns):
            raise ValueError("give data.corpus, or else a mixture and the labels to learn from it")
        if self.adapter and not self.training.freeze_word_embeddings:
            raise ValueError("adapters need training.freeze_word_embeddings=true")
        if self.distillation and self.training.class_weights:
            raise ValueError("training.class_weights does not apply to distillation")
        parts = self.data.mixed_corpora.values()
        if not self.distillation and any(part.label_share is not None for part in parts):
            raise ValueError("a corpus's label_share needs a distillation.teacher")
        if not self.distillation and any(part.unlabelled for part in parts):
            raise ValueError("an unlabelled corpus needs a distillation.teacher")
        return self

    def stage_recipes(self) -> list["Recipe"]:
        """Give each stage as a recipe of its own. A recipe without stages is its only one."""
        if not self.stages:
            return [self]
        shared = self.model_dump(exclude={"stages", "guided_by"}, exclude_none=True)
        changes = (stage.model_dump(exclude_none=True) for stage in self.stages)
        return [
            Recipe.model_validate(shared | {k: shared.get(k, {}) | v for k, v in change.items()})
            for change in changes
        ]

    @property
    def teachers(self) -> list[str]:
        """The names of the models that teach it."""
        named = self.distillation.teacher if self.distillation else []
        return [named] if isinstance(named, str) else named
